import type { Phrase } from "@joinlens/engine/base";
import { type Estimate, isLowerBound } from "@joinlens/engine/cardinality";
import { isUpperBound, upperBoundOf } from "@joinlens/engine/detectors";
import type { Choice } from "@joinlens/engine/physical";
import {
  bySubject,
  decisiveForJoin,
  decisiveForStage,
  type JoinPrediction,
  type SidePrediction,
  type StagePrediction,
  type StageTask,
  type Task,
} from "@joinlens/engine/runtime";
import type { Problem } from "../../documents/document";
import type { Span } from "../../documents/mapped-text";
import { positionOf } from "../../documents/mapping";
import {
  coalescedStage,
  keyName,
  longestReadOf,
  missingPhrase,
  operatorNames,
  phraseLine,
  stageStart,
  stageStraggles,
} from "../../present";
import type { Coverage } from "../../service/coverage";
import type { Diagnostic, Predicted, PredictedAction } from "../../service/report";
import type { Sites } from "../../sites/sites";
import type { AnalyzedPaths } from "../analyze-paths";
import { type BudgetedFixes, withinBudget } from "../fix-budget";
import { shownPath } from "../terminal";

const MAX_NUMBER = 1e300;
const MAX_HOT_KEYS = 5;

const capped = (amount: number | bigint | undefined): number | null =>
  amount === undefined ? null : Math.min(Math.round(Number(amount)), MAX_NUMBER);
const likely = (estimate: Estimate | undefined): number | null => capped(estimate?.known ? estimate.likely : undefined);

const startOf = ({ unit, start }: Span): object => ({ cell: unit.cell, ...positionOf(unit, start) });
export const placeOf = (span: Span): object => ({ path: shownPath(span.unit.path), ...startOf(span) });
const choiceJson = (choice: Choice | undefined): object => ({
  strategy: choice?.strategy ?? null,
  buildSide: choice?.buildSide ?? null,
});

function adaptiveJson({ status, settings, adaptive }: JoinPrediction): object | null {
  if (status !== "planned" || !settings.get("spark.sql.adaptive.enabled")) return null;
  return { ...choiceJson(adaptive), skewSplit: adaptive?.skewSplit ?? null };
}

const sideJson = (side: SidePrediction): object => ({
  tables: side.tables,
  keys: side.keys,
  plannerBytes: capped(side.plannerBytes.likely),
  rows: likely(side.rows),
  partitionRows: side.shuffle?.partitionRows()?.map(capped) ?? null,
});

const linesOf = (phrases: readonly Phrase[], sites: Sites, { unit }: Span): string[] => [
  ...new Set(phrases.map((phrase) => phraseLine(phrase, sites, unit))),
];

const taskJson = ({ rows, bytes, spill, hotKeys }: Task | StageTask): object => ({
  rows: likely(rows),
  bytes: likely(bytes),
  spillBytes: capped(spill),
  hotKeys: hotKeys.slice(0, MAX_HOT_KEYS).map((key) => ({ name: keyName(key), rows: capped(key.rows) })),
});

const joinTaskJson = (task: Task | StageTask | undefined): object | null =>
  task ? { ...taskJson(task), pairs: capped("pairs" in task ? task.pairs : undefined) } : null;

const stageTaskJson = (task: StageTask | undefined): object | null =>
  task ? { ...taskJson(task), heldRows: likely(task.heldRows) } : null;

function predictionJson({ prediction, analysis: { sites } }: Predicted, span: Span): object {
  const [tasks, merged] = [prediction.tasksAfter, coalescedStage(prediction)?.tasks];
  return {
    ...startOf(span),
    type: prediction.written?.written?.typeUnknown ? null : prediction.type,
    status: prediction.status,
    planned: choiceJson(prediction.planned.choice),
    adaptive: adaptiveJson(prediction),
    left: sideJson(prediction.left),
    right: sideJson(prediction.right),
    upperBound: upperBoundOf(prediction) !== undefined,
    lowerBound: isLowerBound(prediction.left.rows) || isLowerBound(prediction.right.rows),
    outputRows: likely(prediction.outputRows),
    largestTask: joinTaskJson((merged ?? tasks)?.largest),
    medianTask: joinTaskJson((merged ?? tasks)?.median),
    mostPairsTask: joinTaskJson(merged ? merged.largest : tasks?.mostPairs),
    reasons: linesOf(prediction.reasons, sites, span),
    assumptions: linesOf([...decisiveForJoin(prediction), ...bySubject(prediction.assumptions)], sites, span),
  };
}

function actionJson({ action, analysis: { sites } }: PredictedAction, span: Span): object {
  const stageJson = (stage: StagePrediction): object => {
    const { tasks } = stage;
    const start = stageStart(stage);
    const at = sites.get(start.origin).span;
    return {
      ...(at.unit.path === span.unit.path ? startOf(at) : placeOf(at)),
      start: start.kind,
      operators: operatorNames(stage),
      tasks: capped(tasks?.count),
      largestTask: stageTaskJson(tasks?.longestRead),
      medianTask: stageTaskJson(tasks?.median),
      fullestTask: stageTaskJson(tasks?.largest),
      upperBound: isUpperBound(tasks?.largest.heldRows),
      worst: stage === action.worstStage,
      straggles: stageStraggles(stage, action),
      stopsEarly: stage.stopsEarly,
      reasons: linesOf(stage.reasons, sites, span),
      assumptions: linesOf([...decisiveForStage(stage, action.settings), ...bySubject(stage.assumptions)], sites, span),
      waitsOn: linesOf(stage.missing.map(missingPhrase), sites, span),
    };
  };
  return {
    ...startOf(span),
    kind: action.root.action,
    largestTask: stageTaskJson(longestReadOf(action)),
    upperBound: isUpperBound(longestReadOf(action)?.heldRows),
    stages: action.stages.map(stageJson),
  };
}

const withoutWords = (field: string, value: unknown): unknown =>
  field === "reasons" || field === "assumptions" ? undefined : value;

/** One entry for each different prediction of a place, with the calls that first led to it. */
function entriesOf<Plan extends Predicted | PredictedAction>(
  { span, plans }: { span: Span; plans: readonly Plan[] },
  entryOf: (plan: Plan, span: Span) => object,
): object[] {
  const entries = new Map<string, object>();
  for (const plan of plans) {
    const entry = entryOf(plan, span);
    const key = plans.length === 1 ? "" : JSON.stringify(entry, withoutWords);
    const { origin } = "prediction" in plan ? plan.prediction : plan.action.root;
    if (!entries.has(key)) entries.set(key, { ...entry, calls: plan.analysis.sites.get(origin).calls.map(placeOf) });
  }
  return [...entries.values()];
}

/** A join's entry for one of its plannings. */
export const predictionEntry = (plan: Predicted, span: Span): object | undefined =>
  entriesOf({ span, plans: [plan] }, predictionJson)[0];

export function diagnosticJson(diagnostic: Diagnostic, fixes: BudgetedFixes): object {
  const { span, severity, finding, analysis } = diagnostic;
  const line = (phrase: Phrase): string => phraseLine(phrase, analysis.sites, span.unit);
  const end = positionOf(span.unit, span.end);
  return {
    rule: finding.rule,
    severity,
    ...startOf(span),
    endLine: end.line,
    endColumn: end.column,
    message: line(finding.message),
    fixes: [...new Set(Array.from(fixes.eachFixFor(diagnostic), (fix) => fix.id))],
    fixesSimulated: fixes.covers(diagnostic),
    related: finding.related.map(({ origin, message }) => ({
      ...placeOf(analysis.sites.get(origin).span),
      message: line(message),
    })),
  };
}

export const problemJson = ({ path, span, message }: Problem): object => ({
  path: shownPath(path),
  line: null,
  ...(span && startOf(span)),
  message,
});

export const coverageJson = ({ joins, predicted, waitsOn }: Coverage): object => ({ joins, predicted, waitsOn });

/** The document that `check` and `explain` both print. */
export function jsonReport({ service, reports, problems, otherDatabases, coverage }: AnalyzedPaths): string {
  const fixes = withinBudget(service, reports);
  const files = reports.map(({ path, isTest, joins, actions, diagnostics }) => ({
    path: shownPath(path),
    test: isTest,
    joins: joins.flatMap((join) => entriesOf(join, predictionJson)),
    actions: actions().flatMap((action) => entriesOf(action, actionJson)),
    diagnostics: diagnostics.map((diagnostic) => diagnosticJson(diagnostic, fixes)),
  }));
  return JSON.stringify({
    version: 1,
    coverage: coverageJson(coverage()),
    files,
    otherDatabases: otherDatabases.map((path) => shownPath(path)),
    problems: problems.map(problemJson),
  });
}
