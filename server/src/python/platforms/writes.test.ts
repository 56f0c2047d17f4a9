import { describe, expect, test } from "vitest";
import { workspace } from "../../testing/workspace";
import { evaluated, SPARK } from "../testing";

describe("a platform's write tells the table's rows", () => {
  const tables = { "raw.a": { rows: 5000, bytes: "1MB", columns: { k: "bigint" } } };
  const reader = (read) => `${SPARK}${read}.join(spark.table("raw.a"), "k").write.save("o")`;

  test.each([
    [
      "Foundry",
      'from transforms.api import *\n@transform_df(Output("/made"))\ndef f(ctx): return ctx.spark_session.table("raw.a")',
      'spark.read.parquet("/made")',
    ],
    [
      "Kedro",
      'from kedro.pipeline import node\ndef same(df): return df\nnode(same, "raw", "made")',
      'spark.read.parquet("data/made")',
    ],
    ["Dagster", 'from dagster import asset\n@asset\ndef made(): return spark.table("raw.a")', 'spark.table("s.made")'],
  ])("%s", async (_, writer, read) => {
    const { report, predictions } = await workspace({
      "joinlens.yaml": { version: 1, tables, variables: { "asset.made": "s.made" } },
      "conf/base/catalog.yml": `raw: { type: spark.SparkHiveDataset, database: raw, table: a }
made: { type: spark.SparkDataset, filepath: data/made }`,
      "writer.py": SPARK + writer,
      "reader.py": reader(read),
    });
    report("writer.py");
    expect(predictions("reader.py")[0].left.rows.likely).toBe(5000);
  });
});

test.each([
  `sink = glueContext.getSink(path="s3://elsewhere", connection_type="s3")
sink.setCatalogInfo(catalogDatabase="s", catalogTableName="made")
sink.writeFrame(frame)`,
  'glueContext.write_dynamic_frame.from_catalog(frame=frame, database="s", table_name="made")',
])("Glue adds to a table, whose rows are then more than the job's: %s", async (write) => {
  const { program } = await evaluated(
    `${SPARK}frame = glueContext.create_dynamic_frame.from_catalog("raw", "a")\n${write}`,
  );
  expect(program.written.map(({ name, queries }) => [name, queries])).toContainEqual(["s.made", "unknown"]);
});
