// What one file's analysis learns of the tables that other files write.
import type { Interner, Origin } from "@joinlens/engine/base";
import { memoize } from "@joinlens/engine/base";
import type { Catalog, TableWriter } from "@joinlens/engine/catalog";
import { asRead, type DerivedTable, relocated } from "@joinlens/engine/lineage";
import type { DerivedRead, Program, TableDefinition } from "@joinlens/engine/logical";
import type { SqlSite } from "../../sql/site";
import { derivedOnce } from "../simulations";

/** The statement that defines a view, to be lowered again within each reader's plan. */
export interface StoredView {
  readonly path: string;
  readonly site: Omit<SqlSite, "block" | "node">;
  readonly namespace: string | undefined;
  readonly isEphemeral: boolean;
  /** Its text, and so its columns, may differ with the value of a variable. */
  readonly assumes: boolean;
}

/** A table or a view as its readers need it. It holds no plan and no origin. */
export interface Written {
  /** The keys of the listed tables that it is made from. */
  readonly sources: readonly string[];
  readonly view?: StoredView;
  /** For a table, and for a view that its readers do not plan through. */
  readonly stored?: { readonly definition: TableDefinition; readonly table: DerivedTable };
}

/** The project's writers, as one file sees them. */
export interface Writers {
  /** Absent where predictions are not worth the search. */
  readonly written?: (id: string) => Written | undefined;
  /** For the measuring cell, which follows writers whether or not anything has been measured. */
  writerOf(id: string): TableWriter | "ephemeral" | undefined;
}

/** The answers that an evaluation got, by table. It stands while they stay the same. */
export type Lookups = Map<string, Written | undefined>;

const copiesOf = memoize((_: DerivedTable) => ({
  last: undefined as { origin: Origin; copy: DerivedTable } | undefined,
}));

/** An edit leaves a read's origin as it was, so the last copy mostly serves again. */
function readAt(table: DerivedTable, origin: Origin): DerivedTable {
  const copies = copiesOf(table);
  if (copies.last?.origin !== origin) copies.last = { origin, copy: relocated(table, origin) };
  return copies.last.copy;
}

/** Outside `deriveReads`, so that the catalog keeps nothing more of that call alive. */
function writerFinder(reads: readonly DerivedRead[], catalog: Catalog, writers: Writers): Catalog["writerOf"] {
  const byKey = new Map(reads.map((read) => [read.key, read]));
  return (key) => {
    const { id, version } = byKey.get(key) ?? {};
    return version ? { version, catalog, isElsewhere: false } : id === undefined ? undefined : writers.writerOf(id);
  };
}

/** Gives the catalog the statistics of the written tables that a program reads. */
export function deriveReads(
  { derivedReads }: Program,
  catalog: Catalog,
  { writers, lookups }: { writers: Writers; lookups: Lookups },
  interner: Interner,
  onFault: (error: unknown) => void,
): void {
  const traceable: DerivedRead[] = [];
  for (const read of derivedReads) {
    const { version, isResolved, origin } = read;
    const elsewhere = isResolved && !version ? lookups.get(read.id)?.stored : undefined;
    const table = version
      ? derivedOnce(version, catalog, interner, onFault)
      : elsewhere && readAt(elsewhere.table, origin);
    const definition = version?.definition ?? elsewhere?.definition;
    const stated = catalog.contents.tables.find(({ key }) => key === read.stated);
    if (table && definition) catalog.derive(asRead(table, definition, read, stated));
    if (table || !isResolved) traceable.push(read);
  }
  catalog.writerOf = writerFinder(traceable, catalog, writers);
}
