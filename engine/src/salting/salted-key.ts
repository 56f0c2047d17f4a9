/**
 * Takes apart a key that has its salt in it, such as `concat(k, '_', salt)` or `k * 10 + salt`.
 */

import { type Expr, evaluate, isCall, literal, operandsOf, someExpr } from "../logical";
import { INT } from "../spark";
import { withoutCasts } from "./probes";
import { type Guard, type SaltCase, saltCases } from "./salt-cases";

/** How a key and its salt are made into one value. */
export type Combination =
  /** `separator` stands between the two. `skipsNulls` is `concat_ws`, which leaves a NULL key out. */
  | { readonly kind: "text"; readonly separator: string; readonly skipsNulls: boolean }
  /** `key * stride + salt`. */
  | { readonly kind: "sum"; readonly stride: number | undefined }
  | { readonly kind: "struct" };

/** One side of an equality that holds a salt. */
export interface SaltedKey {
  readonly salt: Expr;
  readonly cases: readonly SaltCase[];
  /** The keys that are combined with the salt. */
  readonly keys: readonly Expr[];
  readonly combination: Combination | undefined;
  /** Some rows take the bare key, with no salt in it. */
  readonly partly: boolean;
}

const varies = (cases: readonly SaltCase[] | undefined): cases is readonly SaltCase[] =>
  cases?.some((one) => one.varies !== "constant") ?? false;

/** `lpad` only writes a number differently. */
function casesOf(expr: Expr): readonly SaltCase[] | undefined {
  const bare = withoutCasts(expr);
  return saltCases(isCall(bare, "lpad") && bare.args[0] ? bare.args[0] : expr);
}

const isDrawn = (expr: Expr): boolean => someExpr(expr, (part) => part.kind === "opaque" && part.draws !== undefined);
const isSalt = (expr: Expr): boolean => varies(casesOf(expr)) || (casesOf(expr) !== undefined && isDrawn(expr));

/** The pieces of a text that `concat`, `concat_ws` or `format_string` puts together, nested calls flattened. */
function textParts(expr: Expr): Expr[] | undefined {
  const bare = withoutCasts(expr);
  const flat = (parts: readonly Expr[]): Expr[] => parts.flatMap((part) => textParts(part) ?? part);
  const [first, ...rest] = operandsOf(bare);
  if (isCall(bare, "concat")) return flat(bare.args);
  if (isCall(bare, "concat_ws") && first) return flat(rest.flatMap((part, index) => (index ? [first, part] : part)));
  if (!isCall(bare, "format_string") || first?.kind !== "literal") return undefined;
  const words = String(first.value).split(/%[sd]/);
  if (words.length !== rest.length + 1) return undefined;
  return flat(words.flatMap((word, index) => [{ ...first, value: word }, ...rest.slice(index, index + 1)]));
}

/** A last piece such as `"_3"` is a separator and a fixed salt. */
function withSuffixSplit(parts: readonly Expr[]): readonly Expr[] {
  const last = parts.at(-1);
  const [, separator, digits] = (last?.kind === "literal" && /^(\D+)(\d+)$/.exec(String(last.value))) || [];
  return separator && digits ? [...parts.slice(0, -1), literal(separator), literal(digits)] : parts;
}

function fromText(expr: Expr): SaltedKey | undefined {
  const parts = withSuffixSplit(textParts(expr) ?? []);
  const isKey = (part: Expr): boolean => !isSalt(part) && evaluate(part) === undefined;
  const found = parts.findLastIndex(isSalt);
  // A union's branch for the keys that are not hot ends in a fixed number.
  const at = found >= 0 ? found : parts.length - 1;
  const [salt, keys] = [parts[at], parts.filter((part, index) => index !== at && isKey(part))];
  const cases = salt && casesOf(salt);
  if (!salt || !cases || keys.length === 0) return undefined;
  const saltFirst = !parts.slice(0, at).some(isKey);
  const between = saltFirst
    ? parts.slice(at + 1, parts.findIndex(isKey))
    : parts.slice(parts.slice(0, at).findLastIndex(isKey) + 1, at);
  const separator = between.map((part) => String(evaluate(part) ?? "")).join("");
  const skipsNulls = isCall(withoutCasts(expr), "concat_ws");
  return { salt, cases, keys, combination: { kind: "text", separator, skipsNulls }, partly: false };
}

function fromOperands(expr: Expr): SaltedKey | undefined {
  const bare = withoutCasts(expr);
  if (!isCall(bare, "+") && !isCall(bare, "struct")) return undefined;
  const salt = bare.args.findLast(isSalt);
  const cases = salt && casesOf(salt);
  const [key, ...more] = bare.args.filter((operand) => operand !== salt);
  if (!salt || !cases || !key || casesOf(key)) return undefined;
  if (bare.name === "struct")
    return { salt, cases, keys: [key, ...more], combination: { kind: "struct" }, partly: false };
  const product = withoutCasts(key);
  const factors = isCall(product, "*") ? product.args : [key];
  const stride = factors.length === 1 ? 1n : factors.map((factor) => evaluate(factor)).find((value) => value != null);
  const keys = factors.filter((factor) => evaluate(factor) === undefined);
  const combination = { kind: "sum", stride: stride === undefined ? undefined : Number(stride) } as const;
  return { salt, cases, keys, combination, partly: false };
}

/** `explode(array(concat(key, "_0"), concat(key, "_1"), …))`: each copy has its salt as a suffix. */
function fromSuffixes(expr: Expr): SaltedKey | undefined {
  const [array] = isCall(expr, "explode") ? expr.args : [];
  const copies = (array && isCall(array, "array") ? array.args : []).map((element) => {
    const [key, ...rest] = textParts(element) ?? [];
    const [, separator, digits] = /^(\D*)(\d+)$/.exec(rest.map((part) => evaluate(part) ?? "?").join("")) ?? [];
    return key && digits ? { key, separator: separator ?? "", value: literal(BigInt(digits)) } : undefined;
  });
  const [first] = copies;
  if (!first || !array || copies.some((copy) => copy?.separator !== first.separator)) return undefined;
  const salt = { ...expr, type: INT, args: [{ ...array, args: copies.map((copy) => copy?.value as Expr) }] };
  const combination = { kind: "text", separator: first.separator, skipsNulls: false } as const;
  return { salt, cases: saltCases(salt) ?? [], keys: [first.key], combination, partly: false };
}

/** `when(hot, concat(key, salt)).otherwise(key)`, and the same with a fixed salt for the other rows. */
function fromChoice(expr: Expr): SaltedKey | undefined {
  const [test, chosen, otherwise, ...more] = isCall(expr, "case") ? expr.args : [];
  if (!test || !chosen || !otherwise || more.length > 0) return undefined;
  const options = [chosen, otherwise].map((result, index) => {
    const key = fromText(result) ?? fromOperands(result);
    const guard: Guard = { test, holds: index === 0 };
    return key && { ...key, cases: key.cases.map((one) => ({ ...one, when: [guard, ...one.when] })) };
  });
  const salted = options.find((key) => varies(key?.cases));
  const cases = options.flatMap((key) => key?.cases ?? []);
  return salted && { ...salted, cases, partly: options.includes(undefined) };
}

/** Reads one operand of a join's equality, traced to its sources, as a salt or as a key with a salt in it. */
export function saltedKey(expr: Expr): SaltedKey | undefined {
  if (expr.kind === "attribute") return undefined;
  const cases = casesOf(expr);
  if (cases) return { salt: expr, cases, keys: [], combination: undefined, partly: false };
  return fromText(expr) ?? fromOperands(expr) ?? fromSuffixes(expr) ?? fromChoice(withoutCasts(expr));
}
