/**
 * The test that tells a hot row. A salt or a split is right only if every row that matches a hot row passes it too.
 * `key IN (7)` does not do: Spark joins the text '007' to the number 7, and the types in the config may be out of date.
 * So each key is first read in a way that gives one answer for all the values that Spark takes as equal, whatever
 * their types, and that fails on none. `trim` makes it text, as a date has no cast to a number. With the hot values 7
 * and 'guest':
 *
 *     try_cast(try_cast(trim(key) AS DOUBLE) AS BIGINT) IN (7) OR trim(key) IN ('guest')
 *
 * A few numbers equal a value that no such reading finds, as 1 equals true. The other side then counts every key of that
 * value's type as hot.
 */

import { typedCall } from "../analyzer";
import { code, type Phrase, phrase } from "../base";
import { type Expr, hashedTextName, literal, predicate, type Side } from "../logical";
import { BIGINT, DATE, type DataType, type Dialect, DOUBLE, isHashedText, isNumeric, STRING } from "../spark";
import type { HotList, HotValue, HotValues, KeyReading } from "./fix";

const WHOLE_NUMBER = /^([+-]?\d+)(?:\.0*)?$/;
const DAY = /^\d{4}-\d\d-\d\d$/;
/** Text that Spark can also read as a fraction, a moment or a boolean. */
const OTHER_TYPES = [
  /^[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?[df]?|0x[\da-f.]+p[+-]?\d+[df]?|inf|infinity|nan)$/i,
  /^([+-]?\d{4,7}-\d\d?(-\d\d?([ T].*)?)?|T?\d\d?:\d.*)$/s,
  /^(t|true|y|yes|f|false|n|no)$/i,
];

const withoutSpaces = (text: string): string => text.replace(/^ +| +$/g, "");

const magnitude = (whole: bigint): bigint => (whole < 0n ? -whole : whole);
const isRoundedAsFloat = (value: bigint | string): boolean =>
  typeof value === "bigint" && magnitude(value) >= 2n ** 24n;

/** The types with a value that Spark joins to this number, or to its text, and that does not read as it. */
function typesThatEqual(value: bigint | string): string[] {
  if (typeof value === "string") return [];
  if (value === 0n || value === 1n) return ["boolean"];
  if (isRoundedAsFloat(value)) return ["float"];
  const isYear = magnitude(value) >= 1000n && magnitude(value) < 10n ** 7n;
  return isYear ? ["date", "timestamp", "timestamp_ntz"] : [];
}

function listEntry(value: HotValue, type: DataType): [KeyReading, bigint | string] | undefined {
  if (isHashedText(value)) return ["hash", BigInt(value.hash)];
  if (type.kind === "date") return ["date", String(value)];
  if (type.kind !== "string" && !isNumeric(type)) return undefined;
  // Spark's casts pass over any blank, and its `trim` over spaces only.
  const text = String(value).trim();
  const digits = WHOLE_NUMBER.exec(text)?.[1];
  if (digits !== undefined) {
    const whole = BigInt(digits);
    if (BigInt.asIntN(64, whole) !== whole) return undefined;
    if (type.kind === "float" && isRoundedAsFloat(whole)) return undefined;
    return [Number.isSafeInteger(Number(whole)) ? "integer" : "double", whole];
  }
  if (DAY.test(String(value))) return ["date", text];
  const isPlainText = type.kind === "string" && !OTHER_TYPES.some((pattern) => pattern.test(text));
  return isPlainText ? ["text", withoutSpaces(String(value))] : undefined;
}

/** Groups hot values of one type by how the key is read to find them. */
export function hotLists(values: readonly HotValue[], type: DataType): HotList[] | { readonly refused: Phrase } {
  const lists = new Map<KeyReading, Set<bigint | string>>();
  const add = (reading: KeyReading, value: bigint | string): void =>
    void lists.set(reading, (lists.get(reading) ?? new Set()).add(value));
  for (const value of values) {
    const entry = listEntry(value, type);
    if (!entry) {
      const name = isHashedText(value) ? hashedTextName(value) : code(String(value));
      return {
        refused: phrase`Which keys equal ${name} depends on their types, and those may change. Only whole numbers, dates and plain text can be listed as hot.`,
      };
    }
    // '007' is also listed as it is spelt, so that a reader of the code, JoinLens too, can tell which text is hot.
    if (
      type.kind === "string" &&
      typeof entry[1] === "bigint" &&
      typeof value === "string" &&
      value !== String(entry[1])
    )
      add("text", withoutSpaces(value));
    add(...entry);
  }
  return [...lists].map(([reading, listed]) => ({ reading, values: [...listed] }));
}

/** A day on the skewed side must be spelt exactly. On the other side, it may be matched by any moment of that day. */
export const readingOn = ({ reading }: HotList, isSkewed: boolean): KeyReading =>
  reading === "date" && isSkewed ? "text" : reading;

/** On the side that is not skewed, every key of these types counts as hot. */
export const alwaysHotTypes = ({ lists }: HotValues): string[] => [
  ...new Set(lists.flatMap(({ values, reading }) => (reading === "hash" ? [] : values.flatMap(typesThatEqual)))),
];

/** The type that a key must have, or must not have, to be looked up in a list. */
export interface TypeGuard {
  readonly operator: "=" | "<>";
  readonly type: string;
}

export function typeGuardOn({ reading, values }: HotList, isSkewed: boolean): TypeGuard | undefined {
  // Under a collation, equal texts can have different hashes.
  if (reading === "hash") return { operator: "=", type: "string" };
  // A large float also matches the neighbours of the number that it reads as.
  return isSkewed && values.some(isRoundedAsFloat) ? { operator: "<>", type: "float" } : undefined;
}

/** True for the hot rows of one side, and false or NULL for the rest. */
export function hotTest(hot: HotValues, side: Side, isSkewed: boolean, dialect: Dialect): Expr {
  const { key, lists, nulls } = hot;
  const column = key[side].attribute;
  const call = (name: string, ...args: Expr[]): Expr => typedCall(name, args, dialect);
  const cast = (child: Expr, type: DataType): Expr => ({ kind: "cast", child, type, implicit: false });
  const text = call("trim", column);
  const readings: Record<KeyReading, Expr> = {
    integer: cast(cast(text, DOUBLE), BIGINT),
    double: cast(text, DOUBLE),
    date: cast(text, DATE),
    text,
    hash: call("hash", text),
  };
  const hasType = (type: string): Expr => call("=", call("typeof", column), literal(type, STRING));
  const tests = lists.map((list) => {
    const listed = call("in", readings[readingOn(list, isSkewed)], ...list.values.map((value) => literal(value)));
    const guard = typeGuardOn(list, isSkewed);
    if (!guard) return listed;
    return predicate(
      "and",
      guard.operator === "=" ? hasType(guard.type) : predicate("not", hasType(guard.type)),
      listed,
    );
  });
  if (!isSkewed) tests.push(...alwaysHotTypes(hot).map(hasType));
  return [...tests, ...(nulls ? [predicate("isnull", column)] : [])].reduce((a, b) => predicate("or", a, b));
}
