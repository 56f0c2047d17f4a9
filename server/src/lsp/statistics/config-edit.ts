import type { WorkspaceEdit } from "vscode-languageserver";
import type { Config } from "../../config/config";
import type { TextEdit } from "../../documents/mapped-text";
import { withoutByteOrderMark } from "../../documents/saved-text";
import type { Target } from "../../setup/target";
import { RefusedStatistics } from "../../stats/measurement";
import type { Workspace } from "../workspace";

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
