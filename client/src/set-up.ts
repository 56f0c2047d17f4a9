import { COMMANDS, type ConfigChange, type MissingVariable, type Requests } from "@joinlens/server/protocol";
import * as vscode from "vscode";
import { editConfigs, showConfig, showFailure, suggest, withoutLinks } from "./config-edits";
import type { Server } from "./server";

const { executeCommand, registerCommand } = vscode.commands;

type Question = "joinlens/setUp" | "joinlens/missingVariables" | "joinlens/cell";

/** These read the whole workspace, which takes a while the first time. Nothing where the user cancels. */
async function ask<Method extends Question>(
  server: Server,
  method: Method,
): Promise<Requests[Method]["result"] | undefined> {
  const options = { location: vscode.ProgressLocation.Notification, title: "Reading the project", cancellable: true };
  return vscode.window.withProgress(options, async (_, token) => {
    const answer = await server.request(method, {}, token);
    if (!answer && !token.isCancellationRequested) showFailure("JoinLens's server did not answer.");
    return answer ?? undefined;
  });
}

/** Gives the change's summary once it is made, or says why it is not. */
async function make(server: Server, change: ConfigChange | null): Promise<string | undefined> {
  if (!change) showFailure("JoinLens's server did not answer.");
  else if ("refused" in change) showFailure(change.refused);
  else if (!change.edit) {
    if (change.configs[0]) await showConfig(server.client.protocol2CodeConverter.asUri(change.configs[0]));
    return change.summary;
  } else if (await editConfigs(server, change.configs, change.edit)) return change.summary;
  else showFailure("The editor could not edit joinlens.yaml.");
  return undefined;
}

const suggestMeasuring = (done: string): void =>
  suggest(`${done} Sizes need statistics, which a cell measures on your cluster.`, "Copy the Cell", COMMANDS.measure);

async function setUp(server: Server): Promise<void> {
  const change = await ask(server, "joinlens/setUp");
  const summary = change && (await make(server, change));
  if (!summary) return;
  await executeCommand("setContext", "joinlens.workspaceHasSpark", true);
  const variables = await server.request("joinlens/missingVariables", {});
  if (!variables?.length) suggestMeasuring(summary);
  else suggest(`${summary} Fill in the blanks, or have them asked for.`, "Set Variables", COMMANDS.setVariables);
}

/** An empty answer skips a variable. Escape ends the questions and keeps the answers, since there may be hundreds. */
async function answersTo(variables: readonly MissingVariable[]): Promise<(MissingVariable & { value: string })[]> {
  const answers = [];
  for (const [index, variable] of variables.entries()) {
    const { name, job, note } = variable;
    const value = await vscode.window.showInputBox({
      title: `Set ${name}${job === undefined ? "" : ` for ${job}`} (${index + 1} of ${variables.length})`,
      prompt: withoutLinks(note),
      placeHolder: "Leave empty to skip. Escape saves the values so far.",
      ignoreFocusOut: true,
    });
    if (value === undefined) break;
    if (value.trim() !== "") answers.push({ ...variable, value });
  }
  return answers;
}

async function setVariables(server: Server): Promise<void> {
  const variables = await ask(server, "joinlens/missingVariables");
  if (variables?.length === 0) void vscode.window.showInformationMessage("No prediction waits on a variable.");
  const answers = await answersTo(variables ?? []);
  if (answers.length === 0) return;
  const summary = await make(server, await server.request("joinlens/setVariables", { answers }));
  if (!summary) return;
  const found = await server.request("joinlens/joins", { relist: false });
  if (found?.coverage?.lacksStatistics) suggestMeasuring(summary);
  else void vscode.window.showInformationMessage(withoutLinks(`${summary} ${found?.coverage?.text ?? ""}`));
}

async function measure(server: Server): Promise<void> {
  const cell = await ask(server, "joinlens/cell");
  if (!cell) return;
  if ("text" in cell) await executeCommand(COMMANDS.copyCell, cell.text, cell.config);
  else void vscode.window.showInformationMessage(cell.refused);
}

export function registerSetUp(server: Server): vscode.Disposable {
  return vscode.Disposable.from(
    registerCommand("joinlens.setUp", () => setUp(server)),
    registerCommand(COMMANDS.setVariables, () => setVariables(server)),
    registerCommand(COMMANDS.measure, () => measure(server)),
  );
}
