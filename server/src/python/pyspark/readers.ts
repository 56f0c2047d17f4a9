import { build, type Frame, type ReadOptions, unknownExpr } from "@joinlens/engine/analyzer";
import { HOLES, hasHole, variablesIn, withoutCredentials } from "@joinlens/engine/base";
import type { TableAccess } from "@joinlens/engine/logical";
import type { Field } from "@joinlens/engine/spark";
import { parseName } from "../../sql";
import { keywordsOf, spread } from "../values/collections";
import type { Evaluation } from "../values/evaluation";
import type { Invocation } from "../values/invocation";
import { methods, type NativeType, native } from "../values/native";
import { hasNoKnownPart, hole, likelyText, text, textOf } from "../values/text";
import { given, isForeign, isNone, NONE, type Text, type Value } from "../values/value";
import { frameValue, knownFrame, tableOfComment } from "./as-frame";
import { driverOf, FROM_SPARK, sessionOf } from "./driver";
import { sourceOfQuery } from "./jdbc-queries";
import { createDataFrame } from "./local-data";
import { schemaOf } from "./types";

interface Reader {
  readonly streaming: boolean;
  readonly format?: string;
  readonly schema?: readonly Field[];
  /** The options, by lower-case name. */
  readonly options: ReadonlyMap<string, Value>;
}

/** Two tables of which nothing is known must not share a label, so the second `${path…}` is `${path_2…}`. */
function toldApart(name: Text, value: Value | undefined, { namelessReads }: Evaluation): Text {
  if (!value || !isNameless(name) || !name.text.includes("…}")) return name;
  const copies = namelessReads.get(name.text) ?? new Map<Value, number>();
  const copy = copies.get(value) ?? copies.size + 1;
  namelessReads.set(name.text, copies.set(value, copy));
  return copy === 1 ? name : { ...name, text: name.text.replace("…}", `_${copy}…}`), source: undefined };
}

/** Spark would refuse `None`, so code that was not followed must set the name. */
function nameFrom(value: Value | undefined, label: string, { evaluation }: Invocation): Text {
  const name = toldApart(value && !isNone(value) ? textOf(value) : hole(label), value, evaluation);
  if (!name.hasHoles || evaluation.nameComments.size === 0 || evaluation.nameComments.has(name.text)) return name;
  // A comment may also give one part of a name.
  const bound = name.text.replace(HOLES, (part) => {
    const given = evaluation.nameComments.get(part)?.value;
    return given === undefined || given.startsWith("{") ? part : given;
  });
  return { ...text(bound), hasHoles: hasHole(bound), guess: name.guess, presumed: name.presumed };
}

/** The table that `# joinlens: ${path} = db.table` puts in place of a name with unknown parts. */
function boundTable({ text, hasHoles }: Text, { at, evaluation: { nameComments } }: Invocation): Value | undefined {
  const comment = hasHoles && (nameComments.get(text) ?? nameComments.get(withoutCredentials(text)));
  return comment ? tableOfComment({ ...comment, name: text.replace(/[${}…()←]/g, "") }, at) : undefined;
}

/** Neither the code nor any variable tells a part of it. */
const isNameless = (name: Text): boolean => hasNoKnownPart(name) && variablesIn(name.text).length === 0;

/** A comment on the Python variable that holds such a read may say which table it is. */
function readBy(name: Text, frame: Frame, { evaluation }: Invocation): Value {
  const value = frameValue(frame);
  if (hasNoKnownPart(name)) evaluation.unnamed.add(value);
  return value;
}

/** A read of which not even part of the name is known is a DataFrame from outside, which a comment can bind. */
function fromUnknownName(name: Text, options: ReadOptions, call: Invocation): Value {
  if (!options.streaming && !options.schema) return call.passing([]).unfollowed(name.text, FROM_SPARK);
  return frameValue(build.read(sessionOf(call), name.text, "path", options, call.origin));
}

export function readTable(written: Value | undefined, options: ReadOptions, call: Invocation): Value {
  const name = nameFrom(written, "table", call);
  const bound = boundTable(name, call);
  if (bound) return bound;
  const parts = parseName(name.text);
  const [first = "", second = ""] = parts;
  if (parts.length === 2 && second.includes("/"))
    return readPaths([{ ...name, text: second }], { ...options, format: first }, call);
  const isView = sessionOf(call).views.has(parts.join(".").toLowerCase());
  if (isNameless(name) && !isView) return fromUnknownName(name, options, call);
  let own: readonly string[] = parts;
  for (const platform of driverOf(call).platforms) own = platform.resolveTable?.(own, call) ?? own;
  return readBy(
    name,
    build.table(sessionOf(call), own, { assumption: name.guess ?? name.presumed, ...options }, call.origin),
    call,
  );
}

export function readPaths(
  paths: readonly Value[],
  options: ReadOptions,
  call: Invocation,
  access: TableAccess = "path",
): Value {
  const [first = hole("path"), ...others] = paths.map((path) => nameFrom(path, "path", call));
  if (others.length === 0 && isNameless(first) && !boundTable(first, call))
    return fromUnknownName(first, options, call);
  const read = (path: Text): Frame =>
    knownFrame(boundTable(path, call))?.frame ??
    build.read(
      sessionOf(call),
      path.text,
      access,
      { assumption: path.guess ?? path.presumed, ...options },
      call.origin,
    );
  return readBy(
    first,
    others.length === 0 ? read(first) : build.union([read(first), ...others.map(read)], { byName: true }, call.origin),
    call,
  );
}

function readOptions({ streaming, format, schema, options }: Reader): ReadOptions {
  const known = [...options].flatMap(([name, value]) => {
    const written = value.kind === "constant" ? String(value.value) : likelyText(value);
    return written === undefined ? [] : [[name, written] as const];
  });
  return { streaming, format, schema, options: Object.fromEntries(known) };
}

const withOptions = (reader: Reader, added: Iterable<readonly [string, Value]>): Reader => ({
  ...reader,
  options: new Map([...reader.options, ...[...added].map(([name, value]) => [name.toLowerCase(), value] as const)]),
});

/** The options in which sources without a path are given their table. */
const NAMING_OPTIONS = ["path", "dbtable", "table", "subscribe", "collection", "es.resource", "streamname"];

/** `json` and `csv` also parse an RDD of strings. */
const MAKES_RDD = /(?:^|\.)(?:parallelize|textFile|map|flatMap|mapPartitions|rdd|toJSON)$/;

/** Follows a chain such as `sc.textFile(path).filter(…)` back through its receivers. */
function isRdd(value: Value | undefined): boolean {
  for (let link = value; link?.kind === "unknown" && isForeign(link); link = link.given?.[0])
    if (MAKES_RDD.test(link.callee ?? link.label)) return true;
  return false;
}

/** A comment on the variable that holds the result may say better what the query gives. */
function readQuery(query: Value, options: ReadOptions, call: Invocation): Value | undefined {
  const source = sourceOfQuery(textOf(query));
  const table = source && knownFrame(readPaths([source.name], options, call, "jdbc"));
  if (!table) return undefined;
  const { frame } = table;
  const value = frameValue(source.isFiltered ? build.filter(frame, unknownExpr("WHERE"), call.origin) : frame);
  call.evaluation.unnamed.add(value);
  return value;
}

function load(base: Reader, call: Invocation, format: string | undefined, paths: readonly Value[]): Value {
  const schema = schemaOf(call.keywords.get("schema")) ?? base.schema;
  const reader = withOptions({ ...base, format, schema }, call.keywords);
  const options = readOptions(reader);
  driverOf(call).noteSent(reader.options.values());
  const [path] = paths;
  // Iceberg's `load("db.t")` takes a table.
  if (format === "iceberg" && path?.kind === "text" && !path.text.includes("/")) return readTable(path, options, call);
  if (path?.kind === "unknown" && isRdd(path))
    return createDataFrame(call.passing([]), { ...path, label: "rdd" }, undefined);
  const { items } = spread(paths);
  if (items.length > 0) return readPaths(items, options, call);
  if (path || call.spreads) return readPaths([hole("path", call.spreads ?? paths)], options, call);
  const option = NAMING_OPTIONS.find((name) => reader.options.has(name));
  const name = reader.options.get(option ?? "");
  const isQuery = name?.kind === "text" && name.text.trimStart().startsWith("(");
  if (name && !isQuery) return readPaths([name], options, call, option === "path" ? "path" : "jdbc");
  const nameless = hole(format ?? "source");
  const query = format === "jdbc" ? (name ?? reader.options.get("query")) : undefined;
  return (
    boundTable(nameless, call) ?? (query && readQuery(query, options, call)) ?? fromUnknownName(nameless, options, call)
  );
}

const pathsOf = ({ args, keywords }: Invocation, most = 1): Value[] =>
  [...args.slice(0, most), keywords.get("path"), keywords.get("paths")].flatMap((path) => given(path) ?? []);

const READER: NativeType<Reader> = {
  name: "DataFrameReader",
  methods: methods({
    "format(source)": (reader, _, format) => native(READER, { ...reader, format: likelyText(format)?.toLowerCase() }),
    "schema(schema)": (reader, _, schema) => native(READER, { ...reader, schema: schemaOf(schema) }),
    "option(key, value)": (reader, _, key = NONE, value = NONE) =>
      native(READER, withOptions(reader, [[textOf(key).text, value]])),
    "options(options)": (reader, call, all) =>
      native(READER, withOptions(reader, all?.kind === "dict" ? keywordsOf(all) : call.keywords)),
    "table synapsesql(tableName)": (reader, call, name) =>
      readTable(name, { ...readOptions(reader), schema: undefined }, call),
    "load(path, format)": (reader, call, _, format) =>
      load(reader, call, likelyText(format) ?? reader.format, pathsOf(call)),
    "parquet()": (reader, call) => load(reader, call, "parquet", pathsOf(call, call.args.length)),
    "csv json xml(path, schema)": (reader, call, _, schema) =>
      load({ ...reader, schema: schemaOf(schema) ?? reader.schema }, call, call.signature.api, pathsOf(call)),
    "orc text delta excel avro()": (reader, call) => load(reader, call, call.signature.api, pathsOf(call)),
    "jdbc(url, table)": (reader, call, _, table = NONE) =>
      load(withOptions(reader, [["dbtable", table]]), call, "jdbc", []),
  }),
  otherMethod: (_, call, name) => call.unfollowed(name, FROM_SPARK),
};

export const readerOf = (streaming: boolean): Value =>
  native(READER, { streaming, format: undefined, schema: undefined, options: new Map() });
