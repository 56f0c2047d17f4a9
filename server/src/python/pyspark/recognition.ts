import type { Document } from "../../documents/document";
import { GLUE_CONTEXT } from "../platforms/glue";
import { RIVALS } from "../stdlib";
import { words } from "../values/native";
import { once } from "../values/text";
import type { Unknown, Value } from "../values/value";
import { SESSION } from "./session";
import { SPARK_CONTEXT } from "./spark-context";

/** Whose DataFrames a file works with, as far as its text shows. `mixed` has Spark's and another library's. */
export type SparkUsage = "spark" | "mixed" | "other" | "unclear";

const SPARK_SIGNS =
  /\b(?:pyspark|awsglue|SparkSession|dbutils|transforms\.api)\b|@dlt\.(?:table|view)|\bspark\s*\.\s*(?:read|sql|table|conf|range|createDataFrame)|\.(?:withColumn|withColumnRenamed|selectExpr|groupBy|dropDuplicates|crossJoin|unionByName|createOrReplaceTempView)\(/;
const rivalImport = once(() => {
  const withTables = RIVALS.filter((name) => !/^(threading|multiprocessing|queue|shlex|re)$/.test(name));
  return new RegExp(String.raw`^[ \t]*(?:import|from) +(?:${withTables.join("|")}|pyspark\.pandas)\b`, "m");
});
const PANDAS_SIGNS = /\.(?:i?loc\[|set_index\(|reset_index\(|with_columns\()/;

export function sparkUsageOf({ cells, format }: Document): SparkUsage {
  const texts = cells.flatMap((cell) => (cell.language === "python" ? cell.code.text : []));
  const has = (pattern: RegExp): boolean => texts.some((text) => pattern.test(text));
  // Snowpark copies PySpark's method names, so only Spark's own name tells the two apart.
  const hasSpark = has(/\bsnowpark\b/)
    ? has(/\bpyspark\b/)
    : has(SPARK_SIGNS) || /^(databricks|fabric|synapse)$/.test(format);
  const hasRival = has(rivalImport()) || has(PANDAS_SIGNS);
  if (hasSpark) return hasRival ? "mixed" : "spark";
  return hasRival ? "other" : "unclear";
}

export const usesSpark = (sparkUsage: SparkUsage): boolean => sparkUsage === "spark" || sparkUsage === "mixed";

/** An unknown value that bears the usual name of a session or a context is taken for one. */
export function namedLikeSpark({ label, family }: Unknown): Value | undefined {
  if (family === "foreign") return undefined;
  const name = label.slice(label.lastIndexOf(".") + 1);
  if (/^_*(spark|\w*spark_?session|sql_?(context|ctx)|hive_?(context|ctx))$/i.test(name)) return SESSION;
  if (/^_*glue_?(context|ctx)$/i.test(name)) return GLUE_CONTEXT;
  return /^_*(sc|spark_?context)$/i.test(name) ? SPARK_CONTEXT : undefined;
}

/** Attributes and methods that no Spark DataFrame has, or that lead away from one. */
const FOREIGN_MEMBERS = new Set(
  words(`loc iloc rdd toPandas to_pandas pandas_api to_koalas set_index reset_index sort_values assign to_frame pivot_table
  value_counts with_columns lazy group_by map flatMap mapValues mapPartitions keyBy reduceByKey groupByKey parallelize
  textFile query filter_by select_from outerjoin`),
);

/** A name such as `map` may be a column's too, so only a call or an indexer counts. */
export function familyOfMember(of: Unknown, name: string, called = false): Unknown["family"] {
  if (of.family === "foreign") return "foreign";
  return FOREIGN_MEMBERS.has(name) && (called || /^(i?loc|rdd)$/.test(name)) ? "foreign" : undefined;
}
