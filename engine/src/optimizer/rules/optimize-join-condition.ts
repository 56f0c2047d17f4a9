import { type Expr, isCall, predicate, splitAt } from "../../logical";
import { keyOf, replaceParts } from "../expressions";
import { mapExpressions } from "../rewriting";
import { operatorRule } from "../rule";

function nullSafe(equality: Expr | undefined, bothNull: Expr | undefined): Expr | undefined {
  if (!equality || !isCall(equality, "=")) return undefined;
  const tests = splitAt("and", bothNull).map(keyOf);
  const matches = tests.length === 2 && equality.args.every((arg) => tests.includes(keyOf(predicate("isnull", arg))));
  return matches ? predicate("<=>", ...equality.args) : undefined;
}

/**
 * Reads a null-safe equality that is spelled out as one, which gives the join a key.
 *
 *     Join Inner, ((a = b) OR (isnull(a) AND isnull(b)))    =>    Join Inner, (a <=> b)
 */
export const optimizeJoinCondition = operatorRule({
  name: "OptimizeJoinCondition",
  on: ["join"],
  needs: ["or"],
  apply: (join) =>
    mapExpressions(join, (condition) =>
      replaceParts(condition, (part) => {
        const [first, second] = isCall(part, "or") ? part.args : [];
        return nullSafe(first, second) ?? nullSafe(second, first);
      }),
    ),
});
