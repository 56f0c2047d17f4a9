// Sums up the values that a query leaves in a column, as measuring the written table would.
import type { Origin } from "../base";
import {
  type Dataset,
  isNull,
  isUniform,
  type KeyCell,
  keyDistribution,
  scalarOf,
  total,
  type Values,
} from "../cardinality";
import type { DerivedColumn } from "../cardinality/derived-data";
import { intervalOf, valueAt } from "../cardinality/distribution/values";
import type { ColumnStats, HotValue, PatternStats } from "../catalog";
import type { Attribute } from "../logical";
import { isHashedText } from "../spark";

/** A value with fewer rows than this is no hot one, whatever its share. */
const LEAST_HOT_ROWS = 1.5;
/** Values that cannot be named count as hot where they are this many times as frequent as the column's mean. */
const HOT_FACTOR = 4;
/** A larger set of such values is pooled with the others. */
const MAX_UNNAMED_HOT = 256;

const valuesIn = ({ values }: KeyCell): Values => values[0] as Values;

function hotValues(cell: KeyCell, rows: number, mean: number | undefined): HotValue[] {
  const values = valuesIn(cell);
  if (!isUniform(values))
    return cell.rows < LEAST_HOT_ROWS
      ? []
      : [{ value: values.value ?? undefined, portion: { share: cell.rows / rows } }];
  const count = Math.round(cell.keys ?? Infinity);
  if (mean === undefined || count < 1 || count > MAX_UNNAMED_HOT || cell.rows / count < HOT_FACTOR * mean) return [];
  return Array.from({ length: count }, () => ({ value: undefined, portion: { share: cell.rows / count / rows } }));
}

function rangeOf(cells: readonly KeyCell[], { type }: Attribute): Pick<ColumnStats, "min" | "max"> {
  const intervals = cells.map(valuesIn).flatMap((values) => {
    if (isUniform(values)) return [values.interval];
    return values.value === undefined ? [] : [intervalOf([scalarOf(values.value)], type)];
  });
  const known = intervals.filter((interval) => interval !== undefined);
  if (known.length === 0 || known.length < intervals.length) return {};
  const ends = [Math.min(...known.map(({ min }) => min)), Math.max(...known.map(({ max }) => max))];
  const [min, max] = ends.map((end) => (Number.isFinite(end) ? (valueAt(end, type) ?? undefined) : undefined));
  return { min, max };
}

/** The patterns that were measured for all the values that are not spelt out. */
function patternsOf(cells: readonly KeyCell[]): PatternStats[] | undefined {
  const uniform = cells.filter((cell) => isUniform(valuesIn(cell)));
  const hashed = cells
    .map(valuesIn)
    .flatMap((it) => (!isUniform(it) && isHashedText(it.value) ? { ...it, ...it.value } : []));
  const all = [...uniform.map(valuesIn), ...hashed];
  const hashes = [...(all[0]?.patterns?.keys() ?? [])].filter((hash) =>
    all.every(({ patterns }) => patterns?.has(hash)),
  );
  if (hashes.length === 0) return undefined;
  const rows = total(uniform, (cell) => cell.rows);
  return hashes.map((hash) => ({
    hash,
    hot: hashed.filter(({ patterns }) => patterns?.get(hash)).map((value) => value.hash),
    others: rows && total(uniform, (cell) => cell.rows * (valuesIn(cell).patterns?.get(hash) ?? 0)) / rows,
  }));
}

/** Shares stand for rows throughout, so that the figures fit a table of any stated size. */
export function columnStatsOf(
  data: Dataset,
  column: Attribute,
  origin: Origin,
): { stats: Omit<ColumnStats, "name" | "type">; values: DerivedColumn["values"] } {
  const { cells = [], assumptions, missing } = keyDistribution(data, [column], origin);
  const rows = total(cells, (cell) => cell.rows);
  if (rows === 0) return { stats: {}, values: undefined };
  const present = cells.filter((cell) => !isNull(valuesIn(cell)));
  const presentRows = total(present, (cell) => cell.rows);
  const isCounted = present.every(({ keys }) => keys !== undefined);
  const distinct = isCounted
    ? Math.round(total(present, ({ keys = 0 }) => keys)) || Math.min(1, present.length)
    : undefined;
  const hot = present
    .flatMap((cell) => hotValues(cell, rows, distinct && presentRows / distinct))
    .sort((a, b) => shareOf(b) - shareOf(a));
  const uniform = present.map(valuesIn).filter(isUniform);
  const statesNulls = present.length < cells.length || !uniform.some(({ nullsMissing }) => nullsMissing);
  const isKnownEven = missing.length === 0 && assumptions.length === 0;
  return {
    stats: {
      distinct,
      nulls: statesNulls
        ? { share: Math.max(0, present.length < cells.length ? 1 - presentRows / rows : 0) }
        : undefined,
      hot: hot.length > 0 || isKnownEven ? hot : undefined,
      patterns: patternsOf(present),
      ...rangeOf(present, column),
    },
    values: { mayHideHot: missing.length > 0, assumptions },
  };
}

const shareOf = ({ portion }: HotValue): number => ("share" in portion ? portion.share : 0);
