import { rootOf } from "@joinlens/engine/analyzer";
import { simulate } from "@joinlens/engine/runtime";
import { textHash } from "@joinlens/engine/spark";
import { expect, test } from "vitest";
import { workspace } from "../testing/workspace";
import { measuringCell } from "./script/measuring-cell";
import { tablesToMeasure } from "./script/tables-to-measure";
import { imported } from "./testing";

const joined = (condition: string, table = "hits") =>
  `SELECT * FROM (SELECT * FROM ${table} WHERE ${condition}) a FULL JOIN keys b ON a.k = b.k`;

async function analysisOf(sql: string, config = "") {
  return (await workspace({ "joinlens.yaml": config, "job.sql": sql })).report("job.sql").analysis;
}

async function patternsFor(condition: string) {
  const { tables } = tablesToMeasure([await analysisOf(joined(condition))]);
  return { cell: measuringCell(tables), patterns: tables[0].tests.flatMap(({ pattern }) => pattern ?? []) };
}

const hashOf = async (condition: string) => (await patternsFor(condition)).patterns[0]?.hash;

/** Of 1,000,000 rows, 10% are NULL, 30% and 20% have two hot values, and 40% have others. */
function output(patterns?: object[]) {
  const hot = [
    { hash: textHash("/shop/"), rows: 300_000 },
    { hash: textHash("/"), rows: 200_000 },
  ];
  const records = [
    { begin: 1, date: "2024-06-01", spark: "4.1.2" },
    { table: "hits", rows: 1e6, read: 1e6, bytes: 1e8 },
    { column: "k", type: "bigint", distinct: 1000, nulls: 0, hot: [] },
    { column: "url", type: "string", distinct: 5000, nulls: 100_000, avgLength: 9, hot, patterns },
  ];
  return [...records, { end: records.length }].map((it) => `joinlens-stats ${JSON.stringify(it)}`).join("\n");
}

const measured = async () =>
  imported(
    output([
      { hash: await hashOf("url LIKE '/shop%'"), hot: [textHash("/shop/")], others: 0.5 },
      { hash: await hashOf("url LIKE '/help%'"), hot: [], others: 0.25 },
    ]),
  );

async function kept(sql: string) {
  const { program, catalog } = await analysisOf(sql, (await measured()).text);
  const { rows } = simulate(program.roots.at(-1) ?? rootOf(program.otherActions.at(-1)), catalog).joins[0].left;
  return rows.known && !rows.bound ? Math.round(rows.likely) : "unknown";
}

test.each([
  ["url LIKE '/shop%'", 500_000],
  ["startswith(url, '/shop')", 500_000],
  ["substring(url, 1, 5) = '/shop'", 500_000],
  ["url NOT LIKE '/shop%'", 400_000],
  ["url LIKE '/shop%' OR url LIKE '/help%'", 600_000],
  ["url NOT LIKE '/shop%' AND url NOT LIKE '/help%'", 300_000],
  ["url LIKE '/shop%' AND startswith(url, '/shop')", 500_000],
  ["url LIKE '%/shop'", "unknown"],
  ["lower(url) LIKE '/shop%'", "unknown"],
  ["substring(url, 1, 4) = '/shop' OR url LIKE '/other%'", "unknown"],
])("%s keeps %s rows", async (condition, rows) => {
  expect(await kept(joined(condition))).toBe(rows);
});

test("a written table has the patterns of its source", async () => {
  const copy = "CREATE TABLE copy USING parquet AS SELECT k, url FROM hits WHERE url NOT LIKE '/help%';";
  expect(await kept(copy + joined("url LIKE '/shop%'", "copy"))).toBe(500_000);
});

test("the cell holds a pattern's shape, and not its text", async () => {
  const { cell, patterns } = await patternsFor("url ILIKE '%Hunter_2' AND url LIKE 'a%b'");
  expect(patterns).toMatchObject([{ fold: "lower", shape: "%xxxxxx_x", text: textHash("hunter2") }]);
  expect(cell).toContain('"shape": "%xxxxxx_x"');
  expect(cell).not.toMatch(/hunter/i);
});

test("patterns go when the hot values are measured again without them", async () => {
  const { text, problems, tables } = await measured();
  expect([problems, tables[0].columns[1].patterns.length]).toEqual([[], 2]);
  expect(imported(output(), text).text).not.toContain("patterns");
});
