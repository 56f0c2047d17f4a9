import { plainText } from "@joinlens/engine/base";
import { upperBoundOf } from "@joinlens/engine/detectors";
import { describe, expect, test } from "vitest";
import { CUSTOMERS, ORDERS, project } from "../../server/src/service/lineage/testing";

const HEAD = `import json, os, lib
from pyspark.sql import functions as F
orders, customers = spark.table("s.orders"), spark.table("s.customers")
`;
const joined = (frame) => `${frame}.join(customers, "customer_id").write.parquet("out")\n`;
const query = (tail) => `SELECT * FROM (SELECT * FROM s.orders ${tail}) o JOIN s.customers c USING (customer_id)`;
const open = (files, variables = {}) => project(files, { "s.orders": ORDERS, "s.customers": CUSTOMERS }, { variables });

/** The orders whose key is not NULL. */
const ALL = 1.8e9;

describe("a guess empties no join", () => {
  test.each([
    ["a.py", HEAD + joined(`orders.where(F.lit(os.getenv("ENV", "dev")) == "prod")`)],
    ["a.py", HEAD + joined(`orders.where(F.col("day") >= os.getenv("DAY", "YYYY-MM-DD"))`)],
    ["a.sql", `CREATE WIDGET TEXT full DEFAULT 'no';\n${query("WHERE '${full}' = 'yes'")}`],
    ["a.sql", query("WHERE {% if dry %} 1=0 {% else %} 1=1 {% endif %}")],
    ["a.sql", query("{% if sample %} WHERE country = 'NL' {% endif %}")],
    ["a.sql", query("WHERE true {% if sample %} AND country = 'NL' {% endif %}")],
  ])("%s: %s", async (name, source) => {
    const files = await open({ [name]: source });
    expect([files.rows(name), upperBoundOf(files.join(name)) !== undefined]).toEqual([ALL, true]);
  });

  test("a limit that may not run is left out", async () => {
    const source = query("{% if sample %} LIMIT 10 {% endif %}");
    expect((await open({ "a.sql": source })).rows("a.sql")).toBe(ALL);
    expect((await open({ "a.sql": source }, { sample: "true" })).rows("a.sql")).toBeLessThanOrEqual(10);
  });

  test("a default still picks one of two filters", async () => {
    const source = `CREATE WIDGET TEXT full DEFAULT 'no';\n${query("WHERE '${full}' = 'yes' OR country = 'US'")}`;
    expect((await open({ "a.sql": source })).rows("a.sql")).toBe(0.8 * ALL);
  });
});

test("a Jinja branch that is guessed is an assumption", async () => {
  const files = await open({ "a.sql": query("WHERE {% if us %} country = 'US' {% else %} true {% endif %}") });
  const assumptions = files.join("a.sql").assumptions.map((text) => plainText(text, () => ""));
  expect(assumptions.join()).toContain("takes its first branch, as `us` is not set");
});

describe("two values that print alike", () => {
  test("are no one written table", async () => {
    const sameFile = `orders.limit(5).write.parquet(lib.at(orders) + "/t")\n${joined(`spark.read.parquet(lib.at(customers) + "/t")`)}`;
    expect((await open({ "a.py": HEAD + sameFile })).rows("a.py")).toBeUndefined();
    const files = await open({
      "w.py": `${HEAD}def save(table):\n    orders.limit(5).write.saveAsTable(f"db.{table}")\n`,
      "a.py": `${HEAD}def load(table):\n    ${joined(`spark.table(f"db.{table}")`)}`,
    });
    expect(files.rows("a.py")).toBeUndefined();
  });

  test.each([
    ["def run(a_config, b_config):", "a_config", "b_config"],
    [`a = json.load(open("a.json"))\nb = json.load(open("b.json"))\nif True:`, "a", "b"],
  ])("are no one variable: %s", async (head, first, second) => {
    const source = `${HEAD}${head}\n    spark.table(${first}["table"]).join(spark.table(${second}["table"]), "customer_id").show()\n`;
    const tables = async (variables) => {
      const { left, right } = (await open({ "a.py": source }, variables)).join("a.py");
      return [...left.tables, ...right.tables];
    };
    expect(await tables({ table: "s.orders" })).toEqual(["s.orders", `\${${second}.table}`]);
    expect(await tables({ [`${first}.table`]: "s.orders", [`${second}.table`]: "s.customers" })).toEqual([
      "s.orders",
      "s.customers",
    ]);
  });
});

test.each(["params.src", "src", "{{ params.src }}"])("a comment binds an Airflow parameter as %s", async (name) => {
  const source = `-- joinlens: ${name} = s.orders\nSELECT * FROM {{ params.src }} o JOIN s.customers c USING (customer_id)`;
  expect((await open({ "a.sql": source })).rows("a.sql")).toBe(ALL);
});
