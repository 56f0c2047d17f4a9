import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import type { Socket } from "node:net";
import { tmpdir } from "node:os";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { type SparkVersion, sparkInstallation } from "./installation";

const MAX_LOG_LENGTH = 4000;
/** Below the tests' own limit, so that a call which hangs fails with its stack. */
const MAX_CALL_SECONDS = 1500;

type Reply = { readonly result: unknown } | { readonly error: string };

/** A Python process that holds one Spark. It answers in order, and stops when this process does. */
class Worker {
  private readonly child: ChildProcessWithoutNullStreams;
  private readonly waiting: ((reply: Reply) => void)[] = [];
  private log = "";
  stopped = false;

  constructor(private readonly version: SparkVersion) {
    const { python, env } = sparkInstallation(version);
    this.child = spawn(python, ["-m", "spark_harness.worker", version], {
      cwd: tmpdir(),
      env: { ...env, PYTHONPATH: fileURLToPath(new URL(".", import.meta.url)) },
    });
    createInterface(this.child.stdout).on("line", (line) => this.answer(JSON.parse(line)));
    this.child.stderr.on("data", (chunk) => this.note(String(chunk)));
    this.child.stdin.on("error", (error) => this.note(error.message));
    this.child.on("error", (error) => this.note(error.message));
    this.child.on("close", () => this.failAll());
  }

  send(request: object): Promise<Reply> {
    this.keepProcessAlive(true);
    this.child.stdin.write(`${JSON.stringify(request)}\n`);
    return new Promise((resolve) => this.waiting.push(resolve));
  }

  async stop(): Promise<void> {
    if (this.stopped) return;
    this.keepProcessAlive(true);
    this.child.stdin.end();
    await once(this.child, "close");
  }

  private answer(reply: Reply): void {
    this.waiting.shift()?.(reply);
    this.keepProcessAlive(this.waiting.length > 0);
  }

  private note(text: string): void {
    if (process.env.JOINLENS_SPARK_LOG) process.stderr.write(text);
    this.log = (this.log + text).slice(-MAX_LOG_LENGTH);
  }

  private failAll(): void {
    this.stopped = true;
    for (const resolve of this.waiting.splice(0)) resolve({ error: `Spark ${this.version} stopped:\n${this.log}` });
  }

  private keepProcessAlive(keep: boolean): void {
    const pipes = [this.child.stdin, this.child.stdout, this.child.stderr] as Socket[];
    for (const handle of [this.child, ...pipes]) handle[keep ? "ref" : "unref"]();
  }
}

const workers = new Map<SparkVersion, Worker>();

/** Calls `name(spark, argument)` of a Python file on real Spark, in a fresh session. Both values travel as JSON. */
export async function callSpark<Result>(
  version: SparkVersion,
  module: URL,
  name: string,
  argument: unknown = null,
  seconds = MAX_CALL_SECONDS,
): Promise<Result> {
  let worker = workers.get(version);
  if (!worker || worker.stopped) {
    worker = new Worker(version);
    workers.set(version, worker);
  }
  const reply = await worker.send({ module: fileURLToPath(module), name, argument, seconds });
  if ("error" in reply) throw new Error(reply.error);
  return reply.result as Result;
}

/** For a test that damages the Spark which all tests share. The next call starts another. */
export const stopSpark = async (version: SparkVersion): Promise<void> => workers.get(version)?.stop();
