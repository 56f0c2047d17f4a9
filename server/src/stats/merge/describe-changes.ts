import { formatBytes, formatRows } from "@joinlens/engine/base";
import { columnStats, type TableStats } from "@joinlens/engine/catalog";
import type { Change } from "../../config/edit/patch";
import { inlineText } from "../../config/edit/write-yaml";
import type { MapNode, YamlNode } from "../../config/yaml-node";
import type { MeasuredTable } from "../measurement";

const MAX_SHOWN_LENGTH = 70;

const shortened = (text: string): string =>
  text.length > MAX_SHOWN_LENGTH ? `${text.slice(0, MAX_SHOWN_LENGTH)}…` : text;

const shown = (node: YamlNode): string => shortened(node.kind === "scalar" ? node.text : inlineText(node));

function changeLine({ path, before, after }: Change, from: number): string {
  const name = path.slice(from).join(".");
  if (!after) return `${name}: removed`;
  if (path[2] === "histograms" && after.kind === "list")
    return `${name}: ${after.items.length} ${after.items.length === 1 ? "line" : "lines"}`;
  return `${name}: ${before ? `${shown(before)} → ` : ""}${shown(after)}`;
}

export function summaryOf({ rows, bytes, columns, histograms = [], read }: MeasuredTable): string {
  const hot = columns.filter((column) => column.hot?.length).map((column) => column.name);
  const ordered = histograms.filter(({ buckets }) => buckets.length > 0).map((each) => each.columns.join("/"));
  const parts = [
    rows !== undefined && formatRows(rows),
    bytes !== undefined && formatBytes(bytes),
    columns.length > 0 && `${columns.length} ${columns.length === 1 ? "column" : "columns"}`,
    hot.length > 0 && `hot values in ${hot.join(", ")}`,
    ordered.length > 0 && `rows by ${ordered.join(", ")}`,
    read?.sample !== undefined && "sampled",
  ];
  return parts.filter(Boolean).join(", ");
}

/** What an import has for one table. */
export interface TableChange {
  readonly key: string;
  /** Its entry so far. */
  readonly old: TableStats | undefined;
  readonly patch: MapNode;
  readonly summary: string;
  readonly columns: readonly string[];
  /** What stays although the import differs, and why. */
  readonly kept?: readonly string[];
}

/** A new table gets one line, and so do a listed table's new columns. Any other change gets its own. */
export function describeChanges(changes: readonly Change[], tables: readonly TableChange[]): string[] {
  const lines = changes
    .filter(({ path }) => path[0] === "spark")
    .map((change) => changeLine(change, change.path[1] === "conf" ? 2 : 0));
  const byTable = new Map<string | undefined, Change[]>(tables.map(({ key }) => [key, []]));
  for (const change of changes) if (change.path[0] === "tables") byTable.get(change.path[1])?.push(change);
  for (const { key, old, summary, columns, kept = [] } of tables) {
    const own = byTable.get(key) ?? [];
    const state = old ? (own.length > 0 ? "updated" : "unchanged") : "added";
    lines.push(`${key}: ${state}${summary && ` (${summary})`}`);
    if (!old) continue;
    const isNew = (name: string | undefined): boolean => name !== undefined && !columnStats(old, name);
    const written = new Set(own.flatMap(({ path }) => (path[2] === "columns" ? (path[3] ?? []) : [])));
    const added = columns.filter((name) => isNew(name) && written.has(name));
    for (const change of own.filter(({ path }) => path[2] !== "fromRun")) {
      const isColumn = change.path[2] === "columns";
      if (!isColumn || !isNew(change.path[3])) lines.push(`  ${changeLine(change, isColumn ? 3 : 2)}`);
    }
    if (added.length > 0) lines.push(`  new columns: ${shortened(added.join(", "))}`);
    lines.push(...kept.map((line) => `  ${line}`));
  }
  return lines;
}
