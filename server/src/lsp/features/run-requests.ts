import { resolve } from "node:path";
import {
  type CancellationToken,
  type Connection,
  MessageType,
  ShowMessageNotification,
  type ShowMessageParams,
} from "vscode-languageserver";
import { visible } from "../../present";
import { UnreadableRun } from "../../runs";
import { messageOf } from "../../service/error-message";
import { type OpenedRun, RUN_PROGRESS, type RunProgress, type RunSource } from "../protocol";
import { nameOf } from "../runs/open-run";
import type { RunInput } from "../runs/reader-process";
import type { Workspace } from "../workspace";
import { openedRun, runOverview } from "./run-overview";

/** A letter alone before the colon is a drive of Windows. */
const SCHEME = /^[a-z][a-z\d+.-]+:/i;

/** Other editors' users write the argument by hand, so it may be anything. */
function inputOf(argument: unknown, { files, client }: Workspace): RunInput | { readonly refused: string } {
  const { uri, text }: { uri?: unknown; text?: unknown } =
    typeof argument === "string" ? { uri: argument } : Object(argument);
  if (typeof text === "string") return { text };
  if (typeof uri !== "string" || uri === "") return { refused: "Name the event log or the plan to open." };
  if (!SCHEME.test(uri)) return { path: resolve(client.folders[0] ?? "", uri) };
  if (/^file:/i.test(uri)) return { path: files.style.fromUri(uri) };
  return { refused: "JoinLens reads a run only from the disk of the machine that it runs on. Copy it there." };
}

async function open(
  workspace: Workspace,
  source: unknown,
  onProgress: (progress: RunProgress) => void,
  tokens: readonly CancellationToken[],
): Promise<OpenedRun | null> {
  if (tokens.some((token) => token.isCancellationRequested)) return null;
  const cancelled = new AbortController();
  for (const token of tokens) token.onCancellationRequested(() => cancelled.abort());
  const input = inputOf(source, workspace);
  if ("refused" in input) return input;
  try {
    const report = await workspace.run.open(input, onProgress, cancelled.signal);
    return report ? openedRun(report, workspace) : null;
  } catch (error) {
    const cause = error instanceof UnreadableRun ? error.message : `A fault in JoinLens: ${visible(messageOf(error))}`;
    return { refused: `${"path" in input ? nameOf(input) : "The text"}: ${cause}` };
  }
}

/** For JoinLens's own client, which shows the progress and the result itself. */
export function answerRunRequests(connection: Connection, workspace: Workspace): void {
  const tell = (progress: RunProgress): void => void connection.sendNotification(RUN_PROGRESS, progress);
  connection.onRequest<OpenedRun | null, void>("joinlens/openRun", (source: RunSource, token: CancellationToken) =>
    open(workspace, source, tell, [token]),
  );
  connection.onRequest("joinlens/closeRun", () => workspace.run.close());
  connection.onRequest("joinlens/run", () => {
    const report = workspace.run.report();
    return report ? runOverview(report, workspace) : null;
  });
}

/** The same for other editors, in LSP's own messages. */
export async function openRunCommand(
  connection: Connection,
  workspace: Workspace,
  argument: unknown,
  token: CancellationToken,
): Promise<void> {
  const bar = await connection.window.createWorkDoneProgress();
  bar.begin("Opening the Spark run", 0, undefined, true);
  const tell = ({ percentage, message }: RunProgress): void => bar.report(Math.floor(percentage), message);
  const opened = await open(workspace, argument, tell, [token, bar.token]).finally(() => bar.done());
  if (!opened) return;
  const shown: ShowMessageParams =
    "refused" in opened
      ? { type: MessageType.Error, message: opened.refused }
      : { type: MessageType.Info, message: opened.summary };
  void connection.sendNotification(ShowMessageNotification.type, shown);
  const worst = "worst" in opened ? opened.worst : undefined;
  if (worst && workspace.client.capabilities.window?.showDocument?.support)
    await connection.window.showDocument({ uri: worst.uri, selection: worst.range, takeFocus: true });
}
