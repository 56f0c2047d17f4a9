import { relative } from "node:path";
import type { CancellationToken } from "vscode-languageserver";
import { visible } from "../../present";
import { writtenStepCount } from "../../service/action-reports";
import { isWithin } from "../../workspace/project";
import type { Feature } from "../feature";
import type { FileStatus, WorkspaceJoins } from "../protocol";
import { JOINS } from "../scan/messages";
import { namesSpark } from "../spark-signs";
import type { Workspace } from "../workspace";

function statusOf(workspace: Workspace, uri: string): FileStatus | null {
  const text = workspace.files.find(uri);
  const report = text && workspace.report(text.path);
  if (!report) return null;
  const { config, joins, analysis, document } = report;
  const isSparks = document?.cells.some(
    (cell) => cell.language === "sql" || ("code" in cell && namesSpark(cell.code.text)),
  );
  const steps = writtenStepCount(report);
  if (!analysis || (joins.length + steps === 0 && !isSparks)) return null;
  return {
    sparkVersion: analysis.catalog.profile.version,
    config: config ? workspace.uriOf(config) : null,
    configProblems: config?.problems.length ?? 0,
    joins: joins.length,
    steps,
  };
}

function shortPath(path: string, folders: readonly string[]): string {
  const folder = folders.find((each) => isWithin(path, each));
  return visible(folder === undefined ? path : relative(folder, path));
}

async function joinsOf(
  workspace: Workspace,
  relist: boolean,
  token: CancellationToken,
): Promise<WorkspaceJoins | null> {
  if (relist) workspace.scan.reset();
  const scanned = await workspace.scan.ask(JOINS, token);
  if (!scanned) return null;
  const joins = scanned.joins.map(({ unit, range, ...summary }) => ({
    location: workspace.locationIn(unit, range),
    path: shortPath(unit.path, workspace.client.folders),
    ...summary,
  }));
  return { ...scanned, joins };
}

/** What the status item and the view of the workspace's joins show. */
export const overview: Feature = {
  requests(onRequest, workspace) {
    onRequest("joinlens/status", ({ uri }: { uri: string }) => statusOf(workspace, uri));
    onRequest("joinlens/joins", ({ relist }: { relist: boolean }, token) => joinsOf(workspace, relist, token));
  },
};
