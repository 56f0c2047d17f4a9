import assert from "node:assert/strict";
import * as vscode from "vscode";
import { executeCommand, expectRules } from "../harness/editor";
import { test } from "../harness/runner";
import { expectText, inspectorIn } from "../harness/window";

test("the walkthrough's buttons lead from the example to a cured join", async (page) => {
  await executeCommand("joinlens.getStarted");
  const step = (id: string) => page.locator(`.getting-started-step[data-step-id$="#${id}"]`);
  const press = async (id: string) => {
    await step(id).locator(".step-title").click();
    await step(id).locator(".monaco-button").click();
  };
  await press("open");
  await page.locator(".squiggly-warning").first().waitFor({ state: "attached" });
  const { document } = vscode.window.activeTextEditor;
  await press("hover");
  await expectText(page.locator(".monaco-editor .monaco-hover:visible"), /One task gets/);
  await page.keyboard.press("Escape");
  await press("inspect");
  await inspectorIn(page);
  await press("cure");
  await expectText(page.locator(".action-widget .monaco-list-row.focused"), /^Broadcast/);
  await page.keyboard.press("Enter");
  await expectRules(document.uri, []);
  assert.match(document.getText(), /F\.broadcast\(accounts\)/);
  await step("cure").locator(".codicon.complete").waitFor();
});
