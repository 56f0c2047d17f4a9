import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { RULE_IDS } from "@joinlens/engine/rules";
import Ajv from "ajv/dist/2020";
import addFormats from "ajv-formats";
import { describe, expect, test } from "vitest";
import { joinlens, ROOT, scratchFolder } from "../support/cli";
import { MISSED, PROJECT } from "./jobs";

const SARIF_SCHEMA = join(ROOT, "node_modules/@microsoft/sarif-multitool-ts/assets/sarif-2.1.0.schema.json");
const NOTEBOOK = { nbformat: 4, metadata: {}, cells: [{ cell_type: "code", source: MISSED }] };

test("SARIF holds to its schema", () => {
  const ajv = addFormats(new Ajv({ strict: false, unicodeRegExp: false }));
  const validate = ajv.compile(JSON.parse(readFileSync(SARIF_SCHEMA, "utf8")));
  const folder = scratchFolder({ ...PROJECT, "a b/nächte.ipynb": NOTEBOOK, "cut.ipynb": "{" });
  const log = JSON.parse(joinlens(folder, ["check", ".", "--format", "sarif"]).stdout);
  expect(validate(log) ? [] : validate.errors).toEqual([]);
  expect(validate({ ...log, version: "2" })).toBe(false);

  const [{ results, tool, invocations }] = log.runs;
  expect(tool.driver.rules).toHaveLength(RULE_IDS.length);
  expect(invocations[0].executionSuccessful).toBe(false);
  expect(
    results.filter(({ level }) => level === "warning").map(({ locations }) => locations[0].physicalLocation),
  ).toEqual([
    { artifactLocation: { uri: "a%20b/n%C3%A4chte.ipynb" }, region: { startLine: 1 } },
    { artifactLocation: { uri: "missed.py" }, region: { startLine: 3, startColumn: 8, endLine: 3, endColumn: 12 } },
  ]);
});

test("GitHub gets an annotation on the join", () => {
  const { stdout } = joinlens(scratchFolder(PROJECT), ["check", "missed.py", "--format", "github"]);
  expect(stdout).toMatch(
    /^::warning title=JoinLens \(missed-broadcast\),file=missed\.py,line=3,endLine=3,col=8,endColumn=12::\S/m,
  );
});

test.each(["check", "explain", "check --format github"])("a hostile name stays text in %s", (command) => {
  const job = 'spark.table("a\\x1b[2J\\n::error::x%0A").join(spark.table("b"), "k").count()  # \x1b[2J\n';
  const { stdout } = joinlens(scratchFolder({ "job.py": job }), [...command.split(" "), "."]);
  expect(stdout).toContain("a\\x1b[2");
  expect(stdout).not.toContain("\x1b");
  expect(stdout).not.toMatch(/^::error/m);
  if (command.includes("github")) expect(stdout).toContain("x%250");
});

describe("a baseline", () => {
  function accepted() {
    const folder = scratchFolder(PROJECT);
    expect(joinlens(folder, ["check", ".", "--write-baseline", "baseline.json"]).status).toBe(0);
    const statusWith = (text) => {
      writeFileSync(join(folder, "missed.py"), text);
      return joinlens(folder, ["check", ".", "--baseline", "baseline.json"]).status;
    };
    return { folder, statusWith };
  }

  test("accepts a finding that has moved or been indented", () => {
    expect(accepted().statusWith(`import os\n\nif True:\n${MISSED.replace(/^(?=.)/gm, "    ")}`)).toBe(0);
  });

  test("does not accept a second finding like the first", () => {
    expect(accepted().statusWith(MISSED + MISSED)).toBe(1);
  });

  test("keeps other files' entries when it is written for one", () => {
    const { folder, statusWith } = accepted();
    joinlens(folder, ["check", "healthy.py", "--write-baseline", "baseline.json"]);
    expect(statusWith(MISSED)).toBe(0);
  });

  test.each([
    ['{ "version": 2, "findings": [] }', "newer JoinLens"],
    ['{ "name": "my-package" }', "not a JoinLens baseline"],
  ])("is not written over %s", (content, cause) => {
    const folder = scratchFolder({ ...PROJECT, "other.json": content });
    const { status, stderr } = joinlens(folder, ["check", ".", "--write-baseline", "other.json"]);
    expect({ status, stderr }).toEqual({ status: 2, stderr: expect.stringContaining(cause) });
    expect(readFileSync(join(folder, "other.json"), "utf8")).toBe(content);
  });
});
