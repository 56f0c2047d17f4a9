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

/** A function or a cast of operands among which is hashed text. Nothing where it takes the text itself to tell. */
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

type Hashes = ReturnType<typeof hashesOf>;
const ofHashed = new WeakMap<ReadonlySet<KnownValue>, Hashes>();
const ofAll = new WeakMap<ReadonlySet<KnownValue>, Hashes>();

/** Whether the set holds this text, by hash where either is hashed. A long `IN` list asks once for each of its values. */
export function holdsByHash(values: ReadonlySet<KnownValue>, text: string | HashedText): boolean {
  const known = isHashedText(text) ? ofAll : ofHashed;
  const hashes = known.get(values) ?? hashesOf(isHashedText(text) ? [...values] : [...values].filter(isHashedText));
  known.set(values, hashes);
  return hashes.size > 0 && hashes.has(textHash(text));
}
