import { setFlagsFromString } from "node:v8";
import { maskCredentials } from "@joinlens/engine/base";
import { version } from "../../../package.json";
import { visible } from "../present/text";
import { messageOf } from "../service/error-message";
import { COMMAND_HELP, OVERVIEW } from "./help";
import { printLines } from "./terminal";
import { Failure, parseOptions, suggestion } from "./usage";

async function runServer(args: string[]): Promise<undefined> {
  const { values } = parseOptions(args, {
    stdio: { type: "boolean" },
    "node-ipc": { type: "boolean" },
    clientProcessId: { type: "string" },
    // Only the server itself passes these.
    ...(process.send && { scanner: { type: "boolean" }, "run-reader": { type: "boolean" } }),
  });
  if (values["run-reader"]) return void (await import("../lsp/runs/reader-process")).runReader();
  if (!values.stdio && !values["node-ipc"] && !values.scanner) throw new Failure("lsp needs --stdio.");
  // Left alone, V8 lets the analyses that edits have outdated pile up to four times what is still in use.
  setFlagsFromString("--heap-growing-percent=80");
  // The first analysis keeps all that it makes, so V8 would go on making the short-lived objects of edits in the old heap.
  setFlagsFromString("--no-allocation-site-pretenuring");
  // An edit leaves so little to copy that helper threads cost more than they save.
  setFlagsFromString("--no-parallel-scavenge");
  // A server runs for long, so it takes back the launcher's delay of optimizing.
  if (process.versions.v8.startsWith("11.3.")) setFlagsFromString("--interrupt-budget=132000");
  if (values.scanner) (await import("../lsp/scan/scanner-process")).runScanner();
  else (await import("../lsp/server")).startServer();
}

/** Each command is loaded on use, so that it starts without the others' code. */
const COMMANDS = new Map<string, (args: string[]) => Promise<number | undefined>>([
  ["init", async (args) => (await import("./init")).runInit(args)],
  ["check", async (args) => (await import("./check")).runCheck(args)],
  ["explain", async (args) => (await import("./explain")).runExplain(args)],
  ["fix", async (args) => (await import("./fix")).runFix(args)],
  ["log", async (args) => (await import("./log")).runLog(args)],
  ["stats", async (args) => (await import("./stats")).runStats(args)],
  ["lsp", runServer],
]);

function printed(text: string): number {
  printLines([text]);
  return 0;
}

async function run([name, ...args]: string[]): Promise<number | undefined> {
  if (name === undefined) {
    process.stderr.write(`${OVERVIEW}\n`);
    return 2;
  }
  if (name === "--version" || name === "-V") return printed(version);
  if (name === "help" && args[0]) return run([args[0], "--help"]);
  if (name === "help" || name === "--help" || name === "-h") return printed(OVERVIEW);
  const command = COMMANDS.get(name);
  if (!command) {
    throw new Failure(
      `There is no command ${name}.${suggestion(name, [...COMMANDS.keys(), "--help", "--version"])} See joinlens --help.`,
    );
  }
  const help = args.includes("--help") || args.includes("-h") ? COMMAND_HELP[name] : undefined;
  return help ? printed(help) : command(args);
}

function fail(error: unknown): void {
  if (process.env.JOINLENS_DEBUG) console.error(error);
  const message = maskCredentials(messageOf(error));
  process.stderr.write(`joinlens: ${error instanceof Failure ? "" : "a fault in JoinLens: "}${visible(message)}\n`);
  process.exitCode = error instanceof Failure ? error.exitCode : 2;
}

// A reader such as `head` may stop early.
process.stdout.on("error", (error: NodeJS.ErrnoException) => (error.code === "EPIPE" ? process.exit() : fail(error)));

run(process.argv.slice(2)).then((exitCode) => {
  process.exitCode = exitCode;
}, fail);
