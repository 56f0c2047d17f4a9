import { join } from "node:path";
import { CONFIG_FILE } from "../../config/config";
import { visible } from "../../present";
import { writtenStepCount } from "../../service/action-reports";
import { configCandidates } from "../../service/files";
import type { FileReport } from "../../service/report";
import { folderOf, targetFor } from "../../setup/target";
import { RefusedStatistics } from "../../stats/measurement";
import { mergeStatistics } from "../../stats/merge-statistics";
import { readPaste, UnnamedTable } from "../../stats/paste/read-paste";
import type { Feature } from "../feature";
import { isConfig } from "../paths";
import type { Import, Requests } from "../protocol";
import type { Workspace } from "../workspace";
import { configEdit } from "./config-edit";

/** The active file, unless it is some log or library outside the workspace, beside which nobody would look for a config. */
function importingFile(uri: string | undefined, workspace: Workspace): string | undefined {
  const { folders } = workspace.client;
  const [folder] = folders;
  const open = uri ? workspace.files.find(uri)?.path : undefined;
  const path = open ?? (uri?.startsWith("file:") ? workspace.files.pathOf(uri) : undefined);
  if (!folder) return path;
  const isJob = (report: FileReport | undefined) => report && report.joins.length + writtenStepCount(report) > 0;
  const isMeant = path && (folderOf(path, folders) || isConfig(path) || (open && isJob(workspace.report(open))));
  return isMeant ? path : join(folder, CONFIG_FILE);
}

function importOf({ uri, pasted, table }: Requests["joinlens/import"]["params"], workspace: Workspace): Import {
  const path = importingFile(uri, workspace);
  if (!path) return { refused: "Open a folder or a Spark file first, so that joinlens.yaml has a place." };
  // Another import may have written the config since the watcher last told of it.
  for (const candidate of configCandidates(path)) workspace.service.changed(candidate);
  const target = targetFor(path, workspace.service, workspace.client.folders);
  const { contents } = target.config;
  try {
    const { text, changes, notes } = mergeStatistics(target.config, readPaste(pasted, { contents, table }));
    return {
      config: workspace.uriOf(target.config),
      edit: text === target.config.text ? undefined : configEdit(target, text, workspace),
      changes: changes.map(visible),
      notes: notes.map(visible),
    };
  } catch (error) {
    if (!(error instanceof RefusedStatistics)) throw error;
    const unnamed = error instanceof UnnamedTable ? contents.tables.map(({ key }) => key) : undefined;
    return { refused: visible(error.message), unnamed };
  }
}

/** Turns pasted statistics into one edit of the config. */
export const importPaste: Feature = {
  requests(onRequest, workspace) {
    onRequest("joinlens/import", (params: Requests["joinlens/import"]["params"]) => importOf(params, workspace));
  },
};
