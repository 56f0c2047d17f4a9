import { describe, expect, it } from "vitest";
import { parse } from "yaml";
import { readConfig } from "../config/read-config";
import { workspace } from "../testing/workspace";
import { needsOf } from "./needs";
import { isRole } from "./placement";
import { targetFor } from "./target";
import { setUpConfig, withRowKeeper, withValues } from "./write-config";

async function setUp(files: Record<string, string>) {
  const { service, pathOf } = await workspace(files);
  const reports = service.reportAll(
    Object.keys(files)
      .filter((name) => /\.(py|sql)$/.test(name))
      .map(pathOf),
  );
  const [needs] = needsOf(reports, (entry) => targetFor(entry, service, [pathOf(".")]).config);
  const { text } = setUpConfig(files["joinlens.yaml"], needs);
  expect(readConfig(needs.config, text).problems).toEqual([]);
  expect(setUpConfig(text, needs).text).toBe(text);
  return { text, written: parse(text) };
}

const joining = (left: string, right = "shop.stores") => `SELECT * FROM ${left} a JOIN ${right} b ON a.id = b.id;\n`;
const configOf = (text: string) => readConfig("/workspace/joinlens.yaml", text);

describe("the variables that a project needs", () => {
  it("come most useful first, each with its joins, its table and its place", async () => {
    const { text } = await setUp({
      "a.sql": joining("${rare}.t") + joining("${DB}.orders"),
      "b.sql": joining("${db}.returns", "${db}.orders"),
    });
    expect(text).toMatch(
      /\nvariables:\n {2}DB: {5}# 2 joins in 2 jobs\. .*art of \$\{DB\}\.orders \(a\.sql:2\)\n {2}rare: {3}# 1 join\./,
    );
  });

  it("include those of a table that only a window reads, and none of a test", async () => {
    const { written } = await setUp({
      "a.sql": "SELECT lag(x) OVER (PARTITION BY id ORDER BY x) FROM ${db}.t",
      "tests/test_a.py": `import pytest\nspark.sql("${joining("${fixture}.t").trim()}")`,
    });
    expect(written.variables).toEqual({ db: null });
  });

  it("include, after the tables' own, one that filters a join's input", async () => {
    const { text, written } = await setUp({
      "job.py": `import os
recent = spark.table(os.environ["DB"] + ".orders").where(f"day >= '{os.environ['SINCE']}'")
recent.join(spark.table("shop.stores"), "id").where(f"id > {os.environ['AFTER']}").show()`,
    });
    expect(Object.keys(written.variables)).toEqual(["DB", "SINCE"]);
    expect(text).toContain("# For a filter. Environment variable (job.py:2)");
  });

  it("are not called a table's whole name where the code works that out from them", async () => {
    const { text } = await setUp({
      "job.py": `import os
db = {"dev": "a", "prod": "b"}[os.environ["ENV"]]
spark.table(f"{db}.orders").join(spark.table("shop.stores"), "id").show()`,
    });
    expect(text).toMatch(/ENV: +# 1 join\. Environment variable; a table's name is worked out from it/);
  });

  it("are called widgets, though a SQL cell reads them too", async () => {
    const cell = `# MAGIC %sql\n# MAGIC ${joining("${db}.returns")}`;
    const { text } = await setUp({
      "job.py": `# Databricks notebook source\nspark.table(dbutils.widgets.get("db") + ".t").show()\n\n# COMMAND ----------\n\n${cell}`,
    });
    expect(text).toMatch(/db: +# 1 join\. Widget;/);
  });

  it("go under each job where a generic name is a table in several", async () => {
    const job = joining("${db}.${source}", "${db}.${stores_table}");
    const { text, written } = await setUp({ "a.sql": job, "in/a.sql": job, "in/[b]*.sql": job });
    expect(Object.keys(written.variables).sort()).toEqual(["db", "stores_table"]);
    expect(Object.keys(written.jobs)).toEqual(["./a.sql", "in/a.sql", "in/\\[b\\]\\*.sql"]);
    // The first job's value must not reach the file of the same name in a folder.
    const filled = text.replace("source: ", "source: orders").replace("db: ", "db: shop");
    const { predictions } = await workspace({ "joinlens.yaml": filled, "a.sql": job, "in/a.sql": job });
    expect(predictions("a.sql")[0].left.tables).toEqual(["shop.orders"]);
    expect(predictions("in/a.sql")[0].left.tables).toEqual(["shop.${source}"]);
  });

  it("show the defaults that can be overridden, those in a table's name first, and no secret", async () => {
    const { text, written } = await setUp({
      "job.py": `import os
day, port = os.getenv("DAY", "2026-01-01"), os.getenv("PORT", "5432")
login = [os.getenv("DB_PASSWORD", "hunter2"), dbutils.widgets.text("signing_key", "hunter2"), dbutils.widgets.text("url", "ftp://a:hunter2@b/")]
login += [dbutils.widgets.get("signing_key"), dbutils.widgets.get("url")]
env, region = os.getenv("ENV", "dev"), os.getenv("REGION", "eu")
spark.table(f"{env}_{region}.devices").join(spark.table(f"{os.environ['DB']}.t"), "id").show()`,
      "joinlens.yaml": "variables:\n  region: us\n",
    });
    expect(Object.entries(written.variables)).toEqual([
      ["region", "us"],
      ["DB", null],
      ["ENV", null],
      ["DAY", null],
    ]);
    expect(text).toContain("# Defaults to dev. Environment variable; part of ${ENV}_us.devices (job.py)");
    expect(text).not.toContain("hunter2");
  });

  it("give a positional argument to each job, at the job's own line and with a long name cut around it", async () => {
    const job =
      'import sys\nfrom lib import joined\n\njoined(f"/a/long/way/down/into/the/lake/of/ours/{sys.argv[1]}/and/on/to/the/orders/of/today")';
    const lib = 'def joined(path):\n    spark.read.orc(path).join(spark.table("u"), "id").show()';
    const { text, written } = await setUp({ "a.py": job, "b.py": job, "lib.py": lib });
    expect(written.jobs["./b.py"].variables).toEqual({ "argv.1": null });
    expect(text).toMatch(/part of \.\.\.\S*ours\/\$\{argv\.1\}\/and\S*\.\.\. \(b\.py:4\)/);
  });

  it("go under the job that reads them, where a join waits on the table that it writes", async () => {
    const copying = (target: string) => `CREATE TABLE ${target} AS SELECT * FROM raw.\${source};`;
    const { written } = await setUp({
      "orders.sql": copying("mid.orders"),
      "stores.sql": copying("mid.stores"),
      "unread.sql": copying("mid.unread"),
      "report.sql": joining("mid.orders", "mid.stores"),
    });
    expect(Object.keys(written.jobs).sort()).toEqual(["./orders.sql", "./stores.sql"]);
    expect(written.variables).toBeUndefined();
  });

  it("name the tables of a function that nothing calls", async () => {
    const lib =
      'from pyspark.sql import DataFrame\ndef enrich(orders: DataFrame):\n    return orders.join(spark.table("u"), "id")';
    const { text } = await setUp({ "lib.py": lib });
    expect(text).toMatch(/enrich\.orders: +# 1 join\..* table's whole name/);
    const { predictions } = await workspace({
      "lib.py": lib,
      "joinlens.yaml": text.replace("orders: ", "orders: shop.o"),
    });
    expect(predictions("lib.py")[0].left.tables).toEqual(["shop.o"]);
  });

  it("go under each job where they are keys of a parameter such as source, as does the bare name", async () => {
    const job = (path: string) =>
      `from pyspark.sql import SparkSession\ndef run(source):\n  spark.read.csv(${path}).join(spark.table("s.t"), "id").show()`;
    const keyed = job('source["orders"]');
    const { written } = await setUp({ "a.py": keyed, "b.py": keyed, "c.py": job("source") });
    expect(written.variables ?? {}).toEqual({});
    expect(written.jobs).toEqual({
      "./a.py": { variables: { "source.orders": null } },
      "./b.py": { variables: { "source.orders": null } },
      "./c.py": { variables: { source: null } },
    });
  });

  it("stay shared where only one job reads a generic name", async () => {
    expect((await setUp({ "a.sql": joining("shop.${source}") })).written.variables).toEqual({ source: null });
  });

  it.each([
    ["source", "${source}", true],
    ["inputPath2", "s3://lake/${inputPath2}/day=${day}/*.parquet", true],
    ["table_name", "${db}.${table_name}", true],
    ["orders_path", "${orders_path}", false],
    ["input_path", "${input_path}/orders", false],
    ["source_bucket", "s3://${source_bucket}/", false],
  ])("%s in %s is one job's own: %s", (name, table, expected) => {
    expect(isRole(name, table)).toBe(expected);
  });

  it("keep a table's name as text in a comment", async () => {
    const job =
      'import os\nspark.read.orc(os.environ["db"] + "/a\\nrules: {}\\x1b[2J\\u2028").join(spark.table("u"), "id").show()';
    const { text, written } = await setUp({ "a\nb.py": job });
    expect(Object.keys(written)).toEqual(["version", "spark", "variables"]);
    expect(text).toContain("a\\nrules: {}\\x1b[2J\\u2028");
  });
});

describe("a config that exists", () => {
  const job = { "a.sql": joining("${db}.orders", "${lake}.stores") };

  it.each([
    [
      "comments and CRLF",
      "\uFEFF# ours\r\nvariables:\r\n    LAKE: x # kept\r\n\r\n# big\r\ntables:\r\n    t: { rows: 1 }",
    ],
    ["a blank", "variables:\n  lake:   # ours\nrules: { skewed-join: error }\n"],
    ["only tables", "tables:\n  t:\n    rows: 1\n"],
    ["braces", '{ "variables": { "lake": "x" } }'],
    ["only a comment", "# ours"],
    ["a blank under a glob", 'jobs:\n  "*.sql":\n    variables:\n      lake:\n'],
  ])("with %s keeps every byte, and gains what it lacks once", async (_, before) => {
    const { text, written } = await setUp({ ...job, "joinlens.yaml": before });
    let kept = 0;
    for (const character of text) if (character === before[kept]) kept++;
    expect(kept).toBe(before.length);
    expect(written.variables.db).toBeNull();
    expect(text.match(/lake"?:/gi)).toHaveLength(1);
    expect(configOf(text).variables).toEqual(configOf(before).variables);
    if (before.includes("\r")) expect(text).not.toMatch(/[^\r]\n/);
    if (before.includes("tables:")) expect(text.indexOf("db:")).toBeLessThan(text.indexOf("tables:"));
  });

  it.each([
    [" prod ", "prod"],
    ['"a: b # c"', "a: b # c"],
    ['""', ""],
    ["null", "null"],
    ["007", "007"],
    ["s3a://key:hunter2@lake/x", "s3a://lake/x"],
  ])("takes the answer %s beside its note", (value, expected) => {
    const text = withValues(configOf("variables:\n  db:   # 2 joins\n  other:\n"), [{ name: "DB", value }]);
    expect([...configOf(text).variables]).toEqual([["db", expected]]);
    expect(text).toMatch(/ # 2 joins\n {2}other:\n$/);
  });
});

describe("keepsRows", () => {
  const helpers = ["audit.stamp", "odd: #name"].map((name) => ({ name, note: "1 join (a.py:1)" }));
  const needs = { config: "/workspace/joinlens.yaml", variables: [], overrides: [], helpers };

  it.each([
    ["absent", "tables:\n  t: { rows: 1 }\n", []],
    ["blank", "keepsRows: # ours\r\nversion: 1\r\n", []],
    ["a block", "keepsRows:\n- mine\n", ["mine"]],
    ["between brackets", "keepsRows: [mine]\nversion: 1", ["mine"]],
    ["one name", "keepsRows: mine\n", ["mine"]],
    ["in a file between braces", '{ "version": 1 }', []],
  ])("that is %s is offered helpers that count only once they are declared", (_, before, listed) => {
    const { text } = setUpConfig(before, needs);
    expect(text).toContain("# - audit.stamp");
    expect(configOf(text)).toMatchObject({ keepsRows: listed, problems: [] });
    expect(setUpConfig(text, needs).text).toBe(text);
    const all = ["odd: #name", "unoffered", "audit.stamp"];
    const declared = configOf(all.reduce((old, name) => withRowKeeper(configOf(old), name), text));
    expect(declared.problems).toEqual([]);
    expect(declared.keepsRows.toSorted()).toEqual([...listed, ...all].sort());
  });
});
