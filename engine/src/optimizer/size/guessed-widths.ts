import { assumed, code, phrase } from "../../base";
import { bytesAtLeast, rowsAtLeast, type TableStats } from "../../catalog";
import {
  type Attribute,
  type Expr,
  expandedColumns,
  isLeaf,
  listsColumns,
  outputOf,
  type Plan,
  type Scan,
} from "../../logical";
import type { Planning } from "../planning";
import { type Guess, nominalWidth, type Width } from "./widths";

const ONE_COLUMN = { low: 1, likely: 8, high: 100 };
/** Up to about a thousand strings. */
const UNLISTED_COLUMNS = { low: 0, likely: 100, high: 20_000 };
/** A row takes up to about this many times its stored bytes in Spark's reckoning. */
const WIDER_THAN_STORED = 4;
/** What a helper that keeps its input's rows may add to each. */
const ADDED_COLUMNS: Width = { low: 0, likely: 0, high: 200, missing: [], assumptions: [] };

function unlistedWidth(scan: Scan, stats: TableStats | undefined): Width {
  const { table, origin } = scan;
  const missing = [{ kind: "statistic", table, field: "columns", origin }] as const;
  const [rows, bytes] = [rowsAtLeast(stats), bytesAtLeast(stats)];
  if (!rows || bytes === undefined) return { ...UNLISTED_COLUMNS, baseless: true, missing, assumptions: [] };
  const named = scan.columns.reduce(
    (width, { type }) => width + (type.kind === "rest" ? 0 : nominalWidth(type) || ONE_COLUMN.likely),
    0,
  );
  const stored = Math.round(Number(bytes) / rows);
  const likely = Math.min(Math.max(stored - named, ONE_COLUMN.likely), UNLISTED_COLUMNS.high);
  const standsIn = phrase`the columns of ${code(table)} are not all listed, so its bytes per row stand in for their width`;
  const width = { ...UNLISTED_COLUMNS, likely, missing, assumptions: [assumed("size", standsIn)] };
  if (stats?.rows !== undefined && stats.bytes !== undefined) return width;
  // A scan that skipped rows makes each seem wider, so this tells only how wide they are at most.
  return { ...width, high: Math.min(likely * WIDER_THAN_STORED + named, width.high), baseless: true };
}

function guessAt(source: Plan, column: Attribute, { catalog }: Planning): Width {
  const { origin } = source;
  if (column.type.kind === "rest") {
    if (source.kind === "scan") return unlistedWidth(source, catalog.stats(source.table));
    const missing = [{ kind: "code", what: "the columns that are selected", origin }] as const;
    return { ...UNLISTED_COLUMNS, baseless: true, missing, assumptions: [] };
  }
  return {
    ...ONE_COLUMN,
    missing:
      source.kind === "scan"
        ? [{ kind: "statistic", table: source.table, column: column.name, field: "type", origin }]
        : [{ kind: "code", what: `the type of ${column.name}`, origin }],
    assumptions: [assumed("size", phrase`${code(column.name)}, whose type is not known, is as wide as a bigint`)],
  };
}

/** What each output column is made from, as far as the operator tells. */
function sourcesOf(plan: Plan): readonly Expr[] {
  if (isLeaf(plan) || !listsColumns(plan)) return [];
  switch (plan.kind) {
    case "project":
    case "aggregate":
      return plan.columns.map(({ expr }) => expr);
    case "expand":
      return expandedColumns(plan).map(({ expr }) => expr);
    case "union":
      return plan.children[0] ? outputOf(plan.children[0]) : [];
    case "opaque":
      return [];
  }
}

/** The widths of the columns whose types do not tell them. Operators must be met inputs first. */
export class GuessedWidths {
  private readonly byId = new Map<number, Width>();

  constructor(private readonly planning: Planning) {}

  readonly guess: Guess = ({ id }) => this.byId.get(id) ?? { ...ONE_COLUMN, missing: [], assumptions: [] };

  /** A column takes the guess of the one that it renames. */
  meet(plan: Plan): void {
    if (plan.kind === "join" || plan.kind === "filter") return;
    const sources = sourcesOf(plan);
    for (const [index, column] of outputOf(plan).entries()) {
      if (!Number.isNaN(nominalWidth(column.type)) || this.byId.has(column.id)) continue;
      const source = sources[index];
      const inherited = source?.kind === "attribute" ? this.byId.get(source.id) : undefined;
      const isAdded = column.type.kind === "rest" && source?.kind === "opaque" && source.cause === "constant";
      this.byId.set(column.id, inherited ?? (isAdded ? ADDED_COLUMNS : guessAt(plan, column, this.planning)));
    }
  }
}
