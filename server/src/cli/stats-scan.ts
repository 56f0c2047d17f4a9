import { dirname, resolve } from "node:path";
import { withoutCredentials } from "@joinlens/engine/base";
import type { Config } from "../config/config";
import { withRoundedRanges } from "../stats/rounded-ranges";
import { scanParquet } from "../stats/scan/scan-parquet";
import { MERGE_OPTIONS, mergeIntoConfig } from "./stats-merge";
import { startProgress } from "./terminal";
import { Failure, parseOptions } from "./usage";

/** The key that the config has for this place, else the path as code in the working folder would spell it. */
function keyFor(written: string, config: Config): string {
  const isHere = (key: string): boolean =>
    [process.cwd(), dirname(config.path)].some((folder) => resolve(folder, key) === resolve(written));
  const listed = config.contents.tables.find(({ key }) => isHere(key));
  return listed?.key ?? written.replaceAll("\\", "/").replace(/^\.\/(?=.)|(?<=.)\/+$/g, "");
}

export async function runScan(args: string[]): Promise<number> {
  const { values, positionals } = parseOptions(args, MERGE_OPTIONS);
  const [path, ...extra] = positionals;
  if (path === undefined || extra.length > 0) throw new Failure("stats scan takes one Parquet file or folder.");
  if (/^[a-z][\w+.-]+:\//i.test(path))
    throw new Failure(
      `stats scan reads only local paths. Measure ${withoutCredentials(path)} with \`joinlens stats script\`.`,
    );
  return mergeIntoConfig(values, async (config) => {
    const progress = startProgress("Reading footer");
    const scanned = await scanParquet(
      resolve(path),
      withoutCredentials(values.table ?? keyFor(path, config)),
      progress.report,
    ).finally(progress.clear);
    return values.values ? scanned : { ...scanned, tables: scanned.tables.map((table) => withRoundedRanges(table)) };
  });
}
