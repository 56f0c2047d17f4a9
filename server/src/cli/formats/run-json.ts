// The document that `log --format json` prints.
import type { Span } from "../../documents/mapped-text";
import { positionOf } from "../../documents/mapping";
import { causePhrase, FAILURES } from "../../present/run/cause";
import { failurePhrase, fatePhrase } from "../../present/run/comparison";
import { joinComparisons } from "../../present/run/measured-view";
import { sentenceOf, stageName } from "../../present/run/names";
import type { ExecutedJoin, Execution, RunExpr, SparkRun } from "../../runs";
import { causeOf } from "../../runs/causes";
import type { ComparedStage, RunComparison } from "../../runs/compare";
import { figuresOf, type MeasuredTask } from "../../runs/figures";
import { startOf, tableNames } from "../../runs/stage-steps";
import type { ReportedJoin, ReportedStage } from "../../service/runs/run-report";
import type { ShownRun } from "../shown-run";
import { shownPath } from "../terminal";
import { diagnosticJson, placeOf, predictionEntry, problemJson } from "./json";

function placeJson(place: { span: Span; calls: readonly Span[]; changed: boolean } | undefined): object {
  const position = place && positionOf(place.span.unit, place.span.start);
  return {
    path: place && shownPath(place.span.unit.path),
    cell: place?.span.unit.cell,
    line: position?.line,
    column: position?.column,
    calls: place?.calls.map(placeOf) ?? [],
    codeChanged: place?.changed,
  };
}

const keyColumns = (keys: readonly RunExpr[]): (string | undefined)[] =>
  keys.flatMap(({ columns }) => columns.map(({ name }) => name));

function sideJson(join: ExecutedJoin, side: "left" | "right"): object {
  const { rows, rowBytes, broadcastBytes } = join[side];
  const child = join.operator.children[side === "left" ? 0 : 1];
  const keys = keyColumns(join.operator.keys[side]);
  return { tables: child ? tableNames(child) : [], keys, rows, bytes: rowBytes, broadcastBytes };
}

function executedJoinJson(join: ExecutedJoin): object {
  const { type, strategy, buildSide, skewSplit } = join.operator;
  return {
    type,
    strategy,
    buildSide,
    skewSplit,
    initialStrategy: join.initial?.strategy,
    stage: join.stage?.id,
    outputRows: join.outputRows,
    left: sideJson(join, "left"),
    right: sideJson(join, "right"),
  };
}

function joinJson(join: ReportedJoin): object {
  const { executed, place, ties } = join;
  return {
    ...placeJson(place),
    ties: ties.map(placeOf),
    ...executedJoinJson(executed),
    predicted: place && predictionEntry(place.predicted, place.span),
    predictedFrom: place?.predictedFrom,
    swapped: place?.swapped,
    differs: joinComparisons(join).flatMap(({ figure, differs }) => (differs ? figure : [])),
  };
}

const taskJson = (task: MeasuredTask | undefined): object | undefined =>
  task && { rows: task.rows, storedBytes: task.bytes, seconds: task.seconds, spillBytes: task.spillBytes };

function stageJson({ execution, executed, place }: ReportedStage, run: SparkRun): object {
  const [figures, start, cause] = [figuresOf(executed), startOf(executed), causeOf(executed, execution, run)];
  return {
    id: executed.id,
    ...placeJson(place),
    name: sentenceOf(stageName(executed, execution)),
    start: start.kind,
    keys: keyColumns(start.keys),
    status: executed.status,
    tasks: executed.taskCount,
    seconds: executed.seconds,
    rows: figures?.rows,
    largestTask: taskJson(figures?.largest),
    medianTask: taskJson(figures?.median),
    slowestTask: taskJson(figures?.slowest),
    spillBytes: figures?.spillBytes,
    diskSpillBytes: figures?.diskSpillBytes,
    cause: {
      kind: cause.kind,
      trouble: cause.isTrouble,
      notSplit: "unsplit" in cause ? cause.unsplit?.kind : undefined,
      message: sentenceOf(causePhrase(executed, execution, run)),
    },
  };
}

function failureJson({ failure, joins }: Execution): object | undefined {
  if (!failure) return undefined;
  const { kind, stage, join } = failure;
  return { kind, stage: stage?.id, join: join && joins.indexOf(join), message: FAILURES[kind] };
}

function comparisonJson(comparison: RunComparison): object {
  const { before, scale, fates, stages, joins, failures, settings } = comparison;
  const briefly = (stage: ComparedStage | undefined): object | undefined => {
    if (!stage) return undefined;
    const { execution, executed, cause } = stage;
    const figures = figuresOf(executed);
    return {
      execution: execution.id,
      id: executed.id,
      name: sentenceOf(stageName(executed, execution)),
      tasks: executed.taskCount,
      seconds: executed.seconds,
      largestTask: taskJson(figures?.largest),
      medianTask: taskJson(figures?.median),
      spillBytes: figures?.spillBytes,
      cause: cause.kind,
    };
  };
  return {
    verdict: comparison.verdict,
    against: { spark: before.spark, date: before.date, seconds: before.seconds, notes: before.notes },
    inputScale: scale,
    troubles: fates.map((fate) => ({
      fate: fate.kind,
      before: briefly(fate.before),
      after: briefly(fate.after),
      message: sentenceOf(fatePhrase(fate)),
    })),
    failures: failures.map((pair) => ({
      fate: pair.kind,
      before: pair.before?.id,
      after: pair.after?.id,
      message: sentenceOf(failurePhrase(pair)),
    })),
    stages: stages.map((pair) => ({ before: briefly(pair.before), after: briefly(pair.after) })),
    joins: joins.map((pair) => ({
      before: pair.before && executedJoinJson(pair.before),
      after: pair.after && executedJoinJson(pair.after),
    })),
    settings,
  };
}

function byExecution<Part extends { execution: Execution }>(parts: readonly Part[]): Map<Execution, Part[]> {
  const groups = new Map<Execution, Part[]>(parts.map(({ execution }) => [execution, []]));
  for (const part of parts) groups.get(part.execution)?.push(part);
  return groups;
}

export function runJson({ report, code }: ShownRun, comparison: RunComparison | undefined): string {
  const { run } = report;
  const [joins, stages] = [byExecution(report.joins), byExecution(report.stages)];
  const document = {
    version: 1,
    spark: run.spark,
    source: run.source,
    platform: run.platform,
    date: run.date,
    seconds: run.seconds,
    cores: run.cores,
    executions: run.executions.map((execution) => ({
      id: execution.id,
      parent: execution.parent,
      status: execution.status,
      final: execution.isFinal,
      seconds: execution.seconds,
      failure: failureJson(execution),
      joins: joins.get(execution)?.map(joinJson) ?? [],
      stages: stages.get(execution)?.map((stage) => stageJson(stage, run)) ?? [],
    })),
    diagnostics:
      code?.diagnostics.map((diagnostic) => ({
        path: shownPath(diagnostic.span.unit.path),
        ...diagnosticJson(diagnostic, code.fixes),
      })) ?? [],
    comparison: comparison && comparisonJson(comparison),
    notes: run.notes,
    problems: code?.problems.map(problemJson) ?? [],
  };
  // As in the JSON report, only a notebook's places have a cell.
  return JSON.stringify(document, (field, value) => (value === undefined && field !== "cell" ? null : value));
}
