import { basename, dirname, extname } from "node:path";
import { memoize } from "@joinlens/engine/base";
import { operatorsOfAction, type Root } from "@joinlens/engine/logical";
import { stepOrigins } from "../service/action-reports";
import type { FileReport } from "../service/report";
import { roughText } from "./scan/listing";
import { mayJoin, mayShuffle, namesSpark } from "./spark-signs";
import type { Workspace } from "./workspace";

/** Each edit of a helper analyses its callers again, so only this many are looked for. */
const MAX_CALLERS = 12;

/** Whether a step works on a DataFrame that is tied to no table. This shows without predicting the step. */
const hasUnboundStep = memoize(
  (root: Root): boolean =>
    stepOrigins(root).length > 0 &&
    operatorsOfAction(root.plan).some((plan) => plan.kind === "opaque" && plan.children.length === 0),
);

/** Without its arguments, a function's `.join(` or `.groupBy(` may not even be known as Spark's. */
function waitsOnArguments({ joins, analysis, document, config }: FileReport): boolean {
  const roots = analysis?.program.roots ?? [];
  if (roots.some(hasUnboundStep)) return true;
  if (joins.length > 0)
    return joins.some(({ plans }) => plans[0].prediction.missing.some(({ kind }) => kind === "binding"));
  const knowsSteps = roots.some((root) => stepOrigins(root).length > 0);
  return (document?.units ?? []).some(
    ({ text }) =>
      /\bdef /.test(text) && (mayJoin(text) || (!knowsSteps && mayShuffle(text))) && (config || namesSpark(text)),
  );
}

/** Matches the files that may call a helper: those that import or `%run` something of its name. */
function mentionOf(helper: string): RegExp {
  const module = basename(helper) === "__init__.py" ? basename(dirname(helper)) : basename(helper, extname(helper));
  const name = module.replace(/[^\p{L}\p{N}_ -]/gu, ".");
  return new RegExp(`(import|from|%run)\\b.{0,200}(?<![\\p{L}\\p{N}_])${name}(?![\\p{L}\\p{N}_])`, "u");
}

interface Search {
  /** Whether each file that was looked at mentions the helper. A file that changes is looked at again. */
  readonly mentions: Map<string, boolean>;
  /** The files that were analysed only because they call the helper. */
  readonly callers: Set<string>;
}

/** Finds the files that call an open helper, whose joins and steps cannot be predicted without their arguments. */
export class Callers {
  /** The search for each open helper whose callers have been looked for. */
  private readonly searches = new Map<string, Search>();
  private round = 0;

  constructor(
    private readonly workspace: Workspace,
    private readonly onChange: (helper: string) => void,
  ) {}

  /** Brings every open helper's callers up to date. A later call takes over from where this one has got to. */
  async search(): Promise<void> {
    const round = ++this.round;
    for (const helper of this.workspace.files.paths()) {
      const search = round === this.round && this.searchFor(helper);
      if (search) await this.update(helper, search, () => round === this.round && this.searches.get(helper) === search);
    }
  }

  changed(path: string): void {
    for (const { mentions } of this.searches.values()) mentions.delete(path);
  }

  /** Drops what was analysed only for a file that has closed. */
  closed(path: string): void {
    const callers = this.searches.get(path)?.callers ?? [];
    this.searches.delete(path);
    for (const unused of [path, ...callers]) this.release(unused);
  }

  private searchFor(helper: string): Search | undefined {
    const report =
      this.searches.has(helper) || !this.workspace.files.has(helper) ? undefined : this.workspace.report(helper);
    if (report && waitsOnArguments(report)) this.searches.set(helper, { mentions: new Map(), callers: new Set() });
    return this.searches.get(helper);
  }

  private async update(helper: string, { mentions, callers }: Search, isCurrent: () => boolean): Promise<void> {
    const { files, service, scan } = this.workspace;
    const mention = mentionOf(helper);
    const found = new Set<string>();
    for (const path of await scan.listing.paths()) {
      if (path === helper || mentions.get(path) === false || service.isTest(path)) continue;
      await scan.giveWay();
      if (!isCurrent()) return;
      if (!mentions.has(path)) mentions.set(path, mention.test(roughText(path, files.source(path))));
      if (!mentions.get(path)) continue;
      callers.add(path);
      this.noteEffect(helper, () => service.report(path));
      if (found.add(path).size === MAX_CALLERS) break;
    }
    for (const former of callers) {
      if (found.has(former) || !isCurrent()) continue;
      callers.delete(former);
      this.noteEffect(helper, () => this.release(former));
    }
  }

  /** Publishing starts the next search, so it is asked for only if the helper's report has changed. */
  private noteEffect(helper: string, work: () => void): void {
    const before = this.workspace.report(helper);
    work();
    if (this.workspace.report(helper) !== before) this.onChange(helper);
  }

  /** Drops the analysis of a file that is not open, calls no open helper and is not the open run's. */
  release(path: string): void {
    const { files, run, service } = this.workspace;
    const isCaller = [...this.searches.values()].some(({ callers }) => callers.has(path));
    if (!isCaller && !files.has(path) && !run.holds(path)) service.forget(path);
  }
}
