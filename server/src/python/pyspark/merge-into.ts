import { build, type Merge } from "@joinlens/engine/analyzer";
import type { Invocation } from "../values/invocation";
import { type Handler, methods, type NativeType, native } from "../values/native";
import { given, NONE, unknown, type Value } from "../values/value";
import { frameArgument } from "./as-frame";
import type { DataFrame } from "./dataframe";
import { driverOf } from "./driver";
import { readTable } from "./readers";
import { sqlColumn } from "./sql";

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

export function startMerge(target: DataFrame, source: DataFrame, condition: Value, call: Invocation): Value {
  const statement: Merge = {
    target: target.frame,
    source: source.frame,
    condition: sqlColumn(condition, call).expr(),
    matched: "none",
    notMatched: false,
    notMatchedBySource: false,
  };
  const builder = { statement, executed: false, call };
  driverOf(call).joins++;
  call.evaluation.scheduled.push(() => execute(builder));
  return native(MERGE_BUILDER, builder);
}

/** Spark 4's `DataFrame.mergeInto`. Delta's `merge` shares its builder. */
export const MERGE_INTO = methods<DataFrame>({
  "mergeInto(table, condition)": (source, call, table, condition = NONE) =>
    startMerge(frameArgument(readTable(table, {}, call.passing([])), "table", call), source, condition, call),
});
