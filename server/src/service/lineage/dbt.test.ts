import { expect, test } from "vitest";
import { project } from "./testing";

const AMERICAN = "select * from {{ source('s', 'orders') }} where country = 'US'";
const MART = "select * from {{ ref('orders') }} full join {{ source('s', 'customers') }} using (customer_id)";

const model = (materialized: string, query: string) => `{{ config(materialized='${materialized}') }}\n${query}`;

const dbt = (models: Record<string, string>, tables?: object) =>
  project(
    {
      "dbt_project.yml": "name: shop",
      "models/mart.sql": model("table", MART),
      ...Object.fromEntries(Object.entries(models).map(([name, text]) => [`models/${name}`, text])),
    },
    tables,
  );

test.each([
  ["table", false],
  ["view", true],
  ["ephemeral", true],
])("a ref() to a model that is a %s, and that shares its source's name", async (materialized, isInlined) => {
  const { rows, join } = await dbt({
    "staged.sql": model("table", AMERICAN),
    "orders.sql": model(materialized, "select * from {{ ref('staged') }}"),
  });
  expect(rows("models/mart.sql")).toBe(1.6e9);
  expect(join("models/mart.sql").left.tables).toEqual([expect.stringMatching(isInlined ? /staged$/ : /orders$/)]);
});

test("a model under an alias, and one in Python", async () => {
  const { rows } = await dbt({
    "orders.sql": "{{ config(materialized='table', alias='sales') }} select * from {{ ref('staged') }}",
    "staged.py": `import pyspark\ndef model(dbt, spark):\n    dbt.config(materialized="table")\n    return dbt.source("s", "orders").where("country = 'US'")`,
  });
  expect(rows("models/mart.sql")).toBe(1.6e9);
});

test("an incremental model is measured itself", async () => {
  const { cell } = await dbt({ "orders.sql": model("incremental", AMERICAN) }, {});
  const { tables, variables } = cell("models/mart.sql");
  expect([tables.map(({ scan }) => scan.table), variables]).toEqual([["s.customers"], ["target.schema"]]);
});

test("the cell needs no name for the models that it sees through", async () => {
  const { cell } = await dbt({ "orders.sql": model("ephemeral", AMERICAN) }, {});
  const { tables, variables } = cell("models/mart.sql");
  expect([tables.map(({ scan, keys }) => [scan.table, keys]), variables]).toEqual([
    [
      ["s.orders", [["customer_id"]]],
      ["s.customers", [["customer_id"]]],
    ],
    [],
  ]);
});

test("a long chain of views is planned through only in part", async () => {
  const views = Array.from({ length: 150 }, (_, at) => [
    `v${at}.sql`,
    at === 0 ? AMERICAN : `select * from {{ ref('v${at - 1}') }} where order_id is not null`,
  ]);
  const { rows, assumptions } = await dbt({
    ...Object.fromEntries(views),
    "orders.sql": "select * from {{ ref('v149') }}",
  });
  expect(rows("models/mart.sql")).toBe(1.6e9);
  expect(assumptions("models/mart.sql").join()).toContain("computed apart");
});
