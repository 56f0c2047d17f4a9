import { beforeAll, describe, expect, test } from "vitest";
import { measuringCell } from "../../../server/src/stats/script/measuring-cell";
import { tablesToMeasure } from "../../../server/src/stats/script/tables-to-measure";
import { imported } from "../../../server/src/stats/testing";
import { workspace } from "../../../server/src/testing/workspace";
import { callSpark, SPARK_VERSIONS } from "../harness";

const CONF = {
  "spark.sql.shuffle.partitions": "16",
  "spark.sql.files.maxPartitionBytes": "2MB",
  "spark.sql.adaptive.coalescePartitions.enabled": "false",
  "spark.sql.adaptive.advisoryPartitionSizeInBytes": "64KB",
  "spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes": "64KB",
  "spark.sql.adaptive.skewJoin.skewedPartitionFactor": "2",
};

const CUSTOMERS = "orders JOIN customers USING (customer)";
const OUTER = "orders LEFT JOIN customers USING (customer)";
const IN_RANGE = "o.customer = v.customer AND o.second >= v.since AND o.second < v.until";
const RANKED = "SELECT *, row_number() OVER (PARTITION BY customer ORDER BY order_id) AS n FROM orders";

/** Some rows, and the keys that they are brought together by. */
const KEYS: Record<string, [from: string, keys: string]> = {
  "a dimension's hot value": ["orders JOIN stores USING (store)", "country"],
  "the even column of a hot key's row": [CUSTOMERS, "segment"],
  "the unique column of a hot key's row": [CUSTOMERS, "name"],
  "the likeliest value of a hot key's row": [CUSTOMERS, "tier"],
  "two columns of a hot key's row": [CUSTOMERS, "name, tier"],
  "a key and the columns that it decides": [CUSTOMERS, "customer, name, tier, segment"],
  "a chain of joins": [`${CUSTOMERS} JOIN regions USING (region)`, "zone"],
  "keys that follow Zipf's law": ["orders JOIN products USING (product)", "brand"],
  "an outer join's NULL": ["orders o LEFT JOIN customers c ON o.coupon = c.customer", "name, tier"],
  "a NULL that is filled": [OUTER, "coalesce(segment, 'none')"],
  "a range join": [`orders o JOIN versions v ON ${IN_RANGE}`, "o.customer"],
  "a composite key with the partition column": ["orders", "customer, day"],
  "the partition column": ["orders", "day"],
  "a hot value that no join reads": ["orders", "till"],
  "a cast": ["orders", "string(customer)"],
  "a choice": ["orders", "CASE WHEN customer IN (7, -1) THEN 0 ELSE customer END"],
  "a window beneath": [`(${RANKED})`, "customer, day"],
  "a rank": [`(${RANKED})`, "n"],
  "the first ranks": [`(${RANKED}) WHERE n <= 3`, "n"],
  "the later ranks": [`(${RANKED}) WHERE n > 10`, "customer"],
  "an aggregate beneath": ["(SELECT customer, second FROM orders GROUP BY customer, second)", "customer"],
  "an explode": ["orders LATERAL VIEW explode(array(1, 2, 3)) AS copy", "customer"],
};
/** Customer 7 is in the 30% of the staff, where JoinLens must take the likelier value. */
const UNLIKELY: [from: string, keys: string] = [CUSTOMERS, "staff"];

const windowBy = ([from, keys]) => `SELECT count(*) OVER (PARTITION BY ${keys}) FROM ${from}`;
/** Its one window holds a row for each group. */
const allGroups = ([from, keys]) => `SELECT count(*) OVER () FROM (SELECT 1 FROM ${from} GROUP BY ${keys})`;
const realGroups = ([from, keys]) =>
  `SELECT max(size), count(*) FROM (SELECT count(*) AS size FROM ${from} GROUP BY ${keys})`;

/** Without the rest of its condition, a join gives the pairs that it compares. */
const pairsBy = (hint: string, condition: string) =>
  `SELECT max(pairs), sum(carried) FROM (SELECT count(*) AS pairs, sum(order_id + second + since + until) AS carried
   FROM (SELECT /*+ ${hint}(v) */ *, spark_partition_id() AS task FROM orders o JOIN versions v ON ${condition}) GROUP BY task)`;
const HINTS = ["MERGE", "SHUFFLE_HASH"];

/** The keys of aggregates, whose tasks each drop their own repeats before the shuffle. */
const SHRUNK = ["product", "customer", "store, day"].map((keys): [string, string] => ["orders", keys]);
const realWritten = ([from, keys]) =>
  `SELECT count(*) FROM (SELECT DISTINCT ${keys}, task FROM (SELECT *, spark_partition_id() AS task FROM ${from}))`;

const CASES = [...Object.values(KEYS), UNLIKELY, ...SHRUNK];

function expectNear(predicted: number, real: number, factor = 1.25) {
  expect(predicted / real, `${predicted} for ${real}`).toSatisfy((ratio) => ratio < factor && ratio > 1 / factor);
}

describe.each(SPARK_VERSIONS)("the keys of steps on Spark %s", (version) => {
  let [whole, drawn] = ["", ""];
  let rows: Record<string, number[]>;

  async function predicted(sql: string) {
    const { report } = await workspace({ "joinlens.yaml": imported(whole).text, "job.sql": sql });
    return report("job.sql").analysis.simulations[0];
  }

  beforeAll(async () => {
    const { report } = await workspace({ "job.sql": [...CASES.map(windowBy), pairsBy("MERGE", IN_RANGE)].join(";\n") });
    const cell = measuringCell(tablesToMeasure([report("job.sql").analysis]).tables);
    const cells = [cell, cell.replace(/(?<=^MAX_GROUPED_VALUES = )\S+/m, "60_000")];
    const queries = [
      ...CASES.map(realGroups),
      ...SHRUNK.map(realWritten),
      ...HINTS.map((hint) => pairsBy(hint, "o.customer = v.customer")),
    ];
    const module = new URL("shop_tables.py", import.meta.url);
    const answer = await callSpark(version, module, "measure_and_query", { conf: CONF, cells, queries });
    [whole, drawn] = answer.printed;
    rows = answer.rows;
  });

  test.each(Object.keys(KEYS))("the largest group and the number of groups after %s", async (name) => {
    const [largest, count] = rows[realGroups(KEYS[name])];
    expectNear((await predicted(windowBy(KEYS[name]))).steps.at(-1).largestGroup, largest);
    expectNear((await predicted(allGroups(KEYS[name]))).steps.at(-1).largestGroup, count);
  });

  test.each(SHRUNK)("the rows that an aggregate of %s by %s shuffles", async (from, keys) => {
    const { stage } = (await predicted(`SELECT count(*) FROM ${from} GROUP BY ${keys}`)).steps[0];
    expectNear(stage.rows.likely, rows[realWritten([from, keys])][0]);
  });

  test("the range holds the truth where a hot key's row has an unlikely value", async () => {
    const [largest] = rows[realGroups(UNLIKELY)];
    const { low, likely, high } = (await predicted(windowBy(UNLIKELY))).steps.at(-1).stage.tasks.largest.rows;
    expect([low <= largest, largest < likely * 0.8, likely <= high]).toEqual([true, true, true]);
  });

  test.each(HINTS)("the pairs of a split %s join's task", async (hint) => {
    const [{ tasksAfter, adaptive }] = (await predicted(pairsBy(hint, IN_RANGE))).joins;
    expect(adaptive.skewSplit).toBe(true);
    expectNear(tasksAfter.mostPairs.pairs, rows[pairsBy(hint, "o.customer = v.customer")][0], 1.5);
  });

  test("a large table's steps are measured in a draw, and its joins in every row", () => {
    const columnsOf = (printed: string) => {
      const { columns } = imported(printed).tables.find(({ key }) => key === "orders");
      return Object.fromEntries(columns.map((column) => [column.name, column]));
    };
    const [exact, rough] = [columnsOf(whole), columnsOf(drawn)];
    expect(rough.customer).toEqual(exact.customer);
    expectNear(rough.second.distinct, 1000, 1.15);
    expect(exact.till.hot[0]).toEqual({ value: 0n, portion: { share: 7 / 16 } });
    expect(rough.till.hot[0]).toEqual({ value: 0n, portion: { share: expect.closeTo(7 / 16, 1) } });
    expect(rough.till.hot[0].portion.share).not.toBe(7 / 16);
  });
});
