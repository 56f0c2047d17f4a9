import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { QueryLog, tasksOf } from "../../server/src/logs/testing/queries";
import { joinlens, scratchFolder } from "../support/cli";

/** With the 100 accounts of each task, the largest reads 20,000,100 rows and the median 100,100. It takes 200 s. */
const HOT = tasksOf(20, 100_000, 20e6);
const EVEN = tasksOf(20, 21.9e6 / 20);
const conf = { "spark.sql.adaptive.skewJoin.enabled": "false", "spark.sql.autoBroadcastJoinThreshold": "-1" };
const skewed = () => new QueryLog({ conf }).shuffleJoin({ rows: HOT });
const SKEWED = skewed().stop().text();

const JOB = `events = spark.table("shop.events")
accounts = spark.table("shop.accounts")
joined = events.join(accounts, "account_id")
joined.collect()
`;

const PLAN = `== Physical Plan ==
AdaptiveSparkPlan isFinalPlan=false
+- SortMergeJoin [account_id#1L], [account_id#3L], Inner
   :- Exchange hashpartitioning(account_id#1L, 200), ENSURE_REQUIREMENTS, [plan_id=1]
   :  +- FileScan parquet spark_catalog.shop.events[account_id#1L,amount#2L] Batched: true, Format: Parquet
   +- Exchange hashpartitioning(account_id#3L, 200), ENSURE_REQUIREMENTS, [plan_id=2]
      +- FileScan parquet spark_catalog.shop.accounts[account_id#3L,name#4] Batched: true, Format: Parquet
`;

/** It says that the events are few, and that the accounts will be broadcast. */
const CONFIG = `tables:
  shop.events: { rows: 1M, bytes: 1GB, columns: { account_id: bigint, amount: bigint } }
  shop.accounts: { rows: 2000, bytes: 100KB, primaryKey: [account_id], columns: { account_id: bigint, name: string } }
`;

function log(files: Parameters<typeof scratchFolder>[0], ...args: string[]): string {
  const { status, stdout, stderr } = joinlens(scratchFolder(files), ["log", ...args]);
  expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
  return stdout;
}

const json = (...[files, ...args]: Parameters<typeof log>) => JSON.parse(log(files, ...args, "--format", "json"));
const unwrapped = (text: string): string => text.replace(/\s+/g, " ");

describe("the JSON", () => {
  test("has the run's figures with no code, and null for what is unknown", () => {
    const report = json({ run: SKEWED }, "run");
    expect(report).toMatchObject({ version: 1, spark: "3.5.3", platform: null, comparison: null, diagnostics: [] });
    const [{ id, joins, stages }] = report.executions;
    expect(id).toBe(0);
    expect(joins).toMatchObject([
      {
        path: null,
        line: null,
        type: "inner",
        strategy: "SortMergeJoin",
        skewSplit: false,
        outputRows: 21.9e6,
        left: { rows: 21.9e6, tables: ["shop.events"], keys: ["account_id"] },
        right: { rows: 2000 },
        predicted: null,
      },
    ]);
    expect(stages[2]).toMatchObject({
      id: 2,
      path: null,
      line: null,
      tasks: 20,
      seconds: 200,
      largestTask: { rows: 20_000_100 },
      medianTask: { rows: 100_100 },
      cause: { kind: "hot-key", trouble: true, notSplit: "skew-join-off" },
    });
  });

  test("has each line, and as `predicted` the join's entry of the report", () => {
    const files = { run: SKEWED, "jobs/job.py": JOB, "jobs/other.py": "x = 1\n", "joinlens.yaml": CONFIG };
    const [{ joins, stages }] = json(files, "run", ".").executions;
    const report = JSON.parse(joinlens(scratchFolder(files), ["check", "jobs/job.py", "--format", "json"]).stdout);
    expect(joins[0]).toMatchObject({ path: "jobs/job.py", line: 3, column: 17, predictedFrom: "config" });
    expect(joins[0].predicted).toEqual(report.files[0].joins[0]);
    expect(joins[0].differs).toEqual(expect.arrayContaining(["strategy", "left"]));
    expect(joins[0].differs).not.toContain("right");
    expect(stages.map(({ line }) => line)).toEqual([1, 2, 3]);
  });

  test("names a notebook's cell", () => {
    const cells = JOB.split("joined =").map((source, at) => ({
      cell_type: "code",
      source: at ? `joined =${source}` : source,
    }));
    const files = { run: SKEWED, "job.ipynb": { nbformat: 4, metadata: {}, cells } };
    expect(json(files, "run", "job.ipynb").executions[0].joins[0]).toMatchObject({ cell: 2, line: 1 });
  });
});

describe("the text", () => {
  test("starts with the slowest stage and its cause, and names a join by its tables", () => {
    const text = log({ run: SKEWED }, "run");
    expect(text).toMatch(/Slowest stages\n.*\n +2 +3\.3 min +20 +100K +20M +200× +Join on account_id\n/);
    expect(unwrapped(text)).toContain("a hot value of `account_id` in `shop.events` fills one task");
    expect(unwrapped(text)).toContain("`spark.sql.adaptive.skewJoin.enabled` was off");
    expect(text).toMatch(/sort-merge +22M +2K +22M +20M +shop\.events ⋈ shop\.accounts on account_id/);
  });

  test("flags the strategy and the rows that a config gets wrong, and no others", () => {
    const text = log({ run: SKEWED, "job.py": JOB, "joinlens.yaml": CONFIG }, "run", "job.py");
    expect(text).toMatch(/job\.py:3 +2 +sort-merge +22M +2K .*\n +predicted +! broadcast +! 1M +2K /);
  });

  test("finds nothing in a healthy run", () => {
    const text = log({ run: new QueryLog().broadcastJoin(EVEN).stop().text(), "job.py": JOB }, "run", ".");
    expect(text).not.toMatch(/skew|warning/i);
    expect(text).toContain("1 of 1 join placed. No findings.");
  });

  test("leaves a tie without a line, and names its rivals", () => {
    const files = { run: SKEWED, "a.py": JOB, "b.py": JOB };
    expect(log(files, "run", ".")).toMatch(/tie +2 +sort-merge.*\n.*equally well: a\.py:3:17, b\.py:3:17\./);
    expect(json(files, "run", ".").executions[0].joins[0]).toMatchObject({
      line: null,
      ties: [{ path: "a.py" }, { path: "b.py" }],
    });
  });

  test("says so where the code is another job's", () => {
    const other = 'spark.table("hr.staff").join(spark.table("hr.teams"), "team_id").collect()\n';
    const text = log({ run: SKEWED, "job.py": other }, "run", "job.py");
    expect(text).toMatch(/not found +2 +sort-merge/);
    expect(text).toContain("Nothing of this run was found in that code.");
  });

  test("puts a failed broadcast first, with its line, and without the error's text", () => {
    const error = "org.apache.spark.SparkException: Could not execute broadcast in 300 secs. hunter2";
    const files = { run: new QueryLog().broadcastJoin(EVEN, error).stop().text(), "job.py": JOB };
    const text = log(files, "run", "job.py");
    expect(text).toMatch(
      /^Spark.*\n\nFailed in query 0.*: a broadcast took longer.*\n +job\.py:3\*?: The join .* It broadcasts `shop\.accounts`/,
    );
    expect(text).not.toContain("hunter2");
    expect(json(files, "run").executions[0].failure).toMatchObject({ kind: "broadcast-timeout", join: 0 });
  });

  test("passes on that the log is cut off", () => {
    expect(log({ run: SKEWED.slice(0, -200) }, "run")).toMatch(/^Spark.*\n.*cut off/);
  });

  test("is bounded, keeps a quick straggler among slower stages, and with --all lists everything", () => {
    const many = new QueryLog({ conf });
    for (let turn = 0; turn < 40; turn++)
      many.shuffleJoin({ rows: tasksOf(4, 90e6), table: `shop.${"t".repeat(turn + 1)}` });
    const files = { run: many.shuffleStep(HOT).stop().text() };
    const [short, all] = [log(files, "run"), log(files, "run", "--all")];
    expect(short.split("\n").length).toBeLessThan(45);
    expect(short).toMatch(/200× +Window by account_id/);
    expect(short).toContain("And 25 more joins. --all lists them.");
    expect(all.match(/ ⋈ /g)).toHaveLength(40);
    expect(all.match(/(Read of|Join on|Window by) /g)).toHaveLength(40 * 3 + 2);
  });

  test("lets no name in a log drive the terminal", () => {
    const run = new QueryLog({ conf }).shuffleJoin({ rows: HOT, table: "shop.ev\u001b[2J\u202eents" }).stop().text();
    const files = { run, other: SKEWED };
    for (const text of [log(files, "run"), log(files, "other", "--against", "run")]) {
      expect(text).toContain("Read of ");
      expect(text.replaceAll("\n", "")).not.toMatch(/[\p{Cc}\p{Bidi_Control}]/u);
    }
  });
});

test("the printed command applies a cure with no config", () => {
  const folder = scratchFolder({ run: SKEWED, "job.py": JOB });
  const text = joinlens(folder, ["log", "run", "."]).stdout;
  expect(text).toContain("job.py:3:17: warning[skewed-join]");
  const [, command] = /joinlens (fix .*) --diff/.exec(text);
  expect(joinlens(folder, [...command.split(" "), "--write"])).toMatchObject({
    status: 0,
    stderr: expect.stringContaining("20M →"),
  });
  expect(readFileSync(join(folder, "job.py"), "utf8")).toMatch(/broadcast|salt/);
});

test("fix says so where the log is another job's", () => {
  const folder = scratchFolder({
    run: SKEWED,
    "job.py": 'spark.table("hr.staff").join(spark.table("hr.teams"), "id").collect()\n',
  });
  expect(joinlens(folder, ["fix", "job.py", "--line", "1", "--apply", "broadcast", "--log", "run"])).toMatchObject({
    status: 0,
    stderr: expect.stringContaining("Nothing of that run was found"),
  });
});

test("a join in a helper is placed there, and cured through its caller", () => {
  const folder = scratchFolder({
    run: SKEWED,
    "lookups.py": 'def enrich(facts, lookup):\n    return facts.join(lookup, "account_id")\n',
    "job.py":
      'from lookups import enrich\nenrich(spark.table("shop.events"), spark.table("shop.accounts")).collect()\n',
  });
  for (const code of ["job.py", "lookups.py", "."])
    expect(joinlens(folder, ["log", "run", code]).stdout).toMatch(/lookups\.py:2:18: warning\[skewed-join\]/);
  const fixed = joinlens(folder, [
    "fix",
    "lookups.py",
    "--line",
    "2",
    "--apply",
    "broadcast",
    "--log",
    "run",
    "--write",
  ]);
  expect(fixed).toMatchObject({ status: 0, stderr: expect.stringContaining("20M →") });
});

test("a plan or a compressed log comes from standard input as from a file", () => {
  const folder = scratchFolder({ "plan.txt": PLAN, run: SKEWED, "job.py": JOB });
  const piped = (input: string | Buffer) =>
    joinlens(folder, ["log", "-", "job.py", "--format", "json"], { input }).stdout;
  expect(JSON.parse(piped(PLAN))).toMatchObject({
    source: "plan",
    executions: [{ final: false, stages: [], joins: [{ line: 3, strategy: "SortMergeJoin", outputRows: null }] }],
  });
  expect(piped(gzipSync(SKEWED))).toBe(joinlens(folder, ["log", "run", "job.py", "--format", "json"]).stdout);
  expect(joinlens(folder, ["log", "plan.txt"]).stdout).toContain("A pasted plan with 1 join.");
});

describe("--against", () => {
  const later = (text: string): string => text.replace(/\b1780\d{9}\b/g, (time) => String(Number(time) + 3_600_000));
  const files = { old: SKEWED, new: later(new QueryLog().broadcastJoin(EVEN).stop().text()) };

  test("says that the cure came, and what changed", () => {
    const text = log(files, "new", "--against", "old");
    expect(text).toMatch(
      /^Before: old.*\nNow: +new.*\n\nThe cure came\.\n- Gone: the straggler of the join on `account_id`/,
    );
    expect(text).toContain("sort-merge → broadcast");
    expect(json(files, "new", "--against", "old").comparison).toMatchObject({
      verdict: "cured",
      inputScale: 1,
      troubles: [{ fate: "gone", before: { id: 2, largestTask: { rows: 20_000_100 } }, after: { id: 1 } }],
    });
  });

  test("warns where the two seem swapped", () => {
    expect(log(files, "old", "--against", "new")).toContain("started later");
  });

  test("does not hide that a cure cost more than it saved", () => {
    const slow = new QueryLog().shuffleJoin({
      rows: EVEN,
      isSalted: true,
      task: (task) => ({ ...task, seconds: 900 }),
    });
    expect(log({ ...files, slow: slow.stop().text() }, "slow", "--against", "old")).toContain(
      "but this run was slower",
    );
  });
});

describe("bad input exits with 2", () => {
  const files = {
    run: SKEWED,
    "plan.txt": PLAN,
    "job.py": JOB,
    "notes.txt": "hello",
    "eventlog_v2_app/events_1_app": SKEWED,
  };

  test.each([
    [["log"], /Name an event log/],
    [["log", "lost"], /lost: .*no such file/],
    [["log", "notes.txt"], /notes\.txt: It is neither/],
    [["log", "job.py", "run"], /The log comes first/],
    [["log", "run", "lost.py"], /no file or folder lost\.py/],
    [["log", "run", "plan.txt"], /--against plan\.txt/],
    [["log", "run", "--against", "notes.txt"], /notes\.txt: It is neither/],
    [["fix", "job.py", "--line", "3", "--apply", "salt", "--log", "notes.txt"], /notes\.txt: It is neither/],
    [["check", "run"], /run is a Spark event log.*joinlens log run\n/],
    [["explain", "eventlog_v2_app"], /joinlens log eventlog_v2_app\n/],
    [["fix", "plan.txt", "--line", "1", "--apply", "salt"], /is a Spark plan.*joinlens log plan\.txt\n/],
  ])("%j", (args, message) => {
    expect(joinlens(scratchFolder(files), args)).toEqual({
      status: 2,
      stdout: "",
      stderr: expect.stringMatching(message),
    });
  });

  test("but a search passes over logs", () => {
    expect(joinlens(scratchFolder(files), ["check", "."])).toMatchObject({
      status: 0,
      stdout: expect.stringContaining("in 1 file"),
    });
  });
});
