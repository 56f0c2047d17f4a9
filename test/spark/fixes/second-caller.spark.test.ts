import { beforeAll, describe, expect, test } from "vitest";
import { applyFix, EVERY_CASE, python } from "../../fixes/program";
import { fixHelper, SECOND_CALLERS } from "../../fixes/second-caller";
import { TABLES } from "../../fixes/tables";
import { SPARK_VERSIONS } from "../harness";
import { rowsOf, runAll } from "./run";

describe.each(SPARK_VERSIONS)("on Spark %s", (version) => {
  describe("a fix of a helper keeps a second caller's rows, or is refused for its sake", () => {
    // Five is prime to the counts of fixes, helpers and callers, so each takes its turn.
    const cases = SECOND_CALLERS.filter((_, index) => EVERY_CASE || index % 5 === SPARK_VERSIONS.indexOf(version));
    const fixed = new Map();
    let outcomeOf: Awaited<ReturnType<typeof runAll>>;
    const runs = (example) =>
      [example.job, fixed.get(example).text].map((job) => ({
        file: "audit.py",
        source: example.audit,
        modules: { "job.py": job },
      }));

    beforeAll(async () => {
      for (const example of cases) fixed.set(example, await fixHelper(example, version));
      outcomeOf = await runAll(version, cases.filter((example) => fixed.get(example).text).flatMap(runs));
    });

    test.each(cases)("$name", (example) => {
      const { text, refused } = fixed.get(example);
      if (refused) return expect(refused).toMatch(/^`audit\.py` also runs this code\./);
      const [old, now] = runs(example).map(outcomeOf);
      expect(now.error, text).toBeUndefined();
      expect(rowsOf(now), text).toEqual(rowsOf(old));
    });
  });

  describe("with a stale list of columns", () => {
    const without = (table, name) => ({
      ...table,
      columns: Object.fromEntries(Object.entries(table.columns).filter(([key]) => key !== name)),
    });
    const { fact, small } = TABLES;
    const PRUNED = `small = spark.table("small")\nresult = fact.join(F.broadcast(small), "k", "left").cache().select("id", "salt", "label")`;
    const CASES = [
      {
        name: "pruning is right where a column comes from the other side",
        fix: "prune-columns",
        ...python(PRUNED),
        tables: { fact: without(fact, "salt"), small: { ...small, columns: { ...small.columns, salt: "string" } } },
      },
      {
        name: "pruning keeps a column that is listed on the other side",
        fix: "prune-columns",
        ...python(PRUNED),
        tables: { fact: { ...fact, columns: { ...fact.columns, label: "string" } }, small: without(small, "label") },
      },
      {
        name: "matching NULLs keeps the key first, wherever its table has it",
        fix: "null-safe-equals",
        ...python(`result = fact.where("id < 40").join(spark.table("unlisted").where("n > 0"), "n", "left")`),
        tables: { fact: { ...fact, columns: { n: fact.columns.n, ...fact.columns } } },
      },
    ];

    test("the rows and columns stay", async () => {
      const texts = [];
      for (const example of CASES) texts.push(await applyFix(example, example.fix, version));
      expect(texts.map(({ refused }) => refused)).toEqual(CASES.map(() => undefined));
      const after = CASES.map((example, index) => ({ ...example, source: texts[index].text }));
      const outcomeOf = await runAll(version, [...CASES, ...after]);
      for (const [index, example] of CASES.entries())
        expect(rowsOf(outcomeOf(after[index])), example.name).toEqual(rowsOf(outcomeOf(example)));
    });
  });
});
