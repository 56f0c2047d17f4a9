import { formatCount, formatRows, formatTimes, type Phrase, phrase } from "../../base";
import { explosionOf, likely } from "../../detectors";
import type { JoinPrediction } from "../../runtime";
import { isHashedText, sameValue } from "../../spark";
import type { Rule } from "../rule";
import { keysOf, nameOf, valueText } from "../wording";

/** A key that is hot on both sides, where it makes most of the output. Otherwise the duplicates of the smaller side. */
function cause(prediction: JoinPrediction, output: number): Phrase {
  const { left, right } = prediction;
  for (const key of left.hotKeys) {
    const [value] = key.values;
    const twin = right.hotKeys.find(({ values }) =>
      values.every((other, index) => sameValue(other, key.values[index])),
    );
    if (!twin || value === undefined || key.rows * twin.rows < output / 2) continue;
    return phrase`${isHashedText(value) ? "" : "the key "}${valueText(value)} has ${formatRows(key.rows)} in ${nameOf(prediction, "left")} and ${formatCount(twin.rows)} in ${nameOf(prediction, "right")}`;
  }
  const side = (likely(left.rows) ?? 0) < (likely(right.rows) ?? 0) ? "left" : "right";
  const [rows, distinct] = [likely(prediction[side].rows), likely(prediction[side].distinctKeys)];
  if (!rows || !distinct || rows < 2 * distinct) return phrase`both sides repeat values of ${keysOf(prediction, side)}`;
  return phrase`${nameOf(prediction, side)} has about ${formatRows(rows / distinct)} for each ${keysOf(prediction, side)}`;
}

export const rowExplosion: Rule = {
  id: "row-explosion",
  severity: "warning",
  summary: "Duplicate keys on both sides multiply the rows.",
  explanation: `Each key gives its rows on the left times its rows on the right. Fires when the output is at least 5 times the
larger input, and 10 million rows or more. One key that is hot on both sides is enough, however even the rest are.

Most often a side was meant to be unique: reduce it to one row for each key first, or use a semi join where only the
presence of a match counts. A join with a further condition between its sides, such as a date range, is not reported,
since what that condition leaves cannot be told. Nor is one whose output rests on a filter whose share is not known.`,
  example: {
    language: "sql",
    source: `SELECT o.order_id, p.price
FROM shop.orders o
JOIN shop.prices p ON o.sku = p.sku`,
    config: `tables:
  shop.orders:
    rows: 600M
    bytes: 30GB
    columns: { order_id: bigint, sku: { type: bigint, distinct: 1000 } }
  shop.prices:
    rows: 50k
    bytes: 1MB
    columns: { sku: { type: bigint, distinct: 1000 }, price: double }`,
    mended: {
      source: `SELECT o.order_id, p.price
FROM shop.orders o
JOIN (SELECT sku, max(price) AS price FROM shop.prices GROUP BY sku) p ON o.sku = p.sku`,
    },
  },
  fixes: [],
  checkJoin(prediction) {
    const explosion = explosionOf(prediction);
    if (!explosion?.isSure) return undefined;
    const { rows: output, larger } = explosion;
    return {
      message: phrase`${formatRows(output)} come out, ${formatTimes(output / larger)} the larger input: ${cause(prediction, output)}.`,
      weight: output,
    };
  },
};
