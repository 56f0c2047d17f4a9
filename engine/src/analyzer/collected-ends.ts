// The row that a job fetches of a table's ends, as in `t.agg(F.max("day")).first()`.
import { code, listOf, type Phrase, phrase } from "../base";
import { columnStats, isPartitionColumn, seriesOf, type TableStats } from "../catalog";
import { operatorsOf, outputOf, valuesFromEnds } from "../logical";
import type { DataType, Scalar } from "../spark";
import { type Frame, isOpen } from "./frame";

/** Such a query is short, and a longer one is not searched. */
const MAX_OPERATORS = 8;

export interface CollectedRow {
  readonly fields: readonly { readonly name: string; readonly type: DataType; readonly value: Scalar | undefined }[];
  readonly assumption: Phrase;
}

/** The range of another column is rounded, or may be. */
function endOf(table: TableStats, name: string, end: "min" | "max"): Scalar | undefined {
  const column = columnStats(table, name);
  const histogram = table.histograms?.find(({ columns }) => columns.join().toLowerCase() === name.toLowerCase());
  const series = histogram && !column?.hot?.length ? seriesOf(table, histogram) : undefined;
  if (series) return series.points.at(end === "max" ? -1 : 0)?.values[0];
  return isPartitionColumn(table, name) ? column?.[end] : undefined;
}

/** The one row of a query such as `SELECT max(day) - 7 FROM t`, if it reads only the ends of a whole table's columns. */
export function collectedEnds(frame: Frame): CollectedRow | undefined {
  if (isOpen(frame) || frame.columns.length > MAX_OPERATORS || !isChain(frame)) return undefined;
  const [scan, ...steps] = operatorsOf(frame.plan);
  const table = scan?.kind === "scan" && !scan.streaming ? frame.session.environment.stats?.(scan.table) : undefined;
  if (!table || scan?.kind !== "scan") return undefined;
  const stored = new Map(scan.columns.map(({ id, name }) => [id, name]));
  const read = new Set<string>();
  const known = valuesFromEnds(steps, ({ id }, end) => {
    const name = stored.get(id);
    const value = name === undefined ? undefined : endOf(table, name, end);
    if (value !== undefined) read.add(`${scan.table}.${name}`);
    return value;
  });
  if (!known || read.size === 0) return undefined;
  return {
    fields: outputOf(frame.plan).map(({ id, name, type }) => ({ name, type, value: known.get(id) })),
    assumption: phrase`the range of ${listOf([...read].map(code))} is as it was measured`,
  };
}

function isChain({ inputs }: Frame, room = MAX_OPERATORS): boolean {
  const [input, another] = inputs;
  return !input || (!another && room > 0 && isChain(input.frame, room - 1));
}
