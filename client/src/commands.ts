import { type CellLocation, COMMANDS } from "@joinlens/server/protocol";
import * as vscode from "vscode";
import type { Location } from "vscode-languageclient";
import type { Server } from "./server";

/** Opens a closed notebook, which gives its cells their URIs. */
async function resolve(server: Server, { inCell, ...location }: CellLocation): Promise<Location> {
  const uri = server.client.protocol2CodeConverter.asUri(location.uri);
  if (!inCell || !/\.ipynb$/i.test(uri.path)) return location;
  const { document } = (await vscode.workspace.openNotebookDocument(uri)).cellAt(inCell.cell - 1);
  return { uri: server.uriOf(document), range: inCell.range };
}

/** Shows a place in the column where its file already is, so that it does not cover the inspector. Returns what it showed. */
export async function reveal(server: Server, target: CellLocation): Promise<Location> {
  const location = await resolve(server, target);
  const { uri, range } = server.client.protocol2CodeConverter.asLocation(location);
  const shown = vscode.window.visibleTextEditors.find(({ document }) => document.uri.toString() === uri.toString());
  const selection = new vscode.Range(range.start, range.start);
  await vscode.commands.executeCommand("vscode.open", uri, {
    selection,
    viewColumn: shown?.viewColumn ?? vscode.ViewColumn.One,
  });
  return location;
}

async function copy(text: string, advice: string): Promise<void> {
  await vscode.env.clipboard.writeText(text);
  void vscode.window.showInformationMessage(advice);
}

export function registerCommands(server: Server): vscode.Disposable {
  const { registerCommand } = vscode.commands;
  return vscode.Disposable.from(
    registerCommand(COMMANDS.copy, copy),
    registerCommand(COMMANDS.reveal, (location: CellLocation) => reveal(server, location)),
    registerCommand("joinlens.restart", () => server.restart()),
    registerCommand("joinlens.showOutput", () => server.output.show()),
  );
}
