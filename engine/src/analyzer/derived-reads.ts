// Decides where the statistics of a table that is read come from: the config, an earlier write of the same script, or
// another file's. The statistics themselves are worked out once the program is finished.
import type { Origin } from "../base";
import { oneNameEach, storedSchema, type TableSchema, tableId } from "../catalog";
import type { DerivedRead, TableDefinition, TableVersion } from "../logical";
import type { Frame } from "./frame";
import type { Session } from "./session";

/** What another file makes under some name. */
export interface WrittenElsewhere {
  /** Absent for a view that its readers plan through. */
  readonly definition: TableDefinition | undefined;
  /** The keys of the listed tables that it is made from. */
  readonly sources: readonly string[];
  /** Builds the query of a view, through which Spark plans. */
  readonly expand?: (session: Session) => Frame | undefined;
  readonly isEphemeral?: boolean;
}

export type OtherFiles = (id: string) => WrittenElsewhere | undefined;

/** `sales.orders` may be `main.sales.orders`. */
export const mayBeOneTable = (a: string, b: string): boolean =>
  a === b || ((a.endsWith(b) || b.endsWith(a)) && new Set(oneNameEach([a, b]).values()).size === 1);

export const isDerivable = ({ definition, queries }: TableVersion): boolean =>
  definition !== undefined && queries !== "unknown" && queries.length > 0 && queries.every((it) => it.isPredictable);

/** A table as the code names it. */
export interface NamedTable {
  /** Qualified, and without credentials. */
  readonly name: string;
  readonly isPath: boolean;
  readonly listed: TableSchema | undefined;
  /** The entry was matched by the table's last name alone, and is another table if this one is made from it. */
  readonly isDoubtful: boolean;
}

export class DerivedReads {
  readonly reads: DerivedRead[] = [];
  /** The keys that stand for a table as the config has it, or lacks it. */
  readonly plainKeys: Set<string>;
  /** One key was given to such a table and to a derived one. Only another pass can keep them apart. */
  hasClash = false;
  private readonly derivedKeys = new Set<string>();
  private readonly schemas = new Map<TableVersion | string, TableSchema | undefined>();
  private readonly views = new Map<string, Frame | undefined>();

  constructor(
    private readonly session: Session,
    private readonly otherFiles: OtherFiles,
    plainKeys: Iterable<string>,
  ) {
    this.plainKeys = new Set(plainKeys);
  }

  isDerived(key: string): boolean {
    return this.derivedKeys.has(key);
  }

  /** The query of a view that another file defines. */
  viewOf(table: NamedTable): { frame: Frame; isEphemeral: boolean } | undefined {
    const id = tableId(table.name);
    const written = isSettled(table) || this.session.written.find(id) ? undefined : this.elsewhere(id, table);
    if (!written?.expand) return undefined;
    if (!this.views.has(id)) this.views.set(id, written.expand(this.session));
    const frame = this.views.get(id);
    return frame && { frame, isEphemeral: written.isEphemeral === true };
  }

  schemaOf(table: NamedTable, origin: Origin): TableSchema | undefined {
    if (isSettled(table)) return table.listed;
    const id = tableId(table.name);
    const version = this.session.written.find(id);
    const identity = version ?? id;
    if (!this.schemas.has(identity)) this.schemas.set(identity, this.firstRead(table, id, version, origin));
    const schema = this.schemas.get(identity);
    if (schema) return schema;
    const key = table.listed?.key ?? table.name;
    this.plainKeys.add(key);
    this.hasClash ||= this.derivedKeys.has(key);
    return table.listed;
  }

  private elsewhere(id: string, { listed, isDoubtful }: NamedTable): WrittenElsewhere | undefined {
    const written = this.otherFiles(id);
    return listed && isDoubtful && !written?.sources.includes(listed.key) ? undefined : written;
  }

  private firstRead(
    table: NamedTable,
    id: string,
    version: TableVersion | undefined,
    origin: Origin,
  ): TableSchema | undefined {
    const { name, isPath, listed, isDoubtful } = table;
    const isOwn = version && isDerivable(version) && (!listed || !isDoubtful || this.madeFrom(version, listed.key));
    const definition = version ? isOwn && version.definition : this.elsewhere(id, table)?.definition;
    if (!definition) {
      if (!version) this.reads.push({ key: listed?.key ?? name, id, isResolved: false, origin });
      return undefined;
    }
    const stated = isDoubtful ? undefined : listed;
    const base = stated?.key ?? name;
    let key = base;
    for (let copy = 2; this.plainKeys.has(key) || this.derivedKeys.has(key); copy++) key = `${base} (${copy})`;
    this.derivedKeys.add(key);
    this.reads.push({ key, id, isResolved: true, version, stated: stated?.key, isPath, origin });
    const entry = stated && this.session.environment.stats?.(stated.key);
    const format = stated?.format ?? definition.format;
    return { key, ...storedSchema(definition, isPath, entry), format, assumption: stated?.assumption };
  }

  private madeFrom(version: TableVersion, key: string): boolean {
    const reached = new Set([version]);
    for (const { queries } of reached) {
      const tables = queries === "unknown" ? [] : queries.flatMap((query) => query.tables);
      if (tables.includes(key)) return true;
      for (const read of this.reads) if (read.version && tables.includes(read.key)) reached.add(read.version);
    }
    return false;
  }
}

const isSettled = ({ listed, isDoubtful }: NamedTable): boolean => listed?.isMeasured === true && !isDoubtful;
