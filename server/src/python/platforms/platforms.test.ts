import { expect, test } from "vitest";
import { AB, evaluated, SPARK, sidesIn } from "../testing";

const GLUE = `from awsglue.transforms import *
from awsglue.context import GlueContext
glue = GlueContext(sc)
x = glue.create_dynamic_frame.from_catalog(database="db", table_name="a")
y = glue.create_dynamic_frame_from_options("s3", {"paths": ["s3://b"]}, format="json")
`;

test.each([
  'x.toDF().join(y.toDF(), "k")',
  'ApplyMapping.apply(frame=x, mappings=m).toDF().join(y.drop_fields(["v"]).toDF(), "k")',
  'Join.apply(x, y, "k", "k")',
  'x.join(paths1=["k"], paths2=["k"], frame2=y)',
])("Glue: %s", async (code) => {
  expect(await sidesIn(GLUE + code)).toEqual(["db.a | s3://b"]);
});

test("Glue's own join cannot be rewritten as a DataFrame's", async () => {
  const { joins } = await evaluated(`${GLUE}x.join(["k"], ["k"], y)`);
  expect(joins[0].site.syntax.direct).toBe(false);
});

test.each([
  '@transform_df(Output("/o"), x=Input("/a"), y=Input("/b"))\ndef f(y, x): return x.join(y, "k")',
  '@incremental()\n@transform(o=Output("/o"), x=Input("/a"), y=Input("/b"))\ndef f(ctx, o, x, y): o.write_dataframe(x.dataframe().join(y.dataframe(), "k"))',
])("Foundry: %s", async (code) => {
  const { joins, program } = await evaluated(`from transforms.api import *\n${code}`);
  expect(joins.map(({ sides }) => sides)).toEqual(["/a | /b"]);
  expect(program.roots.map(({ action }) => action)).toEqual(["write"]);
});

test("a Foundry workbook, which imports nothing", async () => {
  const code =
    '@transform_pandas(Output(rid="o"), x=Input(rid="ri.a"), y=Input(rid="ri.b"))\ndef f(x, y): return x.join(y, "k")';
  expect(await sidesIn(code)).toEqual(["ri.a | ri.b"]);
});

test.each(["import dlt", "from pyspark import pipelines as dlt"])(
  "a pipeline's view is inlined, and its table read: %s",
  async (line) => {
    const code = `${line}
@dlt.table(name="out")
@dlt.expect("ok", "k > 0")
def f(): return dlt.read("v").join(spark.read.table("LIVE.t"), "k")
@dlt.view
def v(): return spark.table("a")
@dlt.table
def t(): return spark.table("b")`;
    expect(await sidesIn(code)).toEqual(["a | t"]);
  },
);

test.each([
  [".whenMatchedUpdateAll().whenNotMatchedInsertAll().execute()", ["inner", "full_outer"]],
  [".whenNotMatchedInsertAll().execute()", ["left_anti"]],
  [".whenMatchedDelete()", ["inner", "right_outer"]],
])("Delta's merge%s", async (clauses, types) => {
  const merge = 'DeltaTable.forName(spark, "t").alias("t").merge(a.alias("s"), "t.k = s.k")';
  const { joins } = await evaluated(`${AB}from delta.tables import *\n${merge}${clauses}`);
  expect(joins.map(({ type, sides }) => [type, sides])).toEqual(types.map((type) => [type, "a | t"]));
});

test("a merge into a table that is passed in", async () => {
  const code = 'def f(t, s): t.alias("t").merge(s.alias("s"), on).whenNotMatchedInsertAll().execute()';
  expect(await sidesIn(SPARK + code)).toEqual(["?s | ?t"]);
});

test("a stream is marked, and foreachBatch gets its rows", async () => {
  const code = 'spark.readStream.table("s").writeStream.foreachBatch(lambda rows, _: rows.join(b, "k")).start()';
  const { joins, operators } = await evaluated(AB + code);
  expect(joins.map(({ sides }) => sides)).toEqual(["s | b"]);
  expect(operators.find(({ table }) => table === "s").streaming).toBe(true);
});

test("Python and SQL cells share views and results", async () => {
  const cells = [
    '# Databricks notebook source\nspark.table("a").createOrReplaceTempView("v")',
    "# MAGIC %sql\n# MAGIC SELECT * FROM v JOIN b USING (k)",
    '_sqldf.join(spark.table("c"), "k")',
  ];
  expect(await sidesIn(cells.join("\n\n# COMMAND ----------\n\n"))).toEqual(["a | b", "a+b | c"]);
});

const QUERY = '"SELECT * FROM a JOIN b USING (k)"';

test.each([
  `from databricks.sdk import WorkspaceClient\nWorkspaceClient().statement_execution.execute_statement(statement=${QUERY}, warehouse_id=w)`,
  `from databricks import sql\nwith sql.connect(host) as c, c.cursor() as cursor:\n  cursor.execute(${QUERY})`,
])("a Databricks SQL warehouse: %s", async (code) => {
  expect(await sidesIn(code)).toEqual(["a | b"]);
});

test.each([
  `from databricks import sql\nimport psycopg2\ncursor.execute(${QUERY})`,
  `import boto3\nboto3.client("redshift-data").execute_statement(${QUERY})`,
])("another engine's statement: %s", async (code) => {
  expect(await sidesIn(code)).toEqual([]);
});

test("Glue's job arguments name the unknown parts of a table", async () => {
  const code = `${SPARK}from awsglue.utils import getResolvedOptions
def argument(key, default=""):
    return getResolvedOptions(sys.argv, [key])[key] if f"--{key}" in sys.argv else default
spark.table(argument("database") + ".a").join(spark.table("b"), "k")`;
  expect(await sidesIn(code)).toEqual(["${database}.a | b"]);
});

test("a file that is shipped to the executors keeps its name", async () => {
  const code = `${AB}from pyspark import SparkFiles\na.join(spark.read.csv(SparkFiles.get("codes.csv")), "k")`;
  expect(await sidesIn(code)).toEqual(["a | codes.csv"]);
});

test.each([
  'from databricks.connect import DatabricksSession\ns = DatabricksSession.builder.getOrCreate()\ns.table("a").join(s.table("b"), "k")',
  '# Databricks notebook source\ntable("a").join(sql("SELECT * FROM b"), "k")',
  `${AB}from delta.tables import DeltaTable\nDeltaTable.createIfNotExists(spark).tableName("a").location("/a").addColumn("k", "int").execute().toDF().join(b, "k")`,
  'from transforms.api import transform, Input\n@transform.spark.using(x=Input("a"), y=Input("b"))\ndef compute(x, y):\n  x.dataframe().join(y.dataframe(), "k")',
])("a platform's own way to read: %s", async (code) => {
  expect(await sidesIn(code)).toEqual(["a | b"]);
});

test("a dbt Python model", async () => {
  const code = `${SPARK}def model(dbt, session):\n  return dbt.ref("a").join(dbt.source("raw", "b"), "k")`;
  expect(await sidesIn(code)).toEqual(["a | raw.b"]);
});

test("Glue's collections keep their table", async () => {
  const code = `${GLUE}parts = Relationalize.apply(frame=x, name="root")\nSelectFromCollection.apply(dfc=parts, key="root").toDF().join(y.toDF(), "k")`;
  expect(await sidesIn(code)).toEqual(["db.a | s3://b"]);
});

test.each([
  `import requests\nrequests.post(url, json={"warehouse_id": w, "statement": ${QUERY}})`,
  `import json\nsend(json.dumps({"statement": ${QUERY}, "warehouse_id": w}))`,
  `def run(api):\n  api.execute_statement(warehouse_id=w, statement=${QUERY})`,
])("a request to a Databricks SQL warehouse: %s", async (code) => {
  expect(await sidesIn(code)).toEqual(["a | b"]);
});
