import { build } from "@joinlens/engine/analyzer";
import { attributeOf, callMethod } from "../interpreter";
import { frameArgument, frameValue } from "../pyspark/as-frame";
import type { DataFrame } from "../pyspark/dataframe";
import { driverOf, type Platform, sessionOf } from "../pyspark/driver";
import { readPaths, readTable } from "../pyspark/readers";
import { SESSION } from "../pyspark/session";
import { runOnWorkers } from "../pyspark/udfs";
import { write } from "../pyspark/writer";
import { dict, entryOf, itemsOf, spread } from "../values/collections";
import type { Invocation } from "../values/invocation";
import { functions, methods, type NativeType, native, stateOf, words } from "../values/native";
import { concat, likelyText, text, textOf } from "../values/text";
import { NONE, unknown, type Value } from "../values/value";

const dynamic = (value: Value, call: Invocation): Value => native(DYNAMIC_FRAME, frameArgument(value, "frame", call));
const unwrapped = (value: Value | undefined, call: Invocation): DataFrame =>
  stateOf(value, DYNAMIC_FRAME) ?? frameArgument(value, "frame", call);

/** Glue runs its own transforms outside Spark's planner, so nothing is known of what they give. */
function transformed(label: string, input: Value | undefined, call: Invocation): DataFrame {
  for (const body of [...call.args, ...call.keywords.values()]) runOnWorkers(body, call);
  return frameValue(build.opaque(sessionOf(call), { label, inputs: [unwrapped(input, call).frame] }, call.origin));
}

/** Glue's own join is listed, but has no prediction and no fix. */
function join(left: Value | undefined, right: Value | undefined, made: Invocation): Value {
  const call = made.passing([]);
  const side = (value: Value | undefined): DataFrame => transformed("DynamicFrame", value, made.passing([]));
  driverOf(call).joins++;
  return dynamic(
    frameValue(
      build.join(side(left).frame, side(right).frame, { type: "inner", on: { kind: "unknown" } }, call.origin),
    ),
    call,
  );
}

const DYNAMIC_FRAME: NativeType<DataFrame> = {
  name: "DynamicFrame",
  methods: methods({
    "toDF()": (frame) => frame,
    "join(paths1, paths2, frame2)": (frame, call, _, __, other) => join(frame, other, call),
    "count show printSchema schema()": (_, call) => call.unfollowed(call.signature.api, "foreign"),
  }),
  otherMethod: (frame, call, name) => dynamic(transformed(name, frame, call), call),
};

function fromCatalog(call: Invocation, database: Value | undefined, table: Value = NONE): Value {
  return readTable(
    concat([textOf(database ?? call.keywords.get("name_space") ?? NONE), text("."), textOf(table)]),
    {},
    call,
  );
}

function fromOptions(call: Invocation, options: Value | undefined, format: Value | undefined): Value {
  const option = (name: string): Value | undefined =>
    options?.kind === "dict" ? entryOf(options, text(name)) : undefined;
  const table = option("dbtable") ?? option("dynamodb.input.tableName");
  if (table) return readPaths([table], { format: "jdbc" }, call, "jdbc");
  const paths = option("paths") ?? option("path");
  return readPaths(paths ? spread([paths]).items : [], { format: likelyText(format) }, call);
}

const READER: NativeType<(value: Value, call: Invocation) => Value> = {
  name: "DynamicFrameReader",
  methods: methods({
    "from_catalog(database, table_name)": (wrap, call, database, table) =>
      wrap(fromCatalog(call, database, table), call),
    "from_options(connection_type, connection_options, format)": (wrap, call, _, options, format) =>
      wrap(fromOptions(call, options, format), call),
  }),
};

const WRITER: NativeType<undefined> = {
  name: "DynamicFrameWriter",
  methods: methods({
    "from_options from_catalog from_jdbc_conf writeFrame(frame)": (_, call, frame) =>
      write(unwrapped(frame, call), call),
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
  methods: methods({ "getSink()": () => native(WRITER, undefined) }),
  attribute: (_, name, place) =>
    /^read(Stream)?$/.test(name) ? attributeOf(SESSION, name, place) : contextMember(name),
  // `create_dynamic_frame_from_catalog` and the like are the same methods under one name.
  otherMethod(_, call, name) {
    const [, owner = "", method = name] = /^(\w+_frame)_(from_\w+)$/.exec(name) ?? [];
    return callMethod(contextMember(owner) ?? SESSION, method, call);
  },
};

const GLUE_CONTEXT: Value = native(CONTEXT, undefined);

/** The result of `getResolvedOptions`. Each value is unknown, and labelled with its argument's name. */
const jobArguments = (names: Value | undefined): Value =>
  dict(
    itemsOf(names).items.map((name) => [name, unknown(likelyText(name) ?? "argument")]),
    true,
  );

const TRANSFORMS =
  "ApplyMapping DropFields DropNullFields Filter Map Relationalize RenameField ResolveChoice SelectFields SelectFromCollection SplitFields SplitRows Unbox UnnestFrame";

const GLUE_FUNCTIONS = new Map([
  ...functions("awsglue", {
    "GlueContext()": () => GLUE_CONTEXT,
    [`Join DynamicFrame ${TRANSFORMS}()`]: (call) => call.unfollowed("transform"),
  }),
  ...functions("awsglue.utils", { "getResolvedOptions(args, options)": (_, __, names) => jobArguments(names) }),
  ...functions("awsglue.DynamicFrame", { "fromDF(dataframe)": (call, frame = NONE) => dynamic(frame, call) }),
  ...functions("awsglue.Join", { "apply(frame1, frame2)": (call, left, right) => join(left, right, call) }),
  ...words(TRANSFORMS).flatMap((name) => [
    ...functions(`awsglue.${name}`, {
      "apply(frame)": (call, frame = call.keywords.get("dfc")) => dynamic(transformed(name, frame, call), call),
    }),
  ]),
]);

export const GLUE: Platform = {
  packages: ["awsglue"],
  aliases: { "awsglue.context": "awsglue", "awsglue.dynamicframe": "awsglue", "awsglue.transforms": "awsglue" },
  functions: [GLUE_FUNCTIONS],
  recognizeByName: ({ label }) => (/(^|\.)_*glue_?(context|ctx)$/i.test(label) ? GLUE_CONTEXT : undefined),
};
