// Merges what a run tells into a config. It adds and renews, and replaces nothing that was measured or typed.
import { formatBytes, formatRows } from "@joinlens/engine/base";
import { Catalog, type CatalogContents, type TableStats, tableId } from "@joinlens/engine/catalog";
import { isSettingKey, nearestProfile, PROFILES } from "@joinlens/engine/spark";
import type { Config } from "../../config/config";
import { map } from "../../config/edit/patch";
import { quote } from "../../config/shapes";
import type { MapNode } from "../../config/yaml-node";
import type { SparkRun } from "../../runs";
import { entryFor, isGlob, keyOf, ranWithoutAqe } from "../../runs/run-contents";
import { type LearntTable, tablesOf } from "../../runs/tables";
import { RefusedStatistics } from "../measurement";
import type { TableChange } from "../merge/describe-changes";
import { type Merged, mergePatches } from "../merge/merge";
import { differingSettings, sparkPatch } from "../merge/spark-patch";
import { type ColumnSpread, columnSpreadsOf } from "./column-spreads";
import { EntryPatch, hotText } from "./entry-patch";

const AQE = "spark.sql.adaptive.enabled";

/**
 * The version and the settings that the session started with, where the config states none. What the job's code set
 * belongs to that job, and is read from its code.
 */
function clusterOf(run: SparkRun, stated: CatalogContents): { spark?: MapNode; kept: string[] } {
  if (run.spark === undefined) return { kept: [] };
  const { profile, exact } = nearestProfile(run.spark);
  if (!stated.versionIsDefault && profile !== PROFILES[stated.version])
    return { kept: [`spark: kept the version and the settings. The run was on another Spark, ${run.spark}.`] };
  // AQE was off by default in versions older than those that are modelled.
  const isOffByDefault = !exact && ranWithoutAqe(run) && run.executions.every(({ conf }) => !conf.has(AQE));
  const settings = new Map([...(isOffByDefault ? [[AQE, "false"] as const] : []), ...run.conf]);
  const spark = { version: run.spark, conf: new Map([...settings].filter(([key]) => !stated.conf.has(key))) };
  const contested = differingSettings({ ...spark, conf: run.conf }, stated.conf).filter(([key]) =>
    stated.conf.has(key),
  );
  const { entries } = sparkPatch(spark, stated.conf);
  const added = entries.filter(({ key }) => key.text !== "version" || stated.versionIsDefault);
  return {
    spark: added.length > 0 ? map(added.map(({ key, value }) => [key.text, value] as const)) : undefined,
    kept: contested.map(
      ([key, value]) => `${key}: kept ${stated.conf.get(key)}, which is stated. The run has ${value}.`,
    ),
  };
}

function jobSettingsNote({ executions, conf }: SparkRun): string[] {
  const set = executions.flatMap((execution) => [...execution.conf]);
  const keys = new Set(set.flatMap(([key, value]) => (isSettingKey(key) && conf.get(key) !== value ? key : [])));
  return keys.size > 0 ? [`Left to the job's code, which sets them: ${[...keys].join(", ")}.`] : [];
}

function summaryOf({ rows, bytes, atLeast, columns }: LearntTable, spreads: readonly ColumnSpread[]): string {
  const parts = [
    rows === undefined ? atLeast.rows && `at least ${formatRows(atLeast.rows)}` : formatRows(rows),
    bytes === undefined ? atLeast.bytes && `at least ${formatBytes(atLeast.bytes)}` : formatBytes(bytes),
    columns.length > 0 && `${columns.length} of its columns`,
    ...spreads.map(({ column, hot, nulls }) => (hot.length > 0 || nulls) && `${hotText(hot, nulls)} in ${column}`),
  ];
  return parts.filter(Boolean).join(", ");
}

/** Each table under the key of its entry. Two tables never share one. */
function withEntries(tables: readonly LearntTable[], contents: CatalogContents) {
  const catalog = new Catalog(contents);
  const byId = new Map<string, { table: LearntTable; key: string; old: TableStats | undefined }>();
  for (const table of tables) {
    const found = entryFor(table, [table.name], catalog);
    const old = found && !byId.has(tableId(found.key)) ? found : undefined;
    const key = old?.key ?? keyOf(table);
    if (!byId.has(tableId(key))) byId.set(tableId(key), { table, key, old });
  }
  return [...byId.values()];
}

function notesOn(run: SparkRun, spreads: ReadonlyMap<LearntTable, readonly ColumnSpread[]>): string[] {
  const inexact = tablesOf(run).filter(({ isInexact }) => isInexact);
  const doubtful = [...spreads].flatMap(([table, columns]) =>
    columns.flatMap(({ column, hasDoubtfulKey }) => (hasDoubtfulKey ? `${keyOf(table)}: ${quote(column)}` : [])),
  );
  const lacking =
    run.source === "plan"
      ? "A plan has no rows, and sizes only in the `cost` mode."
      : "A log has no distinct counts, and no values of hot keys.";
  return [
    ...(run.source === "plan" ? [] : run.notes),
    ...jobSettingsNote(run),
    ...inexact.map((table) => `${keyOf(table)} is left out: the run names only a part of what that scan read.`),
    ...doubtful.map((column) => `${column} has a hot key that is left out, as it may be NULL or a value.`),
    `${lacking} The cell that \`joinlens stats script\` prints measures them.`,
  ];
}

/** Merges a run into a config, whose text is empty where there is none yet. */
export function mergeRun(config: Config, run: SparkRun): Merged {
  const named = tablesOf(run).filter(({ isInexact }) => !isInexact);
  if (named.length === 0 && run.spark === undefined)
    throw new RefusedStatistics(
      run.source === "plan" && tablesOf(run).length > 0
        ? 'The plan names its tables only in part. Print it with `explain("formatted")`, which gives a path whole.'
        : "This run names no table and no version of Spark.",
    );
  const spreads = columnSpreadsOf(run);
  const tables = withEntries(named, config.contents).map(({ table, key, old }): TableChange => {
    const own = spreads.get(table) ?? [];
    const change = { key, old, summary: summaryOf(table, own), columns: table.columns.map(({ name }) => name) };
    if (isGlob(key))
      return {
        ...change,
        patch: map({}),
        columns: [],
        kept: [`kept the entry, which covers more than ${keyOf(table)}.`],
      };
    const entry = new EntryPatch(table, own, old ?? { key, columns: [] }, run.date);
    return { ...change, patch: entry.node(), kept: entry.kept };
  });
  const { spark, kept } = clusterOf(run, config.contents);
  const merged = mergePatches(config, spark, tables, notesOn(run, spreads));
  return { ...merged, changes: [...kept, ...merged.changes] };
}
