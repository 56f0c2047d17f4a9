import { code, formatBytes, formatRows, lineOf, listOf, type Phrase, phrase } from "@joinlens/engine/base";
import { likely, stageStraggler, surelyStraggles, upperBoundOfStep } from "@joinlens/engine/detectors";
import { type Expr, exprText, isGroupingId } from "@joinlens/engine/logical";
import {
  decisiveForStage,
  type StagePrediction,
  type StepKind,
  type StepPrediction,
  stragglerBytes,
} from "@joinlens/engine/runtime";
import type { Diagnostic, FileReport, StepReport } from "../service/report";
import { assumptionsOf } from "./assumptions";
import { counted, histogramOf } from "./histogram";
import { largestTaskBrief, largestTaskSentence, narrows, spillSentence, spreadOf } from "./tasks";
import { asSentence, bare, capitalized, type Resolve, resolver, type Text, textsOf } from "./text";
import { missingPhrase } from "./verdict";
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

/** A `distinct` has every column as a key. */
const MAX_KEYS = 3;

export const STEP_NAMES: Readonly<Record<StepKind, string>> = {
  window: "window",
  aggregate: "aggregate",
  distinct: "distinct",
  sort: "sort",
  repartition: "repartition",
  rebalance: "rebalance",
  coalesce: "coalesce",
  "map-groups": "pandas function",
  write: "write",
};

/** " by `a` and `b`", or nothing where there are no keys. */
export function byKeys(keys: readonly Expr[], preposition = "by"): Phrase {
  const names = keys.filter((key) => !isGroupingId(key)).map((key) => code(exprText(key)));
  const shown =
    names.length > MAX_KEYS ? [...names.slice(0, MAX_KEYS - 1), `${names.length - MAX_KEYS + 1} more`] : names;
  return names.length > 0 ? phrase` ${preposition} ${listOf(shown)}` : [];
}

/** "Window by `account_id`". */
export function stepName(kind: StepKind, keys: readonly Expr[]): Phrase {
  const name = capitalized(STEP_NAMES[kind]);
  if (keys.length > 0) return phrase`${name}${byKeys(keys)}`;
  return [kind === "window" ? "Window with no partition" : kind === "aggregate" ? "Aggregate of all rows" : name];
}

function headingOf({ kind, keys, operator: { logical } }: StepPrediction): Phrase {
  const count = logical.kind === "repartition" ? logical.count : undefined;
  return phrase`${stepName(kind, keys)}${typeof count === "number" ? ` into ${counted(count, "partition")}` : ""}.`;
}

/** "One task gets 110M rows (~7 GB), 24× the median. It spills about 5 GB." */
export function stageVerdict({ tasks, stopsEarly }: StagePrediction): string {
  const [read, held] = [likely(tasks?.largest.rows), likely(tasks?.largest.heldRows)];
  const lists = read !== undefined && held !== undefined && formatRows(read) !== formatRows(held);
  return [
    largestTaskSentence(tasks && spreadOf(tasks)),
    ...(lists ? [`They arrive as lists, in ${formatRows(read)}.`] : []),
    ...spillSentence(tasks?.largest.spill),
    ...(tasks && stopsEarly ? ["A limit may stop it sooner."] : []),
  ].join(" ");
}

/** A step with no shuffle of its own has the tasks that an earlier one has dealt out. */
function inheritedTasks({ kind, shuffles, stage }: StepPrediction): Phrase[] {
  if (shuffles || kind === "coalesce") return [];
  const { start } = stage.tasks?.largest ?? stage;
  return [phrase`It needs no shuffle, and runs in the tasks that start on ${lineOf(start.origin)}`];
}

function unspilledSentence({ unspilledBytes = 0, action }: StepPrediction): string[] {
  if (unspilledBytes < stragglerBytes(action.settings)) return [];
  return [`Its largest group of about ${formatBytes(unspilledBytes)} cannot spill, so it must fit in memory.`];
}

export function stepPredictionView(step: StepPrediction, resolve: Resolve): PredictionView {
  const { stage, action } = step;
  return {
    heading: resolve(headingOf(step)),
    verdict: [stageVerdict(stage), ...unspilledSentence(step)].join(" "),
    causes: textsOf([...inheritedTasks(step), ...stage.reasons], resolve).map(asSentence),
    histogram: histogramOf(stage.tasks && spreadOf(stage.tasks)),
    sides: [],
    waitsOn: textsOf([...stage.missing, ...(upperBoundOfStep(step)?.settledBy ?? [])].map(missingPhrase), resolve),
    assumptions: assumptionsOf(stage.assumptions, decisiveForStage(stage, action.settings), resolve),
  };
}

export function stepHealth({ stage, action }: StepPrediction, diagnostics: readonly Diagnostic[]): Health {
  if (showTrouble(diagnostics) || surelyStraggles(stage, action)) return "trouble";
  return !stageStraggler(stage, action) && stage.tasks && stage.missing.length === 0 ? "healthy" : "unknown";
}

export const stepNotes = ({ span, plans }: StepReport): Text[] =>
  notesOn(
    span,
    plans.map(({ step, analysis: { sites } }) => ({
      origin: step.origin,
      sites,
      summary: phrase`${headingOf(step)} ${stageVerdict(step.stage)}`,
    })),
  );

export function stepView(place: StepReport, report: FileReport, fixes: FixSource, maxFixes = Infinity): PlaceView {
  const [{ step, analysis }] = place.plans;
  const diagnostics = diagnosticsAt(place, report);
  const view = stepPredictionView(step, resolver(analysis.sites, place.span.unit));
  const health = stepHealth(step, diagnostics);
  return {
    ...view,
    health,
    histogram: histogramToShow(view, health),
    fixes: fixViews(diagnostics, fixes, maxFixes),
    notes: stepNotes(place),
  };
}

/** "Window by account_id". */
export const stepLabel = ({ kind, keys }: StepPrediction): string => bare(stepName(kind, keys));

/** Whether the step changes which task a row is in. */
export const dealsOutRows = ({ kind, shuffles, stage }: StepPrediction): boolean =>
  shuffles || (kind === "coalesce" && narrows(stage));

/** "window · largest task 110M rows, 24×". There is none where the tasks are unknown. */
export function stepBrief({ kind, stage: { tasks } }: StepPrediction): string | undefined {
  const brief = largestTaskBrief(tasks && spreadOf(tasks));
  return brief && `${STEP_NAMES[kind]} · ${brief}`;
}
