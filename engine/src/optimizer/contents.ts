import { type Expr, expressionsOf, isDeterministic, operandsOf, operatorsOf, type Plan } from "../logical";
import { isPythonUdf, readsColumns } from "./expressions";
import { isInnerLike, isSemiOrAnti } from "./join-types";
import type { Planning } from "./planning";
import { mayGetRuntimeFilters } from "./rules/inject-runtime-filter";

/** A kind of operator or of expression, or one of the other things that some rule waits for. */
export type Feature =
  | Plan["kind"]
  | Expr["kind"]
  | "or"
  | "null-test"
  | "random"
  | "python-udf"
  | "constant-column"
  | "sql-view"
  | "semi-join"
  | "bare-join"
  | "runtime-filter";

/** What a plan holds, subqueries included. Most plans hold little, and most rules can then be left out. */
export interface Contents {
  readonly operators: readonly Plan[];
  readonly features: ReadonlySet<Feature>;
}

function addExpression(expr: Expr, features: Set<Feature>): void {
  if (expr.kind === "attribute" || expr.kind === "literal") return;
  features.add(expr.kind);
  if (isPythonUdf(expr)) features.add("python-udf");
  if (expr.kind === "call" && expr.name === "or") features.add("or");
  if (expr.kind === "call" && (expr.name === "isnull" || expr.name === "isnotnull" || expr.name === "count"))
    features.add("null-test");
  for (const operand of operandsOf(expr)) addExpression(operand, features);
}

export function contentsOf(root: Plan, planning: Planning): Contents {
  const operators = operatorsOf(root);
  const features = new Set<Feature>();
  for (const plan of operators) {
    features.add(plan.kind);
    if (plan.kind === "alias" && plan.of === "sql-view") features.add("sql-view");
    if (plan.kind === "join" && isSemiOrAnti(plan.type)) features.add("semi-join");
    if (plan.kind === "join" && isInnerLike(plan.type) && !plan.condition) features.add("bare-join");
    for (const expr of expressionsOf(plan)) {
      if (expr.kind === "attribute") continue;
      addExpression(expr, features);
      if (!isDeterministic(expr)) features.add("random");
      if (plan.kind !== "filter" && plan.kind !== "join" && !readsColumns(expr)) features.add("constant-column");
    }
  }
  if (mayGetRuntimeFilters(operators, planning)) features.add("runtime-filter");
  return { operators, features };
}
