import { build } from "@joinlens/engine/analyzer";
import { callMethod } from "../interpreter";
import { frameArgument, frameValue, promote } from "../pyspark/as-frame";
import { Column } from "../pyspark/columns";
import { DataFrame } from "../pyspark/dataframe";
import { type Platform, sessionOf } from "../pyspark/driver";
import { startMerge } from "../pyspark/merge-into";
import { readPaths, readTable } from "../pyspark/readers";
import { sparkUsageOf } from "../pyspark/spark-usage";
import type { Invocation } from "../values/invocation";
import { functions, methods, type NativeType, native } from "../values/native";
import { isForeign, NONE, type Unknown, type Value } from "../values/value";

const DELTA_TABLE: NativeType<DataFrame> = {
  name: "DeltaTable",
  methods: methods({
    "alias(aliasName)": (table, call) => deltaTable(table.callMethod("alias", call), call),
    "toDF()": (table) => table,
    "merge(source, condition)": (table, call, source, condition = NONE) =>
      startMerge(table, frameArgument(source, "source", call), condition, call),
    "update delete restoreToVersion restoreToTimestamp()": ({ frame }, call) => {
      build.change(frame, call.origin);
      return NONE;
    },
    "history detail()": (_, call) =>
      frameValue(build.opaque(sessionOf(call), { label: call.signature.api }, call.origin)),
  }),
};

const deltaTable = (table: Value, call: Invocation): Value => native(DELTA_TABLE, frameArgument(table, "table", call));

/** `merge` on an unknown value. pandas has one too, whose second argument is `how` or a keyword of its own. */
function unknownDeltaTable(receiver: Unknown, call: Invocation): Value | undefined {
  const [source, condition] = ["source", "condition"].map((name, index) => call.args[index] ?? call.keywords.get(name));
  const isSource = source instanceof DataFrame || (source?.kind === "unknown" && source.family !== "foreign");
  if (!isSource || !condition || call.args.length + call.keywords.size > 2) return undefined;
  const isAliased = receiver.pending !== undefined && receiver.candidate !== undefined;
  if (!isAliased && !(condition instanceof Column) && !(condition.kind === "text" && condition.text.includes("=")))
    return undefined;
  return callMethod(native(DELTA_TABLE, promote(receiver, call)), "merge", call);
}

/** `DeltaTable.create` and the like, whose state is a function that reads the table that they make. */
const TABLE_BUILDER: NativeType<((call: Invocation) => Value) | undefined> = {
  name: "DeltaTableBuilder",
  methods: methods({
    "tableName(identifier)": (_, __, name) =>
      native(TABLE_BUILDER, (call) => readTable(name, { format: "delta" }, call)),
    "location(location)": (read, _, path = NONE) =>
      native(TABLE_BUILDER, read ?? ((call) => readPaths([path], { format: "delta" }, call))),
    "execute()": (read, call) => (read ? deltaTable(read(call), call) : call.unfollowed("DeltaTable")),
  }),
  otherMethod: (read) => native(TABLE_BUILDER, read),
};

const DELTA_FUNCTIONS = new Map([
  ...functions("delta", {
    "DeltaTable()": (call) => call.unfollowed("DeltaTable"),
    "configure_spark_with_delta_pip(builder)": (_, builder = NONE) => builder,
  }),
  ...functions("delta.DeltaTable", {
    "create createIfNotExists createOrReplace replace()": () => native(TABLE_BUILDER, undefined),
    "forName(sparkSession, tableOrViewName)": (call, _, name) =>
      deltaTable(readTable(name, { format: "delta" }, call), call),
    "forPath(sparkSession, path)": (call, _, path = NONE) =>
      deltaTable(readPaths([path], { format: "delta" }, call), call),
  }),
]);

export const DELTA: Platform = {
  packages: ["delta"],
  aliases: { "delta.tables": "delta" },
  functions: [DELTA_FUNCTIONS],
  globals: { DeltaTable: "delta.DeltaTable" },
  callOnUnknown: (receiver, name, call) =>
    name === "merge" && !isForeign(receiver) && sparkUsageOf(call.at.file) !== "other"
      ? unknownDeltaTable(receiver, call)
      : undefined,
};
