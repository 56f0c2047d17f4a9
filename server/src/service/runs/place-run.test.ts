import { postOrder } from "@joinlens/engine/base";
import { describe, expect, test } from "vitest";
import { positionOf } from "../../documents/mapping";
import {
  EventLog,
  exchange,
  join,
  node,
  type PlanNode,
  ROWS,
  scan,
  shuffleJoinLog,
} from "../../logs/testing/event-log";
import type { SparkRun } from "../../runs";
import { workspace } from "../../testing/workspace";
import { placeRun } from "./place-run";

const HEAD = `from pyspark.sql import SparkSession, Window, functions as F; import sys; from elsewhere import cfg, clean
spark = SparkSession.builder.getOrCreate(); events = spark.table("shop.events")
accounts = spark.table("shop.accounts"); regions = spark.table("shop.regions")
`;

/** A job whose own lines start at 4. */
const job = (...lines: string[]): string => `${HEAD}${lines.join("\n")}\n`;

const events = (): PlanNode => scan("shop.events", "account_id#1L,amount#2L");
const accounts = (): PlanNode => scan("shop.accounts", "account_id#3L,region_id#4L");
const regions = (): PlanNode => scan("shop.regions", "region_id#5L,region#6");

const onAccount = (left = events(), right = accounts(), type = "Inner"): PlanNode =>
  join(`SortMergeJoin [account_id#1L], [account_id#3L], ${type}`, left, right);
const onRegion = (left: PlanNode, right = regions()): PlanNode =>
  join("SortMergeJoin [region_id#4L], [region_id#5L], Inner", left, right);
const large = (input = events()): PlanNode => node("Filter (isnotnull(amount#2L) AND (amount#2L > 5))", [input]);

const writing = (path: string, input: PlanNode): PlanNode => ({
  ...node(`Execute InsertIntoHadoopFsRelationCommand file:${path}, false, Parquet, [path=${path}], Overwrite, [a]`, [
    input,
  ]),
  nodeName: "Execute InsertIntoHadoopFsRelationCommand",
});

function runOf(...executions: (PlanNode | [PlanNode, description: string])[]): SparkRun {
  const log = new EventLog();
  for (const [id, execution] of executions.entries()) {
    const [plan, description] = Array.isArray(execution) ? execution : [execution, ""];
    const counting = postOrder(plan, ({ children }) => children).filter(({ metrics }) =>
      metrics.some(({ name }) => name === ROWS),
    );
    const updates = counting.map((operator) => [operator, ROWS, 1] as const);
    log
      .start(id, plan, { description })
      .stage({ id, execution: id, tasks: [{ updates }] })
      .end(id);
  }
  return log.stop().read();
}

async function laidOver(run: SparkRun, code: string | Record<string, string>) {
  const files = typeof code === "string" ? { "job.py": code } : code;
  const space = await workspace(files);
  space.service.setRun(run, Object.keys(files).map(space.pathOf));
  /** Each join's line, with its file where there are several, and with `changed` where it is. */
  const lines = (): string[] =>
    (space.service.runReport()?.joins ?? []).map(({ place, ties }) => {
      const [line, ...others] = (place ? [place.span] : ties).map(({ unit, start }) => {
        const file =
          typeof code === "string" ? "" : `${Object.keys(files).find((name) => space.pathOf(name) === unit.path)}:`;
        return `${file}${positionOf(unit, start).line}`;
      });
      return others.length > 0
        ? `tie ${[line, ...others].sort()}`
        : `${line ?? "none"}${place?.changed ? " changed" : ""}`;
    });
  return { ...space, lines };
}

const placed = async (run: SparkRun, code: string | Record<string, string>) => (await laidOver(run, code)).lines();

const JOINED = 'events.join(accounts, "account_id")';
const over = (amount: number): string => `events.filter(F.col("amount") > ${amount}).join(accounts, "account_id")`;

describe("unchanged code", () => {
  test("each join of a chain is on its own line", async () => {
    const code = job(`a = ${JOINED}`, 'b = a.join(regions, "region_id")', "b.collect()");
    expect(await placed(runOf(onRegion(onAccount())), code)).toEqual(["4", "5"]);
  });

  test("an outer join that Spark has made inner is found", async () => {
    const code = job('a = events.join(accounts, "account_id", "left")', 'a.join(regions, "region_id").collect()');
    expect(await placed(runOf(onRegion(onAccount())), code)).toEqual(["4", "5"]);
  });

  test("joins that the cost-based optimizer has reordered keep their lines", async () => {
    const run = runOf(onAccount(events(), onRegion(accounts())));
    expect(await placed(run, job(`a = ${JOINED}`, 'a.join(regions, "region_id").collect()'))).toEqual(["5", "4"]);
  });

  test("reordered joins with the same keys are a tie", async () => {
    const [again, banned] = [scan("shop.accounts", "account_id#7L"), scan("shop.bans", "account_id#9L")];
    const on = (id: number, left: PlanNode, right: PlanNode) =>
      join(`SortMergeJoin [account_id#1L], [account_id#${id}L], Inner`, left, right);
    const run = runOf(on(7, on(3, on(9, events(), banned), scan("shop.accounts", "account_id#3L")), again));
    const joins = ["accounts", "accounts", 'spark.table("shop.bans")'].map(
      (side) => `a = a.join(${side}.select("account_id"), "account_id")`,
    );
    expect(await placed(run, job("a = events", ...joins, "a.collect()"))).toEqual(["7", "tie 5,6", "tie 5,6"]);
  });

  test("sides that Spark has swapped are told", async () => {
    const run = runOf(join("SortMergeJoin [account_id#3L], [account_id#1L], Inner", accounts(), events()));
    const { service } = await laidOver(run, job(`${JOINED}.collect()`));
    expect(service.runReport()?.joins[0]?.place).toMatchObject({ swapped: true, changed: false });
  });

  test("a column that is computed under its own name is no edit", async () => {
    const totals = node("HashAggregate(keys=[account_id#1L], functions=[sum(amount#2L)])", [events()]);
    const filled = node("Project [account_id#1L, coalesce(amount#9L, 0) AS amount#10L]", [
      onAccount(totals, accounts(), "FullOuter"),
    ]);
    const code = job(
      'a = events.groupBy("account_id").agg(F.sum("amount").alias("amount"))',
      'a.join(accounts, a.account_id == accounts.account_id, "full").fillna({"amount": 0}).collect()',
    );
    expect(await placed(runOf(filled), code)).toEqual(["5"]);
  });

  test("a subquery is the join that Spark makes of it", async () => {
    const sql =
      "SELECT * FROM shop.events e\nWHERE EXISTS (SELECT 1 FROM shop.accounts a WHERE a.account_id = e.account_id)";
    const run = runOf(onAccount(events(), scan("shop.accounts", "account_id#3L"), "LeftSemi"));
    expect(await placed(run, { "job.sql": sql })).toEqual(["job.sql:2"]);
  });

  test("both joins of a MERGE are on its line, over a source that Delta has saved", async () => {
    const saved = (): PlanNode => ({
      ...node("Scan ExistingRDD mergeMaterializedSource[account_id#1L,amount#2L]"),
      nodeName: "Scan ExistingRDD mergeMaterializedSource",
    });
    const marked = node("Project [account_id#3L, region_id#4L, true AS _target_row_present_#20]", [accounts()]);
    const run = runOf(node("Filter (region_id#4L > 1)", [onAccount(saved())]), onAccount(saved(), marked, "FullOuter"));
    const sql = `MERGE INTO shop.accounts a USING (SELECT * FROM shop.events WHERE amount > 5) e ON a.account_id = e.account_id
      WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT *`;
    expect(await placed(run, { "job.sql": sql })).toEqual(["job.sql:1", "job.sql:1"]);
  });

  test("a join of two ranges is found", async () => {
    const range = (): PlanNode => node("Range (0, 1000, step=1, splits=2)");
    const run = runOf(join("SortMergeJoin [id#1L], [id#2L], Inner", range(), range()));
    const code = job('spark.range(1000).join(spark.range(1000), "id").collect()');
    expect(await placed(run, code)).toEqual(["4"]);
  });

  test("a condition whose names the run withholds is not a cross join's", async () => {
    const people = (id: number): PlanNode => ({
      ...node(`Scan ExistingRDD[age#${id}L]`),
      nodeName: "Scan ExistingRDD",
    });
    const product = join("CartesianProduct (age#1L < age#2L)", people(1), people(2));
    const code = job(
      'a, b = spark.createDataFrame([(1,)], ["age"]), spark.createDataFrame([(2,)], ["age"])',
      "a.crossJoin(b).collect()",
      'a.join(b, "age").collect()',
      "a.join(b, a.age < b.age).collect()",
      `${JOINED}.collect()`,
    );
    expect(await placed(runOf(product, onAccount()), code)).toEqual(["7", "8"]);
  });

  test("one line under several actions, or in a loop, is no tie", async () => {
    const code = job(
      "for least in [5, 6]:",
      '    a = events.filter(F.col("amount") > least).join(accounts, "account_id")',
      "    a.collect()",
    );
    expect(await placed(runOf(onAccount(large()), onAccount(large()), onAccount(large())), code)).toEqual([
      "5",
      "5",
      "5",
    ]);
  });

  test("every round of a loop of unknown length is on its line", async () => {
    const code = job("a = events", "for _ in cfg.rounds:", '    a = a.join(accounts, "account_id")', "a.collect()");
    const again = join(
      "SortMergeJoin [account_id#1L], [account_id#7L], Inner",
      onAccount(),
      scan("shop.accounts", "account_id#7L,region_id#8L"),
    );
    expect(await placed(runOf(again), code)).toEqual(["6", "6"]);
  });
});

describe("a cached view", () => {
  const script = (query: string) => ({
    "job.sql": `CREATE TEMP VIEW v AS WITH j AS (
      SELECT e.account_id, e.amount, a.region_id FROM shop.events e JOIN shop.accounts a ON e.account_id = a.account_id)
      SELECT j.*, r.region FROM j LEFT JOIN shop.regions r ON j.region_id = r.region_id;
      CACHE LAZY TABLE v;
      ${query};`,
  });
  const distinct = (input: PlanNode): PlanNode => node("HashAggregate(keys=[amount#2L], functions=[])", [input]);
  const pruned = (): PlanNode => distinct(onAccount(events(), scan("shop.accounts", "account_id#3L")));

  test("has its joins found beneath the scan of its name", async () => {
    const filling = join("SortMergeJoin [region_id#4L], [region_id#5L], LeftOuter", onAccount(), regions());
    const run = runOf(distinct(node("Scan In-memory table v [amount#2L]", [filling])));
    const lines = await placed(run, script("SELECT DISTINCT amount FROM v"));
    expect(lines.sort()).toEqual(["job.sql:2", "job.sql:3"]);
  });

  test("has not changed where Spark missed the cache, and so dropped a join that the query does not need", async () => {
    expect(await placed(runOf(pruned()), script("SELECT DISTINCT amount FROM v"))).toEqual(["job.sql:2"]);
  });

  test("has changed where the query has a new filter besides", async () => {
    const other = "SELECT account_id, region FROM shop.accounts JOIN shop.regions USING (region_id)";
    const code = script(`SELECT DISTINCT amount FROM v WHERE amount > 5; ${other}`);
    expect(await placed(runOf(pruned(), onRegion(accounts())), code)).toEqual(["job.sql:2 changed", "job.sql:5"]);
  });
});

describe("a window's key that an aggregate has renamed, which no line of the plan defines", () => {
  const totals = node("HashAggregate(keys=[region_id#4L, amount#2L], functions=[])", [onAccount()]);
  const frame = "specifiedwindowframe(RowFrame, unboundedpreceding$(), unboundedfollowing$())";
  const window = `Window [count(1) windowspecdefinition(region_id#20L, ${frame}) AS n#22L], [region_id#20L]`;

  test.each([
    ['"region_id"', "4"],
    ['"region_id", "amount"', "4 changed"],
  ])("stands for one key of %s", async (keys, expected) => {
    const code = job(
      `a = ${JOINED}.select("region_id", "amount").distinct()`,
      `a.withColumn("n", F.count("*").over(Window.partitionBy(${keys}))).collect()`,
    );
    expect(await placed(runOf(node(window, [totals])), code)).toEqual([expected]);
  });
});

test("a column that Spark folds into an aggregate's unprinted results is no edit", async () => {
  const distinct = node("HashAggregate(keys=[region_id#4L, amount#2L], functions=[])", [onAccount()]);
  const code = job(
    `a = ${JOINED}.select("region_id", "amount").distinct()`,
    'a.withColumn("twice", F.col("amount") * 2).collect()',
  );
  expect(await placed(runOf(distinct), code)).toEqual(["4"]);
});

describe("twins", () => {
  const twins = job(`${over(5)}.collect()`, `${over(6)}.collect()`);
  const twin = (): PlanNode => onAccount(large());

  test("a filter's column tells them apart", async () => {
    expect(await placed(runOf(twin(), onAccount()), job(`${JOINED}.collect()`, `${over(5)}.collect()`))).toEqual([
      "5",
      "4",
    ]);
  });

  test("a write's target does", async () => {
    const code = job(`${JOINED}.write.parquet("/out/a")`, `${JOINED}.write.parquet("/out/b")`);
    expect(await placed(runOf(writing("/out/b", onAccount())), code)).toEqual(["5"]);
  });

  test("their order does, where each has run once", async () => {
    expect(await placed(runOf(twin(), twin()), twins)).toEqual(["4", "5"]);
  });

  test("their place in a union does", async () => {
    const second = join(
      "SortMergeJoin [account_id#11L], [account_id#13L], Inner",
      node("Filter (amount#12L > 6)", [scan("shop.events", "account_id#11L,amount#12L")]),
      scan("shop.accounts", "account_id#13L,region_id#14L"),
    );
    const code = job(`a = ${over(6)}`, `b = ${over(5)}`, "b.union(a).collect()");
    expect(await placed(runOf(node("Union", [twin(), second])), code)).toEqual(["5", "4"]);
  });

  test.each([1, 3])("%i executions of two twins are a tie", async (count) => {
    expect(new Set(await placed(runOf(...Array.from({ length: count }, twin)), twins))).toEqual(new Set(["tie 4,5"]));
  });

  test("order says nothing of twins on the two paths of an if", async () => {
    const code = job(
      "for day in cfg.days:",
      "    if day.isOdd:",
      `        ${over(5)}.collect()`,
      "    else:",
      `        ${over(6)}.collect()`,
    );
    expect(await placed(runOf(twin(), twin()), code)).toEqual(["tie 6,8", "tie 6,8"]);
  });

  test("the path that is followed does not win by what comes after the if", async () => {
    const code = job(
      "if cfg.flag:",
      `    a = ${over(5)}`,
      "else:",
      `    a = ${over(6)}`,
      'a.join(regions, "region_id").collect()',
    );
    expect(await placed(runOf(onRegion(twin())), code)).toEqual(["tie 5,7", "8"]);
  });

  test.each([
    ["an argument with a default", ['import os; mode = os.environ.get("MODE", "a")', 'if mode == "a":'], "else:"],
    ["an error", ["pass", "try:"], "except Exception:"],
  ])("nor does it where %s decides, and the tables are unknown", async (_, opening, otherwise) => {
    const joined = '    a = spark.table(cfg.a).join(spark.table(cfg.b), "account_id")';
    const code = job(
      ...opening,
      joined,
      otherwise,
      joined,
      'a.filter("amount > 5").join(regions, "region_id").collect()',
    );
    expect((await placed(runOf(onRegion(twin())), code))[0]).toBe("tie 6,8");
  });

  test("the other path's join is found where it fits better", async () => {
    const code = job(
      "if cfg.flag:",
      `    a = ${JOINED}`,
      "else:",
      `    a = ${over(6)}`,
      'a.join(regions, "region_id").collect()',
    );
    expect(await placed(runOf(onRegion(twin())), code)).toEqual(["7", "8"]);
  });

  test("the recorded line tells them apart", async () => {
    expect(await placed(runOf([twin(), "collect at /app/job.py:5"]), twins)).toEqual(["5"]);
  });

  test("a recorded line that another action has moved onto does not mislead", async () => {
    const run = runOf([twin(), "collect at /app/job.py:3"], [twin(), "collect at /app/job.py:4"]);
    expect(await placed(run, twins)).toEqual(["4 changed", "5 changed"]);
  });

  test("an edited twin's execution does not go to the other", async () => {
    const code = job(`${over(5)}.filter("region_id = 1").collect()`, `${over(6)}.collect()`);
    expect((await placed(runOf(twin(), twin()), code))[0]).toBe("tie 4,5");
  });
});

describe("code that is only partly known", () => {
  test.each([
    ['spark.table(sys.argv[1] + ".events")', "a hole"],
    ["spark.table(cfg.source)", "no name"],
    ['spark.read.parquet("warehouse/shop.events")', "a relative path"],
    ["clean(events)", "a helper that is not here"],
  ])("%s has %s", async (source) => {
    expect(await placed(runOf(onAccount()), job(`${source}.join(accounts, "account_id").collect()`))).toEqual(["4"]);
  });

  test.each([
    "events.join(accounts, cfg.keys, cfg.how)",
    "events.join(accounts, [events[key] == accounts[key] for key in cfg.keys])",
    "events.join(accounts, events[cfg.key] == accounts[cfg.key])",
    'events.join(accounts, f"{cfg.entity}_id")',
    "events.join(accounts, F.col(cfg.a) == F.col(cfg.b))",
    'spark.sql(f"SELECT * FROM shop.events e JOIN shop.accounts a ON e.{cfg.key} = a.{cfg.key}")',
    'spark.sql(f"SELECT * FROM shop.events JOIN shop.accounts USING ({cfg.key})")',
  ])("the tables place %s, whose keys are no edit", async (joined) => {
    const code = job("events.join(regions, cfg.keys).collect()", `${joined}.collect()`);
    expect(await placed(runOf(onAccount()), code)).toEqual(["5"]);
  });

  test("an outer join that a later join on an unknown table's column has made inner is no edit", async () => {
    const sides = 'spark.table(cfg.a).join(spark.table(cfg.b), "account_id", "left")';
    const totals = (input: PlanNode) => node("HashAggregate(keys=[region_id#4L], functions=[sum(amount#2L)])", [input]);
    const code = job(
      `a = ${sides}.join(regions, "region_id")`,
      'a.groupBy("region_id").sum("amount").write.parquet("/out")',
    );
    expect(
      await placed(runOf(writing("/out", totals(onRegion(onAccount(), scan("shop.regions", "region_id#5L"))))), code),
    ).toEqual(["4", "4"]);
  });

  test("unknown keys between unknown tables place nothing", async () => {
    const code = job("spark.table(cfg.a).join(spark.table(cfg.b), cfg.keys).collect()");
    expect(await placed(runOf(onAccount()), code)).toEqual(["none"]);
  });

  test("a subquery's name that only the outer table was read for is that table's", async () => {
    const sql = "SELECT * FROM shop.accounts\nWHERE EXISTS (SELECT * FROM shop.events WHERE e_account = a_id)";
    const sides = [scan("shop.accounts", "a_id#1L"), scan("shop.events", "e_account#2L")] as const;
    const run = runOf(join("SortMergeJoin [a_id#1L], [e_account#2L], LeftSemi", ...sides));
    expect(await placed(run, { "job.sql": sql })).toEqual(["job.sql:2"]);
  });

  test("a DataFrame that nothing is seen to consume is a part of any plan", async () => {
    expect(await placed(runOf(onRegion(onAccount())), job(`clean(${JOINED})`))).toEqual(["4", "none"]);
  });

  test("a function that nothing calls needs more than its key's name", async () => {
    const bare = job("def add(a, b):", '    return a.join(b, "account_id")');
    const filtered = job("def add(a, b):", '    return a.filter("amount > 5").join(b, "account_id")');
    expect(await placed(runOf(onAccount(large())), bare)).toEqual(["none"]);
    expect(await placed(runOf(onAccount(large())), filtered)).toEqual(["5"]);
  });

  test("a helper that is called in a way that is not followed is found in its own file", async () => {
    const lib = 'def add(a, b):\n    return a.filter("amount > 5").join(b, "account_id")\n';
    const files = { "job.py": job("clean(events, accounts).collect()"), "lib.py": `import pyspark\n${lib}` };
    expect(await placed(runOf([onAccount(large()), "collect at /app/job.py:4"]), files)).toEqual(["lib.py:3"]);
  });

  test("the query in which Spark finds a pivot's values is on the code's joins", async () => {
    const keys = "(keys=[region_id#4L], functions=[])";
    const values = node(`HashAggregate${keys}`, [
      node(`HashAggregate${keys}`, [onAccount(scan("shop.events", "account_id#1L"))]),
    ]);
    const code = job(`${JOINED}.groupBy("account_id").pivot("region_id").sum("amount").collect()`);
    expect(await placed(runOf([values, "pivot at NativeMethodAccessorImpl.java:0"]), code)).toEqual(["4"]);
  });

  test("a join inside a helper that is not here does not land on its neighbour", async () => {
    const inner = join(
      "SortMergeJoin [account_id#1L], [account_id#7L], Inner",
      events(),
      scan("shop.bans", "account_id#7L"),
    );
    const code = job('clean(events).join(accounts, "account_id").collect()');
    expect(await placed(runOf(onAccount(inner)), code)).toEqual(["none", "4"]);
  });
});

describe("other code", () => {
  test("the same key is not enough where a table differs", async () => {
    const code = job('spark.table("staging.events").join(accounts, "account_id").collect()');
    expect(await placed(runOf(onAccount()), code)).toEqual(["none"]);
  });

  test("the same join is not enough where it is written elsewhere", async () => {
    const code = job(`${JOINED}.write.parquet("/out/mine")`);
    expect(await placed(runOf(writing("/out/theirs", onAccount())), code)).toEqual(["none"]);
  });

  test.each([
    ["sum(amount), sum(tax)", "4"],
    ["sum(amount), avg(tax)", "4 changed"],
    ["sum(amount), sum(fee)", "4 changed"],
    ["sum(amount)", "4 changed"],
    ["sum(units), sum(fee)", "none"],
  ])("a query of the same joins for %s is %s", async (results, expected) => {
    const read = scan("shop.events", "account_id#1L,amount#2L,tax#7L");
    const plan = node("HashAggregate(keys=[region_id#4L], functions=[sum(amount#2L), sum(tax#7L)])", [onAccount(read)]);
    const from = "shop.events e JOIN shop.accounts a ON e.account_id = a.account_id";
    const code = job(`spark.sql("SELECT region_id, ${results} FROM ${from} GROUP BY region_id").collect()`);
    expect(await placed(runOf(plan), code)).toEqual([expected]);
  });

  test("a table in another's place is a change, though its columns cannot be told", async () => {
    const sql = `SELECT amount FROM shop.events e, shop.accounts a, shop.zones
      WHERE e.account_id = a.account_id AND a.region_id = zone_id`;
    const run = runOf(writing("/out", onRegion(onAccount())));
    expect((await placed(run, job(`spark.sql("""${sql}""").write.parquet("/out")`)))[0]).toBe("4 changed");
  });

  test("of many files, those that can win or tie are kept", async () => {
    const copies = (name: string, code: string) =>
      Array.from({ length: 20 }, (_, at) => [`${name}${at}.py`, job(`${code}.collect()`)] as const);
    const files = Object.fromEntries([...copies("near", over(5)), ...copies("same", JOINED)]);
    const { service, pathOf } = await laidOver(runOf(onAccount()), files);
    const kept = service.runContenders(Object.keys(files).map(pathOf));
    expect(kept).toEqual(
      copies("same", "")
        .slice(0, 8)
        .map(([name]) => pathOf(name)),
    );
  });

  test("a join that nothing consumes does not make a file the job, where its writes have not run", async () => {
    const writes = ["a", "b"].map((name) => `regions.join(accounts, "region_id").write.parquet("/out/${name}")`);
    expect(await placed(runOf(onAccount()), job(...writes, `clean(${JOINED})`))).toEqual(["none"]);
  });

  test("one query in common does not make a file the job", async () => {
    const bans = join(
      "SortMergeJoin [account_id#1L], [account_id#7L], LeftAnti",
      events(),
      scan("shop.bans", "account_id#7L"),
    );
    const others = ["a", "b"].map((name) => `spark.table("${name}").join(spark.table("c"), "k").collect()`);
    const run = runOf(onAccount(), onRegion(accounts()), bans);
    expect(await placed(run, job(`${JOINED}.collect()`, ...others))).toEqual(["none", "none", "none"]);
  });

  test("equal copies tie, and of near copies the one that fits the whole run wins", async () => {
    const run = runOf(onAccount(), onRegion(accounts()));
    const [short, whole] = [
      job(`${JOINED}.collect()`),
      job(`${JOINED}.collect()`, 'accounts.join(regions, "region_id").collect()'),
    ];
    expect(await placed(run, { "a.py": whole, "b.py": whole })).toEqual(["tie a.py:4,b.py:4", "tie a.py:5,b.py:5"]);
    expect(await placed(run, { "a.py": short, "b.py": whole })).toEqual(["b.py:4", "b.py:5"]);
  });

  test("the file that Spark names wins over a copy from before the edit", async () => {
    const run = runOf([onAccount(), "collect at /app/job.py:4"]);
    const files = { "old.py": job(`${JOINED}.collect()`), "job.py": job(`${over(5)}.collect()`) };
    expect(await placed(run, files)).toEqual(["job.py:4 changed"]);
  });
});

describe("code that has changed", () => {
  const SALTED = [
    'events.withColumn("salt", (F.rand() * 8).cast("int"))',
    '.join(accounts.withColumn("salt", F.explode(F.sequence(F.lit(0), F.lit(7)))), ["account_id", "salt"]).drop("salt")',
  ].join("");

  test.each([
    ["a filter", over(5)],
    ["a column", `${JOINED}.withColumn("twice", F.col("amount") * 2)`],
    ["a hint", 'events.join(F.broadcast(accounts), "account_id")'],
    ["a salt", SALTED],
    ["a repartition", 'events.repartition(50).join(accounts, "account_id")'],
    ["a join", `${JOINED}.join(regions, "region_id")`],
  ])("%s is added", async (_, edited) => {
    const { lines, write } = await laidOver(
      runOf(writing("/out", onAccount())),
      job(`${JOINED}.write.parquet("/out")`),
    );
    expect(lines()).toEqual(["4"]);
    write("job.py", job("", `${edited}.write.parquet("/out")`));
    expect(lines()).toEqual(["5 changed"]);
  });

  test("what was collected is now written", async () => {
    const run = runOf([onAccount(), "collect at /app/job.py:4"]);
    expect(await placed(run, job(`${JOINED}.write.parquet("/out")`))).toEqual(["4 changed"]);
  });

  test("an inner join is made outer", async () => {
    const code = job('events.join(accounts, "account_id", "left").write.parquet("/out")');
    expect(await placed(runOf(writing("/out", onAccount())), code)).toEqual(["4 changed"]);
  });

  test("outer joins on one key that have changed places go with their sides", async () => {
    const totals = (name: string, id: number): PlanNode =>
      node(`HashAggregate(keys=[account_id#${id}L], functions=[sum(${name}#${id + 1}L)])`, [
        scan("shop.events", `account_id#${id}L,${name}#${id + 1}L`),
      ]);
    const on = (left: PlanNode, name: string, id: number): PlanNode =>
      join(`SortMergeJoin [account_id#3L], [account_id#${id}L], LeftOuter`, left, totals(name, id));
    const run = runOf(writing("/out", on(on(accounts(), "amount", 11), "tax", 21)));
    const summed = (name: string) => `a = a.join(events.groupBy("account_id").sum("${name}"), "account_id", "left")`;
    const code = (...names: string[]) => job("a = accounts", ...names.map(summed), 'a.write.parquet("/out")');
    expect(await placed(run, code("amount", "tax"))).toEqual(["5", "6"]);
    expect(await placed(run, code("tax", "amount"))).toEqual(["6 changed", "5 changed"]);
  });

  test("an outer join is made inner", async () => {
    const run = runOf(writing("/out", onAccount(events(), accounts(), "LeftOuter")));
    expect(await placed(run, job(`${JOINED}.write.parquet("/out")`))).toEqual(["4 changed"]);
  });

  test("a removed join has no line, and the others keep theirs", async () => {
    const run = runOf(writing("/out", onRegion(onAccount())));
    expect(await placed(run, job(`${JOINED}.write.parquet("/out")`))).toEqual(["4 changed", "none"]);
  });

  test("the execution of a removed action does not go to one like it", async () => {
    expect(await placed(runOf(onAccount(), onAccount(large())), job(`${JOINED}.collect()`))).toEqual(["4", "none"]);
  });
});

describe("stages and scans", () => {
  async function stageLines(run: SparkRun, code: string) {
    const lineOf = ({ unit, start }: { unit: Parameters<typeof positionOf>[0]; start: number }) =>
      positionOf(unit, start).line;
    const { service } = await laidOver(run, code);
    return service.runReport()?.stages.map(({ place }) => place && [place.span, ...place.steps].map(lineOf));
  }

  test("a stage is on its read or its join, whatever strategy is predicted", async () => {
    const code = job('events.join(F.broadcast(accounts), "account_id").collect()');
    expect(await stageLines(shuffleJoinLog([10, 20]).read(), code)).toEqual([[2], [3], [4]]);
  });

  test("an aggregate is a step of the stage that finishes it", async () => {
    const read = events();
    const shuffle = exchange(
      "account_id#1L",
      node("HashAggregate(keys=[account_id#1L], functions=[partial_sum(amount#2L)])", [read]),
    );
    const total = node("HashAggregate(keys=[account_id#1L], functions=[sum(amount#2L)])", [shuffle], [ROWS]);
    const run = new EventLog()
      .start(0, total)
      .stage({
        id: 0,
        execution: 0,
        tasks: [
          {
            updates: [
              [read, ROWS, 9],
              [shuffle, "shuffle records written", 3],
            ],
          },
        ],
      })
      .stage({
        id: 1,
        execution: 0,
        tasks: [
          {
            updates: [
              [shuffle, "records read", 3],
              [total, ROWS, 3],
            ],
          },
        ],
      })
      .end(0)
      .read();
    expect(await stageLines(run, job('events.groupBy("account_id").sum("amount").collect()'))).toEqual([[2], [4, 4]]);
  });

  test("a window's stage is on the join that has replaced it", async () => {
    const read = events();
    const shuffle = exchange("account_id#1L", read);
    const frame = "specifiedwindowframe(RowFrame, unboundedpreceding$(), unboundedfollowing$())";
    const total = `sum(amount#2L) windowspecdefinition(account_id#1L, ${frame}) AS total#7L`;
    const run = new EventLog()
      .start(0, node(`Window [${total}], [account_id#1L]`, [shuffle]))
      .stage({
        id: 0,
        execution: 0,
        tasks: [
          {
            updates: [
              [read, ROWS, 9],
              [shuffle, "shuffle records written", 9],
            ],
          },
        ],
      })
      .stage({ id: 1, execution: 0, tasks: [{ updates: [[shuffle, "records read", 9]] }] })
      .end(0)
      .read();
    const code = job(
      'totals = events.groupBy(F.col("account_id").alias("_group_key")).agg(F.sum("amount").alias("total"))',
      'events.join(totals, F.col("account_id").eqNullSafe(F.col("_group_key"))).drop("_group_key").collect()',
    );
    expect(await stageLines(run, code)).toEqual([[2], [5]]);
  });

  test("a scan of a table with no name in the code is bound to the run's", async () => {
    const run = runOf(onAccount());
    const { report } = await laidOver(run, job('spark.table(cfg.source).join(accounts, "account_id").collect()'));
    const { scans } = placeRun(run, [report("job.py").analysis ?? []].flat());
    expect([...scans].map(([{ table }, { scan }]) => [table?.name, scan.table])).toEqual([
      ["shop.events", expect.stringContaining("${")],
      ["shop.accounts", "shop.accounts"],
    ]);
  });
});
