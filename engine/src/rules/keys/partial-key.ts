import { code, formatCount, listOf, phrase } from "../../base";
import { findPartialKey, likely } from "../../detectors";
import { simulateFix } from "../../fixes";

import type { Rule } from "../rule";

export const partialKey: Rule = {
  id: "partial-key",
  severity: "warning",
  summary: "A join uses only part of a table's declared key, so rows meet the wrong partners.",
  explanation: `Fires when the join's keys are some, but not all, of the columns of a declared \`primaryKey\`, and neither side
is unique on them. A column counts as used when a filter pins it or the condition tests it, as for the validity range of
a slowly changing dimension.

A parent joined to its children is not reported, since the parent is unique. Nor is a semi or anti join.`,
  example: {
    language: "python",
    source: `orders = spark.table("shop.orders")
prices = spark.table("shop.prices")
orders.join(prices, "sku", "left").write.saveAsTable("shop.priced")`,
    config: `tables:
  shop.orders:
    rows: 600M
    bytes: 30GB
    primaryKey: [order_id]
    columns: { order_id: bigint, sku: { type: bigint, distinct: 5000 }, country: { type: string, distinct: 20 } }
  shop.prices:
    rows: 100k
    bytes: 2MB
    primaryKey: [sku, country]
    columns: { sku: { type: bigint, distinct: 5000 }, country: { type: string, distinct: 20 }, price: double }`,
    mended: { fix: "add-key-columns" },
  },
  fixes: ["add-key-columns"],
  checkJoin(prediction, catalog) {
    const partial = findPartialKey(prediction, catalog);
    if (!partial) return undefined;
    const { side, table, used, lacking } = partial;
    const [rows, distinct] = [likely(prediction[side].rows), likely(prediction[side].distinctKeys)];
    const matches = rows && distinct && rows >= 1.5 * distinct ? `About ${formatCount(rows / distinct)}` : "Several";
    return {
      message: phrase`${matches} rows of ${code(table.key)} match each ${listOf(used.map(code))}: the join leaves out ${listOf(lacking.map(code))}, the rest of that table's key.`,
      weight: likely(prediction.outputRows),
      fixes: () => [simulateFix("add-key-columns", prediction, catalog)],
    };
  },
};
