import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import { CancellationToken, type MessageConnection } from "vscode-languageserver/node";
import type { OpenFiles } from "../open-files";
import { type ListingContext, WatchedListing } from "./listing";
import { CHANGED, CHANGED_ON_DISK, FAULT, LISTED, type Question, START, UNLISTED_READS } from "./messages";

/** The scanner ends, with all its analyses, once nobody has asked for them for this long. */
export const SCANNER_IDLE_MS = 120_000;

interface ScanContext extends Omit<ListingContext, "giveWay"> {
  readonly files: OpenFiles;
  readonly scannerIdleMs: number;
  /** Resolves once no open file waits for its analysis. */
  idle(): Promise<void>;
  startScanner(): MessageConnection;
  /** Has `changedOnDisk` called for a file that the listing does not cover. */
  watch(path: string): void;
  logFault(error: unknown, subject: string): void;
}

/** Work on the files that are not open. A scanner analyses them. What is done here goes in small steps, between edits. */
export class Scan {
  readonly listing: WatchedListing;
  private scanner: MessageConnection | undefined;
  private waiting = 0;
  private release: NodeJS.Timeout | undefined;
  /** The listing that the scanner has. */
  private listed: readonly string[] | undefined;
  /** For each question of `recent`: its last answer, and the search that is under way. */
  private readonly recents = new Map<string, { answer: readonly unknown[]; search?: Promise<void> }>();
  /** What the scanner has not been told yet. */
  private readonly changes = new Set<string>();

  constructor(private readonly context: ScanContext) {
    this.listing = new WatchedListing({ ...context, giveWay: this.giveWay });
  }

  readonly giveWay = async (): Promise<void> => {
    await nextTurn();
    await this.context.idle();
  };

  changed(path: string): void {
    if (this.scanner) this.changes.add(path);
  }

  /** Forgets all that is known of the disk. */
  reset(): void {
    this.listing.expire();
    this.end(this.scanner);
  }

  /** Waits only so long. A search that takes longer goes on, and the last whole one answers meanwhile. */
  async recent<Item>(question: Question<readonly Item[]>, maxWaitMs: number): Promise<readonly Item[]> {
    const recent = this.recents.get(question.method) ?? { answer: [] };
    this.recents.set(question.method, recent);
    const search = async (): Promise<void> => {
      recent.answer = (await this.ask(question)) ?? [];
    };
    recent.search ??= search().finally(() => {
      recent.search = undefined;
    });
    await Promise.race([recent.search, sleep(maxWaitMs, undefined, { ref: false })]);
    return recent.answer as readonly Item[];
  }

  /** Asks about every Spark file of the workspace. */
  async ask<Answer>(question: Question<Answer>, token = CancellationToken.None): Promise<Answer | null> {
    clearTimeout(this.release);
    this.waiting++;
    try {
      const paths = await this.listing.paths();
      const scanner = this.scanner ?? this.start();
      if (paths !== this.listed) void scanner.sendNotification(LISTED, { paths });
      this.listed = paths;
      for (const path of this.changes)
        void scanner.sendNotification(CHANGED, { path, source: this.context.files.source(path) });
      this.changes.clear();
      return await this.answerOf(scanner, question, token);
    } finally {
      if (--this.waiting === 0) this.release = setTimeout(() => this.retire(), this.context.scannerIdleMs).unref();
    }
  }

  /** There is no answer from a scanner that has ended meanwhile. */
  private async answerOf<Answer>(
    scanner: MessageConnection,
    question: Question<Answer>,
    token = CancellationToken.None,
  ): Promise<Answer | null> {
    try {
      return await scanner.sendRequest(question, token);
    } catch (error) {
      if (scanner === this.scanner) throw error;
      return null;
    }
  }

  /** Its last answer may still be on show, so the server takes over watching what that rests on. */
  private async retire(): Promise<void> {
    const { scanner, release } = this;
    if (!scanner) return;
    for (const path of (await this.answerOf(scanner, UNLISTED_READS)) ?? []) this.context.watch(path);
    if (this.waiting === 0 && release === this.release) this.end(scanner);
  }

  private start(): MessageConnection {
    const { files, folders, startScanner, changedOnDisk, logFault } = this.context;
    const scanner = startScanner();
    scanner.onNotification(CHANGED_ON_DISK, ({ path }) => changedOnDisk(path));
    scanner.onNotification(FAULT, ({ message, subject }) => logFault(message, subject));
    scanner.onClose(() => {
      if (scanner === this.scanner) logFault("Its process ended.", "the scan of the workspace");
      this.end(scanner);
    });
    scanner.listen();
    void scanner.sendNotification(START, { folders: folders(), platform: files.style.platform });
    for (const path of files.paths()) this.changes.add(path);
    this.listed = undefined;
    this.scanner = scanner;
    return scanner;
  }

  private end(scanner: MessageConnection | undefined): void {
    if (scanner === this.scanner) this.scanner = undefined;
    scanner?.dispose();
  }
}
