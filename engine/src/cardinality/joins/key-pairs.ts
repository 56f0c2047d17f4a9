import { memoize } from "../../base";
import { type Expr, evaluate, exprKey, isCall, type Join, type JoinType, type Side } from "../../logical";
import { equiKeys } from "../../optimizer";
import type { Scalar } from "../../spark";

export type BySide<Value> = { readonly [side in Side]: Value };

export const bySide = <Value>(make: (side: Side) => Value): BySide<Value> => ({
  left: make("left"),
  right: make("right"),
});

/** Whether a side's rows are output even where they find no match. */
export const keepsUnmatched = (type: JoinType, side: Side): boolean =>
  type === "full_outer" ||
  type === `${side}_outer` ||
  (side === "left" && (type === "left_anti" || type === "existence"));

/** Whether the output has a row for each pair that matches, and not only the left side's rows. */
export const outputsPairs = (type: JoinType): boolean => !["left_semi", "left_anti", "existence"].includes(type);

/** One pair of keys as written, after casts. Spark hashes a `<=>` pair as two keys: the value or `zero`, and `isnull`. */
export type KeyPair = { readonly [side in Side]: Expr } & { readonly nullSafe?: { readonly zero: Scalar | undefined } };

export const keyPairs = memoize((join: Join): readonly KeyPair[] => {
  const { left, right } = equiKeys(join);
  const valueOfNullSafe = (keys: readonly Expr[], at: number): Expr | undefined => {
    const [filled, flag] = [keys[at] as Expr, keys[at + 1]];
    if (!flag || !isCall(filled, "coalesce") || !isCall(flag, "isnull")) return undefined;
    const [value, tested] = [filled.args[0] as Expr, flag.args[0] as Expr];
    return exprKey(value) === exprKey(tested) ? value : undefined;
  };
  const pairs: KeyPair[] = [];
  for (let at = 0; at < left.length; at++) {
    const filled = left[at] as Expr;
    const [a, b] = [valueOfNullSafe(left, at), valueOfNullSafe(right, at)];
    if (a && b && isCall(filled, "coalesce")) {
      pairs.push({ left: a, right: b, nullSafe: { zero: filled.args[1] && evaluate(filled.args[1]) } });
      at++;
    } else pairs.push({ left: filled, right: right[at] as Expr });
  }
  return pairs;
});
