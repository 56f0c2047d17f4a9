import type { Phrase } from "@joinlens/engine/base";
import type { Estimate } from "@joinlens/engine/cardinality";
import type { Choice } from "@joinlens/engine/physical";
import type { JoinPrediction, SidePrediction } from "@joinlens/engine/runtime";
import type { Span } from "../../documents/mapped-text";
import { positionOf } from "../../documents/mapping";
import { phraseLine } from "../../present";
import type { Diagnostic, JoinReport, Predicted } from "../../service/report";
import type { AnalyzedPaths } from "../analyze-paths";
import { type BudgetedFixes, withinBudget } from "../fix-budget";
import { shownPath } from "../terminal";

const MAX_NUMBER = 1e300;

const capped = (amount: number | bigint | undefined): number | null =>
  amount === undefined ? null : Math.min(Math.round(Number(amount)), MAX_NUMBER);
const likely = (estimate: Estimate | undefined): number | null => capped(estimate?.known ? estimate.likely : undefined);

const startOf = ({ unit, start }: Span): object => ({ cell: unit.cell, ...positionOf(unit, start) });
const placeOf = (span: Span): object => ({ path: shownPath(span.unit.path), ...startOf(span) });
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

function predictionJson({ prediction, analysis: { sites } }: Predicted, span: Span): object {
  const lines = (phrases: readonly Phrase[]): string[] => [
    ...new Set(phrases.map((phrase) => phraseLine(phrase, sites, span.unit))),
  ];
  const largest = prediction.tasksAfter?.largest;
  return {
    ...startOf(span),
    type: prediction.written?.written?.typeUnknown ? null : prediction.type,
    status: prediction.status,
    planned: choiceJson(prediction.planned.choice),
    adaptive: adaptiveJson(prediction),
    left: sideJson(prediction.left),
    right: sideJson(prediction.right),
    outputRows: likely(prediction.outputRows),
    largestTask: largest ? { rows: likely(largest.rows), bytes: likely(largest.bytes) } : null,
    reasons: lines(prediction.reasons),
    assumptions: lines(prediction.assumptions),
  };
}

/** One entry for each different prediction. */
function joinJson({ span, plans }: JoinReport): object[] {
  const entries = new Map<string, object>();
  for (const plan of plans) {
    const entry = predictionJson(plan, span);
    const key = plans.length === 1 ? "" : JSON.stringify({ ...entry, reasons: undefined, assumptions: undefined });
    if (!entries.has(key))
      entries.set(key, { ...entry, calls: plan.analysis.sites.get(plan.prediction.origin).calls.map(placeOf) });
  }
  return [...entries.values()];
}

function diagnosticJson(diagnostic: Diagnostic, fixes: BudgetedFixes): object {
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

/** The document that `check` and `explain` both print. */
export function jsonReport({ service, reports, problems }: AnalyzedPaths): string {
  const fixes = withinBudget(service, reports);
  const files = reports.map(({ path, joins, diagnostics }) => ({
    path: shownPath(path),
    joins: joins.flatMap(joinJson),
    diagnostics: diagnostics.map((diagnostic) => diagnosticJson(diagnostic, fixes)),
  }));
  const listed = problems.map(({ path, span, message }) => ({
    path: shownPath(path),
    line: null,
    ...(span && startOf(span)),
    message,
  }));
  return JSON.stringify({ version: 1, files, problems: listed });
}
