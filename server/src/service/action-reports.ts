// Gathers the actions and the steps of one file from all the analyses that reach it.
import { rootOf } from "@joinlens/engine/analyzer";
import { groupBy, memoize, type Origin } from "@joinlens/engine/base";
import { movesRows, type OtherAction, operatorsOfAction, type Root } from "@joinlens/engine/logical";
import { mostHeldRows, simulate } from "@joinlens/engine/runtime";
import type { Span } from "../documents/mapped-text";
import { bySourceOrder, placeKey } from "../sites/sites";
import type { ActionReport, Analysis, Diagnostic, FileReport, StepReport } from "./report";

/** The places of a root's steps, which show without a simulation. */
export const stepOrigins = memoize(({ plan, writer, origin }: Root): readonly Origin[] => [
  ...operatorsOfAction(plan).flatMap((operator) =>
    operator.kind !== "join" && movesRows(operator) ? operator.origin : [],
  ),
  ...(writer ? [origin] : []),
]);

/** Counts from the plans as they are written, since predicting every step takes long. */
export function writtenStepCount({ path, analysis, diagnostics }: FileReport): number {
  const written = (analysis?.program.roots ?? [])
    .flatMap(stepOrigins)
    .flatMap((origin) => analysis?.sites.get(origin).span ?? []);
  const found = diagnostics.flatMap(({ span, finding }) => (finding.step?.origin === finding.origin ? span : []));
  return new Set([...written, ...found].filter(({ unit }) => unit.path === path).map(placeKey)).size;
}

function byPlace<Plan>(
  plans: readonly Plan[],
  spanOf: (plan: Plan) => Span,
  worstFirst: (a: Plan, b: Plan) => number,
): { span: Span; plans: [Plan, ...Plan[]] }[] {
  return groupBy(plans, (plan) => placeKey(spanOf(plan)))
    .map((group) => ({ span: spanOf(group[0]), plans: group.sort(worstFirst) }))
    .sort((a, b) => bySourceOrder(a.span, b.span));
}

export const otherSimulatorOf = memoize(({ catalog }: Analysis) =>
  memoize((action: OtherAction) => simulate(rootOf(action), catalog)),
);

export function actionReports(path: string, analyses: readonly Analysis[]): ActionReport[] {
  const plans = analyses.flatMap((analysis) => {
    const isHere = ({ origin }: Root): boolean => analysis.sites.get(origin).span.unit.path === path;
    const others = analysis.program.otherActions.filter(isHere).map((action) => otherSimulatorOf(analysis)(action));
    return [...analysis.simulations.filter(({ root }) => isHere(root)), ...others].map((action) => ({
      action,
      analysis,
    }));
  });
  return byPlace(
    plans,
    ({ action, analysis }) => analysis.sites.get(action.root.origin).span,
    (a, b) => mostHeldRows(b.action.worstStage) - mostHeldRows(a.action.worstStage),
  );
}

/** A step that a diagnostic is about comes first at its place. */
export function stepReports(
  path: string,
  analyses: readonly Analysis[],
  diagnostics: readonly Diagnostic[],
  isWanted: (span: Span) => boolean = () => true,
): StepReport[] {
  const plans = analyses.flatMap((analysis) => {
    const isHere = (origin: Origin): boolean => {
      const { span } = analysis.sites.get(origin);
      return span.unit.path === path && isWanted(span);
    };
    const writes = analysis.program.otherActions.filter(({ writer, origin }) => writer && isHere(origin));
    return [
      ...analysis.simulations.filter(({ root }) => stepOrigins(root).some(isHere)),
      ...writes.map((action) => otherSimulatorOf(analysis)(action)),
    ].flatMap(({ steps }) => steps.filter(({ origin }) => isHere(origin)).map((step) => ({ step, analysis })));
  });
  const blamed = new Set(diagnostics.map(({ finding }) => finding.step));
  return byPlace(
    plans,
    ({ step, analysis }) => analysis.sites.get(step.origin).span,
    ({ step: a }, { step: b }) =>
      Number(blamed.has(b)) - Number(blamed.has(a)) || mostHeldRows(b.stage) - mostHeldRows(a.stage),
  );
}
