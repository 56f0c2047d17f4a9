import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import type { Page } from "playwright-core";
import * as vscode from "vscode";
import { configOf, JOB, joinLog, PLAN } from "../../../server/src/lsp/testing/slow-run";
import { eventually, executeCommand, expectRules, folderWith, hoverText, open, positionOf } from "../harness/editor";
import { test } from "../harness/runner";
import { expectText, inspectorIn, joinsView, showHover, showQuickFix, textOf } from "../harness/window";

async function pick(page: Page, label: string) {
  await expectText(page.locator(".quick-input-title:visible"), /Open a Spark Run/);
  await page.locator(".quick-input-box input").fill(label);
  await expectText(page.locator(".quick-input-list .monaco-list-row.focused"), new RegExp(label));
  await page.keyboard.press("Enter");
}

const runItem = (page: Page) => page.locator(".statusbar-item:visible", { hasText: "Spark run" });

/** The job goes afterwards, since it would fit the next test's run as well. */
async function withJob(
  page: Page,
  files: Record<string, string>,
  body: (uriOf: (name: string) => vscode.Uri) => Promise<void>,
) {
  const uriOf = folderWith({ "spend.py": JOB, "app-20260601120000-0001": joinLog(), ...files });
  try {
    await body(uriOf);
  } finally {
    await executeCommand("joinlens.closeRun");
    await joinsView(page)
      .locator(".pane-header")
      .click({ position: { x: 10, y: 10 } });
    // The editor keeps a text open for minutes after its tab has closed.
    const emptying = new vscode.WorkspaceEdit();
    emptying.delete(uriOf("spend.py"), new vscode.Range(0, 0, 999, 0));
    await vscode.workspace.applyEdit(emptying);
    await vscode.workspace.saveAll();
    await executeCommand("workbench.action.closeAllEditors");
    rmSync(uriOf(".").fsPath, { recursive: true });
  }
}

test("a run's log and a job with no config lead to an applied cure", (page) =>
  withJob(page, {}, async (uriOf) => {
    await executeCommand("revealInExplorer", uriOf("app-20260601120000-0001"));
    await page.getByRole("treeitem", { name: "app-20260601120000-0001" }).click({ button: "right" });
    const item = page.getByRole("menuitem", { name: "Open a Spark Run" });
    await item.hover();
    await page.keyboard.press("Enter");
    await expectText(page.locator(".notification-toast"), /Placed 1 of 1 join and 3 of 3 stages, in spend\.py/);
    const { document, selection } = vscode.window.activeTextEditor;
    assert.equal(document.uri.path, uriOf("spend.py").path);
    assert.ok(selection.active.isEqual(positionOf(document, "join(")));

    await expectRules(document.uri, ["skewed-join"]);
    await expectText(page.locator(".view-lines"), /ran: sort-merge · largest 60M, 30× · 5 min/);
    await expectText(joinsView(page), /Slowest stages[\s\S]*spend\.py:8\s*5 min/);
    await showHover(page, /Stage 2 took 5 min[\s\S]*Simulated on the run's figures/);
    await page.keyboard.press("Escape");
    await showQuickFix(page, /^Broadcast/);
    await page.keyboard.press("Enter");
    await eventually(() => assert.match(document.getText(), /orders\.join\(F\.broadcast\(buyers\), /));
    await expectRules(document.uri, []);
    await expectText(page.locator(".view-lines"), /changed since: ran 60M, simulated 4\.6M/);
  }));

test("a run shows beside the prediction, and is put away again", (page) =>
  withJob(page, { "joinlens.yaml": configOf() }, async (uriOf) => {
    const { document, selection } = await open(uriOf("spend.py"), "join(");
    await expectRules(document.uri, ["missed-broadcast"]);
    const before = await hoverText(document.uri, selection.active);
    await executeCommand("joinlens.inspect");
    const inspector = await inspectorIn(page);

    await executeCommand("joinlens.openRun", uriOf("app-20260601120000-0001"));
    await expectRules(document.uri, ["skewed-join"]);
    await runItem(page).waitFor();
    await expectText(inspector.locator(".measured .chart h3"), /^Measured\nPredicted$/);
    await expectText(inspector.locator(".measured .differs"), /^Largest task\s+60M rows\s+⚠/);

    await expectText(joinsView(page), /Slowest stages/);
    await joinsView(page).hover();
    await joinsView(page).getByRole("button", { name: "Close the Spark Run" }).click();
    await expectRules(document.uri, ["missed-broadcast"]);
    await runItem(page).waitFor({ state: "hidden" });
    await inspector.locator(".measured").waitFor({ state: "hidden" });
    assert.equal(await hoverText(document.uri, selection.active), before);
    await eventually(async () => assert.doesNotMatch(await textOf(page.locator(".view-lines")), /ran:/));
    await expectText(joinsView(page), /joins predicted/);
  }));

test("a run opens from the clipboard, the editor and a dialog, and a restart puts it away", (page) =>
  withJob(page, { "plan.txt": PLAN }, async (uriOf) => {
    const openFrom = async (label: string) => {
      await executeCommand("notifications.clearAll");
      void executeCommand("joinlens.openRun");
      await pick(page, label);
    };
    const toast = page.locator(".notification-toast");
    await vscode.env.clipboard.writeText("no plan");
    await openFrom("Plan on the clipboard");
    await expectText(toast, /neither a Spark event log nor a plan/);

    await open(uriOf("plan.txt"));
    await openFrom("Plan in the active editor");
    await expectText(page.locator(".view-lines"), /Spark's plan: sort-merge/);

    await openFrom("File…");
    const path = page.locator(".quick-input-box input");
    await eventually(async () => assert.match(await path.inputValue(), /[\\/]$/));
    await path.fill(uriOf("app-20260601120000-0001").fsPath);
    await path.press("Enter");
    await expectText(page.locator(".view-lines"), /ran: sort-merge/);

    await executeCommand("joinlens.restart");
    await runItem(page).waitFor({ state: "hidden" });
    await expectRules(uriOf("spend.py"), ["missing-stats"]);
  }));
