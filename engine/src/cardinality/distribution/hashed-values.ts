/**
 * Statistics may give a hot text value only by its hash, to keep the text private. That is enough to place it in a
 * partition and to match it with the same text elsewhere.
 */

import { memoize } from "../../base";
import { type Attribute, type Expr, isCall } from "../../logical";
import {
  type HashedText,
  isDatetime,
  isHashedText,
  isNumeric,
  type KnownValue,
  sparkHash,
  textHash,
} from "../../spark";

/** The operand of a `trim` or of a cast to text, both of which are taken to leave hashed text as it is. */
function sameTextOperand(expr: Expr): Expr | undefined {
  if (expr.kind === "cast") return expr.type.kind === "string" ? expr.child : undefined;
  return isCall(expr, "trim") && expr.args.length === 1 ? expr.args[0] : undefined;
}

/** Applies a function or a cast to operands that include hashed text, unless the result depends on the text itself. */
export function appliedToHashed(expr: Expr, operands: readonly KnownValue[]): KnownValue | undefined {
  if (sameTextOperand(expr)) return operands[0];
  if (expr.kind === "cast")
    return isNumeric(expr.type) || isDatetime(expr.type) || expr.type.kind === "boolean" ? null : undefined;
  if (!isCall(expr, "hash")) return undefined;
  const types = expr.args.map(({ type }) => type);
  const hash = operands.length === 1 ? textHash(operands[0]) : sparkHash(operands, types);
  return hash === undefined ? undefined : BigInt(hash);
}

/** The text column `k` of `hash(k)` or `hash(trim(k))`. */
export function hashedColumn(expr: Expr): Attribute | undefined {
  let text = isCall(expr, "hash") && expr.args.length === 1 ? expr.args[0] : undefined;
  while (text && text.kind !== "attribute") text = sameTextOperand(text);
  return text?.type.kind === "string" ? text : undefined;
}

const hashesOf = (values: readonly KnownValue[]): ReadonlySet<number | undefined> => new Set(values.map(textHash));

// A long `IN` list asks once for each of its values.
const allHashes = memoize((values: ReadonlySet<KnownValue>) => hashesOf([...values]));
const hashedOnly = memoize((values: ReadonlySet<KnownValue>) => hashesOf([...values].filter(isHashedText)));

/** Whether the set holds this text, compared by hash where either of the two is hashed. */
export function holdsByHash(values: ReadonlySet<KnownValue>, text: string | HashedText): boolean {
  const hashes = isHashedText(text) ? allHashes(values) : hashedOnly(values);
  return hashes.size > 0 && hashes.has(textHash(text));
}
