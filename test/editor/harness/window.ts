// What tests do in the editor's window.
import assert from "node:assert/strict";
import type { Locator, Page } from "playwright-core";
import { eventually, executeCommand } from "./editor";

/** The editor pads its text with no-break spaces. */
export const textOf = async (locator: Locator) => (await locator.allInnerTexts()).join("\n").replaceAll("\u00a0", " ");

export const expectText = (locator: Locator, pattern: RegExp) =>
  eventually(async () => assert.match(await textOf(locator), pattern));

/** Opens the hover at the cursor, and waits until it reads like this. */
export async function showHover(page: Page, pattern: RegExp) {
  const hover = page.locator(".monaco-editor .monaco-hover:visible");
  await eventually(async () => {
    await executeCommand("editor.action.showHover", { focus: "noAutoFocus" });
    await hover.waitFor({ timeout: 5000 });
    assert.match(await textOf(hover), pattern);
  });
  return hover;
}

/** Opens the quick fixes at the cursor, and gives the one that matches. */
export async function showQuickFix(page: Page, title: RegExp) {
  const row = page.locator(".action-widget .monaco-list-row", { hasText: title }).first();
  await eventually(async () => {
    await executeCommand("editor.action.quickFix");
    await row.waitFor({ timeout: 5000 });
  });
  return row;
}

/** The inspector's page, once it shows a join or a step. */
export const inspectorIn = (page: Page) =>
  eventually(async () => {
    for (const frame of page.frames()) if (await frame.locator("#inspector h1").count()) return frame;
    throw new Error("The inspector shows nothing.");
  });

/** Its title holds the name of the open run. */
export const joinsView = (page: Page) =>
  page.locator(".pane", { has: page.getByRole("button", { name: /^Spark Joins.* Section/ }) });

/** Waits for the input box of this title, and answers it. */
export async function answer(page: Page, title: RegExp, text: string) {
  await expectText(page.locator(".quick-input-title:visible"), title);
  const input = page.locator(".quick-input-box input");
  await input.fill(text);
  await input.press("Enter");
}
