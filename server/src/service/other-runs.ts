import { type Phrase, phrase } from "@joinlens/engine/base";
import type { Fix } from "@joinlens/engine/fixes";
import { addsHint, DEFINITIONS } from "@joinlens/engine/fixes";
import type { JoinPrediction } from "@joinlens/engine/runtime";
import type { Span } from "../documents/mapped-text";
import { definitionsOf } from "../fixes/later-uses";
import { placeKey, type Sites } from "../sites/sites";
import { type Evaluations, joinOrigins, type Variant } from "./evaluations";
import type { Analysis, JoinReport, Predicted } from "./report";
import { fileName, type Unfollowed, type UserSearch } from "./users";

/** One more way in which the edited code can run. */
export interface OtherRun {
  readonly analysis: Analysis;
  readonly predictions: readonly JoinPrediction[];
  /** The sentence that opens a refusal for its sake. */
  readonly why: Phrase;
  /** Set where it rules the fix out, whatever its plans are. */
  readonly obstacle?: Phrase;
}

/** What an edit reaches, besides the plans that the join's report holds. */
export interface Reach {
  readonly runs: readonly OtherRun[];
  /** Names a file that may read a variable of the edited module. */
  readerOf(variable: string): Phrase | undefined;
  /** Whether a new name in the edited module would replace another file's. */
  isTaken(name: string): boolean;
}

export const NO_REACH: Reach = { runs: [], readerOf: () => undefined, isTaken: () => false };

/** Up to this many files that cannot be followed are stood in for one by one, so that a refusal names the right one. */
const MAX_NAMED = 4;

const OVERRIDDEN = phrase`The fix must also be right where a default is overridden, or a call passes other arguments.`;
const STALE = phrase`The fix must also be right where a default is overridden, or a table has more columns than are listed.`;

export const plansOf = ({ analysis, predictions }: OtherRun): Predicted[] =>
  predictions.map((prediction) => ({ prediction, analysis }));

/** The calls that led to a planning, outermost first, and then its own place. */
function callChain({ prediction, analysis: { sites } }: Predicted): Span[] {
  const { calls, host, span } = sites.get(prediction.origin);
  const caller = host === undefined ? undefined : sites.get(host);
  return [...(caller ? [...caller.calls, caller.span] : calls), span];
}

const keyOf = (chain: readonly Span[]): string => chain.map(placeKey).join("\n");

/** A function that its own file never calls is evaluated with unknown arguments. A real call of it says more. */
function withoutStandIns(runs: readonly OtherRun[], known: readonly Predicted[]): OtherRun[] {
  const chains = [...known, ...runs.flatMap(plansOf)].map(callChain);
  const entered = new Set(chains.flatMap((chain) => chain.slice(1).map((_, index) => keyOf(chain.slice(index + 1)))));
  const seen = new Set(known.map(({ prediction }) => prediction));
  const isNew = (plan: Predicted): boolean => {
    const chain = callChain(plan);
    return !seen.has(plan.prediction) && !(chain[0]?.unit.path === plan.analysis.entry && entered.has(keyOf(chain)));
  };
  return runs.map((run) => ({
    ...run,
    predictions: plansOf(run).flatMap((plan) => (isNew(plan) ? plan.prediction : [])),
  }));
}

/** Works out the ways in which the code that a fix edits can run, from its users and its defaults. */
export class OtherRuns {
  constructor(
    private readonly users: UserSearch,
    private readonly evaluations: Evaluations,
  ) {}

  reachOf(fix: Fix, sites: Sites, join: JoinReport | undefined): Reach {
    if (!join || !("join" in fix)) return NO_REACH;
    const { path } = join.span.unit;
    const edited = [...new Set([path, ...definitionsOf(fix).map((origin) => sites.get(origin).span.unit.path)])];
    const found = edited.map((file) => this.users.usersOf(file));
    const users = [...new Set(found.flatMap(({ paths }) => paths))];
    const entries = [...new Set([...edited, ...join.plans.map(({ analysis }) => analysis.entry), ...users])];
    const unfollowed = found.flatMap((each) => each.unfollowed);
    const readerOf = (variable: string): Phrase | undefined => {
      const user = users.find((other) => this.users.mentions(other, variable));
      return user ? phrase`${fileName(user, path)} uses it` : unfollowed.find((code) => code.reads(variable))?.why;
    };
    const isTaken = (name: string): boolean => users.some((user) => this.users.sharesName(user, name));

    const isAlone = entries.length === 1 && unfollowed.length === 0;
    const opensSchemas = DEFINITIONS[fix.id].dependsOnSchemas;
    if (isAlone && !opensSchemas && (addsHint(fix) || !this.evaluations.of(path).assumes)) return NO_REACH;

    const byUser = (entry: string): Phrase => phrase`${fileName(entry, path)} also runs this code.`;
    const plain = entries.flatMap((entry) => this.runIn(entry, {}, join.span, byUser(entry)));
    // A hint changes no row, so only the sizes that are known to reach it count.
    if (addsHint(fix)) return { runs: withoutStandIns(plain, join.plans), readerOf, isTaken };

    const variant = { overridesDefaults: true, opensSchemas };
    const overridden = plain.flatMap((run) => this.overriddenTwin(run, variant, join.span));
    const idle = plain.filter(({ predictions }) => predictions.length === 0).map(({ analysis }) => analysis.entry);
    const lost = users.filter((user) => idle.includes(user)).map((user) => this.users.lostCallsIn(user, path));
    const isPython = sites.get(fix.join.origin).syntax?.language === "python";
    const changesReads = isPython && DEFINITIONS[fix.id].changesReads;
    const exposed = entries.flatMap((entry) =>
      this.exposedRun(entry, entry === path ? [...unfollowed, ...lost] : unfollowed, variant, join.span, changesReads),
    );
    return { runs: [...withoutStandIns([...plain, ...overridden], join.plans), ...exposed], readerOf, isTaken };
  }

  /** The plannings that the files which use the join's file add to its report. */
  plansInUsers({ span, plans }: JoinReport): Predicted[] {
    const runs = this.users.usersOf(span.unit.path).paths.flatMap((entry) => this.runIn(entry, {}, span, []));
    return withoutStandIns(runs, plans).flatMap(plansOf);
  }

  private runIn(entry: string, variant: Variant, span: Span, why: Phrase): OtherRun[] {
    const { analysis } = this.evaluations.of(entry, variant);
    return analysis ? [{ analysis, predictions: analysis.predictionsAt(placeKey(span)), why }] : [];
  }

  private overriddenTwin(run: OtherRun, variant: Variant, span: Span): OtherRun[] {
    const caveat = variant.opensSchemas ? STALE : OVERRIDDEN;
    const why = run.analysis.entry === span.unit.path ? caveat : phrase`${run.why} ${caveat}`;
    const [twin = { ...run, predictions: [], why }] = this.runIn(run.analysis.entry, variant, span, why);
    if (twin.predictions.length > 0 || run.predictions.length === 0)
      return twin.analysis === run.analysis ? [] : [twin];
    return [{ ...twin, obstacle: phrase`The join itself comes from such a value.` }];
  }

  /** Stands in for the code that cannot be followed, by calls with unknown arguments. */
  private exposedRun(
    entry: string,
    unfollowed: readonly Unfollowed[],
    variant: Variant,
    span: Span,
    changesReads: boolean,
  ): OtherRun[] {
    const others = unfollowed.filter(({ path }) => path !== entry);
    const names = others.length > 0 ? this.users.namesIn(entry) : { functions: [], variables: [] };
    const runFor = (suspects: readonly Unfollowed[]): OtherRun[] => {
      const calls = names.functions.filter((name) => suspects.some((code) => code.calls(name)));
      const reads = changesReads ? names.variables.filter((name) => suspects.some((code) => code.reads(name))) : [];
      if (calls.length + reads.length === 0) return [];
      const exposing = { ...variant, exposes: { calls, reads } };
      const { exposed } = this.evaluations.of(entry, exposing);
      return this.runIn(entry, exposing, span, phrase`${suspects[0]?.why ?? []}.`).map((run) => {
        const holdsJoin = (origin: JoinPrediction["origin"]): boolean =>
          placeKey(run.analysis.sites.get(origin).span) === placeKey(span);
        const isRead = changesReads && exposed.flatMap(joinOrigins).some(holdsJoin);
        return isRead ? { ...run, obstacle: phrase`It may read columns that the fix would move or remove.` } : run;
      });
    };
    return others.length > MAX_NAMED ? runFor(others) : others.flatMap((code) => runFor([code]));
  }
}
