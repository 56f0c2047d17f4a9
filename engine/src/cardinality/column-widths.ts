import { assumed, code, concatMap, memoize, type Phrase, phrase } from "../base";
import { type ColumnStats, portionRows, statsByName, type TableStats, tableFormat } from "../catalog";
import type { Attribute, Plan, Scan } from "../logical";
import { type DataType, isKnown, UNKNOWN } from "../spark";
import { derivedColumn, derivedDataOf } from "./derived-data";
import { type Estimate, exact, ranged, total, unknown } from "./estimate";

/** What one column adds to a row. */
export interface Width {
  /** In memory, besides the eight bytes that every column has. */
  readonly extra: Estimate;
  /** Likely bytes in a compressed shuffle. */
  readonly compressed: number;
}

/** What joins have done to a column, as shares of the rows. */
export interface Thinning {
  /** The share that no outer join has padded with NULL. */
  readonly filled: number;
  /** The share that is neither padded nor repeated for a hot key. The rest compresses to nothing. */
  readonly varied: number;
  /** The side of the last join that has repeated its rows, and the share that it has. Its columns repeat together. */
  readonly repeated?: { readonly side: Plan; readonly share: number };
}

export const FULL: Thinning = { filled: 1, varied: 1 };

export const SLOT_BYTES = 8;
const NOTHING = exact(0);
const VARIABLE = new Set(["string", "binary", "array", "map", "struct", "variant", "unknown", "rest"]);

export const hasVariableLength = (type: DataType): boolean => VARIABLE.has(type.kind);

export const padded = (length: number): number => Math.ceil(length / SLOT_BYTES) * SLOT_BYTES;

// The compressed sizes follow measurements with lz4. A value costs nothing where it is that of the row which lz4 is
// copying. Otherwise it costs a new reference to earlier bytes, and those of its own bytes that have not been seen lately.
export const LEAST_BYTES = 0.1;
const REFERENCE_BYTES = 3.4;
/** What each tenfold rarity adds, up to the cost of a number that is new in every row. */
const BYTES_PER_DIGIT = 0.37;
const NEW_NUMBER_BYTES = 5;
const NEW_FRACTION_BYTES = 9;
/** A string may break the copy twice: at its length, and at its text. */
const REPEATED_TEXT_BYTES = 1.7;
/** A value that one row in this many has, or more, repeats within each compressed block. */
const FEW_VALUES = 1000;

/** The cost of a value that one row in `count` has. `fresh` is what it costs where it does not repeat. */
function valueBytes(count: number, fresh: number, extra = 0): number {
  if (count > FEW_VALUES) return fresh;
  return (1 - 1 / count) * (REFERENCE_BYTES + BYTES_PER_DIGIT * Math.log10(count) + extra);
}

/** The mean of `bytesOf` over a column's hot values, its NULLs and its other values. */
function meanBytes(
  { distinct = Infinity, hot = [], nulls }: Partial<ColumnStats>,
  rows: number | undefined,
  bytesOf: (count: number) => number,
): number {
  const portions = rows ? [...hot.map(({ portion }) => portion), ...(nulls ? [nulls] : [])] : [];
  const shares = portions.map((portion) => Math.min(1, portionRows(portion, rows ?? 1) / (rows ?? 1)));
  const rest = 1 - total(shares, (share) => share);
  const others = rest > 0 ? rest * bytesOf(Math.max(1, distinct - hot.length) / rest) : 0;
  const listed = total(shares, (share) => (share > 0 ? share * bytesOf(1 / share) : 0));
  // A NULL has a bit at the start of the row as well, which breaks the copy where the two rows differ in it.
  const absent = (nulls && rows && shares.at(-1)) || 0;
  return Math.max(LEAST_BYTES, others + listed + 2 * absent * (1 - absent) * REFERENCE_BYTES);
}

export function fixedWidth(type: DataType, stats: Partial<ColumnStats>, rows?: number): Width {
  const isWide = type.kind === "decimal" && type.precision > 18;
  const fresh = type.kind === "double" || isWide ? NEW_FRACTION_BYTES : NEW_NUMBER_BYTES;
  const counted = type.kind === "boolean" ? { distinct: 2, ...stats } : stats;
  const compressed = meanBytes(counted, rows, (count) => valueBytes(count, fresh));
  return { extra: isWide ? exact(16) : NOTHING, compressed };
}

/** A shuffle keeps a string's offset and length, which files do without. */
const STRING_OVERHEAD = 4;
const MIN_REPEATS = 10;
const USUAL_LENGTH = 16;
const LONG_TEXT = 200;

interface Column {
  readonly type: DataType;
  readonly stats: Partial<ColumnStats>;
}

/** The mean length in memory: hot values by their own, and NULLs with none. */
function paddedLength({ avgLength = 0, hot = [], nulls }: Partial<ColumnStats>, rows: number): number {
  const share = (portion: typeof nulls): number => (portion && rows > 0 ? portionRows(portion, rows) / rows : 0);
  const named = concatMap(hot, ({ value, portion }) =>
    typeof value === "string" ? { length: value.length, share: share(portion) } : [],
  );
  const present = 1 - share(nulls);
  const others = present - total(named, (it) => it.share);
  const otherLength = (avgLength * present - total(named, (it) => it.length * it.share)) / others;
  return (
    total(named, (it) => padded(it.length) * it.share) +
    (others > 1e-6 ? padded(Math.max(0, otherLength - 0.05)) * others : 0)
  );
}

const repeats = ({ stats }: Column): boolean => (stats.distinct ?? Infinity) <= FEW_VALUES;

/** What the size of a table's files says about its columns of varying length. */
interface Evidence {
  readonly isText: boolean;
  /** How far the strings of a stated length compress. */
  readonly ratio: number;
  /** The file bytes of a row that are left for the columns of no stated length. */
  readonly unexplained: number | undefined;
  /** How many such columns are listed. */
  readonly unstated: number;
}

function fileEvidence(table: TableStats, isText: boolean): Evidence {
  const columns = table.columns.map((stats): Column => ({ type: stats.type ?? UNKNOWN, stats }));
  const fixed = columns.filter(({ type }) => !hasVariableLength(type));
  const perRow = table.bytes !== undefined && table.rows ? Number(table.bytes) / table.rows : undefined;
  const left =
    perRow && Math.max(0, perRow - total(fixed, ({ stats }) => ((stats.distinct ?? Infinity) > 256 ? 4 : 1)));
  const statedLength = total(columns, (column) => (repeats(column) ? 0 : (column.stats.avgLength ?? 0)));
  const unstated = columns.filter(({ type, stats }) => hasVariableLength(type) && stats.avgLength === undefined).length;
  const isWhole = unstated === 0 && !table.partial;
  const ratio =
    left === undefined || isText ? 0.5 : Math.max(0.1, Math.min(isWhole ? 1 : 0.5, left / statedLength || 0));
  const unexplained = left === undefined ? undefined : Math.max(0, left - statedLength * (isText ? 1 : ratio));
  return { isText, ratio, unexplained, unstated };
}

const textEvidence = memoize((table: TableStats) => fileEvidence(table, true));
const binaryEvidence = memoize((table: TableStats) => fileEvidence(table, false));

const guessed = (low: number, length: number, high: number, { table }: Scan, guess: Phrase): Width => ({
  extra: ranged(low, length, high, [
    assumed("size", phrase`the columns of ${code(table)} without an ${code("avgLength")} ${guess}`),
  ]),
  compressed: length / 2 + STRING_OVERHEAD,
});

function byFiles(fileBytes: number, scan: Scan, { isText }: Evidence): Width {
  const length = fileBytes * (isText ? 1 : 2);
  const guess = phrase`are about ${isText ? "as" : "twice as"} large in memory as in its files`;
  return guessed(length / 2, Math.max(SLOT_BYTES, length), Math.max(LONG_TEXT / 4, length * 3), scan, guess);
}

const lacking = ({ table, origin }: Scan, field: "table" | "bytes"): Width => ({
  extra: unknown([{ kind: "statistic", table, field, origin }]),
  compressed: 0,
});

export function scannedWidth(column: Attribute, scan: Scan, table: TableStats | undefined): Width {
  const derived = derivedDataOf(table);
  const carried = derived && derivedColumn(derived, column.type.kind === "rest" ? undefined : column.name)?.width;
  const width = carried && hasVariableLength(column.type) ? carried : storedWidth(column, scan, table);
  // A partition column has one value in all of a file.
  const repeatsInFiles = table?.partitionedBy?.some((name) => name.toLowerCase() === column.name.toLowerCase());
  return repeatsInFiles ? { ...width, compressed: LEAST_BYTES } : width;
}

function storedWidth({ name, type }: Attribute, scan: Scan, table: TableStats | undefined): Width {
  const stats: Partial<ColumnStats> = (table && statsByName(table).get(name.toLowerCase())) ?? {};
  if (!hasVariableLength(type)) return fixedWidth(type, stats, table?.rows);
  if (!table) return lacking(scan, "table");
  const evidence = tableFormat(scan.format).isText ? textEvidence(table) : binaryEvidence(table);
  const { ratio, unexplained, unstated } = evidence;
  // Rows that are a lower bound tell nothing of a row's size, and a straggler on them must hold at any width.
  const isBounded = table.rows === undefined && table.atLeast?.rows !== undefined;
  if (type.kind === "rest" && !isBounded)
    return unexplained === undefined ? lacking(scan, "bytes") : byFiles(unexplained, scan, evidence);
  if (stats.avgLength !== undefined) {
    const { rows = 0 } = table;
    const length = paddedLength(stats, rows);
    const fresh = stats.avgLength * ratio + Math.min(STRING_OVERHEAD, 1 + STRING_OVERHEAD * (1 - ratio));
    // In a small table, a value that is one of few may still be in no other row.
    const bytesOf = (count: number): number =>
      rows > count * MIN_REPEATS ? valueBytes(count, fresh, REPEATED_TEXT_BYTES) : fresh;
    const compressed = meanBytes(stats, rows, bytesOf);
    return { extra: ranged(length * 0.9, length, length + SLOT_BYTES / 2), compressed };
  }
  const isOpen = scan.columns.some((column) => column.type.kind === "rest");
  if (unexplained !== undefined && !isOpen && unstated > 0) return byFiles(unexplained / unstated, scan, evidence);
  return guessed(0, isKnown(type) ? USUAL_LENGTH : SLOT_BYTES, LONG_TEXT, scan, phrase`are short`);
}
