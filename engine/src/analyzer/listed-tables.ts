import { type Attribute, type Expr, isCall, referencesOf, splitAt } from "../logical";

/** The listed column of a table that a column carries unchanged, or `computed`. */
export type ColumnSource = { readonly table: string; readonly name: string } | "computed";

/** One side of an equality between columns. */
interface Operand {
  readonly expr: Expr;
  readonly sources: readonly (ColumnSource | undefined)[];
}

/** The equalities between columns in a condition, each as its operands. */
export function equalitiesIn(condition: Expr | undefined, sources: WeakMap<Attribute, ColumnSource>): Operand[][] {
  return splitAt("and", condition)
    .filter((part) => isCall(part, "=") || isCall(part, "<=>"))
    .map(({ args }) => args.map((expr) => ({ expr, sources: referencesOf(expr).map((read) => sources.get(read)) })))
    .filter((operands) => operands.every((operand) => operand.sources.length > 0));
}

/** Gathers the evidence that a table has more columns than the config lists. */
export class ListedTables {
  /** The listed columns that nothing has joined on, for each table that is not stated to be whole. */
  private readonly unjoined = new Map<string, Set<string>>();
  private readonly unresolved = new Map<Expr, readonly string[]>();

  read(table: string, columns: readonly Attribute[]): void {
    if (!this.unjoined.has(table)) this.unjoined.set(table, new Set(columns.map(({ name }) => name)));
  }

  /** `standIn` is what a name became that none of `tables` lists. */
  lacked(standIn: Expr, tables: readonly string[]): void {
    this.unresolved.set(standIn, tables);
  }

  /** Marks the columns that an equality joins on. Returns the name, if any, that one side computes and the other lacks. */
  compared(operands: readonly Operand[]): string | undefined {
    const lacking = operands.find(({ expr }) => this.unresolved.has(expr))?.expr;
    let isComputed = false;
    for (const { expr, sources } of operands) {
      if (expr === lacking) continue;
      for (const source of sources) {
        if (source === "computed") isComputed = true;
        else if (source) this.unjoined.get(source.table)?.delete(source.name);
      }
    }
    if (lacking?.kind !== "opaque" || !isComputed) return undefined;
    this.unresolved.delete(lacking);
    return lacking.label;
  }

  /** The tables that lack a column which the code reads, or that list only join keys. */
  partialTables(): Set<string> {
    const keysOnly = [...this.unjoined].flatMap(([table, names]) => (names.size === 0 ? table : []));
    return new Set([...[...this.unresolved.values()].flat(), ...keysOnly]);
  }
}
