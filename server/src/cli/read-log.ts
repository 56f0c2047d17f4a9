import { type SparkRun, UnreadableRun } from "../runs";
import { mayBeSource } from "../workspace/find-files";
import { startProgress } from "./terminal";
import { Failure } from "./usage";

export const STANDARD_INPUT = "-";

/** Reads the log or plan that the command line names. The readers are loaded only here, so other commands start without. */
export async function readLog(path: string): Promise<SparkRun> {
  const { readRun, readRunStream } = await import("../logs");
  const progress = startProgress("Reading the log:");
  try {
    if (path !== STANDARD_INPUT) return await readRun(path, { onProgress: progress.reportShare });
    if (process.stdin.isTTY) process.stderr.write("Paste the plan, and end with Ctrl-D.\n");
    return await readRunStream(process.stdin);
  } catch (error) {
    if (!(error instanceof UnreadableRun)) throw error;
    const help = mayBeSource(path) ? " The log comes first, and then the code." : "";
    throw new Failure(`${path === STANDARD_INPUT ? "Standard input" : path}: ${error.message}${help}`);
  } finally {
    progress.clear();
  }
}
