import { python, sql } from "../program";
import { ANSI_OFF, BY_VALUE, INNER, type Shape, SPLITS, shape } from "./shape";

export const QUERIES: Shape[] = [
  shape(
    "SQL in an f-string",
    python(`
name = "dim"
result = spark.sql(f"""
    SELECT f.id, d.label
    FROM fact f
    LEFT JOIN {name} d ON f.s = d.s
""")`),
  ),
  shape(
    "SQL in a short string",
    python(`result = spark.sql('SELECT f.id, d.label FROM fact f LEFT JOIN dim d ON f.s = d.s')`),
  ),
  shape(
    "SQL in a format string",
    python(`result = spark.sql("SELECT id, label FROM fact LEFT JOIN dim USING (s) WHERE id > {}".format(3))`),
  ),
  shape(
    "SQL in a % string",
    python(`result = spark.sql("""SELECT id, label\nFROM fact LEFT JOIN dim USING (s) WHERE id > %d""" % 3)`),
  ),
  shape(
    "SQL in a raw string",
    python(`result = spark.sql(r"""SELECT id, label\nFROM fact LEFT JOIN dim USING (s)""")`),
  ),
  shape(
    "SQL whose lines Python joins",
    python(`
query = """
SELECT f.id, d.label
FROM fact f
LEFT JOIN dim d ON f.k = d.k
"""
result = spark.sql(" ".join(query.split()))`),
    ["broadcast", "split-null-keys"],
  ),
  shape("a %sql cell", {
    file: "job.py",
    source:
      "# Databricks notebook source\n# MAGIC %sql\n# MAGIC SELECT f.id, d.label\n# MAGIC FROM fact f\n# MAGIC LEFT JOIN dim d ON f.s = d.s\n",
  }),
  shape("stars of each side", sql("SELECT d.*, f.* FROM fact f LEFT JOIN dim d USING (k)")),
  shape("tables with no alias", sql("SELECT fact.id, dim.k, label FROM fact LEFT JOIN dim ON fact.k = dim.k")),
  shape(
    "an aggregate over the join",
    sql(`
SELECT d.label, count(*) AS n, sum(f.id) AS total
FROM fact f -- all of them
LEFT JOIN dim d ON f.k = d.k
WHERE f.id > 3
GROUP BY d.label
HAVING count(*) > 1
ORDER BY n`),
  ),
  shape(
    "DISTINCT and a window over the join",
    sql("SELECT DISTINCT f.region, count(*) OVER () AS n FROM fact f LEFT JOIN dim d ON f.k = d.k"),
  ),
  shape(
    "an aggregate beside its own alias",
    sql("SELECT count(*) AS total, total AS again FROM fact f LEFT JOIN dim d ON f.k = d.k"),
    SPLITS,
  ),
  shape(
    "a lambda whose parameter has a column's name",
    sql(`
SELECT f.id, transform(array(1), k -> k + f.id) AS next, count(*) OVER () AS total
FROM fact f LEFT JOIN dim d ON f.k = d.k`),
  ),
  shape(
    "a struct of two columns with one name",
    sql("SELECT struct(f.n, d.n) AS pair, count(*) AS total FROM fact f LEFT JOIN dim d ON f.k = d.k GROUP BY 1"),
    SPLITS,
  ),
  shape(
    "a HAVING on a name that both tables have",
    sql("SELECT f.region, count(*) AS total FROM fact f LEFT JOIN dim d ON f.k = d.k GROUP BY 1 HAVING region = 'eu'"),
    SPLITS,
  ),
  shape(
    "a hint that names a column",
    sql("SELECT /*+ REPARTITION(3, f.id) */ f.id, d.label FROM fact f LEFT JOIN dim d ON f.k = d.k"),
  ),
  shape(
    "a correlated subquery over open schemas",
    sql(`
SELECT o.label FROM small o WHERE o.n > (
  SELECT count(*) FROM unkeyed f
  LEFT JOIN unlisted d ON f.k = d.k -- fix
  WHERE f.n = o.n
)`),
    BY_VALUE,
  ),
  shape(
    "a CTE that is used twice",
    sql(`
WITH joined AS (SELECT id, label FROM fact LEFT JOIN dim USING (k))
SELECT * FROM joined UNION SELECT * FROM joined`),
  ),
  shape(
    "the first of two joins",
    sql(`
SELECT f.id, d.label, s.notes
FROM fact f
LEFT JOIN dim d ON f.k = d.k -- fix
FULL JOIN small s ON d.n = s.n`),
  ),
  shape(
    "the second of two joins",
    sql(`
SELECT f.id, d.label, s.notes
FROM fact f
LEFT JOIN small s ON f.n = s.n
LEFT JOIN dim d ON f.k = d.k`),
  ),
  shape(
    "a comma join",
    sql("SELECT f.id, d.label FROM fact f, dim d WHERE f.k = d.k AND (f.id < 9 OR f.id > 99)"),
    INNER,
  ),
  shape("a natural join", sql("SELECT * FROM (SELECT id, k FROM fact) NATURAL LEFT JOIN (SELECT label, k FROM dim)"), [
    ...BY_VALUE,
    ...SPLITS,
  ]),
  shape(
    "a condition with OR",
    sql(
      "SELECT f.id, d.label FROM fact f LEFT JOIN dim d ON f.k = d.k AND (f.id < 9 OR d.n > 50) WHERE f.id < 9 OR f.id > 99",
    ),
  ),
  shape(
    "a star inside a function",
    sql("SELECT struct(f.*) AS whole, count(*) OVER () AS n FROM fact f LEFT JOIN dim d ON f.k = d.k"),
    SPLITS,
  ),
  shape(
    "a subquery that reads the join",
    sql(
      "SELECT f.id FROM fact f LEFT JOIN dim d ON f.k = d.k -- fix\nWHERE EXISTS (SELECT 1 FROM small s WHERE s.k = d.n)",
    ),
  ),
  shape("an open schema in SQL", sql("SELECT * FROM unkeyed LEFT JOIN unlisted USING (k)"), BY_VALUE, {
    needsSpark4: ["salt"],
  }),
  shape(
    "text against a number in SQL",
    sql("SELECT f.id, d.label FROM fact f LEFT JOIN dim d ON f.code = d.k"),
    [],
    ANSI_OFF,
  ),
  ...["day", "at", "price", "weight", "`odd.name`"].map((key) =>
    shape(
      `a key like ${key} in SQL`,
      sql(`SELECT f.id, d.label FROM fact f LEFT JOIN dim d ON f.${key} = d.${key}`),
      /^(at|price|weight)$/.test(key) ? BY_VALUE : [],
    ),
  ),
];
