import type { FileStatus } from "@joinlens/server/protocol";
import * as vscode from "vscode";
import type { Server } from "./server";

const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? "" : "s"}`;

function describe(item: vscode.StatusBarItem, status: FileStatus, server: Server): void {
  const { sparkVersion, configProblems, joins, steps } = status;
  const config = status.config ? server.client.protocol2CodeConverter.asUri(status.config) : undefined;
  const icon = configProblems > 0 ? "$(warning)" : "$(combine)";
  const problems = configProblems > 0 ? `, which has ${counted(configProblems, "problem")}` : "";
  const hasRun = server.run !== undefined;
  const source = config
    ? `Statistics come from ${hasRun ? "the open run and " : ""}${vscode.workspace.asRelativePath(config)}${problems}.`
    : `There is no joinlens.yaml above this file, so table sizes ${hasRun ? "come from the open run" : "are unknown"}.`;
  const counts = [
    (joins > 0 || steps === 0) && counted(joins, "join"),
    steps > 0 && `${counted(steps, joins > 0 ? "other step" : "step")} that can shuffle`,
  ];
  item.text = `${icon} Spark ${sparkVersion} · ${config ? "joinlens.yaml" : "no config"}`;
  item.tooltip = `JoinLens: ${counts.filter(Boolean).join(" and ")} here, planned as on Spark ${sparkVersion}.\n${source}`;
  item.command = config
    ? { title: "Open the config", command: "vscode.open", arguments: [config] }
    : { title: "Show JoinLens's commands", command: "workbench.action.quickOpen", arguments: [">JoinLens: "] };
}

/** Shows the Spark version and the config of the active file, if that is Spark's. */
export function registerStatus(server: Server): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("joinlens.status", vscode.StatusBarAlignment.Right, 100);
  item.name = "JoinLens";
  const setContext = (key: string, value: boolean): unknown => vscode.commands.executeCommand("setContext", key, value);

  async function update(): Promise<void> {
    const document = vscode.window.activeTextEditor?.document;
    const isServed = document !== undefined && server.serves(document);
    const asks = isServed && server.state === "running";
    const status = asks ? await server.request("joinlens/status", { uri: server.uriOf(document) }) : null;
    if (document !== vscode.window.activeTextEditor?.document) return;
    setContext("joinlens.fileHasJoins", (status?.joins ?? 0) > 0);
    setContext("joinlens.fileHasSteps", (status?.steps ?? 0) > 0);
    if (status) {
      setContext("joinlens.workspaceHasSpark", true);
      describe(item, status, server);
    } else if (isServed && server.state === "stopped") {
      item.text = "$(error) JoinLens stopped";
      item.tooltip = "Click to restart the server. The JoinLens output says why it stopped.";
      item.command = "joinlens.restart";
    } else return item.hide();
    item.show();
  }

  return vscode.Disposable.from(item, server.onDidChange(update), vscode.window.onDidChangeActiveTextEditor(update));
}
