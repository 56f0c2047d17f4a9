import { evaluate, operatorsOf } from "@joinlens/engine/logical";
import { expect, test } from "vitest";
import { evaluated } from "../../../server/src/python/testing";
import { PRELUDE, PYTHON, SQL } from "./cases";
import recorded from "./recorded.json";

/** The constant with which each of the columns is compared. */
async function valuesOf(cases: string[], column: (each: string) => string) {
  const filters = cases.map((each) => `t.where(F.col("x") == ${column(each)}).join(u, "k").count()`);
  const source = `${PRELUDE}\nfrom pyspark.sql import functions as F\nt, u = spark.table("t"), spark.table("u")\n`;
  const values = [];
  for (const filter of filters) {
    const { program } = await evaluated(source + filter, { spark: { conf: { "spark.sql.ansi.enabled": false } } });
    values.push(evaluate(operatorsOf(program.roots[0].plan).find(({ kind }) => kind === "filter").condition.args[1]));
  }
  return Object.fromEntries(cases.map((each, index) => [each, values[index]]));
}

test("date functions give what Spark gave", async () => {
  expect(await valuesOf(SQL, (each) => `F.expr(${JSON.stringify(each)}).cast("string")`)).toEqual(recorded.sql);
});

test("Python's dates give what Python gave", async () => {
  expect(await valuesOf(PYTHON, (each) => `str(${each})`)).toEqual(recorded.python);
});
