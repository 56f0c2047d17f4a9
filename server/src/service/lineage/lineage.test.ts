import { describe, expect, test, vi } from "vitest";
import { CUSTOMERS, ORDERS, project, reading } from "./testing";

const ALL = 2e9;
const US = 1.6e9;
const orders = `spark.table("s.orders")`;
const american = `${orders}.where("country = 'US'")`;
const save = (frame, table = "s.silver", mode = "overwrite") =>
  `${frame}.write.mode("${mode}").saveAsTable("${table}")\n`;
const READER = reading("s.silver");

describe("a table takes its statistics from its writer", () => {
  test.each([
    ["saveAsTable", "w.py", save(american)],
    ["a mode as an argument", "w.py", `${american}.write.saveAsTable("s.silver", mode="overwrite")`],
    ["writeTo", "w.py", `${american}.writeTo("s.silver").using("iceberg").createOrReplace()`],
    ["insertInto", "w.py", `${american}.write.insertInto("s.silver", overwrite=True)`],
    ["another spelling", "w.py", save(american, "spark_catalog.`S`.Silver")],
    ["its catalog", "w.py", save(american, "main.s.silver")],
    ["a name that is put together", "w.py", `for part in ["ver"]:\n    ${american}.write.saveAsTable(f"s.sil{part}")`],
    ["a pipeline", "w.py", `import dlt\n@dlt.table(name="s.silver")\ndef made():\n    return ${american}`],
    ["CTAS", "w.sql", "CREATE OR REPLACE TABLE s.silver USING delta AS SELECT * FROM s.orders WHERE country = 'US'"],
    ["USE", "w.sql", "USE s; INSERT OVERWRITE TABLE silver SELECT * FROM orders WHERE country = 'US'"],
    [
      "an emptied table",
      "w.sql",
      "TRUNCATE TABLE s.silver; INSERT INTO s.silver SELECT * FROM s.orders WHERE country = 'US'",
    ],
    ["SQL in Python", "w.py", `spark.sql("CREATE TABLE s.silver AS SELECT * FROM s.orders WHERE country = 'US'")`],
  ])("%s", async (_, name, code) => {
    const { rows, diagnostics } = await project({ [name]: code, "r.py": READER });
    expect(rows("r.py")).toBe(US);
    expect(diagnostics("r.py").map(({ rule }) => rule)).toContain("skewed-join");
  });

  test("a path, with a variable filled in and its login left out", async () => {
    const writer = `import os\n${american}.write.parquet(f"s3a://key:secret@lake/{os.environ['zone']}/")`;
    const reader = `spark.read.parquet("s3://lake/clean").join(spark.table("s.customers"), "customer_id", "full").count()`;
    const { rows, assumptions } = await project({ "w.py": writer, "r.py": reader }, undefined, {
      variables: { zone: "clean" },
    });
    expect(rows("r.py")).toBe(US);
    expect(assumptions("r.py")).toContain("`s3a://lake/clean/` holds what line 2 of w.py writes");
  });

  test("columns keep their types, hot values, NULLs, ranges and widths", async () => {
    const picked = `${orders}.where("day >= '2026-04-01'").selectExpr("customer_id", "email AS contact", "day")`;
    const { stats, join } = await project({ "w.py": save(picked), "r.py": READER });
    const { rows, columns, partial } = stats("r.py", "s.silver");
    expect([rows, partial]).toEqual([ALL / 10, false]);
    expect(columns).toMatchObject([
      {
        name: "customer_id",
        type: { kind: "bigint" },
        nulls: { share: expect.closeTo(0.1) },
        hot: [{ value: 7n, portion: { share: expect.closeTo(0.3) } }],
      },
      { name: "contact", hot: [{ value: { hash: 12345 }, portion: { share: expect.closeTo(0.2) } }] },
      { name: "day", distinct: 10, min: "2026-04-01", max: "2026-04-10" },
    ]);
    // The bits of the NULLs, three slots, and 30 bytes padded to 32.
    expect(join("r.py").left.rowBytes.likely / rows).toBeCloseTo(8 + 24 + 32);
  });

  test("an aggregate leaves its key unique, and no longer hot", async () => {
    const { join, diagnostics } = await project({
      "w.py": save(`${orders}.where("customer_id IS NOT NULL").groupBy("customer_id").count()`),
      "r.py": READER,
    });
    expect(join("r.py").left).toMatchObject({ unique: true, rows: { likely: expect.closeTo(50e6, -5) } });
    expect(diagnostics("r.py")).toEqual([]);
  });

  test("buckets spare the reader its shuffle", async () => {
    const bucketed = (table, from) =>
      `spark.table("${from}").write.bucketBy(64, "customer_id").saveAsTable("${table}")\n`;
    const { join } = await project({
      "w.py": bucketed("s.a", "s.orders") + bucketed("s.b", "s.customers"),
      "r.py": `spark.table("s.a").join(spark.table("s.b"), "customer_id").write.saveAsTable("s.c")`,
    });
    expect(join("r.py").tasksAfter.count).toBe(64);
  });

  test("a partitioned table is not analysed, so Spark does not broadcast it however small it is", async () => {
    const codes = `${orders}.select("country").distinct().selectExpr("country", "1 AS version").write`;
    const reader = `${orders}.join(spark.table("s.codes"), "country").count()`;
    const plain = await project({ "w.py": `${codes}.saveAsTable("s.codes")`, "r.py": reader });
    const parted = await project({ "w.py": `${codes}.partitionBy("version").saveAsTable("s.codes")`, "r.py": reader });
    expect([plain, parted].map(({ join }) => join("r.py").planned.choice.strategy)).toEqual([
      "BroadcastHashJoin",
      "SortMergeJoin",
    ]);
  });

  test("a broadcast that hangs on the estimated size asks for the real one", async () => {
    // Spark's range takes four bytes for each id, and the threshold is 10 MB.
    const reader = `${orders}.join(spark.table("s.ids"), "customer_id").count()`;
    const withIds = (count) =>
      project({ "w.py": save(`spark.range(${count}).toDF("customer_id")`, "s.ids"), "r.py": reader });
    const [near, small] = [await withIds(2_400_000), await withIds(1000)];
    expect(near.join("r.py").planned).toMatchObject({
      choice: undefined,
      missing: [{ table: "s.ids", field: "bytes" }],
    });
    expect(small.join("r.py").planned.choice.strategy).toBe("BroadcastHashJoin");
    expect(small.assumptions("r.py").join()).toContain("as large as estimated");
  });

  test("an INSERT takes the names that another file declares", async () => {
    const { stats } = await project({
      "ddl.sql":
        "CREATE TABLE IF NOT EXISTS s.silver (customer_id BIGINT NOT NULL, tags MAP<STRING, INT>, land STRING)",
      "w.sql": "INSERT OVERWRITE s.silver SELECT customer_id AS c, map('a', 1), country FROM s.orders",
      "r.py": READER,
    });
    expect(stats("r.py", "s.silver").columns.map(({ name, hot }) => [name, hot?.[0]?.value])).toEqual([
      ["customer_id", 7n],
      ["tags", undefined],
      ["land", "US"],
    ]);
  });

  test("a name from another module, written by a helper of a third", async () => {
    const { rows } = await project({
      "names.py": `SILVER = "s.silver"`,
      "io_utils.py": `def store(df, name):\n    df.write.mode("overwrite").saveAsTable(name)`,
      "w.py": `from names import SILVER\nfrom io_utils import store\nstore(${american}, SILVER)`,
      "r.py": READER,
    });
    expect(rows("r.py")).toBe(US);
  });

  test("a helper that names the table is no second writer, nor is each job that calls it", async () => {
    const job = `from io_utils import store\nstore(${american})`;
    const { rows } = await project({
      "io_utils.py": `from pyspark.sql import DataFrame\ndef store(df: DataFrame):\n    ${save("df")}`,
      "w1.py": job,
      "w2.py": job,
      "r.py": READER,
    });
    expect(rows("r.py")).toBe(US);
  });

  test("a long chain", async () => {
    const steps = Array.from({ length: 120 }, (_, at) => [
      `w${at}.py`,
      save(at === 0 ? american : `spark.table("s.t${at - 1}")`, `s.t${at}`),
    ]);
    const { rows, assumptions } = await project({ ...Object.fromEntries(steps), "r.py": reading("s.t119") });
    expect(rows("r.py")).toBe(US);
    expect(assumptions("r.py").filter((text) => text.includes("holds what"))).toEqual([
      "`s.t119` holds what line 1 of w119.py writes",
    ]);
  });

  test("two files that read each other's tables, in either order", async () => {
    const files = {
      "a.py": save(american, "s.one") + save(`spark.table("s.two")`, "s.three") + reading("s.three"),
      "b.py": save(`spark.table("s.one")`, "s.two") + reading("s.three"),
    };
    for (const order of [
      ["a.py", "b.py"],
      ["b.py", "a.py"],
    ])
      expect(order.map((await project(files)).rows)).toEqual([US, US]);
  });
});

describe("within one file", () => {
  const rowsOfJoins = async (code) =>
    (await project({ "j.py": code }))
      .predictions("j.py")
      .map(({ left: { rows } }) => (rows.known ? Math.round(rows.likely) : undefined));

  test("each read sees the writes before it", async () => {
    expect(await rowsOfJoins(save(american) + READER + save(orders) + READER)).toEqual([US, ALL]);
  });

  test("appends to what the file has written add up", async () => {
    expect(await rowsOfJoins(save(american) + save(orders, "s.silver", "append") + READER)).toEqual([US + ALL]);
  });

  test("a later change leaves the earlier read as it was", async () => {
    const { predictions, waitsOn } = await project({
      "j.py": `${save(american)}${READER}spark.sql("DELETE FROM s.silver WHERE amount > 1")\n${READER}`,
    });
    expect(predictions("j.py").map(({ left }) => left.rows.known)).toEqual([true, false]);
    expect(waitsOn("j.py")).toEqual(["s.silver"]);
  });

  test("a write into one of a folder's partitions leaves its rows unknown", async () => {
    const read = `spark.read.parquet("/lake/t").join(spark.table("s.customers"), "customer_id", "full").count()\n`;
    const code = `${american}.write.parquet("/lake/t")\n${read}${orders}.write.parquet("/lake/t/day=1")\n${read}`;
    expect(await rowsOfJoins(code)).toEqual([US, undefined]);
  });

  test("a pipeline's table is made before its reader, wherever it stands", async () => {
    const code = `import dlt\n@dlt.table\ndef gold():\n    return dlt.read("silver").join(spark.table("s.customers"), "customer_id", "full")\n@dlt.table\ndef silver():\n    return ${american}`;
    expect(await rowsOfJoins(code)).toEqual([US]);
  });
});

describe("where the code does not tell the rows, the table itself is missing and is measured", () => {
  test.each([
    ["an append", { "w.py": save(american, "s.silver", "append") }],
    ["an INSERT INTO", { "w.sql": "CREATE TABLE IF NOT EXISTS s.silver (a INT); INSERT INTO s.silver SELECT 1" }],
    ["a mode that cannot be told", { "w.py": `${american}.write.mode(pick()).saveAsTable("s.silver")` }],
    [
      "a partition",
      { "w.sql": "INSERT OVERWRITE s.silver PARTITION (day = '2026-01-01') SELECT customer_id FROM s.orders" },
    ],
    [
      "dynamic partitions",
      {
        "w.py": `spark.conf.set("spark.sql.sources.partitionOverwriteMode", "dynamic")\n${american}.write.mode("overwrite").partitionBy("day").saveAsTable("s.silver")`,
      },
    ],
    [
      "replaceWhere",
      { "w.py": `${american}.write.mode("overwrite").option("replaceWhere", "day = 1").saveAsTable("s.silver")` },
    ],
    ["a stream", { "w.py": `spark.readStream.table("s.orders").writeStream.toTable("s.silver")` }],
    ["an unknown step", { "w.py": save(`${orders}.mapInPandas(f, "customer_id long")`) }],
    ["a source that needs a login", { "w.py": save(`spark.read.jdbc("jdbc:x://h", "remote")`) }],
    ["two writers", { "w.py": save(american), "v.py": save(orders) }],
    [
      "a merge elsewhere",
      {
        "w.py": save(american),
        "m.sql": "MERGE INTO s.silver t USING (SELECT 1 a) u ON t.order_id = u.a WHEN MATCHED THEN DELETE",
      },
    ],
    [
      "a Delta delete",
      {
        "w.py": `from delta.tables import DeltaTable\n${save(american)}DeltaTable.forName(spark, "s.silver").delete("amount > 1")`,
      },
    ],
    ["two branches", { "w.py": `if pick():\n    ${save(american)}else:\n    ${save(orders)}` }],
    [
      "appends in a loop of unknown length",
      { "w.py": `${save(american)}for day in days():\n    ${save(orders, "s.silver", "append")}` },
    ],
    [
      "functions that nothing calls",
      { "w.py": `def first():\n    ${save(american)}def daily():\n    ${save(orders, "s.silver", "append")}` },
    ],
    ["a table made from itself", { "w.py": save(`spark.table("s.silver").union(${orders})`) }],
    [
      "a table that is only made once",
      {
        "w.sql":
          "CREATE TABLE IF NOT EXISTS s.silver AS SELECT * FROM s.orders; INSERT INTO s.silver SELECT * FROM s.orders",
      },
    ],
    ["a longer cycle", { "w.py": save(`spark.table("s.back")`), "v.py": save(`spark.table("s.silver")`, "s.back") }],
    ["a test", { "tests/test_w.py": save(american) }],
    ["a file under another config", { "other/w.py": save(american), "other/joinlens.yaml": "version: 1" }],
  ])("%s", async (_, files) => {
    const { waitsOn, cell } = await project({ ...files, "r.py": READER });
    expect(waitsOn("r.py")).toEqual(["s.silver"]);
    expect(cell("r.py").tables.map(({ scan }) => scan.table)).toEqual(["s.silver", "s.customers"]);
  });
});

describe("what is missing", () => {
  test("is the writer's source, over two steps", async () => {
    const files = {
      "v.py": save(`spark.table("s.raw")`, "s.bronze"),
      "w.py": save(`spark.table("s.bronze")`),
      "r.py": READER,
    };
    expect((await project(files)).waitsOn("r.py")).toEqual(["s.raw"]);
  });

  test("is the source's column, under its own name", async () => {
    const tables = {
      "s.raw": { ...ORDERS, columns: { ...ORDERS.columns, buyer: "bigint" } },
      "s.customers": CUSTOMERS,
    };
    const { waitsOn } = await project(
      { "w.py": save(`spark.table("s.raw").selectExpr("buyer AS customer_id", "email")`), "r.py": READER },
      tables,
    );
    expect(waitsOn("r.py")).toEqual(["s.raw:buyer"]);
  });

  test("an upper bound stays one", async () => {
    const { join } = await project({ "w.py": save(`${orders}.where("amount > 100")`), "r.py": READER });
    expect(join("r.py").left.rows).toMatchObject({
      likely: ALL,
      bound: { least: 0, settledBy: [{ table: "s.orders", column: "amount" }, {}] },
    });
  });
});

describe("the config", () => {
  const files = { "w.py": save(american), "r.py": READER };
  const withEntry = (entry) => project(files, { "s.orders": ORDERS, "s.customers": CUSTOMERS, "s.silver": entry });

  test("a measured table keeps its own figures", async () => {
    const { rows, assumptions } = await withEntry({ ...ORDERS, rows: "3B" });
    expect(rows("r.py")).toBe(3e9);
    expect(assumptions("r.py").join()).not.toContain("w.py");
  });

  test("an entry with some fields gets the others from the writer", async () => {
    const { rows, stats } = await withEntry({ rows: "100M", columns: { country: { distinct: 5 } } });
    expect(rows("r.py")).toBe(100e6);
    expect(stats("r.py", "s.silver").columns).toMatchObject([
      { distinct: 100e6 },
      { hot: [{ value: 7n }] },
      { distinct: 5 },
      {},
      {},
      {},
    ]);
  });

  test("a bare name is not taken for the listed namesake that it is made from", async () => {
    expect((await project({ "w.py": save(american, "orders"), "r.py": reading("orders") })).rows("r.py")).toBe(US);
  });
});

describe("edits", () => {
  test("a reader follows its writer, a new rival, and the end of that rival", async () => {
    const { rows, write } = await project({ "w.py": save(american), "v.py": "", "r.py": READER });
    expect(rows("r.py")).toBe(US);
    write("w.py", save(orders));
    expect(rows("r.py")).toBe(ALL);
    write("v.py", save(american));
    expect(rows("r.py")).toBeUndefined();
    write("v.py", "");
    expect(rows("r.py")).toBe(ALL);
  });

  test("an edit that changes no figure keeps the reader's analysis", async () => {
    const { report, write } = await project({ "w.py": save(american), "r.py": READER });
    const before = report("r.py").analysis;
    write("w.py", `${save(american)}print(1)`);
    expect(report("r.py").analysis).toBe(before);
  });
});

describe("the search reads no other file", () => {
  test.each([
    ["where every table is measured", reading("s.orders"), undefined],
    ["where nothing is measured", READER, {}],
  ])("%s", async (_, reader, tables) => {
    const { service, report } = await project({ "w.py": save(american), "r.py": reader }, tables);
    const read = vi.spyOn(service.host, "read");
    report("r.py");
    expect(read.mock.calls.flat().filter((path) => /\b[rw]\.py$/.test(path))).toEqual([
      expect.stringMatching(/r\.py$/),
    ]);
  });
});

describe("a view", () => {
  const VIEW = "CREATE VIEW s.silver AS SELECT customer_id, count(*) AS n FROM s.orders GROUP BY customer_id";

  test("is planned within its reader, which shuffles it no second time", async () => {
    const { join } = await project({ "v.sql": VIEW, "r.py": READER });
    const { left, action } = join("r.py");
    // The two reads, and the aggregate with the join.
    expect([left.tables, action.stages.length]).toEqual([["s.orders"], 3]);
  });

  test("sees its own database and views, and not the reader's", async () => {
    const { rows, write } = await project({
      "v.sql":
        "USE s; CREATE VIEW inner_view AS SELECT * FROM orders WHERE country = 'US'; CREATE VIEW silver AS SELECT * FROM inner_view",
      "w.py": save(`spark.table("s.silver")`, "s.gold"),
      "r.py": `spark.range(1).createTempView("orders")\n${READER}`,
      "g.py": reading("s.gold"),
    });
    expect([rows("r.py"), rows("g.py")]).toEqual([US, US]);
    write("v.sql", "CREATE VIEW s.silver AS SELECT * FROM s.orders");
    expect([rows("r.py"), rows("g.py")]).toEqual([ALL, ALL]);
  });

  test("can have its own join fixed while a reader plans through it", async () => {
    const { report, fix } = await project({
      "v.sql":
        "CREATE VIEW s.silver AS SELECT o.* FROM s.orders o FULL JOIN s.customers c ON o.customer_id = c.customer_id",
      "r.py": `spark.table("s.silver").write.saveAsTable("s.copy")`,
    });
    report("r.py");
    expect(report("v.sql").joins.map(({ plans }) => plans.length)).toEqual([2]);
    expect(fix("v.sql", "merge-hint").text).toContain("/*+ MERGE(");
  });

  test("that Python defines is taken as computed apart, and says so", async () => {
    const { rows, assumptions } = await project({
      "v.py": `spark.sql("CREATE VIEW s.silver AS SELECT * FROM s.orders")`,
      "r.py": READER,
    });
    expect(rows("r.py")).toBe(ALL);
    expect(assumptions("r.py").join()).toContain("computed apart");
  });
});

describe("the cell, before anything is measured", () => {
  const needs = ({ tables }) =>
    Object.fromEntries(tables.map(({ scan, keys, grouped, filtered }) => [scan.table, { keys, grouped, filtered }]));

  test("traces keys and filters through two writers, and adds theirs", async () => {
    const { cell } = await project(
      {
        "a.sql":
          "CREATE TABLE s.bronze AS SELECT buyer AS customer_id, shop, upper(land) AS country FROM s.raw WHERE state = 'done'",
        "b.py": save(`spark.table("s.bronze").join(spark.table("s.shops").select("shop"), "shop")`),
        "r.py": `spark.table("s.silver").where("country = 'US'").join(spark.table("s.customers"), "customer_id").count()`,
      },
      {},
    );
    expect(needs(cell("r.py"))).toEqual({
      "s.raw": { keys: [["shop"], ["buyer"]], grouped: [], filtered: ["state", "shop", "land", "buyer"] },
      "s.shops": { keys: [["shop"]], grouped: [], filtered: ["shop"] },
      "s.customers": { keys: [["customer_id"]], grouped: [], filtered: ["customer_id"] },
    });
  });

  test("follows a view, and a table of the same file", async () => {
    const files = { "v.sql": "CREATE VIEW s.v AS SELECT * FROM s.raw", "r.py": save(`spark.table("s.v")`) + READER };
    expect(needs((await project(files, {})).cell("r.py"))).toMatchObject({ "s.raw": { keys: [["customer_id"]] } });
    expect(Object.keys(needs((await project(files, {})).cell("r.py")))).toEqual(["s.raw", "s.customers"]);
  });

  test.each([
    ["a key that is a maximum", `${orders}.groupBy("country").agg({"amount": "max"}).toDF("country", "customer_id")`],
    ["rows that another file makes up", `spark.range(10).toDF("customer_id")`],
  ])("measures the table too for %s", async (_, frame) => {
    const { cell } = await project({ "w.py": save(frame), "r.py": READER }, {});
    expect(needs(cell("r.py"))["s.silver"].keys).toEqual([["customer_id"]]);
  });

  test("leaves out a table whose name waits on a variable, and names that", async () => {
    const { cell } = await project(
      { "w.sql": "CREATE TABLE s.silver AS SELECT * FROM ${zone}.raw", "r.py": READER },
      {},
    );
    const { tables, variables } = cell("r.py");
    expect([tables.map(({ scan }) => scan.table), variables]).toEqual([["s.customers"], ["zone"]]);
  });

  test("has one entry for all spellings of a table", async () => {
    const { cell } = await project({ "a.py": reading("main.s.raw"), "b.py": reading("S.raw") }, {});
    expect(cell("b.py", "a.py").tables.map(({ scan }) => scan.table)).toEqual(["main.s.raw", "s.customers"]);
  });
});
