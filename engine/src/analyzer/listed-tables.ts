import { type Attribute, type Expr, isCall, referencesOf, splitAt } from "../logical";

/** The listed column of a table that a column carries unchanged, or `computed`. */
export type ColumnSource = { readonly table: string; readonly name: string } | "computed";

/** Gathers the evidence that a table has more columns than the config lists. */
export class ListedTables {
  /** The listed columns that nothing has joined on, for each table that is not stated to be whole. */
  private readonly unjoined = new Map<string, Set<string>>();
  private readonly unresolved = new Map<Expr, readonly string[]>();

  constructor(private readonly sources: WeakMap<Attribute, ColumnSource>) {}

  read(table: string, columns: readonly Attribute[]): void {
    if (!this.unjoined.has(table)) this.unjoined.set(table, new Set(columns.map(({ name }) => name)));
  }

  /** `standIn` is what a name became that none of `tables` lists. */
  lacked(standIn: Expr, tables: readonly string[]): void {
    this.unresolved.set(standIn, tables);
  }

  /** Marks the columns that `condition` joins on. Returns the names that one side computes and the other lacks. */
  compared(condition: Expr | undefined): string[] {
    const oneSided: string[] = [];
    for (const part of splitAt("and", condition)) {
      if (!isCall(part, "=") && !isCall(part, "<=>")) continue;
      if (part.args.some((operand) => referencesOf(operand).length === 0)) continue;
      const lacking = part.args.find((operand) => this.unresolved.has(operand));
      const read = referencesOf(...part.args.filter((operand) => operand !== lacking));
      const sources = read.map((attribute) => this.sources.get(attribute));
      for (const source of sources)
        if (typeof source === "object") this.unjoined.get(source.table)?.delete(source.name);
      if (lacking?.kind === "opaque" && sources.includes("computed")) {
        this.unresolved.delete(lacking);
        oneSided.push(lacking.label);
      }
    }
    return oneSided;
  }

  /** The tables that lack a column which the code reads, or that list only join keys. */
  partialTables(): Set<string> {
    const keysOnly = [...this.unjoined].flatMap(([table, names]) => (names.size === 0 ? table : []));
    return new Set([...[...this.unresolved.values()].flat(), ...keysOnly]);
  }
}
