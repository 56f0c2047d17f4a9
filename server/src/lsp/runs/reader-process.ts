import { fork } from "node:child_process";
import { constants, setPriority } from "node:os";
import { join } from "node:path";
import { type SparkRun, UnreadableRun } from "../../runs";

/** A log's file or folder, or the text of a plan. */
export type RunInput = { readonly path: string } | { readonly text: string };

/** Rejects with `UnreadableRun`, or with the signal's reason. `onProgress` gets the share that has been read. */
export type RunReader = (
  input: RunInput,
  onProgress: (share: number) => void,
  signal: AbortSignal,
) => Promise<SparkRun>;

const PROGRESS_STEP = 0.01;

type FromReader = { readonly share: number } | { readonly run: SparkRun } | { readonly refused: string };

/** Reads in a process of its own, since decoding and parsing a log would hold up every hover for seconds. */
export const forkReader: RunReader = (input, onProgress, signal) =>
  new Promise((resolve, reject) => {
    const child = fork(join(__dirname, "cli.js"), ["lsp", "--run-reader"], {
      execArgv: [],
      // A crash may print a line of the log, which must not reach the editor's output.
      stdio: ["ignore", "ignore", "ignore", "ipc"],
      serialization: "advanced",
      signal,
    });
    child.on("error", reject);
    child.on("close", () => reject(new UnreadableRun("The process that read the run ended before it was done.")));
    child.on("message", (message: FromReader) => {
      if ("share" in message) return onProgress(message.share);
      if ("run" in message) resolve(message.run);
      else reject(new UnreadableRun(message.refused));
      child.kill();
    });
    if (child.pid) setPriority(child.pid, constants.priority.PRIORITY_BELOW_NORMAL);
    child.send(input);
  });

export async function readInput(input: RunInput, onProgress: (share: number) => void): Promise<SparkRun> {
  const { readRun, readRunText } = await import("../../logs");
  return "path" in input ? readRun(input.path, { onProgress }) : readRunText(input.text);
}

/** Any other error's message may quote the log, so only its kind is told. */
const refusalOf = (error: unknown): string =>
  error instanceof UnreadableRun
    ? error.message
    : `A fault in JoinLens stopped it from reading the run${error instanceof Error ? ` (${error.name})` : ""}.`;

/** The other end of `forkReader`. */
export function runReader(): void {
  const send = (message: FromReader): unknown => process.send?.(message);
  let told = 0;
  const tell = (share: number): void => {
    if (share < told + PROGRESS_STEP) return;
    told = share;
    send({ share });
  };
  // `process.exit` would wait for a read that hangs, as on a lost mount.
  process.on("disconnect", () => process.kill(process.pid));
  process.on("message", (input: RunInput) =>
    readInput(input, tell)
      .then((run) => send({ run }))
      .catch((error) => send({ refused: refusalOf(error) })),
  );
}
