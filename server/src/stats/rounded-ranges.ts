import type { TableStats } from "@joinlens/engine/catalog";
import {
  BOOLEAN,
  castScalar,
  type DataType,
  DOUBLE,
  dateText,
  decimalText,
  INTEGER_BYTES,
  isDatetime,
  isFloating,
  isInteger,
  MICROS_PER_DAY,
  microsOf,
  parseDataType,
  STRING,
  TIMESTAMP,
  textHash,
  timestampText,
  unscaled,
} from "@joinlens/engine/spark";
import type { MeasuredColumn, MeasuredTable } from "./measurement";

// A column's extreme is somebody's salary or birth date. `measure.py` rounds by the same rules on the cluster.

/** A range is rounded to a step that fits into it this many times, so it grows by 8% at most. */
const RANGE_STEPS = 25;
/** A smaller table gets fewer and coarser steps. */
const ROWS_PER_STEP = 10;
/** From this many rows to a partition on, its value belongs to no one. Pruning needs it exactly. */
const MIN_PARTITION_ROWS = 100;
const FLOATING_DIGITS = 4;

/** Counts a type's values in whole units. */
interface Units {
  of(text: string): bigint | undefined;
  text(units: bigint): string;
  readonly limits?: readonly [bigint, bigint];
}

const floorDiv = (a: bigint, b: bigint): bigint => (a - (((a % b) + b) % b)) / b;

function timeUnits(micros: bigint, spell: (micros: bigint) => string): Units {
  const of = (text: string): bigint | undefined => {
    const moment = microsOf(text);
    return moment === undefined ? undefined : floorDiv(moment, micros);
  };
  const limits = [of("0001-01-01"), of("9999-12-31 23:59:59")] as [bigint, bigint];
  return { of, text: (units) => spell(units * micros), limits };
}

function unitsOf(type: DataType, min: string, max: string): Units | undefined {
  if (type.kind === "date") return timeUnits(MICROS_PER_DAY, dateText);
  if (isDatetime(type)) return timeUnits(1_000_000n, timestampText);
  if (isInteger(type)) {
    const half = 2n ** BigInt(8 * INTEGER_BYTES[type.kind] - 1);
    return { of: (text) => unscaled(text, 0), text: String, limits: [-half, half - 1n] };
  }
  if (type.kind === "decimal") {
    const [{ scale }, most] = [type, 10n ** BigInt(type.precision) - 1n];
    return { of: (text) => unscaled(text, scale), text: (units) => decimalText(units, scale), limits: [-most, most] };
  }
  const width = Number(max) - Number(min) || Math.abs(Number(max)) || 1;
  if (!isFloating(type) || !Number.isFinite(width)) return undefined;
  const exponent = Math.floor(Math.log10(width)) - FLOATING_DIGITS;
  return { of: (text) => unscaled(text, -exponent), text: (units) => String(Number(`${units}e${exponent}`)) };
}

/** The largest of 2, 5, 10, 20, 50 and so on that is no more than `most`. A step of 1 would give the value away. */
function roundStep(most: bigint): bigint {
  const power = 10n ** BigInt(String(most).length - 1);
  return [5n * power, 2n * power, power].find((step) => step <= most && step > 1n) ?? 2n;
}

/** Bounds that lie strictly outside the real ones, but not across 0 or the type's limits. Nothing for a few rows. */
export function roundedRange(min: string, max: string, type: DataType, rows: number): [string, string] | undefined {
  const units = unitsOf(type, min, max);
  const [low, high] = [units?.of(min), units?.of(max)];
  const steps = Math.min(RANGE_STEPS, Math.floor(rows / ROWS_PER_STEP));
  if (!units || low === undefined || high === undefined || low > high || steps < 1) return undefined;
  const step = roundStep((high - low) / BigInt(steps));
  const [below, above] = [floorDiv(low - 1n, step) * step, (floorDiv(high, step) + 1n) * step];
  let [least, most] = units.limits ?? [below, above];
  if (!isDatetime(type) && Number(min) >= 0) least = 0n;
  if (!isDatetime(type) && Number(max) <= 0) most = 0n;
  return [units.text(below < least ? least : below), units.text(above > most ? most : above)];
}

/** Free text gives way to its hash. A value that few rows hold, or that a hash cannot stand for, is left out. */
function withHashedText({ type, hot }: MeasuredColumn, rows: number): MeasuredColumn["hot"] {
  const kept = hot?.flatMap(({ value = "", share }): NonNullable<MeasuredColumn["hot"]> => {
    if (Math.round(share * rows) < MIN_PARTITION_ROWS || type === "binary") return [];
    const isTyped = [DOUBLE, TIMESTAMP, BOOLEAN].some((other) => castScalar(value, STRING, other) !== null);
    if (type !== "string" || isTyped || value.trim() === "") return [{ value, share }];
    return /^ | $|^\d{4}-\d/.test(value) ? [] : [{ hash: textHash(value), share }];
  });
  // An empty list would state that the column is even.
  return kept?.length ? kept : undefined;
}

/** The table without its columns' real extremes, its small partitions and its free text. `listed` is what the config already says of it. */
export function withRoundedRanges(table: MeasuredTable, listed?: TableStats): MeasuredTable {
  const rows = table.rows ?? listed?.rows;
  const partitions = (table.partitionedBy ?? listed?.partitionedBy ?? []).map((name) => name.toLowerCase());
  const rounded = (column: MeasuredColumn): MeasuredColumn => {
    const { name, min, max, distinct, nulls } = column;
    if (partitions.includes(name.toLowerCase()) && distinct && (rows ?? 0) >= MIN_PARTITION_ROWS * distinct)
      return column;
    const type = parseDataType(column.type ?? "");
    const filled = rows === undefined ? (distinct ?? 0) : rows - (nulls && "rows" in nulls ? nulls.rows : 0);
    const range = type && min !== undefined && max !== undefined ? roundedRange(min, max, type, filled) : undefined;
    return { ...column, min: range?.[0], max: range?.[1] };
  };
  const histograms = table.histograms?.map((histogram) => {
    const count = histogram.buckets.reduce((sum, { distinct = 1 }) => sum + distinct, 0);
    return (rows ?? 0) >= MIN_PARTITION_ROWS * count ? histogram : { columns: histogram.columns, buckets: [] };
  });
  const columns = table.columns.map((column) => ({ ...rounded(column), hot: withHashedText(column, rows ?? 0) }));
  return { ...table, columns, histograms };
}
