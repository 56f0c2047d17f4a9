/** Quick looks at a text, which the client and the server take before any real work. It imports nothing. */

/** What other SQL dialects do not write. */
const SQL_SIGNS = [
  /\/\*\+[^*]{0,200}\b(BROADCAST|BROADCASTJOIN|MAPJOIN|MERGEJOIN|SHUFFLE_\w+|REPARTITION\w*|REBALANCE|COALESCE)\b/i,
  /\bspark\.(sql|databricks|driver|executor)\./i,
  /\bUSING\s+(DELTA|PARQUET|ORC|ICEBERG|HUDI)\b/i,
  /\b(delta|parquet|orc|json|csv)\.`/i,
  /\bLEFT\s+(SEMI|ANTI)\s+JOIN\b/i,
  /\b(LATERAL\s+VIEW|DISTRIBUTE\s+BY|ZORDER\s+BY|TBLPROPERTIES|INSERT\s+OVERWRITE\s+TABLE|CACHE\s+(LAZY\s+)?TABLE)\b/i,
  /\bGLOBAL\s+TEMP(ORARY)?\s+VIEW\b/i,
  /--\s*(Databricks notebook source|Fabric notebook source|joinlens:)/i,
  /\/\*\s*joinlens:/i,
];

const NAMES_SPARK =
  /spark|awsglue|databricks|dbutils|\bdlt\b|transforms\.api|joinlens:|#\s*MAGIC\b|%sql\b|\bdelta\.tables/i;

/** A helper may join DataFrames without naming Spark. The joins of strings, paths and threads are no sign. */
const MAY_JOIN = /(?<!["']|path|sep)\.(join\((?!\))|(crossJoin|sql|intersect(All)?|exceptAll|subtract)\()/;

export const namesSpark = (text: string): boolean => NAMES_SPARK.test(text);
export const mayJoin = (text: string): boolean => MAY_JOIN.test(text);

/**
 * Whether a text is worth analysing, by its name, the editor's language for it, or itself. Spark's SQL often looks like
 * any other, so there a config above the file is a sign too.
 */
export function mayBeSpark(path: string, languageId: string, text: string, hasConfig: () => boolean): boolean {
  if (/\.hql$/i.test(path) || /spark|databricks|hive/i.test(languageId)) return true;
  const isSql = /\.sql$/i.test(path) || languageId.includes("sql");
  return isSql ? hasConfig() || SQL_SIGNS.some((sign) => sign.test(text)) : namesSpark(text) || mayJoin(text);
}
