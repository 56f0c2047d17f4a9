import { expect, test } from "vitest";
import { workspace } from "../../../server/src/testing/workspace";
import { TABLES } from "./testing";

async function fatesOf(code: string, conf = {}): Promise<string[]> {
  const source = `from pyspark.sql import functions as F\nbig, mid = spark.table("big"), spark.table("mid")\n${code}.collect()`;
  const { report } = await workspace({ "joinlens.yaml": { spark: { conf }, tables: TABLES }, "job.py": source });
  return report("job.py").analysis.simulations.flatMap(({ hints }) =>
    hints.map(({ kind, side }) => `${kind} ${side ?? ""}`.trim()),
  );
}

test.each([
  ["F.broadcast(mid).where('w > 1').groupBy('k').count().limit(9).cache()", ["reached right"]],
  ["F.broadcast(mid).subtract(mid.limit(1))", ["reached right"]],
  ["mid.subtract(F.broadcast(mid.limit(1)))", ["lost right"]],
  ["F.broadcast(mid).union(mid)", ["lost right"]],
  ["F.broadcast(mid).localCheckpoint()", ["lost right"]],
  ["F.broadcast(mid).hint('merge')", ["reached right", "overridden right"]],
  ["mid.hint('skew')", ["unknown-name right"]],
  ["spark.sql('WITH c AS (SELECT /*+ BROADCAST(mid) */ * FROM mid) SELECT * FROM c')", ["lost right"]],
  ["spark.sql('WITH c AS (SELECT * FROM mid) SELECT /*+ BROADCAST(c) */ * FROM c')", ["reached right"]],
  ["F.broadcast(mid).join(big.select('k'), 'k')", ["reached left"]],
])("the hint in big.join(%s)", async (side, expected) => {
  expect(await fatesOf(`big.join(${side}, "k")`)).toEqual(expected);
});

test("a hint after the join reaches none", async () => {
  expect(await fatesOf('big.join(mid, "k").hint("broadcast")')).toEqual(["no-join"]);
});

test("a hint inside IN reaches its join, and one outside does not", async () => {
  expect(await fatesOf('big.where("k IN (SELECT /*+ BROADCAST(mid) */ k FROM mid)")')).toEqual(["reached right"]);
  expect(await fatesOf('F.broadcast(big).where("k IN (SELECT k FROM mid)")')).toEqual(["no-join"]);
});

test("hints can be switched off", async () => {
  expect(await fatesOf('big.join(mid.hint("merge"), "k")', { "spark.sql.optimizer.disableHints": true })).toEqual([
    "disabled right",
  ]);
});
