import { likely, worstTask } from "@joinlens/engine/detectors";
import { actionAfter } from "@joinlens/engine/fixes";
import { describe, expect, test } from "vitest";
import {
  broadcast,
  EventLog,
  exchange,
  join,
  node,
  type PlanNode,
  ROWS,
  scan,
  type Task,
  type Update,
} from "../../logs/testing/event-log";
import { sum } from "../../runs/figures";
import { workspace } from "../../testing/workspace";
import { whatIf } from "../what-if";

const PARTITIONS = 50;
/** Spark's hash of a NULL is 42, so this is its partition. */
const NULLS_LAND = 42;
const ORDINARY = 1e6;
const HOT = 40e6;
const EVENTS = HOT + PARTITIONS * ORDINARY;
const MAPPERS = 90;
const CONF = { "spark.sql.shuffle.partitions": `${PARTITIONS}`, "spark.sql.adaptive.enabled": "false" };

const skewed = (at = 7, hot = HOT, ordinary = ORDINARY): number[] =>
  Array.from({ length: PARTITIONS }, (_, partition) => ordinary + (partition === at ? hot : 0));

const events = (): PlanNode => scan("shop.events", "account_id#1L,amount#2L,note#3");
const filter = (condition: string, child: PlanNode): PlanNode => node(`Filter ${condition}`, [child], [ROWS]);
const chain = (top: PlanNode): PlanNode[] => [top, ...top.children.flatMap(chain)];

function saved(rows: PlanNode): PlanNode {
  const nodeName = "Execute InsertIntoHadoopFsRelationCommand";
  const text = `${nodeName} file:/warehouse/shop.db/result, false, Parquet, [], Append, \`spark_catalog\`.\`shop\`.\`result\`, [account_id]`;
  return node("AdaptiveSparkPlan isFinalPlan=true", [{ ...node(text, [rows]), nodeName }]);
}

/** The tasks that write a shuffle of rows of 100 bytes, which compress to half. */
function mappers(shuffle: PlanNode, rows: number, count: number): Task[] {
  const counting = chain(shuffle).filter(({ metrics }) => metrics.some(({ name }) => name === ROWS));
  const updates: Update[] = [
    ...counting.map((operator): Update => [operator, ROWS, rows / count]),
    [shuffle, "shuffle records written", rows / count],
    [shuffle, "data size", (rows * 100) / count],
    [shuffle, "shuffle bytes written", (rows * 50) / count],
  ];
  return Array.from({ length: count }, () => ({ updates }));
}

interface JoinRun {
  byTask?: number[];
  accounts?: number;
  type?: "Inner" | "LeftOuter";
  /** A filter of the events, as Spark prints it. */
  where?: string;
  conf?: Record<string, string>;
  secondsOf?: (rows: number) => number;
  /** How the largest task ends, if it does not succeed. */
  end?: Task["end"];
  read?: PlanNode;
  above?: (joined: PlanNode) => PlanNode;
}

/** A sort-merge join in which each event meets one account. */
function joinRun({ byTask = skewed(), accounts = 20e6, type = "Inner", where, conf, end, ...rest }: JoinRun = {}) {
  const tests = [...(type === "Inner" ? ["isnotnull(account_id#1L)"] : []), ...(where ? [where] : [])];
  const { read = events() } = rest;
  const kept = tests.length > 0 ? filter(`(${tests.join(" AND ")})`, read) : read;
  const left = exchange("account_id#1L", kept, PARTITIONS);
  const known = filter("isnotnull(account_id#4L)", scan("shop.accounts", "account_id#4L,name#5"));
  const right = exchange("account_id#4L", known, PARTITIONS);
  const joined = join(`SortMergeJoin [account_id#1L], [account_id#4L], ${type}`, left, right);
  const tasks = byTask.map(
    (rows): Task => ({
      seconds: rest.secondsOf?.(rows) ?? 1,
      bytes: (rows + accounts / PARTITIONS) * 50,
      end: rows === Math.max(...byTask) ? end : undefined,
      updates: [
        [left, "records read", rows],
        [right, "records read", accounts / PARTITIONS],
        [joined, ROWS, rows],
      ],
    }),
  );
  const log = new EventLog({ conf: { ...CONF, ...conf } })
    .start(0, saved(rest.above?.(joined) ?? joined))
    .stage({ id: 0, execution: 0, tasks: mappers(left, sum(byTask), MAPPERS) })
    .stage({ id: 1, execution: 0, tasks: mappers(right, accounts, 20) });
  if (end === "running") return log.stage({ id: 2, execution: 0, tasks, isRunning: true }).read();
  const failure = end && "java.lang.OutOfMemoryError: Java heap space";
  return log.stage({ id: 2, execution: 0, tasks, failure }).end(0, failure).stop().read();
}

/** The events are shuffled for one step. */
function stepRun(byTask: number[], planOf: (shuffle: PlanNode) => PlanNode, cause = "ENSURE_REQUIREMENTS") {
  const read = events();
  const shuffle = exchange("account_id#1L", read, PARTITIONS);
  shuffle.simpleString = shuffle.simpleString.replace("ENSURE_REQUIREMENTS", cause);
  const tasks = byTask.map((rows): Task => ({ bytes: rows * 50, updates: [[shuffle, "records read", rows]] }));
  return new EventLog({ conf: { ...CONF, "spark.sql.adaptive.enabled": "true" } })
    .start(0, saved(planOf(shuffle)))
    .driverUpdates(0, [read, "size of files read", 9e9], [read, "number of files read", MAPPERS])
    .stage({ id: 0, execution: 0, tasks: mappers(shuffle, sum(byTask), MAPPERS) })
    .stage({ id: 1, execution: 0, tasks })
    .end(0)
    .stop()
    .read();
}

const windowOver = (child: PlanNode): PlanNode =>
  node(
    "Window [sum(amount#2L) windowspecdefinition(account_id#1L, specifiedwindowframe(RowFrame, unboundedpreceding$(), unboundedfollowing$())) AS total#9L], [account_id#1L]",
    [child],
  );

const job = (...lines: string[]): string =>
  [
    "import os",
    "from pyspark.sql import Window, functions as F",
    'events = spark.table("shop.events")',
    'accounts = spark.table("shop.accounts")',
    ...lines,
    'result.write.saveAsTable("shop.result")\n',
  ].join("\n");

const INNER = 'result = events.join(accounts, "account_id")';
const LEFT = 'result = events.join(accounts, "account_id", "left")';
const TOTAL = '.withColumn("total", F.sum("amount").over(Window.partitionBy("account_id")))';

async function opened(code: string, run: ReturnType<typeof joinRun>, config?: object) {
  const files = await workspace({ "job.py": code, ...(config && { "joinlens.yaml": config }) });
  files.service.setRun(run, [files.pathOf("job.py")]);
  return {
    ...files,
    found: () => files.diagnostics("job.py"),
    rules: () => files.diagnostics("job.py").map(({ rule }) => rule),
    join: () => files.predictions("job.py").find(({ status }) => status === "planned"),
    worst: () => worstTask(files.report("job.py").analysis.simulations[0])?.rows,
  };
}

const hotConfig = (share: string) => ({
  tables: {
    "shop.events": {
      rows: EVENTS,
      bytes: "5GB",
      columns: {
        account_id: { type: "bigint", distinct: 20e6, nulls: 0, hot: [{ value: 17, share }] },
        amount: "bigint",
        note: "string",
      },
    },
  },
});

describe("a join that straggled", () => {
  test("has the run's figures, and its cures, with no config", async () => {
    const { found, join } = await opened(job(INNER), joinRun());
    expect(found()).toMatchObject([{ rule: "skewed-join", line: 5, fixes: ["set-conf", "salt"] }]);
    // 41M events and 400K accounts, against 1M and 400K, at 100 bytes each.
    expect(found()[0].message).toContain("41M rows (3.9 GB) went to one task, as measured in the run, 30× the median");
    expect(likely(join().tasksAfter.largest.rows)).toBe(HOT + ORDINARY + 400_000);
    expect(join().left.hotKeys).toMatchObject([{ rows: HOT, values: [undefined] }]);
  });

  test.each([
    ["a filter of unknown share", 'events = events.where(F.col("note").rlike("a+b"))', "RLIKE(note#3, a+b)"],
    ["a helper that cannot be followed", "import lib\nevents = lib.tidy(events)", "(amount#2L > 5)"],
    ["a UDF", "events = events.where(F.udf(len)('note') > 3)", "(pythonUDF0#8 > 3)"],
    ["tables that are arguments", 'events, accounts = [spark.table(os.environ[it]) for it in ["A", "B"]]', undefined],
  ])("is found and cured behind %s", async (_, before, where) => {
    const { found } = await opened(job(before, INNER), joinRun({ where }));
    expect(found().map(({ rule, fixes }) => [rule, fixes.includes("salt")])).toEqual([["skewed-join", true]]);
  });

  test("lets no fix through that another value of an argument would make wrong", async () => {
    const code = job('result = events.join(accounts, "account_id", os.environ.get("HOW", "inner"))');
    const { found, fix } = await opened(code, joinRun());
    expect(found()).toMatchObject([{ rule: "skewed-join", fixes: ["set-conf"] }]);
    expect(fix("job.py", "salt").refused).toContain("type is chosen when the job runs");
  });

  test("is found although the model of AQE would have split it", async () => {
    const { found } = await opened(job(INNER), joinRun({ conf: { "spark.sql.adaptive.enabled": "true" } }));
    expect(found()).toMatchObject([{ message: expect.stringContaining("AQE did not split it in the run") }]);
    expect(found()[0].fixes).toEqual(["salt"]);
  });

  test("is not cured by a threshold where the planner's size is unknown", async () => {
    const conf = { "spark.sql.autoBroadcastJoinThreshold": "-1" };
    const { fix } = await opened(job(INNER), joinRun({ accounts: 20_000, conf }));
    const { fix: settings, outcome } = fix("job.py", "set-conf").simulated;
    expect(settings.settings.map(({ key }) => key)).toEqual(["spark.sql.adaptive.enabled"]);
    expect(outcome.join("")).toContain("largest task 41M →");
  });

  test.each([
    ["a config that denies its hot key", hotConfig("0.1%"), {}],
    [
      "a key that is small but slow",
      { tables: { "shop.events": { ...hotConfig("50%").tables["shop.events"], rows: 900_000, bytes: "50MB" } } },
      { byTask: skewed(7, 450_000, 9000), accounts: 5000, secondsOf: (rows) => rows / 10_000 },
    ],
  ])("does not call its salt needless for %s", async (_, config, run) => {
    const { fix, write, rules } = await opened(job(INNER), joinRun(run), config);
    write("job.py", fix("job.py", "salt").text);
    expect(rules()).toEqual([]);
  });

  test("counts at any size if it was slow", async () => {
    const small = { byTask: skewed(7, 450_000, 9000), accounts: 5000 };
    const quick = await opened(job(INNER), joinRun(small));
    const slow = await opened(job(INNER), joinRun({ ...small, secondsOf: (rows) => rows / 10_000 }));
    expect([quick.rules(), slow.rules()]).toEqual([[], ["skewed-join"]]);
  });

  test.each([
    ["running" as const, "that had not ended"],
    [{ Reason: "ExceptionFailure", "Class Name": "java.lang.OutOfMemoryError" }, "that failed"],
  ])("gets what the other tasks left of the shuffle, where its task has no end", async (end, words) => {
    const { found, join } = await opened(job(INNER), joinRun({ end }));
    expect(found()).toMatchObject([{ rule: "skewed-join", message: expect.stringContaining(words) }]);
    expect(found()[0].fixes).toContain("salt");
    expect(join().tasksAfter.largest.sideRows.left).toBe(HOT + ORDINARY);
  });

  test("is blamed on NULLs only in their partition, and only where they are shuffled", async () => {
    const rulesOf = async (code: string, type: JoinRun["type"], at: number) =>
      (await opened(job(code), joinRun({ type, byTask: skewed(at) }))).rules();
    expect(await rulesOf(LEFT, "LeftOuter", NULLS_LAND)).toEqual(["null-key-skew"]);
    expect(await rulesOf(LEFT, "LeftOuter", 7)).toEqual(["skewed-join"]);
    expect(await rulesOf(INNER, "Inner", NULLS_LAND)).toEqual(["skewed-join"]);
  });

  test("is left to the window that gathers its hot key again", async () => {
    const { found, fix } = await opened(job(INNER + TOTAL), joinRun({ above: windowOver }));
    expect(found().map(({ rule }) => rule)).toEqual(["skewed-shuffle"]);
    expect(worstTask(actionAfter(fix("job.py", "salt").simulated))).toMatchObject({ place: { kind: "window" } });
  });

  test("is still blamed on its hot key where a salt is too small", async () => {
    const { fix, write, found } = await opened(job(INNER), joinRun());
    write("job.py", fix("job.py", "salt", { saltFactor: 2 }).text);
    // Half of the hot key's 40M rows, with 1M ordinary events and twice 400K accounts.
    expect(found()).toMatchObject([
      { rule: "salt-factor", message: expect.stringMatching(/^22M rows .* go to one task/) },
    ]);
  });

  test("says how to get the hot values, and takes them from the config once they are there", async () => {
    const bare = await opened(job(INNER), joinRun());
    expect(bare.fix("job.py", "salt-hot-keys").refused).toContain("joinlens stats script");
    const { fix, join } = await opened(job(INNER), joinRun(), hotConfig("25%"));
    expect(fix("job.py", "salt-hot-keys").text).toContain("17");
    expect(join().left.hotKeys).toMatchObject([{ rows: HOT, values: [17n] }]);
  });

  test("says that a broadcast rests on one run, and takes no key to be unique", async () => {
    const { fix, join } = await opened(job(INNER), joinRun({ accounts: 1e6 }));
    expect(fix("job.py", "broadcast").simulated.caveat.join("")).toContain("that of one run");
    expect(join().right.unique).toBeUndefined();
  });
});

test("an action that did not run leaves the last word to the one that did", async () => {
  const code = job(`result = events${TOTAL}`, "result.explain()");
  const { rules } = await opened(code, stepRun(skewed(0, 0), windowOver), hotConfig("40%"));
  expect(rules()).toEqual([]);
});

test("a window that has read all its rows straggles under a limit too", async () => {
  const run = stepRun(skewed(), (shuffle) => node("CollectLimit 21", [windowOver(shuffle)]));
  const { rules } = await opened(job(`result = events${TOTAL}.limit(21)`), run);
  expect(rules()).toEqual(["skewed-shuffle"]);
});

test("a window's cure is simulated on a table that has no name", async () => {
  const code = job('events = spark.table(os.environ["A"])', `result = events${TOTAL.replace("F.sum", "F.count")}`);
  const { found, fix } = await opened(code, stepRun(skewed(), windowOver));
  expect(found()).toMatchObject([{ rule: "skewed-shuffle", fixes: ["aggregate-and-join"] }]);
  const { stages } = actionAfter(fix("job.py", "aggregate-and-join").simulated);
  expect(stages.filter(({ tasks }) => !tasks)).toEqual([]);
});

test("the values of a list are not called measured, since a log has only their bytes", async () => {
  const lists = (mode: string, child: PlanNode): PlanNode =>
    node(`ObjectHashAggregate(keys=[account_id#1L], functions=[${mode}collect_list(note#3, 0, 0)])`, [child], [ROWS]);
  const shuffle = exchange("account_id#1L", lists("partial_", events()), PARTITIONS);
  const final = lists("", shuffle);
  const updates: Update[] = [
    [shuffle, "records read", EVENTS / PARTITIONS],
    [final, ROWS, ORDINARY],
  ];
  const tasks = skewed().map((rows): Task => ({ bytes: rows * 50, updates }));
  const run = new EventLog({ conf: CONF })
    .start(0, saved(final))
    .stage({ id: 0, execution: 0, tasks: mappers(shuffle, EVENTS, MAPPERS) })
    .stage({ id: 1, execution: 0, tasks })
    .end(0)
    .read();
  const { found } = await opened(job('result = events.groupBy("account_id").agg(F.collect_list("note"))'), run);
  expect(found()).toMatchObject([{ message: expect.stringMatching(/^About 41M rows .* by its bytes in the run/) }]);
});

describe("an even run", () => {
  const even = () => joinRun({ byTask: skewed(0, 0, EVENTS / PARTITIONS) });

  test("draws no finding, and asks for no statistics", async () => {
    expect((await opened(job(INNER), even())).found()).toEqual([]);
  });

  test("gives a join in a union only its own tasks, where it shares a shuffle with the other part", async () => {
    const shuffled = (table: string, id: number): PlanNode =>
      exchange(`account_id#${id}L`, filter(`isnotnull(account_id#${id}L)`, scan(table, `account_id#${id}L`)), 2);
    const [few, many, accounts] = [shuffled("shop.old", 6), shuffled("shop.events", 1), shuffled("shop.accounts", 4)];
    const joins = [
      join("SortMergeJoin [account_id#6L], [account_id#4L], Inner", few, accounts),
      join(
        "SortMergeJoin [account_id#1L], [account_id#4L], Inner",
        many,
        node("ReusedExchange [account_id#4L], Exchange", [accounts]),
      ),
    ];
    const part = (read: PlanNode, joined: PlanNode, rows: number): Task[] =>
      new Array<Task>(2).fill({
        updates: [
          [read, "records read", rows],
          [accounts, "records read", ORDINARY],
          [joined, ROWS, rows],
        ],
      });
    const run = new EventLog({ conf: { ...CONF, "spark.sql.shuffle.partitions": "2" } })
      .start(0, saved(node("Union", joins)))
      .stage({ id: 0, execution: 0, tasks: mappers(few, 2 * ORDINARY, 2) })
      .stage({ id: 1, execution: 0, tasks: mappers(many, 2 * HOT, 20) })
      .stage({ id: 2, execution: 0, tasks: mappers(accounts, 2 * ORDINARY, 2) })
      .stage({ id: 3, execution: 0, tasks: [...part(few, joins[0], ORDINARY), ...part(many, joins[1], HOT)] })
      .end(0)
      .read();
    const code = job('old = spark.table("shop.old").join(accounts, "account_id")', INNER, "result = old.union(result)");
    const { predictions } = await opened(code, run);
    expect(predictions("job.py").map(({ observed }) => observed?.groups)).toEqual([
      [{ count: 2, rows: [ORDINARY, ORDINARY] }],
      [{ count: 2, rows: [HOT, ORDINARY] }],
    ]);
  });

  test("has no straggler while most of its tasks are yet to end", async () => {
    // The first tasks to end are 10% small, so the others hold 5 tasks' rows more than those suggest.
    const byTask = skewed(0, 0).map((rows, at) => (at < 3 ? 0.9 * rows : rows));
    const { rules } = await opened(job(INNER), joinRun({ byTask, accounts: 1000, end: "running" }));
    expect(rules()).not.toContain("skewed-join");
  });

  test("overrules a config's hot key while it is open", async () => {
    const config = { ...hotConfig("40%"), spark: { conf: CONF } };
    config.tables["shop.accounts"] = {
      rows: 20e6,
      bytes: "1GB",
      primaryKey: ["account_id"],
      columns: { account_id: "bigint", name: "string" },
    };
    const explained = 'result.groupBy("account_id").count().explain()';
    const { rules, service } = await opened(job(INNER, explained), even(), config);
    expect(rules()).toEqual([]);
    service.setRun(undefined);
    expect(rules()).toEqual(["skewed-join"]);
  });
});

describe("a cure that is applied", () => {
  const coalesced = () => {
    const read = events();
    const kept = filter("RLIKE(note#3, a+b)", read);
    const updates: Update[] = [
      [read, ROWS, EVENTS],
      [kept, ROWS, 1000],
    ];
    return new EventLog({ conf: CONF })
      .start(0, node("Coalesce 1", [kept]))
      .driverUpdates(0, [read, "size of files read", 9e9], [read, "number of files read", 90])
      .stage({ id: 0, execution: 0, tasks: [{ updates, bytes: 9e9 }] })
      .end(0)
      .stop()
      .read();
  };

  test.each([
    ["salt", "skewed-join", INNER, () => joinRun()],
    ["set-conf", "skewed-join", INNER, () => joinRun()],
    ["broadcast", "skewed-join", INNER, () => joinRun({ accounts: 1e6 })],
    ["split-null-keys", "null-key-skew", LEFT, () => joinRun({ type: "LeftOuter", byTask: skewed(NULLS_LAND) })],
    ["aggregate-and-join", "skewed-shuffle", `result = events${TOTAL}`, () => stepRun(skewed(), windowOver)],
    [
      "rebalance",
      "skewed-shuffle",
      'result = events.repartition("account_id")',
      () => stepRun(skewed(), (shuffle) => node("WriteFiles", [shuffle]), "REPARTITION_BY_COL"),
    ],
    ["keep-parallel", "single-task", 'result = events.where(F.col("note").rlike("a+b")).coalesce(1)', coalesced],
  ] as const)("%s ends the %s, and gives the task that it promised", async (id, rule, code, run) => {
    const { found, fix, write, worst, rules } = await opened(job(code), run());
    expect(found().map((it) => [it.rule, it.fixes.includes(id)])).toEqual([[rule, true]]);
    const { text, simulated } = fix("job.py", id);
    const promised = worstTask(actionAfter(simulated)).rows;
    expect(promised).toBeLessThan(HOT / 2);

    write("job.py", text);
    expect(rules()).toEqual([]);
    expect(worst() / promised).toBeCloseTo(1, 1);
    expect((await opened(text, run())).rules()).not.toContain(rule);
  });
});

test.each(["split-null-keys", "salt-hot-keys"] as const)("%s cures the NULLs of a key that is computed", async (id) => {
  const computed = 'events = events.withColumn("account_id", F.expr("nullif(account_id, -1)"))';
  const projected = (read: PlanNode): PlanNode =>
    node("Project [if ((account_id#6L = -1)) null else account_id#6L AS account_id#1L, amount#2L, note#3]", [read]);
  const read = projected(scan("shop.events", "account_id#6L,amount#2L,note#3"));
  const run = joinRun({ type: "LeftOuter", byTask: skewed(NULLS_LAND), read });
  const { found, fix, write, join } = await opened(job(computed, LEFT), run);
  expect(found()[0].fixes).toContain(id);
  const { text, simulated } = fix("job.py", id);
  write("job.py", text);
  expect(found()).toEqual([]);
  expect(likely(join().tasksAfter.largest.rows) / likely(simulated.after.tasksAfter.largest.rows)).toBeCloseTo(1, 1);
});

describe("an edit to the data", () => {
  const filtered = (test: string) => job(`events = events.where("${test}")`, INNER);
  const run = () => joinRun({ where: "(amount#2L > 5)" });

  test.each([
    ["a new filter", "amount > 5 and note like 'a%'"],
    ["another bound on the same column", "amount > 5 and amount < 9"],
    ["another literal", "amount > 5000"],
    ["no filter", "true"],
  ])("with %s is no longer called measured, until it is undone", async (_, test) => {
    const { rules, write, join } = await opened(filtered("amount > 5"), run());
    expect(rules()).toEqual(["skewed-join"]);
    write("job.py", filtered(test));
    expect(rules()).not.toContain("skewed-join");
    expect([join().left.isMeasured, join().right.isMeasured, join().observed]).toEqual([false, true, undefined]);
    write("job.py", filtered("amount > 5"));
    expect(rules()).toEqual(["skewed-join"]);
  });

  test.each([
    ["a key that is computed anew", 'events = events.withColumn("account_id", F.expr("nullif(account_id, -1)"))'],
    ["each row twice", "events = events.union(events)"],
  ])("that gives %s drops the run's figures", async (_, line) => {
    const { write, join, rules } = await opened(job(INNER), joinRun());
    expect(rules()).toEqual(["skewed-join"]);
    write("job.py", job(line, INNER));
    const reopened = await opened(job(line, INNER), joinRun());
    expect([join().left.isMeasured, reopened.join().left.isMeasured]).toEqual([false, false]);
  });

  test.each([
    ["a tenth of the amounts", "amount < 100", EVENTS / 10],
    ["all but the hot key", "account_id <> 17", EVENTS - HOT],
  ])("that keeps %s has that share of the measured rows", async (_, test, rows) => {
    const config = hotConfig("44%");
    Object.assign(config.tables["shop.events"].columns, {
      amount: { type: "bigint", distinct: 1000, min: 0, max: 999 },
    });
    const before = 'events = events.where(F.col("note").rlike("a+b"))';
    const { write, join, rules } = await opened(job(before, INNER), joinRun({ where: "RLIKE(note#3, a+b)" }), config);
    expect(rules()).toEqual(["skewed-join"]);
    write("job.py", job(before, `events = events.where("${test}")`, INNER));
    expect(likely(join().left.rows) / rows).toBeCloseTo(1, 1);
  });

  test("that was made before the run was opened leaves the old rows as an upper bound", async () => {
    const { join } = await opened(filtered("amount > 5 and note like 'a%'"), run());
    expect(join().left).toMatchObject({ isMeasured: false, rows: { likely: EVENTS, bound: { least: 0 } } });
  });

  test("elsewhere reuses the simulation", async () => {
    const { write, join } = await opened(job(INNER), joinRun());
    const before = join();
    write("job.py", `${job(INNER)}print(1)\n`);
    expect(join()).toBe(before);
  });
});

test("a broadcast that failed is an error, which goes with its hint", async () => {
  const sent = broadcast(filter("isnotnull(account_id#4L)", scan("shop.accounts", "account_id#4L,name#5")));
  const streamed = filter("isnotnull(account_id#1L)", events());
  const run = new EventLog({ conf: CONF })
    .start(0, join("BroadcastHashJoin [account_id#1L], [account_id#4L], Inner, BuildRight, false", streamed, sent))
    .stage({
      id: 0,
      execution: 0,
      tasks: [
        {
          updates: chain(sent)
            .slice(1)
            .map((it): Update => [it, ROWS, 3e6]),
        },
      ],
    })
    .end(0, "org.apache.spark.SparkException: Not enough memory to build and broadcast the table to all worker nodes.")
    .read();
  const { found, fix, write, rules } = await opened(job(INNER.replace("accounts", "F.broadcast(accounts)")), run);
  expect(found()[0]).toMatchObject({
    rule: "oversized-broadcast",
    severity: "error",
    fixes: ["merge-hint", "remove-hint"],
    message: expect.stringContaining("failed in the run, at a measured 3M rows: the driver ran out of memory"),
  });
  write("job.py", fix("job.py", "merge-hint").text);
  expect(rules()).not.toContain("oversized-broadcast");
});

test("a what-if scales the run's figures", async () => {
  const { report } = await opened(job(INNER), joinRun());
  const [plan] = report("job.py").joins[0].plans;
  const largest = (scenario) => whatIf(plan, scenario).subject.tasksAfter.largest.sideRows.left;
  expect(largest({})).toBe(HOT + ORDINARY);
  expect(largest({ growth: 3 }) / (3 * (HOT + ORDINARY))).toBeCloseTo(1, 1);
  // The other keys take the rows that the hot one gives up.
  expect(largest({ hotShare: 0.5 }) / (HOT / 2 + (EVENTS - HOT / 2) / PARTITIONS)).toBeCloseTo(1, 1);
  expect(largest({ adaptive: true })).toBeLessThan(HOT / 10);
});
