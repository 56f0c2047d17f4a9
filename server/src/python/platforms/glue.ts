import { attributeOf, callMethod } from "../interpreter";
import { asFrame } from "../pyspark/as-frame";
import type { Platform } from "../pyspark/driver";
import { readPaths, readTable } from "../pyspark/readers";
import { SESSION } from "../pyspark/session";
import { targetOf, write } from "../pyspark/writer";
import { dictOfKeywords, entryOf, itemsOf, list, pairsOf, spread } from "../values/collections";
import type { Invocation } from "../values/invocation";
import { type FunctionHandler, functions, methods, type NativeType, native, stateOf, words } from "../values/native";
import { concat, likelyText, text, textOf } from "../values/text";
import { type Dict, given, NONE, type Value } from "../values/value";
import { dynamic, join, unknownStep, unwrapped } from "./dynamic-frame";

const optionIn = (options: Value | undefined, name: string): Value | undefined =>
  options?.kind === "dict" ? entryOf(options, text(name)) : undefined;

const tableName = (database: Value | undefined, table: Value | undefined, { keywords }: Invocation): Value =>
  concat([textOf(given(database) ?? keywords.get("name_space") ?? NONE), text("."), textOf(table ?? NONE)]);

/** Glue reads only the partitions that a predicate picks. An empty one picks them all. */
function pruned(table: Value, predicate: Value | undefined, call: Invocation): Value {
  if (!predicate || !given(predicate) || likelyText(predicate)?.trim() === "") return table;
  return asFrame(table, call)?.callMethod("filter", call.passing([predicate])) ?? table;
}

function fromCatalog(call: Invocation, ...[database, table, , , predicate, options]: (Value | undefined)[]): Value {
  const read = readTable(tableName(database, table, call), {}, call);
  return pruned(pruned(read, predicate, call), optionIn(options, "catalogPartitionPredicate"), call);
}

/** Glue's options for reading files, under the names of Spark's reader. */
const SPARK_OPTIONS = {
  withHeader: "header",
  separator: "sep",
  quoteChar: "quote",
  escaper: "escape",
  multiLine: "multiline",
  multiline: "multiline",
  rowTag: "rowtag",
  mergeSchema: "mergeschema",
  recurse: "recursivefilelookup",
};

function fromOptions(call: Invocation, ...[options, format, formatOptions]: (Value | undefined)[]): Value {
  const table = optionIn(options, "dbtable") ?? optionIn(options, "dynamodb.input.tableName");
  if (table) return readPaths([table], { format: "jdbc" }, call, "jdbc");
  const paths = optionIn(options, "paths") ?? optionIn(options, "path");
  const layout = Object.entries(SPARK_OPTIONS).flatMap(([name, own]) => {
    const value = optionIn(formatOptions, name) ?? optionIn(options, name);
    const written = value?.kind === "constant" ? String(value.value) : likelyText(value);
    return written === undefined ? [] : [[own, written] as const];
  });
  const reader = { format: likelyText(format), options: Object.fromEntries(layout) };
  const read = readPaths(paths ? spread([paths]).items : [], reader, call);
  return pruned(read, call.keywords.get("push_down_predicate"), call);
}

const READER: NativeType<(value: Value, call: Invocation) => Value> = {
  name: "DynamicFrameReader",
  methods: methods({
    "from_catalog(database, table_name, redshift_tmp_dir, transformation_ctx, push_down_predicate, additional_options)":
      (wrap, call, ...args) => wrap(fromCatalog(call, ...args), call),
    "from_options(connection_type, connection_options, format, format_options)": (wrap, call, _, ...args) =>
      wrap(fromOptions(call, ...args), call),
  }),
};

/** Where a frame is written. Glue always adds to what is there. */
interface Sink {
  readonly path?: Value;
  readonly partitionKeys?: Value;
  table?: Value;
  format?: Value;
}

function writeTo({ path, partitionKeys, table, format }: Sink, call: Invocation, frame: Value | undefined): Value {
  const { items, open } = partitionKeys ? itemsOf(partitionKeys) : { items: [], open: false };
  const partitionBy = [...items.map(likelyText), ...(open ? [undefined] : [])].map((name) => ({ name }));
  const formatName = likelyText(format)?.replace(/^glue(?=parquet)/, "");
  const target = targetOf(table ?? path, table ? "catalog" : "path", "append", formatName);
  const location = table && path && textOf(path).text;
  const spec = partitionBy.length > 0 ? { partitionBy } : undefined;
  return write(unwrapped(frame, call), call, spec, target && { ...target, location });
}

const sinkOf = (options: Value | undefined, format?: Value): Sink => ({
  path: optionIn(options, "path"),
  partitionKeys: optionIn(options, "partitionKeys"),
  format,
});

const SINK: NativeType<Sink> = {
  name: "DataSink",
  methods: methods({
    "setCatalogInfo(catalogDatabase, catalogTableName)": (sink, call, database, table) => {
      sink.table = tableName(database, table, call);
      return NONE;
    },
    "setFormat(format)": (sink, _, format) => {
      sink.format = format;
      return NONE;
    },
    "writeFrame write writeDataFrame(frame)": writeTo,
  }),
};

const WRITER: NativeType<undefined> = {
  name: "DynamicFrameWriter",
  methods: methods({
    "from_options(frame, connection_type, connection_options, format)": (_, call, frame, __, options, format) =>
      writeTo(sinkOf(options, format), call, frame),
    "from_catalog(frame, database, table_name)": (_, call, frame, database, table) => {
      const { partitionKeys } = sinkOf(call.keywords.get("additional_options"));
      return writeTo({ table: tableName(database, table, call), partitionKeys }, call, frame);
    },
    "from_jdbc_conf(frame)": (_, call, frame) => writeTo({}, call, frame),
  }),
};

function contextMember(name: string): Value | undefined {
  if (name === "create_dynamic_frame") return native(READER, dynamic);
  if (name === "create_data_frame") return native(READER, (value) => value);
  if (/^write_(dynamic|data)_frame$/.test(name)) return native(WRITER, undefined);
  return name === "spark_session" || name === "sparkSession" ? SESSION : undefined;
}

const CONTEXT: NativeType<undefined> = {
  name: "GlueContext",
  methods: methods({
    "getSink()": (_, { keywords }) => native(SINK, sinkOf(dictOfKeywords(keywords), keywords.get("format"))),
  }),
  attribute: (_, name, place) =>
    /^read(Stream)?$/.test(name) ? attributeOf(SESSION, name, place) : contextMember(name),
  // `create_dynamic_frame_from_catalog` and the like are the same methods under one name.
  otherMethod(_, call, name) {
    const [, owner = "", method = name] = /^(\w+_frame)_(from_\w+)$/.exec(name) ?? [];
    return callMethod(contextMember(owner) ?? SESSION, method, call);
  },
};

const GLUE_CONTEXT: Value = native(CONTEXT, undefined);

/** What the custom transforms of Glue Studio take and give. */
const COLLECTION: NativeType<Dict> = {
  name: "DynamicFrameCollection",
  methods: methods({
    "select __getitem__(key)": (frames, call, key = NONE) =>
      entryOf(frames, key) ?? call.unfollowed("select", undefined, list(pairsOf(frames).flat())),
    "keys()": (frames) => list([...itemsOf(frames).items], frames.open),
    "values()": (frames) =>
      list(
        pairsOf(frames).map(([, frame]) => frame),
        frames.open,
      ),
  }),
};

/** Each transform's class, and the method of a DynamicFrame that does the same. */
const TRANSFORMS: Readonly<Record<string, string>> = {
  ApplyMapping: "apply_mapping",
  DropFields: "drop_fields",
  DropNullFields: "drop_null_fields",
  Filter: "filter",
  RenameField: "rename_field",
  ResolveChoice: "resolveChoice",
  SelectFields: "select_fields",
  Spigot: "spigot",
  ...Object.fromEntries(words("Map Relationalize SplitFields SplitRows Unbox UnnestFrame").map((name) => [name, name])),
};

const selectFromCollection: FunctionHandler = (call, frames, key = NONE) =>
  frames && stateOf(frames, COLLECTION)
    ? callMethod(frames, "select", call.passing([key]))
    : dynamic(unknownStep("SelectFromCollection", frames, call), call);

const GLUE_FUNCTIONS = new Map([
  ...functions("awsglue", {
    "GlueContext()": () => GLUE_CONTEXT,
    "DynamicFrameCollection(dynamic_frames)": (call, frames) =>
      frames?.kind === "dict" ? native(COLLECTION, frames) : call.unfollowed("collection"),
    [`Join DynamicFrame SelectFromCollection ${Object.keys(TRANSFORMS).join(" ")}()`]: (call) =>
      call.unfollowed("transform"),
  }),
  ...functions("awsglue.DynamicFrame", { "fromDF(dataframe)": (call, frame) => dynamic(frame, call) }),
  ...functions("awsglue.Join", { "apply(frame1, frame2)": (call, left, right) => join(left, right, call) }),
  ...functions("awsglue.SelectFromCollection", { "apply(dfc, key)": selectFromCollection }),
  ...Object.entries(TRANSFORMS).flatMap(([name, method]) => [
    ...functions(`awsglue.${name}`, {
      "apply(frame)": (call, frame) =>
        callMethod(dynamic(frame, call), method, call.passing(call.args.slice(1), call.keywords, call.open)),
    }),
  ]),
]);

export const GLUE: Platform = {
  packages: ["awsglue"],
  aliases: { "awsglue.context": "awsglue", "awsglue.dynamicframe": "awsglue", "awsglue.transforms": "awsglue" },
  functions: [GLUE_FUNCTIONS],
  recognizeByName: ({ label }) => (/(^|\.)_*glue_?(context|ctx)$/i.test(label) ? GLUE_CONTEXT : undefined),
};
