import { rmSync } from "node:fs";
import type { Locator, Page } from "playwright-core";
import * as vscode from "vscode";
import { configOf, JOB, joinLog } from "../../../server/src/lsp/testing/slow-run";
import { eventually, executeCommand, expectRules, folderWith, open, workspacePath } from "../harness/editor";
import { test } from "../harness/runner";
import { expectText, inspectorIn, joinsView, showHover, showQuickFix } from "../harness/window";
import { picture, set, useTheme } from "./camera";

export const example = (name: string) => vscode.Uri.file(workspacePath("examples", name));

export const split = (...sizes: number[]) =>
  vscode.commands.executeCommand("vscode.setEditorLayout", { orientation: 0, groups: sizes.map((size) => ({ size })) });

/** Drags the hover's lower edge down, as a user can, until nothing in it scrolls. */
async function enlarge(page: Page, hover: Locator) {
  await page.waitForTimeout(1000);
  const { x, y, height } = await hover.boundingBox();
  await page.mouse.move(x + 100, y + 20);
  await page.mouse.move(x + 100, y + height + 1, { steps: 5 });
  await page.mouse.down();
  await page.mouse.move(x + 100, y + height + 400, { steps: 10 });
  await page.mouse.up();
  await page.mouse.move(x + 2, y + 2);
}

for (const theme of ["dark", "light"] as const) {
  test(`published pictures, ${theme}`, async (page) => {
    await Promise.all([useTheme(page, theme), set("editor.hover.above", false), set("breadcrumbs.enabled", false)]);
    await executeCommand("workbench.action.closeSidebar");
    const editor = await open(example("enrich_events.py"), "join(accounts");
    await expectRules(editor.document.uri, ["skewed-join"]);
    await expectText(page.locator(".view-lines"), /largest task/);
    await page.locator(".codelens-decoration a").waitFor();
    await executeCommand("revealLine", { lineNumber: 7, at: "top" });
    const code = page.locator(".editor-group-container .monaco-editor").first();
    await picture(page, `warning-${theme}`, [code], { width: 890, height: 305 });

    await showQuickFix(page, /^Broadcast/);
    await picture(page, `fix-${theme}`, [code], { width: 1000, height: 332 });
    await page.keyboard.press("Escape");

    const hover = await showHover(page, /█/);
    await enlarge(page, hover);
    const { y, height } = await hover.boundingBox();
    await picture(page, `hover-${theme}`, [code], {
      width: 1140,
      height: y + height + 16 - (await code.boundingBox()).y,
    });
    await page.keyboard.press("Escape");

    await executeCommand("joinlens.inspect");
    await split(0.5, 0.5);
    editor.revealRange(new vscode.Range(0, 0, 0, 0));
    await (await inspectorIn(page)).locator(".growth > *").waitFor();
    await picture(page, `inspector-${theme}`, [page.locator(".part.editor")]);
  });
}

test("published picture of the stages", async (page) => {
  await Promise.all([useTheme(page, "dark"), set("breadcrumbs.enabled", false)]);
  await executeCommand("workbench.action.closeSidebar");
  await open(example("account_shares.py"), "withColumn(");
  await executeCommand("joinlens.inspect");
  await split(0.5, 0.5);
  const inspector = await inspectorIn(page);
  await inspector.getByRole("button", { name: /^Preview/ }).click();
  await inspector.locator(".stage.removed").waitFor();
  await inspector.locator(".growth > *").waitFor();
  await inspector.locator(".controls").evaluate((part) => {
    window.scrollBy(0, part.parentElement.getBoundingClientRect().top - 14);
  });
  await picture(page, "stages-dark", [page.locator(".part.editor")]);
});

/** Opens the run of a job in a folder of its own, with the view as the side bar's only open section. */
export async function withRun(page: Page, files: Record<string, string>, body: () => Promise<void>) {
  const uriOf = folderWith({ "spend.py": JOB, log: joinLog(), ...files });
  await executeCommand("joinlens.openRun", uriOf("log"));
  await expectText(joinsView(page), /Slowest stages/);
  const explorer = page.locator('.pane-header[aria-label^="Explorer Section"][aria-expanded="true"]');
  if (await explorer.count()) await explorer.click({ position: { x: 10, y: 10 } });
  await expectText(page.locator(".view-lines"), /(ran|failed):/);
  try {
    await body();
  } finally {
    await executeCommand("joinlens.closeRun");
    await executeCommand("workbench.action.closeAllEditors");
    rmSync(uriOf(".").fsPath, { recursive: true });
  }
}

/** The hover closes if the editor draws the line again meanwhile. */
export const wholeRunHover = (page: Page) =>
  eventually(async () => {
    await executeCommand("workbench.action.focusActiveEditorGroup");
    const { selection } = vscode.window.activeTextEditor;
    const hover = await showHover(page, /Simulated/);
    await enlarge(page, hover);
    await page.waitForTimeout(1000);
    if (await hover.isVisible()) return hover;
    vscode.window.activeTextEditor.selection = selection;
    throw new Error("The hover has closed.");
  });

test("published picture of a run", async (page) => {
  await Promise.all([useTheme(page, "dark"), set("editor.hover.above", false), set("breadcrumbs.enabled", false)]);
  await withRun(page, { "joinlens.yaml": configOf() }, async () => {
    await executeCommand("notifications.clearAll");
    const hover = await wholeRunHover(page);
    const { y, height } = await hover.boundingBox();
    const [sidebar, editor] = [page.locator(".part.sidebar"), page.locator(".part.editor")];
    await picture(page, "run-dark", [sidebar, editor], { height: y + height + 16 - (await editor.boundingBox()).y });
  });
});
