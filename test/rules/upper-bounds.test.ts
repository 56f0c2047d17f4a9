import { plainText } from "@joinlens/engine/base";
import { upperBoundOf, upperBoundOfStep } from "@joinlens/engine/detectors";
import { expect, test } from "vitest";
import { briefOf, verdictOf } from "../../server/src/present/verdict";
import { AQE_OFF, hot, isGrave, job, tables } from "./support";

const UNKNOWN = `.where("payload RLIKE 'a'")`;
const UNKNOWN_DIM = `.where("name RLIKE 'a'")`;
const NO_BLOOM = { ...AQE_OFF, "spark.sql.optimizer.runtime.bloomFilter.enabled": false };
const SKEWED = tables("large", { key: hot("40%"), conf: NO_BLOOM });

async function checked(result: string, config: object) {
  const { found, predictions, report, file } = await job(
    `from pyspark.sql import functions as F, Window
events, dim = spark.table("events"), spark.table("dim")
${result}.write.saveAsTable("out")`,
    config,
  );
  const joins = predictions(file);
  const steps = report(file).steps();
  const bounds = [...joins.map(upperBoundOf), ...steps.map(({ plans }) => upperBoundOfStep(plans[0].step))];
  return {
    joins,
    found,
    warnings: found.filter(isGrave).map(({ rule }) => rule),
    withheld: bounds.flatMap((bound) => (bound?.withheld ? plainText(bound.withheld, () => "") : [])),
  };
}

// `@` marks where the filter goes.
test.each([
  ["skewed-join", 'events@.join(dim, "k")', SKEWED, /^at most 400M rows \(.*\) go to one task/],
  [
    "null-key-skew",
    'events@.join(dim, "k", "left")',
    tables("large", { key: { nulls: "40%" }, conf: NO_BLOOM }),
    /400M rows/,
  ],
  ["skewed-shuffle", 'events@.repartition("k")', SKEWED, /^at most 400M rows/],
  ["single-task", "events@.repartition(1)", SKEWED, /^at most 1B rows/],
  ["missed-broadcast", 'events@.join(dim, "k")', tables("small"), /is shuffled to meet `dim`/],
  ["oversized-broadcast", 'events.join(F.broadcast(dim@), "k")', tables("medium"), /of `dim` is broadcast/],
  [
    "oversized-partitions",
    'events@.join(dim, "k")',
    tables("large", { conf: { ...NO_BLOOM, "spark.sql.shuffle.partitions": 20 } }),
    /spill to disk/,
  ],
  [
    "shuffle-hash-memory",
    'events.join(dim@.hint("shuffle_hash"), "k")',
    tables("large", { conf: { ...NO_BLOOM, "spark.sql.shuffle.partitions": 10 } }),
    /one task's hash table/,
  ],
  [
    "row-explosion",
    'events.join(dim@, "k")',
    tables("medium", {
      key: { distinct: 2e6 },
      dimKey: { distinct: 2e6 },
      dim: { primaryKey: undefined },
      conf: NO_BLOOM,
    }),
    /^at most 10B rows come out/,
  ],
])("%s does not rest on an unknown share", async (rule, code, config, says) => {
  expect(await checked(code.replace("@", ""), config)).toMatchObject({ warnings: [rule], withheld: [] });
  expect(await checked(code.replace("@", code.includes("dim@") ? UNKNOWN_DIM : UNKNOWN), config)).toMatchObject({
    warnings: [],
    withheld: [expect.stringMatching(says)],
  });
});

test.each([
  ["the other side is filtered", `events.join(dim${UNKNOWN_DIM}, "k")`, SKEWED, "skewed-join"],
  ["the hot key passes for sure", `events.where("k = 17 OR payload RLIKE 'a'").join(dim, "k")`, SKEWED, "skewed-join"],
  ["a union's other branch is enough", `events.union(events${UNKNOWN}).join(dim, "k")`, SKEWED, "skewed-join"],
  [
    "a left join keeps every row",
    `events.join(dim${UNKNOWN_DIM}, "k", "left").repartition(1)`,
    tables("large"),
    "single-task",
  ],
  [
    "the small side can only shrink",
    `events.join(dim${UNKNOWN_DIM}, "k", "left")`,
    tables("small"),
    "missed-broadcast",
  ],
  [
    "the filter only drops bad rows",
    `events.where("id > 0 AND payload <> ''").repartition("k")`,
    SKEWED,
    "skewed-shuffle",
  ],
  ["it needs no statistics", `events${UNKNOWN}.join(dim, events.k < dim.k)`, tables("large"), "nested-loop-join"],
])("a warning stays where %s", async (_, code, config, rule) => {
  expect((await checked(code, config)).warnings).toContain(rule);
});

test("a bound is carried through many later steps", async () => {
  const joins = '.join(F.broadcast(dim.select("k")), "k")'.repeat(15);
  const config = tables("tiny", { key: hot("40%") });
  expect(await checked(`events${UNKNOWN}${joins}.repartition("k")`, config)).toMatchObject({
    warnings: [],
    withheld: [expect.stringContaining("at most 400M rows")],
  });
});

test("its figures read as a bound, and firm ones do not", async () => {
  const [[bounded], [firm]] = await Promise.all(
    [UNKNOWN, ""].map(async (filter) => (await checked(`events${filter}.join(dim, "k")`, SKEWED)).joins),
  );
  expect(verdictOf(bounded)).toMatch(/^One task gets at most 40\dM rows/);
  expect(briefOf(bounded)).toMatch(/largest task at most 40\dM rows/);
  expect(verdictOf(firm) + briefOf(firm)).not.toContain("at most");
});

test.each(["substring(payload, 1, 2) = 'ab'", "length(payload) IN (1, 2)"])(
  "%s does not rule out text that is known only by its hash",
  async (condition) => {
    const config = tables("large");
    config.tables.events.columns.payload = { type: "string", distinct: 1, nulls: 0, hot: [{ hash: 5, share: "100%" }] };
    const [join] = (await checked(`events.where("${condition}").join(dim, "k", "full")`, config)).joins;
    expect([join.left.rows.likely, upperBoundOf(join) !== undefined]).toEqual([1e9, true]);
  },
);

test("a join's firm side does not make a later window's straggler sure, and one hint speaks for both", async () => {
  const window = '.withColumn("n", F.lag("name").over(Window.partitionBy("k").orderBy("id")))';
  expect(await checked(`events${UNKNOWN}.join(dim, "k")${window}`, SKEWED)).toMatchObject({
    warnings: [],
    withheld: [expect.stringContaining("go to one task")],
  });
});

test.each([
  // US is the commonest value, with 80% of the rows.
  [[{ value: "US", share: "80%" }], 8e8, true],
  [[], 1e9 / 3, false],
])("an unknown value of a column with the hot values %j keeps %d rows", async (listed, rows, isBound) => {
  const config = structuredClone(SKEWED);
  config.tables.events.columns.country = { type: "string", distinct: 3, nulls: 0, hot: listed };
  const { joins, found } = await checked(
    'import os\nevents.where(F.col("country") == os.environ["C"]).join(dim, "k")',
    config,
  );
  expect(joins[0].left.rows.likely / rows).toBeCloseTo(1, 2);
  expect(upperBoundOf(joins[0])?.settledBy.map(({ name }) => name)).toEqual(isBound ? ["C"] : undefined);
  // Even the rarest value leaves a straggler, so the warning stays.
  expect(found.find(isGrave).message.startsWith("At most")).toBe(isBound);
});
