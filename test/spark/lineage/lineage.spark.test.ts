import { beforeAll, describe, expect, test } from "vitest";
import { measuringCell } from "../../../server/src/stats/script/measuring-cell";
import { tablesToMeasure } from "../../../server/src/stats/script/tables-to-measure";
import { imported } from "../../../server/src/stats/testing";
import { workspace } from "../../../server/src/testing/workspace";
import { callSpark, SPARK_VERSIONS } from "../harness";

const CONF = { "spark.sql.shuffle.partitions": "4" };

/** Each table is written by a file of its own, and another file brings its rows together by the key. */
const TABLES: Record<string, [definition: string, key: string]> = {
  copied: ["AS SELECT * FROM orders", "customer"],
  done: ["AS SELECT order_id, customer AS buyer, store FROM orders WHERE state = 'done'", "buyer"],
  recent: ["AS SELECT customer, amount FROM orders WHERE day >= date'2024-06-04'", "customer"],
  codes: ["AS SELECT store, state FROM orders", "state"],
  receipts: ["AS SELECT receipt, store FROM orders", "store"],
  totals: ["AS SELECT customer, sum(amount) AS total FROM orders GROUP BY customer", "customer"],
  located: ["AS SELECT order_id, buyer, country FROM done JOIN stores USING (store)", "country"],
  named: ["AS SELECT order_id, name, segment FROM located JOIN customers ON buyer = customer", "name"],
  daily: ["PARTITIONED BY (day) AS SELECT order_id, customer, day FROM orders", "day"],
  both: ["AS SELECT customer FROM recent UNION ALL SELECT buyer FROM done", "customer"],
};

const entries = Object.entries(TABLES);
const statementOf = (table: string) => `CREATE TABLE ${table} USING parquet ${TABLES[table][0]}`;
const FILES = Object.fromEntries(
  entries.flatMap(([table, [, key]]) => [
    [`write/${table}.sql`, statementOf(table)],
    [`read/${table}.sql`, `SELECT count(*) OVER (PARTITION BY ${key}) FROM ${table}`],
  ]),
);

function expectNear(predicted: number, real: number, factor: number) {
  expect.soft(predicted / real, `${predicted} for ${real}`).toSatisfy((ratio) => ratio < factor && ratio > 1 / factor);
}

describe.each(SPARK_VERSIONS)("a pipeline that has not run, on Spark %s", (version) => {
  let measured: string[];
  let real: Record<string, { rows: number; keys: number; largest: number; bytes: number }>;
  let space: Awaited<ReturnType<typeof workspace>>;

  beforeAll(async () => {
    space = await workspace(FILES);
    const { tables } = tablesToMeasure(entries.map(([table]) => space.report(`read/${table}.sql`).analysis));
    const answer = await callSpark(version, new URL("written_tables.py", import.meta.url), "run_pipeline", {
      conf: CONF,
      cell: measuringCell(tables),
      statements: entries.map(([table]) => statementOf(table)),
      keys: Object.fromEntries(entries.map(([table, [, key]]) => [table, key])),
    });
    const config = imported(answer.printed);
    space.write("joinlens.yaml", config.text);
    measured = config.tables.map(({ key }) => key);
    real = answer.tables;
  });

  test("the cell measures only the sources", () => {
    expect(measured.toSorted()).toEqual(["customers", "orders", "stores"]);
  });

  test.each(Object.keys(TABLES))("the rows, the keys and the size of %s", (table) => {
    const { catalog, simulations } = space.report(`read/${table}.sql`).analysis;
    const { rows, bytes, columns } = catalog.stats(table);
    expectNear(rows, real[table].rows, 1.1);
    expectNear(columns.find(({ name }) => name === TABLES[table][1]).distinct, real[table].keys, 1.25);
    expectNear(simulations[0].steps[0].largestGroup, real[table].largest, 1.25);
    // A choice of strategy that this error could change is left open.
    expectNear(Number(bytes), real[table].bytes, 1.5);
  });
});
