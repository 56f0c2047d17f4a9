import assert from "node:assert/strict";
import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import * as vscode from "vscode";
import { applyAction, eventually, examples, executeCommand, expectRules, open } from "../harness/editor";
import { test } from "../harness/runner";

const activeFile = () => vscode.window.activeTextEditor?.document.uri.path;

test("the status item names the version and opens the config", async (page) => {
  const uriOf = examples();
  await open(uriOf("healthy.py"));
  await page.locator(".statusbar-item", { hasText: "Spark 4.1 · joinlens.yaml" }).click();
  await eventually(() => assert.equal(activeFile(), uriOf("joinlens.yaml").path));
});

test("the server serves again after a restart", async () => {
  const { document } = await open(examples()("enrich_events.py"));
  await expectRules(document.uri, ["skewed-join"]);
  await executeCommand("joinlens.restart");
  const [{ range }] = await expectRules(document.uri, ["skewed-join"]);
  await applyAction(document.uri, range, /^Broadcast/);
  await expectRules(document.uri, []);
});

test("the VSIX is under 2 MB, and holds the bundled libraries' licences and the walkthrough's pictures", async () => {
  assert.ok(statSync(process.env.JOINLENS_TEST_VSIX).size < 2_000_000);
  const { extensionPath, packageJSON } = vscode.extensions.getExtension("joinlens.joinlens");
  const notices = readFileSync(join(extensionPath, "dist", "THIRD-PARTY-NOTICES.txt"), "utf8");
  for (const name of ["uplot", "yaml", "tree-sitter-python", "web-tree-sitter", "vscode-languageclient"])
    assert.match(notices, new RegExp(`^${name} \\d`, "m"));
  for (const { media } of packageJSON.contributes.walkthroughs[0].steps)
    for (const image of Object.values<string>(media.image ?? media))
      assert.ok(statSync(join(extensionPath, image)).isFile());
});
