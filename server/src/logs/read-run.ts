import { open, realpath, stat } from "node:fs/promises";
import { basename, dirname, relative } from "node:path";
import { formatBytes } from "@joinlens/engine/base";
import { type SparkRun, UnreadableRun } from "../runs";
import { causeOf } from "../workspace/disk";
import { EventReader } from "./events/event-reader";
import type { Chunks } from "./files/byte-reader";
import { EventLines, holdsEvents } from "./files/event-lines";
import { FileText, findLog, headOf, isTar, isZip, textOfHead } from "./files/find-log";
import { type Layout, rolledLogOf } from "./files/layouts";
import { checkExpansion, MAX_PLAN_BYTES } from "./files/limits";
import { fileOnDisk, filesInFolder, type StoredFile, sizeOf, withZip } from "./files/stored-files";
import { looksLikePlan, readPastedPlan } from "./plans/pasted-plan";

export interface ReadOptions {
  /** Gets the share of the log that has been read, from 0 to 1. */
  onProgress?(share: number): void;
}

const NEITHER = "It is neither a Spark event log nor a plan that explain() has printed.";
const DAMAGED = "Part of the log is damaged, so the figures are incomplete.";

/** Reads the files of one log in turn. */
class LogReader {
  private readonly events = new EventReader();
  private readonly lines = new EventLines((line) => this.events.add(line));
  private isDamaged = false;

  /** `storedBytes` is what has been taken from the disk so far, or all of it. */
  async add(text: FileText, storedBytes: () => number): Promise<void> {
    try {
      this.lines.startFile((await text.head()).toString());
      for await (const chunk of text.rest()) {
        this.lines.add(chunk);
        checkExpansion(this.lines.bytes, storedBytes());
      }
    } finally {
      await text.close();
    }
    this.lines.endFile();
    this.isDamaged ||= text.isDamaged;
  }

  finish(notes: readonly string[]): SparkRun {
    return this.events.finish([...notes, ...this.lines.notes(), ...(this.isDamaged ? [DAMAGED] : [])]);
  }
}

async function* counted(chunks: Chunks, onBytes: (bytes: number) => void): Chunks {
  for await (const chunk of chunks) {
    yield chunk;
    onBytes(chunk.length);
  }
}

/** Counts what is read of some files, for the progress. A log that is still being written may outgrow its size. */
function progressOver(files: readonly StoredFile[], { onProgress }: ReadOptions): (bytes: number) => void {
  const whole = sizeOf(files, "bytes");
  let done = 0;
  return (bytes) => {
    done += bytes;
    if (whole > 0) onProgress?.(Math.min(1, done / whole));
  };
}

async function readLayout({ files, notes }: Layout, options: ReadOptions): Promise<SparkRun> {
  const reader = new LogReader();
  const [onBytes, storedBytes] = [progressOver(files, options), sizeOf(files, "storedBytes")];
  for (const file of files) await reader.add(new FileText(counted(file.read(), onBytes)), () => storedBytes);
  return reader.finish(notes);
}

async function readAmong(files: readonly StoredFile[], options: ReadOptions, named?: StoredFile): Promise<SparkRun> {
  const log = await findLog(files, named);
  if (log) return readLayout(log, options);
  const [only, ...others] = named ? [named] : files;
  if (only && others.length === 0) return readRunStream(only.read());
  throw new UnreadableRun("It holds no Spark event log.");
}

function whyUnreadable(head: Buffer, { isDamaged }: FileText): string {
  if (isTar(head)) return "It is a tar archive. Unpack it first.";
  if (isZip(head)) return "It is a zip within another archive, or from a pipe. Unpack it, or name the zip's own file.";
  if (isDamaged) return "Its compressed data is damaged. Download it again.";
  return head.length === 0 ? "It is empty. Spark may not have written to it yet." : NEITHER;
}

/** Reads one file's bytes in a single pass, so they may come from a pipe. */
export async function readRunStream(chunks: Chunks): Promise<SparkRun> {
  let storedBytes = 0;
  const text = new FileText(counted(chunks, (bytes) => (storedBytes += bytes)));
  try {
    const head = await text.head();
    const start = textOfHead(head);
    if (holdsEvents(start)) {
      const reader = new LogReader();
      await reader.add(text, () => storedBytes);
      return reader.finish([]);
    }
    const whole = start ? await text.peek(MAX_PLAN_BYTES + 1) : head;
    if (whole.length > MAX_PLAN_BYTES) {
      const limit = `It is longer than the limit of ${formatBytes(MAX_PLAN_BYTES)} for a plan.`;
      throw new UnreadableRun(looksLikePlan(start) ? limit : NEITHER);
    }
    const run = start && readPastedPlan(whole.toString());
    if (!run) throw new UnreadableRun(whyUnreadable(head, text));
    return run;
  } finally {
    await text.close();
  }
}

/** For the text of the clipboard or of an editor. */
export function readRunText(text: string): SparkRun {
  if (holdsEvents(text)) {
    const events = new EventReader();
    const lines = new EventLines((line) => events.add(line));
    lines.startFile(text);
    lines.add(Buffer.from(text));
    lines.endFile();
    return events.finish(lines.notes());
  }
  const run = readPastedPlan(text);
  if (!run) throw new UnreadableRun(NEITHER);
  return run;
}

async function startsAsZip(path: string): Promise<boolean> {
  const file = await open(path);
  try {
    return isZip((await file.read(Buffer.alloc(4))).buffer);
  } finally {
    await file.close();
  }
}

async function readPath(path: string, options: ReadOptions): Promise<SparkRun> {
  const stats = await stat(path);
  if (stats.isDirectory()) return readAmong(await filesInFolder(path), options);
  const file = fileOnDisk(path, basename(path), stats.size);
  if (!stats.isFile()) return readRunStream(file.read());
  if (await startsAsZip(path)) return withZip(path, (files) => readAmong(files, options));
  // One file of a rolled log stands for all of them, and so does a link to one.
  const target = rolledLogOf(file.name) ? path : await realpath(path);
  const log = rolledLogOf(basename(target));
  const files = log ? await filesInFolder(dirname(target), (name) => rolledLogOf(name) === log) : [file];
  return readAmong(
    files,
    options,
    files.find(({ name }) => name === basename(target)),
  );
}

const isSystemError = (error: unknown): error is NodeJS.ErrnoException => error instanceof Error && "syscall" in error;

/** Reads an event log in any layout, or a file of plan text. Throws `UnreadableRun`. */
export async function readRun(path: string, options: ReadOptions = {}): Promise<SparkRun> {
  try {
    return await readPath(path, options);
  } catch (error) {
    if (!isSystemError(error)) throw error;
    const member = relative(path, error.path ?? path).replace(/^\.\.[\\/]/, "");
    throw new UnreadableRun(`Cannot read ${member || "it"}: ${causeOf(error)}.`);
  }
}

/** What a path seems to be, from a look at its start. A folder counts only where it is that of a rolled log. */
export async function kindOfRun(path: string): Promise<SparkRun["source"] | undefined> {
  const kindAmong = async (files: readonly StoredFile[]): Promise<SparkRun["source"] | undefined> => {
    for (const file of files) {
      const head = (await headOf(file)).toString();
      if (holdsEvents(head)) return "event-log";
      if (files.length === 1 && looksLikePlan(head)) return "plan";
    }
    return undefined;
  };
  try {
    const stats = await stat(path);
    if (stats.isDirectory()) return await kindAmong(await filesInFolder(path, (name) => Boolean(rolledLogOf(name))));
    if (!stats.isFile()) return undefined;
    if (await startsAsZip(path)) return await withZip(path, kindAmong);
    return await kindAmong([fileOnDisk(path, basename(path), stats.size)]);
  } catch (error) {
    if (isSystemError(error) || error instanceof UnreadableRun) return undefined;
    throw error;
  }
}
