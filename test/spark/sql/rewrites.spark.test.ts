import { describe, expect, test } from "vitest";
import { fixed } from "../../../server/src/fixes/sql/testing";
import { EVERY_CASE } from "../../fixes/program";
import { callSpark, SPARK_VERSIONS } from "../harness";
import { MENDS } from "./mends";
import { REWRITES } from "./shapes";

/** Every seventh case visits each shape, join type and fix. */
const STRIDE = EVERY_CASE ? 1 : 7;

describe.each(SPARK_VERSIONS)("SQL fixes on Spark %s", (version) => {
  /** The cases whose two queries differ in their columns or rows, or fail. */
  async function differing(cases) {
    const queries = [...new Set(cases.flatMap(({ intended, after }) => [intended, after]))];
    const results = await callSpark(version, new URL("sql_rewrites.py", import.meta.url), "results_of", queries);
    const resultOf = (query) => results[queries.indexOf(query)];
    return cases.flatMap(({ intended, after }) => {
      const [expected, got] = [resultOf(intended), resultOf(after)];
      if (!expected.error && JSON.stringify(expected) === JSON.stringify(got)) return [];
      return {
        after,
        cause: expected.error ?? got.error ?? [expected, got].map(({ columns, rows }) => `${columns}: ${rows.length}`),
      };
    });
  }

  test("keep the columns and rows of every shape of query", async () => {
    const cases = REWRITES.filter((_, index) => index % STRIDE === 0).map(({ before, request }) => ({
      intended: before,
      after: fixed(before, request, { version }),
    }));
    const written = cases.filter(({ after }) => !after.startsWith("Refused"));
    expect(written.length).toBeGreaterThan(0.85 * cases.length);
    expect(await differing(written)).toEqual([]);
  });

  test("mend a query into the intended one", async () => {
    const cases = MENDS.map(({ before, request, intended }) => ({
      intended,
      after: fixed(before, request, { version }),
    }));
    // A star is never spelt out, and 3.5 has no other way to keep its columns once USING becomes ON.
    const needsExcept = ({ after }) => version === "3.5" && /^Refused: .*Spark 3.5 has no/.test(after);
    expect(cases.filter(needsExcept)).toHaveLength(version === "3.5" ? 12 : 0);
    expect(await differing(cases.filter((each) => !needsExcept(each)))).toEqual([]);
  });

  test("and the comparison sees a salt that lacks a copy", async () => {
    const [{ before, request }] = REWRITES.filter((rewrite) => rewrite.request.id === "salt");
    const after = fixed(before, request, { version }).replace("sequence(0, 3 - 1)", "sequence(0, 1)");
    expect(await differing([{ intended: before, after }])).toHaveLength(1);
  });
});
