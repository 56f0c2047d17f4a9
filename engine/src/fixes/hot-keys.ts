import { code, type Phrase, phrase } from "../base";
import { type Catalog, spanOfColumn } from "../catalog";
import type { KeyPair } from "../detectors";
import { fullCondition, keyPair, largerSide, likely, straggler, tableColumn } from "../detectors";
import {
  type Expr,
  exprKey,
  hashedTextName,
  isCall,
  type Join,
  operatorsOf,
  type Plan,
  referencesOf,
  SIDES,
  type Side,
  scalarText,
  someExpr,
  splitAt,
} from "../logical";
import type { JoinPrediction } from "../runtime";
import { isPreserved, keepsUnmatched, keyEqualities } from "../salting";
import type { KnownValue } from "../spark";
import {
  BIGINT,
  DATE,
  type DataType,
  DOUBLE,
  isDatetime,
  isHashedText,
  isKnown,
  isNumeric,
  type Scalar,
} from "../spark";
import type { FixExpr, HotList, KeyReading } from "./expressions";
import { callOf } from "./expressions";
import type { CommentNames } from "./fix";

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

type HotValue = Exclude<KnownValue, null>;

/** The hot values of one key column. */
export interface HotValues {
  readonly key: KeyPair;
  readonly values: readonly HotValue[];
  /** The same values, grouped by how the key is read to find them. */
  readonly lists: readonly HotList[];
  /** NULL is hot too. */
  readonly nulls: boolean;
  /** The day on which they were measured, where the config gives it. */
  readonly measured?: string;
}

export interface HotKeys extends HotValues {
  /** For each side, a disjunction that is true for its hot rows, and false or NULL for the rest. */
  readonly tests: { readonly [side in Side]: FixExpr & { readonly kind: "or" } };
}

const WHOLE_NUMBER = /^([+-]?\d+)(?:\.0*)?$/;
const DAY = /^\d{4}-\d\d-\d\d$/;
/** Text that Spark can also read as a fraction, a timestamp or a boolean. */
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

const KEY: FixExpr = { kind: "key" };

function readKey(reading: KeyReading): FixExpr {
  const tryCast = (value: FixExpr, type: DataType): FixExpr => ({ kind: "try-cast", value, type });
  const text = callOf("trim", KEY);
  switch (reading) {
    case "integer":
      return tryCast(tryCast(text, DOUBLE), BIGINT);
    case "double":
      return tryCast(text, DOUBLE);
    case "date":
      return tryCast(text, DATE);
    case "text":
      return text;
    case "hash":
      return callOf("hash", text);
  }
}

function listTest(list: HotList, isSkewed: boolean): FixExpr {
  // A day on the skewed side must be spelt exactly. On the other side, any timestamp of that day may match it.
  const reading = list.reading === "date" && isSkewed ? "text" : list.reading;
  const listed: FixExpr = { kind: "in", value: readKey(reading), list };
  const guarded = (operator: "=" | "<>", type: string): FixExpr => ({
    kind: "and",
    args: [{ kind: "type-test", value: KEY, operator, types: [type] }, listed],
  });
  // Under a collation, equal texts can have different hashes.
  if (reading === "hash") return guarded("=", "string");
  // A large float also matches the neighbours of the number that it reads as.
  return isSkewed && list.values.some(isRoundedAsFloat) ? guarded("<>", "float") : listed;
}

function hotTest({ lists, nulls }: HotValues, isSkewed: boolean): HotKeys["tests"][Side] {
  const args = lists.map((list) => listTest(list, isSkewed));
  // On the side that is not skewed, every key of these types counts as hot.
  const types = new Set(
    lists.flatMap(({ values, reading }) => (reading === "hash" ? [] : values.flatMap(typesThatEqual))),
  );
  if (!isSkewed && types.size > 0) args.push({ kind: "type-test", value: KEY, operator: "in", types: [...types] });
  if (nulls) args.push({ kind: "is-null", value: KEY });
  return { kind: "or", args };
}

export const withHotTests = (hot: HotValues, skewed: Side): HotKeys => ({
  ...hot,
  tests: { left: hotTest(hot, skewed === "left"), right: hotTest(hot, skewed === "right") },
});

/** Nobody would commit a list of more literals than this. */
const MAX_HOT_VALUES = 100;

/** The side with the hot keys. Where none is known, it is the side that the join preserves, or else the larger. */
export function hotSide(prediction: JoinPrediction, join: Join): Side {
  const [left = 0, right = 0] = SIDES.map((side) => prediction[side].hotKeys[0]?.rows);
  const bySkew = straggler(prediction)?.side ?? (left === right ? undefined : left > right ? "left" : "right");
  return bySkew ?? SIDES.find((side) => isPreserved(join, side)) ?? largerSide(prediction);
}

/** Whether a filter picks these values of the column. Its day or its variable may be another in the next run. */
function arePicked(values: readonly KnownValue[], key: Expr, input: Plan, catalog: Catalog): boolean {
  const stats = tableColumn(input, key, catalog)?.stats;
  const holdsDates = isDatetime(key.type) || (stats && spanOfColumn(stats)) !== undefined;
  const isStated = (value: Scalar): boolean => stats?.hot?.some((hot) => hot.value === value) ?? false;
  const names = (part: Expr): boolean =>
    part.kind === "literal" && part.value !== null && values.includes(part.value) && !isStated(part.value);
  const read = referencesOf(key).map(({ name }) => name);
  return operatorsOf(input)
    .flatMap((plan) => (plan.kind === "filter" ? splitAt("and", plan.condition) : []))
    .filter((test) => !isCall(test, "isnotnull") && referencesOf(test).some(({ name }) => read.includes(name)))
    .some((test) =>
      holdsDates
        ? /^(in|[<=>]+)$/.test(test.kind === "call" ? test.name : "") && values.some((value) => value !== null)
        : someExpr(test, names),
    );
}

/** The hot values that stand out from an ordinary partition, in the one key column that names them all. */
export function hotValues(prediction: JoinPrediction, join: Join, side: Side, catalog: Catalog): HotValues | Phrase {
  const { hotKeys, keys, label } = prediction[side];
  const ordinary = likely(prediction.tasksBefore?.median.rows) ?? 0;
  const standing = hotKeys.filter(({ rows }) => rows > ordinary);
  const hot = standing.length > 0 ? standing : hotKeys;
  if (hot.length === 0) return phrase`No hot key of ${code(label)} is declared.`;

  const equalities = keyEqualities(join, fullCondition(prediction, join));
  const candidates = keyEqualities(prediction.join).flatMap((planned, index, all) => {
    const values = [...new Set(hot.map((key) => key.values[index]))];
    const known = values.filter((value) => value !== undefined);
    const written = equalities.find((one) => exprKey(one[side]) === exprKey(planned[side]));
    const isPicked = arePicked(known, planned[side], prediction.join[side], catalog);
    return all.length === keys.length && known.length === values.length ? { written, known, isPicked } : [];
  });
  // Of a composite key, the column with the most values picks out the fewest other rows.
  const distinct = ({ written }: (typeof candidates)[number]): number =>
    written && keyPair(join, written) ? (tableColumn(join[side], written[side], catalog)?.stats?.distinct ?? 0) : -1;
  const [best] = candidates.sort((a, b) => Number(a.isPicked) - Number(b.isPicked) || distinct(b) - distinct(a));
  const key = best?.written && keyPair(join, best.written);
  if (!best && prediction[side].isMeasured)
    return phrase`A run shows a hot key's rows, and never its value. Measure the values with ${code("joinlens stats script")}, or list them under the column's ${code("hot")} in the config.`;
  if (!best) return phrase`The hot keys' values are not declared, only their shares.`;
  if (best.isPicked) return phrase`A filter picks the hot keys, so they may be others in the next run.`;
  if (!key) return phrase`The hot key is computed in the condition. Give it a column of its own first.`;
  if (!isKnown(key.type))
    return phrase`Declare the type of ${code(key[side].name)} on both sides, which decides what its hot values are.`;
  const values = best.known.filter((value) => value !== null);
  if (values.length > MAX_HOT_VALUES)
    return phrase`More than ${MAX_HOT_VALUES} keys are hot, which is too many to list in code.`;
  const lists = hotLists(values, key.type);
  if ("refused" in lists) return lists.refused;
  const nulls = best.known.includes(null) && (keepsUnmatched(join, side) || best.written?.nullSafe === true);
  if (values.length === 0 && !nulls) return phrase`Only NULL is hot, and Spark drops those rows before the shuffle.`;
  return {
    key,
    values,
    lists,
    nulls,
    measured: tableColumn(join[side], key[side].attribute, catalog)?.table.measured?.date,
  };
}

export function hotKeysName({ values, nulls }: HotValues): Phrase {
  const [only, ...more] = [...values, ...(nulls ? [null] : [])];
  if (only === null) return phrase`the NULL keys`;
  if (only === undefined || more.length > 0) return phrase`the ${more.length + 1} hot keys`;
  return isHashedText(only) ? phrase`the hot key` : phrase`the hot key ${code(scalarText(only))}`;
}

/** The hot rows, as a comment names them. */
export function hotRowsText({ key, values }: HotValues, side: Side, names: CommentNames): string {
  const name = names.key(key[side]);
  return values.length === 0 ? `the rows with no ${name}` : `the hot ${name} value${values.length > 1 ? "s" : ""}`;
}
