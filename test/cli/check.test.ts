import { describe, expect, test } from "vitest";
import { joinlens, scratchFolder } from "../support/cli";
import { CONFIG, HEALTHY, MISSED, PROJECT } from "./jobs";

const report = (folder, ...args) => JSON.parse(joinlens(folder, ["check", ...args, "--format", "json"]).stdout);
const pathsIn = (folder, ...args) => report(folder, ...args).files.map(({ path }) => path);
const rulesOf = (file) => file.diagnostics.filter(({ severity }) => severity !== "hint").map(({ rule }) => rule);

describe("the exit code", () => {
  test.each([
    [["healthy.py"], 0],
    [["missed.py"], 1],
    [["missed.py", "--fail-on", "error"], 0],
    [["absent.py"], 2],
    [["missed.py", "--config", "absent.yaml"], 2],
    [[], 2],
  ])("of check %j is %i", (args, status) => {
    expect(joinlens(scratchFolder(PROJECT), ["check", ...args]).status).toBe(status);
  });

  test("of explain is 0 whatever it finds", () => {
    const { status, stdout } = joinlens(scratchFolder(PROJECT), ["explain", "."]);
    expect(status).toBe(0);
    expect(stdout).toContain("Sort-merge join");
    expect(stdout).toContain("Broadcast hash join");
  });
});

test("the text shows the line and marks the join, with no colour in a pipe", () => {
  const { stdout } = joinlens(scratchFolder(PROJECT), ["check", "missed.py"]);
  expect(stdout).toMatch(/^missed\.py:3:8: warning\[missed-broadcast\] /m);
  expect(stdout).toContain('  3 | orders.join(stores, "store_id").write.parquet("out")\n    |        ^^^^\n');
  expect(stdout).toContain("joinlens explain missed.py");
  expect(stdout).not.toContain("\x1b");
});

test("the JSON report has every documented field", () => {
  const { version, files, problems } = report(scratchFolder(PROJECT), "missed.py");
  expect({ version, problems }).toEqual({ version: 1, problems: [] });
  expect(files[0].joins).toMatchObject([
    {
      line: 3,
      column: 8,
      type: "inner",
      planned: { strategy: "SortMergeJoin", buildSide: null },
      left: { tables: ["orders"], keys: ["store_id"], plannerBytes: 300 * 2 ** 30, rows: 2e9 },
      right: { tables: ["stores"], keys: ["store_id"], plannerBytes: 20 * 2 ** 20, rows: 5000 },
      reasons: expect.arrayContaining([expect.any(String)]),
    },
  ]);
  for (const field of ["adaptive", "outputRows", "largestTask", "assumptions", "left.partitionRows"])
    expect(files[0].joins[0]).toHaveProperty(field);
  expect(files[0].diagnostics).toContainEqual(
    expect.objectContaining({
      rule: "missed-broadcast",
      severity: "warning",
      ...{ line: 3, column: 8, endLine: 3, endColumn: 12 },
      fixes: expect.arrayContaining(["broadcast"]),
    }),
  );
});

test("with no statistics the strategy is unknown, and a hint names the tables", () => {
  const [file] = report(scratchFolder({ "missed.py": MISSED }), ".").files;
  expect(file.joins[0].planned.strategy).toBeNull();
  expect(file.diagnostics).toMatchObject([{ rule: "missing-stats", message: expect.stringMatching(/orders.*stores/) }]);
});

describe("a folder's search", () => {
  const tree = {
    ".gitignore": "build/\n",
    "joinlens.yaml": `${CONFIG}exclude: ["legacy/**"]\n`,
    "build/made.py": MISSED,
    "legacy/old.py": MISSED,
    "jobs/für später.py": MISSED,
    "jobs/notes.txt": MISSED,
    "jobs/query.hql": "SELECT 1",
  };

  test("honours .gitignore and exclude", () => {
    expect(pathsIn(scratchFolder(tree), ".")).toEqual(["jobs/für später.py", "jobs/query.hql"]);
  });

  test("gives way to a file that is named", () => {
    expect(pathsIn(scratchFolder(tree), "build/made.py", "legacy/old.py")).toEqual(["build/made.py", "legacy/old.py"]);
  });
});

test("each file takes the nearest config, unless --config names one", () => {
  const quiet = `${CONFIG}rules: { missed-broadcast: off }\n`;
  const folder = scratchFolder({ ...PROJECT, "quiet/joinlens.yaml": quiet, "quiet/job.py": MISSED });
  const rules = (...args) => report(folder, "missed.py", "quiet", ...args).files.map(rulesOf);
  expect(rules()).toEqual([["missed-broadcast"], []]);
  expect(rules("--config", "joinlens.yaml")).toEqual([["missed-broadcast"], ["missed-broadcast"]]);
});

describe("bad input", () => {
  test.each([
    ["cut.ipynb", '{ "cells": [{ "cell_type": "code", "source": ["x', /cut off|ends/],
    ["unmarked.py", Buffer.from(MISSED, "utf16le"), /UTF-16 without a byte-order mark/],
  ])("in %s is named, and the other files are still reported", (name, content, cause) => {
    const folder = scratchFolder({ ...PROJECT, [name]: content });
    const { status, stdout, stderr } = joinlens(folder, ["check", "."]);
    expect(status).toBe(2);
    expect(stderr).toMatch(new RegExp(`^${name}.*\n$`));
    expect(stderr).toMatch(cause);
    expect(stdout).toContain("missed-broadcast");
  });

  test("in one field of the config is reported, and the rest applies", () => {
    const folder = scratchFolder({ "joinlens.yaml": `${CONFIG}  other: { rows: many }\n`, "healthy.py": HEALTHY });
    expect(joinlens(folder, ["check", "."]).status).toBe(0);
    const { files, problems } = report(folder, ".");
    expect(problems).toMatchObject([{ path: "joinlens.yaml", line: 5 }]);
    expect(files[0].joins[0].planned.strategy).toBe("BroadcastHashJoin");
  });

  test("that spoils the whole config leaves the checks that need no statistics", () => {
    const query = "SELECT /*+ BROADCAST(a) */ * FROM a LEFT JOIN b ON a.k = b.k";
    const folder = scratchFolder({ "joinlens.yaml": "tables:\n  a: [\n", "query.sql": query });
    expect(joinlens(folder, ["check", "."]).status).toBe(2);
    const { files, problems } = report(folder, ".");
    expect(problems[0]).toMatchObject({ path: "joinlens.yaml", line: expect.any(Number) });
    expect(rulesOf(files[0])).toEqual(["ignored-hint"]);
  });
});

describe("usage", () => {
  test.each([
    [["check", ".", "--fromat", "json"], "Did you mean --format?"],
    [["check", ".", "--format", "jsno"], "Did you mean json?"],
    [["chekc", "."], "Did you mean check?"],
    [["check", ".", "--config"], "--config needs a value"],
  ])("%j is answered with %s", (args, message) => {
    const { status, stderr } = joinlens(scratchFolder(), args);
    expect({ status, stderr }).toEqual({ status: 2, stderr: expect.stringContaining(message) });
  });

  test.each(["check", "explain", "fix", "stats"])("%s --help has examples", (command) => {
    const { status, stdout } = joinlens(scratchFolder(), [command, "--help"]);
    expect({ status, stdout }).toEqual({ status: 0, stdout: expect.stringContaining(`\n  joinlens ${command} `) });
  });
});
