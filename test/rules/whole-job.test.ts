import { helpfulFix, rankedFixes, rankedStepFixes, simulateFix } from "@joinlens/engine/fixes";
import { partitionOf, sparkHash } from "@joinlens/engine/spark";
import { describe, expect, test } from "vitest";
import { phraseLine } from "../../server/src/present";
import { AQE_OFF, CLUSTER, hot, isGrave, job, tables, warningsOf } from "./support";

const id = { type: "bigint", distinct: 50e6, nulls: 0 };
const SHOP = {
  spark: { version: "4.1", conf: { ...CLUSTER, "spark.sql.shuffle.partitions": 400 } },
  tables: {
    "s.orders": {
      rows: 2e9,
      bytes: "120GB",
      files: 1000,
      primaryKey: ["order_id"],
      columns: {
        order_id: { type: "bigint", distinct: 2e9, nulls: 0 },
        customer_id: { ...id, ...hot("30%", 7) },
        country: { type: "string", distinct: 3, nulls: 0, avgLength: 2, ...hot("80%", "US") },
        amount: "double",
        ts: "timestamp",
      },
    },
    "s.customers": {
      rows: 50e6,
      bytes: "20GB",
      primaryKey: ["customer_id"],
      columns: { customer_id: id, name: { type: "string", avgLength: 400 } },
    },
    "s.history": {
      rows: 150e6,
      bytes: "6GB",
      columns: {
        customer_id: { ...id, hot: [{ value: 7, rows: 50_000 }] },
        valid_from: "timestamp",
        valid_to: "timestamp",
      },
    },
  },
};
const withConf = (conf: object) => ({ ...SHOP, spark: { ...SHOP.spark, conf: { ...SHOP.spark.conf, ...conf } } });

/** The body starts on line 4. */
const python = (body: string) => `from pyspark.sql import Window, functions as F
orders = spark.table("s.orders")
customers = spark.table("s.customers")
${body}`;

const JOIN = `j = orders.join(customers, "customer_id", "left")`;
const windowed = (call: string, order = "") =>
  python(
    `${JOIN}\nj.withColumn("n", ${call}.over(Window.partitionBy("customer_id")${order})).write.saveAsTable("s.out")`,
  );

async function opened(source: string, config: object = SHOP, language = "python") {
  const files = await job(source, config, language);
  const { analysis, joins } = files.report(files.file);
  const text = (words) => phraseLine(words, analysis.sites, joins[0].span.unit);
  const answer = (fix: string, at = 0, ask = helpfulFix) => {
    const result = ask(fix, joins[at].plans[0].prediction, analysis.catalog);
    return result.refused ? { refused: text(result.refused) } : { outcome: text(result.outcome) };
  };
  return { ...files, analysis, joins, answer };
}

/** Applies the first fix of the first warning that has one, until none has. */
async function followed(source: string, config: object = SHOP, language = "python") {
  const { file, diagnostics, fix, write, report } = await job(source, config, language);
  const applied = [];
  const next = () => diagnostics(file).find((one) => isGrave(one) && one.fixes.length > 0);
  for (let first = next(); first; first = next()) {
    expect(applied.push(first.fixes[0])).toBeLessThanOrEqual(3);
    write(file, fix(file, first.fixes[0], { line: first.line }).text);
  }
  const [{ plans }] = report(file).actions();
  return {
    applied,
    left: diagnostics(file).filter(isGrave),
    rows: plans[0].action.worstStage.tasks.largest.heldRows.likely,
  };
}

describe("a join, and then a window that needs the hot key in order", () => {
  const source = windowed("F.row_number()", `.orderBy("ts")`);
  const warning = {
    rule: "skewed-shuffle",
    text: "withColumn",
    fixes: [],
    message: expect.stringMatching(/^60\dM rows .* no fix/),
  };

  test("is the window's fault", async () => {
    const { found, joins, analysis } = await opened(source);
    expect(found).toMatchObject([warning]);
    expect(found[0].message).toContain("The join on line 4 runs in the same tasks");
    expect(rankedFixes(joins[0].plans[0].prediction, analysis.catalog)).toEqual([]);
  });

  test.each(["set-conf", "salt-hot-keys", "split-hot-keys", "salt"])("%s only moves the straggler", async (id) => {
    const { answer, fix, file, write, diagnostics } = await opened(source);
    expect(answer(id).refused).toMatch(
      /only move the straggler: one task of the window on line 5 would get 60\dM rows/,
    );
    expect(answer(id, 0, simulateFix).outcome).toMatch(
      /largest task (still|60\dM →) 60\dM rows, in the window on line 5$/,
    );
    const { text } = fix(file, id, { line: 4 });
    expect(text).not.toContain("straggle");
    write(file, text);
    expect(diagnostics(file).filter(isGrave)).toMatchObject([warning]);
  });

  test("is the join's fault where the window never sees the hot key", async () => {
    const perDay = python(`${JOIN}
days = j.groupBy("customer_id", "country").agg(F.max("name").alias("name"))
days.withColumn("n", F.lag("name").over(Window.partitionBy("customer_id").orderBy("country"))).write.saveAsTable("s.out")`);
    expect(await warningsOf(perDay, SHOP)).toMatchObject([
      { rule: "skewed-join", line: 4, fixes: expect.arrayContaining(["salt-hot-keys"]) },
    ]);
  });
});

test("each step of a job with no skewed join gets its own warning", async () => {
  const source =
    python(`orders.withColumn("n", F.row_number().over(Window.partitionBy("customer_id").orderBy("ts"))).write.saveAsTable("s.a")
orders.withColumn("n", F.row_number().over(Window.orderBy("ts"))).write.saveAsTable("s.b")
orders.groupBy("customer_id").agg(F.collect_list("amount")).write.saveAsTable("s.c")
orders.repartition("country").write.partitionBy("country").saveAsTable("s.d")
orders.join(customers, "customer_id").coalesce(1).write.saveAsTable("s.e")`);
  const found = await warningsOf(source, SHOP);
  expect(
    found.map(({ line, rule, message, fixes }) => `${line} ${rule} ${message.split(" ")[0]} ${fixes}`.trim()),
  ).toEqual([
    // 30% of the orders, and a 400th of the rest.
    "4 skewed-shuffle 604M",
    "5 single-task 2B",
    "6 skewed-shuffle 604M",
    "7 skewed-shuffle 1.6B rebalance",
    // The task reads both tables, and `repartition(1)` would still leave it every order.
    "8 single-task 2.1B",
  ]);
});

describe("looking ahead", () => {
  const SQL = `CREATE TABLE s.out AS
SELECT o.order_id, c.name, count(*) OVER (PARTITION BY o.customer_id) AS n
FROM s.orders o LEFT JOIN s.customers c ON o.customer_id = c.customer_id`;

  test.each([
    ["python", windowed(`F.count("*")`)],
    ["sql", SQL],
  ])("a skewed join and a total over its key are cured in turn, in %s", async (language, source) => {
    const { applied, left, rows } = await followed(source, SHOP, language);
    expect(applied[0]).toBe("aggregate-and-join");
    expect(left).toEqual([]);
    expect(rows).toBeLessThan(30e6);
  });

  const both = (last: string) => python(`${JOIN}\n${last}`);
  const noSplit = withConf({ "spark.sql.adaptive.skewJoin.enabled": false });

  test("a fix says which cure must follow it", async () => {
    const source = both(`j.repartition("country").write.partitionBy("country").saveAsTable("s.out")`);
    const { answer } = await opened(source, noSplit);
    expect(answer("set-conf").outcome).toMatch(
      /still 1.6B rows, in the repartition on line 5, and then [\d.]+M with `rebalance` on line 5/,
    );
    expect(await followed(source, noSplit)).toMatchObject({ applied: [expect.any(String), "rebalance"], left: [] });
  });

  test("no fix is offered if the cure that must follow cannot be written", async () => {
    const source = both(`spread = j.repartition
spread("country").write.partitionBy("country").saveAsTable("s.out")`);
    const { report, file, service, analysis } = await opened(source, noSplit);
    const [join, step] = report(file).diagnostics;
    expect(rankedStepFixes(step.finding.step, analysis.catalog)).toMatchObject([{ fix: { id: "rebalance" } }]);
    expect(service.fixesFor(step).offered).toEqual([]);
    const { offered, refused } = service.fixesFor(join);
    expect(offered).toEqual([]);
    expect(JSON.stringify(refused)).toContain("It helps only with");
  });

  test("no fix is offered while a larger straggler has no cure", async () => {
    const source = both(
      `j.withColumn("n", F.lag("ts").over(Window.partitionBy("country").orderBy("ts"))).write.saveAsTable("s.out")`,
    );
    const { found, answer } = await opened(source, noSplit);
    expect(found.filter(isGrave)).toMatchObject([
      { rule: "skewed-join", fixes: [] },
      { rule: "skewed-shuffle", fixes: [] },
    ]);
    expect(answer("salt").refused).toMatch(/little faster: one task of the window on line 5 would still get 1.6B rows/);
  });

  test("a fix that halves the largest task says what remains", async () => {
    const source =
      python(`ranked = orders.withColumn("n", F.lag("ts").over(Window.partitionBy("customer_id").orderBy("ts")))
ranked.repartition("country").write.saveAsTable("s.out")`);
    const { report, file, service, analysis } = await job(source, SHOP).then((files) => ({
      ...files,
      ...files.report(files.file),
    }));
    const [fix] = service.fixesFor(report(file).diagnostics[1]).offered;
    expect(phraseLine(fix.simulated.outcome, analysis.sites, report(file).diagnostics[1].span.unit)).toBe(
      "largest task 1.6B → 604M rows, in the window on line 4",
    );
  });

  test("a stage that is not known is named", async () => {
    const source = both(
      `j.withColumn("n", F.lag("ts").over(Window.partitionBy("amount").orderBy("ts"))).write.saveAsTable("s.out")`,
    );
    expect((await opened(source, noSplit)).answer("set-conf").outcome).toMatch(
      /but the window on line 5 is not predicted$/,
    );
  });
});

test("the fix that leaves the smallest task comes first", async () => {
  const { joins, analysis } = await opened(python(`${JOIN}\nj.write.saveAsTable("s.out")`), withConf(AQE_OFF));
  // AQE's split and a broadcast leave ordinary tasks. Salts collide, and salting every key adds copies as well.
  const ids = rankedFixes(joins[0].plans[0].prediction, analysis.catalog).map(({ fix }) => fix.id);
  expect(ids).toEqual(["set-conf", "split-hot-keys", "salt-hot-keys", "salt"]);
});

test("a setting that would triple the straggler of another action's window is refused", async () => {
  const config = tables("large", { key: hot("5%"), conf: { "spark.sql.shuffle.partitions": 100_000 } });
  // The setting lowers the partitions to 2,000, where these three values share one.
  const partition = (value: number) => partitionOf(sparkHash([BigInt(value)], [{ kind: "bigint" }]), 2000);
  const colliding = Array.from({ length: 20_000 }, (_, value) => value).filter((value) => partition(value) === 0);
  const shares = colliding.slice(0, 3).map((value) => ({ value, share: "2%" }));
  config.tables.events.columns.user = { type: "bigint", distinct: 50e6, nulls: 0, hot: shares };
  const source = `from pyspark.sql import Window, functions as F
events = spark.table("events")
events.join(spark.table("dim"), "k").write.parquet("a")
`;
  const window = `events.withColumn("n", F.lag("id").over(Window.partitionBy("user").orderBy("id"))).write.parquet("b")`;
  const fixesOf = async (text: string) => (await warningsOf(text, config))[0].fixes;
  expect(await fixesOf(source)).toContain("set-conf");
  expect(await fixesOf(source + window)).not.toContain("set-conf");
});

describe("a straggler by pairs", () => {
  const SQL = `SELECT o.*, h.valid_from FROM s.orders o
JOIN s.history h ON o.customer_id = h.customer_id AND o.ts >= h.valid_from AND o.ts < h.valid_to`;
  const PYTHON = python(`h = spark.table("s.history")
orders.join(h, (orders.customer_id == h.customer_id) & (orders.ts >= h.valid_from) & (orders.ts < h.valid_to)).write.saveAsTable("s.out")`);

  test.each([
    ["python", PYTHON],
    ["sql", SQL],
  ])("is found where AQE splits the rows, in %s", async (language, source) => {
    const message = expect.stringMatching(
      /pairs .* `customer_id` is `7`: 600M rows .* each meet 50K .* 30T pairs in all/,
    );
    expect(await warningsOf(source, SHOP, language)).toMatchObject([{ rule: "skewed-join", message }]);
  });

  test("is cured only by a fix that cuts the pairs", async () => {
    const { answer } = await opened(SQL, SHOP, "sql");
    // A broadcast of the versions leaves each of 1,000 files its own 600K facts.
    expect(answer("split-hot-keys").outcome).toMatch(/most pairs in a task \d+B → 3\dB/);
    expect(answer("salt-hot-keys").refused).toMatch(/would not cure/);
  });

  test("is named beside a straggler by rows", async () => {
    const message = expect.stringMatching(/^604M rows .* One task compares 30T pairs/);
    expect(await warningsOf(SQL, withConf(AQE_OFF), "sql")).toMatchObject([{ rule: "skewed-join", message }]);
  });

  test("does not double row-explosion", async () => {
    expect(await warningsOf(SQL.replace(/ AND .*/, ""), SHOP, "sql")).toMatchObject([{ rule: "row-explosion" }]);
  });

  test.each([
    ["the hot key is left out", `${SQL} WHERE o.customer_id <> 7`],
    ["a filter of unknown share picks the versions", `${SQL} WHERE h.valid_to IS DISTINCT FROM h.valid_from`],
  ])("is not found where %s", async (_, source) => {
    expect(await warningsOf(source, SHOP, "sql")).toEqual([]);
  });
});

test("a join's straggler names the assumption that it rests on", async () => {
  const source = (input: string) => python(`${input}.join(customers, "customer_id").write.saveAsTable("s.out")`);
  const messageOf = async (input: string) => (await warningsOf(source(input), withConf(AQE_OFF)))[0].message;
  expect(await messageOf(`orders.withColumn("tag", F.explode(F.split("amount", ",")))`)).toMatch(
    /This assumes that `explode.*` \(line 4\) gives one row for each/,
  );
  expect(await messageOf("orders")).not.toContain("assumes");
});

test("a join on three countries straggles, although AQE leaves only three tasks", async () => {
  const config = structuredClone(SHOP);
  const country = { type: "string", distinct: 3, nulls: 0, avgLength: 2 };
  config.tables["s.orders"].columns.country = { ...country, hot: [] };
  config.tables["s.countries"] = { rows: 3, bytes: "1KB", primaryKey: ["country"], columns: { country } };
  const found = await warningsOf("SELECT * FROM s.orders FULL JOIN s.countries USING (country)", config, "sql");
  expect(found).toMatchObject([{ rule: "skewed-join", message: expect.stringMatching(/^667M rows .* few values/) }]);
});

describe("a join that AQE turns into a broadcast", () => {
  const rulesOf = async (body: string) => (await warningsOf(python(body), SHOP)).map(({ rule }) => rule);
  const FEW = 'orders.join(customers.where("customer_id IN (7, 8, 9)").select("customer_id"), "customer_id", "left")';

  test.each([
    ["a later step keeps it in the shuffle's partitions", `${FEW}.groupBy("customer_id").sum("amount")`],
    ["three keys leave three tasks to read the shuffle", 'orders.join(orders.groupBy("country").count(), "country")'],
  ])("straggles where %s", async (_, frame) => {
    expect(await rulesOf(`${frame}.write.saveAsTable("s.out")`)).toEqual(["skewed-join"]);
  });

  test("does not where its tasks read a few mappers each", async () => {
    expect(await rulesOf(`${FEW}.write.saveAsTable("s.out")`)).not.toContain("skewed-join");
  });
});
