import { type Expr, isCall, type Plan, predicate, splitAt } from "../../logical";
import { keyOf, replaceParts } from "../expressions";
import { mapExpressions } from "../rewriting";

function nullSafe(equality: Expr | undefined, bothNull: Expr | undefined): Expr | undefined {
  if (!equality || !isCall(equality, "=")) return undefined;
  const tests = splitAt("and", bothNull).map(keyOf);
  const matches = tests.length === 2 && equality.args.every((arg) => tests.includes(keyOf(predicate("isnull", arg))));
  return matches ? predicate("<=>", ...equality.args) : undefined;
}

/** From Spark 4.0, `a = b OR (a IS NULL AND b IS NULL)` is read as `a <=> b`. */
export function optimizeJoinCondition(plan: Plan): Plan {
  if (plan.kind !== "join") return plan;
  return mapExpressions(plan, (condition) =>
    replaceParts(condition, (part) => {
      const [first, second] = isCall(part, "or") ? part.args : [];
      return nullSafe(first, second) ?? nullSafe(second, first);
    }),
  );
}
