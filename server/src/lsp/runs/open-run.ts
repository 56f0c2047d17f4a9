import { basename } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { visible } from "../../present";
import type { SparkRun } from "../../runs";
import type { FileReport } from "../../service/report";
import type { RunReport } from "../../service/runs/run-report";
import type { Service } from "../../service/service";
import type { OpenFiles } from "../open-files";
import { isConfig } from "../paths";
import type { RunProgress } from "../protocol";
import type { Scan } from "../scan/scan";
import { JobSearch } from "./job-search";
import type { RunInput, RunReader } from "./reader-process";
import { placesOf, type RunPlaces } from "./run-places";

/** Files are read and analysed for so long between two requests. */
const SLICE_MS = 10;
/** Analysed files are weighed against each other so many at a time, and the losers are dropped. */
const HEAT = 8;
/** The search for the job follows typing in other files at a distance. */
const FOLLOW_PAUSE_MS = 300;
/** Where reading and then searching end, in the progress of the whole. Analysing takes the rest. */
const PERCENT = { read: 70, searched: 80 };

interface RunContext {
  readonly service: Service;
  readonly files: OpenFiles;
  readonly scan: Scan;
  readonly readRun: RunReader;
  /** Drops a file's analysis, unless something else needs it. */
  release(path: string): void;
  /** Any file's report may now differ. */
  onChange(): void;
}

interface Laid {
  readonly run: SparkRun;
  readonly name: string;
  readonly search: JobSearch;
  /** The files that have been analysed for its sake. */
  readonly held: Set<string>;
  /** Those that have the run's words, but fit it worse than others do. */
  readonly outdone: Set<string>;
  /** The files that have changed since `outdone` was last brought up to date. */
  readonly edited: Set<string>;
  /** Those that the service has. There are none until the first have been analysed. */
  entries?: readonly string[];
  /** The listing that they were picked from. It is dropped when a file changes that could become one. */
  listed?: readonly string[];
}

export const nameOf = (input: RunInput): string => ("path" in input ? visible(basename(input.path)) : "a pasted text");

/** The run that is laid over the workspace, if any. It lives only in memory. */
export class OpenRun {
  private laid: Laid | undefined;
  private opening: AbortController | undefined;
  private round = 0;

  constructor(private readonly context: RunContext) {}

  /** The name of its file or folder. */
  get name(): string | undefined {
    return this.laid?.entries && this.laid.name;
  }

  /** Follows the latest edits. */
  report(): RunReport | undefined {
    return this.laid?.entries && this.context.service.runReport();
  }

  places(): RunPlaces | undefined {
    const report = this.report();
    return report && placesOf(report);
  }

  /** Those of the files that may be its job, and of their helpers. */
  fileReports(): FileReport[] {
    return this.context.service.reportAll(this.laid?.entries ?? []);
  }

  /** Whether a file is analysed for the run's sake. */
  holds(path: string): boolean {
    return this.laid?.held.has(path) ?? false;
  }

  /**
   * Gives nothing where it is cancelled, or overtaken by another opening or by `close`. The run before it stays open
   * until this one has been read, so a file that throws `UnreadableRun` costs nothing.
   */
  async open(
    input: RunInput,
    onProgress: (progress: RunProgress) => void,
    cancelled: AbortSignal,
  ): Promise<RunReport | undefined> {
    this.opening?.abort();
    const opening = new AbortController();
    this.opening = opening;
    cancelled.addEventListener("abort", () => opening.abort());
    const { signal } = opening;
    let laid: Laid | undefined;
    let report: RunReport | undefined;
    try {
      const reading = (share: number): void => onProgress({ message: "reading", percentage: share * PERCENT.read });
      reading(0);
      const run = await this.context.readRun(input, reading, signal);
      if (signal.aborted) return undefined;
      const search = new JobSearch(run, this.context.service);
      laid = { run, name: nameOf(input), search, held: new Set(), outdone: new Set(), edited: new Set() };
      this.replaceWith(laid);
      await this.update(laid, () => !signal.aborted, onProgress);
      report = signal.aborted ? undefined : this.report();
      return report;
    } catch (error) {
      if (signal.aborted) return undefined;
      throw error;
    } finally {
      if (laid && laid === this.laid && !report) this.replaceWith(undefined);
    }
  }

  close(): void {
    this.opening?.abort();
    if (this.laid) this.replaceWith(undefined);
  }

  /** An edit to an open entry leaves the entries as they are. */
  changed(path: string): void {
    const { laid } = this;
    laid?.search.changed(path);
    laid?.edited.add(path);
    if (laid && !(laid.held.has(path) && this.context.files.has(path))) laid.listed = undefined;
  }

  /** Takes in the files that have come, gone or changed. A later call takes over from where this one has got to. */
  async follow(): Promise<void> {
    const { laid } = this;
    const round = ++this.round;
    const isCurrent = (): boolean => round === this.round && laid === this.laid;
    if (!laid?.entries || laid.listed === (await this.context.scan.listing.paths())) return;
    await sleep(FOLLOW_PAUSE_MS, undefined, { ref: false });
    if (isCurrent()) await this.update(laid, isCurrent);
  }

  private replaceWith(laid: Laid | undefined): void {
    const before = this.laid;
    this.laid = laid;
    this.context.service.setRun(laid?.run);
    for (const path of before?.held ?? []) this.context.release(path);
    if (before?.entries || !laid) this.context.onChange();
  }

  /** Does the work for each path, and lets requests and edits go first. Tells whether it is still wanted. */
  private async inSlices(
    paths: readonly string[],
    isCurrent: () => boolean,
    work: (path: string, share: number) => void,
  ): Promise<boolean> {
    let due = 0;
    for (const [done, path] of paths.entries()) {
      if (performance.now() >= due) {
        await this.context.scan.giveWay();
        if (!isCurrent()) return false;
        due = performance.now() + SLICE_MS;
      }
      work(path, done / paths.length);
    }
    await this.context.scan.giveWay();
    return isCurrent();
  }

  /** A file that was outdone is weighed again once it or its imports have changed, or a file that outdid it has gone. */
  private reconsider({ outdone, edited, entries = [] }: Laid, paths: readonly string[]): void {
    const present = new Set(paths);
    if (entries.some((path) => !present.has(path)) || [...edited].some(isConfig)) outdone.clear();
    for (const path of outdone.size > 0 ? edited : []) {
      outdone.delete(path);
      for (const importer of this.context.service.importersOf(path)) edited.add(importer);
    }
    edited.clear();
  }

  private async update(laid: Laid, isCurrent: () => boolean, onProgress?: (told: RunProgress) => void): Promise<void> {
    const { service, files, scan, release, onChange } = this.context;
    const { run, search, held, outdone, entries: before } = laid;
    onProgress?.({ message: "looking for its code", percentage: PERCENT.read });
    const listed = await scan.listing.paths();
    const open = files.paths().filter((path) => !isConfig(path));
    const paths = [...new Set([...listed, ...open])];
    const unread = paths.filter((path) => !search.hasRead(path));
    if (!(await this.inSlices(unread, isCurrent, (path) => search.read(path)))) return;

    this.reconsider(laid, paths);
    const candidates = search.entriesAmong(paths).filter((path) => !outdone.has(path));
    const stays = (path: string): boolean => files.has(path) && !!before?.includes(path);
    const entries = new Set(before?.filter((path) => stays(path) || candidates.includes(path)));
    const added = candidates.filter((path) => !entries.has(path));
    let weighed = entries.size;
    // Each edit places the run again in all its entries, so only those that can win are kept.
    const weigh = (): void => {
      const contenders = new Set(service.runContenders([...entries]));
      for (const path of entries) {
        if (contenders.has(path) || stays(path)) continue;
        entries.delete(path);
        outdone.add(path);
        if (!before?.includes(path) && held.delete(path)) release(path);
      }
      weighed = entries.size;
    };
    // The service would analyse them all in one go when it first places the run.
    const analyse = (path: string, share: number): void => {
      const percentage = PERCENT.searched + share * (100 - PERCENT.searched);
      onProgress?.({ message: `analysing ${visible(basename(path))}`, percentage });
      held.add(path);
      service.report(path);
      entries.add(path);
      if (entries.size >= weighed + HEAT) weigh();
    };
    if (!(await this.inSlices(added, isCurrent, analyse))) return;

    const isWhole = [...paths, ...files.paths()].every((path) => isConfig(path) || search.hasRead(path));
    laid.listed = isWhole ? listed : undefined;
    const isSame = before?.length === entries.size && before.every((path) => entries.has(path));
    if (!isSame) {
      laid.entries = [...entries];
      service.setRun(run, laid.entries);
    }
    for (const path of held) if (!entries.has(path) && held.delete(path)) release(path);
    if (!isSame) onChange();
  }
}
