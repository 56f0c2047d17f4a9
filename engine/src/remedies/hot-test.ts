/**
 * The test that tells a hot row. A salt or a split is right only if every row that matches a hot row passes it too.
 * `key IN (7)` does not do: Spark joins the text '007' to the number 7, and the types in the config may be out of date.
 * So each key is first read in a way that gives one answer for all the values that Spark takes as equal, whatever
 * their types, and that fails on none. `trim` makes it text, as a date has no cast to a number. With the hot values 7
 * and 'guest':
 *
 *     try_cast(try_cast(trim(key) AS DOUBLE) AS BIGINT) IN (7) OR trim(key) IN ('guest')
 */
import {
  BIGINT,
  DATE,
  type DataType,
  type Dialect,
  DOUBLE,
  type Expr,
  hashedTextName,
  isHashedText,
  isNumeric,
  literal,
  predicate,
  type Side,
  STRING,
  typedCall,
} from "../plan";
import { code, type Phrase, phrase } from "../reasons";
import type { HotList, HotValue, HotValues, KeyReading } from "./remedy";

const WHOLE_NUMBER = /^([+-]?\d+)(?:\.0*)?$/;
const DAY = /^\d{4}-\d\d-\d\d$/;
/** Text that Spark can also read as a fraction, a moment or a boolean. */
const OTHER_TYPES = [
  /^[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?[df]?|0x[\da-f.]+p[+-]?\d+[df]?|inf|infinity|nan)$/i,
  /^([+-]?\d{4,7}-\d\d?(-\d\d?([ T].*)?)?|T?\d\d?:\d.*)$/s,
  /^(t|true|y|yes|f|false|n|no)$/i,
];

const withoutSpaces = (text: string): string => text.replace(/^ +| +$/g, "");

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

/** True for the hot rows of one side, and false or NULL for the rest. */
export function hotTest({ key, lists, nulls }: HotValues, side: Side, isSkewed: boolean, dialect: Dialect): Expr {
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
  const tests = lists.map((list) => {
    const listed = call("in", readings[readingOn(list, isSkewed)], ...list.values.map((value) => literal(value)));
    // Under a collation, equal texts can have different hashes.
    const isPlainText = call("=", call("typeof", column), literal("string", STRING));
    return list.reading === "hash" ? predicate("and", isPlainText, listed) : listed;
  });
  return [...tests, ...(nulls ? [predicate("isnull", column)] : [])].reduce((a, b) => predicate("or", a, b));
}
