import assert from "node:assert/strict";
import * as vscode from "vscode";
import { eventually, examples, executeCommand, expectRules, open } from "../harness/editor";
import { test } from "../harness/runner";
import { expectText, inspectorIn, showHover, textOf } from "../harness/window";

test("an inlay hint and a code lens show, and can be switched off", async (page) => {
  await open(examples()("enrich_events.py"), "join(accounts");
  const [lines, lens] = [page.locator(".view-lines"), page.locator(".codelens-decoration a")];
  await expectText(lines, /"left"\)\s*sort-merge · largest task 24\dM rows/);
  await expectText(lens, /Inspect .*events ⋈ .*accounts/);
  const settings = vscode.workspace.getConfiguration("joinlens");
  const set = (value?: boolean) =>
    Promise.all(["inlayHints", "codeLens"].map((name) => settings.update(`${name}.enabled`, value, true)));
  try {
    await set(false);
    await eventually(async () =>
      assert.doesNotMatch((await textOf(lines)) + (await textOf(lens)), /sort-merge|Inspect/),
    );
  } finally {
    await set(undefined);
  }
});

test("the links of a hover lead to the cause, the inspector and the rule's page", async (page) => {
  const editor = await open(examples()("enrich_events.py"), "join(accounts");
  const { selection } = editor;
  await expectRules(editor.document.uri, ["skewed-join"]);
  const click = async (name: string) => {
    await vscode.window.showTextDocument(editor.document, { selection, viewColumn: vscode.ViewColumn.One });
    await (await showHover(page, /Sort-merge[\s\S]*Inspect/)).locator("a", { hasText: name }).last().click();
  };
  await click("line 17");
  await eventually(() => assert.equal(vscode.window.activeTextEditor.selection.active.line, 16));
  await click("Inspect");
  await inspectorIn(page);
  await click("skewed-join");
  await expectText(page.locator(".tab.active"), /Preview skewed-join\.md/);
});

test("the aliases of a query are completed in its hint", async (page) => {
  const query = "SELECT /*+ BROADCAST() */ * FROM sales.events ev JOIN sales.accounts acc USING (account_id)";
  const { document } = await open(examples({ "hint.sql": query })("hint.sql"), ") */");
  await eventually(() => assert.notEqual(vscode.languages.getDiagnostics(document.uri).length, 0));
  await executeCommand("editor.action.triggerSuggest");
  await expectText(page.locator(".suggest-widget .monaco-list-row .label-name"), /^acc\nev$/);
});
