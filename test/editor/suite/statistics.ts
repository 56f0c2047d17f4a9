import assert from "node:assert/strict";
import { readFileSync, rmSync } from "node:fs";
import * as vscode from "vscode";
import {
  applyAction,
  closeEditors,
  eventually,
  executeCommand,
  expectRules,
  folderWith,
  hoverText,
  open,
  positionOf,
  workspacePath,
} from "../harness/editor";
import { test } from "../harness/runner";

const JOB = `from pyspark.sql import DataFrame, SparkSession

spark = SparkSession.builder.getOrCreate()


def enrich(accounts: DataFrame):
    events = spark.table("sales.events")
    events.join(accounts, "account_id", "left").write.parquet("out")
`;

/** As the cell prints it. The tests on real Spark run the cell itself. */
const OUTPUT = [
  { begin: 1, date: "2024-06-01", spark: "4.1.2" },
  { table: "sales.events", rows: 1.2e9, bytes: 2e11, read: 1.2e9 },
  { column: "account_id", type: "bigint", nulls: 0, distinct: 8000, hot: [{ value: "17", rows: 2.4e8 }] },
  { column: "payload", type: "string", avgLength: 120 },
  { table: "accounts", rows: 8000, bytes: 1.2e7, read: 8000, unique: [["account_id"]] },
  { column: "account_id", type: "bigint", nulls: 0, distinct: 8000, hot: [] },
  { column: "notes", type: "string", avgLength: 1500 },
  { end: 7 },
].map((record) => `joinlens-stats ${JSON.stringify(record)}`);

async function importFromClipboard(lines: string[]) {
  await vscode.env.clipboard.writeText(["WARN a line of the log", ...lines].join("\n"));
  await executeCommand("joinlens.importStatistics");
}

test("statistics: from no config to a prediction, through the quick fixes", async (page) => {
  const config = vscode.Uri.file(workspacePath("joinlens.yaml"));
  try {
    const { document } = await open(folderWith({ "job.py": JOB })("job.py"));
    const atHint = async (title: RegExp) => {
      await expectRules(document.uri, ["missing-stats"]);
      const join = positionOf(document, "join(accounts");
      await applyAction(document.uri, new vscode.Range(join, join), title);
    };
    await atHint(/^Bind this variable to a table/);
    assert.match(document.getText(), /# joinlens: accounts = accounts\ndef enrich/);

    await atHint(/^Add this table to joinlens.yaml: sales.events/);
    const yaml = await vscode.workspace.openTextDocument(config);
    assert.match(yaml.getText(), /sales\.events:\n +rows: \n +bytes: \n +columns:\n +account_id:/);
    await yaml.save();
    const blank = yaml.getText();

    await atHint(/^Copy a cell that measures these tables/);
    assert.match(await vscode.env.clipboard.readText(), /"table": "sales.events".*\n.*"table": "accounts"/);

    await open(document.uri);
    await importFromClipboard(OUTPUT.slice(0, -1));
    await page
      .getByText(/output is cut off/)
      .first()
      .waitFor();
    assert.equal(yaml.getText(), blank);

    await importFromClipboard(OUTPUT);
    const [warning] = await eventually(async () => {
      const rules = vscode.languages.getDiagnostics(document.uri);
      assert.equal(rules[0]?.severity, vscode.DiagnosticSeverity.Warning);
      return rules;
    });
    assert.match(
      await hoverText(document.uri, warning.range.start),
      /largest partition of 24\dM rows[\s\S]*measured on 2024-06-01/,
    );
    assert.match(readFileSync(config.fsPath, "utf8"), /value: 17, share: 20%/);

    const table = positionOf(document, "sales.events");
    const [entry] = await executeCommand<vscode.Location[]>("vscode.executeDefinitionProvider", document.uri, table);
    assert.deepEqual([entry.uri.path, yaml.getText(entry.range)], [config.path, "sales.events"]);

    await open(config);
    await executeCommand("undo");
    await eventually(() => assert.equal(yaml.getText(), blank));
    await expectRules(document.uri, ["missing-stats"]);
  } finally {
    await closeEditors();
    rmSync(config.fsPath, { force: true });
  }
});

test("statistics: what is typed after adding a table is its rows", async (page) => {
  const uriOf = folderWith({ "job.py": JOB, "joinlens.yaml": "version: 1\n" });
  const { document } = await open(uriOf("job.py"));
  await expectRules(document.uri, ["missing-stats"]);
  const join = positionOf(document, "join(accounts");
  await applyAction(document.uri, new vscode.Range(join, join), /^Add this table to joinlens.yaml/);
  const yaml = await vscode.workspace.openTextDocument(uriOf("joinlens.yaml"));
  await eventually(() => assert.equal(vscode.window.activeTextEditor?.document, yaml));
  await page.keyboard.type("5M");
  await eventually(() => assert.match(yaml.getText(), /\n {4}rows: 5M\n/));
});

test("statistics: an import over the walkthrough's example goes to the workspace", async () => {
  const config = workspacePath("joinlens.yaml");
  try {
    await executeCommand("joinlens.openExample");
    const hidden = vscode.Uri.joinPath(vscode.window.activeTextEditor.document.uri, "../joinlens.yaml").fsPath;
    const before = readFileSync(hidden, "utf8");
    await importFromClipboard(OUTPUT);
    assert.match(readFileSync(config, "utf8"), /value: 17, share: 20%/);
    assert.equal(readFileSync(hidden, "utf8"), before);
  } finally {
    await closeEditors();
    rmSync(config, { force: true });
  }
});

test("statistics: joinlens.yaml has completion, hovers and diagnostics", async () => {
  const uriOf = folderWith({ "job.py": JOB, "joinlens.yaml": "tables:\n  t:\n    rows: 12 apples\n  sa\n" });
  const editor = await open(uriOf("joinlens.yaml"));
  const { document } = editor;
  const end = new vscode.Position(3, 4);
  await eventually(async () => {
    const { items } = await executeCommand<vscode.CompletionList>(
      "vscode.executeCompletionItemProvider",
      document.uri,
      end,
    );
    assert.ok(items.some(({ label }) => label === "sales.events"));
  });
  assert.match(await hoverText(document.uri, positionOf(document, "rows")), /The number of rows/);
  await editor.edit((edit) => edit.insert(end, "les.events:"));
  await eventually(() => {
    const marked = vscode.languages.getDiagnostics(document.uri).map(({ range }) => document.getText(range));
    assert.deepEqual(marked, ["12 apples"]);
  });
});
