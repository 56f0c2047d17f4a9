// Generates the benchmark's job and the statistics of its tables. It is laid out as production scripts are: functions of
// three joins each, and a `main()` that assigns their results, caches some, and shares a temporary view among them.

export interface Job {
  readonly script: string;
  readonly config: string;
  readonly joins: number;
}

const JOINS_PER_FUNCTION = 3;
const JOIN_TYPES = ["inner", "left", "inner", "left", "full"];

const fact = (index: number): string => `sales.fact_${index}`;
const dimension = (index: number): string => `sales.dim_${index}`;

function factEntry(index: number): string {
  const rows = 20 + ((index * 37) % 900);
  const share = [22, 2, 9, 0.5][index % 4];
  return `  ${fact(index)}:
    rows: ${rows}M
    bytes: ${rows * 90}MB
    files: ${rows}
    columns:
      id: { type: bigint, distinct: ${rows}M, nulls: 0 }
      account_id:
        type: bigint
        distinct: 40000
        nulls: ${index % 5}%
        hot: [{ value: ${index + 1}, share: ${share}% }, { value: ${index + 700}, share: 0.4% }]
      product_id: { type: bigint, distinct: 30000, nulls: 0 }
      store_id: { type: bigint, distinct: 900, nulls: 0, hot: [{ value: 3, share: 1% }] }
      status: { type: string, distinct: 6, avgLength: 8 }
      amount: double
      day: { type: date, distinct: 365, min: 2026-01-01, max: 2026-12-31 }
      note: { type: string, avgLength: 80 }
`;
}

function dimensionEntry(index: number): string {
  const rows = [40_000, 60_000, 900_000, 45_000, 30_000_000][index % 5] as number;
  return `  ${dimension(index)}:
    rows: ${rows}
    bytes: ${rows * (60 + (index % 100))}
    primaryKey: [id]
    columns:
      id: { type: bigint, distinct: ${rows}, nulls: 0 }
      name: { type: string, avgLength: 24 }
      segment: { type: string, distinct: 12, avgLength: 8 }
      active: boolean
      details: { type: string, avgLength: 120 }
`;
}

function pythonFunction(index: number, dimensions: readonly string[]): string {
  const products = index % 7 === 0 ? "F.broadcast(products)" : "products";
  const result =
    index % 2 === 0
      ? `joined.groupBy("account_id", "account").agg(F.sum("net").alias("net"), F.count("product").alias("items"))`
      : `joined.select("id", "account", "product", "store", F.round("net", 2).alias("net"))`;
  return `def report_${index}(spark, since):
    """Net sales of feed ${index}."""
    sales = spark.table("${fact(index)}").filter((F.col("day") >= since) & (F.col("status") != "void"))
    accounts = spark.table("${dimensions[0]}").select(F.col("id").alias("account_id"), F.col("name").alias("account"))
    products = (
        spark.read.table("${dimensions[1]}")
        .where("active")
        .selectExpr("id AS product_key", "name AS product")
    )
    stores = spark.table("${dimensions[2]}").select(F.col("id").alias("store_id"), F.col("name").alias("store"))
    joined = (
        sales.withColumn("net", F.col("amount") * ${100 + index} / 100)
        .join(accounts, "account_id", "${JOIN_TYPES[index % JOIN_TYPES.length]}")
        .join(${products}, sales.product_id == products.product_key)
        .join(stores, on=["store_id"], how="left")
    )
    return ${result}

`;
}

function sqlFunction(index: number, dimensions: readonly string[]): string {
  return `def report_${index}(spark, since):
    """Net sales of feed ${index}."""
    return spark.sql(f"""
        WITH sales AS (
          SELECT account_id, product_id, store_id, amount * ${100 + index} / 100 AS net
          FROM ${fact(index)}
          WHERE day >= '{since}' AND status <> 'void'
        )
        SELECT a.segment, p.name AS product, s.name AS store,
               sum(f.net) AS net, count(*) AS items
        FROM sales f
        ${JOIN_TYPES[index % JOIN_TYPES.length]?.toUpperCase()} JOIN ${dimensions[0]} a ON f.account_id = a.id
        JOIN ${dimensions[1]} p ON f.product_id = p.id AND p.active
        LEFT JOIN ${dimensions[2]} s ON f.store_id = s.id
        GROUP BY a.segment, p.name, s.name
        HAVING sum(f.net) > 0
    """)

`;
}

function statementsOf(index: number): string[] {
  const feed = `feed_${index}`;
  const write = `${feed}.write.mode("overwrite").saveAsTable("reports.${feed}")`;
  if (index % 10 !== 1) return [`${feed} = report_${index}(spark, SINCE)`, write];
  return [
    `${feed} = report_${index}(spark, SINCE).cache()`,
    `${feed}.createOrReplaceTempView("${feed}")`,
    write,
    `print(spark.sql("SELECT count(*) FROM ${feed} WHERE net > ${index}").first())`,
  ];
}

/** Function `index` reads fact table `index` and three of the `tables / 2` dimensions. Every other one reads the view. */
export function script(indices: readonly number[], tables: number): string {
  const dimensionsOf = (index: number): string[] =>
    [0, 11, 23].map((step) => (step === 23 && index % 2 === 1 ? "stores" : dimension((index + step) % (tables / 2))));
  const functions = indices.map((index) =>
    (index % 3 === 2 ? sqlFunction : pythonFunction)(index, dimensionsOf(index)),
  );
  return `from pyspark.sql import SparkSession, functions as F

SINCE = "2026-01-01"

${functions.join("\n")}def main():
    spark = SparkSession.builder.getOrCreate()
    spark.table("${dimension(3)}").where("active").cache().createOrReplaceTempView("stores")
    ${indices.flatMap(statementsOf).join("\n    ")}


if __name__ == "__main__":
    main()
`;
}

/** At scale 1: 2,100 lines, 100 functions, 300 joins and 200 tables. */
export function usualJob(scale = 1): Job {
  const indices = Array.from({ length: 100 * scale }, (_, index) => index);
  const config = `version: 1
spark:
  conf:
    spark.driver.memory: 16g
    spark.executor.memory: 32g
    spark.executor.cores: 4
tables:
${indices.map(factEntry).join("")}${indices.map(dimensionEntry).join("")}`;
  return { script: script(indices, 200 * scale), config, joins: indices.length * JOINS_PER_FUNCTION };
}
