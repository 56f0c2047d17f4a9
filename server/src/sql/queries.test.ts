import { exprText } from "@joinlens/engine/logical";
import { describe, expect, test } from "vitest";
import { lower } from "./testing";

const tables = { a: "k int, x int, p string", b: "k int, y int, q string", c: "k int, z int, r string" };
const run = (text) => lower(text, { tables });
const only = (text, kind) => run(text).operators.find((plan) => plan.kind === kind);

describe("joins", () => {
  test.each([
    ["JOIN", "inner"],
    ["inner join", "inner"],
    ["CROSS JOIN", "cross"],
    ["LEFT JOIN", "left_outer"],
    ["Left Outer Join", "left_outer"],
    ["RIGHT JOIN", "right_outer"],
    ["FULL OUTER JOIN", "full_outer"],
    ["FULL JOIN", "full_outer"],
    ["SEMI JOIN", "left_semi"],
    ["LEFT SEMI JOIN", "left_semi"],
    ["ANTI JOIN", "left_anti"],
    ["LEFT /* c */ ANTI -- c\n JOIN", "left_anti"],
  ])("%s is %s", (words, type) => {
    expect(run(`SELECT * FROM a ${words} b ON a.k = b.k`).outlines).toEqual([`${type}(a, b on (k = k))`]);
  });

  test.each([
    ["a JOIN b USING (k)", ["k", "x", "p", "y", "q"]],
    ["a NATURAL FULL JOIN b", ["k", "x", "p", "y", "q"]],
    ["a SEMI JOIN b USING (k)", ["k", "x", "p"]],
    ["a AS t(i, j, l), b", ["i", "j", "l", "k", "y", "q"]],
  ])("the columns of %s", (from, columns) => {
    expect(run(`SELECT * FROM ${from}`).columns).toEqual(columns);
  });

  test("a comma binds like JOIN, and brackets group", () => {
    expect(run("SELECT * FROM a, b JOIN c ON x = z").outlines).toEqual(["inner(inner(a, b), c on (x = z))"]);
    expect(run("SELECT * FROM a JOIN (b JOIN c ON y = z) ON x = y").outlines).toEqual([
      "inner(a, inner(b, c on (y = z)) on (x = y))",
    ]);
    expect(run("SELECT * FROM ((SELECT * FROM a) t JOIN b ON x = y)").outlines).toEqual(["inner(a, b on (x = y))"]);
  });

  test("each stands at its keyword, and a comma join at its table", () => {
    const { joins, place } = run("SELECT *\nFROM a\n  left join b ON a.k = b.k,\n  db.c t");
    expect(joins.map(({ origin }) => place(origin))).toEqual(["3:8 join", "4:3 db.c"]);
  });

  test("a lateral subquery reads the left side, and a lateral generator is no join", () => {
    const [join] = run("SELECT * FROM a JOIN LATERAL (SELECT y FROM b WHERE b.k = a.k) t").joins;
    expect(join.written.form).toBe("lateral");
    expect(run("SELECT s.n FROM a JOIN LATERAL explode(sequence(0, 3)) AS s(n) JOIN b ON y = s.n").outlines).toEqual([
      "inner(generate(a), b on (y = n))",
    ]);
  });

  test("a WHERE equality of columns that cannot be placed is taken for unknown keys", () => {
    const conditions = (where) =>
      lower(`FROM a, b, c WHERE ${where}`).joins.map(({ condition }) => condition !== undefined);
    expect(conditions("x = y AND a.k = c.k")).toEqual([true, false]);
    expect(conditions("x = 1 AND x > y AND a.k = c.k")).toEqual([false, false]);
  });

  test("keywords may be names", () => {
    const { outlines, columns } = lower(
      "SELECT left(order.end, 2) window, limit, offset FROM order JOIN group values ON order.select = values.join",
    );
    expect(outlines).toEqual(["inner(order, group on (select = join))"]);
    expect(columns).toEqual(["window", "limit", "offset"]);
  });
});

describe("hints", () => {
  test.each([
    ["BROADCAST(b)", "inner(a, broadcast(b))"],
    ["mapjoin(`A`, b)", "inner(broadcast(a), broadcast(b))"],
    ["MERGE(a) SHUFFLE_HASH(b)", "inner(merge(a), shuffle_hash(b))"],
    ["MERGE(b), BROADCAST(b)", "inner(a, merge(broadcast(b)))"],
    ["BROADCAST", "broadcast(inner(a, b))"],
    ["REPARTITION(8, x)", "repartition(inner(a, b))"],
    ["BROADCAST(nothing)", "inner(a, b)"],
  ])("%s", (hints, outline) => {
    expect(run(`SELECT /*+ ${hints} */ * FROM a, b`).outlines).toEqual([outline]);
  });

  test("Databricks's own hints are followed there, and are unknown elsewhere", () => {
    const query = "SELECT /*+ SKEW('a'), RANGE_JOIN(b, 10) */ * FROM a, b";
    expect(run(query).program.hints.map(({ name, parameter }) => [name, parameter])).toEqual([
      ["RANGE_JOIN", undefined],
      ["SKEW", undefined],
    ]);
    expect(run(`-- Databricks notebook source\n${query}`).program.hints).toEqual([]);
  });

  test("an alias or a subquery hides a table, and a spaced plus is a comment", () => {
    for (const text of ["/*+ BROADCAST(b) */ * FROM a, b t", "/*+ BROADCAST(b) */ * FROM a, (SELECT * FROM b)"])
      expect(run(`SELECT ${text}`).program.hints).toMatchObject([{ parameter: "b", matched: false }]);
    expect(run("SELECT /* +BROADCAST(b) */ * FROM a, b").program.hints).toMatchObject([{ strategy: undefined }]);
  });
});

describe("queries", () => {
  test.each([
    ["WITH t AS (SELECT * FROM a), u (i) AS (SELECT x FROM t) SELECT * FROM t, u", "inner(a, a)"],
    ["WITH a AS (SELECT * FROM a LIMIT 1) SELECT * FROM a, (WITH a AS (TABLE b) FROM a) t", "inner(limit(a), b)"],
    [
      "WITH RECURSIVE t AS (TABLE a UNION ALL SELECT b.* FROM t, b) SELECT * FROM t",
      "union(a, inner(?recursive t(one-row), b))",
    ],
    ["TABLE a UNION TABLE b INTERSECT TABLE c", "distinct(union(a, intersect(b, c)))"],
    [
      "(TABLE a UNION ALL TABLE b UNION ALL TABLE c) MINUS ALL (TABLE a) LIMIT 3",
      "limit(except all(union(a, b, c), a))",
    ],
    ["SELECT * FROM a WHERE k NOT IN (SELECT k FROM b) OR EXISTS (FROM c)", "filter(a, b, c)"],
    ["SELECT ((SELECT max(y) FROM b) + 1) FROM a", "a, aggregate(b)"],
    ["SELECT DISTINCT x FROM a, b ORDER BY 1 LIMIT 5", "limit(sort(distinct(inner(a, b))))"],
    ["SELECT x FROM a, b CLUSTER BY x", "sort(repartition(inner(a, b)))"],
    ["SELECT x FROM a, b QUALIFY rank() OVER w = 1 WINDOW w AS (ORDER BY y)", "filter(window(inner(a, b)))"],
    ["SELECT n FROM a, b LATERAL VIEW OUTER posexplode(array(x)) t AS i, n", "generate(inner(a, b))"],
    ["SELECT * FROM a TABLESAMPLE (5 PERCENT) t, b TABLESAMPLE (3 ROWS)", "inner(sample(a), limit(b))"],
    ["SELECT * FROM VALUES 1, 2, VALUES 3", "inner(local, local)"],
    ["SELECT * FROM range(4), VALUES (1, 'a'), (2, 'b') AS t(i, s)", "inner(range, local)"],
    ["SELECT * FROM a UNPIVOT (v FOR n IN (k, x)) u, b", "inner(?UNPIVOT(a), b)"],
    ["FROM a JOIN b ON x = y SELECT p WHERE q = ''", "filter(inner(a, b on (x = y)))"],
    [
      "FROM a t |> WHERE x > 1 |> EXTEND x AS w |> LEFT JOIN b ON t.k = y |> AGGREGATE sum(w) s GROUP BY q |> LIMIT 2",
      "limit(aggregate(left_outer(filter(a), b on (k = y))))",
    ],
  ])("%s", (text, outline) => {
    expect(run(text).outlines).toEqual([outline]);
  });

  test.each([
    ["SELECT t.* FROM (SELECT x, k FROM a) t JOIN b USING (k)", ["k", "x"]],
    ["SELECT TRANSFORM (k) ROW FORMAT DELIMITED USING 'cat' AS (a, b) FROM a", ["*"]],
    ["SELECT * EXCEPT (x, a.p), 1 one FROM a", ["k", "one"]],
    ["SELECT * FROM a EXCEPT (SELECT * FROM b)", ["k", "x", "p"]],
    ["SELECT * FROM a PIVOT (sum(x) FOR p IN ('u', 'v' AS w))", ["k", "u", "w"]],
    ["FROM a |> SET x = x + 1 |> DROP p |> AS t |> SELECT t.x, k", ["x", "k"]],
  ])("the columns of %s", (text, columns) => {
    expect(run(text).columns).toEqual(columns);
  });

  test.each([
    ["2, w", "y,(x + 1)", undefined],
    ["ALL", "(x + 1),y", undefined],
    ["ROLLUP (x, y)", "x,y", [[0, 1], [0], []]],
    ["x, y WITH CUBE", "x,y", [[0, 1], [0], [1], []]],
    ["x, GROUPING SETS ((y, p), ())", "x,y,p", [[0, 1, 2], [0]]],
  ])("GROUP BY %s", (keys, groupBy, sets) => {
    const aggregate = only(`SELECT x + 1 AS w, y, count(*) FROM a, b GROUP BY ${keys}`, "aggregate");
    expect([aggregate.groupBy.map(exprText).join(), aggregate.groupingSets]).toEqual([groupBy, sets]);
  });

  test("a subquery stands at its keyword and knows what it reads from outside", () => {
    const { operators, place } = run("SELECT * FROM a WHERE NOT EXISTS (SELECT 1 FROM b WHERE y = x)");
    const [subquery] = operators.find(({ child }) => child?.name?.[0] === "a").condition.args;
    expect([place(subquery.origin), subquery.correlated.map(({ name }) => name)]).toEqual(["1:23 NOT EXISTS", ["x"]]);
  });
});

describe("expressions", () => {
  const condition = (text) => only(`SELECT * FROM a, b WHERE ${text}`, "filter").condition;

  test.each([
    ["x = 1 OR NOT y == 2 AND x <> y", "((x = 1) OR (not((y = 2)) AND not((x = y))))"],
    ["x + y * -2 DIV 3 > - x", "((x + ((y * -2) DIV 3)) > negative(x))"],
    ["x NOT BETWEEN 1 AND 2 AND y IS NOT NULL", "(not(((x >= 1) AND (x <= 2))) AND isnotnull(y))"],
    ["x IS NOT DISTINCT FROM y", "(x <=> y)"],
    ["p LIKE ANY ('a%', 'b%')", "((p LIKE a%) OR (p LIKE b%))"],
    ["CASE x WHEN 1 THEN true ELSE y IN (1, 2) END", "case((x = 1), true, in(y, 1, 2))"],
    ["x::string || 'a' 'b' = substring(p FROM 1 FOR 2)", "(concat(CAST(x AS STRING), ab) = substring(p, 1, 2))"],
    ["extract(YEAR FROM p) = dateadd(DAY, 1, q)", "(extract(YEAR, p) = timestampadd(DAY, 1, q))"],
    ["exists(array(x), e -> e > y)", "exists(array(x), lambda((e > y)))"],
    ["CAST(p AS map<string, array<int>>) IS NULL", "isnull(CAST(p AS MAP<STRING,ARRAY<INT>>))"],
  ])("%s", (text, expected) => {
    expect(exprText(condition(text))).toBe(expected);
  });

  test.each([
    ["-2147483648", -2147483648n, { kind: "int" }],
    ["2147483648", 2147483648n, { kind: "bigint" }],
    ["9223372036854775808", "9223372036854775808", { kind: "decimal", precision: 19, scale: 0 }],
    ["7L", 7n, { kind: "bigint" }],
    ["0.050", "0.050", { kind: "decimal", precision: 3, scale: 3 }],
    ["1e3", 1000, { kind: "double" }],
    [String.raw`'it\'s\u00e9\n'`, "it'sé\n", { kind: "string" }],
    [String.raw`r'\n'`, "\\n", { kind: "string" }],
    [String.raw`'\u0024\u007bx\u007d'`, "${x}", { kind: "string" }],
    ["DATE '2025-1-5'", "2025-01-05", { kind: "date" }],
  ])("the literal %s", (text, value, type) => {
    expect(condition(`isnull(${text})`).args[0]).toEqual({ kind: "literal", value, type });
  });
});

test.each(["k, from, v", "from, k, v", "k, v, from", "k, from AS f, v", "k, max(from), v", "k AS from, v, w"])(
  "a column called from starts no FROM clause: %s",
  (items) => {
    const { joins, columns } = lower(`SELECT ${items} FROM a`);
    expect(joins).toEqual([]);
    expect(columns).toHaveLength(3);
  },
);
