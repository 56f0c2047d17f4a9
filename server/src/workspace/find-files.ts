import { existsSync, readdirSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join, relative, sep } from "node:path";
import ignore, { type Ignore } from "ignore";
import type { Config } from "../config/config";
import { matchesGlobs } from "../config/globs";
import { type Problem, RefusedFile } from "../documents/document";
import { isSynapseNotebook } from "../documents/read-document";
import { causeOf, readBytes, readText } from "./disk";
import { decode } from "./encoding";

const SOURCE_FILE = /\.(py|sql|hql|ipynb)$/i;
const NEVER_SEARCHED = new Set([
  ".databricks",
  ".git",
  ".ipynb_checkpoints",
  "__pycache__",
  "node_modules",
  "site-packages",
]);
/** Compiled copies of the models, and the code of others. */
const MADE_BY_DBT = new Set(["target", "dbt_packages", "dbt_modules", "dbt_internal_packages"]);

interface Patterns {
  readonly folder: string;
  readonly matcher: Ignore;
}

const patternsOf = (folder: string, lines: string | readonly string[]): Patterns => ({
  folder,
  matcher: ignore({ ignorecase: false }).add(lines),
});

function gitignoreOf(folder: string): Patterns[] {
  // PowerShell's `>>` appends lines in UTF-16. As in git, they match nothing and the other lines still count.
  const bytes = readBytes(join(folder, ".gitignore"));
  return bytes ? [patternsOf(folder, decode(bytes))] : [];
}

/** The `.gitignore` files above a folder, up to its repository's root. Those that hide the folder itself do not count. */
function inheritedIgnores(start: string): Patterns[] {
  const folders: string[] = [];
  for (let folder = start; !existsSync(join(folder, ".git")); folder = dirname(folder)) {
    if (dirname(folder) === folder) return [];
    folders.unshift(dirname(folder));
  }
  return folders.flatMap(gitignoreOf).filter((patterns) => !isHidden([patterns], start, true));
}

/** The deepest patterns that speak of the path decide. */
function isHidden(stack: readonly Patterns[], path: string, isFolder: boolean): boolean {
  for (const { folder, matcher } of stack.toReversed()) {
    const inside = relative(folder, path).split(sep).join("/");
    if (!ignore.isPathValid(inside)) continue;
    const { ignored, unignored } = matcher.test(isFolder ? `${inside}/` : inside);
    if (ignored || unignored) return ignored;
  }
  return false;
}

export const isExcluded = (path: string, config: Config | undefined): boolean =>
  config !== undefined && matchesGlobs(path, config.exclude, config);

/** By its name alone, so the file need not exist. */
export const mayBeSource = (path: string): boolean =>
  SOURCE_FILE.test(path) || (path.endsWith(".json") && basename(dirname(path)) === "notebook");

const isSource = (path: string): boolean =>
  SOURCE_FILE.test(path) || (mayBeSource(path) && isSynapseNotebook(path, readText(path) ?? ""));

export interface Found {
  readonly files: string[];
  readonly problems: Problem[];
}

type ConfigFor = (path: string) => Config | undefined;

function problemAt(path: string, error: unknown): Problem {
  const message = error instanceof RefusedFile ? error.message : `Cannot search here: ${causeOf(error)}.`;
  return { path, message, fatal: true };
}

/**
 * The files of a folder that JoinLens reads, sorted, honouring `.gitignore` and `exclude`. Each real folder is visited
 * once, and first yields `undefined`, so that a caller can pause in a tree with few files to find. `onFolder`
 * hears of each before it is read, and keeps it from being read by returning `false`.
 */
export function* searchFiles(
  root: string,
  configFor: ConfigFor,
  onFolder?: (folder: string) => unknown,
): Generator<string | Problem | undefined> {
  const visited = new Set<string>();
  function* search(folder: string, inherited: readonly Patterns[]): Generator<string | Problem | undefined> {
    const real = realpathSync(folder);
    if (visited.has(real)) return;
    visited.add(real);
    if (onFolder?.(folder) === false) return;
    yield;
    const stack = [...inherited, ...gitignoreOf(folder)];
    const entries = readdirSync(folder, { withFileTypes: true }).sort((a, b) => (a.name < b.name ? -1 : 1));
    const isDbtProject = entries.some(({ name }) => name === "dbt_project.yml");
    for (const entry of entries) {
      const path = join(folder, entry.name);
      if (isDbtProject && MADE_BY_DBT.has(entry.name)) continue;
      if (NEVER_SEARCHED.has(entry.name) || isHidden(stack, path, entry.isDirectory())) continue;
      try {
        const target = entry.isSymbolicLink() ? statSync(path, { throwIfNoEntry: false }) : entry;
        if (target?.isDirectory()) yield* search(path, stack);
        else if (target?.isFile() && isSource(path) && !isExcluded(path, configFor(path))) yield path;
      } catch (error) {
        yield problemAt(path, error);
      }
    }
  }
  try {
    yield* search(root, inheritedIgnores(root));
  } catch (error) {
    yield problemAt(root, error);
  }
}

export function findFiles(root: string, configFor: ConfigFor): Found {
  const found = [...searchFiles(root, configFor)];
  return {
    files: found.filter((each) => typeof each === "string"),
    problems: found.filter((each) => typeof each === "object"),
  };
}
