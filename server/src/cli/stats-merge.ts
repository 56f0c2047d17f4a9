import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { CONFIG_FILE, type Config } from "../config/config";
import { readConfig } from "../config/read-config";
import { RefusedFile } from "../documents/document";
import { visible } from "../present/text";
import { configCandidates } from "../service/files";
import { RefusedStatistics, type Statistics } from "../stats/measurement";
import { mergeStatistics } from "../stats/merge-statistics";
import { readText } from "../workspace/disk";
import { FailedWrite, updateFile } from "../workspace/update-file";
import { printLines, shownPath } from "./terminal";
import { Failure } from "./usage";

export const MERGE_OPTIONS = {
  table: { type: "string" },
  config: { type: "string" },
  values: { type: "boolean" },
  "dry-run": { type: "boolean" },
} as const;

/** The named config, else the nearest one, else a new one in the working folder. */
function configPath(named: string | undefined): string {
  const local = resolve(named ?? CONFIG_FILE);
  return named === undefined ? (configCandidates(local).find((path) => existsSync(path)) ?? local) : local;
}

/** Measures, merges that into the config, and says what changed. */
export async function mergeIntoConfig(
  values: { config?: string; "dry-run"?: boolean },
  measure: (config: Config) => Promise<Statistics>,
): Promise<number> {
  const path = configPath(values.config);
  try {
    const measurement = await measure(readConfig(path, readText(path) ?? ""));
    // Read again, since the file may have been edited while a long job ran.
    const merge = (before: string | undefined) => ({
      before,
      ...mergeStatistics(readConfig(path, before ?? ""), measurement),
    });
    const { before, text, changes, notes } = values["dry-run"] ? merge(readText(path)) : await updateFile(path, merge);
    const [done, planned] = before === undefined ? ["Created", "Would create"] : ["Updated", "Would update"];
    const verb = text === before ? "Nothing changed in" : values["dry-run"] ? planned : done;
    printLines([`${verb} ${shownPath(path)}.`, ...changes.map((line) => `  ${line}`)].map(visible));
    for (const note of notes) process.stderr.write(`note: ${visible(note)}\n`);
    return 0;
  } catch (error) {
    if (error instanceof RefusedFile) throw new Failure(`${shownPath(path)}: ${error.message}`);
    if (error instanceof FailedWrite)
      throw new Failure(`Cannot write ${shownPath(path)}: ${error.message}. Nothing was changed.`);
    throw error instanceof RefusedStatistics ? new Failure(`${error.message} Nothing was changed.`) : error;
  }
}
