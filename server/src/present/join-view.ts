import { formatTimes, type Phrase, phrase } from "@joinlens/engine/base";
import { broadcastExcess, meanOfOthers, outlier, spills, straggler, unfitBuild } from "@joinlens/engine/detectors";
import type { FixId } from "@joinlens/engine/fixes";
import { SEVERITIES } from "@joinlens/engine/rules";
import type { JoinPrediction } from "@joinlens/engine/runtime";
import type { Diagnostic, FileReport, FixWithEdits, JoinReport } from "../service/report";
import { inSameUnit } from "../sites/sites";
import { type Bar, histogramOf } from "./histogram";
import { type SideRow, sideRows } from "./sides";
import { asSentence, joined, placeName, plain, type Resolve, resolver, type Text, withoutRepeats } from "./text";
import { headingOf, missingPhrase, tasksOf, verdictOf } from "./verdict";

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
  /** Why AQE leaves a straggler, then why this strategy. */
  readonly causes: readonly Text[];
  readonly histogram: readonly Bar[];
  readonly sides: readonly SideRow[];
  readonly waitsOn: readonly Text[];
  readonly assumptions: readonly Text[];
}

/** One join of the source, by its worst prediction. */
export interface JoinView extends PredictionView {
  readonly health: Health;
  /** Best first. */
  readonly fixes: readonly FixView[];
  /** The calls that lead to a join in a helper, and the verdicts of its other plans. */
  readonly notes: readonly Text[];
}

/** The part of the service that writes fixes. Only those that can be written are shown. */
export interface FixSource {
  eachFixFor(diagnostic: Diagnostic): Iterable<FixWithEdits>;
}

/** The most severe comes first. */
export const diagnosticsAt = (join: JoinReport, report: FileReport): Diagnostic[] =>
  report.diagnostics
    .filter(({ span }) => span.start === join.span.start && inSameUnit(span, join.span))
    .sort((a, b) => SEVERITIES.indexOf(b.severity) - SEVERITIES.indexOf(a.severity));

/** A comment can silence a finding, and one finding can speak for a chain of joins. The figures still count. */
export function healthOf(prediction: JoinPrediction, diagnostics: readonly Diagnostic[]): Health {
  const { status, planned, missing } = prediction;
  if (diagnostics.some(({ finding }) => finding.rule !== "missing-stats")) return "trouble";
  if (status !== "planned") return "healthy";
  if ([straggler, broadcastExcess, unfitBuild, spills].some((symptom) => symptom(prediction))) return "trouble";
  return !planned.choice || missing.length > 0 ? "unknown" : "healthy";
}

/** Why a salted task that is many times the median is no straggler. */
function againstMean(prediction: JoinPrediction): Phrase[] {
  const slow = outlier(prediction);
  if (!slow || straggler(prediction)) return [];
  const times = formatTimes(slow.rows / meanOfOthers(prediction, slow));
  return [phrase`A salt moves the median. The task is ${times} the mean of the others, which makes no straggler`];
}

function causesOf(prediction: JoinPrediction): Phrase[] {
  const { skew, reasons, adaptive } = prediction;
  const obstacles = skew.flatMap(({ obstacle }) => (obstacle ? [obstacle.reason] : []));
  return [...againstMean(prediction), ...obstacles, ...reasons, ...(adaptive?.race ? [adaptive.race] : [])];
}

export function predictionView(prediction: JoinPrediction, resolve: Resolve): PredictionView {
  const texts = (phrases: readonly Phrase[]): Text[] => withoutRepeats(phrases.map(resolve));
  const planned = prediction.status === "planned";
  return {
    heading: resolve(headingOf(prediction)),
    verdict: verdictOf(prediction),
    causes: texts(causesOf(prediction)).map(asSentence),
    histogram: planned ? histogramOf(tasksOf(prediction)) : [],
    sides: planned ? sideRows(prediction) : [],
    waitsOn: planned ? texts(prediction.missing.map(missingPhrase)) : [],
    assumptions: texts(prediction.assumptions),
  };
}

export const fixView = ({ id, simulated }: FixWithEdits, resolve: Resolve): FixView => ({
  fix: id,
  title: resolve(simulated.title),
  outcome: resolve(simulated.outcome),
  caveat: simulated.caveat && resolve(simulated.caveat),
});

export function notesOf({ span, plans }: JoinReport): Text[] {
  const described = plans.map(({ prediction, analysis: { sites } }) => {
    const resolve = resolver(sites, span.unit);
    const calls = sites.get(prediction.origin).calls.map((call): Text => {
      return [{ kind: "place", text: placeName(call, span.unit), span: call }];
    });
    return {
      calls: joined(calls, ", then "),
      summary: resolve(phrase`${headingOf(prediction)} ${verdictOf(prediction)}`),
    };
  });
  const [worst, ...others] = described;
  const words = (text: string): Text => [{ kind: "words", text }];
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

function fixesOf(diagnostics: readonly Diagnostic[], fixes: FixSource, most: number): FixView[] {
  const byTitle = new Map<string, FixView>();
  for (const diagnostic of diagnostics) {
    for (const fix of fixes.eachFixFor(diagnostic)) {
      const view = fixView(fix, resolver(diagnostic.analysis.sites, diagnostic.span.unit));
      if (byTitle.set(plain(view.title), view).size === most) return [...byTitle.values()];
    }
  }
  return [...byTitle.values()];
}

/** Each fix takes a simulation or more, so a view with room for few says so. */
export function joinView(join: JoinReport, report: FileReport, fixes: FixSource, maxFixes = Infinity): JoinView {
  const [{ prediction, analysis }] = join.plans;
  const diagnostics = diagnosticsAt(join, report);
  const view = predictionView(prediction, resolver(analysis.sites, join.span.unit));
  const health = healthOf(prediction, diagnostics);
  return {
    ...view,
    health,
    // Of a healthy join with even tasks, the verdict says it all.
    histogram: health === "healthy" && !view.histogram.some((bar) => bar.standsOut) ? [] : view.histogram,
    fixes: fixesOf(diagnostics, fixes, maxFixes),
    notes: notesOf(join),
  };
}

/** The table of sides explains trouble. A healthy join does without it, as does one of which nothing is known. */
export const showsSides = ({ health, sides }: JoinView): boolean =>
  health !== "healthy" && sides.some(({ rows, estimate }) => rows !== "unknown" || estimate !== "unknown");
