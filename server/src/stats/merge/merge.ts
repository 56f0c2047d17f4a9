import { normalName, oneNameEach, type TableStats } from "@joinlens/engine/catalog";
import type { Config } from "../../config/config";
import { applyPatch } from "../../config/edit/apply-patch";
import { BLANK, entriesOf, map, REMOVED } from "../../config/edit/patch";
import { CONFIG } from "../../config/fields";
import { parseYaml } from "../../config/parse-yaml";
import { readConfig } from "../../config/read-config";
import { quote } from "../../config/shapes";
import { type MapNode, YamlError, type YamlNode } from "../../config/yaml-node";
import type { Problem } from "../../documents/document";
import { positionOf } from "../../documents/mapping";
import { withoutByteOrderMark } from "../../documents/saved-text";
import { type MeasuredTable, type Measurement, RefusedStatistics } from "../measurement";
import { describeChanges, summaryOf, type TableChange } from "./describe-changes";
import { sparkPatch } from "./spark-patch";
import { renewsAll, tablePatch } from "./table-patch";

export interface Merged {
  readonly text: string;
  /** What changed, a line each. */
  readonly changes: readonly string[];
  readonly notes: readonly string[];
}

const lineOf = ({ span }: Problem): string => (span ? ` on line ${positionOf(span.unit, span.start).line}` : "");

/** The config's new text. Throws `RefusedStatistics` where the old one cannot be read or edited. */
export function editConfig(config: Config, patch: MapNode): ReturnType<typeof applyPatch> {
  const fatal = config.problems.find((problem) => problem.fatal);
  if (fatal) throw new RefusedStatistics(`Mend the config first${lineOf(fatal)}. ${fatal.message}`);
  try {
    return applyPatch(config.text, patch);
  } catch (error) {
    if (!(error instanceof YamlError)) throw error;
    throw new RefusedStatistics(`The config cannot take these statistics. ${error.message}`);
  }
}

const lowerNames = (columns: readonly { name: string }[]): string[] => columns.map(({ name }) => name.toLowerCase());

function isOutOfOrder(table: MeasuredTable, old: TableStats): boolean {
  const positions = new Map(lowerNames(table.columns).map((name, index) => [name, index]));
  const order = lowerNames(old.columns).flatMap((name) => positions.get(name) ?? []);
  return order.some((position, index) => position < (order[index - 1] ?? 0));
}

/** The user's own columns stay as they are, but a list that differs from the table misleads. */
function schemaNotes(table: MeasuredTable, old: TableStats | undefined): string[] {
  if (!table.wholeSchema || !old) return [];
  const names = new Set(lowerNames(table.columns));
  const gone = old.columns.filter(({ name }) => !names.has(name.toLowerCase())).map(({ name }) => quote(name));
  return [
    ...(gone.length > 0 ? [`${table.key}: the config lists ${gone.join(", ")}, which the table lacks.`] : []),
    ...(isOutOfOrder(table, old)
      ? [`${table.key}: the config lists its columns in another order than the table has them.`]
      : []),
  ];
}

const histogramNotes = ({ key, histograms = [] }: MeasuredTable): string[] =>
  histograms.flatMap(({ columns, error }) =>
    error
      ? `${key}: ${quote(columns.join("/"))} is very uneven. The rows of a range of it can be out by ${Math.round(error * 100)}%.`
      : [],
  );

/** Each table once, under the key of the entry that the config has for it in any spelling. */
function withEntries(measured: readonly MeasuredTable[], listed: readonly TableStats[]) {
  const standsFor = oneNameEach([...listed, ...measured].map(({ key }) => key));
  const exact = new Map(listed.map((table) => [normalName(table.key), table]));
  const respelt = new Map(listed.toReversed().map((table) => [standsFor.get(table.key), table]));
  const byEntry = new Map<TableStats | string | undefined, { table: MeasuredTable; old: TableStats | undefined }>();
  for (const table of measured) {
    const old = exact.get(normalName(table.key)) ?? respelt.get(standsFor.get(table.key));
    byEntry.set(old ?? standsFor.get(table.key), { table: { ...table, key: old?.key ?? table.key }, old });
  }
  return [...byEntry.values()];
}

/** A first `tables` goes below all that the user has written, since it can run to thousands of lines. The blank only marks that place. */
function lastFieldBeforeTables({ text, contents, problems }: Config): Record<string, YamlNode> {
  if (contents.tables.length > 0 || problems.some(({ fatal }) => fatal)) return {};
  const fields = entriesOf(parseYaml(withoutByteOrderMark(text)), CONFIG.form);
  const last = [...fields].at(-1);
  const isBelowSpark = last && fields.has("spark") && last[0] !== "spark";
  return isBelowSpark && !fields.has("tables") ? { [last[1].key.text]: BLANK } : {};
}

/** Applies what an import has for Spark and for each table, and words what came of it. */
export function mergePatches(
  config: Config,
  spark: MapNode | undefined,
  tables: readonly TableChange[],
  notes: readonly string[],
): Merged {
  const entries = map(tables.map(({ key, patch }) => [key, patch] as const));
  const edited = editConfig(config, map({ spark, ...lastFieldBeforeTables(config), tables: entries }));
  const known = new Set(config.problems.map(({ message }) => message));
  const arisen = readConfig(config.path, edited.text).problems.filter(({ message }) => !known.has(message));
  return {
    text: edited.text,
    changes: describeChanges(edited.changes, tables),
    notes: [
      ...notes,
      ...(edited.aliasesWrittenOut > 0
        ? ["The aliases of a changed entry are written out, to keep their values."]
        : []),
      ...arisen.map((problem) => `Check the config${lineOf(problem)}. ${problem.message}`),
    ],
  };
}

/**
 * A run lists columns in the order in which it met them. A whole schema needs the table's own, so the columns that hold
 * only what a run gave make way for it.
 */
function withoutColumnsOfRuns(config: Config, measured: readonly MeasuredTable[]): Config {
  const removals = withEntries(measured, config.contents.tables).flatMap(({ table, old }) => {
    if (!old?.fromRun || !old.partial || !table.wholeSchema || !isOutOfOrder(table, old)) return [];
    const renewed = table.columns.filter((column) => renewsAll(column, old));
    return [[old.key, map({ columns: map(renewed.map(({ name }) => [name, REMOVED] as const)) })] as const];
  });
  return removals.length > 0
    ? readConfig(config.path, editConfig(config, map({ tables: map(removals) })).text)
    : config;
}

/** Merges a measurement into a config, whose text is empty where there is none yet. */
export function mergeMeasurement(before: Config, measurement: Measurement): Merged {
  const config = withoutColumnsOfRuns(before, measurement.tables);
  const tables = withEntries(measurement.tables, config.contents.tables);
  const changes = tables.map(({ table, old }) => ({
    key: table.key,
    old,
    patch: tablePatch(table, old),
    summary: summaryOf(table),
    columns: table.columns.map(({ name }) => name),
  }));
  return mergePatches(config, measurement.spark && sparkPatch(measurement.spark, config.contents.conf), changes, [
    ...measurement.notes,
    ...tables.flatMap(({ table, old }) => [...schemaNotes(table, old), ...histogramNotes(table)]),
  ]);
}
