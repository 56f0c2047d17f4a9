import { type Origin, phrase } from "@joinlens/engine/base";
import { isIgnoredForGood, type Refusal, type SimulatedFix } from "@joinlens/engine/fixes";
import { SIDES } from "@joinlens/engine/logical";
import type { JoinPrediction } from "@joinlens/engine/runtime";
import { callSyntaxOf, type PythonSite } from "../python/site";
import { descendantsOf } from "../python/syntax/walk";
import { placeKey, type Site } from "../sites/sites";
import type { SqlSite } from "../sql/site";
import type { Analysis, Predicted } from "./report";

/** Each parameter of a SQL hint is a hint of its own. */
function placeOf({ span, syntax }: Site): string {
  const node = syntax?.language === "sql" ? (syntax as SqlSite).node : undefined;
  return `${placeKey(span)} ${node?.kind === "hint" && node.parameter ? node.hint.parameters.indexOf(node.parameter) : 0}`;
}

/** The hint stands among the join's own operands, so it reaches no other, and the join's type is spelt out. */
function belongsTo(hint: Site, join: Site): boolean {
  if (hint.syntax?.language !== join.syntax?.language || !join.syntax) return false;
  if (join.syntax.language === "sql") {
    const [own, { block, code, statement }] = [hint.syntax as SqlSite, join.syntax as SqlSite];
    const isLiteral = code.segments.every(
      ({ encode, end, start }) => encode || end <= statement.start || start >= statement.end,
    );
    return own.block === block && isLiteral && !code.text.slice(statement.start, statement.end).includes("{");
  }
  const [own, site] = [hint.syntax as PythonSite, join.syntax as PythonSite];
  const how = callSyntaxOf(site).arguments.get("how");
  const operands = descendantsOf([site.call]);
  return (
    how?.kind === "string" &&
    how.literals.every(({ holes }) => holes.length === 0) &&
    !site.keysGuessed &&
    operands.includes(own.call) &&
    !operands.some(({ kind }) => kind === "walrus")
  );
}

/**
 * One run has found that taking a hint out leaves its plan as it is. The edit reaches every run of that line, so it is
 * refused where another follows the hint. It keeps that promise, on which Fix All acts, only where no run ever could.
 */
export function checkedRemoval(
  simulated: SimulatedFix,
  hint: Origin,
  analysis: Analysis,
  plans: readonly Predicted[],
): SimulatedFix | Refusal {
  const site = analysis.sites.get(hint);
  const hintIn = ({ prediction, analysis: { sites } }: Predicted): Origin | undefined =>
    SIDES.flatMap((side) => prediction.join.hints?.[side]?.origin ?? []).find(
      (origin) => placeOf(sites.get(origin)) === placeOf(site),
    );
  const ignores = ({ planned }: JoinPrediction, own: Origin): boolean =>
    planned.ignoredHints.some((one) => one.hint === own);
  const runs = plans.map((plan) => ({ prediction: plan.prediction, own: hintIn(plan) }));
  if (
    runs.some(
      ({ prediction, own }) => own !== undefined && prediction.status !== "removed" && !ignores(prediction, own),
    )
  )
    return { id: "remove-hint", refused: phrase`Another run of this join follows the hint.` };
  const ownRun = plans.find((plan) => plan.analysis === analysis && hintIn(plan) === hint);
  const isCertain =
    ownRun !== undefined &&
    belongsTo(site, analysis.sites.get(ownRun.prediction.origin)) &&
    runs.every(({ prediction, own }) => own !== undefined && isIgnoredForGood(prediction, own));
  return isCertain ? simulated : { ...simulated, keeps: "rows" };
}
