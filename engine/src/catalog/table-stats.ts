import { equalData, type Missing, memoize, type Origin } from "../base";
import type { DataType, KnownValue, Scalar } from "../spark";

/** A number of rows, or a share of the table's rows from 0 to 1. */
export type Portion = { readonly rows: number } | { readonly share: number };

export interface HotValue {
  /** Of the column's type where that is declared. Absent where only the share is known. */
  readonly value: Exclude<KnownValue, null> | undefined;
  readonly portion: Portion;
}

/** What a test such as `LIKE 'a%'` keeps of a column of text. */
export interface PatternStats {
  /** That of the `TextPattern`. */
  readonly hash: number;
  /** The hashes of the hashed hot values that match. */
  readonly hot: readonly number[];
  /** The share that matches, of the rows that are neither NULL nor hot. */
  readonly others: number;
}

/** What is absent is unknown, never zero. */
export interface ColumnStats {
  readonly name: string;
  readonly type?: DataType;
  /** Not counting NULL. */
  readonly distinct?: number;
  readonly nulls?: Portion;
  readonly min?: Exclude<Scalar, null>;
  readonly max?: Exclude<Scalar, null>;
  /** An empty list states that the column is even. */
  readonly hot?: readonly HotValue[];
  readonly patterns?: readonly PatternStats[];
  readonly avgLength?: number;
}

/** One value, or a run of neighbouring values that are taken to be equally frequent. Both ends belong to it. */
export interface Bucket {
  readonly from: Exclude<Scalar, null>;
  readonly to: Exclude<Scalar, null>;
  readonly distinct?: number;
  readonly rows: number;
  readonly files?: number;
}

/** The rows along an ordered column, without its NULLs and hot values. The buckets count only in proportion to each other. */
export interface Histogram {
  /** Several spell a date together, and their values are then joined: `2024/6/28`. */
  readonly columns: readonly string[];
  /** In ascending order. */
  readonly buckets: readonly Bucket[];
}

export interface TableSize {
  readonly rows?: number;
  /** The size of its files. */
  readonly bytes?: bigint;
  readonly files?: number;
}

export const SIZE_FIELDS = ["rows", "bytes", "files"] as const;

export interface TableStats extends TableSize {
  readonly key: string;
  /** Other names under which a run read it, such as its folder. */
  readonly aliases?: readonly string[];
  /** Lower bounds, as from a scan that was filtered or pruned. Each counts only where the figure itself is absent. */
  readonly atLeast?: TableSize;
  readonly format?: string;
  /** `false` where Spark's catalog holds no size for it. */
  readonly analyzed?: boolean;
  readonly partial?: boolean;
  /** Its columns hold all that a run read of it, so a name that they lack is likely another table's. */
  readonly listsAllRead?: boolean;
  readonly partitionedBy?: readonly string[];
  readonly bucketedBy?: { readonly columns: readonly string[]; readonly buckets: number };
  readonly primaryKey?: readonly string[];
  readonly columns: readonly ColumnStats[];
  readonly histograms?: readonly Histogram[];
  /** The day on which the figures were taken, and the share of the rows that was read if not all. */
  readonly measured?: { readonly date?: string; readonly sample?: number };
  /** Set where a run's log or plan gave some of the entry. A figure is the run's as long as it equals the one here. */
  readonly fromRun?: RunRecord;
}

export interface RunRecord extends TableSize {
  readonly date?: string;
  /** The first hot key of each column, or no rows for an even one, by the column's name in lower case. */
  readonly hot?: ReadonlyMap<string, Portion>;
  readonly nulls?: ReadonlyMap<string, Portion>;
}

/** Whether a column's hot keys are still as a run gave them, which is with no values. */
export function isHotFromRun({ fromRun }: TableStats, { name, hot }: ColumnStats): boolean {
  const recorded = fromRun?.hot?.get(name.toLowerCase());
  return !!hot && equalData(recorded, hot[0]?.portion ?? { rows: 0 }) && hot.every(({ value }) => value === undefined);
}

/** A table's rows, or else the least that it is known to have. */
export const rowsAtLeast = (table: TableStats | undefined): number | undefined => table?.rows ?? table?.atLeast?.rows;

export const bytesAtLeast = (table: TableStats | undefined): bigint | undefined =>
  table?.bytes ?? table?.atLeast?.bytes;

/** What would replace a table's lower bounds. */
export const boundedFigures = (table: TableStats | undefined, origin: Origin): Missing[] =>
  (["rows", "bytes"] as const).flatMap((field) =>
    table?.atLeast?.[field] !== undefined && table[field] === undefined
      ? { kind: "statistic", table: table.key, field, origin }
      : [],
  );

export const columnStats = (table: TableStats | undefined, name: string): ColumnStats | undefined =>
  table?.columns.find((column) => column.name.toLowerCase() === name.toLowerCase());

/** A table's columns by their names in lower case. */
export const statsByName = memoize(
  (table: TableStats): ReadonlyMap<string, ColumnStats> =>
    new Map(table.columns.map((column) => [column.name.toLowerCase(), column])),
);

export const portionRows = (portion: Portion, tableRows: number): number =>
  "rows" in portion ? portion.rows : portion.share * tableRows;
