// Sums up what one file writes as plain data, so that its evaluation need not be kept.
import { basename } from "node:path";
import { fingerprintOf, isDerivable } from "@joinlens/engine/analyzer";
import type { Origin } from "@joinlens/engine/base";
import { derivationOf, qualifiedName, tableId } from "@joinlens/engine/catalog";
import { deriveTable, relocated } from "@joinlens/engine/lineage";
import {
  matchesRows,
  operatorsOf,
  type Plan,
  type Program,
  type TableDefinition,
  type TableVersion,
} from "@joinlens/engine/logical";
import { positionOf } from "../../documents/mapping";
import { textKey } from "../../sites/site-keys";
import { placeKey, type Sites } from "../../sites/sites";
import type { SqlSite } from "../../sql/site";
import type { Analysis } from "../report";
import type { Lookups, StoredView, Written } from "./written";

/** A view with more of either, those of its own views included, is not planned again in each reader. */
const MAX_VIEW_OPERATORS = 200;
const MAX_VIEW_JOINS = 5;

/** What a file leaves in one table. */
export interface TableWrite {
  readonly path: string;
  readonly id: string;
  /** Whether its queries give all the table's rows, it changes them in a way that cannot be told, or it writes none. */
  readonly effect: "fills" | "changes" | "declares";
  readonly isPredictable: boolean;
  readonly isEphemeral: boolean;
  /** Where the write is written, which may be in a helper of another file. */
  readonly place: string;
  readonly isInOwnFile: boolean;
  readonly fingerprint: number;
  readonly declared: TableDefinition | undefined;
  /** The ids of the tables that it reads, and that some file may write. */
  readonly inputs: readonly string[];
}

/** A file's plans, and what they came from. */
export interface WriterPlans extends Pick<Analysis, "entry" | "program" | "sites" | "catalog"> {
  readonly isModel: boolean;
  /** They rest on a variable's value or a default. */
  readonly assumes: boolean;
  readonly lookups: Lookups;
}

const operatorsIn = ({ queries }: TableVersion): Plan[] =>
  queries === "unknown" ? [] : queries.flatMap(({ plan }) => operatorsOf(plan));

/** The ids of the named views that a version reads from its own session. */
const viewsIn = (version: TableVersion): string[] =>
  operatorsIn(version).flatMap((plan) =>
    plan.kind === "alias" && (plan.of === "view" || plan.of === "sql-view")
      ? tableId(qualifiedName(plan.name.join("."), version.namespace))
      : [],
  );

function inputsOf(version: TableVersion, { derivedReads, written }: Program): string[] {
  const inputs = new Set<string>();
  const reached = new Set([version]);
  for (const { queries } of reached) {
    const tables = new Set(queries === "unknown" ? [] : queries.flatMap((query) => query.tables));
    for (const read of derivedReads.filter(({ key }) => tables.has(key))) {
      if (read.version) reached.add(read.version);
      // A view is built again in its readers, which look up even what its own file writes.
      if (!read.version || version.isView) inputs.add(read.id);
    }
  }
  const ownViews = version.isView ? viewsIn(version).filter((id) => written.some((other) => other.id === id)) : [];
  return [...new Set([...inputs, ...ownViews])].sort();
}

export function writesOf({ entry, program, sites }: WriterPlans): TableWrite[] {
  return program.written.map((version) => {
    const { id, queries, isEphemeral, definition, origin } = version;
    const { span } = sites.get(origin);
    const effect = queries === "unknown" ? "changes" : queries.length > 0 ? "fills" : "declares";
    const isPredictable = isDerivable(version);
    return {
      path: entry,
      id,
      effect,
      isPredictable,
      isEphemeral,
      place: placeKey(span),
      isInOwnFile: span.unit.path === entry,
      fingerprint: textKey(0, fingerprintOf(version)),
      declared: effect === "declares" ? definition : undefined,
      inputs: isPredictable || isEphemeral ? inputsOf(version, program) : [],
    };
  });
}

/** Text that a widget, a setting or a variable of its own session fills. */
const PLACEHOLDER = /\$[{\w]|\{\{|\bIDENTIFIER\s*\(/i;

function storedView(
  version: TableVersion,
  { entry, sites, program, isModel, assumes }: WriterPlans,
): StoredView | undefined {
  const { syntax } = sites.get(version.origin);
  if (!version.isView || syntax?.language !== "sql") return undefined;
  const { block, node, ...site } = syntax as SqlSite;
  const readsOnlyShared = (): boolean => viewsIn(version).every((id) => program.written.some((it) => it.id === id));
  const standsAlone =
    isModel || (!PLACEHOLDER.test(site.code.text.slice(site.statement.start, site.statement.end)) && readsOnlyShared());
  const operators = operatorsIn(version);
  const isLight = operators.length <= MAX_VIEW_OPERATORS && operators.filter(matchesRows).length <= MAX_VIEW_JOINS;
  if (site.inString || !standsAlone || !isLight) return undefined;
  return { path: entry, site, namespace: version.namespace, isEphemeral: version.isEphemeral, assumes };
}

function lineName(origin: Origin, sites: Sites): string {
  const { unit, start } = sites.get(origin).span;
  const cell = unit.cell === undefined ? "" : ` of cell ${unit.cell}`;
  return `line ${positionOf(unit, start).line}${cell} of ${basename(unit.path)}`;
}

const NO_ORIGIN = 0 as Origin;

/** `plans` are those of its file, with the tables that it reads derived. */
export function writtenOf(version: TableVersion, plans: WriterPlans): Written | undefined {
  const { catalog, sites } = plans;
  const view = storedView(version, plans);
  const tables = version.queries === "unknown" ? [] : version.queries.flatMap((query) => query.tables);
  const sources = [...new Set(tables.flatMap((key) => derivationOf(catalog.stats(key))?.sources ?? key))].sort();
  // Where a view has a step that is not modelled, measuring it tells more. An ephemeral one cannot be measured.
  if (view && (view.isEphemeral || isDerivable(version))) return { sources, view };
  const { definition } = version;
  const table = isDerivable(version) ? deriveTable(version, catalog) : undefined;
  if (!table || !definition) return undefined;
  return { sources, stored: { definition, table: relocated(table, NO_ORIGIN, (at) => lineName(at, sites)) } };
}
