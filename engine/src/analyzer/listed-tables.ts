import { type Attribute, type Expr, isCall, referencesOf, splitAt } from "../logical";

interface ListedColumn {
  readonly table: string;
  joined: boolean;
}

/** Gathers the evidence that a table has more columns than the config lists. */
export class ListedTables {
  private readonly columnsByTable = new Map<string, Map<string, ListedColumn>>();
  private readonly sourceById = new Map<number, ListedColumn | "computed">();
  private readonly statedWhole = new Set<string>();
  private readonly unresolved = new Map<Expr, readonly string[]>();
  private readonly included: ListedTables[] = [];

  /** Counts the evidence of another session too. */
  include(other: ListedTables): void {
    this.included.push(other);
  }

  read(table: string, attributes: readonly Attribute[], statedWhole: boolean): void {
    if (statedWhole) this.statedWhole.add(table);
    const columns = this.columnsByTable.get(table) ?? new Map<string, ListedColumn>();
    this.columnsByTable.set(table, columns);
    for (const { id, name } of attributes) {
      const column = columns.get(name) ?? { table, joined: false };
      columns.set(name, column);
      this.sourceById.set(id, column);
    }
  }

  defined(attribute: Attribute, expr?: Expr): void {
    const source = expr?.kind === "attribute" ? this.sourceById.get(expr.id) : "computed";
    if (source) this.sourceById.set(attribute.id, source);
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
      const sources = referencesOf(...part.args.filter((operand) => operand !== lacking)).map(({ id }) =>
        this.sourceById.get(id),
      );
      for (const source of sources) if (typeof source === "object") source.joined = true;
      if (lacking?.kind === "opaque" && sources.includes("computed")) {
        this.unresolved.delete(lacking);
        oneSided.push(lacking.label);
      }
    }
    return oneSided;
  }

  /** The tables that lack a column which the code reads, or that list only join keys. */
  partialTables(): Set<string> {
    const all = [this, ...this.included];
    const readings = new Map<string, Map<string, ListedColumn>[]>();
    for (const { columnsByTable, statedWhole } of all) {
      for (const [table, columns] of columnsByTable)
        if (!statedWhole.has(table)) readings.set(table, [...(readings.get(table) ?? []), columns]);
    }
    const keysOnly = [...readings].filter(([, each]) =>
      [...(each[0]?.keys() ?? [])].every((name) => each.some((columns) => columns.get(name)?.joined)),
    );
    const lacking = all.flatMap(({ unresolved }) => [...unresolved.values()].flat());
    return new Set([...lacking, ...keysOnly.map(([table]) => table)]);
  }
}
