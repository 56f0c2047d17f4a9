// The hot keys of a run that can be said of a table's column. A key is followed down from its shuffle to a scan, but
// not through a step that could repeat, merge or change its rows.
import type { Portion } from "@joinlens/engine/catalog";
import { isInteger, parseDataType } from "@joinlens/engine/spark";
import type {
  ExchangeOperator,
  JoinOperator,
  RunColumn,
  RunExpr,
  RunOperator,
  ScanOperator,
  SparkRun,
} from "../../runs";
import { type KeySpread, keySpreadOf } from "../../runs/hot-keys";
import { isNullCheck, type LearntTable, tablesOf } from "../../runs/tables";
import { columnOf, scansBeneath, sourceOf } from "../../runs/walk";

export interface ColumnSpread {
  readonly column: string;
  /** All the table's rows were shuffled, so the portions are shares. Otherwise they are the rows that were seen. */
  readonly isWhole: boolean;
  /** The largest first. It is empty where the column was seen to be even. */
  readonly hot: readonly Portion[];
  readonly nulls: Portion | undefined;
  /** A hot key is left out, as it may be NULL or a value. An inner join drops the one and gathers the other. */
  readonly hasDoubtfulKey: boolean;
}

const MAX_HOT_KEYS = 25;

interface Source {
  readonly scan: ScanOperator;
  readonly column: string;
  /** A filter or a join's condition has dropped its NULLs. */
  readonly hasNoNulls: boolean;
}

function rowsOut(operator: RunOperator | undefined): number | undefined {
  let counting = operator;
  while (counting && ["wrapper", "project", "sort", "shuffle-read"].includes(counting.kind))
    counting = counting.children[0];
  return counting?.metrics.shuffledRows ?? counting?.metrics.outputRows;
}

/**
 * The side with the scan, if the join passes its rows on at most once each and adds no NULLs to them. One that gives
 * exactly as many rows as it gets of that side is taken to have met one row with each.
 */
function keptSide(
  { type, children: [left, right], metrics }: JoinOperator,
  scan: ScanOperator,
): RunOperator | undefined {
  if (type === "left_semi" || type === "left_anti" || type === "existence") return left;
  const sides =
    type === "inner" ? [left, right] : type === "left_outer" ? [left] : type === "right_outer" ? [right] : [];
  const kept = sides.find((side) => side && scansBeneath(side).includes(scan));
  return metrics.outputRows !== undefined && metrics.outputRows === rowsOut(kept) ? kept : undefined;
}

/** These give each row of their input at most once. */
const PASSING: ReadonlySet<RunOperator["kind"]> = new Set([
  ...(["wrapper", "reuse", "cache", "exchange", "broadcast", "shuffle-read", "coalesce"] as const),
  ...(["project", "filter", "sort", "window", "python"] as const),
]);

/** The operators from an exchange down to the scan whose rows it shuffles, as far as none of them repeats a row. */
function pathDown(exchange: RunOperator, scan: ScanOperator): RunOperator[] {
  const path: RunOperator[] = [];
  for (let next: RunOperator | undefined = exchange; next; ) {
    path.push(next);
    next = next.kind === "join" ? keptSide(next, scan) : PASSING.has(next.kind) ? next.children[0] : undefined;
  }
  return path;
}

function keySource(exchange: ExchangeOperator, key: RunExpr): Source | undefined {
  const keyColumn = columnOf(key);
  const { scan, column } = (keyColumn && sourceOf(exchange, keyColumn)) ?? {};
  if (!scan || column?.name === undefined) return undefined;
  const path = pathDown(exchange, scan);
  if (path.at(-1) !== scan) return undefined;
  const isKey = ({ name }: RunColumn): boolean => name === column.name || name === keyColumn?.name;
  // A join widens an integer, which keeps its values apart. Any other cast may merge them, as of a time to its day.
  const definitions = path.flatMap((it) => (it.kind === "project" ? it.columns : []));
  const exprs = [key, ...definitions.flatMap((defined) => (isKey(defined.column) ? defined.expr : []))];
  const stored = parseDataType(column.type ?? "");
  if (exprs.some(({ functions }) => functions.length > 0) && !(stored && isInteger(stored))) return undefined;
  const tests = [...scan.partitionFilters, ...path.flatMap((it) => (it.kind === "filter" ? it.condition : []))];
  const hasNoNulls = [...tests, ...scan.dataFilters].some((test) => isNullCheck(test) && test.columns.some(isKey));
  return { scan, column: column.name, hasNoNulls };
}

/** Each column of a composite key has a value in at least the rows of the hottest key. Any other may share that value. */
function partSpread({ hot: [hottest] }: KeySpread, { column, hasNoNulls }: Source): ColumnSpread {
  const hot = hottest && hasNoNulls ? [{ rows: hottest.rows }] : [];
  return { column, isWhole: false, hot, nulls: undefined, hasDoubtfulKey: !!hottest && !hasNoNulls };
}

function columnSpread(keys: KeySpread, source: Source, table: LearntTable): ColumnSpread {
  const { rows, hot, exchange } = keys;
  if (exchange.keys.length > 1) return partSpread(keys, source);
  const isWhole = rows === table.rows && table.scans.get(source.scan)?.mayGiveAll === true;
  const portionOf = (key: { rows: number }): Portion => (isWhole ? { share: key.rows / rows } : { rows: key.rows });
  const values = hot.filter(({ isWhereNullsLand }) => source.hasNoNulls || isWhereNullsLand === false);
  const nulls = hot.find((key) => !values.includes(key) && key.isWhereNullsLand);
  return {
    column: source.column,
    isWhole,
    hot: values.slice(0, MAX_HOT_KEYS).map(portionOf),
    nulls: nulls && portionOf(nulls),
    hasDoubtfulKey: values.length + (nulls ? 1 : 0) < hot.length,
  };
}

/** Of two shuffles by one column, the one that tells more. */
function rankOf({ isWhole, hot, nulls, hasDoubtfulKey }: ColumnSpread, { rows }: KeySpread): number {
  const isTold = hot.length > 0 || nulls !== undefined || (isWhole && !hasDoubtfulKey);
  return (Number(isTold) * 4 + Number(isWhole) * 2 + Number(!hasDoubtfulKey)) * 2 ** 48 + rows;
}

/** How the shuffled columns of each table are spread, as far as the run shows. */
export function columnSpreadsOf(run: SparkRun): Map<LearntTable, ColumnSpread[]> {
  const tables = new Map(tablesOf(run).flatMap((table) => [...table.scans.keys()].map((scan) => [scan, table])));
  const best = new Map<LearntTable, Map<string, { spread: ColumnSpread; rank: number }>>();
  for (const stage of run.executions.flatMap(({ stages }) => stages)) {
    for (const input of stage.inputs) {
      const keys = keySpreadOf(stage, input);
      if (!keys || keys.verdict === "unknown") continue;
      for (const source of keys.exchange.keys.flatMap((key) => keySource(keys.exchange, key) ?? [])) {
        const table = tables.get(source.scan);
        if (!table) continue;
        const spread = columnSpread(keys, source, table);
        const [rank, name] = [rankOf(spread, keys), spread.column.toLowerCase()];
        const columns = best.get(table) ?? new Map();
        if (rank > (columns.get(name)?.rank ?? 0)) best.set(table, columns.set(name, { spread, rank }));
      }
    }
  }
  return new Map([...best].map(([table, columns]) => [table, [...columns.values()].map(({ spread }) => spread)]));
}
