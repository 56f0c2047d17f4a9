import { dirname, join, sep } from "node:path";
import type { WorkspaceEdit } from "vscode-languageserver";
import { CONFIG_FILE, type Config } from "../../config/config";
import { readConfig } from "../../config/read-config";
import type { TextEdit } from "../../documents/mapped-text";
import { withoutByteOrderMark } from "../../documents/saved-text";
import { RefusedStatistics } from "../../stats/measurement";
import type { Workspace } from "../workspace";

/** The config that a file's statistics go into. */
export interface Target {
  readonly config: Config;
  readonly isNew: boolean;
}

/** The innermost workspace folder that holds the file. */
export const folderOf = (path: string, { client }: Workspace): string | undefined =>
  client.folders.filter((folder) => path.startsWith(join(folder, sep))).sort((a, b) => b.length - a.length)[0];

/** The file's nearest config, else a new one in its workspace folder, else a new one beside it. */
export function targetFor(path: string, workspace: Workspace): Target {
  const config = workspace.service.configFor(path);
  if (config) return { config, isNew: false };
  const folder = folderOf(path, workspace) ?? dirname(path);
  return { config: readConfig(join(folder, CONFIG_FILE), ""), isNew: true };
}

/** One edit of whole lines, from the first that differs to the last. */
function editTo({ path, text: saved }: Config, savedAfter: string): TextEdit {
  const [text, after] = [withoutByteOrderMark(saved), withoutByteOrderMark(savedAfter)];
  const most = Math.min(text.length, after.length);
  const startsLine = (of: string, offset: number): boolean => offset === 0 || of[offset - 1] === "\n";
  let [start, rest] = [0, 0];
  while (start < most && text.charCodeAt(start) === after.charCodeAt(start)) start++;
  while (!startsLine(text, start)) start--;
  while (start + rest < most && text.charCodeAt(text.length - 1 - rest) === after.charCodeAt(after.length - 1 - rest))
    rest++;
  while (rest > 0 && !(startsLine(text, text.length - rest) && startsLine(after, after.length - rest))) rest--;
  return { unit: { path, text }, start, end: text.length - rest, text: after.slice(start, after.length - rest) };
}

/** There is no edit where the config is new and the editor cannot create files. It throws `RefusedStatistics`. */
export function configEdit({ config, isNew }: Target, text: string, workspace: Workspace): WorkspaceEdit | undefined {
  const edits = [editTo(config, text)];
  const obstacle = workspace.obstacleTo(edits);
  if (obstacle) throw new RefusedStatistics(obstacle);
  const edit = workspace.workspaceEdit(edits);
  if (!isNew) return edit;
  const canCreate = workspace.client.capabilities.workspace?.workspaceEdit?.resourceOperations?.includes("create");
  if (!canCreate || !edit?.documentChanges) return undefined;
  return { documentChanges: [{ kind: "create", uri: workspace.uriOf(config) }, ...edit.documentChanges] };
}
