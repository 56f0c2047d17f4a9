import {
  childrenOf,
  type Expr,
  isAggregateCall,
  isCall,
  listsColumns,
  operandsOf,
  outputOf,
  type Plan,
  type Scan,
  splitAt,
} from "../logical";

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
  /** The columns whose values follow from those of the columns that they are traced to. */
  private readonly told = new Set<number>();
  private readonly tested = new Set<TableColumn>();
  /** Some operator makes one row of several. */
  mergesRows = false;

  /** Operators come after their inputs. */
  add(plan: Plan): void {
    this.mergesRows ||= plan.kind === "aggregate" || plan.kind === "distinct" || plan.kind === "set-operation";
    if (plan.kind === "filter" || plan.kind === "join")
      for (const test of splitAt("and", plan.condition))
        if (!isCall(test, "isnotnull")) for (const column of this.of(test)) this.tested.add(column);
    if (!listsColumns(plan)) return;
    switch (plan.kind) {
      case "scan":
        for (const { id, name, type } of plan.columns)
          this.byId.set(id, [{ scan: plan, name: type.kind === "rest" ? undefined : name }]);
        for (const { id } of plan.columns) this.told.add(id);
        break;
      case "project":
      case "aggregate":
        for (const { attribute, expr } of plan.columns) {
          this.byId.set(attribute.id, this.of(expr));
          if (!this.isStored(expr)) this.computed.add(attribute.id);
          if (this.isTold(expr)) this.told.add(attribute.id);
        }
        break;
      case "union": {
        const outputs = childrenOf(plan).map(outputOf);
        for (const [index, { id }] of plan.columns.entries()) {
          const parts = outputs.flatMap((output) => output[index] ?? []);
          this.byId.set(id, withoutRepeats(parts.flatMap((part) => this.of(part))));
          if (!parts.every((part) => this.isStored(part))) this.computed.add(id);
          if (parts.every((part) => this.isTold(part))) this.told.add(id);
        }
        break;
      }
      case "local":
      case "range":
        for (const { id } of outputOf(plan)) this.told.add(id);
        break;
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

  /** Whether its tables' statistics can tell its values. They cannot tell those of a sum, a rank or a UDF. */
  isTold(expr: Expr): boolean {
    if (expr.kind === "attribute") return this.told.has(expr.id);
    if (expr.kind === "opaque")
      return expr.cause === "constant" || (expr.cause === "unknown" && this.of(expr).length > 0);
    const isPlain = expr.kind === "literal" || expr.kind === "cast" || (expr.kind === "call" && !isAggregateCall(expr));
    return isPlain && operandsOf(expr).every((operand) => this.isTold(operand));
  }

  /** Whether a filter or a join picks rows by it. */
  isTested(column: TableColumn): boolean {
    return this.tested.has(column);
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
