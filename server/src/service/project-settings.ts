import type { VariableLookup } from "@joinlens/engine/base";
import { NO_PROJECT, type ProjectSettings } from "../sites/project-settings";
import type { Files } from "./files";

/** What the project's own files say of an entry file. Each path that is read or looked for goes into `dependencies`. */
export function projectSettingsOf(
  _path: string,
  _files: Files,
  _dependencies: Set<string>,
  _stated: VariableLookup = () => undefined,
): ProjectSettings {
  return NO_PROJECT;
}
