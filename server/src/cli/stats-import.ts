import { createReadStream } from "node:fs";
import { formatBytes } from "@joinlens/engine/base";
import { type Measurement, RefusedStatistics } from "../stats/measurement";
import { readPaste, UnnamedTable } from "../stats/paste/read-paste";
import { causeOf, MAX_FILE_BYTES } from "../workspace/disk";
import { decode, requireText } from "../workspace/encoding";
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
    throw new Failure(`Cannot read ${isStandardInput ? "the input" : file}: ${causeOf(error)}.`);
  }
}

/** A stray byte in a log line or a comment does no harm. In a name it would make an entry that matches nothing. */
function withWholeNames(measurement: Measurement, pasted: string): Measurement {
  const names = measurement.tables.flatMap(({ key, columns }) => [key, ...columns.map(({ name }) => name)]);
  const damaged = pasted.includes("\uFFFD") && names.find((name) => name.includes("\uFFFD"));
  if (damaged) throw new RefusedStatistics(`The name \`${damaged}\` is not UTF-8. Save the input as UTF-8.`);
  return measurement;
}

export async function runImport(args: string[]): Promise<number> {
  const { values, positionals } = parseOptions(args, MERGE_OPTIONS);
  if (positionals.length > 1) throw new Failure("stats import takes one file, or reads standard input.");
  const pasted = await readInput(positionals[0] ?? "-");
  return mergeIntoConfig(values, async ({ contents }) => {
    try {
      return withWholeNames(readPaste(pasted, { contents, table: values.table, exactRanges: values.values }), pasted);
    } catch (error) {
      throw error instanceof UnnamedTable ? new Failure(`${error.message} Name it with --table NAME.`) : error;
    }
  });
}
