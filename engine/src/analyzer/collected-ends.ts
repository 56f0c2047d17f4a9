// A job often asks a table for its latest day, and filters by the answer. The statistics hold that answer.
import { code, listOf, type Phrase, phrase } from "../base";
import { columnStats, isPartitionColumn, seriesOf, type TableStats } from "../catalog";
import { type Expr, evaluate, isCall, literal, mapOperands, operatorsOf, outputOf } from "../logical";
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
  const known = new Map<number, Scalar | undefined>();
  const read = new Set<string>();
  const withEnds = (expr: Expr): Expr => {
    const [column] = isCall(expr, "max") || isCall(expr, "min") ? expr.args : [];
    const name = column?.kind === "attribute" ? stored.get(column.id) : undefined;
    const value = name === undefined ? undefined : endOf(table, name, isCall(expr, "max") ? "max" : "min");
    if (value === undefined) return mapOperands(expr, withEnds);
    read.add(`${scan.table}.${name}`);
    return literal(value, expr.type);
  };
  for (const step of steps) {
    if (step.kind === "alias") continue;
    if (step.kind !== "project" && (step.kind !== "aggregate" || step.groupBy.length > 0)) return undefined;
    for (const { attribute, expr } of step.columns) {
      const value = step.kind === "aggregate" ? withEnds(expr) : expr;
      known.set(
        attribute.id,
        evaluate(value, ({ id }) => known.get(id)),
      );
    }
  }
  if (read.size === 0) return undefined;
  return {
    fields: outputOf(frame.plan).map(({ id, name, type }) => ({ name, type, value: known.get(id) })),
    assumption: phrase`the range of ${listOf([...read].map(code))} is as it was measured`,
  };
}

function isChain({ inputs }: Frame, room = MAX_OPERATORS): boolean {
  const [input, another] = inputs;
  return !input || (!another && room > 0 && isChain(input.frame, room - 1));
}
