// What a table's entry takes from a run. A run fills gaps and renews what an earlier run gave, which `fromRun` records.
// Whatever else the entry holds was measured or typed, and stays.
import { equalData, formatBytes, formatCount, formatRows, sameName } from "@joinlens/engine/base";
import {
  type ColumnStats,
  columnStats,
  isHotFromRun,
  type Portion,
  portionRows,
  SIZE_FIELDS,
  type TableSize,
  type TableStats,
} from "@joinlens/engine/catalog";
import { typeText } from "@joinlens/engine/spark";
import { list, map, REMOVED, word } from "../../config/edit/patch";
import { quote } from "../../config/shapes";
import type { MapNode, YamlNode } from "../../config/yaml-node";
import type { LearntTable } from "../../runs/tables";
import { portionNode } from "../merge/table-patch";
import type { ColumnSpread } from "./column-spreads";

type SizeField = keyof TableSize;
type Amount = number | bigint;
type Fields = Map<string, YamlNode | undefined>;

const shown = (field: SizeField, amount: Amount): string =>
  field === "bytes" ? formatBytes(amount) : formatCount(Number(amount));

const NO_ROWS: Portion = { rows: 0 };

const NOT_FROM_A_RUN = "which was measured or typed";
const FROM_A_LATER_RUN = "which a later run gave";

/** A map that would be left with no field goes as a whole. */
function fieldsPatch(fields: Fields, before: readonly string[]): YamlNode | undefined {
  const isLeft = (name: string): boolean => fields.get(name) !== REMOVED;
  if (fields.size === 0) return undefined;
  return [...before, ...fields.keys()].some(isLeft) ? map([...fields], true) : REMOVED;
}

export class EntryPatch {
  /** What the run tells otherwise, and why the entry stays as it is. A line each. */
  readonly kept: string[] = [];
  private readonly sizes: Fields = new Map();
  private readonly bounds: Fields = new Map();
  private readonly recorded = { sizes: new Map() as Fields, hot: new Map() as Fields, nulls: new Map() as Fields };
  private readonly columns = new Map<string, Record<string, YamlNode>>();
  private addsColumns = false;
  /** The run may replace what an earlier one gave. A pasted plan has no date, and so comes before any log. */
  private readonly isLatest: boolean;

  /** `old` is the entry so far, which is empty for a new table. */
  constructor(
    private readonly table: LearntTable,
    spreads: readonly ColumnSpread[],
    private readonly old: TableStats,
    private readonly date: string | undefined,
  ) {
    this.isLatest = (date ?? "") >= (old.fromRun?.date ?? "");
    for (const field of SIZE_FIELDS) this.takeSize(field);
    this.takeColumns();
    for (const spread of spreads) this.takeSpread(spread);
  }

  private keep(name: string, what: string, why: string, inRun: string): void {
    this.kept.push(`${name}: kept ${what}, ${why}. The run has ${inRun}.`);
  }

  private takeSize(field: SizeField): void {
    const { table, old, isLatest } = this;
    const [whole, stated, statedBound] = [table[field], old[field], old.atLeast?.[field]];
    const amount = whole ?? table.atLeast[field];
    if (amount === undefined) return;
    const keep = (what: string, why: string): void =>
      this.keep(field, what, why, `${whole === undefined ? "at least " : ""}${shown(field, amount)}`);
    if (stated !== undefined) {
      const isOurs = old.fromRun?.[field] === stated;
      if (whole === undefined && amount <= stated) keep(shown(field, stated), "which is a whole figure");
      else if (isOurs && isLatest) this.setSize(field, amount, whole !== undefined);
      else if (shown(field, amount) !== shown(field, stated))
        keep(shown(field, stated), isOurs ? FROM_A_LATER_RUN : NOT_FROM_A_RUN);
    } else if (statedBound === undefined || amount >= statedBound) this.setSize(field, amount, whole !== undefined);
    // The table has shrunk since the run that gave the bound.
    else if (whole !== undefined && old.fromRun?.date && (this.date ?? "") > old.fromRun.date)
      this.setSize(field, whole, true);
    else keep(`at least ${shown(field, statedBound)}`, "which is more");
  }

  private setSize(field: SizeField, amount: Amount, isWhole: boolean): void {
    const { old, sizes, bounds, recorded } = this;
    if (isWhole || old[field] !== undefined)
      for (const fields of [sizes, recorded.sizes]) fields.set(field, isWhole ? word(amount) : REMOVED);
    if (!isWhole || old.atLeast?.[field] !== undefined) bounds.set(field, isWhole ? REMOVED : word(amount));
  }

  private setColumn(name: string, fields: Record<string, YamlNode>): void {
    const listed = this.table.columns.find((column) => sameName(column.name, name))?.name ?? name;
    this.columns.set(listed, { ...this.columns.get(listed), ...fields });
  }

  private takeColumns(): void {
    const { table, old } = this;
    const isWholeSchema = old.columns.length > 0 && (old.partial === false || (!!old.measured && !old.partial));
    const unlisted = table.columns.filter(({ name }) => !columnStats(old, name));
    if (isWholeSchema && unlisted.length > 0)
      this.keep("columns", "the list", "which is whole", `${unlisted.map(({ name }) => quote(name)).join(", ")} too`);
    this.addsColumns = !isWholeSchema && unlisted.length > 0;
    for (const { name, type } of table.columns) {
      const stated = columnStats(old, name);
      // Values that were stated without a type may not fit this one.
      const isBare =
        stated && Object.entries(stated).every(([field, value]) => field === "name" || value === undefined);
      if (stated || this.addsColumns)
        this.setColumn(name, type && (!stated || isBare) ? { type: word(typeText(type)) } : {});
    }
  }

  /** The table's rows once the patch is applied, as far as a portion must fit into them. */
  private get rows(): number | undefined {
    const patched = this.sizes.get("rows");
    return patched === undefined ? this.old.rows : this.table.rows;
  }

  /** A count of rows is a lower bound, so it replaces only a smaller portion. */
  private improves(next: Portion | undefined, stated: Portion | undefined, isWhole: boolean): boolean {
    if (!stated || isWhole) return !stated || this.isLatest;
    const rows = this.rows ?? this.table.atLeast.rows ?? 0;
    return !!next && portionRows(next, rows) > portionRows(stated, rows) + 1;
  }

  private takeSpread({ column, isWhole, hot, nulls, hasDoubtfulKey }: ColumnSpread): void {
    const { old, rows = Infinity } = this;
    if (![...this.columns.keys()].some((name) => sameName(name, column))) return;
    const stated = columnStats(old, column) ?? { name: column };
    const seen = [...hot, nulls ?? []].flat().reduce((sum, it) => sum + ("rows" in it ? it.rows : 0), 0);
    const isContradicted = (old.primaryKey?.length === 1 && sameName(old.primaryKey[0] ?? "", column)) || seen > rows;
    if (isContradicted || (stated.hot && !isHotFromRun(old, stated))) {
      if (hot.length > 0 || nulls) this.keep(`${column}.hot`, "what is stated", NOT_FROM_A_RUN, hotText(hot, nulls));
      return;
    }
    // Keys that are even among some of the rows need not be so in the table.
    const tellsHot = hot.length > 0 || (isWhole && !hasDoubtfulKey);
    if (tellsHot && this.improves(hot[0], stated.hot && (stated.hot[0]?.portion ?? NO_ROWS), isWhole))
      this.setHot(column, hot);
    if (nulls) this.takeNulls(stated, nulls, isWhole);
    else if (isWhole && !hasDoubtfulKey && this.isLatest && this.hasNullsFromRun(stated))
      this.setNulls(column, REMOVED);
  }

  private setHot(column: string, hot: readonly Portion[]): void {
    const lines = hot.map((portion) => map({ ["rows" in portion ? "rows" : "share"]: portionNode(portion) }, true));
    this.setColumn(column, { hot: list(lines) });
    this.recorded.hot.set(column, portionNode(hot[0] ?? NO_ROWS));
  }

  private hasNullsFromRun({ name, nulls }: ColumnStats): boolean {
    return nulls !== undefined && equalData(nulls, this.old.fromRun?.nulls?.get(name.toLowerCase()));
  }

  private takeNulls(stated: ColumnStats, nulls: Portion, isWhole: boolean): void {
    if (stated.nulls && !this.hasNullsFromRun(stated))
      this.keep(`${stated.name}.nulls`, portionText(stated.nulls), NOT_FROM_A_RUN, hotText([], nulls));
    else if (this.improves(nulls, stated.nulls, isWhole)) this.setNulls(stated.name, portionNode(nulls));
  }

  private setNulls(column: string, nulls: YamlNode): void {
    this.setColumn(column, { nulls });
    this.recorded.nulls.set(column, nulls);
  }

  private recordPatch(): YamlNode | undefined {
    const { recorded, date } = this;
    const byColumn = (field: "hot" | "nulls"): YamlNode | undefined =>
      recorded[field].size > 0 ? map([...recorded[field]], true) : undefined;
    const gives = this.addsColumns || [this.bounds, ...Object.values(recorded)].some(({ size }) => size > 0);
    const day = date !== undefined && this.isLatest ? word(date) : undefined;
    return gives
      ? map([["date", day], ...recorded.sizes, ["hot", byColumn("hot")], ["nulls", byColumn("nulls")]], true)
      : undefined;
  }

  node(): MapNode {
    const { table, old, sizes } = this;
    // Parquet is the default, and is also how Delta's files appear in some plans.
    const format = old.format === undefined && table.format !== "parquet" ? table.format : undefined;
    const isPartitioned = !old.partitionedBy && !old.measured && table.partitionedBy.length > 0;
    const columns = [...this.columns].map(([name, fields]) => [name, map(fields, true)] as const);
    const changed = columns.filter(([name, { entries }]) => entries.length > 0 || !columnStats(old, name));
    return map({
      rows: sizes.get("rows"),
      bytes: sizes.get("bytes"),
      format: format === undefined ? undefined : word(format),
      files: sizes.get("files"),
      atLeast: fieldsPatch(
        this.bounds,
        SIZE_FIELDS.filter((field) => old.atLeast?.[field] !== undefined),
      ),
      partial: this.addsColumns ? word(true) : undefined,
      partitionedBy: isPartitioned ? list(table.partitionedBy.map(word)) : undefined,
      fromRun: this.recordPatch(),
      columns: changed.length > 0 ? map(changed) : undefined,
    });
  }
}

const portionText = (portion: Portion): string =>
  "rows" in portion ? formatRows(portion.rows) : `${Number((portion.share * 100).toPrecision(2))}%`;

export function hotText(hot: readonly Portion[], nulls: Portion | undefined): string {
  const sized = (portion: Portion): string => `${"rows" in portion ? "at least " : ""}${portionText(portion)}`;
  const keys = hot.length === 1 ? "a hot key with" : `${hot.length} hot keys, the first with`;
  return [hot[0] && `${keys} ${sized(hot[0])}`, nulls && `NULL in ${sized(nulls)}`].filter(Boolean).join(" and ");
}
