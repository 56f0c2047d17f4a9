// Jobs that are written for one purpose each. `HERE` marks the line that JoinLens must name.
import { readdirSync, readFileSync } from "node:fs";
import { join, parse } from "node:path";
import type { SparkVersion } from "../harness";
import type { Job } from "./recording";
import { SCALED_CONF } from "./shop";

const HERE = "the line in question";
export const markedLine = ({ files, entry }: Job) =>
  files[entry].split("\n").findIndex((line) => line.includes(HERE)) + 1;

const HEAD = `from pyspark.sql import SparkSession, Window
from pyspark.sql import functions as F

spark = SparkSession.builder.getOrCreate()
sales = spark.table("shop.sales")
customers = spark.table("shop.customers")
stores = spark.table("shop.stores")
`;

function job(name: string, entry: string, source: string, conf: Job["conf"] = {}): Job {
  return { name, entry, files: { [entry]: source }, conf: { ...SCALED_CONF, ...conf }, codec: "zstd", layout: "file" };
}

const python = (name: string, body: string, conf?: Job["conf"]) => job(name, "job.py", `${HEAD}${body}\n`, conf);

const WRITTEN = new URL("jobs/", import.meta.url);

/** In the styles in which teams write them. */
export const EVERYDAY_JOBS: readonly Job[] = readdirSync(WRITTEN).map((file) =>
  job(`everyday-${parse(file).name}`, file, readFileSync(new URL(file, WRITTEN), "utf8")),
);

const SMALL_TASKS = {
  "spark.sql.files.maxPartitionBytes": "1MB",
  "spark.sql.shuffle.partitions": "24",
  "spark.sql.adaptive.advisoryPartitionSizeInBytes": "32KB",
};

/** The guest customer's sales end in one task. Each job writes `shop.result`. */
export const STRAGGLERS: readonly Job[] = [
  python(
    "straggler-join",
    `located = spark.table("shop.orders").join(stores, "store_id")
named = located.join(customers, "customer_id", "left")  # ${HERE}
named.write.saveAsTable("shop.result")`,
    { ...SMALL_TASKS, "spark.sql.adaptive.skewJoin.enabled": "false" },
  ),
  job(
    "straggler-sql",
    "job.sql",
    `CREATE TABLE shop.result USING parquet AS
SELECT s.customer_id, c.segment, sum(s.cents) AS cents, max(s.receipt) AS receipt
FROM shop.orders s
JOIN shop.customers c ON s.customer_id = c.customer_id -- ${HERE}
GROUP BY s.customer_id, c.segment;
`,
    SMALL_TASKS,
  ),
  python(
    "straggler-window",
    `paid = spark.table("shop.orders").filter("status = 'paid'")
totals = paid.withColumn("total", F.sum("cents").over(Window.partitionBy("customer_id")))  # ${HERE}
totals.write.saveAsTable("shop.result")`,
    SMALL_TASKS,
  ),
];

/** Each has a healthy join beside the one that fails, and comes with its kind of failure. */
export const FAILURES: readonly (readonly [Job, string])[] = [
  [
    python(
      "failed-broadcast",
      `located = customers.join(stores, customers.referrer_id == stores.store_id, "left")
bought = located.join(F.broadcast(sales.drop("store_id")), "customer_id")  # ${HERE}
bought.write.saveAsTable("shop.result")`,
      { "spark.driver.maxResultSize": "300k" },
    ),
    "result-too-large",
  ],
  [
    python(
      "failed-timeout",
      `slow = customers.filter("java_method('java.lang.Thread', 'sleep', bigint(if(customer_id = 0, 2500, 0))) IS NOT NULL")
named = sales.join(F.broadcast(slow), "customer_id")  # ${HERE}
named.join(stores.hint("merge"), "store_id").write.saveAsTable("shop.result")`,
      { "spark.sql.adaptive.enabled": "false", "spark.sql.broadcastTimeout": "1" },
    ),
    "broadcast-timeout",
  ],
  [
    python(
      "failed-hash-table",
      `copies = spark.range(0, 400000, 1, 4).selectExpr("id % 2 AS customer_id", "repeat(hex(id), 40) AS note")
noted = customers.join(copies.hint("shuffle_hash"), "customer_id")  # ${HERE}
noted.join(stores, noted.referrer_id == stores.store_id, "left").write.saveAsTable("shop.result")`,
      {
        "spark.testing.memory": String(48 * 2 ** 20),
        "spark.testing.reservedMemory": "0",
        "spark.sql.adaptive.enabled": "false",
      },
    ),
    "hash-table-memory",
  ],
  [
    python(
      "failed-heap",
      `named = sales.join(stores, "store_id").filter("country = 'DE'")
named = named.join(customers, "customer_id")  # ${HERE}
named.selectExpr("repeat(left(nickname, 1), int(if(customer_id = 0, 2147483000, 1))) AS text").write.saveAsTable("shop.result")`,
      // The text is larger than the heap, so asking for it fails at once and leaves the JVM whole.
      { "spark.executor.killOnFatalError.depth": "0" },
    ),
    "out-of-memory",
  ],
];

export const SPILL = python(
  "spill",
  `named = sales.join(customers, "customer_id", "full")
named.withColumn("turn", F.row_number().over(Window.partitionBy("segment").orderBy("sale_id"))).write.saveAsTable("shop.result")`,
  { "spark.shuffle.spill.numElementsForceSpillThreshold": "5000" },
);

/** Reads the customers and stores whole, the sales under a filter, and one day of the archive. */
export const SCANS = python(
  "scans",
  `sales.select("sale_id", "customer_id", "store_id").filter("sale_id < 10000").join(stores, "store_id").write.saveAsTable("shop.early")
spark.table("shop.archive").filter("sold_on = '2024-03-01'").join(customers, "customer_id").write.saveAsTable("shop.first_day")
print(len(spark.table("shop.suppliers").select("id").take(3)))`,
);

export const EXPLAIN_MODES = ["simple", "extended", "formatted", "cost"];
export const PLAN_BREAK = "-- next plan --";

/** Prints its plan in each mode, before the run and after it. */
export const PLANS = python(
  "plans",
  `paid = sales.filter("status = 'paid'").join(stores, "store_id")
named = paid.join(customers, "customer_id", "left")
referred = named.alias("n").join(customers.alias("r"), F.col("n.referrer_id") == F.col("r.customer_id"))
report = referred.groupBy("country", "r.segment").agg(F.sum("cents"))


def explain():
    for mode in ${JSON.stringify(EXPLAIN_MODES)}:
        report.explain(mode)
        print("${PLAN_BREAK}")


explain()
report.collect()
explain()`,
);

/** Spark itself masks a value that holds a word like `token`. An AES key has 16 bytes. */
const planted = (kinds: readonly string[]) =>
  Object.fromEntries(kinds.map((kind, at) => [kind, `zqplanted${at}`.padEnd(16, "x")]));

/** By the environment variable that hands each to the job, so that none is in its code. */
export const secretsOn = (version: SparkVersion): Readonly<Record<string, string>> =>
  planted([
    ...["AZURE_KEY", "EXECUTOR_KEY", "URL_PASSWORD", "APP_NAME", "EMAIL", "NOTEBOOK", "SET_TOKEN", "DESCRIPTION"],
    ...["WRITE_USER", "WRITE_KEY", "FILTER", "LIST", "KEY_LITERAL", "CONDITION", "UNNAMED", "AES_KEY", "PARTITION"],
    ...["JDBC_QUERY", "ERROR", ...(version === "4.1" ? ["CONNECT_SQL"] : [])],
  ]);

export function secretsJob(version: SparkVersion, root: string): Job {
  const secrets = secretsOn(version);
  const out = join(root, "secrets", "out");
  const body = `import os

secret = os.environ
spark.conf.set("spark.shop.token", secret["SET_TOKEN"])
spark.sparkContext.setLocalProperty("spark.databricks.notebook.path", "/Users/" + secret["NOTEBOOK"])
spark.sparkContext.setJobDescription("token = " + secret["DESCRIPTION"])
kept = sales.filter((F.col("receipt") != secret["FILTER"]) & ~F.col("status").isin(secret["LIST"], "void"))
same_key = F.coalesce(kept.customer_id.cast("string"), F.lit(secret["KEY_LITERAL"])) == customers.customer_id.cast("string")
named = kept.join(customers, same_key & (F.concat("channel", "segment") != secret["CONDITION"]), "full")
sealed = named.select("store_id", F.aes_encrypt("nickname", F.lit(secret["AES_KEY"])).alias("sealed"), "cents")
writer = sealed.join(stores, "store_id", "left").write.option("user", secret["WRITE_USER"]).option("apiKey", secret["WRITE_KEY"])
writer.parquet("${out}/sealed")
sales.groupBy(F.concat("channel", F.lit(secret["UNNAMED"]))).count().orderBy("count").collect()

stores.withColumn("owner", F.lit(secret["PARTITION"])).write.partitionBy("owner").parquet("${out}/owned")
spark.read.parquet("${out}/owned/owner=" + secret["PARTITION"]).join(sales, "store_id").count()

query = f"SELECT 1 AS store_id FROM sysibm.sysdummy1 WHERE ibmreqd <> '{secret['JDBC_QUERY']}'"
spark.read.format("jdbc").options(url="jdbc:derby:memory:shop;create=true", query=query).load().join(stores, "store_id").count()

if "CONNECT_SQL" in secret:
    from spark_harness.connect import connect_session

    with connect_session(spark) as remote:
        remote.sql(f"SELECT count(*) FROM shop.stores WHERE country <> '{secret['CONNECT_SQL']}'").collect()

sales.join(stores, "store_id").select(F.raise_error(F.concat(F.lit(secret["ERROR"]), "country"))).collect()`;
  const conf = {
    ...SMALL_TASKS,
    "spark.hadoop.fs.azure.account.key.shop.dfs.core.windows.net": secrets.AZURE_KEY,
    "spark.executorEnv.API_KEY": secrets.EXECUTOR_KEY,
    "spark.shop.database": `postgresql://etl:${secrets.URL_PASSWORD}@db.example/shop`,
    "spark.app.name": secrets.APP_NAME,
    "spark.databricks.clusterUsageTags.clusterAllTags": `[{"key":"Creator","value":"${secrets.EMAIL}@example.com"}]`,
  };
  return { ...python("secrets", body, conf), codec: "plain", env: secrets };
}

/** Joins the shop's tables as no generated job does. It is never run. */
export const OTHER_KEYS = `${HEAD}archive = spark.table("shop.archive")
sales.join(stores, sales.cents == stores.floor_area).write.parquet("out/a")
sales.join(customers, sales.customer_id == customers.referrer_id, "left").count()
archive.join(customers, archive.receipt == customers.nickname).show()
`;
