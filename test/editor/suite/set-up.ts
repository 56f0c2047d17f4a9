import assert from "node:assert/strict";
import { readFileSync, rmSync } from "node:fs";
import * as vscode from "vscode";
import {
  closeEditors,
  eventually,
  executeCommand,
  expectRules,
  folderWith,
  open,
  workspacePath,
} from "../harness/editor";
import { STATISTICS_OF_ARGUMENTS, WITH_ARGUMENTS } from "../harness/jobs";
import { test } from "../harness/runner";
import { answer, expectText, joinsView } from "../harness/window";

test("set-up: from a job with arguments and no config to a prediction", async (page) => {
  const config = vscode.Uri.file(workspacePath("joinlens.yaml"));
  const uriOf = folderWith({ "job.py": WITH_ARGUMENTS });
  const view = joinsView(page);
  try {
    const { document } = await open(uriOf("job.py"));
    await expectRules(document.uri, ["missing-stats"]);
    await executeCommand("joinlens.setUp");
    const blank = readFileSync(config.fsPath, "utf8");
    assert.match(blank, /\n {2}warehouse: +# 1 join\. Argument/);

    await executeCommand("joinlens.showJoins");
    await expectText(view, /\d+ of \d+ joins predicted\. Set `warehouse`/);
    const setVariables = view.getByRole("treeitem", { name: /^Set the missing variable/ });
    // The view draws only the rows in sight, and keeps where it was scrolled to.
    await eventually(async () => {
      await view.getByRole("tree").press("Home");
      assert.equal(await setVariables.count(), 1);
    });
    await setVariables.click();
    await answer(page, /^Set warehouse \(1 of 2\)/, "lake");
    await answer(page, /^Set lookup_table \(2 of 2\)/, "");
    const yaml = await vscode.workspace.openTextDocument(config);
    await eventually(() =>
      assert.match(readFileSync(config.fsPath, "utf8"), /warehouse: lake +#.*\n {2}lookup_table: +#/),
    );
    await open(config);
    await executeCommand("undo");
    await eventually(() => assert.equal(yaml.getText(), blank));
    await yaml.save();

    await expectText(view, /Set `warehouse`/);
    await setVariables.click();
    await answer(page, /^Set warehouse/, "lake");
    await answer(page, /^Set lookup_table/, "accounts");
    await view.getByRole("treeitem", { name: /^Copy a cell/ }).click();
    await eventually(async () =>
      assert.match(await vscode.env.clipboard.readText(), /"table": "lake\.events"[\s\S]*"table": "lake\.accounts"/),
    );
    await vscode.env.clipboard.writeText(STATISTICS_OF_ARGUMENTS);
    await page.getByRole("button", { name: "Import from Clipboard" }).click();
    const [{ message }] = await expectRules(document.uri, ["skewed-join"]);
    assert.match(message, /^24\dM rows/);
    await expectText(view, /^(?![\s\S]*(`warehouse`|lake\.events))[\s\S]*joins predicted/);
  } finally {
    await page.getByRole("button", { name: "Spark Joins Section" }).click({ position: { x: 10, y: 10 } });
    await closeEditors();
    rmSync(config.fsPath, { force: true });
    rmSync(uriOf(".").fsPath, { recursive: true });
  }
});
