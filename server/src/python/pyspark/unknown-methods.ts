import { readModel } from "../platforms/dbt";
import { unknownDeltaTable } from "../platforms/delta";
import { warehouseQuery } from "../platforms/warehouse";
import { defaulted } from "../stdlib/defaults";
import type { Invocation } from "../values/invocation";
import { words } from "../values/native";
import { likelyText } from "../values/text";
import { type Column, type Unknown, unknown, type Value } from "../values/value";
import { runAsAction } from "./accumulators";
import { promote } from "./as-frame";
import { callColumnMethod, isColumnMethod } from "./columns";
import { callFrameMethod, isFrameMethod } from "./dataframe";
import { familyOfMember, usesSpark } from "./recognition";
import { SESSION } from "./session";
import { columnOver, conditionOf } from "./terms";
import { hasSparkArgument, isSparkJoin } from "./whose-join";

/** Methods that only Spark's DataFrames have, apart from libraries that imitate them. */
const SPARK_ONLY = new Set(
  words(`withColumn withColumns withColumnRenamed withColumnsRenamed selectExpr groupBy crossJoin unionByName unionAll exceptAll
  intersectAll dropDuplicates orderBy sortWithinPartitions repartitionByRange localCheckpoint withWatermark mapInPandas
  createOrReplaceTempView createTempView createGlobalTempView createOrReplaceGlobalTempView registerTempTable writeTo
  mergeInto lateralJoin printSchema`),
);
export const isSparkOnly = (name: string): boolean => SPARK_ONLY.has(name);

const COLUMN_ONLY = new Set(words("isNull isNotNull eqNullSafe getField getItem otherwise rlike bitwiseAND"));
const READER_METHODS = /^(parquet|csv|json|orc|table|format|options?|schema|load|jdbc|text)$/;
const WRITER_METHODS =
  /^(mode|format|options?|partitionBy|parquet|saveAsTable|insertInto|save|foreachBatch|outputMode)$/;

function isSessionCall({ label }: Unknown, name: string, call: Invocation): boolean {
  const { sparkUsage, cells } = call.at.file;
  if (name === "createDataFrame") return sparkUsage !== "other";
  if (name !== "sql" && name !== "table") return false;
  if (/spark/i.test(label)) return true;
  const isAlone =
    sparkUsage === "spark" || (sparkUsage === "mixed" && !cells.some(({ code }) => /snowpark|duckdb/.test(code.text)));
  if (/^(self\.)?_?(ss|hc|sqlc|session|sess|ctx)$/i.test(label)) return isAlone;
  return isAlone && name === "sql" && !/duck|con|cur|client|db|engine/i.test(label);
}

/** A method of `x.read` or `x.write` shows what `x` is. */
function ownerOf({ member }: Unknown, name: string, call: Invocation): Value | undefined {
  if (!member || call.at.file.sparkUsage === "other") return undefined;
  if (/^read(Stream)?$/.test(member.name) && READER_METHODS.test(name)) return SESSION;
  const isWriter = /^write(Stream)?$/.test(member.name) && WRITER_METHODS.test(name);
  return isWriter || (member.name === "na" && /^(fill|drop|replace)$/.test(name))
    ? promote(member.of, call)
    : undefined;
}

function isFrameCall(receiver: Unknown, name: string, call: Invocation): boolean {
  const { sparkUsage } = call.at.file;
  if (name === "join") return isSparkJoin(receiver, call);
  if (!isFrameMethod(name)) return false;
  if (name === "transform" && usesSpark(sparkUsage) && /^(function|callable)$/.test(call.args[0]?.kind ?? ""))
    return true;
  // `model.transform(df)` and `client.write(df)` take a DataFrame without being one.
  const showsSpark =
    /^(select|filter|where|drop|agg|sort|groupby|union|intersect|subtract|repartition)$/.test(name) &&
    hasSparkArgument(call);
  return (SPARK_ONLY.has(name) && sparkUsage !== "other") || receiver.family === "spark" || showsSpark;
}

const asColumn = (value: Unknown): Column => columnOver([value], () => conditionOf(value));

/** A method that DataFrames or columns share with other things waits until its result is used as one. */
function undecided(receiver: Unknown, name: string, call: Invocation): Value {
  const column = isColumnMethod(name) ? callColumnMethod(asColumn(receiver), name, call) : undefined;
  return unknown(receiver.label, {
    column: column?.kind === "column" ? column : undefined,
    pending: isFrameMethod(name)
      ? { on: receiver, method: name, apply: (frame) => callFrameMethod(frame, name, call) }
      : undefined,
  });
}

/** Calls a method on a value that cannot be told, and learns from the call what the value is. */
export function callUnknownMethod(receiver: Unknown, name: string, call: Invocation): Value {
  const { evaluator } = call.evaluation;
  const { sparkUsage } = call.at.file;
  if (receiver.frame) return callFrameMethod(receiver.frame, name, call);
  if (/^foreach(Partition)?$/.test(name)) runAsAction(call.args[0], call);
  const sent = warehouseQuery(receiver, name, call);
  if (sent) return sent;
  if (receiver.label === "dbt" && /^(ref|source)$/.test(name) && usesSpark(sparkUsage)) return readModel(name, call);
  const fallback = call.keywords.get("default") ?? call.keywords.get("fallback");
  if (name === "get" && likelyText(fallback))
    return defaulted("setting", call.keywords.get("key") ?? call.args.at(-1), fallback);
  const leavesForeign =
    /^(toDF|to_spark)$/.test(name) || (usesSpark(sparkUsage) && name !== "groupBy" && isSparkOnly(name));
  // Only a DataFrame takes Spark's columns, whatever the value was taken for.
  if (
    receiver.family === "foreign" &&
    /^(select|filter|where)$/.test(name) &&
    call.args.some(({ kind }) => kind === "column")
  )
    return callFrameMethod(promote(unknown(receiver.label, { place: receiver.place }), call), name, call);
  if (familyOfMember(receiver, name, true) && !(leavesForeign && isSparkOnly(name)))
    return call.unfollowed(name, leavesForeign ? "spark" : "foreign", receiver);
  const owner = ownerOf(receiver, name, call);
  if (owner) return evaluator.callMethod(evaluator.attribute(owner, receiver.member?.name ?? "", call), name, call);
  if (isSessionCall(receiver, name, call)) return evaluator.callMethod(SESSION, name, call);
  const merge = name === "merge" && sparkUsage !== "other" ? unknownDeltaTable(receiver, call) : undefined;
  if (merge) return merge;
  if (isFrameCall(receiver, name, call)) return callFrameMethod(promote(receiver, call), name, call);
  if (COLUMN_ONLY.has(name) && sparkUsage !== "other") return callColumnMethod(asColumn(receiver), name, call);
  if (name !== "join" && name !== "transform" && (isFrameMethod(name) || isColumnMethod(name)))
    return undecided(receiver, name, call);
  return call.unfollowed(name, undefined, receiver.family === "spark" ? receiver : undefined);
}
