import { COMMANDS, type Import } from "@joinlens/server/protocol";
import * as vscode from "vscode";
import type { Location } from "vscode-languageclient";
import { editConfigs, showFailure, withoutLinks } from "./config-edits";
import type { Server } from "./server";
import { examplesFolder } from "./walkthrough";

const IMPORT = "Import from Clipboard";
const DETAILS = "Show Changes";

async function copyCell(cell: string, uri: string): Promise<void> {
  await vscode.env.clipboard.writeText(cell);
  const advice = "The cell is on the clipboard. Run it on your cluster, copy all that it prints, and import that.";
  void vscode.window.showInformationMessage(advice, IMPORT).then((choice) => {
    if (choice) void vscode.commands.executeCommand(COMMANDS.importStatistics, uri);
  });
}

async function select(server: Server, location: Location): Promise<void> {
  const { uri, range } = server.client.protocol2CodeConverter.asLocation(location);
  await vscode.commands.executeCommand("vscode.open", uri, { selection: range });
}

async function askForTable(prompt: string, listed: readonly string[]): Promise<string | undefined> {
  const other = { label: "Another table…", key: undefined };
  const items = [...listed.map((key) => ({ label: key.replaceAll("$(", "\\$("), key })), other];
  const picked = listed.length > 0 ? await vscode.window.showQuickPick(items, { placeHolder: prompt }) : other;
  return picked && (picked.key ?? vscode.window.showInputBox({ prompt, placeHolder: "sales.events" }));
}

function report(server: Server, { changes, notes, edit }: Extract<Import, { config: string }>): void {
  for (const line of [...changes, ...notes]) server.output.info(line);
  const tables = changes.filter((line) => /^\S.*: (?:added|updated)\b/.test(line));
  const summary = edit
    ? `Imported into joinlens.yaml. ${tables.join("; ")}`
    : "joinlens.yaml already has these statistics.";
  const show = notes.length > 0 ? vscode.window.showWarningMessage : vscode.window.showInformationMessage;
  void show(withoutLinks([summary, ...notes].join(" — ")), DETAILS).then((choice) => choice && server.output.show());
}

async function importStatistics(server: Server, examples: vscode.Uri, target?: unknown): Promise<void> {
  const active = vscode.window.activeTextEditor?.document;
  const file = typeof target === "string" ? target : active && server.uriOf(active);
  // The walkthrough's copy is hidden and gets overwritten, so with it the statistics go to the workspace.
  const uri = file && vscode.Uri.parse(file).toString().startsWith(`${examples}/`) ? undefined : file;
  const pasted = await vscode.env.clipboard.readText();
  let result = await server.request("joinlens/import", { uri, pasted });
  if (result && "refused" in result && result.unnamed) {
    const table = await askForTable(`${result.refused} Which is it?`, result.unnamed);
    if (!table) return;
    result = await server.request("joinlens/import", { uri, pasted, table });
  }
  if (!result) showFailure("JoinLens's server did not answer.");
  else if ("refused" in result) showFailure(result.refused);
  else if (result.edit && !(await editConfigs(server, [result.config], result.edit)))
    showFailure("The editor could not edit joinlens.yaml.");
  else report(server, result);
}

export function registerStatistics(server: Server, context: vscode.ExtensionContext): vscode.Disposable {
  const { registerCommand } = vscode.commands;
  return vscode.Disposable.from(
    registerCommand(COMMANDS.copyCell, copyCell),
    registerCommand(COMMANDS.select, (location: Location) => select(server, location)),
    registerCommand(COMMANDS.importStatistics, (target?: unknown) =>
      importStatistics(server, examplesFolder(context), target),
    ),
  );
}
