import { describe, expect, test } from "vitest";
import { phraseLine } from "../../present";
import { workspace } from "../../testing/workspace";
import { evaluated, SPARK, sidesIn } from "../testing";

const tables = {
  orders: {
    rows: "2B",
    bytes: "120GB",
    columns: {
      order_id: "bigint",
      customer_id: { type: "bigint", distinct: "50M", nulls: 0, hot: [{ value: 7, share: "30%" }] },
      amount: "double",
    },
  },
  customers: {
    rows: "50M",
    bytes: "20GB",
    primaryKey: ["customer_id"],
    columns: { customer_id: { type: "bigint", distinct: "50M", nulls: 0 }, name: { type: "string", avgLength: 400 } },
  },
  regions: { rows: 100, bytes: "2KB", columns: { customer_id: "bigint", region: "string" } },
};
const HEAD = `${SPARK}import audit\nfrom audit import stamp\norders = spark.table("orders")\n`;
const JOIN = 'spark.table("customers"), "customer_id", "full").write.saveAsTable("out")';

const project = (files, config = {}) => workspace({ "joinlens.yaml": { version: 1, tables, ...config }, ...files });
const job = (left, config = {}, before = "") =>
  project({ "job.py": `${HEAD}${before}left = ${left}\nleft.join(${JOIN}` }, config);
const helpersOf = ({ missing }) => missing.flatMap((each) => (each.kind === "helper" ? each.name : [])).sort();

describe("a helper that cannot be read", () => {
  test.each([
    ["stamp(orders)", ["stamp"]],
    ["stamp(by='me', df=orders)", ["stamp"]],
    ["audit.stamp(orders).where('order_id IS NOT NULL')", ["audit.stamp"]],
    ["orders.transform(stamp)", ["stamp"]],
    ["orders.transform(audit.stamp)", ["audit.stamp"]],
    ["orders.transform(lambda df: stamp(df, 1))", ["stamp"]],
    ["orders.with_audit()", ["with_audit"]],
    ["audit.trim(stamp(orders))", ["audit.trim", "stamp"]],
    ["audit.Cleaner(orders).run()", ["audit.Cleaner", "audit.Cleaner.run"]],
    ["audit.Scaler().transform(orders)", ["audit.Scaler.transform"]],
    ["audit.STEPS['a'].transform(orders)", ["audit.STEPS.transform"]],
    ["orders.transform(audit.stamped_by('me'))", ["audit.stamped_by"]],
  ])("%s is named, and keeps its rows once that name is declared", async (left, names) => {
    const [unknown] = (await job(left)).predictions("job.py");
    expect(helpersOf(unknown)).toEqual(names);
    expect(unknown.left.rows.known).toBe(false);
    const declared = await job(left, { keepsRows: names });
    expect(declared.predictions("job.py")[0].left.rows.likely).toBe(2e9);
    expect(declared.diagnostics("job.py").map(({ rule }) => rule)).toEqual(["skewed-join"]);
  });

  test.each([
    "orders.unpivot('order_id', 'amount', 'k', 'customer_id')",
    "orders.mapInPandas(stamp, 'customer_id long')",
    "orders.rdd.map(stamp).toDF()",
    "spark.createDataFrame(stamp(orders.toPandas()))",
    "orders.repartitionById(4, 'order_id')",
  ])("%s is no helper", async (left) => {
    const keepsRows = ["unpivot", "mapInPandas", "toDF", "createDataFrame", "stamp", "repartitionById"];
    expect(helpersOf((await job(left)).predictions("job.py")[0])).toEqual([]);
    expect((await job(left, { keepsRows })).predictions("job.py")[0].left.rows.known).toBe(false);
  });

  test("a comment declares it too, and a join in SQL states the assumption", async () => {
    const { report } = await project({
      "job.py": `${HEAD}# joinlens: keeps-rows other, stamp as it only adds columns
stamp(orders).createOrReplaceTempView("v")
spark.sql("SELECT v.stamped_at, c.name FROM v JOIN customers c USING (customer_id)").write.save("o")`,
    });
    const { joins, problems } = report("job.py");
    const { prediction, analysis } = joins[0].plans[0];
    expect(problems).toEqual([]);
    expect(prediction.left.rows.likely).toBe(2e9);
    expect(prediction.assumptions.map((text) => phraseLine(text, analysis.sites))).toContain(
      "`stamp` keeps the rows that it is given",
    );
  });

  test("a small table is still broadcast past it", async () => {
    const code = `${HEAD}orders.join(stamp(spark.table("regions")), "customer_id").write.save("o")`;
    const { predictions } = await project({ "job.py": code }, { keepsRows: ["stamp"] });
    expect(predictions("job.py")[0].planned.choice).toMatchObject({
      strategy: "BroadcastHashJoin",
      buildSide: "right",
    });
  });

  test("a key that it adds is unknown, and no mistake", async () => {
    const { diagnostics, predictions } = await project(
      {
        "job.py": `${HEAD}left = stamp(orders.select("amount"))
left.join(spark.table("customers").withColumn("k", F.lit(1) + F.col("customer_id")), "k").write.save("o")`,
      },
      { keepsRows: ["stamp"] },
    );
    expect(predictions("job.py")[0].tasksAfter?.largest.rows.known).not.toBe(true);
    expect(diagnostics("job.py").filter(({ severity }) => severity !== "hint")).toEqual([]);
  });

  test.each([
    ["", "text"],
    ['if flag:\n  left = left.select("customer_id", "salt")\nelse:\n  left = left.where("salt > 2")\n', "refused"],
  ])("a fix must hold on the path that is not followed: %s", async (between, outcome) => {
    const { fix } = await project({
      "job.py": `${HEAD}left = orders.withColumn("salt", (F.rand() * 8).cast("int"))
right = spark.table("customers").withColumn("salt", F.explode(F.sequence(F.lit(0), F.lit(7))))
${between}left.join(right, ["customer_id", "salt"]).select("name").write.save("o")`,
    });
    expect(fix("job.py", "remove-salt")).toHaveProperty(outcome);
  });

  test("a declaration allows no fix that is refused without it", async () => {
    const code = `${HEAD}left = orders.withColumn("salt", (F.rand() * 8).cast("int"))
right = spark.table("customers").withColumn("salt", F.explode(F.sequence(F.lit(0), F.lit(7))))
BODY.write.save("o")`;
    const removal = async (body) => {
      const { fix } = await project({ "job.py": code.replace("BODY", body) }, { keepsRows: ["stamp"] });
      return fix("job.py", "remove-salt");
    };
    expect(await removal('left.join(right, ["customer_id", "salt"]).select("name")')).toHaveProperty("text");
    expect(await removal('stamp(left).join(right, ["customer_id", "salt"]).select("name")')).toHaveProperty("refused");
    expect(await removal('stamp(left.join(right, ["customer_id", "salt"])).select("name")')).toHaveProperty("refused");
  });
});

test.each([
  'if flag:\n  orders = orders.withColumn("extra", F.lit(1))\n',
  "for name in names:\n  orders = orders.withColumn(name, F.lit(None))\n",
])("paths that differ only in their columns keep the rows: %s", async (before) => {
  expect((await job("orders", {}, before)).predictions("job.py")[0].left.rows.likely).toBe(2e9);
});

test.each([
  ['if flag:\n  orders = orders.join(spark.table("regions"), "customer_id", "left")\n', "first of the paths"],
  ['if is_new:\n  orders = spark.createDataFrame([], "customer_id long")\n', /that ,?gives rows/],
  ["if is_new:\n  orders = orders.where(F.lit(False))\n", /that ,?gives rows/],
])("one path is followed, and stated: %s", async (before, stated) => {
  const prediction = (await job("orders", {}, before)).predictions("job.py").at(-1);
  expect(prediction.left.rows.likely).toBeGreaterThanOrEqual(2e9);
  expect(prediction.assumptions.flat().join()).toMatch(stated);
});

test.each([
  'orders = spark.table("unlisted")\nif "x" not in orders.columns:\n  orders = orders.withColumn("x", NULL)\n',
  'if flag:\n  orders = orders.withColumn("x", NULL).distinct()\nelse:\n  orders = spark.table("unlisted")\n',
  'orders = spark.table("unlisted").withColumn("x", F.col("y"))\nif "x" not in orders.columns:\n  orders = orders.withColumn("x", NULL)\n',
  'for _ in rounds:\n  orders = orders.withColumn("x", NULL)\n',
])("one path's constant removes no join: %s", async (before) => {
  const left = 'orders.where(F.col("x") == "v")';
  const { report } = await project({
    "job.py": `${HEAD}NULL = F.lit(None).cast("string")\n${before}${left}.join(spark.table("customers"), "customer_id").write.save("o")`,
  });
  expect(report("job.py").joins[0].plans[0].prediction.status).toBe("planned");
});

test("a loop that also filters is an unknown step", async () => {
  const before = "for name in names:\n  orders = orders.withColumn(name, F.lit(1)).where('amount > 0')\n";
  expect((await job("orders", {}, before)).predictions("job.py")[0].left.rows.known).toBe(false);
});

describe("a DataFrame from outside", () => {
  const namesIn = async (code) =>
    (await evaluated(SPARK + code)).operators.flatMap(({ fullName }) => fullName ?? []).sort();

  test.each([
    ['def f(a: DataFrame, b):\n  return a.join(b, "k")', ["job.f.a", "job.f.b"]],
    ['def f(frames, io):\n  return frames["a"].join(io.b, "k")', ["job.f.frames.a", "job.f.io.b"]],
    [
      'class C:\n  def __init__(self, a): self.x = a\n  def f(self): return self.x.join(self.b, "k")',
      ["job.C.a", "job.C.b"],
    ],
    [
      'class C:\n  def __init__(self, df: DataFrame): self.df = df\ndef f(a: C, b: C): return a.df.join(b.df, "k")',
      ["job.f.a.df", "job.f.b.df"],
    ],
    [
      '@dataclass\nclass C:\n  df: DataFrame\n  def f(self, other: "C"): return self.df.join(other.df, "k")',
      ["job.C.df", "job.C.f.other.df"],
    ],
    ['lake.open().select("k").join(lake.open(), "k", "left")', ["job.lake.open", "job.lake.open.2"]],
    ['def f(a: DataFrame):\n  b = a\n  a = lake.next()\n  return b.join(a, "k")', ["job.f.a", "job.f.a.2"]],
    ['def load():\n  df = lake.next()\n  return df\nload().join(load(), "k")', ["job.load.df", "job.load.df.2"]],
  ])("has a name of its own, which ties it to a table: %s", async (code, names) => {
    expect(await namesIn(code)).toEqual(names);
    const variables = { [names[0]]: "s.one", [names[1]]: "s3://lake/two" };
    expect(await sidesIn(SPARK + code, { version: 1, variables })).toEqual(["s.one | s3://lake/two"]);
  });

  test("a parameter's table does not skip the helper that it is passed to", async () => {
    const files = { "job.py": `${HEAD}def f(rows):\n  rows = stamp(rows)\n  rows.join(${JOIN}` };
    const variables = { "job.f.rows": "orders" };
    expect(helpersOf((await project(files, { variables })).predictions("job.py")[0])).toEqual(["stamp"]);
    const declared = await project(files, { variables, keepsRows: ["stamp"] });
    expect(declared.predictions("job.py")[0].left.rows.likely).toBe(2e9);
  });

  test("its module may be left out, but its function may not", async () => {
    const code = `${SPARK}def f(a: DataFrame, b):\n  return a.join(b, "k")`;
    expect(await sidesIn(code, { version: 1, variables: { "f.a": "one", b: "two" } })).toEqual(["one | ?b"]);
  });

  test("a real caller takes the place of every guess", async () => {
    const { report, predictions } = await project({
      "lib.py": `${SPARK}def enrich(df: DataFrame, table):\n  return df.join(spark.table(table), "customer_id")`,
      "middle.py": "from lib import enrich\ndef step(df, table):\n  return enrich(df, table)",
      "unused.py": "from lib import enrich\ndef other(df):\n  return enrich(df, 'regions')",
      "job.py": `${HEAD}from middle import step\nstep(orders, "customers").write.save("o")`,
    });
    for (const name of ["middle.py", "unused.py", "job.py"]) report(name);
    expect(predictions("lib.py").map(({ right }) => right.rows.likely)).toEqual([5e7]);
  });
});

test("a path that only changes columns is no action of its own", async () => {
  const branches = ["a", "b", "c"].map(
    (name) => `if "${name}" not in df.columns:\n  df = df.withColumn("${name}", F.lit(None))\n`,
  );
  const { report } = await project({
    "job.py": `${HEAD}df = orders.join(spark.table("unlisted"), "customer_id")\n${branches.join("")}df.write.save("o")`,
  });
  expect(report("job.py").joins.map(({ plans }) => plans.length)).toEqual([1]);
});
