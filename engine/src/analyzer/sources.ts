import { isSecretName, maskCredentials, type Origin, type Phrase, withoutCredentials } from "../base";
import type { Attribute, LocalData, Range, Scan, TableAccess } from "../logical";
import { evaluate } from "../logical";
import type { Scalar } from "../spark";
import { BIGINT, type DataType, type Field, REST, UNKNOWN } from "../spark";
import { closedInput, columnWith, type Frame, type FrameColumn, frameColumn } from "./frame";
import { restColumn } from "./open-columns";
import { wholeRow } from "./projection";
import { resolve } from "./resolve";
import type { Session } from "./session";
import { named, reference } from "./steps";
import { coerce, commonType } from "./typing/coercion";
import type { Term } from "./unresolved";

export interface ReadOptions {
  readonly format?: string;
  readonly streaming?: boolean;
  /** A schema that the code gives its reader. It is whole, whatever the config lists. */
  readonly schema?: readonly Field[];
  /** The reader's options whose values are known, such as `header`. */
  readonly options?: Readonly<Record<string, string>>;
  /** Set where the name itself is a guess, such as a widget's default. */
  readonly assumption?: Phrase;
}

/** `attributes` is the operator's own list, and grows with an open schema. */
function sourceColumns(
  session: Session,
  fields: readonly Field[],
  open: boolean,
  origin: Origin,
): { attributes: Attribute[]; columns: FrameColumn[] } {
  const attributes: Attribute[] = [];
  const add = (name: string, type: DataType): Attribute => {
    const attribute = session.attributes.make(name, type, origin);
    attributes.push(attribute);
    return attribute;
  };
  const columns = fields.map(({ name, type }) => frameColumn(add(name, type)));
  if (open) columns.push(restColumn(add("*", REST), (name) => add(name, UNKNOWN)));
  return { attributes, columns };
}

/** Every source passes here, so no plan holds a credential. */
function readerOf(
  session: Session,
  written: string,
  { format, options, schema }: ReadOptions,
): NonNullable<Scan["reader"]> {
  const name = withoutCredentials(written);
  const given = Object.entries(options ?? {});
  const kept = given.flatMap(([key, value]) => (isSecretName(key) ? [] : [[key, withoutCredentials(value)] as const]));
  return {
    name,
    namespace: session.namespace,
    format,
    options: options && Object.fromEntries(kept),
    schema,
    hadCredentials: name !== written || kept.length < given.length,
  };
}

/** Reads by path, over JDBC, or from the catalog without looking at temp views. */
export function read(
  session: Session,
  written: string,
  access: TableAccess,
  options: ReadOptions,
  origin: Origin,
): Frame {
  const reader = readerOf(session, written, options);
  const { name } = reader;
  const schema = session.environment.findTable(name, access === "catalog" ? session.namespace : undefined);
  if (schema) session.tablesRead.add(schema.key);
  const listed =
    !options.schema && schema && !schema.partial && schema.columns.length > 0 && !session.partialTables.has(schema.key);
  const { attributes, columns } = sourceColumns(
    session,
    options.schema ?? schema?.columns ?? [],
    !options.schema && !listed,
    origin,
  );
  if (listed) session.listedTables.read(schema.key, attributes, schema.partial === false);
  const plan = {
    kind: "scan",
    table: schema?.key ?? name,
    access,
    format: schema?.format ?? options.format,
    streaming: options.streaming ?? false,
    columns: attributes,
    assumption: schema?.assumption ?? options.assumption,
    reader,
    origin,
  } as const;
  return session.frame(
    plan,
    listed ? columns.map((column) => columnWith(column, column.qualifier, schema.key)) : columns,
    [],
  );
}

/** A temp view, else a table of the catalog. */
export function table(session: Session, name: readonly string[], options: ReadOptions, origin: Origin): Frame {
  const view = session.views.get(name.join(".").toLowerCase());
  if (view) return reference(view, name, session.sqlViews.has(view) ? "sql-view" : "view", origin);
  return named(
    read(session, name.join("."), "catalog", options, origin),
    name.map(withoutCredentials),
    "table",
    origin,
  );
}

export function createView(frame: Frame, name: readonly string[]): void {
  frame.session.views.set(name.join(".").toLowerCase(), frame);
}

export function range(
  session: Session,
  bounds: Range["bounds"],
  partitions: number | undefined,
  origin: Origin,
): Frame {
  const column = session.attributes.make("id", BIGINT, origin);
  session.listedTables.defined(column);
  return session.frame({ kind: "range", column, bounds, partitions, origin }, [frameColumn(column)], []);
}

export const oneRow = (session: Session, origin: Origin): Frame => session.frame({ kind: "one-row", origin }, [], []);

/** The value of a term that reads no column, where it can be told. */
export const constantValue = (session: Session, term: Term, origin: Origin): Scalar | undefined =>
  evaluate(resolve(oneRow(session, origin), term));

export interface LocalOptions {
  readonly source: LocalData["source"];
  /** Absent where not even the names are known. An `unknown` type is taken from the rows. */
  readonly fields: readonly Field[] | undefined;
  readonly rows?: readonly (readonly Term[])[];
  /** For rows that can be counted but not read. */
  readonly rowCount?: number;
}

/** `VALUES` and `createDataFrame`. */
export function localData(
  session: Session,
  { source, fields, rows: terms, rowCount }: LocalOptions,
  origin: Origin,
): Frame {
  const scope = oneRow(session, origin);
  const complete = fields && terms?.every((row) => row.length === fields.length) ? terms : undefined;
  const values = complete?.map((row) => row.map((term) => resolve(scope, term)));
  const typed = (fields ?? []).map(({ name, type }, index) => ({
    name,
    type:
      type.kind === "unknown" && values
        ? commonType(
            values.map((row) => row[index]?.type ?? UNKNOWN),
            session.dialect,
          )
        : type,
  }));
  const rows = values?.map((row) => row.map((expr, index) => coerce(expr, typed[index]?.type ?? UNKNOWN)));
  const { attributes, columns } = sourceColumns(session, typed, !fields, origin);
  return session.frame(
    { kind: "local", columns: attributes, rowCount: terms?.length ?? rowCount, rows, source, origin },
    columns,
    [],
  );
}

export interface OpaqueOptions {
  /** The variable that holds it, or the method that made it. */
  readonly label: string;
  /** None for a DataFrame that comes from outside, such as a parameter. */
  readonly inputs?: readonly Frame[];
  readonly schema?: readonly Field[];
  readonly keepsPlannerBytes?: boolean;
}

/** A DataFrame of which nothing is known, or the result of a step that is not modelled. */
export function opaque(
  session: Session,
  { label, inputs = [], schema, keepsPlannerBytes = false }: OpaqueOptions,
  origin: Origin,
): Frame {
  const { attributes, columns } = sourceColumns(session, schema ?? [], !schema, origin);
  const children = inputs.map((input) => wholeRow(input, origin));
  return session.frame(
    { kind: "opaque", label: maskCredentials(label), children, columns: attributes, keepsPlannerBytes, origin },
    columns,
    inputs.map(closedInput),
  );
}
