// Tells what a file, a folder or a zip holds.
import { MB } from "@joinlens/engine/base";
import { UnreadableRun } from "../../runs";
import { ByteReader, type Chunks } from "./byte-reader";
import { DamagedBytes, decoded } from "./codecs";
import { holdsEvents } from "./event-lines";
import {
  applicationOf,
  contextIn,
  isDatabricksName,
  type Layout,
  layoutsOf,
  MISSING_FILES,
  rolloverNumber,
} from "./layouts";
import type { StoredFile } from "./stored-files";

const HEAD_BYTES = MB / 4;

export const isZip = (head: Buffer): boolean => ["PK\x03\x04", "PK\x05\x06"].includes(head.toString("latin1", 0, 4));
export const isTar = (head: Buffer): boolean => head.toString("latin1", 257, 262) === "ustar";

/** An archive may hold a log as it is, but is none itself. */
export const textOfHead = (head: Buffer): string => (isZip(head) || isTar(head) ? "" : head.toString());

/** A file's text, which ends early where its bytes are damaged. */
export class FileText extends ByteReader {
  private readonly state: { isDamaged: boolean };

  constructor(chunks: Chunks) {
    const state = { isDamaged: false };
    async function* untilDamage(): Chunks {
      try {
        yield* decoded(chunks);
      } catch (error) {
        if (!(error instanceof DamagedBytes)) throw error;
        state.isDamaged = true;
      }
    }
    super(untilDamage());
    this.state = state;
  }

  get isDamaged(): boolean {
    return this.state.isDamaged;
  }

  head(): Promise<Buffer> {
    return this.peek(HEAD_BYTES);
  }
}

export async function headOf(file: StoredFile): Promise<Buffer> {
  const text = new FileText(file.read());
  try {
    return await text.head();
  } finally {
    await text.close();
  }
}

/** A layout is a log where any of its files starts with events. */
async function asLog(layout: Layout): Promise<Layout | undefined> {
  const numbers: number[] = [];
  for (const file of layout.files) {
    const text = textOfHead(await headOf(file));
    if (!holdsEvents(text)) continue;
    const number = rolloverNumber(text);
    if (number === undefined) return layout;
    numbers.push(number);
  }
  if (numbers.length === 0) return undefined;
  return numbers.some((number, at) => number !== at) ? { ...layout, notes: [MISSING_FILES] } : layout;
}

/** The one event log among these files, if there is any. With `named`, it is the one that this file is part of. */
export async function findLog(files: readonly StoredFile[], named?: StoredFile): Promise<Layout | undefined> {
  const contexts = new Map<StoredFile, string | undefined>();
  for (const file of files.filter(({ name }) => isDatabricksName(name)))
    contexts.set(file, contextIn((await headOf(file)).toString()));
  let found: Layout | undefined;
  for (const layout of layoutsOf(files, contexts, named)) {
    const log = await asLog(layout);
    if (log && found && applicationOf(log) !== applicationOf(found)) {
      const [first, second] = [found, log].map(({ files: [file] }) => file?.name);
      throw new UnreadableRun(`It holds more than one log, such as ${first} and ${second}. Name one of them.`);
    }
    if (log && found) found = { ...log, notes: [...log.notes, "This is the last of the application's attempts."] };
    else found ??= log;
  }
  return found;
}
