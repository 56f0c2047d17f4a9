import { describe, expect, test } from "vitest";
import { applyFix, python, sql } from "./program";
import { ANSI_OFF, SPLITS } from "./shapes/shape";

const refusal = async (program, fix: string) => (await applyFix(program, fix)).refused;
const JOIN = "FROM fact f LEFT JOIN dim d ON f.k = d.k";

describe.each([...SPLITS, "prune-columns"])("%s is refused where it would hide a column from", (fix) => {
  test.each([
    ["a later sort", python(`result = spark.sql("SELECT f.id, d.label ${JOIN}").orderBy("notes")`), /reads `notes`/],
    [
      "a filter that the environment gives",
      python(`import os\nresult = spark.sql("SELECT f.id, d.label ${JOIN}").where(os.getenv("WHERE", "id > 0"))`),
      /expression that is not known|without naming/,
    ],
    [
      "a sort after the brackets",
      sql(`(SELECT f.id, d.label ${JOIN}) ORDER BY notes`),
      /sort after the query's brackets/,
    ],
  ])("%s", async (_, program, reason) => expect(await refusal(program, fix)).toMatch(reason));
});

describe.each(SPLITS)("%s", (fix) => {
  test("does not take a variable for a column", async () => {
    const query = `SELECT cutoff, count(*) ${JOIN} WHERE f.day < cutoff`;
    expect(await refusal(sql(`DECLARE OR REPLACE VARIABLE cutoff DATE;\n${query}`), fix)).toMatch(/variable `cutoff`/);
    expect(await refusal(sql(`SELECT IDENTIFIER('d.label'), count(*) ${JOIN} GROUP BY 1`), fix)).toMatch(
      /not clear which/,
    );
  });

  test("does not part a side from its metadata column", async () => {
    const program = python(`result = fact.join(dim, "k", "left").select(fact.metadataColumn("_metadata").file_name)`);
    expect(await refusal(program, fix)).toMatch(/Later code reads `_metadata`/);
  });

  test("does not test a cast key before the filter that guards it", async () => {
    const cast = 'withColumn("k", F.col("k").cast("int"))';
    const guard = 'where("id < 100")';
    const later = python(`result = fact.${cast}.join(dim, "k", "left").${guard}`);
    expect(await refusal(later, fix)).toMatch(/would compute `k` for rows that the filter on line 5 removes/);
    expect(await refusal({ ...later, ...ANSI_OFF }, fix)).toBeUndefined();
    expect(await refusal(python(`result = fact.${guard}.${cast}.join(dim, "k", "left")`), fix)).toBeUndefined();
  });
});
