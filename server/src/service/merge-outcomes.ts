import { groupBy, hasHole, lazy } from "@joinlens/engine/base";
import { operatorsOf } from "@joinlens/engine/logical";
import { ONE_CAUSE_RULES, SEVERITIES } from "@joinlens/engine/rules";
import type { JoinPrediction } from "@joinlens/engine/runtime";
import type { Config } from "../config/config";
import type { Problem } from "../documents/document";
import type { Span } from "../documents/mapped-text";
import { bySourceOrder, placeKey } from "../sites/sites";
import { actionReports, stepReports } from "./action-reports";
import type { Outcome } from "./analyze";
import { isIgnored } from "./ignore-comments";
import type { Diagnostic, FileReport, JoinReport, Predicted } from "./report";

const spanOfJoin = ({ prediction, analysis }: Predicted): Span => analysis.sites.get(prediction.origin).span;

/** The calls that led to a planning, outermost first, and then its own place. */
function chainOf({ prediction, analysis: { sites } }: Predicted): string[] {
  const { calls, host, span } = sites.get(prediction.origin);
  const caller = host === undefined ? undefined : sites.get(host);
  return [...(caller ? [...caller.calls, caller.span] : calls), span].map(placeKey);
}

const lacksNames = ({ prediction }: Predicted): boolean =>
  prediction.missing.some(
    (missing) => missing.kind === "binding" || (missing.kind === "statistic" && hasHole(missing.table)),
  );

const readsParameter = ({ prediction: { written, missing } }: Predicted): boolean =>
  written !== undefined &&
  missing.some(({ kind }) => kind === "binding") &&
  operatorsOf(written).some((plan) => plan.kind === "opaque" && plan.isParameter);

/**
 * A function that its own file never calls is evaluated with unknown arguments, and so is each helper that it calls. A
 * call from another file says more, and a call with real arguments says more than any with unknown ones.
 */
function withoutGuesses(plans: readonly Predicted[]): readonly Predicted[] {
  if (plans.length === 1 || !plans.some(lacksNames)) return plans;
  const entriesByTail = new Map<string, Set<string>>();
  for (const plan of plans) {
    const chain = chainOf(plan);
    for (let start = 1; start < chain.length; start++) {
      const tail = chain.slice(start).join("\n");
      entriesByTail.set(tail, (entriesByTail.get(tail) ?? new Set<string>()).add(plan.analysis.entry));
    }
  }
  const isEntered = (plan: Predicted): boolean =>
    [...(entriesByTail.get(chainOf(plan).join("\n")) ?? [])].some((entry) => entry !== plan.analysis.entry);
  const outermost = plans.filter((plan) => !lacksNames(plan) || !isEntered(plan));
  const real = outermost.filter((plan) => !readsParameter(plan));
  return real.length > 0 ? real : outermost;
}

function severityOf({ tasksAfter, planned, status }: JoinPrediction): number {
  if (status !== "planned") return -2;
  const rows = tasksAfter?.largest.rows;
  if (rows?.known) return rows.likely;
  return planned.choice ? 0 : -1;
}

const rankOf = ({ finding }: Diagnostic): number => (finding.prediction ? ONE_CAUSE_RULES.indexOf(finding.rule) : -1);

export const bySeverity = (a: Diagnostic, b: Diagnostic): number =>
  SEVERITIES.indexOf(b.severity) - SEVERITIES.indexOf(a.severity) ||
  rankOf(a) - rankOf(b) ||
  b.finding.weight - a.finding.weight;

/** Rules that describe a join's one trouble also compete across its calls and actions. */
const troubleOf = (diagnostic: Diagnostic): string =>
  `${placeKey(diagnostic.span)} ${rankOf(diagnostic) < 0 ? diagnostic.finding.rule : ""}`;

function diagnosticsOf(
  path: string,
  outcome: Outcome,
  config: Config | undefined,
  joins: readonly Span[],
): Diagnostic[] {
  const { analysis, findings, ignores } = outcome;
  if (!analysis) return [];
  const steps = findings.flatMap(({ step }) => (step ? analysis.sites.get(step.origin).span : []));
  return findings.flatMap((finding) => {
    const site = analysis.sites.get(finding.origin);
    const severity = config?.rules.get(finding.rule) ?? finding.severity;
    if (
      site.span.unit.path !== path ||
      severity === "off" ||
      isIgnored(finding.rule, site, ignores, finding.step ? [...joins, ...steps] : joins, analysis.sites)
    )
      return [];
    return { span: site.span, severity, finding, analysis };
  });
}

function problemsOf(path: string, outcomes: readonly Outcome[]): Problem[] {
  const problems = outcomes.flatMap((outcome) => outcome.problems).filter((problem) => problem.path === path);
  return groupBy(problems, ({ span, message }) => `${span && placeKey(span)} ${message}`).map(([first]) => first);
}

/** What several analyses say of one file: one entry for each join, and the worst finding of each rule at each place. */
export function mergeOutcomes(
  path: string,
  outcomes: readonly Outcome[],
  config: Config | undefined,
): Pick<FileReport, "joins" | "steps" | "stepsWhere" | "actions" | "diagnostics" | "problems"> {
  const predicted = outcomes
    .flatMap(
      ({ analysis }) =>
        analysis?.simulations.flatMap(({ joins }) => joins.map((prediction) => ({ prediction, analysis }))) ?? [],
    )
    .filter((plan) => spanOfJoin(plan).unit.path === path);
  const places = groupBy(predicted, (plan) => placeKey(spanOfJoin(plan))).map((plans) => withoutGuesses(plans));
  const kept = new Set(places.flat().map(({ prediction }) => prediction));
  const superseded = new Set(
    predicted.map(({ prediction }) => prediction).filter((prediction) => !kept.has(prediction)),
  );

  const spans = places.flatMap(([first]) => (first ? spanOfJoin(first) : []));
  const found = outcomes
    .flatMap((outcome) => diagnosticsOf(path, outcome, config, spans))
    .filter(({ finding }) => !finding.prediction || !superseded.has(finding.prediction))
    .sort(bySeverity);
  const diagnostics = groupBy(found, troubleOf).map(([worst]) => worst);

  const blamed = new Map(
    diagnostics.map(({ finding }, index) => [finding.prediction, diagnostics.length - index] as const).reverse(),
  );
  const worstFirst = ({ prediction: a }: Predicted, { prediction: b }: Predicted): number =>
    (blamed.get(b) ?? 0) - (blamed.get(a) ?? 0) || severityOf(b) - severityOf(a);
  const joins = places.flatMap((plans): JoinReport[] => {
    const [first, ...others] = plans.toSorted(worstFirst);
    return first ? [{ span: spanOfJoin(first), plans: [first, ...others] }] : [];
  });
  const analyses = outcomes.flatMap(({ analysis }) => analysis ?? []);
  return {
    joins: joins.sort((a, b) => bySourceOrder(a.span, b.span)),
    steps: lazy(() => stepReports(path, analyses, diagnostics)),
    stepsWhere: (isWanted) => stepReports(path, analyses, diagnostics, isWanted),
    actions: lazy(() => actionReports(path, analyses)),
    diagnostics: diagnostics.sort((a, b) => bySourceOrder(a.span, b.span)),
    problems: problemsOf(path, outcomes),
  };
}
