// Small jobs as people write them, each taken through the built command line.
import { describe, expect, test } from "vitest";
import { joinlens, scratchFolder } from "../support/cli";

const SPARK = `from pyspark.sql import SparkSession, Window, functions as F

spark = SparkSession.builder.getOrCreate()
`;

const shop = ({ orderColumns = "", tables = "" } = {}) => `version: 1
spark:
  version: "4.1"
  conf: { spark.sql.shuffle.partitions: 400, spark.driver.memory: 16g, spark.executor.memory: 16g, spark.executor.cores: 4 }
tables:
  s.orders:
    rows: 2B
    bytes: 120GB
    files: 1000
    primaryKey: [order_id]
    columns:
      order_id: { type: bigint, distinct: 2B, nulls: 0 }
      customer_id: { type: bigint, distinct: 50M, nulls: 0, hot: [{ value: 7, share: 30% }] }
      country: { type: string, distinct: 3, nulls: 0, avgLength: 2, hot: [{ value: US, share: 80% }] }
      amount: double
      ts: timestamp
      ${orderColumns}
  s.customers:
    rows: 50M
    bytes: 20GB
    primaryKey: [customer_id]
    columns:
      customer_id: { type: bigint, distinct: 50M, nulls: 0 }
      name: { type: string, avgLength: 400 }
  ${tables}
`;

const CLUSTER =
  "spark: { conf: { spark.sql.shuffle.partitions: 200, spark.executor.memory: 16g, spark.executor.cores: 4, spark.driver.memory: 16g } }";

/** `job` starts on line 4. */
function project(job, files = {}) {
  const folder = scratchFolder({ "joinlens.yaml": shop(), ...(job && { "job.py": SPARK + job }), ...files });
  const run = (...args) => joinlens(folder, args);
  const json = (...args) => JSON.parse(run("explain", ".", "--format", "json", ...args).stdout);
  const warnings = (...args) =>
    json(...args).files.flatMap(({ path, diagnostics }) =>
      diagnostics.filter(({ severity }) => severity === "warning").map(({ line, rule }) => `${path}:${line} ${rule}`),
    );
  return { run, json, warnings };
}

/** The hot customer's 30% of the orders, and a 400th of the others. */
const HOT_TASK = 2e9 * (0.3 + 0.7 / 400);
const expectNear = (actual, expected) => expect(actual / expected).toBeCloseTo(1, 1);

describe("names", () => {
  const GLUE_JOB = `import sys
from awsglue.utils import getResolvedOptions
args = getResolvedOptions(sys.argv, ["db", "fact", "dim"])
a = spark.table(f"{args['db']}.{args['fact']}")
b = spark.table(f"{args['db']}.{args['dim']}")
a.join(b, "customer_id", "full").write.saveAsTable("s.out")
`;

  test("job arguments are asked for by name, and given once", () => {
    const { json, warnings, run } = project(GLUE_JOB);
    expect(json().coverage).toMatchObject({ joins: 1, predicted: 0 });
    expect(
      json()
        .coverage.waitsOn.map(({ kind, name }) => `${kind} ${name}`)
        .sort(),
    ).toEqual(["variable db", "variable dim", "variable fact"]);
    const given = ["--var", "db=s", "--var", "FACT=orders", "--var", "dim=customers"];
    expect(warnings(...given)).toEqual(["job.py:9 skewed-join"]);
    expect(run("stats", "script", ".", ...given).stdout).toContain('"table": "s.orders"');

    const config = `${shop()}variables: { db: s, fact: orders, dim: customers }\n`;
    expect(project(GLUE_JOB, { "joinlens.yaml": config }).warnings()).toEqual(["job.py:9 skewed-join"]);
  });

  test("a comment binds a placeholder in Python", () => {
    const { warnings } = project(`def main(orders_path):
    # joinlens: \${orders_path} = s.orders
    spark.read.parquet(orders_path).join(spark.table("s.customers"), "customer_id", "full").write.saveAsTable("o")
`);
    expect(warnings()).toEqual(["job.py:6 skewed-join"]);
  });

  test("a table that the workspace writes has its writer's statistics", () => {
    const { warnings, run } = project(undefined, {
      "a_writer.py": `${SPARK}spark.table("s.orders").where("amount > 0").write.mode("overwrite").saveAsTable("s.silver")\n`,
      "b_reader.py": `${SPARK}spark.table("s.silver").join(spark.table("s.customers"), "customer_id", "full").write.saveAsTable("s.gold")\n`,
      "c_same_file.py": `${SPARK}spark.table("s.orders").write.mode("overwrite").parquet("/lake/tmp/stage")
spark.read.parquet("/lake/tmp/stage").join(spark.table("s.customers"), "customer_id", "full").write.saveAsTable("s.gold2")
`,
    });
    expect(warnings()).toEqual(["b_reader.py:4 skewed-join", "c_same_file.py:5 skewed-join"]);
    const measured = run("stats", "script", ".").stdout.match(/(?<=\{"key": ")[^"]+/g);
    expect(measured.sort()).toEqual(["s.customers", "s.orders"]);
  });
});

describe("filters", () => {
  test("the values of a filtered column give its share", () => {
    const job = `o = spark.table("s.orders").where("status = 'complete'")
o.join(spark.table("s.customers"), "customer_id", "full").write.saveAsTable("s.out")
`;
    expect(project(job).run("stats", "script", ".").stdout).toMatch(/"key": "s\.orders".*"status"/);
    const orderColumns = "status: { type: string, distinct: 3, nulls: 0, hot: [{ value: complete, share: 95% }] }";
    const [join] = project(job, { "joinlens.yaml": shop({ orderColumns }) }).json().files[0].joins;
    expectNear(join.left.rows, 1.9e9);
  });

  test("dates come from literals, arguments, the environment, the clock and arithmetic", () => {
    const config = `${CLUSTER}
tables:
  s.events:
    rows: 36.5B
    bytes: 3650GB
    partitionedBy: [day]
    columns:
      event_id: bigint
      user_id: { type: bigint, distinct: 50M, nulls: 0, hot: [] }
      day: { type: date, distinct: 365, nulls: 0, min: 2024-01-01, max: 2024-12-30 }
  s.users:
    rows: 50M
    bytes: 20GB
    primaryKey: [user_id]
    columns:
      user_id: { type: bigint, distinct: 50M, nulls: 0 }
      name: { type: string, avgLength: 400 }
`;
    const job = `import argparse, os
p = argparse.ArgumentParser()
p.add_argument("--start", default="2024-12-29")
args = p.parse_args()
e, u = spark.table("s.events"), spark.table("s.users")
e.where(F.col("day") >= "2024-12-29").join(u, "user_id").write.saveAsTable("o1")
e.where(F.col("day") >= args.start).join(u, "user_id").write.saveAsTable("o2")
e.where(F.col("day") >= os.environ.get("S", "2024-12-29")).join(u, "user_id").write.saveAsTable("o3")
e.where(F.col("day") >= F.date_sub(F.current_date(), 1)).join(u, "user_id").write.saveAsTable("o4")
e.where(F.col("day").between(F.date_sub(F.lit(args.start), 6), args.start)).join(u, "user_id").write.saveAsTable("o5")
`;
    const { joins } = project(job, { "joinlens.yaml": config }).json().files[0];
    // A day has 100M rows.
    expect(joins.map(({ left }) => Math.round(left.rows / 1e8))).toEqual([2, 2, 2, 2, 7]);
  });

  test("one snapshot of a table joins one of another with no explosion", () => {
    const config = `${CLUSTER}
tables:
  raw.tenancy: &snapshots
    rows: 100M
    bytes: 5GB
    partitionedBy: [import_date]
    columns:
      id: { type: bigint, distinct: 100000, nulls: 0, hot: [] }
      name: { type: string, avgLength: 40 }
      import_date: { type: string, distinct: 1000, nulls: 0, avgLength: 8 }
  raw.property: *snapshots
`;
    const job = `from awsglue.context import GlueContext
glue = GlueContext(spark.sparkContext)
t, p = spark.table("raw.tenancy"), spark.table("raw.property")

def by_collect(df):
    return df.where(F.col("import_date") == df.select(F.max("import_date")).first()[0])
by_collect(t).join(by_collect(p), "id").write.saveAsTable("o1")

spark.sql("""SELECT t.id, p.name FROM raw.tenancy t JOIN raw.property p ON t.id = p.id
  WHERE t.import_date = (SELECT max(import_date) FROM raw.tenancy)
    AND p.import_date = (SELECT max(import_date) FROM raw.property)""").write.saveAsTable("o2")

def pushed(name):
    return glue.create_dynamic_frame.from_catalog(
        database="raw", table_name=name, push_down_predicate="import_date = '20240628'").toDF()
pushed("tenancy").join(pushed("property"), "id").write.saveAsTable("o3")

def recent(df):
    return df.where("import_date >= date_format(date_sub(current_date(), 1), 'yyyyMMdd')")
recent(t).join(recent(p), "id").write.saveAsTable("o4")
`;
    const { json, warnings } = project(job, { "joinlens.yaml": config });
    expect(warnings()).toEqual([]);
    for (const { outputRows } of json().files[0].joins.slice(0, 3)) expectNear(outputRows, 1e5);
  });
});

describe("coverage and noise", () => {
  const UNKNOWN_HELPER = `from company_lib import add_audit_columns
orders = add_audit_columns(spark.table("s.orders"))
orders.join(spark.table("s.customers"), "customer_id", "full").write.saveAsTable("s.out")
`;

  test("an unknown helper is named in the summary, and can be declared", () => {
    const { status, stdout } = project(UNKNOWN_HELPER).run("check", "job.py", "--fail-on", "hint");
    expect(stdout).toContain("0 of 1 join predicted");
    expect(stdout).toContain("add_audit_columns");
    expect(status).toBe(1);

    const declared = project(UNKNOWN_HELPER, { "joinlens.yaml": `${shop()}keepsRows: [add_audit_columns]\n` });
    expect(declared.warnings()).toEqual(["job.py:6 skewed-join"]);
    expectNear(declared.json().files[0].joins[0].largestTask.rows, HOT_TASK);
  });

  test("a test's fixture is no production data", () => {
    const { json } = project(undefined, {
      "lib.py": `from pyspark.sql import DataFrame

def label(df: DataFrame, labels: DataFrame) -> DataFrame:
    return df.join(labels, "gender", "left")
`,
      "tests/test_lib.py": `from lib import label

def test_null_is_kept(spark):
    df = spark.createDataFrame([(1, "1"), (2, None)], "id int, gender string")
    labels = spark.createDataFrame([("1", "male")], "gender string, label string")
    assert label(df, labels).count() == 2
`,
    });
    const { files, coverage } = json();
    expect(files.flatMap(({ diagnostics }) => diagnostics).filter(({ severity }) => severity !== "hint")).toEqual([]);
    expect(coverage).toMatchObject({ joins: 1, predicted: 0 });
  });

  test("a cross join of two lists of dates is not said to pair their tables' rows", () => {
    const { stdout } = project(`a = spark.table("x.locations").select("import_date").dropDuplicates()
b = spark.table("x.workplaces").select("wp_date").dropDuplicates()
a.crossJoin(b).write.saveAsTable("s.e")
`).run("check", "job.py");
    expect(stdout).toContain("1 join in 1 file");
    expect(stdout).not.toMatch(/[Ee]very row of/);
  });
});

describe("stragglers beyond the join", () => {
  test("each step that gathers rows has its warning and its largest task", () => {
    const { warnings, json } = project(`orders = spark.table("s.orders")
orders.withColumn("n", F.row_number().over(Window.partitionBy("customer_id").orderBy("ts"))).write.saveAsTable("s.a")
orders.withColumn("n", F.row_number().over(Window.orderBy("ts"))).write.saveAsTable("s.b")
orders.groupBy("customer_id").agg(F.collect_list("amount")).write.saveAsTable("s.c")
orders.repartition("country").write.partitionBy("country").saveAsTable("s.d")
`);
    expect(warnings()).toEqual([
      "job.py:5 skewed-shuffle",
      "job.py:6 single-task",
      "job.py:7 skewed-shuffle",
      "job.py:8 skewed-shuffle",
    ]);
    const [byCustomer, whole, , byCountry] = json().files[0].actions.map(({ largestTask }) => largestTask.rows);
    expectNear(byCustomer, HOT_TASK);
    expectNear(whole, 2e9);
    expectNear(byCountry, 1.6e9);
  });

  test("coalesce(1) puts a whole join into one task", () => {
    const { warnings, json } = project(
      `spark.table("s.orders").join(spark.table("s.customers"), "customer_id").coalesce(1).write.saveAsTable("s.e")\n`,
    );
    expect(warnings()).toEqual(["job.py:4 single-task"]);
    expectNear(json().files[0].actions[0].largestTask.rows, 2e9 + 50e6);
  });

  test("a range on a hot key compares all its pairs", () => {
    const tables = `s.history:
    rows: 150M
    bytes: 6GB
    columns:
      customer_id: { type: bigint, distinct: 50M, nulls: 0, hot: [{ value: 7, rows: 50000 }] }
      valid_from: timestamp
      valid_to: timestamp`;
    const job = `o = spark.table("s.orders")
h = spark.table("s.history")
o.join(h, (o.customer_id == h.customer_id) & (o.ts >= h.valid_from) & (o.ts < h.valid_to)).write.saveAsTable("s.out")
`;
    const { stdout } = project(job, { "joinlens.yaml": shop({ tables }) }).run("check", "job.py");
    // 600M orders each meet 50,000 versions.
    expect(stdout).toMatch(/job\.py:6:3: warning\[skewed-join\].* 30T pairs/);
  });

  test("a join's cure is not offered where a window gathers the same rows again", () => {
    const job = `j = spark.table("s.orders").join(spark.table("s.customers"), "customer_id", "left")
w = Window.partitionBy("customer_id").orderBy("ts")
j.withColumn("n", F.row_number().over(w)).write.saveAsTable("s.out")
`;
    const { json, run, warnings } = project(job);
    expect(json().files[0].diagnostics).toMatchObject([{ line: 6, rule: "skewed-shuffle", fixes: [] }]);
    expect(run("fix", "job.py", "--line", "4", "--apply", "salt-hot-keys", "--write").status).toBe(0);
    expect(warnings()).toEqual([expect.stringContaining("skewed-shuffle")]);
  });
});

describe("what a fix writes", () => {
  test("a salt names its factor once, and dates its hot keys", () => {
    const job = `orders, customers = spark.table("s.orders"), spark.table("s.customers")
j = orders.join(customers, orders.customer_id == customers.customer_id, "left")
j.groupBy(orders.customer_id).agg(F.sum("amount")).write.saveAsTable("s.out")
`;
    const config = shop().replace("files: 1000", "files: 1000\n    measured: 2026-06-01");
    const { run } = project(job, { "joinlens.yaml": config });
    const { stdout } = run("fix", "job.py", "--line", "5", "--apply", "salt-hot-keys", "--salt", "128");
    expect(stdout.match(/\b12[78]\b/g)).toEqual(["128"]);
    expect(stdout).toContain("SALT_FACTOR = 128");
    expect(stdout).toContain("2026-06-01");
  });

  test("a setting goes where the session is set up, not into a transform", () => {
    const { stdout } = project(`def enrich(orders, customers):
    return orders.join(customers, "customer_id", "left")

spark.conf.set("spark.sql.shuffle.partitions", "400")
j = enrich(spark.table("s.orders"), spark.table("s.customers"))
j.groupBy("customer_id").agg(F.sum("amount")).write.saveAsTable("s.out")
`).run("fix", "job.py", "--line", "5", "--apply", "set-conf");
    expect(stdout).toMatch(/"400"\)\n#.*\nspark\.conf\.set\("spark\.sql\.adaptive\.forceOptimizeSkewedJoin"/);
  });
});
