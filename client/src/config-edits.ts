import * as vscode from "vscode";
import type { WorkspaceEdit } from "vscode-languageclient";
import type { Server } from "./server";

/** A notification or a prompt turns `[label](address)` into a link, even one that runs a command. */
export const withoutLinks = (text: string): string => text.replaceAll("](", "] (");

export function showFailure(why: string): void {
  void vscode.window.showErrorMessage(withoutLinks(`${why} Nothing was changed.`));
}

export function suggest(message: string, button: string, command: string): void {
  void vscode.window
    .showInformationMessage(message, button)
    .then((choice) => choice && vscode.commands.executeCommand(command));
}

const isAt = (uri: vscode.Uri, document: vscode.TextDocument): boolean => document.uri.toString() === uri.toString();

export async function showConfig(uri: vscode.Uri): Promise<void> {
  if (vscode.window.visibleTextEditors.some(({ document }) => isAt(uri, document))) return;
  const viewColumn = vscode.window.visibleTextEditors.length > 0 ? vscode.ViewColumn.Beside : vscode.ViewColumn.Active;
  await vscode.window.showTextDocument(uri, { viewColumn, preserveFocus: true, preview: false });
}

/**
 * Makes one edit, which Undo takes back, and shows the first config. One that had no unsaved changes is saved, so that
 * the CLI sees it too.
 */
export async function editConfigs(server: Server, configs: readonly string[], edit: WorkspaceEdit): Promise<boolean> {
  const uris = configs.map((config) => server.client.protocol2CodeConverter.asUri(config));
  const clean = uris.filter((uri) => !vscode.workspace.textDocuments.some((text) => text.isDirty && isAt(uri, text)));
  if (!(await server.applyEdit(edit))) return false;
  if (uris[0]) await showConfig(uris[0]);
  for (const uri of clean) await (await vscode.workspace.openTextDocument(uri)).save();
  return true;
}
