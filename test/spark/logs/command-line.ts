import { execFile } from "node:child_process";
import { CLI } from "../../support/cli";

/** The parts of `joinlens log --format json` that are judged. */
export interface ShownRun {
  readonly spark: string | null;
  readonly executions: readonly ShownExecution[];
  readonly diagnostics: readonly { readonly rule: string; readonly line: number; readonly fixes: readonly string[] }[];
  readonly comparison: { readonly verdict: string } | null;
  readonly notes: readonly string[];
}

interface ShownExecution {
  readonly id: number | null;
  readonly status: string | null;
  /** `join` is an index into `joins`. */
  readonly failure: { readonly kind: string; readonly join: number | null } | null;
  readonly joins: readonly ShownJoin[];
  readonly stages: readonly ShownStage[];
}

interface Place {
  readonly path: string | null;
  readonly line: number | null;
  readonly codeChanged: boolean | null;
}

export interface ShownJoin extends Place {
  readonly type: string;
  readonly strategy: string;
  readonly skewSplit: boolean;
  readonly outputRows: number | null;
  readonly left: { readonly rows: number | null };
  readonly right: { readonly rows: number | null };
}

export interface ShownStage extends Place {
  readonly id: number;
  readonly tasks: number;
  readonly rows: number | null;
  readonly largestTask: { readonly rows: number } | null;
  readonly medianTask: { readonly rows: number } | null;
  readonly slowestTask: { readonly seconds: number } | null;
  readonly spillBytes: number | null;
  readonly diskSpillBytes: number | null;
}

/** Runs the built command line without blocking, so that the two versions' tests share the cores. */
export const joinlens = (cwd: string, args: readonly string[], env: NodeJS.ProcessEnv = {}) =>
  new Promise<{ status: unknown; stdout: string; stderr: string }>((resolve) => {
    const options = { cwd, env: { ...process.env, ...env }, maxBuffer: 2 ** 30 };
    execFile(process.execPath, [CLI, ...args], options, (error, stdout, stderr) =>
      resolve({ status: error ? (error.code ?? error.signal) : 0, stdout, stderr }),
    );
  });

export async function output(cwd: string, ...args: string[]): Promise<string> {
  const { status, stdout, stderr } = await joinlens(cwd, args);
  if (status !== 0) throw new Error(`joinlens ${args.join(" ")} ended with ${status}:\n${stderr}`);
  return stdout;
}

export const shownRun = async (cwd: string, ...args: string[]): Promise<ShownRun> =>
  JSON.parse(await output(cwd, "log", ...args, "--format", "json"));

export const joinsOf = ({ executions }: ShownRun) => executions.flatMap(({ joins }) => joins);
export const stagesOf = ({ executions }: ShownRun) => executions.flatMap(({ stages }) => stages);
