import { concatMap, memoize } from "../base";
import {
  type Expr,
  expressionsOf,
  exprKey,
  isCall,
  type Join,
  operandsOf,
  operatorsOf,
  type Plan,
  SIDES,
  type Subquery,
  splitAt,
} from "../logical";
import type { JoinPrediction } from "../runtime";
import { type KeyEquality, keyEqualities } from "../salting";
import { likely } from "./figures";
import { withoutImplicitCast } from "./join-keys";

/** The equality in `a = b OR (a IS NULL AND b IS NULL)`, which says what `<=>` says. */
export function spelledOutNullSafe(join: Join, part: Expr): KeyEquality | undefined {
  const options = splitAt("or", part);
  const [equality] = options.flatMap((option) => (isCall(option, "=") ? keyEqualities(join, option) : []));
  const nullTests = options.flatMap((option) => (option === equality?.test ? [] : splitAt("and", option)));
  if (!equality || options.length !== 2 || nullTests.length !== 2) return undefined;
  const tested = nullTests.map((test) => isCall(test, "isnull") && test.args[0] && exprKey(test.args[0]));
  return [equality.left, equality.right].every((operand) => tested.includes(exprKey(withoutImplicitCast(operand))))
    ? equality
    : undefined;
}

/** The `=` keys, among the planned ones, that hold NULLs, with how many each side has. */
export function nullableKeys(prediction: JoinPrediction): { equality: KeyEquality; left: number; right: number }[] {
  if (SIDES.every((side) => likely(prediction[side].nullKeys) === 0)) return [];
  const equalities = keyEqualities(prediction.join);
  if (equalities.length !== prediction.left.nullsByKey.length) return [];
  return equalities.flatMap((equality, index) => {
    const [left = 0, right = 0] = [prediction.left, prediction.right].map(({ nullsByKey }) =>
      Math.round(likely(nullsByKey[index]) ?? 0),
    );
    return !equality.nullSafe && (left >= 1 || right >= 1) ? { equality, left, right } : [];
  });
}

export function negatedIn(expr: Expr): Subquery | undefined {
  const [operand] = isCall(expr, "not") ? expr.args : [];
  return operand?.kind === "subquery" && operand.form === "in" ? operand : undefined;
}

function notInsOf(expr: Expr): Subquery[] {
  const subquery = negatedIn(expr);
  return subquery ? [subquery] : concatMap(operandsOf(expr), notInsOf);
}

const notInsIn = memoize((plan: Plan) => operatorsOf(plan).flatMap(expressionsOf).flatMap(notInsOf));

/** The `NOT IN` that Spark made this join from. */
export function notInOf(prediction: JoinPrediction): Subquery | undefined {
  if (prediction.written || (prediction.type !== "left_anti" && prediction.type !== "existence")) return undefined;
  return notInsIn(prediction.root.plan).find(({ origin }) => origin === prediction.origin);
}
