import { existsSync } from "node:fs";
import { setImmediate as nextTurn } from "node:timers/promises";
import type { CancellationToken, MessageConnection } from "vscode-languageserver/node";
import type { Config } from "../../config/config";
import type { FileContent } from "../../documents/document";
import { messageOf } from "../../service/error-message";
import type { FileReport } from "../../service/report";
import { Service } from "../../service/service";
import { needsOf } from "../../setup/needs";
import { targetFor } from "../../setup/target";
import { mayBeSource } from "../../workspace/find-files";
import { EditorHost, type UnsavedTexts } from "../editor-host";
import { isOfOtherDatabase } from "../other-databases";
import { isConfig, type PathStyle, pathStyle } from "../paths";
import { ProjectListings } from "../project-listings";
import { noteShownAsText } from "../spans";
import { mayBeSpark } from "../spark-signs";
import { roughText } from "./listing";
import {
  CELL,
  CHANGED,
  CHANGED_ON_DISK,
  FAULT,
  JOINS,
  LISTED,
  NEEDS,
  START,
  TABLE_READS,
  UNLISTED_READS,
} from "./messages";
import { tableReads, workspaceCell, worstSubjects } from "./summaries";

/** Analyses every Spark file of the workspace, and keeps the analyses for the next request. */
class Scanner implements UnsavedTexts {
  private readonly host: EditorHost;
  private readonly service: Promise<Service>;
  /** These are kept by the path's key. */
  private readonly open = new Map<string, { readonly path: string; readonly source: FileContent }>();
  private readonly changes = new Set<string>();
  private readonly signs = new Map<string, boolean>();
  listed: readonly string[] = [];
  /** The SQL files of other databases that the last scan passed over. */
  readonly otherDatabases = new Set<string>();

  constructor(
    server: MessageConnection,
    private readonly folders: readonly string[],
    readonly style: PathStyle,
  ) {
    this.host = new EditorHost(
      this,
      (path) => {
        this.changed(path, undefined);
        void server.sendNotification(CHANGED_ON_DISK, { path });
      },
      (error, subject) => void server.sendNotification(FAULT, { message: messageOf(error), subject }),
      new ProjectListings(
        () => folders,
        () => [...this.open.values()].map(({ path }) => path),
      ),
    );
    this.service = Service.create(this.host, { folders });
  }

  source(path: string): FileContent | undefined {
    return this.open.get(this.style.key(path))?.source;
  }

  has(path: string): boolean {
    return this.open.has(this.style.key(path));
  }

  changed(path: string, source: FileContent | undefined): void {
    if (source) this.open.set(this.style.key(path), { path, source });
    else this.open.delete(this.style.key(path));
    this.expire(path);
  }

  private expire(path: string): void {
    for (const spelling of this.host.spellingsOf(path)) {
      this.changes.add(spelling);
      this.signs.delete(spelling);
    }
  }

  private async reports(token: CancellationToken): Promise<FileReport[] | null> {
    const service = await this.service;
    this.catchUp(service);
    const paths = [...new Set([...[...this.open.values()].map(({ path }) => path), ...this.listed])];
    const reports = new Map<string, FileReport>();
    this.otherDatabases.clear();
    // The second round adds to each helper what the files after it found there.
    for (const path of [...paths, ...paths]) {
      await nextTurn();
      if (token.isCancellationRequested) return null;
      this.catchUp(service);
      if (this.isSpark(path, service)) reports.set(path, service.report(path));
    }
    // A file with no sign of its own counts if another runs a join or a step of it.
    const known = new Set(paths);
    for (const report of service.reportAll([...reports.keys()]))
      if (known.has(report.path) && !report.isTest) reports.set(report.path, report);
    for (const path of reports.keys()) this.otherDatabases.delete(path);
    // A Synapse notebook opens as its JSON.
    for (const { path, document } of reports.values())
      if (document && (this.has(path) || document.format === "synapse")) noteShownAsText(document);
    return [...reports.values()];
  }

  /** `from` is also given the config that each file has, or would get. */
  async answer<Answer>(
    token: CancellationToken,
    from: (reports: readonly FileReport[], configOf: (path: string) => Config) => Answer,
  ): Promise<Answer | null> {
    const [service, reports] = [await this.service, await this.reports(token)];
    return reports && from(reports, (path) => targetFor(path, service, this.folders).config);
  }

  /** A module that was looked for in vain is left out. There are many, and the listing notices one that comes. */
  unlistedReads(): string[] {
    const listed = new Set(this.listed);
    return this.host.paths().filter((path) => !listed.has(path) && (!mayBeSource(path) || existsSync(path)));
  }

  /** A file that is no longer listed must not go on giving a helper its arguments. */
  relist(paths: readonly string[]): void {
    const [before, now] = [new Set(this.listed), new Set(paths)];
    for (const path of [...before, ...now]) if (before.has(path) !== now.has(path)) this.expire(path);
    this.listed = paths;
  }

  private catchUp(service: Service): void {
    for (const path of this.changes) {
      if (this.has(path)) service.changed(path);
      else service.forget(path);
    }
    this.changes.clear();
  }

  private isSpark(path: string, service: Service): boolean {
    if (isConfig(path) || service.isTest(path)) return false;
    // Beneath a config, even a file with no sign may give a helper its tables.
    if (service.configFor(path)) {
      if (!this.has(path) && isOfOtherDatabase(path, service)) this.otherDatabases.add(path);
      return !this.otherDatabases.has(path);
    }
    const sign = this.signs.get(path) ?? mayBeSpark(path, "", roughText(path, this.source(path)), () => false);
    this.signs.set(path, sign);
    return sign;
  }
}

/** Answers the language server that started this scanner. */
export function serveScans(server: MessageConnection): void {
  server.onNotification(START, ({ folders, platform }) => {
    const scanner = new Scanner(server, folders, pathStyle(platform));
    server.onNotification(CHANGED, ({ path, source }) => scanner.changed(path, source));
    server.onNotification(LISTED, ({ paths }) => scanner.relist(paths));
    server.onRequest(JOINS, (token) =>
      scanner.answer(token, (reports) => worstSubjects(reports, scanner.listed.length, scanner.otherDatabases.size)),
    );
    server.onRequest(TABLE_READS, (token) => scanner.answer(token, tableReads));
    server.onRequest(NEEDS, (token) => scanner.answer(token, needsOf));
    server.onRequest(CELL, (token) => scanner.answer(token, workspaceCell));
    server.onRequest(UNLISTED_READS, () => scanner.unlistedReads());
  });
  server.listen();
}
