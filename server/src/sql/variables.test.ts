import { describe, expect, test } from "vitest";
import { project } from "../project/testing";

const TABLES = {
  "s.events": {
    rows: "1B",
    bytes: "60GB",
    columns: { k: { type: "bigint", hot: [{ value: 7, share: "30%" }] }, v: "int", day: "string" },
  },
  "s.users": { rows: "20M", bytes: "1GB", primaryKey: ["k"], columns: { k: "bigint", name: "string" } },
};
const SPARK = { conf: { "spark.sql.adaptive.skewJoin.enabled": false } };

const job = (sql, variables = {}, name = "job.sql") =>
  project({ "joinlens.yaml": { version: 1, spark: SPARK, variables, tables: TABLES }, [name]: sql });

describe("a variable names a table", () => {
  test.each([
    "${db}.a",
    "${hivevar:db}.a",
    "${env:DB}.a",
    "#{hivevar:db}.a",
    "{db}.a",
    "{{ db }}.a",
    "{{ params.db }}.a",
    "{{ var('db') }}.a",
    "$db.a",
    "`${db}`.a",
    "IDENTIFIER(:db || '.a')",
    "IDENTIFIER('${db}.a')",
  ])("in %s", async (name) => {
    const sql = `SELECT * FROM ${name} JOIN b USING (k)`;
    expect((await job(sql, { db: "prod" })).tables("job.sql")).toEqual(["b", "prod.a"]);
    expect((await job(sql)).tables("job.sql")[0].toLowerCase()).toBe("${db}.a");
  });

  test.each(["${t}", "{{ t }}", "IDENTIFIER(:t)"])("as the whole of %s", async (name) => {
    const sql = `SELECT * FROM ${name} x JOIN b USING (k)`;
    expect((await job(sql)).tables("job.sql")).toEqual(["${t}", "b"]);
    expect((await job(sql, { t: "c.s.a" })).tables("job.sql")).toEqual(["b", "c.s.a"]);
  });

  test.each(["${c}", "IDENTIFIER(:c)", "{{ c }}"])("through USE CATALOG %s", async (name) => {
    const files = await job(`USE CATALOG ${name}; USE x; SELECT * FROM a JOIN y.b USING (k)`, { c: "main" });
    expect(files.tables("job.sql")).toEqual(["main.x.a", "main.y.b"]);
  });

  test("in spark.sql, where a DataFrame of that name wins", async () => {
    const source = 'spark.sql("SELECT * FROM ${db}.a JOIN {t} USING (k)", t=spark.table("b")).show()';
    expect((await job(source, { db: "prod", t: "c" }, "job.py")).tables("job.py")).toEqual(["b", "prod.a"]);
  });

  test("it wins over a widget's default, and SET and a comment win over it", async () => {
    const sql = `CREATE WIDGET TEXT a DEFAULT "dev"; SET hivevar:b = fixed;
      -- joinlens: \${c} = bound
      -- joinlens: {{ params.d }} = also_bound
      SELECT * FROM \${a}.t, \${b}.t, \${c}, {{ params.d }}`;
    const files = await job(sql, { a: "prod", b: "x", c: "y", d: "z" });
    expect(files.tables("job.sql")).toEqual(["also_bound", "bound", "fixed.t", "prod.t"]);
    expect(files.assumptions("job.sql")).toEqual([]);
  });
});

describe("a variable in a filter", () => {
  const query = (condition) => `SELECT * FROM s.events JOIN s.users USING (k) WHERE ${condition}`;
  const variables = { start: "2024-03-01", n: 5, list: "1, 2", rest: "v > 3" };

  test.each([
    ["day >= '${start}'", "day >= '2024-03-01'"],
    ["day >= '$start'", "day >= '2024-03-01'"],
    ["day >= :start", "day >= '2024-03-01'"],
    ["day >= getArgument('start')", "day >= '2024-03-01'"],
    ["day >= '{{ start }}'", "day >= '2024-03-01'"],
    ["day >= DATE '${start}'", "day >= DATE '2024-03-01'"],
    ["v = ${n}", "v = 5"],
    ["v IN (${list})", "v IN (1, 2)"],
    ["${rest}", "v > 3"],
  ])("%s is %s", async (templated, plain) => {
    const filters = (await job(query(templated), variables)).filters("job.sql");
    expect(filters).toHaveLength(1);
    expect(filters).toEqual((await job(query(plain))).filters("job.sql"));
  });

  test.each(["'${start}'", ":start", "${start}", "'{{ start }}'"])(
    "unset, %s is labelled by its name",
    async (value) => {
      expect((await job(query(`day >= ${value}`))).filters("job.sql")[0]).toContain("${start}");
    },
  );

  test("a secret is not put in", async () => {
    const files = await job(query("name = '${api_token}' OR name = :password"), {
      api_token: "hush",
      password: "hush",
    });
    expect(files.filters("job.sql")[0]).not.toContain("hush");
  });
});

describe("a fix holds for any value", () => {
  const MACROS = "{% macro keys() %}e.k = u.k{% endmacro %}{% macro cents(c) %}{{ c }} * 100{% endmacro %}\n";

  test("a macro's text is never edited or copied in part, and one that stands aside is kept", async () => {
    const keyed = await job(`${MACROS}SELECT v FROM s.events e JOIN s.users u ON {{ keys() }}`);
    expect(keyed.diagnostics("job.sql").map(({ rule }) => rule)).toContain("skewed-join");
    expect(keyed.fix("job.sql", "salt-hot-keys").refused).toContain("Jinja");
    expect(keyed.fix("job.sql", "broadcast").text).toContain("BROADCAST(u)");
    const aside = await job(`${MACROS}SELECT {{ cents('v') }} AS c, name FROM s.events e JOIN s.users u ON e.k = u.k`);
    expect(aside.fix("job.sql", "salt-hot-keys").text).toContain("SELECT {{ cents('v') }} AS c");
  });

  const variables = { db: "s", t: "s.users", key: "k", start: "2024-03-01" };

  test.each([
    ["${db}", "${t}", "'${start}'"],
    ["{{ db }}", "{{ t }}", "'{{ start }}'"],
  ])("it keeps %s and its like", async (db, table, start) => {
    const files = await job(
      `SELECT v, name FROM ${db}.events e JOIN ${table} u ON e.k = u.k WHERE day >= ${start}`,
      variables,
    );
    for (const id of ["broadcast", "salt-hot-keys", "split-hot-keys"]) {
      const { text } = files.fix("job.sql", id);
      for (const kept of [db, table, start]) expect(text).toContain(kept);
      expect(text).not.toMatch(/s\.users|s\.events e|2024/);
    }
  });

  test.each(["${t}", "{{ t }}"])("a hint gives %s an alias", async (table) => {
    const files = await job(`SELECT v FROM s.events JOIN ${table} USING (k)`, variables);
    expect(files.fix("job.sql", "broadcast").text).toContain(
      `BROADCAST(right_side) */ v FROM s.events JOIN ${table} right_side`,
    );
  });

  test.each(["${key}", "{{ key }}"])("the key %s is predicted, and its hot value is not salted", async (key) => {
    const files = await job(`SELECT v FROM s.events e JOIN s.users u ON e.${key} = u.${key}`, variables);
    expect(files.diagnostics("job.sql").map(({ rule }) => rule)).toContain("skewed-join");
    for (const id of ["salt-hot-keys", "split-hot-keys"]) expect(files.fix("job.sql", id)).toHaveProperty("refused");
  });

  test.each([
    "{% macro m() %}SELECT v FROM s.events e{% endmacro %}\n{{ m() }} JOIN s.users u ON e.k = u.k",
    "SELECT v FROM s.events e {% for t in ['s.users', 's.users'] %} JOIN {{ t }} USING (k) {% endfor %}",
  ])("no edit goes into a macro's call or a repeated join", async (sql) => {
    expect((await job(sql)).fix("job.sql", "broadcast").refused).toContain("Jinja");
  });
});
