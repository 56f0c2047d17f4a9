import { existsSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { dirname, join, sep } from "node:path";
import { CONFIG_FILE } from "../config/config";
import { searchFiles } from "./find-files";

/** Source files and folders. Past this many, the search for a file's users gives up. */
const MAX_PROJECT_ENTRIES = 40_000;

const PROJECT_FILES = [CONFIG_FILE, "pyproject.toml", "setup.py", "databricks.yml", "dbt_project.yml"];

const holdsManyProjects = (folder: string): boolean =>
  folder === homedir() || folder === tmpdir() || folder === dirname(folder);

export const isWithin = (path: string, folder: string): boolean =>
  path === folder || path.startsWith(folder.endsWith(sep) ? folder : folder + sep);

/** The folders that lie in none of the others. */
export const outermost = (folders: readonly string[]): string[] =>
  [...new Set(folders)].filter(
    (folder) => !folders.some((other) => other !== folder && !holdsManyProjects(other) && isWithin(folder, other)),
  );

/**
 * The folder that holds all code that may use a file: its repository, or else the outermost folder that a project's
 * file or a package marks, or that is among `known`.
 */
export function projectOf(path: string, known: readonly string[] = []): string {
  let project = dirname(path);
  for (let folder = project; !holdsManyProjects(folder); folder = dirname(folder)) {
    const holds = (name: string): boolean => existsSync(join(folder, name));
    if (holds(".git")) return folder;
    if (holds("__init__.py")) project = dirname(folder);
    else if (known.includes(folder) || PROJECT_FILES.some(holds)) project = folder;
  }
  return project;
}

/** The source files of these folders, with those that a config excludes. It is not complete past the limit. */
export function listProject(
  roots: readonly string[],
  onFolder?: (folder: string) => void,
): { paths: Set<string>; complete: boolean } {
  const paths = new Set<string>();
  let entries = 0;
  for (const root of roots) {
    const enters = (folder: string): boolean => {
      if (folder !== root && holdsManyProjects(root)) return false;
      onFolder?.(folder);
      return true;
    };
    for (const found of searchFiles(root, () => undefined, enters)) {
      if (++entries > MAX_PROJECT_ENTRIES) return { paths, complete: false };
      if (typeof found === "string") paths.add(found);
    }
  }
  return { paths, complete: true };
}
