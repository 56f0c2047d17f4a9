// The share of a table's files that a filter keeps, where the statistics count the rows of its partitions. Bytes are
// taken to follow rows.
import { type Assumption, assumed, code, phrase } from "../../base";
import {
  type ColumnStats,
  describedRows,
  type Histogram,
  keptPoints,
  portionRows,
  rowsIn,
  seriesOf,
  statsByName,
  type TableStats,
} from "../../catalog";
import { type Expr, evaluate, isCall, operandsOf, predicate } from "../../logical";
import { isHashedText, type Scalar, textHash } from "../../spark";
import { partsOf } from "../expressions";
import { exactRatio, type Ratio } from "./bytes";
import { valuesNamed } from "./partition-values";

/** A share is rounded to this many parts. */
const PARTS = 1e12;

const ratioOf = (share: number, assumptions: readonly Assumption[] = []): Ratio => ({
  ...exactRatio(Math.round(Math.min(1, share) * PARTS), PARTS),
  assumptions,
});

type Verdict = Scalar | undefined;

/** The rows of the values for which the test holds. It gives nothing if it cannot tell for one. */
function rowsWhere(values: readonly { rows: number; holds: Verdict }[]): number | undefined {
  return values.some(({ holds }) => holds === undefined) ? undefined : rowsIn(values.filter(({ holds }) => holds));
}

/** `conditions` read only the histogram's columns. */
export function shareByHistogram(
  table: TableStats,
  histogram: Histogram,
  conditions: readonly Expr[],
): Ratio | undefined {
  const series = seriesOf(table, histogram);
  if (!series) return undefined;
  const names = histogram.columns.map((name) => name.toLowerCase());
  const condition = predicate("and", ...conditions);
  const test = (values: readonly Verdict[]): Verdict =>
    evaluate(condition, ({ name }) => values[names.indexOf(name.toLowerCase())]);
  const described = describedRows(table, histogram);
  const all = table.rows ?? described;
  const hot = (names.length === 1 ? (statsByName(table).get(names[0] as string)?.hot ?? []) : []).map(
    ({ value, portion }) => ({
      rows: portionRows(portion, all),
      holds: test([isHashedText(value) ? undefined : value]),
    }),
  );
  const nulls = { rows: all - described - rowsIn(hot), holds: test(names.map(() => null)) ?? false };
  const [kept, others] = [keptPoints(series.points, test), rowsWhere([...hot, nulls])];
  const key = code(table.key);
  if (kept && others !== undefined) {
    const inRuns = assumed("size", phrase`the partitions of ${key} in one line of its histogram are equal`);
    return ratioOf((rowsIn(kept.points) + others) / all, kept.estimatedRows > 0 ? [inRuns] : []);
  }
  const named = Math.min(...conditions.map((each) => valuesNamed(each) ?? Infinity));
  if (named === Infinity || names.length > 1 || !series.isDated) return undefined;
  const latest = series.points.slice(-named).map(({ rows, presence }) => ({ rows: rows / presence }));
  return ratioOf(rowsIn(latest) / all, [assumed("size", phrase`the filter picks the latest partitions of ${key}`)]);
}

/** Whether it only compares a column with literals, so that all other values fare alike. */
function onlyNames(condition: Expr): boolean {
  const operands = operandsOf(condition);
  if (["and", "or", "not"].some((name) => isCall(condition, name))) return operands.every(onlyNames);
  const isEquality = ["=", "<=>", "in", "isnull", "isnotnull"].some((name) => isCall(condition, name));
  return isEquality && operands.every(({ kind }) => kind === "attribute" || kind === "literal");
}

/** By the column's hot values. `conditions` read only that column. */
export function shareByValues(table: TableStats, column: ColumnStats, conditions: readonly Expr[]): Ratio | undefined {
  const { hot = [], distinct, nulls = { rows: 0 }, type } = column;
  const all = table.rows;
  if (!all || hot.length === 0 || distinct === undefined) return undefined;
  const condition = predicate("and", ...conditions);
  const test = (value: Verdict): Verdict => evaluate(condition, () => value);
  const literals = partsOf(conditions, (part) => part.kind === "literal").flatMap(({ value }) => value ?? []);
  const named = new Map(literals.map((value) => [textHash(value) ?? value, value]));
  // It is longer than each literal, and so equals none.
  const other = type?.kind === "string" && conditions.every(onlyNames) ? test(`${literals.join()}.`) : undefined;
  const listed = hot.map(({ value, portion }) => {
    const id = value === undefined ? undefined : (textHash(value) ?? (value as Scalar));
    const spelt = isHashedText(value) ? named.get(value.hash) : value;
    named.delete(id as number);
    return { rows: portionRows(portion, all), holds: spelt !== undefined ? test(spelt) : value && other };
  });
  listed.push({ rows: portionRows(nulls, all), holds: test(null) });
  const [rest, count] = [Math.max(0, all - rowsIn(listed)), distinct - hot.length];
  if (count > 0) {
    const each = rest / Math.max(count, named.size);
    for (const value of named.values()) listed.push({ rows: each, holds: test(value) });
    listed.push({ rows: rest - each * named.size, holds: other });
  }
  const kept = rowsWhere(listed);
  const exist = assumed("size", phrase`the partitions of ${code(table.key)} that the filter names exist`);
  // A condition that no value meets more likely names partitions that are newer than the statistics.
  return kept ? ratioOf(kept / all, count > 0 && named.size > 0 ? [exist] : []) : undefined;
}
