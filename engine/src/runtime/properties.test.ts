// @module-tag slow
import fc from "fast-check";
import { expect, test } from "vitest";
import { predict } from "./testing";

const RUNS = {
  numRuns: Number(process.env.JOINLENS_FUZZ_RUNS ?? 80),
  seed: Number(process.env.JOINLENS_FUZZ_SEED ?? 1),
};

const column = fc
  .record({
    type: fc.constantFrom("int", "bigint", "string"),
    distinct: fc.option(fc.constantFrom(1, 3, 50, 900, 1e5, 1e9), { nil: undefined }),
    nulls: fc.constantFrom(undefined, 0, "10%", "30%"),
    hot: fc.option(fc.subarray([{ value: 1, share: "40%" }, { value: 2, share: "5%" }, { share: "20%" }]), {
      nil: undefined,
    }),
    dense: fc.boolean(),
  })
  .map(({ dense, ...stats }) => (dense && stats.type !== "string" ? { ...stats, min: 1, max: stats.distinct } : stats));

const table = fc.record({
  rows: fc.constantFrom(0, 1, 1000, 1e6, 1e9, 1e12),
  bytes: fc.constantFrom("1KB", "50MB", "80GB"),
  primaryKey: fc.constantFrom(undefined, undefined, ["k"], ["k", "v"]),
  columns: fc.record({ k: column, v: column, note: fc.constant({ type: "string", avgLength: 40 }) }),
});

const input = (name) =>
  fc.constantFrom(
    `SELECT k, v, note FROM ${name}`,
    `SELECT k, v, note FROM ${name} WHERE k <> 1 OR v IN (1, 2)`,
    `SELECT k, v, note FROM ${name} WHERE k > 2 AND note LIKE 'a%'`,
    `SELECT coalesce(k, v) AS k, int(rand() * 8) AS v, note FROM ${name}`,
    `SELECT k, explode(sequence(0, if(k = 1, 7, 0))) AS v, note FROM ${name}`,
    `SELECT k, v, max(note) AS note FROM ${name} GROUP BY CUBE (k, v)`,
    `SELECT k, v, note FROM ${name} UNION SELECT v, k, note FROM ${name}`,
    `SELECT /*+ REPARTITION(300, k) */ k, v, note FROM ${name}`,
    `SELECT k, v, note FROM ${name} LIMIT 5000`,
    `SELECT x.k, y.v, y.note FROM ${name} x FULL JOIN ${name} y ON x.v = y.k`,
  );

const job = fc.record({
  tables: fc.record({ one: table, two: table }),
  sides: fc.tuple(input("one"), input("two")),
  type: fc.constantFrom("INNER", "LEFT", "RIGHT", "FULL", "SEMI", "ANTI"),
  on: fc.constantFrom("a.k = b.k", "a.k <=> b.k", "a.k = b.k AND a.v = b.v", "a.k = b.k AND a.v < b.v", "a.v < b.k"),
  conf: fc.record({
    "spark.sql.shuffle.partitions": fc.constantFrom(1, 2, 7, 200, 2001),
    "spark.sql.autoBroadcastJoinThreshold": fc.constantFrom(-1, -1, "10MB"),
    "spark.sql.adaptive.enabled": fc.constantFrom(true, true, false),
    "spark.executor.memory": fc.constant("4g"),
  }),
});

const forAnyJoin = (check) =>
  fc.assert(
    fc.asyncProperty(job, async ({ tables, sides: [left, right], type, on, conf }) => {
      const { joins } = await predict(`SELECT * FROM (${left}) a ${type} JOIN (${right}) b ON ${on}`, { tables, conf });
      for (const join of joins) check(join);
    }),
    RUNS,
  );

const sumOf = (amounts) => amounts.reduce((a, b) => a + b, 0);
const rowsIn = ({ groups }) => sumOf(groups.map(({ count, rows }) => count * rows));
const expectSame = (a, b) => expect(Math.abs(a - b)).toBeLessThanOrEqual(1e-6 * Math.max(a, b, 1));

test("partitions sum to the rows", () =>
  forAnyJoin(({ left, right, tasksBefore, tasksAfter, adaptive }) => {
    for (const { shuffle, rows } of [left, right]) {
      const partitions = shuffle?.partitionRows();
      if (!partitions) continue;
      expect(partitions).toHaveLength(shuffle.partitions);
      expectSame(sumOf(partitions), rows.likely);
    }
    if (!tasksBefore) return;
    expectSame(rowsIn(tasksBefore), left.rows.likely + right.rows.likely);
    if (adaptive?.strategy === "SortMergeJoin" && !adaptive.skewSplit)
      expectSame(rowsIn(tasksAfter), rowsIn(tasksBefore));
  }));

test("every estimate is a finite range around its likely value, or names what it lacks", () =>
  forAnyJoin(({ left, right, outputRows, tasksBefore, tasksAfter }) => {
    const ofSides = [left, right].flatMap((side) => [
      side.rows,
      side.rowBytes,
      side.relationBytes,
      side.compressedBytes,
      side.distinctKeys,
      side.nullKeys,
    ]);
    const ofTasks = [tasksBefore, tasksAfter].flatMap((tasks) =>
      tasks ? [tasks.largest.rows, tasks.median.bytes] : [],
    );
    for (const estimate of [outputRows, ...ofSides, ...ofTasks]) {
      if (!estimate.known) expect(estimate.missing).not.toHaveLength(0);
      else
        expect(estimate).toSatisfy(
          ({ low, likely, high }) => low >= 0 && low <= likely && likely <= high && high <= 1e300,
        );
    }
  }));

test("a join's type bounds its rows", () =>
  forAnyJoin(({ type, left, right, outputRows }) => {
    if (!outputRows.known || !left.rows.known || !right.rows.known) return;
    const [a, b, out] = [left.rows.likely, right.rows.likely, outputRows.likely];
    const slack = 0.1 + 1e-6 * out;
    if (type === "left_outer" || type === "full_outer") expect(out + slack).toBeGreaterThanOrEqual(a);
    if (type === "right_outer" || type === "full_outer") expect(out + slack).toBeGreaterThanOrEqual(b);
    expect(out - slack).toBeLessThanOrEqual(type === "left_semi" || type === "left_anti" ? a : a * b + a + b);
  }));
