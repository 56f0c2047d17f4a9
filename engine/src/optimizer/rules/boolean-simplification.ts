import { type Call, type Expr, isCall, isDeterministic, literal, mapOperands, predicate, splitAt } from "../../logical";
import { isInferred, isLiteral, keyOf, sameExpr } from "../expressions";
import { testsNull } from "../nullability";
import { mapExpressions } from "../rewriting";
import { operatorRule } from "../rule";

const OPPOSITES = new Map([
  ["<", ">="],
  ["<=", ">"],
  [">", "<="],
  [">=", "<"],
  ["isnull", "isnotnull"],
  ["isnotnull", "isnull"],
]);

const joined = (operator: "and" | "or", parts: readonly Expr[]): Expr =>
  parts.length === 0 ? literal(operator === "and") : parts.reduce((left, right) => predicate(operator, left, right));

function negated(expr: Expr): Expr | undefined {
  if (expr.kind !== "call") return undefined;
  if (expr.name === "not") return expr.args[0];
  const opposite = OPPOSITES.get(expr.name);
  if (opposite) return { ...expr, name: opposite };
  if (expr.name !== "and" && expr.name !== "or") return undefined;
  return simplifyBoolean(
    predicate(expr.name === "and" ? "or" : "and", ...expr.args.map((arg) => negated(arg) ?? predicate("not", arg))),
  );
}

/** Equal for `a = b` and `b = a`. */
const meaningOf = (expr: Expr): string =>
  isCall(expr, "=") || isCall(expr, "<=>") ? `${expr.name}${expr.args.map(keyOf).sort()}` : keyOf(expr);

/** `(k AND x) OR (k AND y)` is `k AND (x OR y)`, which makes `k` a join key. The same holds with the two swapped. */
function factorOut(call: Call, outer: "and" | "or", left: Expr, right: Expr): Expr {
  const inner = outer === "or" ? "and" : "or";
  // Spark adds its inferred conditions as a group, and pushdown sees to one that comes alone.
  if (isInferred(right)) return call;
  if (isCall(left, outer) || isCall(right, outer) || (!isCall(left, inner) && !isCall(right, inner))) return call;
  const [first, second] = [splitAt(inner, left), splitAt(inner, right)];
  const inSecond = new Set(second.map(meaningOf));
  const common = first.filter((part) => inSecond.has(meaningOf(part)) && isDeterministic(part));
  if (common.length === 0) return call;
  const shared = new Set(common.map(meaningOf));
  const others = [first, second].map((parts) => parts.filter((part) => !shared.has(meaningOf(part))));
  if (others.some((parts) => parts.length === 0)) return joined(inner, common);
  return joined(inner, [
    ...common,
    joined(
      outer,
      others.map((parts) => joined(inner, parts)),
    ),
  ]);
}

function areOpposite(left: Expr, right: Expr): boolean {
  const opposite = testsNull(left) || isCall(left, "and") || isCall(left, "or") ? undefined : negated(left);
  return opposite !== undefined && sameExpr(opposite, right) && isDeterministic(left);
}

function withoutContradictions(condition: Expr): Expr {
  if (!isCall(condition, "and") && !isCall(condition, "or")) return condition;
  const [left, right] = condition.args;
  if (condition.name === "and" && left && right && areOpposite(left, right)) return literal(false);
  const simpler = mapOperands(condition, withoutContradictions);
  return simpler === condition ? condition : simplifyBoolean(simpler);
}

/** Simplifies the top of an expression whose operands are simplified already. */
export function simplifyBoolean(expr: Expr): Expr {
  if (expr.kind !== "call") return expr;
  const [left, right] = expr.args;
  if (expr.name === "not" && left) return negated(left) ?? expr;
  if (expr.name !== "and" && expr.name !== "or") return expr;
  const decides = expr.name === "or";
  if (expr.args.some((arg) => isLiteral(arg, decides))) return literal(decides);
  const open = expr.args.filter((arg) => !isLiteral(arg, !decides));
  if (open.length !== 2 || !left || !right) return joined(expr.name, open);
  if (sameExpr(left, right) && isDeterministic(left)) return left;
  return factorOut(expr, expr.name, left, right);
}

/**
 * In a filter or a join NULL counts as false, so two neighbours that contradict each other are false together. The rest of
 * Spark's rule holds in any expression, and `ConstantFolding` applies it through `simplifyBoolean`.
 *
 *     Filter ((a < 4) AND (a >= 4))    =>    Filter false
 */
export const booleanSimplification = operatorRule({
  name: "BooleanSimplification",
  on: ["filter", "join"],
  apply: (plan) => mapExpressions(plan, withoutContradictions),
});
