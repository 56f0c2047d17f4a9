import { memoize } from "../../base";
import { type Expr, evaluate, exprKey, isCall, type Join, type Side } from "../../logical";
import { equiKeys } from "../../optimizer";
import type { Scalar } from "../../spark";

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
