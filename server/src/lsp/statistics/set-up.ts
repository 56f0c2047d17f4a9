import { join } from "node:path";
import { groupBy } from "@joinlens/engine/base";
import type { CancellationToken, WorkspaceEdit } from "vscode-languageserver";
import { CONFIG_FILE } from "../../config/config";
import { readConfig } from "../../config/read-config";
import { visible } from "../../present";
import { type Target, targetFor } from "../../setup/target";
import { additionsText, setUpConfig, withValues } from "../../setup/write-config";
import { RefusedStatistics } from "../../stats/measurement";
import type { Feature } from "../feature";
import type { ConfigChange, MissingVariable, Requests } from "../protocol";
import { CELL, NEEDS } from "../scan/messages";
import type { Workspace } from "../workspace";
import { configEdit } from "./config-edit";

function targetAt(path: string, { service }: Workspace): Target {
  // The config may have been written since the watcher last told of it.
  service.changed(path);
  const config = service.configFor(path);
  return config?.path === path ? { config, isNew: false } : { config: readConfig(path, ""), isNew: true };
}

/** The edits of several configs as one, which one Undo takes back. */
function asOneEdit(edits: readonly WorkspaceEdit[]): WorkspaceEdit | undefined {
  if (edits.length < 2) return edits[0];
  if (edits[0]?.changes) return { changes: Object.assign({}, ...edits.map(({ changes }) => changes)) };
  return { documentChanges: edits.flatMap(({ documentChanges = [] }) => documentChanges) };
}

type Rewrite = readonly [Target, text: string];

function changeOf(
  rewrite: () => { rewrites: readonly Rewrite[]; summary: string },
  workspace: Workspace,
): ConfigChange {
  try {
    const { rewrites, summary } = rewrite();
    const edits = rewrites
      .filter(([{ config }, text]) => text !== config.text)
      .map(([target, text]) => configEdit(target, text, workspace));
    if (!edits.every((edit) => edit !== undefined)) return { refused: `This editor cannot create ${CONFIG_FILE}.` };
    return { configs: rewrites.map(([{ config }]) => workspace.uriOf(config)), edit: asOneEdit(edits), summary };
  } catch (error) {
    if (!(error instanceof RefusedStatistics)) throw error;
    return { refused: visible(error.message) };
  }
}

/** What `joinlens init` does, for the whole workspace. */
async function setUp(workspace: Workspace, token: CancellationToken): Promise<ConfigChange | null> {
  const found = await workspace.scan.ask(NEEDS, token);
  if (!found) return null;
  // Plain SQL is read only beneath a config, so a workspace with no sign of Spark gets one all the same.
  const [folder] = workspace.client.folders;
  const first = folder && targetFor(join(folder, CONFIG_FILE), workspace.service, [folder]).config.path;
  const all = found.length === 0 && first ? [{ config: first, variables: [], overrides: [], helpers: [] }] : found;
  if (all.length === 0) return { refused: "Open a folder or a Spark file first, so that joinlens.yaml has a place." };
  return changeOf(() => {
    const results = all.map((needs) => {
      const target = targetAt(needs.config, workspace);
      return { target, ...setUpConfig(target.isNew ? undefined : target.config.text, needs) };
    });
    const additions = additionsText(results.map(({ added }) => added));
    const changed = results.filter(({ target, text }) => text !== target.config.text);
    const verb = changed.every(({ target }) => target.isNew) ? "Created" : "Updated";
    const summary = `${verb} ${CONFIG_FILE}${additions && `: ${additions}`}.`;
    return {
      rewrites: (changed.length > 0 ? changed : results).map(({ target, text }) => [target, text]),
      summary: changed.length > 0 ? summary : `${CONFIG_FILE} lacks nothing.`,
    };
  }, workspace);
}

async function missingVariables(workspace: Workspace, token: CancellationToken): Promise<MissingVariable[] | null> {
  const all = await workspace.scan.ask(NEEDS, token);
  const variables = all?.flatMap(({ config, variables }) => variables.map((variable) => ({ ...variable, config })));
  return variables?.sort((a, b) => b.joins - a.joins) ?? null;
}

function setVariables({ answers }: Requests["joinlens/setVariables"]["params"], workspace: Workspace): ConfigChange {
  return changeOf(() => {
    const rewrites = groupBy(answers, ({ config }) => config).map((own): Rewrite => {
      const target = targetAt(own[0].config, workspace);
      return [target, withValues(target.config, own)];
    });
    const count = answers.length;
    return { rewrites, summary: `Set ${count} ${count === 1 ? "variable" : "variables"} in ${CONFIG_FILE}.` };
  }, workspace);
}

/** The requests behind the commands that lead from a project with no config to its predictions. */
export const projectSetUp: Feature = {
  requests(onRequest, workspace) {
    onRequest("joinlens/setUp", (_: object, token) => setUp(workspace, token));
    onRequest("joinlens/missingVariables", (_: object, token) => missingVariables(workspace, token));
    onRequest("joinlens/setVariables", (params: Requests["joinlens/setVariables"]["params"]) =>
      setVariables(params, workspace),
    );
    onRequest("joinlens/cell", async (_: object, token) => {
      const cell = await workspace.scan.ask(CELL, token);
      return cell && "text" in cell ? { ...cell, config: workspace.uriOf({ path: cell.config }) } : cell;
    });
  },
};
