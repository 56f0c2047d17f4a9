import { execFile } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { type SparkVersion, sparkInstallation } from "../harness";
import type { TableRecipe } from "../run-judge/recipes";

/** How the log reaches the user. A `folder` is a rolling log of one file, and `rolled` one of several. */
export type Layout = "file" | "folder" | "rolled" | "zipped file" | "zipped folder" | "databricks" | "in progress";

export interface Job {
  readonly name: string;
  /** The text of each, by its name. */
  readonly files: Readonly<Record<string, string>>;
  readonly entry: string;
  /** What the application starts with. */
  readonly conf: Readonly<Record<string, string>>;
  readonly env?: Readonly<Record<string, string>>;
  readonly codec: "plain" | "zstd" | "lz4" | "snappy" | "lzf";
  readonly layout: Layout;
}

export interface Line {
  readonly file: string;
  readonly line: number;
}

export interface TrueJoin {
  readonly type: string;
  readonly strategy: string;
  readonly skewSplit: boolean;
  readonly outputRows: number;
  readonly leftRows: number | null;
  readonly rightRows: number | null;
  /** Null where Spark's optimizer has lost the marks. */
  readonly at: Line | null;
  readonly text: string;
}

/** Each list has the tasks that succeeded. */
export interface TrueStage {
  readonly id: number;
  /** Of a cache, Spark's task metrics count batches and not rows. */
  readonly hasCache: boolean;
  readonly rows: readonly number[];
  readonly milliseconds: readonly number[];
  readonly spillBytes: readonly number[];
  readonly diskSpillBytes: readonly number[];
}

export interface TrueExecution {
  readonly id: number;
  readonly joins: readonly TrueJoin[];
  readonly stages: readonly TrueStage[];
}

/** A job that has run, with what Spark itself knew of it. The paths are absolute. */
export interface Recording extends Job {
  readonly folder: string;
  readonly code: string;
  readonly log: string;
  readonly printed: string;
  readonly error: string | null;
  /** Equal for two runs whose table `shop.result` has the same columns and rows. */
  readonly result: string | null;
  readonly executions: readonly TrueExecution[];
}

export function readRecording(folder: string): Recording {
  const truth = JSON.parse(readFileSync(join(folder, "truth.json"), "utf8"));
  return { ...truth, folder, code: join(folder, "code"), log: join(folder, truth.log) };
}

/** The figures of the tables that `record` has written. */
export const trueTables = (root: string): Record<string, { rows: number; bytes: number; columns: object }> =>
  JSON.parse(readFileSync(join(root, "tables.json"), "utf8"));

export function writeCode(folder: string, files: Job["files"]): void {
  mkdirSync(folder, { recursive: true });
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
}

function isRecorded(root: string, job: Job): boolean {
  if (!existsSync(join(root, job.name, "truth.json"))) return false;
  const recording = readRecording(join(root, job.name));
  return Object.keys(job).every((key) => JSON.stringify(job[key]) === JSON.stringify(recording[key]));
}

/** Runs those of the jobs that `root` does not hold yet. The tests' shared Spark has no log, so this starts another. */
export async function record(
  version: SparkVersion,
  root: string,
  tables: Readonly<Record<string, TableRecipe>>,
  jobs: readonly Job[],
): Promise<Recording[]> {
  const missing = jobs.filter((job) => !isRecorded(root, job));
  if (missing.length > 0) {
    for (const { name, files } of missing) writeCode(join(root, name, "code"), files);
    writeFileSync(join(root, "request.json"), JSON.stringify({ tables, jobs: missing }));
    const { python, env } = sparkInstallation(version);
    const here = (path: string) => fileURLToPath(new URL(path, import.meta.url));
    await promisify(execFile)(python, [here("logged_jobs.py"), root], {
      env: { ...env, PYTHONPATH: here("../harness") },
      maxBuffer: 2 ** 30,
    });
  }
  return jobs.map(({ name }) => readRecording(join(root, name)));
}
