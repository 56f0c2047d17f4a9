import { splitAt } from "@joinlens/engine/logical";
import { describe, expect, test } from "vitest";
import { RefusedFile } from "../documents/document";
import { lower } from "./testing";

const NEXT = "SELECT * FROM x JOIN y ON x.k = y.k WHERE x.s = 'z'";
const NEXT_OUTLINE = "filter(inner(x, y on (k = k)))";
const repeated = (count, make, separator = " ") =>
  Array.from({ length: count }, (_, index) => make(index)).join(separator);

describe("half-typed SQL", () => {
  test.each([
    "SELECT * FROM a WHERE s = 'abc",
    'SELECT "abc',
    "SELECT `abc FROM a",
    "SELECT /* note",
    "SELECT f(a, (b FROM a",
    "SELECT a)) FROM a",
    "SELECT CASE WHEN a THEN",
    "SELECT * FROM",
    "WITH t AS (SELECT",
    "MERGE INTO",
    "CREATE TEMP VIEW",
    "SELEC * FORM a",
  ])("%s costs only its own statement", (text) => {
    expect(lower(`${text};\n${NEXT}`).outlines.at(-1)).toBe(NEXT_OUTLINE);
    expect(lower(`${text}\n${NEXT}`).joins.at(-1).condition.name).toBe("=");
  });

  test.each([
    "SELECT a., FROM a JOIN b ON a.k = b.k JOIN c ON a.k = c.k",
    "SELECT f(a FROM a JOIN b ON a.k = b.k JOIN c ON a.k = c.k",
    "SELECT * FROM a JOIN b ON a.k = b.\nJOIN c ON a.k = c.k",
    "SELECT * FROM a JOIN b ON\nJOIN c ON a.k = c.k",
    "SELECT * FROM a JOIN\nJOIN c ON a.k = c.k",
    "SELECT * FROM a JOIN b ON (a.k = b.k\nJOIN c ON a.k = c.k",
    "SELECT * FROM a JOIN b O\nJOIN c ON a.k = c.k LEFT",
    "SELECT * FROM a WITH (NOLOCK) @@ JOIN b b FOR ALL TIME ON a.k = b.k ASOF JOIN c ON a.k = c.k",
    "SELECT TOP 5 # (SELECT 1 FROM a JOIN b USING (k)) FROM a JOIN c USING (k)",
  ])("%s keeps both joins, and neither looks keyless", (text) => {
    expect(lower(text).joins.map(({ condition }) => splitAt("and", condition)[0]?.name)).toEqual(["=", "="]);
  });

  test("every prefix of a script lowers, with an entry for each JOIN in it", { tags: ["slow"] }, () => {
    const text = `WITH t (k) AS (SELECT /*+ MERGE(b) */ sum(x) OVER (ORDER BY y ROWS 1 PRECEDING) FROM a JOIN b USING (k))
      INSERT INTO u SELECT CAST(t.k AS array<int>), CASE WHEN 1 IN (SELECT 1 FROM c JOIN d ON true) THEN 'x' END
      FROM t PIVOT (max(a) FOR b IN (1)) LEFT JOIN e ON e.k = t.k GROUP BY ROLLUP (1, (2, 3)) |> JOIN f ON 1 = 1;
      MERGE INTO g USING (FROM h JOIN i) s ON s.k = g.k WHEN MATCHED THEN DELETE`;
    for (let length = 0; length <= text.length; length++) {
      const prefix = text.slice(0, length);
      const { joins, place } = lower(prefix);
      const places = joins.flatMap(({ written, origin }) => (written.form === "join" ? place(origin) : []));
      expect(new Set(places).size, prefix).toBe(prefix.match(/JOIN/g)?.length ?? 0);
    }
  });
});

describe("limits", { tags: ["slow"] }, () => {
  test("200 joins", () => {
    const joins = repeated(200, (index) => `JOIN t${index} ON t${index}.k = a.k`);
    expect(lower(`SELECT * FROM a ${joins}`).joins).toHaveLength(200);
  });

  test.each([
    ["an IN list", `k IN (${repeated(10_000, String, ", ")})`],
    ["ORs", repeated(10_000, (index) => `k = ${index}`, " OR ")],
    ["a sum", `${repeated(10_000, () => "k", " + ")} > 0`],
    ["unions", `k IN (${repeated(10_000, (index) => `SELECT ${index}`, " UNION ALL ")})`],
  ])("10,000 terms in %s", (_, condition) => {
    expect(lower(`SELECT * FROM a JOIN b USING (k) WHERE ${condition}`).joins).toHaveLength(1);
  });

  test.each(["(", "NOT ", "- ", "CASE WHEN ", "a[", "(SELECT ", "x -> "])("100,000 times %s is refused", (opener) => {
    const attempt = () => lower(`SELECT ${opener.repeat(100_000)}1`);
    expect(attempt).toThrow(RefusedFile);
    expect(attempt).toThrow("limit of 300 levels");
  });

  test("columns that double at each CTE are refused", () => {
    const ctes = repeated(40, (index) => `t${index + 1} AS (SELECT * FROM t${index} a, t${index} b)`, ", ");
    expect(() => lower(`WITH ${ctes} TABLE t40`)).toThrow("1 million terms and columns");
  });

  test("operands that multiply are refused", () => {
    expect(() => lower(`SELECT ${"(".repeat(60)}k${" BETWEEN 1 AND 2)".repeat(60)}`)).toThrow("1 million terms");
  });
});
