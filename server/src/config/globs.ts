import { dirname, join, relative, sep } from "node:path";
import { groupBy, memoize } from "@joinlens/engine/base";
import ignore, { type Ignore } from "ignore";
import type { Config } from "./config";

const matchersOf = memoize((_: Config) => new Map<string, Ignore>());

/** A glob that starts with `../` is anchored that many folders up, so a config outside the project can name its files. */
const UPWARDS = /^(?:\.\.\/)*/;

/** Whether a file is among those that globs of the config name. They are read as the lines of a `.gitignore` beside it. */
export function matchesGlobs(path: string, globs: readonly string[], config: Config): boolean {
  const upwardsOf = (glob: string): string => UPWARDS.exec(glob)?.[0] ?? "";
  return groupBy(globs, upwardsOf).some((same) => {
    const upwards = upwardsOf(same[0]);
    const lines = same.map((glob) => glob.replace(/^(?:\.\/|(?:\.\.\/)+)/, "/")).join("\n");
    const matcher = matchersOf(config).get(lines) ?? ignore({ ignorecase: false }).add(lines);
    matchersOf(config).set(lines, matcher);
    const inside = relative(join(dirname(config.path), upwards), path)
      .split(sep)
      .join("/");
    return ignore.isPathValid(inside) && matcher.ignores(inside);
  });
}
