import { describe, expect, test } from "vitest";
import { joinlens, scratchFolder } from "../support/cli";
import { CONFIG, HEALTHY, MISSED, PROJECT } from "./jobs";

const check = (files, ...args) => joinlens(scratchFolder(files), ["check", ".", ...args]);
const report = (files, ...args) => JSON.parse(check(files, "--format", "json", ...args).stdout);
const joinOf = (left, right = '"regions"') =>
  `spark.table(${left}).join(spark.table(${right}), "k").write.parquet("o")\n`;

const TWO_CATALOGS = `${CONFIG}  prod.s.sales: { rows: 1M, bytes: 1GB }\n  dev.s.sales: { rows: 9, bytes: 1KB }\n`;
const WIDGET = 'catalog = dbutils.widgets.get("catalog")\n';
const WAITING = { "joinlens.yaml": CONFIG, "job.py": HEALTHY + joinOf('"coupons"') };

describe("the summary", () => {
  test("promises only the joins that a variable alone gets predicted", () => {
    const job = WIDGET + HEALTHY + joinOf('f"{catalog}.s.sales"').repeat(2) + joinOf('f"{catalog}.s.refunds"');
    const files = { "joinlens.yaml": TWO_CATALOGS, "job.py": job };
    expect(check(files).stdout).toContain("1 of 4 joins predicted. Set `catalog` for 2 more.\n");
    expect(report(files).coverage).toEqual({
      joins: 4,
      predicted: 1,
      waitsOn: [{ kind: "variable", name: "catalog", joins: 3 }],
    });
    const { stdout } = check(files, "--var", "catalog=prod");
    expect(stdout).toContain("3 of 4 joins predicted. Measure `prod.s.refunds`, which 1 join waits on.\n");
    expect(stdout).toContain("joinlens stats script .");
  });

  test("with no config promises nothing, and leads to init", () => {
    const { stdout } = check({ "job.py": WIDGET + joinOf('f"{catalog}.s.sales"') });
    expect(stdout).toContain("0 of 1 join predicted. Set `catalog`, which 1 join waits on.\n");
    expect(stdout).toContain("joinlens init");
  });

  test("says nothing to report only where every join is predicted", () => {
    expect(check({ "joinlens.yaml": CONFIG, "job.py": HEALTHY }).stdout).toBe(
      "1 join in 1 file: nothing to report.\n1 of 1 join predicted.\n",
    );
    expect(check(WAITING).stdout).not.toContain("nothing to report");
  });

  test("counts one table once, however it is spelt", () => {
    const files = { "joinlens.yaml": CONFIG, "job.py": joinOf('"S.Coupons"') + joinOf('"main.s.coupons"') };
    expect(report(files).coverage.waitsOn).toEqual([{ kind: "table", name: "main.s.coupons", joins: 2 }]);
  });

  test("counts a helper's join once, and as predicted only if each call is", () => {
    const helper =
      'def add(df):\n    df.join(spark.table("regions"), "k").write.parquet("o")\nadd(spark.table("orders"))\n';
    const counts = (job) => report({ "joinlens.yaml": CONFIG, "job.py": job }).coverage;
    expect(counts(`${helper}add(spark.table("stores"))`)).toMatchObject({ joins: 1, predicted: 1 });
    expect(counts(`${helper}add(spark.table("coupons"))`)).toMatchObject({ joins: 1, predicted: 0 });
  });

  test("tells streaming joins from those that wait", () => {
    const job = 'spark.readStream.table("orders").join(spark.table("regions"), "k").writeStream.toTable("o")';
    const { stdout } = check({ "joinlens.yaml": CONFIG, "job.py": job });
    expect(stdout).toContain("0 of 1 join predicted. 1 streaming join gets no prediction.");
  });

  test("counts the predictions that are upper bounds", () => {
    const job = 'spark.table("orders").where("note LIKE \'%x%\'").join(spark.table("regions"), "k").write.parquet("o")';
    const files = { "joinlens.yaml": CONFIG, "job.py": HEALTHY + job };
    expect(check(files).stdout).toContain("2 of 2 joins predicted. 1 prediction is only an upper bound");
    expect(report(files).files[0].joins.map(({ upperBound }) => upperBound)).toEqual([false, true]);
  });

  test("is the same under a baseline, and with --line", () => {
    const folder = scratchFolder(WAITING);
    joinlens(folder, ["check", ".", "--write-baseline", "b.json"]);
    for (const args of [
      ["check", ".", "--baseline", "b.json"],
      ["explain", "job.py", "--line", "1"],
    ]) {
      const { coverage } = JSON.parse(joinlens(folder, [...args, "--format", "json"]).stdout);
      expect(coverage).toMatchObject({ joins: 2, predicted: 1 });
    }
    expect(joinlens(folder, ["check", ".", "--baseline", "b.json"]).stdout).not.toContain("nothing to report");
    expect(joinlens(folder, ["explain", "."]).stdout).toContain("1 of 2 joins predicted.");
  });
});

describe("the missing-stats hints", () => {
  test.each([
    [[], false, 0],
    [["--hints"], true, 0],
    [["--fail-on", "hint"], true, 1],
  ])("with %j are listed: %s", (args, listed, status) => {
    const run = check(WAITING, ...args);
    expect([run.stdout.includes("hint[missing-stats]"), run.status]).toEqual([listed, status]);
  });

  test("are listed where an upper bound withholds a warning", () => {
    const job = MISSED.replace("orders.join", `orders.where("note LIKE '%x%'").join`);
    const { status, stdout } = check({ "joinlens.yaml": CONFIG, "job.py": job });
    expect([status, stdout]).toEqual([0, expect.stringMatching(/hint\[missing-stats\] Only an upper bound.*`stores`/)]);
  });

  test("name a function that cannot be followed, and keepsRows ends that", () => {
    const job = `from company import audit\n${MISSED.replace("orders.join", "audit(orders).join")}`;
    const { status, stdout } = check({ "joinlens.yaml": CONFIG, "job.py": job }, "--fail-on", "hint");
    expect(status).toBe(1);
    expect(stdout).toMatch(/0 of 1 join predicted\. 1 join waits on `[a-z.]*audit`.*`keepsRows`/);
    expect(check({ "joinlens.yaml": `${CONFIG}keepsRows: [audit]\n`, "job.py": job }).stdout).toContain(
      "warning[missed-broadcast]",
    );
  });

  test("are listed where the config raises them", () => {
    const { stdout } = check({ ...WAITING, "joinlens.yaml": `${CONFIG}rules: { missing-stats: info }\n` });
    expect(stdout).toContain("info[missing-stats]");
  });

  test("are one notice in CI, and all in the JSON", () => {
    expect(check(WAITING, "--format", "github").stdout).toMatch(
      /^::notice title=JoinLens::1 of 2 joins predicted\..*\n$/,
    );
    const [run] = JSON.parse(check(WAITING, "--format", "sarif").stdout).runs;
    expect(run).toMatchObject({ results: [], properties: { coverage: { joins: 2, predicted: 1 } } });
    expect(JSON.parse(check(WAITING, "--format", "sarif", "--hints").stdout).runs[0].results).toHaveLength(1);
    expect(report(WAITING).files[0].diagnostics).toMatchObject([{ rule: "missing-stats" }]);
  });
});

test("a note that repeats is shown once, with its other places", () => {
  const query = "SELECT * FROM a WHERE k NOT IN (SELECT k FROM b);\n";
  const { stdout } = check({ "q.sql": query.repeat(3) });
  expect(stdout.match(/info\[not-in-nulls\]/g)).toHaveLength(1);
  expect(stdout).toMatch(/q\.sql:2:\d+: the same here\n {2}q\.sql:3:\d+: the same here/);
  expect(stdout).toContain("3 notes");
});

test("a --var that no job reads is named, and its value is not", () => {
  const files = { "job.py": WIDGET + joinOf('f"{catalog}.s.sales"') };
  expect(check(files, "--var", "catlog=hunter2").stderr).toBe(
    "No job reads the variable catlog. Did you mean catalog?\n",
  );
  expect(check(files, "--var", "CATALOG=prod").stderr).toBe("");
  expect(check({ "q.sql": "SELECT * FROM ${db}.a JOIN b USING (k)" }, "--var", "db=s").stderr).toBe("");
  expect(check(files, "--var", "hunter2")).toMatchObject({ status: 2, stderr: expect.not.stringContaining("hunter2") });
});

describe("tests", () => {
  const files = { "joinlens.yaml": CONFIG, "job.py": HEALTHY, "tests/frames.py": MISSED };

  test("give no findings, no coverage and no tables for the cell", () => {
    const { status, stdout } = check(files);
    expect([status, stdout]).toEqual([
      0,
      "1 join in 1 file: nothing to report. 1 test file passed over.\n1 of 1 join predicted.\n",
    ]);
    const cell = joinlens(scratchFolder(files), ["stats", "script", "."]).stdout;
    expect([cell.includes('"regions"'), cell.includes('"stores"')]).toEqual([true, false]);
  });

  test.each([
    ["explain", "tests/frames.py", "--line", "3"],
    ["fix", "tests/frames.py", "--line", "3", "--apply", "broadcast"],
  ])("are named as the cause by %s", (...args) => {
    expect(joinlens(scratchFolder(files), args)).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("taken for a test"),
    });
  });

  test("are what the config says", () => {
    const config = `${CONFIG}tests: [missed.py, "!tests/**"]\n`;
    const found = report({ ...PROJECT, "joinlens.yaml": config, "tests/frames.py": MISSED }).files;
    expect(found.filter((file) => file.test).map(({ path }) => path)).toEqual(["missed.py"]);
  });

  test("are told by their code where the name is a job's too", () => {
    const found = report({ "test_load.py": MISSED, "test_lib.py": `import pytest\n${MISSED}` }).files;
    expect(found.filter((file) => file.test).map(({ path }) => path)).toEqual(["test_lib.py"]);
  });
});

test("a misspelt variable of the config is named, and one for another job is not", () => {
  const files = (variables) => ({
    "joinlens.yaml": `variables: ${variables}`,
    "q.sql": "SELECT * FROM ${ref_db}.a JOIN b USING (k)",
  });
  expect(check(files("{ refdb: x, raw_db: y }")).stderr).toBe(
    "joinlens.yaml: these files do not read the variable refdb. Did you mean ref_db?\n",
  );
  expect(check(files("{ refdb: x, ref_db: y }")).stderr).toBe("");
});

test("a --var may have spaces around its =, and a today that is no date is named", () => {
  const files = { "q.sql": "SELECT * FROM ${db}.a JOIN b USING (k)" };
  const { stdout, stderr } = check(files, "--var", "db = s", "--var", "today=31/12/2026");
  expect(stdout).toContain("`s.a`");
  expect(stderr).toBe("--var today sets the clock only as a date such as 2026-06-01.\n");
});
