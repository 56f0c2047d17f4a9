import { memoize } from "../base";
import { type Expr, isCall, type Join, literal, predicate, someExpr, splitAt } from "../logical";
import { type DataType, isFloating, isInteger, type Scalar } from "../spark";
import { keyOf, outputIds, readsColumns, readsOnly } from "./expressions";
import type { EquiKeys } from "./results";

const ZEROS: Partial<Record<DataType["kind"], Scalar>> = {
  boolean: false,
  string: "",
  binary: "",
  date: "1970-01-01",
  timestamp: "1970-01-01 00:00:00",
  timestamp_ntz: "1970-01-01 00:00:00",
};

function zeroOf(type: DataType): Expr {
  if (isInteger(type)) return literal(0n, type);
  if (isFloating(type)) return literal(0, type);
  if (type.kind === "decimal") return literal((0).toFixed(type.scale), type);
  const zero = ZEROS[type.kind];
  return zero === undefined
    ? { kind: "opaque", cause: "constant", label: "zero", args: [], type }
    : literal(zero, type);
}

/** Spark hashes a `<=>` key as its value with NULL made zero, and whether it was NULL. */
const nullSafeKeys = (key: Expr): Expr[] => [
  { kind: "call", name: "coalesce", args: [key, zeroOf(key.type)], type: key.type },
  predicate("isnull", key),
];

/** The operands of an equality between the two sides, the left one first. */
export function keyPair(part: Expr, join: Join): readonly [Expr, Expr] | undefined {
  if (!isCall(part, "=") && !isCall(part, "<=>")) return undefined;
  const [first, second] = part.args;
  if (!first || !second || !readsColumns(first) || !readsColumns(second)) return undefined;
  const [left, right] = [outputIds(join.left), outputIds(join.right)];
  if (readsOnly(first, left) && readsOnly(second, right)) return [first, second];
  return readsOnly(first, right) && readsOnly(second, left) ? [second, first] : undefined;
}

const isUnknown = (expr: Expr): boolean => expr.kind === "opaque" && expr.cause === "unknown";

/** An unknown condition may be an equality, and so may one that holds an unknown over both sides. */
const mayHideKeys = (part: Expr): boolean =>
  isUnknown(part) || ((isCall(part, "=") || isCall(part, "<=>")) && someExpr(part, isUnknown));

/** Catalyst's `ExtractEquiJoinKeys`. A `NOT IN` that is planned as a hash join has the key of its `=`. */
export const equiKeys = memoize((join: Join): EquiKeys => {
  const [left, right, residual]: [Expr[], Expr[], Expr[]] = [[], [], []];
  const seen = new Set<string>();
  const parts =
    join.variant === "null-aware" ? splitAt("or", join.condition).slice(0, 1) : splitAt("and", join.condition);
  for (const part of parts) {
    const pair = keyPair(part, join);
    if (!pair) {
      residual.push(part);
      continue;
    }
    const nullSafe = isCall(part, "<=>");
    if (seen.size === seen.add(`${nullSafe} ${keyOf(pair[0])} ${keyOf(pair[1])}`).size) continue;
    left.push(...(nullSafe ? nullSafeKeys(pair[0]) : [pair[0]]));
    right.push(...(nullSafe ? nullSafeKeys(pair[1]) : [pair[1]]));
  }
  return { left, right, residual, uncertain: residual.some(mayHideKeys) };
});
