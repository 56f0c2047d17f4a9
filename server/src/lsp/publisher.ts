import { groupBy } from "@joinlens/engine/base";
import type { Diagnostic, PublishDiagnosticsParams } from "vscode-languageserver";
import { readConfig } from "../config/read-config";
import type { FileReport } from "../service/report";
import { editorDiagnostic, problemDiagnostic } from "./diagnostics";
import { isConfig } from "./paths";
import type { Workspace } from "./workspace";

/** The pause in typing after which a file is analysed is as long as the last analysis took, within these bounds. */
const MIN_PAUSE_MS = 15;
const MAX_PAUSE_MS = 300;

/** Runs the work later, and returns a function that cancels it. */
function after(delayMs: number, work: () => void): () => void {
  if (delayMs > 0) {
    const timer = setTimeout(work, delayMs);
    return () => clearTimeout(timer);
  }
  const immediate = setImmediate(work);
  return () => clearImmediate(immediate);
}

interface Outlet {
  publish(params: PublishDiagnosticsParams): void;
  /** Every open file's diagnostics are up to date. */
  settled(): void;
  logFault(error: unknown, path: string): void;
}

/** Keeps the editor's diagnostics current: one file at a time, so that an edit can overtake what it makes stale. */
export class Publisher {
  /** The latest edited first. */
  private queue: string[] = [];
  /** Set while a step is due. */
  private cancelStep: (() => void) | undefined;
  private pauseMs = MIN_PAUSE_MS;
  private waiting: (() => void)[] = [];
  /** What the editor was last told of each URI, and for which path. */
  private readonly sent = new Map<string, { readonly path: string; readonly params?: PublishDiagnosticsParams }>();
  /** The reports that the editor has, so that an edit costs the other open files nothing. */
  private readonly published = new Map<string, FileReport | undefined>();

  constructor(
    private readonly workspace: Workspace,
    private readonly outlet: Outlet,
  ) {}

  /** Resolves once no open file waits for its analysis. */
  idle(): Promise<void> {
    return this.cancelStep ? new Promise((resolve) => this.waiting.push(resolve)) : Promise.resolve();
  }

  /** Any open file may rest on the one that changed. */
  schedule(changed: string, when: "now" | "after-pause"): void {
    this.published.delete(changed);
    this.queue.unshift(changed);
    this.scheduleAll(when);
  }

  scheduleAll(when: "now" | "after-pause" = "now"): void {
    const { files } = this.workspace;
    this.queue = [...new Set([...this.queue, ...files.paths()])].filter((path) => files.has(path));
    this.cancelStep?.();
    this.cancelStep = after(when === "now" ? 0 : (this.workspace.client.debounceMs ?? this.pauseMs), () =>
      this.step(true),
    );
  }

  private step(first: boolean): void {
    const path = this.queue.shift();
    this.cancelStep = path === undefined ? undefined : after(0, () => this.step(false));
    const started = performance.now();
    try {
      if (path === undefined) this.publishClosedFiles();
      else if (this.workspace.files.has(path)) this.publishOpenFile(path);
    } catch (error) {
      this.outlet.logFault(error, path ?? "the files that are not open");
    }
    if (first) this.pauseMs = Math.min(Math.max(performance.now() - started, MIN_PAUSE_MS), MAX_PAUSE_MS);
    if (path !== undefined) return;
    for (const resolve of this.waiting.splice(0)) resolve();
    this.outlet.settled();
  }

  private publishOpenFile(path: string): void {
    const { workspace } = this;
    const report = workspace.report(path);
    if (this.published.has(path) && this.published.get(path) === report) return;
    this.published.set(path, report);
    const texts = workspace.files.textsOf(path).map(({ document }) => document);
    const found = report ? this.diagnosticsOf(report) : [];
    for (const [index, text] of texts.entries()) {
      const { uri, version } = text;
      const isHere = (place: string): boolean => place === uri || (index === 0 && !workspace.files.find(place));
      const diagnostics = isConfig(path)
        ? readConfig(path, text.getText()).problems.map(problemDiagnostic)
        : found.filter(([place]) => isHere(place)).map(([, diagnostic]) => diagnostic);
      this.send(path, { uri, version, diagnostics });
    }
    this.retract((sentFor, uri) => sentFor === path && !texts.some((text) => text.uri === uri));
  }

  /** Gives each diagnostic with the URI of its file or cell. */
  private diagnosticsOf({ path, diagnostics, problems }: FileReport): (readonly [string, Diagnostic])[] {
    const { workspace } = this;
    return [
      ...diagnostics.map((each) => [workspace.uriOf(each.span.unit), editorDiagnostic(each, workspace)] as const),
      ...problems.map((each) => [workspace.uriOf(each.span?.unit ?? { path }), problemDiagnostic(each)] as const),
    ];
  }

  /** The problems of a config or a project's file, and the findings in a helper, show while an open file uses it. */
  private publishClosedFiles(): void {
    const { files, service } = this.workspace;
    for (const path of this.published.keys()) if (!files.has(path)) this.published.delete(path);
    const reports = [...this.published.values()].flatMap((report) => report ?? []);
    const inUse = new Map<string, () => Diagnostic[]>();
    for (const { config } of reports) if (config) inUse.set(config.path, () => config.problems.map(problemDiagnostic));
    for (const problems of groupBy(service.projectProblems(), ({ path }) => path))
      inUse.set(problems[0].path, () => problems.map(problemDiagnostic));
    for (const helper of service.reportAll(reports.map(({ path }) => path))) {
      const pointable = helper.document?.units.every((unit) => this.workspace.canPointInto(unit));
      if (pointable) inUse.set(helper.path, () => this.diagnosticsOf(helper).map(([, diagnostic]) => diagnostic));
    }
    for (const [path, find] of inUse) {
      if (files.has(path)) continue;
      const [uri, diagnostics] = [this.workspace.uriOf({ path }), find()];
      if (diagnostics.length > 0 || this.sent.has(uri)) this.send(path, { uri, diagnostics });
    }
    this.retract((path, uri) => !files.has(path) && !(inUse.has(path) && uri === this.workspace.uriOf({ path })));
  }

  /** Forgets what was said of a file that opens, since the editor may have dropped it. */
  opened(path: string): void {
    for (const [uri, sent] of this.sent) if (sent.path === path) this.sent.set(uri, { path });
  }

  /** Each version is told once, whether or not its diagnostics differ from the last one's, and again if they change. */
  private send(path: string, params: PublishDiagnosticsParams): void {
    const last = this.sent.get(params.uri)?.params;
    if (last && last.version === params.version && JSON.stringify(last) === JSON.stringify(params)) return;
    this.sent.set(params.uri, { path, params });
    this.outlet.publish(params);
  }

  private retract(isGone: (path: string, uri: string) => boolean): void {
    for (const [uri, { path }] of this.sent) {
      if (!isGone(path, uri)) continue;
      this.sent.delete(uri);
      this.outlet.publish({ uri, diagnostics: [] });
    }
  }
}
