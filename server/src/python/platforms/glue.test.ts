import { expect, test } from "vitest";
import { workspace } from "../../testing/workspace";
import { evaluated, sidesIn } from "../testing";

const GLUE = `from awsglue.transforms import *
from awsglue.context import GlueContext
from awsglue.dynamicframe import DynamicFrame, DynamicFrameCollection
glue = GlueContext(sc)
read = glue.create_dynamic_frame.from_catalog
`;

/** 1,000 daily snapshots of 100,000 rows. */
const snapshots = {
  rows: "100M",
  bytes: "5GB",
  partitionedBy: ["day"],
  columns: {
    id: { type: "bigint", distinct: 100_000, nulls: 0, hot: [] },
    name: { type: "string", avgLength: 40 },
    day: { type: "string", distinct: 1000, nulls: 0, avgLength: 8 },
  },
};

async function leftOf(frame, key = "id") {
  const { predictions } = await workspace({
    "joinlens.yaml": { version: 1, tables: { "raw.a": snapshots, "raw.b": snapshots } },
    "job.py": `${GLUE}x = read("raw", "a")\n${frame}.toDF().join(spark.table("raw.b").selectExpr("id AS ${key}"), "${key}").write.save("o")`,
  });
  return predictions("job.py")[0];
}

test.each([
  [`read(database="raw", table_name="a", push_down_predicate="day = '20240628'")`, 100_000],
  [`read("raw", "a", "", "context", "day in ('20240627', '20240628')")`, 200_000],
  [`read("raw", "a", additional_options={"catalogPartitionPredicate": "day='20240628'"})`, 100_000],
  [`glue.create_dynamic_frame_from_catalog(name_space="raw", table_name="a", push_down_predicate="")`, 100_000_000],
])("a predicate picks partitions: %s", async (frame, rows) => {
  expect((await leftOf(frame)).left.rows.likely).toBeCloseTo(rows, -1);
});

test.each([
  ['ApplyMapping.apply(frame=x, mappings=[("id", "long", "key", "long"), ("name", "string", "n", "string")])', "key"],
  ['x.apply_mapping([("id", "key", "long")])', "key"],
  ['RenameField.apply(frame=x, old_name="id", new_name="key")', "key"],
  ['x.rename_field("id", "key")', "key"],
  ['SelectFields.apply(x, ["id"])', "id"],
  ['DropFields.apply(frame=x, paths=["name"])', "id"],
  ['x.resolveChoice(specs=[("id", "cast:long")])', "id"],
  ['DropNullFields.apply(frame=ResolveChoice.apply(x, choice="make_struct"))', "id"],
  ['SelectFromCollection.apply(dfc=DynamicFrameCollection({"only": x}, glue), key="only")', "id"],
])("a transform keeps the rows and the key's values: %s", async (frame, key) => {
  const { left, outputRows } = await leftOf(frame, key);
  expect(left.rows.likely).toBe(100_000_000);
  // Each of 100,000 ids has 1,000 rows on each side.
  expect(outputRows.likely / 1e11).toBeCloseTo(1, 1);
});

test.each([
  "Map.apply(frame=x, f=lambda row: row)",
  "x.apply_mapping(mappings)",
  'x.apply_mapping([("id", "long", "nested.id", "long")])',
  'x.resolveChoice(specs=[("id", "make_cols")])',
])("any other is an unknown step: %s", async (frame) => {
  expect((await leftOf(frame)).left.rows.known).toBe(false);
});

test.each(["library.clean(x)", "(x if flag else x.drop_fields(['name']))"])("%s keeps its table", async (frame) => {
  const code = `${GLUE}x = read("raw", "a")\n${frame}.toDF().join(spark.table("b"), "id")`;
  expect(await sidesIn(code)).toEqual(["raw.a | b"]);
});

test("a format's options are kept under Spark's names", async () => {
  const { joins } =
    await evaluated(`${GLUE}x = glue.create_dynamic_frame.from_options("s3", {"paths": ["s3://a"]}, "csv", {"withHeader": True, "separator": ";"})
x.toDF().join(spark.table("b"), "id")`);
  expect(joins[0].plan.left.reader.options).toEqual({ header: "true", sep: ";" });
});
