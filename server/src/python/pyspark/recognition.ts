/**
 * Tells whether an unknown value is Spark's. Its name or its annotation may say so at once. Otherwise its use does: a
 * method that only a DataFrame has proves it to be one, and a method that others have too stays pending until then.
 * pandas, Polars and SQLAlchemy share many names, so what else the file imports sets how much proof is needed.
 */

import { parseJoinType } from "@joinlens/engine/analyzer";
import { attributeOf, callMethod, unknownMember } from "../interpreter";
import { spread } from "../values/collections";
import type { Invocation } from "../values/invocation";
import { type Native, words } from "../values/native";
import type { Place } from "../values/place";
import { likelyText, textOf } from "../values/text";
import { foreign, isForeign, type Unknown, unknown, type Value } from "../values/value";
import { framesBehind, knownFrame, promote } from "./as-frame";
import { Column, isColumnMethod } from "./columns";
import { DataFrame, isFrameMethod } from "./dataframe";
import { FROM_SPARK } from "./driver";
import { columnOver, conditionOf, possibleColumn, unknownColumn } from "./expressions";
import { passed } from "./guessed-sql";
import { SESSION } from "./session";
import { runAsAction, SPARK_CONTEXT } from "./spark-context";
import { sparkUsageOf, usesSpark } from "./spark-usage";

const JOIN_PARAMETERS = ["other", "on", "how"];

/** Whether a value shows that the call it is passed to, or made on, is Spark's. */
function showsSpark(value: Value): boolean {
  if (value.kind !== "unknown") return value instanceof DataFrame || value instanceof Column;
  let source = value;
  while (source.pending && !source.proven) source = source.pending.on;
  return source.proven !== undefined || source.family === FROM_SPARK || source.member?.of.proven !== undefined;
}

const hasSparkArgument = ({ args, keywords }: Invocation): boolean =>
  spread([...args, ...keywords.values()]).items.some(showsSpark);

export const looksLikeFrame = (value: Value): boolean =>
  value.kind === "unknown" &&
  (value.pending !== undefined || /(^|[._])(df|sdf|dataframe)([._\d]|$)|[a-z]D[Ff]\d*$/i.test(value.label));

/** Strings, paths, threads, RDDs, pandas, Polars and SQLAlchemy have a `join` too. */
function isSparkJoin(receiver: Unknown, call: Invocation): boolean {
  const { args, keywords } = call;
  const [other, on, how] = JOIN_PARAMETERS.map((name, index) => args[index] ?? keywords.get(name));
  const usage = sparkUsageOf(call.at.file);
  if (!other || args.length > 3 || [...keywords.keys()].some((name) => !JOIN_PARAMETERS.includes(name))) return false;
  const isUnset = other.kind === "constant" && other.value === null && on !== undefined;
  if (other instanceof DataFrame) return true;
  if (!isUnset && (other.kind !== "unknown" || other.family === "foreign")) return false;
  if (on ? hasSparkArgument(call) : showsSpark(other) && other.kind === "unknown" && !other.member) return true;
  const type = likelyText(how);
  const isOddType = type !== undefined && !parseJoinType(type);
  if (usage === "other" || isOddType || (on?.kind === "constant" && on.value !== null)) return false;
  if (showsSpark(receiver)) return true;
  if (!on && !how) return usage === "spark" && looksLikeFrame(receiver) && looksLikeFrame(other);
  if (/(^|\.)(\w*path|op|osp|sep)$/.test(receiver.label)) return false;
  if (usage === "spark") return true;
  // pandas joins on the other side's index, so it has no use for a list of names or a condition.
  const isKeyed = on?.kind === "list" || (on?.kind === "unknown" && on.candidate !== undefined);
  if (usage === "mixed")
    return on !== undefined && (isKeyed || !/(^|[._])(pd|pdf|pandas|pl)([._]|$)/i.test(receiver.label));
  // Neither pandas nor Polars has `distinct`, and SQLAlchemy has no `on`.
  const isDistinct = [receiver, other].some((side) => side.kind === "unknown" && side.pending?.method === "distinct");
  return on !== undefined && (how !== undefined || (isDistinct && keywords.has("on")));
}

/** Methods that only Spark's DataFrames have, apart from libraries that imitate them. */
const SPARK_ONLY = new Set(
  words(`withColumn withColumns withColumnRenamed withColumnsRenamed selectExpr groupBy crossJoin unionByName unionAll exceptAll
  intersectAll dropDuplicates orderBy sortWithinPartitions repartitionByRange localCheckpoint withWatermark mapInPandas
  createOrReplaceTempView createTempView createGlobalTempView createOrReplaceGlobalTempView registerTempTable writeTo
  mergeInto lateralJoin printSchema`),
);

/** Methods that no Spark DataFrame has, or that lead away from one. */
const FOREIGN_METHODS = new Set(
  words(`loc iloc rdd toPandas to_pandas pandas_api to_koalas set_index reset_index sort_values assign to_frame pivot_table
  value_counts with_columns lazy group_by map flatMap mapValues mapPartitions keyBy reduceByKey groupByKey parallelize
  textFile query filter_by select_from outerjoin`),
);

const COLUMN_ONLY = new Set(words("isNull isNotNull eqNullSafe getField getItem otherwise rlike bitwiseAND"));
const READER_METHODS = /^(parquet|csv|json|orc|table|format|options?|schema|load|jdbc|text)$/;
const WRITER_METHODS =
  /^(mode|format|options?|partitionBy|parquet|saveAsTable|insertInto|save|foreachBatch|outputMode)$/;

function isSessionCall({ label }: Unknown, name: string, call: Invocation): boolean {
  const { cells } = call.at.file;
  const usage = sparkUsageOf(call.at.file);
  if (name === "createDataFrame") return usage !== "other";
  if (name !== "sql" && name !== "table") return false;
  if (/spark/i.test(label)) return true;
  const isAlone =
    usage === "spark" || (usage === "mixed" && !cells.some(({ code }) => /snowpark|duckdb/.test(code.text)));
  if (/^(self\.)?_?(ss|hc|sqlc|session|sess|ctx)$/i.test(label)) return isAlone;
  return isAlone && name === "sql" && !/duck|con|cur|client|db|engine/i.test(label);
}

/** A method of `x.read` or `x.write` shows what `x` is. */
function ownerOf({ member }: Unknown, name: string, call: Invocation): Value | undefined {
  if (!member || sparkUsageOf(call.at.file) === "other") return undefined;
  if (/^read(Stream)?$/.test(member.name) && READER_METHODS.test(name)) return SESSION;
  const isWriter = /^write(Stream)?$/.test(member.name) && WRITER_METHODS.test(name);
  return isWriter || (member.name === "na" && /^(fill|drop|replace)$/.test(name))
    ? promote(member.of, call)
    : undefined;
}

function isFrameCall(receiver: Unknown, name: string, call: Invocation): boolean {
  const usage = sparkUsageOf(call.at.file);
  if (name === "join") return isSparkJoin(receiver, call);
  if (!isFrameMethod(name)) return false;
  if (name === "transform" && usesSpark(usage) && /^(function|callable)$/.test(call.args[0]?.kind ?? "")) return true;
  // `model.transform(df)` and `client.write(df)` take a DataFrame without being one.
  const takesSparkArgument =
    /^(select|filter|where|drop|agg|sort|groupby|union|intersect|subtract|repartition)$/.test(name) &&
    hasSparkArgument(call);
  return (SPARK_ONLY.has(name) && usage !== "other") || receiver.family === FROM_SPARK || takesSparkArgument;
}

const asColumn = (value: Unknown): Column => columnOver([value], () => conditionOf(value));

/** A method that DataFrames or columns share with other things waits until its result is used as one. */
function undecided(receiver: Unknown, name: string, call: Invocation): Value {
  const column = isColumnMethod(name) ? asColumn(receiver).callMethod(name, call) : undefined;
  return unknown(receiver.label, {
    candidate: column instanceof Column ? column : undefined,
    pending: isFrameMethod(name)
      ? { on: receiver, method: name, apply: (frame) => frame.callMethod(name, call) }
      : undefined,
  });
}

/** Calls a method on a value that cannot be told, and learns from the call what the value is. */
export function callOnUnknown(receiver: Unknown, name: string, call: Invocation): Value {
  const usage = sparkUsageOf(call.at.file);
  if (/^foreach(Partition)?$/.test(name)) runAsAction(call.args[0], call);
  const leavesForeign =
    /^(toDF|to_spark)$/.test(name) || (usesSpark(usage) && name !== "groupBy" && SPARK_ONLY.has(name));
  // Only a DataFrame takes Spark's columns, whatever the value was taken for.
  if (
    receiver.family === "foreign" &&
    /^(select|filter|where)$/.test(name) &&
    call.args.some((arg) => arg instanceof Column)
  )
    return promote(unknown(receiver.label, { place: receiver.place }), call).callMethod(name, call);
  if ((isForeign(receiver) || FOREIGN_METHODS.has(name)) && !(leavesForeign && SPARK_ONLY.has(name)))
    return call.unfollowed(name, leavesForeign ? FROM_SPARK : "foreign", receiver);
  const owner = ownerOf(receiver, name, call);
  if (owner) return callMethod(attributeOf(owner, receiver.member?.name ?? "", call), name, call);
  if (isSessionCall(receiver, name, call)) return callMethod(SESSION, name, call);
  if (isFrameCall(receiver, name, call)) return promote(receiver, call).callMethod(name, call);
  if (COLUMN_ONLY.has(name) && usage !== "other") return asColumn(receiver).callMethod(name, call);
  if (name !== "join" && name !== "transform" && (isFrameMethod(name) || isColumnMethod(name)))
    return undecided(receiver, name, call);
  // `Cleaner(df).run()` works on what its receiver was given, and `model.transform(df)` on its argument.
  const isOverReceiver =
    receiver.family === FROM_SPARK || (!hasSparkArgument(call) && framesBehind(receiver).length > 0);
  return call.unfollowed(name, undefined, isOverReceiver ? receiver : undefined);
}

/** A method that only a DataFrame has shows that a string, a list or a column was misread. */
export function isMisread(receiver: Value, name: string, { args, keywords }: Invocation): boolean {
  if (name !== "join" && !SPARK_ONLY.has(name)) return false;
  if (receiver.kind === "native") return receiver instanceof Column;
  if (receiver.kind === "text") return name !== "join" || args.length + keywords.size > 1;
  if (receiver.kind === "unknown")
    return isForeign(receiver) && !receiver.proven && name === "join" && knownFrame(args[0]) !== undefined;
  return /^(list|dict|function|callable)$/.test(receiver.kind);
}

/** `x[["a", "b"]]` and `x[condition]` wait until `x` proves to be a DataFrame. `x[name]` may name a column. */
export function itemOfUnknown(container: Unknown, index: Value, place: Place): Value | undefined {
  if (index.kind === "list" || possibleColumn(index)) {
    const apply = (frame: Native): Value => frame.item(index, place) ?? unknown("item");
    return unknown(container.label, { family: container.family, pending: { on: container, apply } });
  }
  const key = textOf(index);
  const { text } = passed(place.at.evaluation, key);
  return text === key.text ? undefined : unknownMember(container, text, place, `[${text}]`, key.guess);
}

/** An unknown value that bears the usual name of a session or a context is taken for one. */
export function recognizeByName({ label }: Unknown): Value | undefined {
  const name = label.slice(label.lastIndexOf(".") + 1);
  if (/^_*(spark|\w*spark_?session|sql_?(context|ctx)|hive_?(context|ctx))$/i.test(name)) return SESSION;
  return /^_*(sc|spark_?context)$/i.test(name) ? SPARK_CONTEXT : undefined;
}

/** A type that cannot be traced to an import is Spark's in a file that uses no other library of tables. */
export function recognizeByType(
  value: Unknown,
  name: string,
  type: Value | undefined,
  place: Place,
): Value | undefined {
  const isFromSpark =
    type?.kind === "external"
      ? type.path.startsWith("pyspark")
      : sparkUsageOf(place.at.file) === "spark" && type?.kind !== "class";
  // A row holds data, and so its fields are no variables of the job.
  if (isFromSpark && (name === "RDD" || (name === "Row" && value.variable))) return foreign(value.label);
  if (/^(Py)?Spark_?(DataFrame|DF)$/i.test(name) || (isFromSpark && name === "DataFrame"))
    return promote(isForeign(value) ? unknown(value.label, { given: [value] }) : value, place);
  if (isFromSpark && name === "Column") return value.candidate ?? (value.member ? value : unknownColumn(value.label));
  return name === "SparkSession" && type?.kind !== "class" ? SESSION : undefined;
}
