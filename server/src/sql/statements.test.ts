import { build } from "@joinlens/engine/analyzer";
import { plainText } from "@joinlens/engine/base";
import { literal } from "@joinlens/engine/logical";
import { describe, expect, test } from "vitest";
import { parseName } from "./index";
import { lower } from "./testing";

const QUERY = "SELECT * FROM a JOIN b USING (k)";
const JOINED = "inner(a, b on (k = k))";
const scans = (text, options?) => lower(text, { options }).operators.filter(({ kind }) => kind === "scan");
const tablesOf = (text, options?) =>
  scans(text, options)
    .map(({ table }) => table)
    .sort();

describe("statements", () => {
  test.each([
    [`CREATE OR REPLACE TABLE t USING delta PARTITIONED BY (k) TBLPROPERTIES ('a' = 'b') AS ${QUERY}`, "write"],
    [`CREATE TABLE IF NOT EXISTS t STORED AS parquet AS (${QUERY})`, "write"],
    [`CREATE OR REFRESH STREAMING TABLE t (CONSTRAINT c EXPECT (k > 0) ON VIOLATION DROP ROW) AS ${QUERY}`, "write"],
    [`CREATE MATERIALIZED VIEW t COMMENT 'x' AS ${QUERY}`, "write"],
    [`INSERT OVERWRITE TABLE t PARTITION (day = '1') (k, x) ${QUERY}`, "write"],
    [`INSERT OVERWRITE DIRECTORY '/out' USING csv ${QUERY}`, "write"],
    [`WITH j AS (${QUERY}) INSERT INTO t BY NAME SELECT * FROM j`, "write"],
    ["FROM a JOIN b USING (k) INSERT INTO t SELECT *", "write"],
    [`EXPLAIN FORMATTED ${QUERY}`, "explain"],
    [`CREATE VIEW v (k COMMENT 'key') AS ${QUERY}`, "none"],
    [`CREATE FUNCTION f(x INT) RETURNS TABLE (k INT) RETURN ${QUERY}`, "none"],
    [`CREATE FUNCTION f() LANGUAGE PYTHON AS $$ return "; join '" $$; ${QUERY}`, "collect"],
    [`BEGIN IF x > 1 THEN INSERT INTO t ${QUERY}; END IF; END`, "write"],
    [`OPTIMIZE t ZORDER BY (k); DESCRIBE t; ${QUERY};;`, "collect"],
  ])("%s", (text, action) => {
    const { outlines, program } = lower(text);
    expect([outlines, program.roots.map((root) => root.action)]).toEqual([[JOINED], [action]]);
  });

  test("DELETE and UPDATE plan their subqueries", () => {
    expect(lower("DELETE FROM t x WHERE k IN (SELECT k FROM b)").outlines).toEqual(["filter(t, b)"]);
    expect(lower("UPDATE t SET x = 1, y = 2 WHERE EXISTS (TABLE b)").outlines).toEqual(["filter(t, b)"]);
  });

  test.each([
    ["WHEN NOT MATCHED THEN INSERT *", ["left_anti"]],
    ["WHEN MATCHED AND CASE WHEN s.x THEN 1 END = 1 THEN UPDATE SET t.x = s.x", ["inner", "right_outer"]],
    ["WHEN MATCHED THEN DELETE WHEN NOT MATCHED BY TARGET THEN INSERT (k) VALUES (s.k)", ["inner", "full_outer"]],
    ["WHEN NOT MATCHED BY SOURCE THEN DELETE", ["right_outer", "full_outer"]],
  ])("MERGE … %s", (clauses, types) => {
    const { joins, place } = lower(`MERGE INTO t USING (SELECT * FROM u) AS s ON t.k = s.k ${clauses}`);
    expect(joins.map(({ type, origin }) => [type, place(origin)])).toEqual(types.map((type) => [type, "1:1 MERGE"]));
  });

  test("a view is read until it is dropped", () => {
    const text = "CREATE TEMP VIEW a AS TABLE x; CREATE GLOBAL TEMP VIEW b AS TABLE y; FROM A, global_temp.b;";
    expect(lower(`${text} DROP VIEW IF EXISTS a; FROM a, b`).outlines).toEqual(["inner(x, y)", "inner(a, b)"]);
  });

  test("a cached table is read from the cache until it is uncached", () => {
    const { outlines, operators } = lower(
      "CACHE TABLE a; CACHE LAZY TABLE v AS TABLE b; FROM a, v; UNCACHE TABLE a; FROM a, v",
    );
    expect(outlines).toEqual(["inner(cache(a), cache(b))", "inner(a, cache(b))"]);
    const caches = operators.filter(({ kind }) => kind === "cache").slice(0, 2);
    expect(caches.map(({ computed }) => computed).sort()).toEqual([false, true]);
  });

  test("a setting holds from SET to RESET", () => {
    const text = `SET spark.sql.shuffle.partitions=8;\nset spark.x = 10 MB -- note\n${QUERY}; RESET spark.x; ${QUERY}`;
    expect(lower(text).program.roots.map((root) => root.settings.map(({ key, value }) => `${key}=${value}`))).toEqual([
      ["spark.sql.shuffle.partitions=8", "spark.x=10 MB"],
      ["spark.sql.shuffle.partitions=8"],
    ]);
  });

  test("USE chooses the database", () => {
    expect(scans(`USE CATALOG main; USE SCHEMA sales; ${QUERY}`)[0].table).toBe("main.sales.a");
  });

  test("a query inside Python is lazy, and a command is not", () => {
    const options = ({ sites }) => {
      const span = { unit: { path: "job.py", text: "" }, start: 0, end: 0 };
      return { host: sites.add({ span, statement: span, calls: [] }) };
    };
    expect(lower(QUERY, { options }).program.roots[0].action).toBe("none");
    expect(lower(`INSERT INTO t ${QUERY}`, { options }).program.roots[0].action).toBe("write");
  });
});

describe("tables", () => {
  test.each([
    ["`my db`.`a``b` VERSION AS OF 3 t", { table: "my db.a`b", access: "catalog" }],
    ["delta.`s3://lake/a/`", { table: "s3://lake/a/", access: "path", format: "delta" }],
    ["`/Project/data sets/a`", { table: "/Project/data sets/a", access: "path" }],
    ["read_files('/in/a', format => 'csv')", { table: "/in/a", format: "csv" }],
    ["STREAM(LIVE.a)", { table: "a", streaming: true }],
    ["STREAM a WATERMARK ts DELAY OF INTERVAL 3 MINUTES t", { table: "a", streaming: true }],
    ["stream", { table: "stream", streaming: false }],
    ['"db"."a"', { table: "db.a" }],
    ["\\\n a \\\n", { table: "a" }],
    ["text.`/in/20{04,05}/{day}`", { table: "/in/20{04,05}/${day}" }],
    ["STREAM db.a", { table: "db.a", streaming: true }],
    ["IDENTIFIER('db' || '.a')", { table: "db.a" }],
    ["db.2024_sales", { table: "db.2024_sales" }],
    ["größe.données", { table: "größe.données" }],
  ])("%s", (source, scan) => {
    expect(scans(`SELECT * FROM ${source} CROSS JOIN range(2)`)).toMatchObject([scan]);
  });

  test("a view over files", () => {
    const text = "CREATE TEMP VIEW v USING org.apache.spark.sql.parquet OPTIONS (path '/in/v'); FROM v, range(1)";
    expect(scans(text)).toMatchObject([{ table: "/in/v", access: "path", format: "parquet" }]);
  });

  test("a comment binds a name or a placeholder", () => {
    const text =
      "-- joinlens: a = sales.orders\nSELECT * FROM a, ${b} -- JoinLens: b = { rows: 2 }\n-- joinlens: ignore[x]";
    expect(tablesOf(text)).toEqual(["b { rows: 2 }", "sales.orders"]);
    expect(lower(text).comments).toEqual(["a = sales.orders", "b = { rows: 2 }", "ignore[x]"]);
  });

  test("a name given as a string", () => {
    expect(["a b", "t.`x.y`.*", "${a.b}.c"].map(parseName)).toEqual([["a b"], ["t", "x.y", "*"], ["${a.b}", "c"]]);
  });
});

describe("placeholders", () => {
  test("any spelling in a name is a hole", () => {
    expect(tablesOf("FROM ${db}.a, {env}_raw.b, $x.c_{{ var('d') }}, IDENTIFIER(:cat || '.e')")).toEqual([
      "${cat}.e",
      "${db}.a",
      "${env}_raw.b",
      "${x}.c_${d}",
    ]);
  });

  test("SET and DECLARE fill them, and a widget's default does so as an assumption", () => {
    const text = `SET hivevar:db = sales; DECLARE t STRING DEFAULT 'x.b'; CREATE WIDGET TEXT env DEFAULT "dev";
      FROM \${hivevar:db}.a, IDENTIFIER(t), \${env}.c`;
    const found = scans(text).map(({ table, assumption }) => [table, assumption && plainText(assumption, String)]);
    expect(found.sort()).toEqual([
      ["dev.c", "the widget `env` has its default, `dev`"],
      ["sales.a", undefined],
      ["x.b", undefined],
    ]);
  });

  test("spark.sql's keywords and arguments", () => {
    const named = ({ session }) => ({
      formatted: new Map([["df", build.table(session, ["x"], {}, 0)]]),
      args: new Map([["n", literal(7n)]]),
    });
    expect(lower("FROM {df} JOIN b ON b.k = :n", { options: named }).outlines).toEqual(["inner(x, b on (k = 7))"]);
    const positional = () => ({ args: [literal(1n), literal(2n)] });
    expect(lower("FROM a JOIN b ON a.x = ? AND b.y = ?", { options: positional }).outlines).toEqual([
      "inner(a, b on ((x = 1) AND (y = 2)))",
    ]);
  });

  test.each(["ON ${condition}", "${on}", "USING (${keys})", "ON a.k = ${other}"])("keys hidden in %s", (criteria) => {
    expect(lower(`SELECT * FROM a JOIN b ${criteria}`).outlines).toEqual([
      "inner(a, b on (unknown keys = unknown keys))",
    ]);
  });

  test.each(["${head} JOIN b ON a.k = b.k", "SELECT * FROM ${table} JOIN b ON a.k = b.k"])(
    "a table hidden in %s",
    (text) => {
      expect(lower(text).outlines[0]).toContain("unknown keys");
    },
  );

  test("they may be a join's type, a list of columns or a clause", () => {
    expect(lower("FROM a ${how} JOIN b USING (k)").joins[0].written.typeUnknown).toBe(true);
    expect(lower("SELECT ${hint} a.k, ${columns} FROM a").columns).toEqual(["*", "k", "*"]);
    expect(lower(`${QUERY} \${where} LIMIT 1`).outlines).toEqual([`limit(filter(${JOINED}))`]);
    expect(lower("${head} LEFT JOIN b USING (k)").outlines).toEqual(["left_outer(?unread SQL, b on (k = k))"]);
  });

  test("a dbt model", () => {
    const text = `{{ config(materialized="table", tags=["a; b"]) }} {# join #}
      {% set names %} select name from x {% endset %}
      with orders as (select * from {{ ref('orders') }} where k > 1)
      select {{ cols | join(",") }}, {% for c in cs %} sum({{ c }}) as {{ c }}_sum, {% endfor %} 1
      from {% if a %} orders {% else %} other {% endif %} o
      join {{ source("crm", "people") }} p using (k)
      {% if b %} {% else %} join {{ ref("pkg", "orders") }} r using (k) {% endif %}`;
    expect(lower(text).outlines).toEqual([
      "aggregate(inner(inner(filter(orders), crm.people on (k = k)), orders on (k = k)))",
    ]);
  });
});
