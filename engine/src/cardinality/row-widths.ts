import type { Assumption, Missing } from "../base";
import type { Catalog } from "../catalog";
import {
  type Attribute,
  type Expr,
  evaluate,
  expandedColumns,
  isNullLiteral,
  isPassed,
  keepsColumns,
  listsColumns,
  matchesRows,
  operandsOf,
  outputOf,
  type Plan,
  type Scan,
} from "../logical";
import { INTEGER_BYTES, isInteger } from "../spark";
import {
  FULL,
  fixedWidth,
  hasVariableLength,
  padded,
  SLOT_BYTES,
  scannedWidth,
  type Thinning,
  type Width,
} from "./column-widths";
import { opaqueGap } from "./dataset";
import { type Estimate, exact, gathered, mapped, ranged, sum, total, unknown } from "./estimate";

const DIGESTS = new Map(Object.entries({ md5: 32, sha1: 40, sha: 40, sha2: 64, uuid: 36 }));
const JOINS_OPERANDS = new Set(["concat", "concat_ws", "array", "map", "to_json"]);
const STRUCTS = new Set(["struct", "named_struct"]);
const COLLECTS = new Set(["collect_list", "collect_set", "array_agg"]);
const CONCATENATES = new Set(["listagg", "string_agg"]);
/** An array's length, and the first word of its NULL bits. */
const ARRAY_HEADER: Width = { extra: exact(2 * SLOT_BYTES), compressed: 2 };
const SHORT_TEXT: Width = { extra: ranged(0, 16, 200), compressed: 10 };

/** The mean number of values that an aggregate function collects for a group. */
export type LengthOf = (collector: Expr) => number;

/** One row. */
export interface RowWidth {
  readonly bytes: Estimate;
  readonly compressed: number;
}

const scaled = ({ extra, compressed }: Width, factor: number): Width => ({
  extra: extra.known ? mapped(extra, (bytes) => bytes * factor) : extra,
  compressed: compressed * factor,
});
const together = (widths: readonly Width[]): Width =>
  widths.reduce((a, b) => ({ extra: sum(a.extra, b.extra), compressed: a.compressed + b.compressed }));
const likelyOf = ({ extra }: Width): number => (extra.known ? extra.likely : Infinity);
const ofLength = (length: number, compressed: number): Width => ({ extra: exact(padded(length)), compressed });

/** The real width of every column of a plan, as opposed to the nominal one that the planner uses. */
export class Widths {
  private readonly byId = new Map<number, Width>();
  private readonly scans = new Map<number, Scan>();
  /** The columns whose widths a run has settled. */
  private readonly fitted = new Set<number>();

  constructor(private readonly catalog: Catalog) {}

  /** Takes in the columns that an operator makes. */
  define(plan: Plan, lengthOf?: LengthOf): void {
    if (keepsColumns(plan) || matchesRows(plan)) return;
    switch (plan.kind) {
      case "scan":
        for (const { id } of plan.columns) this.scans.set(id, plan);
        break;
      case "project":
      case "aggregate":
      case "eval-python":
      case "window":
        for (const column of listsColumns(plan) ? plan.columns : plan.added)
          if (!isPassed(column)) this.byId.set(column.attribute.id, this.of(column.expr, lengthOf));
        break;
      case "expand":
        for (const [at, column] of expandedColumns(plan).entries()) {
          if (isPassed(column)) continue;
          const width = this.of(column.expr);
          const filled = plan.projections.filter((copy) => !isNullLiteral(copy[at])).length / plan.projections.length;
          this.byId.set(column.attribute.id, { ...width, compressed: width.compressed * filled });
        }
        break;
      case "local":
        this.defineVarying(plan.columns, (at) => (plan.rows?.[0]?.[at] ? this.of(plan.rows[0][at]) : SHORT_TEXT));
        break;
      case "union": {
        const branches = plan.children.map(outputOf);
        const all = (at: number): Width => together(branches.map((columns) => this.of(columns[at] as Attribute)));
        this.defineVarying(plan.columns, (at) => scaled(all(at), 1 / branches.length));
        break;
      }
      case "opaque": {
        const extra = unknown([opaqueGap(plan)]);
        this.defineVarying(plan.columns, () => ({ extra, compressed: 0 }));
        break;
      }
      case "range":
      case "one-row":
      case "generate":
        // Their columns are as wide as their types say.
        break;
      default:
        plan satisfies never;
    }
  }

  /**
   * Shares the measured bytes of a row out among its columns of varying length, but for those that an earlier row has
   * settled. It gives the factor by which all of those columns must still be scaled.
   */
  fit(columns: readonly Attribute[], rowBytes: number): number {
    const lengthOf = (column: Attribute): number => {
      const { extra } = this.of(column);
      return extra.known ? extra.likely : 2 * SLOT_BYTES;
    };
    const spare = Math.max(0, rowBytes - SLOT_BYTES * (Math.ceil(columns.length / 64) + columns.length));
    const open = columns.filter(({ id, type }) => hasVariableLength(type) && !this.fitted.has(id));
    const left = Math.max(0, spare - total(columns, lengthOf) + total(open, lengthOf));
    const weights = open.map((column) => Math.max(1, lengthOf(column)));
    for (const [at, { id }] of open.entries()) {
      const length = (left * (weights[at] as number)) / total(weights, (weight) => weight);
      this.byId.set(id, { extra: exact(length), compressed: (length + SLOT_BYTES) / 2 });
      this.fitted.add(id);
    }
    const varying = total(columns, lengthOf);
    return varying > 0 ? spare / varying : 1;
  }

  private defineVarying(columns: readonly Attribute[], widthAt: (at: number) => Width): void {
    for (const [at, { id, type }] of columns.entries()) if (hasVariableLength(type)) this.byId.set(id, widthAt(at));
  }

  /** A table's columns are measured only once they are read. */
  private ofColumn(column: Attribute): Width | undefined {
    const scan = this.byId.has(column.id) ? undefined : this.scans.get(column.id);
    if (scan) this.byId.set(column.id, scannedWidth(column, scan, this.catalog.stats(scan.table)));
    return this.byId.get(column.id);
  }

  of(expr: Expr, lengthOf: LengthOf = () => 1): Width {
    const defined = expr.kind === "attribute" ? this.ofColumn(expr) : undefined;
    if (defined) return defined;
    if (!hasVariableLength(expr.type)) return fixedWidth(expr.type, expr.kind === "literal" ? { distinct: 1 } : {});
    if (expr.kind === "literal") return ofLength(expr.value === null ? 0 : String(expr.value).length, 0.1);
    const name = expr.kind === "call" ? expr.name : "";
    const digest = DIGESTS.get(name);
    if (digest) return ofLength(digest, digest + 4);
    const operands = operandsOf(expr);
    const asText = (operand: Expr): Width =>
      hasVariableLength(operand.type) ? this.of(operand, lengthOf) : ofLength(SLOT_BYTES, 5);
    if (operands.length === 0 || expr.kind === "field") return SHORT_TEXT;
    if (CONCATENATES.has(name)) return scaled(asText(operands[0] as Expr), lengthOf(expr));
    if (COLLECTS.has(name)) return together([ARRAY_HEADER, scaled(this.element(operands[0] as Expr), lengthOf(expr))]);
    if (STRUCTS.has(name)) {
      const { bytes, compressed } = this.row(name === "struct" ? operands : operands.filter((_, at) => at % 2 === 1));
      return { extra: bytes, compressed };
    }
    if (JOINS_OPERANDS.has(name)) return together(operands.map(asText));
    const widest = operands.map(asText).reduce((a, b) => (likelyOf(a) >= likelyOf(b) ? a : b));
    const cut = name === "substring" && operands[2] ? Number(evaluate(operands[2]) ?? Infinity) : Infinity;
    return padded(cut) < likelyOf(widest) ? ofLength(Math.max(0, cut), Math.max(0, cut) / 2 + 4) : widest;
  }

  /** In an array, a value of fixed length takes only its own bytes. */
  private element(value: Expr): Width {
    const { type } = value;
    const slot = isInteger(type) ? INTEGER_BYTES[type.kind] : ["date", "float"].includes(type.kind) ? 4 : SLOT_BYTES;
    return together([{ extra: exact(slot), compressed: 0 }, this.of(value)]);
  }

  /** An unsafe row: a bit for each column's NULL, a slot for each column, then the values of varying length. */
  row(columns: readonly Expr[], thinning?: ReadonlyMap<number, Thinning>): RowWidth {
    const fixed = SLOT_BYTES * (Math.ceil(columns.length / 64) + columns.length);
    const bytes = { low: fixed, likely: fixed, high: fixed };
    let compressed = 0;
    let assumptions: readonly Assumption[] = [];
    let missing: readonly Missing[] | undefined;
    for (const column of columns) {
      const { extra, compressed: own } = this.of(column);
      const { filled, varied } = (column.kind === "attribute" && thinning?.get(column.id)) || FULL;
      compressed += own * varied;
      if (!extra.known) missing = gathered(missing ?? [], extra.missing);
      else if (extra.high > 0) {
        bytes.low += extra.low * filled;
        bytes.likely += extra.likely * filled;
        bytes.high += extra.high;
        if (extra.assumptions.length > 0) assumptions = gathered(assumptions, extra.assumptions);
      }
    }
    return {
      bytes: missing ? unknown(missing) : ranged(bytes.low, bytes.likely, bytes.high, assumptions),
      compressed: Math.max(0.1, Math.min(compressed, bytes.likely * 0.9)),
    };
  }

  /** One element of each of some arrays. It has a slot like a column's, but no row around it. */
  elements(values: readonly Expr[]): RowWidth {
    const { bytes, compressed } = this.row(values);
    return { bytes: bytes.known ? mapped(bytes, (row) => row - SLOT_BYTES) : bytes, compressed };
  }
}
