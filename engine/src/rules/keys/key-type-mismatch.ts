import { comparisonType, decimalShape } from "../../analyzer";
import { code, type Phrase, phrase } from "../../base";
import type { Catalog } from "../../catalog";
import { isShuffled, saltOf, tableColumn, withoutImplicitCast } from "../../detectors";
import { type Expr, evaluate, exprKey, exprText, type Plan, SIDES, type Side } from "../../logical";
import type { JoinPrediction } from "../../runtime";
import { type KeyEquality, keyEqualities, lineageOf } from "../../salting";
import {
  castScalar,
  type DataType,
  isDatetime,
  isFloating,
  isInteger,
  isKnown,
  isNumeric,
  sameType,
  typeText,
} from "../../spark";
import type { Report, Rule } from "../rule";

/** The decimal digits that survive a cast to each floating type. */
const EXACT_DIGITS = { float: 7, double: 15 };

/** What the cast of one key to the compared type can do, if anything. */
function harm(from: DataType, other: DataType, to: DataType, ansi: boolean): Phrase | undefined {
  if (sameType(from, to)) return undefined;
  if (from.kind === "string") {
    const rejected = ansi ? "fails the job" : "silently matches nothing";
    if (isFloating(to))
      return phrase`long ids that differ in their last digits match, and text that is no number ${rejected}`;
    if (isNumeric(to)) return phrase`${code("'007'")} matches 7, and text that is no number ${rejected}`;
    return to.kind === "date"
      ? phrase`text with a time of day matches its date, and other text ${rejected}`
      : phrase`text in another form ${rejected}`;
  }
  const [shape, target] = [decimalShape(from), decimalShape(to)];
  if (shape && (to.kind === "float" || to.kind === "double")) {
    return shape.precision > EXACT_DIGITS[to.kind]
      ? phrase`values of over ${EXACT_DIGITS[to.kind]} digits can match their neighbours`
      : undefined;
  }
  if (shape && target) {
    if (target.scale < shape.scale) return phrase`fractions are cut off, so that different values match`;
    return target.precision - target.scale < shape.precision - shape.scale ? phrase`large values overflow` : undefined;
  }
  if (from.kind === "float" && !isInteger(other)) return phrase`a float such as 0.1 does not equal the double 0.1`;
  if (from.kind === "date") return phrase`a date matches only the timestamps at its midnight`;
  return from.kind === "timestamp_ntz" ? phrase`which rows match depends on the session's time zone` : undefined;
}

/** The key is a column of literal rows, and every one of them reads the same after its cast. */
function survivesCast(plan: Plan, key: Expr): boolean {
  const column = withoutImplicitCast(key);
  return lineageOf(plan, [column]).every(({ exprs: [traced], sources }) => {
    const source = traced?.kind === "attribute" ? sources.get(traced.id) : undefined;
    if (source?.kind !== "local" || !source.rows || !isInteger(key.type)) return false;
    const index = source.columns.findIndex((own) => exprKey(own) === exprKey(traced ?? column));
    const values = source.rows.map((row) => evaluate(row[index] ?? column));
    return values.every(
      (value) => value !== undefined && String(castScalar(value, column.type, key.type)) === String(value),
    );
  });
}

/** The key starts in a Python list or a range, whose integers are `bigint` without anyone's choosing so. */
const isMadeInCode = (plan: Plan, key: Expr): boolean =>
  lineageOf(plan, [withoutImplicitCast(key)]).every(
    ({ sources }) =>
      sources.size > 0 && [...sources.values()].every(({ kind }) => kind === "local" || kind === "range"),
  );

function lostBuckets(
  prediction: JoinPrediction,
  equality: KeyEquality,
  side: Side,
  catalog: Catalog,
): Phrase | undefined {
  if (!isShuffled(prediction.planned.choice) || equality[side] === withoutImplicitCast(equality[side]))
    return undefined;
  const column = tableColumn(prediction.join[side], equality[side], catalog);
  const bucketed = column?.table.bucketedBy?.columns.some((name) => name.toLowerCase() === column.name);
  return column && bucketed
    ? phrase`the cast keeps Spark from using the buckets of ${code(column.table.key)}, and costs a shuffle`
    : undefined;
}

function mismatch(prediction: JoinPrediction, equality: KeyEquality, catalog: Catalog): Report | undefined {
  const [left, right] = [withoutImplicitCast(equality.left), withoutImplicitCast(equality.right)];
  const types = [left.type, right.type];
  if (sameType(left.type, right.type) || !types.every(isKnown) || types.some(({ kind }) => kind === "void"))
    return undefined;
  if (left.type.kind === right.type.kind && left.type.kind !== "decimal") return undefined;
  const { dialect } = prediction.settings;
  const compared = comparisonType(left.type, right.type, dialect);
  const keys = phrase`${code(exprText(left))} is ${typeText(left.type)} and ${code(exprText(right))} is ${typeText(right.type)}`;
  if (!isKnown(compared)) {
    const fails =
      types.some((type) => isDatetime(type) || type.kind === "boolean") && types.some((type) => isInteger(type));
    return fails ? { message: phrase`${keys}, which Spark cannot compare: the job fails.`, weight: 2 } : undefined;
  }
  const [risk] = [
    ...SIDES.map((side, index) =>
      survivesCast(prediction.join[side], equality[side])
        ? undefined
        : harm(types[index] as DataType, types[1 - index] as DataType, compared, dialect.ansi),
    ),
    ...SIDES.map((side) => lostBuckets(prediction, equality, side, catalog)),
  ].filter((text) => text !== undefined);
  if (risk) return { message: phrase`${keys}, so Spark compares them as ${typeText(compared)}: ${risk}.`, weight: 1 };
  if (
    isInteger(left.type) &&
    isInteger(right.type) &&
    SIDES.some((side) => isMadeInCode(prediction.join[side], equality[side]))
  )
    return undefined;
  return {
    message: phrase`${keys}. Spark compares them as ${typeText(compared)}, which loses nothing.`,
    severity: "info",
  };
}

export const keyTypeMismatch: Rule = {
  id: "key-type-mismatch",
  severity: "warning",
  summary: "The two sides' keys have different types, and Spark casts them.",
  explanation: `Spark casts both keys to one type, which depends on its version and on \`spark.sql.ansi.enabled\`. The types
come from \`joinlens.yaml\` or from the code. A cast that loses nothing, such as int to bigint, is only an info. Between
integers it is not reported where one key comes from a Python list or a range.

| Keys | What can happen |
| --- | --- |
| String and number | \`'007'\` matches 7. Other text fails the job with ANSI on, and matches nothing with it off |
| String and decimal; bigint and double | Both may become double, where ids of over 15 digits match their neighbours |
| String and date, or date and timestamp | The time of day is dropped, or only midnight matches |
| Date or boolean, and integer | The job may fail |
| A bucketed key and a wider type | The buckets cannot be used, which costs a shuffle |

Cast one side yourself, to the type whose meaning you want.`,
  example: {
    language: "sql",
    source: `SELECT o.order_id, c.name
FROM shop.orders o
JOIN crm.customers c ON o.customer_id = c.id`,
    config: `tables:
  shop.orders:
    columns: { order_id: bigint, customer_id: "decimal(20,0)" }
  crm.customers:
    columns: { id: string, name: string }`,
    mended: {
      source: `SELECT o.order_id, c.name
FROM shop.orders o
JOIN crm.customers c ON CAST(o.customer_id AS STRING) = c.id`,
    },
  },
  fixes: [],
  checkJoin(prediction, catalog) {
    const differ = ({ left, right }: KeyEquality): boolean =>
      !sameType(withoutImplicitCast(left).type, withoutImplicitCast(right).type);
    const equalities = keyEqualities(prediction.join).filter(differ);
    const salt = equalities.length > 0 ? saltOf(prediction)?.equality : undefined;
    const keys = equalities.filter(({ left }) => !salt || exprKey(left) !== exprKey(salt.left));
    return keys
      .flatMap((equality) => mismatch(prediction, equality, catalog) ?? [])
      .sort((a, b) => (b.weight ?? 0) - (a.weight ?? 0))[0];
  },
};
