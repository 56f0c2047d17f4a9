// What is said of a join and of a step alike. The hover, the terminal and the inspector only lay it out.
import type { Origin, Phrase } from "@joinlens/engine/base";
import type { FixId } from "@joinlens/engine/fixes";
import { SEVERITIES } from "@joinlens/engine/rules";
import type { Span } from "../documents/mapped-text";
import type { Diagnostic, FileReport, FixWithEdits } from "../service/report";
import { inSameUnit, type Sites } from "../sites/sites";
import type { Assumptions } from "./assumptions";
import type { Bar } from "./histogram";
import type { SideRow } from "./sides";
import { joined, placeName, plain, type Resolve, resolver, type Text, words } from "./text";

/** A helper that is called from many places lists only its first few other plans. */
const MAX_OTHER_PLANS = 3;

export type Health = "trouble" | "unknown" | "healthy";

export interface FixView {
  readonly fix: FixId;
  readonly title: Text;
  readonly outcome: Text;
  readonly caveat: Text | undefined;
}

/** What is said of one prediction, in the order in which it is read. */
export interface PredictionView {
  readonly heading: Text;
  readonly verdict: string;
  /** Why a straggler is left, then why Spark runs it in this way. */
  readonly causes: readonly Text[];
  readonly histogram: readonly Bar[];
  /** Only a join has these. */
  readonly sides: readonly SideRow[];
  readonly waitsOn: readonly Text[];
  readonly assumptions: Assumptions;
}

/** One join or step of the source, by its worst prediction. */
export interface PlaceView extends PredictionView {
  readonly health: Health;
  /** Best first. */
  readonly fixes: readonly FixView[];
  /** The calls that lead to a place in a helper, and the verdicts of its other plans. */
  readonly notes: readonly Text[];
}

/** The part of the service that writes fixes. Only those that can be written are shown. */
export interface FixSource {
  eachFixFor(diagnostic: Diagnostic): Iterable<FixWithEdits>;
}

/** The most severe comes first. */
export const diagnosticsAt = (place: { readonly span: Span }, report: FileReport): Diagnostic[] =>
  report.diagnostics
    .filter(({ span }) => span.start === place.span.start && inSameUnit(span, place.span))
    .sort((a, b) => SEVERITIES.indexOf(b.severity) - SEVERITIES.indexOf(a.severity));

export const showTrouble = (diagnostics: readonly Diagnostic[]): boolean =>
  diagnostics.some(({ finding }) => finding.rule !== "missing-stats");

export const fixView = ({ id, simulated }: FixWithEdits, resolve: Resolve): FixView => ({
  fix: id,
  title: resolve(simulated.title),
  outcome: resolve(simulated.outcome),
  caveat: simulated.caveat && resolve(simulated.caveat),
});

export function fixViews(diagnostics: readonly Diagnostic[], fixes: FixSource, most: number): FixView[] {
  const byTitle = new Map<string, FixView>();
  for (const diagnostic of diagnostics) {
    for (const fix of fixes.eachFixFor(diagnostic)) {
      const view = fixView(fix, resolver(diagnostic.analysis.sites, diagnostic.span.unit));
      if (byTitle.set(plain(view.title), view).size === most) return [...byTitle.values()];
    }
  }
  return [...byTitle.values()];
}

/** One of the times that a place is planned. */
interface PlanSummary {
  readonly origin: Origin;
  readonly sites: Sites;
  readonly summary: Phrase;
}

/** The calls that lead to the first plan, and the other plans that differ from it. */
export function notesOn(span: Span, plans: readonly PlanSummary[]): Text[] {
  const [worst, ...others] = plans.map(({ origin, sites, summary }) => {
    const calls = sites.get(origin).calls.map((call): Text => {
      return [{ kind: "place", text: placeName(call, span.unit), span: call }];
    });
    return { calls: joined(calls, ", then "), summary: resolver(sites, span.unit)(summary) };
  });
  const seen = new Set([plain(worst?.summary ?? [])]);
  const different = others.filter(({ summary }) => !seen.has(plain(summary)) && seen.add(plain(summary)));
  const more = different.length - MAX_OTHER_PLANS;
  return [
    ...(worst?.calls.length ? [[...words("As called from "), ...worst.calls, ...words(".")]] : []),
    ...different.slice(0, MAX_OTHER_PLANS).map(({ calls, summary }) => {
      const lead = calls.length > 0 ? [...words("From "), ...calls, ...words(": ")] : words("Also planned as: ");
      return [...lead, ...summary];
    }),
    ...(more > 0 ? [words(`And ${more} more ${more === 1 ? "plan" : "plans"}.`)] : []),
  ];
}

/** Where there is one task, or the tasks are healthy and even, the verdict says it all. */
export function histogramToShow({ histogram }: PredictionView, health: Health): readonly Bar[] {
  const isOneTask = histogram.length === 1 && histogram[0]?.count === 1;
  return isOneTask || (health === "healthy" && !histogram.some((bar) => bar.standsOut)) ? [] : histogram;
}

/** The table of sides explains trouble. A healthy join does without it, as does one of which nothing is known. */
export const showsSides = ({ health, sides }: PlaceView): boolean =>
  health !== "healthy" && sides.some(({ rows, estimate }) => rows !== "unknown" || estimate !== "unknown");
