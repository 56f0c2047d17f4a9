import { typedCall } from "../analyzer";
import { code, concatMap, phrase } from "../base";
import {
  allOf,
  type Expr,
  expressionsOf,
  isCall,
  mapOperands,
  operandsOf,
  operatorsOf,
  outputOf,
  type Plan,
  predicate,
  referencesOf,
  type Subquery,
} from "../logical";
import type { JoinPrediction } from "../runtime";
import { type Fixer, outcomeOf, predictIn, refusal, withPlan } from "./trial";

function negatedIn(expr: Expr): Subquery | undefined {
  const [operand] = isCall(expr, "not") ? expr.args : [];
  return operand?.kind === "subquery" && operand.form === "in" ? operand : undefined;
}

function notInsOf(expr: Expr): Subquery[] {
  const subquery = negatedIn(expr);
  return subquery ? [subquery] : concatMap(operandsOf(expr), notInsOf);
}

const notInsByRoot = new WeakMap<Plan, readonly Subquery[]>();

/** The `NOT IN` that Spark made this join from. */
export function notInOf(prediction: JoinPrediction): Subquery | undefined {
  if (prediction.written || (prediction.type !== "left_anti" && prediction.type !== "existence")) return undefined;
  const { plan } = prediction.root;
  const subqueries = notInsByRoot.get(plan) ?? operatorsOf(plan).flatMap(expressionsOf).flatMap(notInsOf);
  notInsByRoot.set(plan, subqueries);
  return subqueries.find(({ origin }) => origin === prediction.origin);
}

export const notExists: Fixer = (prediction, catalog) => {
  const subquery = notInOf(prediction);
  if (!subquery) return refusal("not-exists", phrase`This join is not a ${code("NOT IN")} subquery.`);
  const { plan, values, correlated, origin } = subquery;
  const equal = values.map((value, index) =>
    typedCall("=", [outputOf(plan)[index] ?? value, value], prediction.settings.dialect),
  );
  const matching: Plan = { kind: "filter", child: plan, condition: allOf(equal) as Expr, origin };
  const exists: Subquery = {
    ...subquery,
    form: "exists",
    values: [],
    plan: matching,
    correlated: referencesOf(...correlated, ...values),
  };
  const rewritten = (expr: Expr): Expr =>
    negatedIn(expr)?.origin === origin ? predicate("not", exists) : mapOperands(expr, rewritten);
  const root = withPlan(prediction.root, (step) =>
    step.kind === "filter" ? { ...step, condition: rewritten(step.condition) } : step,
  );
  const after = predictIn(root, prediction, catalog);
  return {
    fix: { id: "not-exists", subquery: origin },
    title: phrase`Use ${code("NOT EXISTS")} (changes the result where a key is NULL)`,
    outcome: phrase`a NULL in the subquery hides no row, and rows whose own key is NULL are kept; ${outcomeOf(prediction, after)}`,
    keeps: "nothing",
    after,
  };
};
