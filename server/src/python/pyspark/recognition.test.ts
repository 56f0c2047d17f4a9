import { describe, expect, test } from "vitest";
import { AB, evaluated, SPARK, sidesIn } from "../testing";

describe("not Spark's", () => {
  test.each([
    ["strings", 'def f(sep, parts): return sep.join(parts) + ", ".join(a.columns) + sep.join(b.columns)'],
    ["paths", "import os\nfrom os import path\nos.path.join(x, y); path.join(x, y); fs.path.join(x, y)"],
    ["threads", "def f(worker): worker.join(); worker.join(5); worker.join(timeout=5)"],
    ["RDDs", "a.rdd.join(b.rdd); sc.parallelize(x).join(y, 4)\ndef f(p, q): return p.map(g).join(q), p.join(q)"],
    ["pandas", 'a.toPandas().join(other, on="k")\ndef f(p, q): return p.join(q.set_index("k"), on="k", how="left")'],
    ["pandas's keywords", 'def f(p, q): return p.join(q, on="k", rsuffix="_r"), p.merge(q, on="k")'],
    ["annotated pandas", 'import pandas as pd\ndef f(p: pd.DataFrame, q): return p.join(q, on="k", how="left")'],
    ["a pandas UDF", 'def f(p, q): return p.join(q, on="k", how="left")\na.groupBy("k").applyInPandas(f, "k int")'],
    ["a branch for Polars", 'import polars as pl\nif isinstance(a, pl.DataFrame): a.join(other, on="k")'],
    [
      "a function for Polars",
      'import polars as pl\ndef f(p: pl.DataFrame, q): return p.join(q, on="k")\nif local: f(a, other)',
    ],
    ["pandas on Spark", 'import pyspark.pandas as ps\nps.read_csv("x").join(y, on="k", how="left")'],
    ["Polars beside Spark", 'import polars as pl\npl.read_csv("x").join(y, on="k", how="left")'],
    [
      "SQLAlchemy",
      "from sqlalchemy import select\nselect(A).join(B, A.k == B.k); session.query(A).join(B, A.k == B.k)",
    ],
    [
      "another engine's SQL",
      'import duckdb\nq = "SELECT 1 FROM a JOIN b USING (k)"\ncursor.execute(q); duckdb.sql(q); print(q)',
    ],
  ])("%s", async (_, code) => {
    expect(await sidesIn(`${AB}${code}\n`)).toEqual([]);
  });

  test.each(["import polars as pl", "import pandas", "from snowflake.snowpark import Session"])(
    "after %s",
    async (line) => {
      const code =
        'def f(session, x, y):\n  session.sql("select 1 from a join b")\n  return x.join(y, on="k", how="left")';
      expect(await sidesIn(`${line}\n${code}`)).toEqual([]);
    },
  );
});

describe("Spark's, with nothing known of the sides", () => {
  test.each([
    ['def f(x, y): return x.join(y, "k", "left")'],
    ['def f(x, y): return x.withColumn("z", z).join(y, "k")'],
    ["def f(x, y): return x.crossJoin(y)"],
    [`${SPARK}def f(x: DataFrame, y): return x.join(y)`],
    [`${SPARK}import pandas\ndef f(x, y): return x.join(F.broadcast(y))`],
    [`${SPARK}def f(x, y): return x.select("k").join(y.alias("y").distinct(), keys)`],
  ])("%s", async (code) => {
    expect(await sidesIn(code)).toEqual(["?x | ?y"]);
  });

  test("columns that were read before the join showed whose they are", async () => {
    const code =
      'def f(x, y):\n  on = (x.k == y["id"]) & (x.d.cast("date") == y.d)\n  return x.filter("v > 1").join(y, on)';
    const [{ on }] = (await evaluated(SPARK + code)).joins;
    expect(on).toMatch(/k = id.*CAST\(d AS date\) = d/i);
  });

  test("keys that cannot be told are taken for equal keys, and a known one among them is kept", async () => {
    const { joins } = await evaluated(`${AB}a.join(b, Cols.id)\na.join(b, [Cols.id, *more])\na.join(b, [key, "salt"])`);
    expect(joins.map(({ plan }) => [plan.condition.name, plan.written.using])).toEqual([
      ["=", undefined],
      ["=", undefined],
      ["and", ["${key}", "salt"]],
    ]);
  });
});

test.each([
  [
    "a value that is pandas's on another path",
    'def f(x, y):\n  if local: x = x.toPandas()\n  return x.join(y, on="k")',
  ],
  ["an alias of DataFrame that is guarded", "def f(x: SparkDataFrame, y): return x.join(y)"],
  ["a value that was misread", 'def f(y):\n  x = []\n  fill(locals())\n  return x.join(y, "k", "left")'],
  ["a class that wraps a DataFrame", 'class W(Base): pass\ndef f(y):\n  x = W()\n  return x.join(y, "k", "left")'],
])("a join on %s is found", async (_, code) => {
  expect(await sidesIn(SPARK + code)).toEqual(["?x | ?y"]);
});

describe("a query that the file only holds", () => {
  const QUERY = '"SELECT 1 FROM a JOIN b USING (k)"';

  test.each([
    [`${SPARK}Q = ${QUERY}`, ["a | b"]],
    [`from my_spark_jobs import Base\nclass P(Base):\n  def query(self): return ${QUERY}`, ["a | b"]],
    [`${SPARK}Q = ${QUERY}\nspark.sql(Q + " LIMIT 1")`, ["a | b"]],
    [`${SPARK}Q = ${QUERY}\nwarehouse.run(Q)`, []],
    [`${SPARK}Q = ${QUERY}\nspark.read.format("jdbc").option("query", Q).load()`, []],
    [`${SPARK}import psycopg2\nQ = ${QUERY}`, []],
    [`Q = ${QUERY}`, []],
  ])("%s", async (code, sides) => {
    expect(await sidesIn(code)).toEqual(sides);
  });
});

test("a lone JOIN clause that a Spark file returns is a join, and prose is not", async () => {
  const code = `import pyspark\nHELP = "join us on Monday"\ndef clause(key):\n  return f"LEFT JOIN b ON a.{key} = b.k"`;
  expect((await evaluated(code)).joins.map(({ line, type }) => [line, type])).toEqual([[4, "left_outer"]]);
});

test("`distinct` shows a join to be Spark's in a file that imports nothing", async () => {
  const joinOn = (method) => `def f(data):\n  return data.items.join(data.log.select("k").${method}(), on="k")`;
  expect(await sidesIn(joinOn("distinct"))).toHaveLength(1);
  expect(await sidesIn(joinOn("unique"))).toEqual([]);
});

test("a query that a JDBC reader's module only returns is the database's", async () => {
  const code = `${SPARK}class JDBCSource:\n  def query(self):\n    return "(SELECT * FROM a JOIN b ON a.k = b.k)"`;
  expect(await sidesIn(code)).toEqual([]);
});

test.each([
  ["SQL", []],
  ["sparksql", ["a | b"]],
])("a SQL notebook with the kernel %s", async (name, sides) => {
  const cells = [{ cell_type: "code", source: "SELECT * FROM a JOIN b ON a.k = b.k" }];
  const notebook = JSON.stringify({ cells, metadata: { kernelspec: { name, language: "sql" } } });
  expect(await sidesIn({ "n.ipynb": notebook })).toEqual(sides);
});

test("a value that is filtered by Spark's columns is a DataFrame, though it was taken for pandas's", async () => {
  const code = `${SPARK}import pandas as pd\ndef f(x: pd.DataFrame):\n  return x.filter(F.col("v") == 1).join(x.filter(F.col("v") == 0), on="k")`;
  expect(await sidesIn(code)).toHaveLength(1);
});

test("a Polars frame stays one through a helper that asks whether it is Spark's", async () => {
  const code = `${SPARK}import polars as pl
def newest(x):
  if isinstance(x, DataFrame):
    return x.withColumn("n", F.lit(1))
  return x.unique()
def f(x: pl.DataFrame, y: pl.DataFrame):
  return newest(x).join(newest(y), on="k", how="left")`;
  expect(await sidesIn(code)).toEqual([]);
});
