import { describe, expect, it } from "vitest";
import { TextDocument } from "vscode-languageserver-textdocument";
import { parse } from "yaml";
import { COMMANDS } from "../protocol";
import { eventually, example, script, session, VS_CODE } from "../testing/session";

const JOB = `import argparse
from pyspark.sql import SparkSession
parser = argparse.ArgumentParser()
parser.add_argument("--db")
parser.add_argument("--dim")
args = parser.parse_args()
spark = SparkSession.builder.getOrCreate()
events = spark.table(f"{args.db}.events")
events.join(spark.table(f"{args.db}.countries"), "country").show()
events.join(spark.table(f"{args.db}.{args.dim}"), "account_id", "left").groupBy("account_id").max("contract").show()
`;
const HELPED = script("import audit", 'audit.stamp(events).join(spark.table("sales.countries"), "country").show()');
const STATISTICS = example("joinlens.yaml");

const CREATING = {
  ...VS_CODE,
  capabilities: { workspace: { workspaceEdit: { documentChanges: true, resourceOperations: ["create"] } } },
};

const coverage = async (editor) => (await editor.request("joinlens/joins", { relist: false })).coverage;
const quickFixes = (editor, name, text) => editor.actions(name, text, { only: ["quickfix"] });
const titled = (actions, start) => actions.find(({ title }) => title.startsWith(start));

function created({ documentChanges: [create, { edits }] }) {
  return { uri: create.uri, text: TextDocument.applyEdits(TextDocument.create("", "", 0, ""), edits) };
}

describe("setting a project up", () => {
  it("creates the config, and then finds that it lacks nothing", async () => {
    const editor = await session({ "jobs/job.py": JOB }, CREATING);
    const { edit, summary } = await editor.request("joinlens/setUp", {});
    const { uri, text } = created(edit);
    expect([uri, summary]).toEqual([editor.uriOf("joinlens.yaml"), "Created joinlens.yaml: 2 variables to fill in."]);
    expect(Object.entries(parse(text).variables)).toEqual([
      ["db", null],
      ["dim", null],
    ]);
    editor.save("joinlens.yaml", text);
    expect(await editor.request("joinlens/setUp", {})).toEqual({
      configs: [uri],
      summary: "joinlens.yaml lacks nothing.",
    });
  });

  it("gives plain SQL the config beneath which it is read", async () => {
    const editor = await session({ "q.sql": "SELECT * FROM a JOIN b USING (id)" }, CREATING);
    expect(await coverage(editor)).toBeNull();
    editor.save("joinlens.yaml", created((await editor.request("joinlens/setUp", {})).edit).text);
    await eventually(async () => expect(await coverage(editor)).toMatchObject({ lacksStatistics: true }));
  });

  it("asks for the most useful variable first, and the view follows each answer", async () => {
    // With one table of its name, `${db}.events` would be taken for that.
    const config = STATISTICS.replace("tables:\n", "tables:\n  old.events: { rows: 5 }\n");
    const editor = await session({ "job.py": JOB, "joinlens.yaml": config }, VS_CODE);
    await editor.open("joinlens.yaml");
    expect(await coverage(editor)).toMatchObject({ text: expect.stringMatching(/^0 of 2 joins.*`db`/), variables: 2 });
    const answer = async (value: string, names: string[]) => {
      const asked = await editor.request("joinlens/missingVariables", {});
      expect(asked.map(({ name }) => name)).toEqual(names);
      const { edit } = await editor.request("joinlens/setVariables", { answers: [{ ...asked[0], value }] });
      await editor.type("joinlens.yaml", editor.edited("joinlens.yaml", edit));
    };
    await answer("sales", ["db", "dim"]);
    expect(await coverage(editor)).toMatchObject({ text: "1 of 2 joins predicted. Set `dim` for 1 more." });
    await answer("accounts", ["dim"]);
    expect(await coverage(editor)).toEqual({ text: "2 of 2 joins predicted.", variables: 0, lacksStatistics: false });
  });

  it("writes the answers for several configs as one edit, and leaves a broken config alone", async () => {
    const files = { "a/job.py": JOB, "a/joinlens.yaml": "", "b/job.py": JOB, "b/joinlens.yaml": "" };
    const editor = await session(files, VS_CODE);
    const answers = (await editor.request("joinlens/missingVariables", {})).map((each) => ({ ...each, value: "x" }));
    const { edit } = await editor.request("joinlens/setVariables", { answers });
    for (const name of ["a/joinlens.yaml", "b/joinlens.yaml"]) {
      await editor.open(name);
      expect(parse(editor.edited(name, edit)).variables).toEqual({ db: "x", dim: "x" });
    }
    await editor.type("b/joinlens.yaml", "tables: [\n");
    expect((await editor.request("joinlens/setVariables", { answers })).refused).toMatch(/^Mend the config first/);
  });

  it("measures only the tables that have their names", async () => {
    const editor = await session({ "job.py": JOB }, VS_CODE);
    expect((await editor.request("joinlens/cell", {})).refused).toMatch(/no table that can be measured/);
    editor.save("joinlens.yaml", "variables: { db: shop }");
    await eventually(async () => {
      const { text, config } = await editor.request("joinlens/cell", {});
      expect(text.match(/(?<="table": ")shop[^"]*/g).sort()).toEqual(["shop.countries", "shop.events"]);
      expect(config).toBe(editor.uriOf("joinlens.yaml"));
    });
  });
});

describe("the view", () => {
  it("follows the writer of a table in another file, and the cell measures only the sources", async () => {
    const writer = (table: string) => `spark.table("${table}").write.mode("overwrite").saveAsTable("mid.copy")\n`;
    const reader = 'spark.table("mid.copy").join(spark.table("sales.countries"), "country").show()\n';
    const editor = await session({ "joinlens.yaml": STATISTICS, "in/read.py": reader });
    const headline = (pattern: RegExp) =>
      eventually(async () => expect((await coverage(editor)).text).toMatch(pattern));
    await headline(/^0 of 1/);
    editor.save("out/write.py", writer("sales.events"));
    await headline(/^1 of 1/);
    await editor.open("in/read.py");
    expect(await editor.hover("in/read.py", "mid.copy")).toMatch(/about 1\.2B rows.*It is assumed that.*write\.py/);
    await editor.open("out/write.py");
    await editor.type("out/write.py", writer("raw.events"));
    await headline(/^0 of 1.*`raw\.events`/);
    expect(titled(await quickFixes(editor, "in/read.py", "join("), "Copy a cell")).toBeDefined();
    const { text } = await editor.request("joinlens/cell", {});
    expect(text).toContain('"table": "raw.events"');
    expect(text).not.toContain('"table": "mid.copy"');
  });

  it("leaves out tests, their tables and their calls", async () => {
    const helper = 'import pyspark\ndef enrich(a, b):\n    return a.join(b, "account_id", "left")\n';
    const test = `import pytest\nfrom lib import enrich\n${script("enrich(events, accounts).show()", 'events.join(spark.table("fix.ture"), "id").show()')}`;
    const editor = await session({ "joinlens.yaml": STATISTICS, "lib.py": helper, "tests/test_lib.py": test });
    await editor.open("tests/test_lib.py");
    const { joins } = await editor.request("joinlens/joins", { relist: false });
    expect(joins).toMatchObject([{ place: "lib.py:3", severity: "unknown" }]);
    await editor.open("joinlens.yaml", "tables:\n  \n");
    const items = await editor.request("textDocument/completion", editor.at("joinlens.yaml", "\n  ‸"));
    expect(items.map(({ label }) => label)).not.toContain("fix.ture");
  });
});

describe("a hint that waits on a variable or a helper", () => {
  it("adds a blank that typing fills, and offers no table or cell until the name is whole", async () => {
    const editor = await session({ "job.py": JOB, "joinlens.yaml": "version: 1\n" }, VS_CODE);
    for (const name of ["job.py", "joinlens.yaml"]) await editor.open(name);
    const actions = await quickFixes(editor, "job.py", "join(spark");
    expect(actions.filter(({ title }) => /table|statistics/.test(title))).toEqual([]);
    const { edit, command } = titled(actions, "Set `db` in joinlens.yaml");
    await editor.type("joinlens.yaml", editor.edited("joinlens.yaml", edit));
    const again = titled(await quickFixes(editor, "job.py", "join(spark"), "Set `db`");
    expect([again.edit, again.command]).toEqual([undefined, command]);
    expect(command.command).toBe(COMMANDS.select);
    const typed = [{ range: command.arguments[0].range, newText: "shop" }];
    await editor.type("joinlens.yaml", TextDocument.applyEdits(editor.document("joinlens.yaml"), typed));
    expect(titled(await quickFixes(editor, "job.py", "join(spark"), "Add this table").title).toMatch(/: shop\./);
  });

  it("sets a generic name for its own job, with a plain edit in any editor", async () => {
    const editor = await session({ "jobs/a.py": JOB, "joinlens.yaml": "variables: { db: sales }\n" });
    for (const name of ["jobs/a.py", "joinlens.yaml"]) await editor.open(name);
    const { edit, command } = titled(await quickFixes(editor, "jobs/a.py", '"account_id", "left"'), "Set `dim`");
    expect(command).toBeUndefined();
    expect(parse(editor.edited("joinlens.yaml", edit)).jobs).toEqual({ "jobs/a.py": { variables: { dim: null } } });
  });

  it("binds a name that no variable can fill by a comment, which gets the join predicted", async () => {
    const job = script("import lake", 'spark.table("x." + lake.pick(1)[2:]).join(accounts, "account_id").show()');
    const editor = await session({ "job.py": job, "joinlens.yaml": STATISTICS }, VS_CODE);
    await editor.open("job.py");
    const { edit, command } = titled(await quickFixes(editor, "job.py", "join("), "Bind this variable");
    await editor.type("job.py", editor.edited("job.py", edit));
    const typed = [{ range: command.arguments[0].range, newText: "sales.events" }];
    await editor.type("job.py", TextDocument.applyEdits(editor.document("job.py"), typed));
    expect((await coverage(editor)).text).toBe("1 of 1 join predicted.");
  });

  it("declares that the helper keeps its rows, which gets the join predicted", async () => {
    const editor = await session({ "job.py": HELPED, "joinlens.yaml": STATISTICS });
    for (const name of ["job.py", "joinlens.yaml"]) await editor.open(name);
    await editor.expectRules("job.py", ["missing-stats"]);
    const { edit } = titled(await quickFixes(editor, "job.py", "join("), "Declare that `audit.stamp` keeps");
    await editor.type("joinlens.yaml", editor.edited("joinlens.yaml", edit));
    await editor.expectRules("job.py", []);
    expect((await coverage(editor)).text).toBe("1 of 1 join predicted.");
  });
});

it.each([
  ["variables:\n  ‸\n", ["db", "dim"]],
  ["variables:\n  DB:\n  ‸\n", ["dim"]],
  ["jobs:\n  job.py:\n    variables:\n      ‸\n", ["db", "dim"]],
  ["keepsRows:\n  - ‸\n", ["audit.stamp"]],
  ["keepsRows: [‸]\n", ["audit.stamp"]],
  ["tables:\n  ‸\n", ["sales.events", "sales.countries"]],
])("completion in %j offers what the code waits on", async (config, labels) => {
  const editor = await session({ "job.py": JOB, "helped.py": HELPED, "joinlens.yaml": "" });
  await editor.open("joinlens.yaml", config.replace("‸", ""));
  await eventually(async () => {
    const items = await editor.request("textDocument/completion", editor.at("joinlens.yaml", config));
    expect(items.map(({ label }) => label)).toEqual(labels);
  });
});
