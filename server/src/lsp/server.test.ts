import { rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { CancellationTokenSource, LSPErrorCodes } from "vscode-languageserver";
import { FEATURES } from "./features";
import { eventually, example, opened, session } from "./testing/session";

const JOB = example("enrich_events.py");
const CONFIG = example("joinlens.yaml");
const CURED = JOB.replace("join(accounts", "join(F.broadcast(accounts)");

const HELPER = `from pyspark.sql import DataFrame, functions as F

def enrich(events: DataFrame, accounts: DataFrame):
    return events.join(accounts, "account_id", "left").groupBy("account_id").agg(F.max("contract"))
`;
const CALLER = `from helpers import enrich
enrich(spark.table("sales.events"), spark.table("sales.accounts")).write.saveAsTable("out")
`;

describe("diagnostics", () => {
  it("underline the join, and link to the rule's page and to the step to blame", async () => {
    const editor = await opened("job.py", JOB);
    const [warning, ...others] = await editor.diagnostics("job.py");
    expect(others).toEqual([]);
    expect(warning).toMatchObject({ code: "skewed-join", severity: 2, source: "JoinLens" });
    expect(editor.document("job.py").getText(warning.range)).toBe("join");
    expect(warning.codeDescription.href).toMatch(/^file:.*\/rules\/skewed-join\.md$/);
    const blamed = warning.relatedInformation.map(({ location }) => editor.document("job.py").getText(location.range));
    expect(blamed.join()).toMatch(/groupBy|agg/);
  });

  it("are given for each version that is analysed, changed or not", async () => {
    const editor = await opened("job.py", JOB);
    const first = await editor.diagnostics("job.py");
    await editor.type("job.py", `${JOB}# note\n`);
    expect(await editor.diagnostics("job.py")).toEqual(first);
    await editor.type("job.py", CURED);
    expect(await editor.diagnostics("job.py")).toEqual([]);
  });

  it("skip the versions that typing has overtaken", async () => {
    const editor = await opened("job.py", JOB);
    await editor.diagnostics("job.py");
    await Promise.all(Array.from({ length: 200 }, (_, keys) => editor.type("job.py", JOB + "#".repeat(keys))));
    await editor.diagnostics("job.py");
    expect(editor.published.length).toBeLessThan(100);
  });

  it("go when the file closes, and come again when it opens", async () => {
    const editor = await opened("job.py", JOB);
    await editor.expectRules("job.py", ["skewed-join"]);
    await editor.close("job.py");
    await editor.expectRules("job.py", []);
    await editor.open("job.py");
    await editor.expectRules("job.py", ["skewed-join"]);
  });

  it("are given for a file that was never saved", async () => {
    const editor = await session({ "joinlens.yaml": CONFIG });
    await editor.open("untitled:Untitled-1", JOB);
    await editor.expectRules("untitled:Untitled-1", ["skewed-join"]);
  });

  it("are given for a lone file, by the config above it", async () => {
    const editor = await session({ "joinlens.yaml": CONFIG, "a/b/job.py": JOB }, { workspaceFolders: null });
    await editor.open("a/b/job.py");
    await editor.expectRules("a/b/job.py", ["skewed-join"]);
  });
});

describe("the config", () => {
  it("is followed as it is made, typed in, closed unsaved and deleted", async () => {
    const editor = await session({ "jobs/job.py": JOB });
    await editor.open("jobs/job.py");
    await editor.expectRules("jobs/job.py", ["missing-stats"]);
    editor.save("joinlens.yaml", CONFIG);
    await editor.expectRules("jobs/job.py", ["skewed-join"]);
    await editor.open("joinlens.yaml");
    await editor.type("joinlens.yaml", `${CONFIG}rules:\n  skewed-join: error\n`);
    await eventually(() => expect(editor.latest("jobs/job.py").diagnostics[0].severity).toBe(1));
    await editor.close("joinlens.yaml");
    await eventually(() => expect(editor.latest("jobs/job.py").diagnostics[0].severity).toBe(2));
    rmSync(join(editor.root, "joinlens.yaml"));
    await editor.expectRules("jobs/job.py", ["missing-stats"]);
  });

  it("shows its mistakes on their line while a file uses it", async () => {
    const editor = await session({ "job.py": JOB, "joinlens.yaml": "tables:\n  sales.events:\n    rowz: 5\n" });
    await editor.open("job.py");
    const [problem] = await eventually(() => editor.latest("joinlens.yaml").diagnostics);
    expect(problem).toMatchObject({ range: { start: { line: 2 } }, message: expect.stringContaining("rows") });
    await editor.close("job.py");
    await editor.expectRules("joinlens.yaml", []);
  });
});

describe("a helper's join", () => {
  const files = { "joinlens.yaml": CONFIG, "helpers.py": HELPER, "job.py": CALLER };

  it("is reported in the helper, with the call, while the caller is open", async () => {
    const editor = await session(files);
    await editor.open("job.py");
    await editor.expectRules("helpers.py", ["skewed-join"]);
    const places = editor.latest("helpers.py").diagnostics[0].relatedInformation.map(({ location }) => location.uri);
    expect(places).toContain(editor.uriOf("job.py"));
    await editor.close("job.py");
    await editor.expectRules("helpers.py", []);
  });

  it("is predicted from a caller that is not open, as the helper is edited", async () => {
    const editor = await session(files);
    await editor.open("helpers.py");
    await editor.expectRules("helpers.py", ["skewed-join"]);
    await editor.type("helpers.py", HELPER.replace("join(accounts", "join(F.broadcast(accounts)"));
    expect(await editor.diagnostics("helpers.py")).toEqual([]);
  });
});

describe("what is not Spark's", () => {
  const query = "SELECT * FROM a JOIN b ON a.k = b.k";

  it.each([
    ["report.sql", query, "JOIN"],
    ["frames.py", 'import pandas as pd\npd.read_csv("a").join(pd.read_csv("b"), on="k")\n', "join"],
    ["text.py", 'print(", ".join(["a"]))\n', "join"],
  ])("shows nothing: %s", async (name, text, word) => {
    const editor = await session({ [name]: text });
    await editor.open(name);
    expect(await editor.diagnostics(name)).toEqual([]);
    expect(await editor.hover(name, word)).toBeUndefined();
    expect(await editor.request("joinlens/status", { uri: editor.uriOf(name) })).toBeNull();
    expect(await editor.request("joinlens/joins", { relist: true })).toEqual({ joins: [], coverage: null, note: null });
  });

  it("is not even parsed beneath a config", async () => {
    const editor = await session({ "joinlens.yaml": CONFIG, "huge.py": "x = 1\n".repeat(1_000_000) });
    await editor.open("huge.py");
    // Read as Spark's, it would be refused for its length.
    expect(await editor.diagnostics("huge.py")).toEqual([]);
  });

  it("does not include SQL with a sign of Spark, or with a config above it", async () => {
    const editor = await session({
      "a.sql": query.replace("JOIN", "LEFT ANTI JOIN"),
      "x/b.sql": query,
      "x/joinlens.yaml": "",
    });
    for (const name of ["a.sql", "x/b.sql"]) {
      await editor.open(name);
      await editor.expectRules(name, ["missing-stats"]);
    }
  });
});

it("logs a feature's fault, and still answers with the others", async () => {
  const broken = {
    hover() {
      throw new Error("broken on purpose");
    },
  };
  const editor = await session({ "joinlens.yaml": CONFIG, "job.py": JOB }, {}, { features: [broken, ...FEATURES] });
  await editor.open("job.py");
  expect(await editor.hover("job.py", ".‸join(")).toContain("Sort-merge join");
  expect(editor.faults.splice(0)).toEqual([expect.stringContaining("broken on purpose")]);
});

it("names a file that it cannot read, and goes on", async () => {
  const editor = await session({
    "joinlens.yaml": CONFIG,
    "job.py": JOB,
    "cut.ipynb": '{"cells": [{"source": "spark.ta',
  });
  await editor.open("cut.ipynb");
  await editor.open("job.py");
  expect(await editor.diagnostics("cut.ipynb")).toMatchObject([
    { severity: 1, message: expect.stringMatching(/JSON|cut/) },
  ]);
  await editor.expectRules("job.py", ["skewed-join"]);
});

it("does not answer a request that was cancelled while the user typed", async () => {
  const editor = await opened("job.py", JOB);
  const source = new CancellationTokenSource();
  source.cancel();
  void editor.type("job.py", CURED);
  const lenses = editor.request("textDocument/codeLens", editor.at("job.py", "join"), source.token);
  await expect(lenses).rejects.toMatchObject({ code: LSPErrorCodes.RequestCancelled });
});

it("answers for the open file in the middle of a scan of the workspace", async () => {
  const jobs = Object.fromEntries(Array.from({ length: 60 }, (_, index) => [`jobs/job${index}.py`, JOB]));
  const editor = await session({ "joinlens.yaml": CONFIG, "open.py": JOB, ...jobs });
  await editor.open("open.py");
  await editor.diagnostics("open.py");
  const scan = editor.request("joinlens/joins", { relist: true }).then(({ joins }) => ({
    joins: joins.length,
    version: editor.latest("open.py").version,
  }));
  await editor.type("open.py", CURED);
  expect(await scan).toEqual({ joins: 61, version: 2 });
});
