import { build, type Merge } from "@joinlens/engine/analyzer";
import { frameArgument, frameValue, promote } from "../pyspark/as-frame";
import { callFrameMethod } from "../pyspark/dataframe";
import { readPaths, readTable } from "../pyspark/readers";
import { sqlColumn } from "../pyspark/sql";
import type { Invocation } from "../values/invocation";
import { functions, type Handler, methods, type NativeType, native } from "../values/native";
import { type DataFrame, given, NONE, type Unknown, unknown, type Value } from "../values/value";

/** A builder gathers its clauses in place. Its joins are made when it is executed, or else at the end of the file. */
interface MergeBuilder {
  statement: Merge;
  executed: boolean;
  readonly call: Invocation;
}

function execute(builder: MergeBuilder): Value {
  if (!builder.executed) build.merge(builder.statement, builder.call.origin);
  builder.executed = true;
  return unknown("result");
}

function withClause(builder: MergeBuilder, facts: Partial<Merge>): Value {
  builder.statement = { ...builder.statement, ...facts };
  return native(MERGE_BUILDER, builder);
}

const clause =
  (facts: Partial<Merge>): Handler<MergeBuilder> =>
  (builder) =>
    withClause(builder, facts);

const MERGE_BUILDER: NativeType<MergeBuilder> = {
  name: "DeltaMergeBuilder",
  methods: methods({
    "whenMatchedUpdate whenMatchedUpdateAll whenMatched()": clause({ matched: "other" }),
    "whenMatchedDelete(condition)": (builder, _, condition) =>
      withClause(builder, {
        matched: !given(condition) && builder.statement.matched === "none" ? "delete-all" : "other",
      }),
    "whenNotMatchedInsert whenNotMatchedInsertAll whenNotMatched()": clause({ notMatched: true }),
    "whenNotMatchedBySourceUpdate whenNotMatchedBySourceDelete whenNotMatchedBySource()": clause({
      notMatchedBySource: true,
    }),
    "execute merge()": execute,
  }),
  otherMethod: (builder) => native(MERGE_BUILDER, builder),
};

function startMerge(target: DataFrame, source: DataFrame, condition: Value, call: Invocation): Value {
  const statement: Merge = {
    target: target.frame,
    source: source.frame,
    condition: sqlColumn(condition, call).term(),
    matched: "none",
    notMatched: false,
    notMatchedBySource: false,
  };
  const builder = { statement, executed: false, call };
  call.evaluation.joins++;
  call.evaluation.scheduled.push(() => execute(builder));
  return native(MERGE_BUILDER, builder);
}

const DELTA_TABLE: NativeType<DataFrame> = {
  name: "DeltaTable",
  methods: methods({
    "alias(aliasName)": (table, call) => deltaTable(callFrameMethod(table, "alias", call), call),
    "toDF()": (table) => table,
    "merge(source, condition)": (table, call, source, condition = NONE) =>
      startMerge(table, frameArgument(source, "source", call), condition, call),
    "history detail()": (_, call) => frameValue(build.opaque(call.session, { label: call.signature.api }, call.origin)),
  }),
};

const deltaTable = (table: Value, call: Invocation): Value => native(DELTA_TABLE, frameArgument(table, "table", call));

/** `merge` on an unknown value. pandas has one too, whose second argument is `how` or a keyword of its own. */
export function unknownDeltaTable(receiver: Unknown, call: Invocation): Value | undefined {
  const [source, condition] = ["source", "condition"].map((name, index) => call.args[index] ?? call.keywords.get(name));
  const isSource = source?.kind === "frame" || (source?.kind === "unknown" && source.family !== "foreign");
  if (!isSource || !condition || call.args.length + call.keywords.size > 2) return undefined;
  const isAliased = receiver.pending !== undefined && receiver.column !== undefined;
  if (!isAliased && condition.kind !== "column" && !(condition.kind === "text" && condition.text.includes("=")))
    return undefined;
  return call.evaluation.evaluator.callMethod(native(DELTA_TABLE, promote(receiver, call)), "merge", call);
}

/** `DeltaTable.create` and the like, by how to read the table that they make. */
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

export const DELTA = new Map([
  ...functions("delta", { "DeltaTable()": (call) => call.unfollowed("DeltaTable") }),
  ...functions("delta.DeltaTable", {
    "create createIfNotExists createOrReplace replace()": () => native(TABLE_BUILDER, undefined),
    "forName(sparkSession, tableOrViewName)": (call, _, name) =>
      deltaTable(readTable(name, { format: "delta" }, call), call),
    "forPath(sparkSession, path)": (call, _, path = NONE) =>
      deltaTable(readPaths([path], { format: "delta" }, call), call),
  }),
]);

/** Spark 4's own builder. */
export const MERGE_INTO = methods<DataFrame>({
  "mergeInto(table, condition)": (source, call, table, condition = NONE) =>
    startMerge(frameArgument(readTable(table, {}, call.passing([])), "table", call), source, condition, call),
});
