import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import * as vscode from "vscode";
import { eventually, examples, executeCommand, expectRules, open, workspacePath } from "../harness/editor";
import { test } from "../harness/runner";
import { expectText } from "../harness/window";

test("typing Enter after a Python name gives a new line, and inside SQL completes a join", async (page) => {
  const query = "left = spark.sql('SELECT * FROM t')\n";
  const editor = await open(examples({ "typed.py": query })("typed.py"));
  await expectText(page.locator(".statusbar"), /Spark 4\.1/);
  await executeCommand("cursorBottom");
  await page.keyboard.type("result = left", { delay: 150 });
  // Nothing marks that no suggestion is coming.
  await page.waitForTimeout(1500);
  await page.keyboard.press("Enter");
  await eventually(() => assert.equal(editor.document.getText(), `${query}result = left\n`));

  await page.keyboard.type("spark.sql('SELECT * FROM t right", { delay: 100 });
  await expectText(page.locator(".suggest-widget .monaco-list-row.focused"), /right join/);
  await page.keyboard.press("Enter");
  await eventually(() => assert.match(editor.document.getText(), /FROM t right join'/));
});

test("a notebook's result follows a cell that is moved, deleted, restored or made Markdown", async () => {
  const [start, job, write] = readFileSync(workspacePath("examples", "enrich_events.py"), "utf8").split(
    "# COMMAND ----------\n",
  );
  const [read, joining] = job.split(/(?=enriched =)/);
  const cell = (source: string) => ({ cell_type: "code", execution_count: 1, metadata: {}, outputs: [], source });
  const cells = [start + read, "accounts = F.broadcast(accounts)", joining, write].map(cell);
  const saved = { cells, metadata: { language_info: { name: "python" } }, nbformat: 4, nbformat_minor: 4 };
  const notebook = await vscode.workspace.openNotebookDocument(
    examples({ "moved.ipynb": JSON.stringify(saved) })("moved.ipynb"),
  );
  await vscode.window.showNotebookDocument(notebook, { selections: [new vscode.NotebookRange(1, 2)] });
  const join = notebook.cellAt(2).document.uri;
  for (const [command, rules] of [
    ["notebook.cell.moveDown", ["skewed-join"]],
    ["notebook.cell.moveUp", []],
    ["notebook.cell.delete", ["skewed-join"]],
    ["undo", []],
    ["notebook.cell.changeToMarkdown", ["skewed-join"]],
    ["notebook.cell.changeToCode", ["skewed-join"]],
  ] as const) {
    await executeCommand(command);
    await expectRules(join, [...rules]);
  }
  // With no kernel, the cell has come back as plain text.
  await vscode.languages.setTextDocumentLanguage(notebook.cellAt(1).document, "python");
  await expectRules(join, []);
});

for (const [name, code, snippet] of [
  ["snippet.py", "total = j", /F\.broadcast\(small\)/],
  ["snippet.sql", "SELECT * FROM a JOIN", /BROADCAST\(s\)/],
] as const) {
  test(`typing Enter in ${name} inserts a snippet only after its prefix`, async (page) => {
    const { document } = await open(examples({ [name]: "" })(name));
    await page.keyboard.type(code, { delay: 150 });
    await page.waitForTimeout(1500);
    await page.keyboard.press("Enter");
    await eventually(() => assert.equal(document.getText(), `${code}\n`));
    await page.keyboard.type("join-br", { delay: 150 });
    await expectText(page.locator(".suggest-widget .monaco-list-row.focused"), /join-broadcast/);
    await page.keyboard.press("Enter");
    await eventually(() => assert.match(document.getText(), snippet));
    assert.doesNotMatch(document.getText(), /join-|\$/);
    await page.keyboard.press("Escape");
    void executeCommand("editor.action.insertSnippet");
    await expectText(page.locator(".quick-input-list"), /Broadcast join/);
  });
}
