// The config as it must have been for a run to happen: with the run's version, its settings and what its scans show.
import { memoize } from "@joinlens/engine/base";
import {
  Catalog,
  type CatalogContents,
  columnStats,
  grownTable,
  modelledVersion,
  partitionsOf,
  SIZE_FIELDS,
  type TableSize,
  type TableStats,
  tableId,
} from "@joinlens/engine/catalog";
import { isSettingKey } from "@joinlens/engine/spark";
import type { RunOperator } from "./plan";
import type { Execution, SparkRun } from "./run";
import { type LearntTable, tablesOf } from "./tables";

const operatorsOf = ({ plan }: Execution): readonly RunOperator[] => plan?.operators ?? [];

const movesRows = (execution: Execution): boolean =>
  operatorsOf(execution).some(({ kind }) => kind === "exchange" || kind === "join");

/**
 * What the job's code had set throughout. A setting that it changes between two queries is left to the code, which is
 * analysed with its own `conf.set`. A query with no join and no shuffle may come before any of that.
 */
function jobSettings({ executions }: SparkRun): Map<string, string> {
  const [first, ...others] = executions.filter(movesRows);
  return new Map(
    [...(first?.conf ?? [])].filter(([key, value]) => others.every(({ conf }) => conf.get(key) === value)),
  );
}

export function ranWithoutAqe({ executions }: SparkRun): boolean {
  const operators = executions.flatMap(operatorsOf);
  return (
    operators.some(({ kind }) => kind === "exchange") && !operators.some(({ name }) => name === "AdaptiveSparkPlan")
  );
}

/** The settings that show in the plans. A pasted plan lists none, and a log lists no default of its version or vendor. */
function shownSettings(run: SparkRun): Map<string, string> {
  const exchanges = run.executions.flatMap(operatorsOf).filter((operator) => operator.kind === "exchange");
  const required = exchanges.filter(({ cause, partitioning }) => cause === "requirement" && partitioning === "hash");
  const [partitions, another] = new Set(required.map((exchange) => exchange.partitions));
  const shown = new Map<string, string>();
  if (run.source === "plan" && partitions && !another) shown.set("spark.sql.shuffle.partitions", String(partitions));
  if (ranWithoutAqe(run)) shown.set("spark.sql.adaptive.enabled", "false");
  if (run.cores) shown.set("spark.default.parallelism", String(run.cores));
  return shown;
}

function settingsWith(conf: CatalogContents["conf"], run: SparkRun): Map<string, string> {
  // What a log does not list had its default. Only a vendor's defaults may differ from Spark's, as the config may say.
  const listsAll = run.source === "event-log" && run.spark !== undefined && run.platform === undefined;
  const kept = [...conf].filter(([key]) => !listsAll || !isSettingKey(key));
  return new Map([...kept, ...shownSettings(run), ...run.conf, ...jobSettings(run)]);
}

/** A table's key in a config. Code names neither the metastore's catalog, nor the name node of its cluster. */
export const keyOf = ({ name }: LearntTable): string =>
  name.replace(/^hive_metastore\.(?=.*\.)|^hdfs:\/\/[^/]*(?=\/)/, "");

/** A warehouse keeps `shop.events` in `shop.db/events`. */
function catalogNameAt(path: string): string[] {
  const [, database, table] = /\/(\w+)\.db\/(\w+)\/?$/.exec(path) ?? [];
  return table ? [`${database}.${table}`] : [];
}

function aliasesOf({ name, access, location, hasPartScans }: LearntTable): string[] {
  if (access !== "path") return location ? [name, location] : [name];
  return [name, ...(hasPartScans ? [partitionsOf(name)] : []), ...catalogNameAt(name)];
}

/** The config's entry for a table of the run, under its key or one of its `aliases`. */
export function entryFor(table: LearntTable, aliases: readonly string[], config: Catalog): TableStats | undefined {
  const found = [keyOf(table), ...aliases].flatMap((name) => config.findTable(name, undefined) ?? []);
  const sure = found.find(({ assumption }) => !assumption);
  // `main.shop.events` is `shop.events`, but `events` alone may be any database's.
  const likely = found.find(({ key }) => table.access === "catalog" && [key, table.name].every(hasDatabase));
  const { key } = sure ?? likely ?? {};
  return key === undefined ? undefined : config.stats(key);
}

/** One that only picks all the files of a folder is that folder. */
export const isGlob = (key: string): boolean => tableId(key).includes("*");

const hasDatabase = (name: string): boolean => tableId(name).includes(".");

type Sizes = TableSize & { readonly atLeast: TableSize };

/** A whole figure is what this run met. A bound says more than the config only where it is the larger. */
function sizesWith(stated: TableStats, learnt: Sizes): Sizes {
  const [whole, atLeast]: [Record<string, unknown>, Record<string, unknown>] = [{}, {}];
  for (const field of SIZE_FIELDS) {
    const [own, bound = 0] = [stated[field], learnt.atLeast[field]];
    whole[field] = learnt[field] ?? (own !== undefined && own >= bound ? own : undefined);
    const better = (stated.atLeast?.[field] ?? 0) > bound ? stated : learnt;
    if (whole[field] === undefined) atLeast[field] = better.atLeast?.[field];
  }
  return { ...whole, atLeast };
}

function tableWith(stated: TableStats, learnt: LearntTable): TableStats {
  // No one size holds for all the scans of a table that was written in between. Its writer's code tells more.
  const sizes = sizesWith(stated, learnt.isRewritten ? { atLeast: {} } : learnt);
  const rows = sizes.rows ?? sizes.atLeast.rows;
  const grown = rows && stated.rows ? grownTable(stated, rows / stated.rows) : stated;
  const added = learnt.columns.filter(({ name }) => !columnStats(stated, name));
  const typeOf = (name: string) => learnt.columns.find((it) => it.name.toLowerCase() === name.toLowerCase())?.type;
  return {
    ...grown,
    ...sizes,
    aliases: [...(stated.aliases ?? []), ...aliasesOf(learnt)],
    // Delta's scan is one of Parquet files, and not every plan shows whose they are.
    format: (learnt.format === "parquet" ? undefined : learnt.format) ?? stated.format,
    partial: added.length > 0 || stated.columns.length === 0 || stated.partial,
    listsAllRead: learnt.columns.length > 0,
    partitionedBy: stated.partitionedBy ?? (learnt.partitionedBy.length > 0 ? learnt.partitionedBy : undefined),
    columns: [...grown.columns.map((column) => ({ ...column, type: column.type ?? typeOf(column.name) })), ...added],
  };
}

function tablesWith(contents: CatalogContents, run: SparkRun): TableStats[] {
  const config = new Catalog(contents);
  const tables = new Map(contents.tables.map((table) => [table.key, table]));
  for (const learnt of tablesOf(run)) {
    const stated = entryFor(learnt, aliasesOf(learnt), config);
    // A glob's entry stands for many tables, so the run's one gets a copy.
    const key = stated && !isGlob(stated.key) ? stated.key : keyOf(learnt);
    tables.set(key, tableWith(tables.get(key) ?? { columns: [], ...stated, key }, learnt));
  }
  return [...tables.values()];
}

const contentsUnder = memoize((run: SparkRun) =>
  memoize(
    (contents: CatalogContents): CatalogContents => ({
      ...contents,
      ...(run.spark === undefined ? {} : modelledVersion(run.spark)),
      conf: settingsWith(contents.conf, run),
      tables: tablesWith(contents, run),
      // Statistics describe the day on which they were measured, so the run's day is only for want of that.
      today: new Catalog(contents).today ? contents.today : run.date,
    }),
  ),
);

/** A config's contents with the run's version, settings and tables. Equal arguments give the same object. */
export const contentsWithRun = (contents: CatalogContents, run: SparkRun): CatalogContents =>
  contentsUnder(run)(contents);
