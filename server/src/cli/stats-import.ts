import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { formatBytes } from "@joinlens/engine/base";
import { kindOfRun } from "../logs";
import { isRun, type Measurement, RefusedStatistics } from "../stats/measurement";
import { readPaste, UnnamedTable, unnamedRun } from "../stats/paste/read-paste";
import { causeOf, MAX_FILE_BYTES } from "../workspace/disk";
import { decode, requireText } from "../workspace/encoding";
import { readLog } from "./read-log";
import { MERGE_OPTIONS, mergeIntoConfig } from "./stats-merge";
import { Failure, parseOptions } from "./usage";

async function readInput(file: string): Promise<string> {
  const isStandardInput = file === "-";
  if (isStandardInput && process.stdin.isTTY)
    process.stderr.write(
      `Paste the output, then press ${process.platform === "win32" ? "Ctrl+Z, Enter" : "Ctrl+D"}.\n`,
    );
  try {
    const chunks: Buffer[] = [];
    let size = 0;
    for await (const chunk of isStandardInput ? process.stdin : createReadStream(file)) {
      size += chunk.length;
      if (size > MAX_FILE_BYTES) throw new Error(`it is larger than the limit of ${formatBytes(MAX_FILE_BYTES)}`);
      chunks.push(chunk);
    }
    return requireText(decode(Buffer.concat(chunks)));
  } catch (error) {
    const help = isStandardInput ? " If it is an event log, name its file." : "";
    throw new Failure(`Cannot read ${isStandardInput ? "the input" : file}: ${causeOf(error)}.${help}`);
  }
}

/** A stray byte in a log line or a comment does no harm. In a name it would make an entry that matches nothing. */
function withWholeNames(measurement: Measurement, pasted: string): Measurement {
  const names = measurement.tables.flatMap(({ key, columns }) => [key, ...columns.map(({ name }) => name)]);
  const damaged = pasted.includes("\uFFFD") && names.find((name) => name.includes("\uFFFD"));
  if (damaged) throw new RefusedStatistics(`The name \`${damaged}\` is not UTF-8. Save the input as UTF-8.`);
  return measurement;
}

/** A log may be far longer than a paste, and compressed or in a folder. So it is streamed, and not read as text. */
async function isLog(path: string): Promise<boolean> {
  const stats = await stat(path).catch(() => undefined);
  return stats !== undefined && (stats.isDirectory() || (await kindOfRun(path)) === "event-log");
}

export async function runImport(args: string[]): Promise<number> {
  const { values, positionals } = parseOptions(args, MERGE_OPTIONS);
  if (positionals.length > 1) throw new Failure("stats import takes one file, or reads standard input.");
  const [file = "-"] = positionals;
  if (file !== "-" && (await isLog(file)))
    return mergeIntoConfig(values, async () => unnamedRun(await readLog(file), values.table));
  const pasted = await readInput(file);
  return mergeIntoConfig(values, async ({ contents }) => {
    try {
      const statistics = readPaste(pasted, { contents, table: values.table, exactRanges: values.values });
      return isRun(statistics) ? statistics : withWholeNames(statistics, pasted);
    } catch (error) {
      throw error instanceof UnnamedTable ? new Failure(`${error.message} Name it with --table NAME.`) : error;
    }
  });
}
