import { basename, extname } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { CancellationToken, type MessageConnection } from "vscode-languageserver/node";
import type { Service } from "../../service/service";
import type { OpenFiles } from "../open-files";
import { listFiles, roughText } from "./listing";
import { CHANGED, CHANGED_ON_DISK, FAULT, type Question, START } from "./messages";

/** Each edit of a helper analyses its callers again, so only this many are looked for. */
const MAX_CALLERS = 12;
/** The scanner ends, with all its analyses, once nobody has asked for them for this long. */
const KEPT_MS = 120_000;

export interface ScanContext {
  readonly files: OpenFiles;
  folders(): readonly string[];
  /** Resolves once no open file waits for its analysis. */
  idle(): Promise<void>;
  startScanner(): MessageConnection;
  changedOnDisk(path: string): void;
  logFault(error: unknown, subject: string): void;
}

/** Work on the files that are not open. A scanner analyses them. What is done here goes in small steps, between edits. */
export class Scan {
  private scanner: MessageConnection | undefined;
  private waiting = 0;
  private release: NodeJS.Timeout | undefined;
  private listing: Promise<string[]> | undefined;
  /** What the scanner has not been told yet. */
  private readonly changes = new Set<string>();

  constructor(private readonly context: ScanContext) {}

  readonly giveWay = async (): Promise<void> => {
    await nextTurn();
    await this.context.idle();
  };

  changed(path: string): void {
    if (this.scanner) this.changes.add(path);
  }

  /** Call when the workspace's folders change. */
  reset(): void {
    this.listing = undefined;
    this.end(this.scanner);
  }

  /** Asks about every Spark file of the workspace. */
  async ask<Answer>(
    question: Question<Answer>,
    relist: boolean,
    token = CancellationToken.None,
  ): Promise<Answer | null> {
    if (relist) this.listing = undefined;
    clearTimeout(this.release);
    const scanner = this.scanner ?? this.start();
    for (const path of this.changes)
      void scanner.sendNotification(CHANGED, { path, source: this.context.files.source(path) });
    this.changes.clear();
    this.waiting++;
    try {
      return await scanner.sendRequest(question, { relist }, token);
    } catch (error) {
      if (scanner === this.scanner) throw error;
      return null;
    } finally {
      if (--this.waiting === 0) this.release = setTimeout(() => this.reset(), KEPT_MS).unref();
    }
  }

  /** The files that may call a helper: those that import or `%run` something of its name. */
  async *callersOf(helper: string, service: Service): AsyncGenerator<string> {
    const name = basename(helper, extname(helper)).replace(/[^\p{L}\p{N}_ -]/gu, ".");
    const mention = new RegExp(`(import|from|%run)\\b.{0,200}(?<![\\p{L}\\p{N}_])${name}(?![\\p{L}\\p{N}_])`, "u");
    let found = 0;
    this.listing ??= listFiles(this.context.folders(), service, this.giveWay);
    for (const path of await this.listing) {
      await this.giveWay();
      if (path === helper || !mention.test(roughText(path, this.context.files.source(path)))) continue;
      yield path;
      if (++found === MAX_CALLERS) return;
    }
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
    this.scanner = scanner;
    return scanner;
  }

  private end(scanner: MessageConnection | undefined): void {
    if (scanner === this.scanner) this.scanner = undefined;
    scanner?.dispose();
  }
}
