import { setTimeout as sleep } from "node:timers/promises";
import { COMMANDS } from "@joinlens/server/protocol";
import * as vscode from "vscode";
import type { Server } from "./server";

const EXAMPLE = "enrich_events.py";
const MAX_WAIT_MS = 10_000;

const { executeCommand, registerCommand } = vscode.commands;

const isWarned = (uri: vscode.Uri): boolean =>
  vscode.languages
    .getDiagnostics(uri)
    .some(({ source, severity }) => source === "JoinLens" && severity <= vscode.DiagnosticSeverity.Warning);

/** The editor reads extensions' walkthroughs only when one is first asked for, so the first call may show its own. */
async function openWalkthrough(id: string): Promise<void> {
  await executeCommand("workbench.action.openWalkthrough", id);
  await sleep(500);
  await executeCommand("workbench.action.openWalkthrough", id);
}

/** Where the copy of the examples lies. */
export const examplesFolder = (context: vscode.ExtensionContext): vscode.Uri =>
  vscode.Uri.file(vscode.Uri.joinPath(context.globalStorageUri, "examples").fsPath);

/** The walkthrough's buttons. They work on a copy of the examples, so that a cure changes nothing of the user's. */
export function registerWalkthrough(server: Server, context: vscode.ExtensionContext): vscode.Disposable {
  const folder = examplesFolder(context);
  const example = vscode.Uri.joinPath(folder, EXAMPLE);
  const opened = (): vscode.TextDocument | undefined =>
    vscode.workspace.textDocuments.find(({ uri }) => uri.toString() === example.toString());
  let wasWarned = false;

  /** Shows the example beside the walkthrough, with the cursor on its join. A fresh one has its skew back. */
  async function showExample(fresh: boolean): Promise<void> {
    const shipped = vscode.Uri.joinPath(context.extensionUri, "examples");
    const before = opened();
    if (!before) await vscode.workspace.fs.copy(shipped, folder, { overwrite: true });
    const document = await vscode.workspace.openTextDocument(example);
    const shown = vscode.window.visibleTextEditors.find((editor) => editor.document === document);
    const editor = await vscode.window.showTextDocument(document, shown?.viewColumn ?? vscode.ViewColumn.Beside);
    const text = new TextDecoder().decode(await vscode.workspace.fs.readFile(vscode.Uri.joinPath(shipped, EXAMPLE)));
    if (fresh && document.getText() !== text)
      await editor.edit((edit) => edit.replace(new vscode.Range(0, 0, document.lineCount, 0), text));
    const join = document.positionAt(document.getText().indexOf(".join(") + 1);
    editor.selection = new vscode.Selection(join, join);
    editor.revealRange(editor.selection);
    // The next step needs the server's answer.
    await server.start();
    for (let waited = 0; !before && !isWarned(example) && waited < MAX_WAIT_MS; waited += 100) await sleep(100);
  }

  const step = (command: string) => async (): Promise<void> => {
    await showExample(false);
    await executeCommand(command);
  };

  function noteCure(): void {
    const isNow = isWarned(example);
    if (wasWarned && !isNow && opened()) void executeCommand("setContext", "joinlens.exampleCured", true);
    wasWarned = isNow;
  }

  return vscode.Disposable.from(
    registerCommand("joinlens.getStarted", () => openWalkthrough(`${context.extension.id}#start`)),
    registerCommand("joinlens.openExample", () => showExample(true)),
    registerCommand("joinlens.example.hover", step("editor.action.showHover")),
    registerCommand("joinlens.example.inspect", step(COMMANDS.inspect)),
    registerCommand("joinlens.example.cure", step("editor.action.quickFix")),
    vscode.languages.onDidChangeDiagnostics(noteCure),
  );
}
