import { dirname, relative, sep } from "node:path";
import { memoize } from "@joinlens/engine/base";
import ignore, { type Ignore } from "ignore";
import type { Config } from "./config";

const matchersOf = memoize((_: Config) => new Map<string, Ignore>());

/** Whether a file is among those that globs of the config name. They are read as the lines of a `.gitignore` beside it. */
export function matchesGlobs(path: string, globs: readonly string[], config: Config): boolean {
  if (globs.length === 0) return false;
  const lines = globs.map((glob) => glob.replace(/^\.\//, "/")).join("\n");
  const matcher = matchersOf(config).get(lines) ?? ignore({ ignorecase: false }).add(lines);
  matchersOf(config).set(lines, matcher);
  const inside = relative(dirname(config.path), path).split(sep).join("/");
  return ignore.isPathValid(inside) && matcher.ignores(inside);
}
