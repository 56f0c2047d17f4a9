import {
  childrenOf,
  type Expr,
  isAggregateCall,
  listsColumns,
  operandsOf,
  outputOf,
  type Plan,
  type Scan,
} from "@joinlens/engine/logical";

/** A column of a table. One without a name stands for all the columns that the config does not list. */
export interface TableColumn {
  readonly scan: Scan;
  readonly name: string | undefined;
}

/** A salt is a hash of columns that are no keys themselves. */
const SALT_HASHES = new Set(["hash", "xxhash64"]);

function withoutRepeats(columns: readonly TableColumn[]): TableColumn[] {
  return columns.length < 2 ? [...columns] : [...new Set(columns)];
}

/** Follows columns back to the tables that they are computed from. */
export class Lineage {
  private readonly byId = new Map<number, readonly TableColumn[]>();
  /** The columns that are a function of their table's, and not those themselves. */
  private readonly computed = new Set<number>();

  /** Operators come after their inputs. */
  add(plan: Plan): void {
    if (!listsColumns(plan)) return;
    switch (plan.kind) {
      case "scan":
        for (const { id, name, type } of plan.columns)
          this.byId.set(id, [{ scan: plan, name: type.kind === "rest" ? undefined : name }]);
        break;
      case "project":
      case "aggregate":
        for (const { attribute, expr } of plan.columns) {
          this.byId.set(attribute.id, this.of(expr));
          if (!this.isStored(expr)) this.computed.add(attribute.id);
        }
        break;
      case "union": {
        const outputs = childrenOf(plan).map(outputOf);
        for (const [index, { id }] of plan.columns.entries()) {
          const parts = outputs.flatMap((output) => output[index] ?? []);
          this.byId.set(id, withoutRepeats(parts.flatMap((part) => this.of(part))));
          if (!parts.every((part) => this.isStored(part))) this.computed.add(id);
        }
        break;
      }
      case "local":
      case "range":
      case "one-row":
      case "expand":
      case "opaque":
        break;
      default:
        plan satisfies never;
    }
  }

  /** Whether it gives a column's values as the table holds them. */
  isStored(expr: Expr): boolean {
    if (expr.kind === "cast") return expr.implicit === true && this.isStored(expr.child);
    // An unknown name is a column of one of several tables.
    return expr.kind === "attribute" ? !this.computed.has(expr.id) : expr.kind === "opaque" && expr.cause === "unknown";
  }

  of(expr: Expr): readonly TableColumn[] {
    if (expr.kind === "attribute") return this.byId.get(expr.id) ?? [];
    if (expr.kind === "field" || isAggregateCall(expr) || (expr.kind === "call" && SALT_HASHES.has(expr.name)))
      return [];
    const columns = withoutRepeats(operandsOf(expr).flatMap((operand) => this.of(operand)));
    if (expr.kind !== "opaque" || expr.cause !== "unknown") return columns;
    // A name that any of several tables may hold. The cell passes over it in those that lack it.
    const scans = /^[\p{L}\p{N}_]+$/u.test(expr.label) ? new Set(columns.map(({ scan }) => scan)) : [];
    return [...scans].map((scan) => ({ scan, name: expr.label }));
  }
}
