import { typedCall } from "../analyzer";
import { code, phrase } from "../base";
import { negatedIn, notInOf } from "../detectors";
import { allOf, type Expr, mapOperands, outputOf, type Plan, predicate, referencesOf, type Subquery } from "../logical";
import { type Fixer, outcomeOf, predictIn, refusal, withPlan } from "./trial";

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
