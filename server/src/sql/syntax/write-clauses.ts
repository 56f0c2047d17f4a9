// Reads where `INSERT` and `CREATE TABLE` write, and how they lay out their files. The parser passes over a target's
// description as a whole, so that any dialect's is forgiven, and this only looks back at its tokens.
import type { WriteColumn, WriterSpec } from "@joinlens/engine/logical";
import { type Field, parseDataType, UNKNOWN } from "@joinlens/engine/spark";
import type { Cursor } from "./cursor";
import type { Token } from "./lexer";
import type { Expression, Target } from "./nodes";
import { parseTableName } from "./sources";

/** The items between the commas of the bracket that opens at `ahead`, each as its tokens. */
function itemsAt(cursor: Cursor, ahead: number): Token[][] {
  const items: Token[][] = [[]];
  for (let at = ahead + 1, depth = 0; at < cursor.pastBracket(ahead) - 1; at++) {
    const token = cursor.peek(at);
    depth += Number(token.key === "(") - Number(token.key === ")");
    if (token.key === "," && depth === 0) items.push([]);
    else items.at(-1)?.push(token);
  }
  return items.filter((item) => item.length > 0);
}

const nameOf = (token: Token | undefined): string | undefined =>
  token?.kind === "word" || token?.kind === "quoted" ? token.value : undefined;

const countOf = (token: Token | undefined): number | undefined =>
  token?.kind === "number" && /^\d{1,9}$/.test(token.value) ? Number(token.value) : undefined;

/** An item is `day`, `day DATE`, `days(ts)` or `bucket(16, k)`. */
function partitionedBy(items: readonly Token[][]): WriterSpec {
  const partitionBy: WriteColumn[] = [];
  let bucketBy: WriterSpec["bucketBy"];
  for (const [first, second, ...args] of items) {
    const name = args.map(nameOf).find((it) => it !== undefined);
    if (second?.key !== "(") partitionBy.push({ name: nameOf(first) });
    else if (first?.key === "BUCKET") bucketBy = { columns: [{ name }], count: countOf(args[0]) };
    else partitionBy.push({ name, transform: first?.value.toLowerCase() });
  }
  return { partitionBy, bucketBy };
}

/** The tokens outside brackets from the one numbered `start` up to the cursor, or up to a query that has been read since. */
function wordsBefore(cursor: Cursor, start: number, queryOffset: number): number[] {
  const places: number[] = [];
  const isBefore = (ahead: number): boolean => ahead < 0 && cursor.peek(ahead).start < queryOffset;
  for (let at = start - cursor.index; isBefore(at); at = cursor.key(at) === "(" ? cursor.pastBracket(at) : at + 1)
    places.push(at);
  return places;
}

export function writerBefore(cursor: Cursor, start: number, queryOffset = Infinity): WriterSpec | undefined {
  let writer: WriterSpec | undefined;
  const change = (changes: Partial<WriterSpec>): void => {
    writer = { partitionBy: [], ...writer, ...changes };
  };
  const places = wordsBefore(cursor, start, queryOffset);
  for (const at of places) {
    const isAt = (...keys: string[]): boolean => keys.every((key, ahead) => cursor.key(at + ahead) === key);
    if (isAt("PARTITION", "(")) {
      // A column that is given a value is the same for all rows.
      const dynamic = itemsAt(cursor, at + 1).filter((item) => item.length === 1);
      const next = cursor.pastBracket(at + 1);
      const hasColumnList = cursor.key(next) === "(" && places.includes(next);
      change({ ...partitionedBy(dynamic), byPosition: !hasColumnList && cursor.key(next) !== "BY" });
    } else if (isAt("PARTITIONED", "BY", "(")) {
      const { partitionBy, bucketBy = writer?.bucketBy } = partitionedBy(itemsAt(cursor, at + 2));
      change({ partitionBy, bucketBy });
    } else if (isAt("CLUSTERED", "BY", "(")) {
      const columns = itemsAt(cursor, at + 2).map(([name]) => ({ name: nameOf(name) }));
      change({ bucketBy: { columns, count: undefined } });
    } else if (isAt("INTO") && writer?.bucketBy) {
      change({ bucketBy: { ...writer.bucketBy, count: countOf(cursor.peek(at + 1)) } });
    }
  }
  return writer;
}

/** A table's name at the cursor, which stays where it is. `end` numbers the token after it. */
export interface NameAhead {
  readonly name: Expression;
  readonly end: number;
}

export function nameAhead(cursor: Cursor, ahead = 0): NameAhead | undefined {
  const { index, damaged, strays } = cursor;
  cursor.index += ahead;
  cursor.damaged = false;
  cursor.strays = [];
  const name = parseTableName(cursor);
  const found = cursor.damaged ? undefined : { name, end: cursor.index };
  Object.assign(cursor, { index, damaged, strays });
  return found;
}

/** The clauses that follow a target's name. */
class Clauses {
  private readonly places: readonly number[];

  constructor(
    private readonly cursor: Cursor,
    { end }: NameAhead,
    queryOffset: number,
  ) {
    this.places = wordsBefore(cursor, end, queryOffset);
  }

  /** The place after these words. */
  after(...keys: string[]): number | undefined {
    const found = this.places.find((at) => keys.every((key, ahead) => this.cursor.key(at + ahead) === key));
    return found === undefined ? undefined : found + keys.length;
  }

  has(...keys: string[]): boolean {
    return this.after(...keys) !== undefined;
  }

  valueAfter(...keys: string[]): string | undefined {
    const at = this.after(...keys);
    return at === undefined ? undefined : this.cursor.peek(at).value;
  }

  get format(): string | undefined {
    return (this.valueAfter("USING") ?? this.valueAfter("STORED", "AS"))?.toLowerCase();
  }

  /** The items of the bracket at a place. */
  list(at = this.places[0]): Token[][] {
    return at !== undefined && this.places.includes(at) && this.cursor.key(at) === "(" ? itemsAt(this.cursor, at) : [];
  }
}

/** The target of an `INSERT` whose clauses the cursor has passed. */
export function insertTarget(cursor: Cursor, named: NameAhead, overwrites: boolean): Target {
  const { name } = named;
  const clauses = new Clauses(cursor, named, Infinity);
  const partition = clauses.after("PARTITION");
  const listed = clauses.list(partition === undefined ? undefined : cursor.pastBracket(partition));
  const names = listed.map(([first]) => first?.value ?? "");
  const inserts = clauses.has("BY", "NAME") ? "by-name" : names.length > 0 ? names : "by-position";
  // A partition's value is in no column of the query.
  const hasValues = partition !== undefined && clauses.list(partition).some((item) => item.length > 1);
  if (hasValues || clauses.has("REPLACE")) return { name, mode: "change" };
  const overwrite = partition === undefined ? "overwrite" : "overwrite-partitions";
  return { name, mode: overwrites ? overwrite : "append", inserts };
}

/** The target of an `INSERT OVERWRITE DIRECTORY`. */
export const directoryTarget = (cursor: Cursor, named: NameAhead): Target => ({
  name: named.name,
  mode: "overwrite",
  format: new Clauses(cursor, named, Infinity).format ?? "text",
});

const CONSTRAINTS = new Set(["CONSTRAINT", "PRIMARY", "FOREIGN"]);
const AFTER_TYPE = new Set(["NOT", "COMMENT", "GENERATED", "DEFAULT", "PRIMARY", "REFERENCES", "CONSTRAINT", "MASK"]);

/** The columns that are listed with their types. */
function fieldsOf(cursor: Cursor, items: readonly Token[][]): Field[] {
  const fields: Field[] = [];
  let depth = 0;
  for (const [name, ...others] of items) {
    // The commas of `MAP<…>` and `STRUCT<…>` part no columns.
    const isNested = depth > 0;
    for (const { key } of others) if (/^[<>]+$/.test(key)) depth += key.startsWith("<") ? key.length : -key.length;
    const [first] = others;
    if (isNested || !name || !first || first.key === "(" || CONSTRAINTS.has(name.key)) continue;
    const end = others.find(({ key }) => AFTER_TYPE.has(key))?.start ?? others.at(-1)?.end;
    fields.push({ name: name.value, type: parseDataType(cursor.text.slice(first.start, end).trim()) ?? UNKNOWN });
  }
  return fields;
}

/** The target of a `CREATE TABLE`. `queryOffset` is absent where it has no query. */
export function createdTarget(cursor: Cursor, named: NameAhead, mayExist: boolean, queryOffset?: number): Target {
  const clauses = new Clauses(cursor, named, queryOffset ?? Infinity);
  const location = clauses.valueAfter("LOCATION");
  const target = { name: named.name, format: clauses.format, location };
  if (queryOffset !== undefined) return { ...target, mode: "overwrite", ifMissing: mayExist };
  if (clauses.has("CLONE")) return { ...target, mode: "change" };
  const partitioning = clauses.after("PARTITIONED", "BY");
  const columns = fieldsOf(cursor, [
    ...clauses.list(),
    ...(partitioning === undefined ? [] : clauses.list(partitioning)),
  ]);
  const mayHoldRows = mayExist || location !== undefined || clauses.has("OPTIONS");
  return { ...target, mode: mayHoldRows ? "declare" : "empty", columns: columns.length > 0 ? columns : undefined };
}
