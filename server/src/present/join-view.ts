import { formatTimes, type Phrase, phrase } from "@joinlens/engine/base";
import {
  broadcastExcess,
  meanOfOthers,
  outlier,
  spills,
  straggler,
  sureStraggler,
  unfitBuild,
  upperBoundOf,
} from "@joinlens/engine/detectors";
import { decisiveForJoin, type JoinPrediction } from "@joinlens/engine/runtime";
import type { Diagnostic, FileReport, JoinReport } from "../service/report";
import { assumptionsOf } from "./assumptions";
import { histogramOf } from "./histogram";
import { coalescedStage, tasksOf } from "./join-tasks";
import { sideRows } from "./sides";
import { asSentence, type Resolve, resolver, type Text, textsOf } from "./text";
import { headingOf, missingPhrase, verdictOf } from "./verdict";
import {
  diagnosticsAt,
  type FixSource,
  fixViews,
  type Health,
  histogramToShow,
  notesOn,
  type PlaceView,
  type PredictionView,
  showTrouble,
} from "./view";

/** A comment can silence a finding, and one finding can speak for a chain of joins. The figures still count. */
export function healthOf(prediction: JoinPrediction, diagnostics: readonly Diagnostic[]): Health {
  const { status, planned, missing } = prediction;
  if (showTrouble(diagnostics)) return "trouble";
  if (status !== "planned") return "healthy";
  if ([sureStraggler, broadcastExcess, unfitBuild, spills].some((symptom) => symptom(prediction))) return "trouble";
  return !planned.choice || missing.length > 0 || upperBoundOf(prediction)?.withheld ? "unknown" : "healthy";
}

/** Why a salted task that is many times the median is no straggler. */
function againstMean(prediction: JoinPrediction): Phrase[] {
  const slow = outlier(prediction);
  if (!slow || straggler(prediction)) return [];
  const times = formatTimes(slow.rows / meanOfOthers(prediction, slow));
  return [phrase`A salt moves the median. The task is ${times} the mean of the others, which makes no straggler`];
}

function causesOf(prediction: JoinPrediction): Phrase[] {
  const { reasons, adaptive } = prediction;
  const merging = coalescedStage(prediction)?.reasons ?? [];
  return [...merging, ...againstMean(prediction), ...reasons, ...(adaptive?.race ? [adaptive.race] : [])];
}

export function predictionView(prediction: JoinPrediction, resolve: Resolve): PredictionView {
  const planned = prediction.status === "planned";
  return {
    heading: resolve(headingOf(prediction)),
    verdict: verdictOf(prediction),
    causes: textsOf(causesOf(prediction), resolve).map(asSentence),
    histogram: planned ? histogramOf(tasksOf(prediction)) : [],
    sides: planned ? sideRows(prediction) : [],
    waitsOn: planned
      ? textsOf([...prediction.missing, ...(upperBoundOf(prediction)?.settledBy ?? [])].map(missingPhrase), resolve)
      : [],
    assumptions: assumptionsOf(prediction.assumptions, decisiveForJoin(prediction), resolve),
  };
}

export const notesOf = ({ span, plans }: JoinReport): Text[] =>
  notesOn(
    span,
    plans.map(({ prediction, analysis: { sites } }) => ({
      origin: prediction.origin,
      sites,
      summary: phrase`${headingOf(prediction)} ${verdictOf(prediction)}`,
    })),
  );

/** Each fix takes a simulation or more, so a view with room for few says so. */
export function joinView(join: JoinReport, report: FileReport, fixes: FixSource, maxFixes = Infinity): PlaceView {
  const [{ prediction, analysis }] = join.plans;
  const diagnostics = diagnosticsAt(join, report);
  const view = predictionView(prediction, resolver(analysis.sites, join.span.unit));
  const health = healthOf(prediction, diagnostics);
  return {
    ...view,
    health,
    histogram: histogramToShow(view, health),
    fixes: fixViews(diagnostics, fixes, maxFixes),
    notes: notesOf(join),
  };
}
