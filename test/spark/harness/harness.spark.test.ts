import { describe, expect, test } from "vitest";
import { callSpark, SPARK_VERSIONS, type SparkJoin } from ".";

describe.each(SPARK_VERSIONS)("the harness on Spark %s", (version) => {
  const joinsOf = (language: string, source: string) =>
    callSpark<SparkJoin[][]>(version, new URL("probe.py", import.meta.url), "joins_of", { language, source });

  test("reads each action's joins under the settings then in force", async () => {
    const [first, second] = await joinsOf(
      "python",
      `from pyspark.sql import SparkSession
spark = SparkSession.builder.getOrCreate()
spark.range(100).join(spark.range(10), "id", "left").write.mode("overwrite").parquet("out")
spark.conf.set("spark.sql.autoBroadcastJoinThreshold", -1)
spark.conf.set("spark.sql.shuffle.partitions", 200)
spark.range(100).selectExpr("17L + id div 100 AS id").join(spark.range(10), "id", "full").count()
spark.stop()`,
    );
    expect(first).toMatchObject([{ strategy: "BroadcastHashJoin", type: "left_outer", buildSide: "right" }]);
    expect(second).toMatchObject([{ strategy: "SortMergeJoin", type: "full_outer", buildSide: null }]);
    expect(second?.[0]?.left.partitionRows?.[58]).toBe(100);
  });

  test("runs a SQL script, free of the settings of earlier calls", async () => {
    const joins = await joinsOf(
      "sql",
      `CREATE TEMP VIEW a AS SELECT id, ';' AS s FROM range(9); -- it's a view;
       SELECT * FROM a SEMI JOIN range(3) USING (id);`,
    );
    expect(joins).toMatchObject([[{ strategy: "BroadcastHashJoin", type: "left_semi" }]]);
  });

  test("passes a job's error on", async () => {
    await expect(joinsOf("python", "spark.table('missing')")).rejects.toThrow("TABLE_OR_VIEW_NOT_FOUND");
  });
});

test("a call that hangs fails with its stack, and the next call gets a new Spark", async () => {
  const [version] = SPARK_VERSIONS;
  const run = (source: string, seconds?: number) =>
    callSpark(version, new URL("probe.py", import.meta.url), "joins_of", { language: "python", source }, seconds);
  await expect(run("import threading\nthreading.Event().wait()", 2)).rejects.toThrow(/Timeout.* in joins_of/s);
  expect(await run("spark.range(1).count()")).toEqual([[]]);
});
