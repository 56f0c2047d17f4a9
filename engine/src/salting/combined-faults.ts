import { type Expr, otherSide, SIDES, someExpr } from "../logical";
import { isDatetime, isFloating } from "../spark";
import type { Salt } from "./find-salt";
import { withoutCasts } from "./probes";
import type { SaltFault } from "./salt-fault";
import { countOf } from "./salt-values";

const digits = (value: number): number => String(value).length;

/** What goes wrong where the key and the salt are made into one value. */
export function combinationFault(salt: Salt): SaltFault | undefined {
  const [left, right] = SIDES.map((side) => salt[side].branches.find((branch) => branch.combination));
  const [first, second] = [left?.combination, right?.combination];
  if (!left || !right || !first || !second) return undefined;
  const values = salt[otherSide(salt.spread)].cases.map((one) => one.values);
  if (first.kind === "sum") {
    const collide = values.some((one) => (countOf(one) ?? 2) > (first.stride ?? Infinity));
    return collide ? { kind: "keys-collide", how: "sum" } : undefined;
  }
  if (first.kind !== "text" || second.kind !== "text") return undefined;
  if (first.separator !== second.separator)
    return { kind: "separators-differ", left: first.separator, right: second.separator };
  const floating = SIDES.filter((side) => isFloating(numberIn((side === "left" ? left : right).salt).type));
  if (floating[0] && floating.length === 1) return { kind: "written-differently", side: floating[0] };
  const padded = someExpr(left.salt, (part) => part.kind === "call" && part.name === "lpad");
  const uneven = values.some(({ min, max }) => min !== undefined && max !== undefined && digits(min) !== digits(max));
  const fixedWidth = left.keys.every((key) => isDatetime(withoutCasts(key).type));
  return /^\d*$/.test(first.separator) && uneven && !padded && !fixedWidth
    ? { kind: "keys-collide", how: "text" }
    : undefined;
}

const numberIn = (expr: Expr): Expr =>
  expr.kind === "cast" && expr.type.kind === "string" ? numberIn(expr.child) : expr;
