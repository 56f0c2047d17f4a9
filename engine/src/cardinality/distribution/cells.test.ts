// The figures of the example at the top of `cells.ts`.
import { expect, test } from "vitest";
import { predict } from "../../runtime/testing";

const k = { type: "bigint", distinct: 1001, nulls: "10%", hot: [{ value: 7, share: "40%" }] };
const tables = { t: { rows: 1e6, bytes: "1GB", columns: { k } } };

async function leftOf(query: string, on = "a.k = c.k") {
  return (await predict(`SELECT * FROM (${query}) a FULL JOIN customers c ON ${on}`, { tables })).join.left;
}

test.each([
  ["SELECT k FROM t WHERE k <> 7", 500_000],
  ["SELECT x.k FROM t x JOIN t y ON x.k = y.k", 400_000 ** 2 + 1000 * 500 ** 2],
  ["SELECT k FROM t GROUP BY k", 1002],
])("%s gives %d rows", async (query, rows) => {
  expect((await leftOf(query)).rows.likely).toBeCloseTo(rows, 0);
});

test("a salt of 8 makes the hot key 8 keys of 50,000 rows", async () => {
  const { hotKeys } = await leftOf("SELECT k, floor(rand() * 8) salt FROM t", "a.k = c.k AND a.salt = c.branch");
  expect(hotKeys.filter(({ values }) => values[0] === 7n)).toMatchObject([{ variants: 8, rows: 50_000 }]);
});
