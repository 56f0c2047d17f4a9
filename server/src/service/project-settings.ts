import type { VariableLookup } from "@joinlens/engine/base";
import { bundleSettingsOf } from "../project/bundle";
import { dbtSettingsOf } from "../project/dbt";
import { NO_PROJECT, type ProjectSettings } from "../sites/project-settings";
import type { Files } from "./files";

/**
 * What the project's own files say of an entry file. Each path that is read or looked for goes into `dependencies`, also
 * later, as the result is asked. `stated` gives the user's variables, which win within those files too.
 */
export function projectSettingsOf(
  path: string,
  files: Files,
  dependencies: Set<string>,
  stated: VariableLookup = () => undefined,
): ProjectSettings {
  const reader = files.projects.reader(dependencies);
  const deployed = (folder: string): VariableLookup =>
    (bundleSettingsOf(folder, reader, stated, folder) ?? NO_PROJECT).variable;
  return dbtSettingsOf(path, reader, stated, deployed) ?? bundleSettingsOf(path, reader, stated) ?? NO_PROJECT;
}
