import assert from "node:assert/strict";
import { readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import type { Locator, Page } from "playwright-core";
import * as vscode from "vscode";
import { eventually, examples, executeCommand, expectRules, folderWith, open, workspacePath } from "../harness/editor";
import { test } from "../harness/runner";
import { expectText, inspectorIn } from "../harness/window";

const example = (name: string) => readFileSync(workspacePath("examples", name), "utf8");
const rowsOf = (page: Page) => page.getByRole("tree", { name: "Spark Joins" }).getByRole("treeitem");

/** The view only draws the rows in sight, so these tests' joins are the worst: errors, by their config. */
const worst = () => ({
  "joinlens.yaml": `${example("joinlens.yaml")}rules:\n  skewed-join: error\n  single-task: error\n`,
});

/** A row's button shows only under the mouse, and a scan that ends meanwhile moves the rows. */
const pressInspect = (row: Locator) =>
  eventually(async () => {
    await row.hover();
    await row.getByRole("button", { name: "Inspect Join or Step" }).click({ timeout: 5000 });
  });

async function withView(page: Page, folder: vscode.Uri, body: () => Promise<void>) {
  await executeCommand("joinlens.showJoins");
  try {
    await body();
  } finally {
    await page.getByRole("button", { name: "Spark Joins Section" }).click({ position: { x: 10, y: 10 } });
    await executeCommand("workbench.action.closeAllEditors");
    rmSync(folder.fsPath, { recursive: true });
  }
}

test("Spark Joins opens from the palette with no file open, and a row's file and line are in sight", async (page) => {
  await page.keyboard.press("F1");
  await page.keyboard.type("Spark Joins");
  await page.locator(".quick-input-list .monaco-list-row", { hasText: "JoinLens: Show Spark Joins" }).click();
  const row = rowsOf(page).first();
  await expectText(row, /⋈/);
  // Text that the side bar cuts off is still in the page.
  const place = await row.getByText(/^visitor_activity\.\w+:\d+$/).boundingBox();
  const whole = await row.boundingBox();
  assert.ok(place.x + place.width < whole.x + whole.width);
  await page.getByRole("button", { name: "Spark Joins Section" }).click({ position: { x: 10, y: 10 } });
});

test("Spark Joins puts the worst first, and leads to it", async (page) => {
  const uriOf = folderWith({ ...worst(), "gravest.py": example("enrich_events.py") });
  await withView(page, uriOf("."), async () => {
    // The examples have larger tasks, but those are only warnings.
    const row = rowsOf(page).filter({ hasText: "gravest.py:13" });
    await expectText(row, /⋈[\s\S]*sort-merge · largest task 242M rows/);
    assert.equal(await row.getAttribute("aria-posinset"), "1");
    await row.click();
    await eventually(() => assert.equal(vscode.window.activeTextEditor.document.uri.path, uriOf("gravest.py").path));
  });
});

test("Spark Joins follows a renamed folder, and a file that becomes Spark's", async (page) => {
  const uriOf = folderWith({ ...worst(), "old/in/moved.py": example("enrich_events.py"), "plain.py": "print(1)\n" });
  await withView(page, uriOf("."), async () => {
    const moved = rowsOf(page).filter({ hasText: "moved.py:" });
    await moved.waitFor();
    renameSync(uriOf("old").fsPath, uriOf("new").fsPath);
    writeFileSync(uriOf("new/in/later.py").fsPath, example("enrich_events.py"));
    await rowsOf(page).filter({ hasText: "later.py:" }).waitFor();
    await moved.click();
    await eventually(() =>
      assert.equal(vscode.window.activeTextEditor.document.uri.path, uriOf("new/in/moved.py").path),
    );
    writeFileSync(uriOf("plain.py").fsPath, example("enrich_events.py"));
    await rowsOf(page).filter({ hasText: "plain.py:" }).waitFor();
  });
});

test("Spark Joins opens a closed notebook at the join's cell, and inspects it there", async (page) => {
  const code = example("enrich_events.py").split("# COMMAND ----------\n");
  const cell = (source: string) => ({ cell_type: "code", execution_count: 1, metadata: {}, outputs: [], source });
  const cells = [...Array(30).fill("x = 1"), ...code].map(cell);
  const saved = JSON.stringify({
    cells,
    metadata: { language_info: { name: "python" } },
    nbformat: 4,
    nbformat_minor: 4,
  });
  const uriOf = folderWith({ ...worst(), "first.ipynb": saved, "second.ipynb": saved });
  await withView(page, uriOf("."), async () => {
    await rowsOf(page).filter({ hasText: "first.ipynb:cell 32" }).click();
    await eventually(() => {
      assert.equal(vscode.window.activeNotebookEditor.selection.start, 31);
      const { document, selection } = vscode.window.activeTextEditor;
      assert.equal(document.getText(document.getWordRangeAtPosition(selection.active)), "join");
    });
    await page.locator(".notebookOverlay .view-line", { hasText: ".join(accounts" }).waitFor();
    await pressInspect(rowsOf(page).filter({ hasText: "second.ipynb:cell 32" }));
    await expectText((await inspectorIn(page)).locator("#inspector"), /second\.ipynb/);
  });
});

test("Spark Joins lists a step of a file with no join, and inspects it", async (page) => {
  const uriOf = folderWith({ ...worst(), "export.py": 'spark.table("sales.events").coalesce(1).write.csv("out")\n' });
  await withView(page, uriOf("."), async () => {
    await pressInspect(rowsOf(page).filter({ hasText: "export.py:1" }));
    await expectText((await inspectorIn(page)).locator(".verdict"), /only task gets 1\.2B rows/);
    const status = page.locator(".statusbar-item", { hasText: "joinlens.yaml" });
    await eventually(async () => assert.match(await status.getAttribute("aria-label"), /1 step that can shuffle here/));
  });
});

test("an open helper keeps its finding when its closed caller is renamed in the editor", async () => {
  const helper = `from pyspark.sql import functions as F

def enrich(events, accounts):
    return events.join(accounts, "account_id", "left").groupBy("account_id").agg(F.max("contract"))
`;
  const caller =
    'from helpers import enrich\nenrich(spark.table("sales.events"), spark.table("sales.accounts")).show()\n';
  const uriOf = examples({ "helpers.py": helper });
  const { document } = await open(uriOf("helpers.py"));
  await expectRules(document.uri, ["missing-stats"]);
  writeFileSync(uriOf("caller.py").fsPath, caller);
  await expectRules(document.uri, ["skewed-join"]);
  await vscode.workspace.fs.rename(uriOf("caller.py"), uriOf("daily.py"));
  await eventually(async () => {
    const [{ relatedInformation }] = await expectRules(document.uri, ["skewed-join"]);
    assert.equal(relatedInformation.at(-1).location.uri.path, uriOf("daily.py").path);
  });
  rmSync(uriOf("daily.py").fsPath);
  await expectRules(document.uri, ["missing-stats"]);
  // With no caller, its parameters would be among the missing variables of later tests.
  writeFileSync(uriOf("caller.py").fsPath, caller);
  await expectRules(document.uri, ["skewed-join"]);
});
