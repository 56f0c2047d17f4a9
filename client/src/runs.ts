import { RUN_PROGRESS, type RunProgress, type RunSource } from "@joinlens/server/protocol";
import * as vscode from "vscode";
import { reveal } from "./commands";
import { suggest, withoutLinks } from "./config-edits";
import type { Server } from "./server";

const OPEN_RUN = "joinlens.openRun";
const SHOW_VIEW = "joinlens.showJoins";

const { executeCommand, registerCommand } = vscode.commands;

interface Choice extends vscode.QuickPickItem {
  source(): Promise<RunSource | undefined>;
}

/** On Linux and Windows a dialog offers files or folders, never both. */
async function browse(isFolder: boolean): Promise<RunSource | undefined> {
  const [uri] =
    (await vscode.window.showOpenDialog({
      title: isFolder ? "Open the Folder of a Spark Event Log" : "Open a Spark Event Log or Plan",
      canSelectFiles: !isFolder,
      canSelectFolders: isFolder,
    })) ?? [];
  return uri && { uri: uri.toString() };
}

function editorChoice({ document, selection }: vscode.TextEditor): Choice {
  const isOnDisk = selection.isEmpty && document.uri.scheme === "file" && !document.isDirty;
  return {
    label: `$(edit) Plan in the ${selection.isEmpty ? "active editor" : "selection"}`,
    source: async () =>
      isOnDisk
        ? { uri: document.uri.toString() }
        : { text: document.getText(selection.isEmpty ? undefined : selection) },
  };
}

async function pickSource(): Promise<RunSource | undefined> {
  const editor = vscode.window.activeTextEditor;
  const choices: Choice[] = [
    {
      label: "$(file) File…",
      description: "An event log, a zip from the Spark UI, or a saved plan",
      source: () => browse(false),
    },
    {
      label: "$(folder) Folder…",
      description: "A rolled log, as Spark 4 and Databricks write it",
      source: () => browse(true),
    },
    {
      label: "$(clippy) Plan on the clipboard",
      description: "From explain() or the Spark UI",
      source: async () => ({ text: await vscode.env.clipboard.readText() }),
    },
    ...(editor ? [editorChoice(editor)] : []),
  ];
  const choice = await vscode.window.showQuickPick(choices, {
    title: "Open a Spark Run",
    placeHolder: "Where is its event log or its plan?",
  });
  return choice?.source();
}

/** The commands that open and close a run, and the status item that shows while one is open. */
export function registerRuns(server: Server): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("joinlens.run", vscode.StatusBarAlignment.Right, 101);
  item.name = "JoinLens: Spark Run";
  item.text = "$(history) Spark run";
  item.command = SHOW_VIEW;
  const progress = new vscode.EventEmitter<RunProgress>();

  function showOpen(name: string | undefined): void {
    void executeCommand("setContext", "joinlens.runIsOpen", name !== undefined);
    item.tooltip = `JoinLens shows what Spark did in ${name}.\nClick for its stages and joins.`;
    if (name === undefined) item.hide();
    else item.show();
  }

  const read = (source: RunSource) =>
    vscode.window.withProgress(
      { location: vscode.ProgressLocation.Notification, title: "Opening the Spark run", cancellable: true },
      async (bar, token) => {
        let shown = 0;
        const listener = progress.event(({ message, percentage }) => {
          bar.report({ message, increment: percentage - shown });
          shown = percentage;
        });
        return server.request("joinlens/openRun", source, token).finally(() => listener.dispose());
      },
    );

  async function open(target?: vscode.Uri | string): Promise<void> {
    const source = target ? { uri: target.toString() } : await pickSource();
    const opened = source && (await read(source));
    if (!opened) {
      if (server.state === "stopped") void vscode.window.showErrorMessage("JoinLens's server did not answer.");
      return;
    }
    // A message with no button is cut after one line.
    if ("refused" in opened) {
      const shown = vscode.window.showErrorMessage(withoutLinks(opened.refused), "Open Another…");
      return void shown.then((choice) => choice && executeCommand(OPEN_RUN));
    }
    await executeCommand(SHOW_VIEW);
    if (opened.worst) await reveal(server, opened.worst);
    suggest(withoutLinks(opened.summary), "Show the Run", SHOW_VIEW);
  }

  return vscode.Disposable.from(
    item,
    progress,
    registerCommand(OPEN_RUN, open),
    registerCommand("joinlens.closeRun", () => server.request("joinlens/closeRun", {})),
    server.client.onNotification(RUN_PROGRESS, (told: RunProgress) => progress.fire(told)),
    server.onDidChangeRun(() => showOpen(server.run)),
  );
}
