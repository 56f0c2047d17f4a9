import { memoize } from "@joinlens/engine/base";
import type { SourceFile } from "../syntax/source-files";
import { words } from "../values/native";

/** Whose DataFrames a file works with, as far as its text shows. `mixed` has Spark's and another library's. */
type SparkUsage = "spark" | "mixed" | "other" | "unclear";

const SPARK_SIGNS =
  /\b(?:pyspark|awsglue|SparkSession|dbutils|transforms\.api)\b|@dlt\.(?:table|view)|\bspark\s*\.\s*(?:read|sql|table|conf|range|createDataFrame)|\.(?:withColumn|withColumnRenamed|selectExpr|groupBy|dropDuplicates|crossJoin|unionByName|createOrReplaceTempView)\(/;
/** Other libraries of tables, with a `join` or a `sql` of their own. */
export const RIVALS = words(`pandas polars sqlalchemy sqlmodel duckdb snowflake ibis dask modin cudf geopandas pyarrow
  narwhals daft ray vaex xarray hail pyflink apache_beam peewee pypika sqlglot`);
const RIVAL_IMPORT = new RegExp(String.raw`^[ \t]*(?:import|from) +(?:${RIVALS.join("|")}|pyspark\.pandas)\b`, "m");
const PANDAS_SIGNS = /\.(?:i?loc\[|set_index\(|reset_index\(|with_columns\()/;

export const sparkUsageOf = memoize(({ cells, format }: SourceFile): SparkUsage => {
  const has = (pattern: RegExp): boolean => cells.some(({ code }) => pattern.test(code.text));
  // Snowpark copies PySpark's method names, so only Spark's own name tells the two apart.
  const hasSpark = has(/\bsnowpark\b/)
    ? has(/\bpyspark\b/)
    : has(SPARK_SIGNS) || /^(databricks|fabric|synapse)$/.test(format);
  const hasRival = has(RIVAL_IMPORT) || has(PANDAS_SIGNS);
  if (hasSpark) return hasRival ? "mixed" : "spark";
  return hasRival ? "other" : "unclear";
});

export const usesSpark = (usage: SparkUsage): boolean => usage === "spark" || usage === "mixed";
