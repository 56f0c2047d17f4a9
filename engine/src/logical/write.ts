import type { Origin, Phrase } from "../base";
import { type Field, UNKNOWN, type WrittenSetting } from "../spark";
import type { Attribute, Expr } from "./expr";
import type { Plan } from "./operators";
import type { Root, WriteColumn, WriterSpec } from "./program";
import { outputOf } from "./traverse";

export type WriteMode =
  /** Creates the table, or replaces all its rows. */
  | "overwrite"
  | "append"
  /** Replaces some partitions, or the rows that meet a condition. */
  | "overwrite-partitions"
  /** A merge, an update, a delete, or a write whose mode or rows cannot be told. */
  | "change"
  /** `TRUNCATE`, `DROP`, or a `CREATE TABLE` with no query. */
  | "empty"
  /** Creates a table that may be there already, or whose files may. */
  | "declare"
  | "view"
  /** A view that is in no catalog, and that only a pipeline's or a dbt project's own queries can read. */
  | "ephemeral";

/** Where a write goes. */
export interface WriteTarget {
  /** As the code spells it, with `${…}` for each unknown part. */
  readonly name: string;
  readonly access: "catalog" | "path";
  readonly mode: WriteMode;
  readonly format?: string;
  /** The folder of an external table, by which it can be read too. */
  readonly location?: string;
  /** Set where it fills the columns of a table that exists: in their order, by their names, or those that it lists. */
  readonly inserts?: "by-position" | "by-name" | readonly string[];
  /** It does nothing where the table exists. */
  readonly ifMissing?: boolean;
  /** The columns that a `CREATE TABLE` lists. */
  readonly columns?: readonly Field[];
  /** The writer's own `maxRecordsPerFile`. */
  readonly rowsPerFile?: number;
  /** Set where the name is a guess. */
  readonly assumption?: Phrase;
}

/** A written table's schema and layout. */
export interface TableDefinition {
  /** An open schema has one of type `rest` among them. */
  readonly columns: readonly Field[];
  /** They are all the listed columns of a source, and so that source may have more. */
  readonly mayBePartial?: boolean;
  /** The columns are filled by position, and the query's names only stand in for the table's. */
  readonly namesAssumed?: boolean;
  readonly format: string | undefined;
  readonly layout: WriterSpec | undefined;
}

/** Some of a written table's rows. */
export interface WrittenQuery {
  readonly plan: Plan;
  /** One for each of the table's columns. */
  readonly values: readonly Attribute[];
  /** The keys of the tables that it reads. */
  readonly tables: readonly string[];
  /** It holds no step that is not modelled, and each of its sources is known or can be measured. */
  readonly isPredictable: boolean;
  readonly assumptions: readonly Phrase[];
  readonly settings: readonly WrittenSetting[];
  readonly rowsPerFile: number | undefined;
}

/** A table, a path or a persistent view, after some write of a script. */
export interface TableVersion {
  /** With its variables filled in, and without credentials. */
  readonly name: string;
  /** The same for all its spellings. */
  readonly id: string;
  readonly isView: boolean;
  readonly isEphemeral: boolean;
  /** The one in force as it was written, in which a view's names are resolved. */
  readonly namespace: string | undefined;
  readonly definition: TableDefinition | undefined;
  /** The queries that give all its rows. It has none where the script only declares, empties or drops it. */
  readonly queries: readonly WrittenQuery[] | "unknown";
  /** That of the last write. */
  readonly origin: Origin;
  readonly assumption: Phrase | undefined;
}

/** A table that a script reads, and whose statistics may follow from the code that writes it. */
export interface DerivedRead {
  /** The `table` of its scans. */
  readonly key: string;
  readonly id: string;
  /** Its writer is known. Where it is not, another file may yet write it. */
  readonly isResolved: boolean;
  /** Set where the script has written it itself. */
  readonly version?: TableVersion;
  /** The key of an entry of the config that has only some of its fields. */
  readonly stated?: string;
  readonly isPath?: boolean;
  /** That of its first read. */
  readonly origin: Origin;
}

/**
 * Puts a write's `Write` operator over its query, and leaves any other action's as it is. A root holds only the query,
 * since that is what fixes rewrite, and since naming a column in a writer must not add it to an open schema.
 */
export function withWrite(query: Plan, { action, writer, origin }: Root): Plan {
  if (action !== "write") return query;
  const output = outputOf(query);
  const named = ({ name }: WriteColumn): Attribute | undefined =>
    output.find((column) => column.name.toLowerCase() === name?.toLowerCase());
  const resolved = ({ name = "unknown", transform }: WriteColumn, attribute: Attribute | undefined): Expr => {
    const column: Expr = attribute ?? { kind: "opaque", cause: "unknown", label: name, args: [], type: UNKNOWN };
    return transform ? { kind: "call", name: transform, args: [column], type: UNKNOWN } : column;
  };
  const { partitionBy = [], byPosition, bucketBy } = writer ?? {};
  // The unlisted columns of an open schema hide the positions of those before them.
  const last = output.slice(output.findLastIndex(({ type }) => type.kind === "rest") + 1);
  return {
    kind: "write",
    child: query,
    partitionBy: partitionBy.map((column, at) =>
      resolved(column, byPosition ? last.at(at - partitionBy.length) : named(column)),
    ),
    bucketBy: bucketBy && {
      keys: bucketBy.columns.map((column) => resolved(column, named(column))),
      count: bucketBy.count,
    },
    origin,
  };
}
