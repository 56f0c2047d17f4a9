import { dirname, join, sep } from "node:path";
import { CONFIG_FILE, type Config } from "../config/config";
import { readConfig } from "../config/read-config";
import type { Service } from "../service/service";

/** The config that a file's variables and statistics go into. */
export interface Target {
  /** An empty one, where it is new. */
  readonly config: Config;
  readonly isNew: boolean;
}

/** The innermost of the folders that holds the file. */
export const folderOf = (path: string, folders: readonly string[]): string | undefined =>
  folders.filter((folder) => path.startsWith(join(folder, sep))).sort((a, b) => b.length - a.length)[0];

/** The file's nearest config, else a new one in its folder of the workspace, else a new one beside it. */
export function targetFor(path: string, service: Service, folders: readonly string[]): Target {
  const config = service.configFor(path);
  if (config) return { config, isNew: false };
  const folder = folderOf(path, folders) ?? dirname(path);
  return { config: readConfig(join(folder, CONFIG_FILE), ""), isNew: true };
}
