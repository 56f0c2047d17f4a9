import type * as vscode from "vscode";
import { registerCommands } from "./commands";
import { registerInspector } from "./inspector";
import { registerJoinsView } from "./joins-view";
import { registerRulePages } from "./rule-pages";
import { registerRuns } from "./runs";
import { Server } from "./server";
import { registerSetUp } from "./set-up";
import { registerStatistics } from "./statistics";
import { registerStatus } from "./status";
import { registerWalkthrough } from "./walkthrough";

let server: Server | undefined;

export function activate(context: vscode.ExtensionContext): void {
  server = new Server(context);
  context.subscriptions.push(
    registerCommands(server),
    registerRulePages(context),
    registerStatus(server),
    registerSetUp(server),
    registerStatistics(server, context),
    registerRuns(server),
    registerJoinsView(server),
    registerInspector(server, context),
    registerWalkthrough(server, context),
  );
  context.subscriptions.push(server.startWhenNeeded());
}

export async function deactivate(): Promise<void> {
  await server?.stop();
}
