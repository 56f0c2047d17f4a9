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

/** The file's nearest config, else a new one in its workspace folder, else a new one beside it. */
export function targetFor(path: string, { service, client }: Workspace): Target {
  const config = service.configFor(path);
  if (config) return { config, isNew: false };
  const folders = client.folders.filter((folder) => path.startsWith(join(folder, sep)));
  const folder = folders.sort((a, b) => b.length - a.length)[0] ?? dirname(path);
  return { config: readConfig(join(folder, CONFIG_FILE), ""), isNew: true };
}

/** One edit of whole lines, from the first that differs to the last. */
export function editTo({ path, text: saved }: Config, savedAfter: string): TextEdit {
  const [text, after] = [withoutByteOrderMark(saved), withoutByteOrderMark(savedAfter)];
  const [old, next] = [text.split(/(?<=\n)/), after.split(/(?<=\n)/)];
  let [head, tail] = [0, 0];
  while (head < old.length && old[head] === next[head]) head++;
  while (head + tail < Math.min(old.length, next.length) && old.at(-1 - tail) === next.at(-1 - tail)) tail++;
  const [start, rest] = [old.slice(0, head).join("").length, old.slice(old.length - tail).join("").length];
  return { unit: { path, text }, start, end: text.length - rest, text: after.slice(start, after.length - rest) };
}

/** Nothing where the config is new and the editor cannot create files. Throws `RefusedStatistics`. */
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
