import { execFileSync, spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { createMessageConnection, type Diagnostic, type Position } from "vscode-languageserver/node";
import { jobFiles, workspaceFiles } from "./command-line";
import { CLI, median, percentile, writeFiles } from "./measure";
import type { Figure } from "./run";
import { usualJob } from "./usual-job";

const REQUESTS = 200;
const EDITS_DURING_SCAN = 100;
const EDITS_INSIDE_MAIN = 1000;

/** The language server as an editor runs it, with a job open. */
async function openJob(folder: string) {
  const server = spawn(process.execPath, [CLI, "lsp", "--stdio"], { stdio: ["pipe", "pipe", "inherit"] });
  const connection = createMessageConnection(server.stdout, server.stdin);
  const uri = pathToFileURL(join(folder, "job.py")).href;
  let version = 0;
  let heard = (_: Diagnostic[]): void => {};
  connection.onNotification("textDocument/publishDiagnostics", (params) => {
    if (params.uri === uri && params.version === version) heard(params.diagnostics);
  });
  connection.listen();
  const published = (method: string, params: object): Promise<Diagnostic[]> =>
    new Promise((resolve) => {
      heard = resolve;
      void connection.sendNotification(method, params);
    });

  const rootUri = pathToFileURL(folder).href;
  await connection.sendRequest("initialize", { rootUri, capabilities: {}, initializationOptions: { debounceMs: 0 } });
  await connection.sendNotification("initialized", {});
  const text = readFileSync(join(folder, "job.py"), "utf8");
  const textDocument = { uri, languageId: "python", version, text };
  return {
    lines: text.split("\n"),
    diagnostics: await published("textDocument/didOpen", { textDocument }),
    request: (method: string, params: object) => connection.sendRequest(method, { textDocument: { uri }, ...params }),
    edit: (change: object) =>
      published("textDocument/didChange", { textDocument: { uri, version: ++version }, contentChanges: [change] }),
    megabytes: () => Number(execFileSync("ps", ["-o", "rss=", "-p", String(server.pid)])) / 1024,
    stop: () => server.kill(),
  };
}

type Session = Awaited<ReturnType<typeof openJob>>;

async function elapsed(work: () => Promise<unknown>): Promise<number> {
  const started = performance.now();
  await work();
  return performance.now() - started;
}

/** Types a character at places all over the file, and deletes it again. Many of them break their statement. */
async function type(session: Session, edits: number, from = 0): Promise<number[]> {
  const { lines } = session;
  const times: number[] = [];
  for (let step = from; step < from + edits / 2; step++) {
    const line = (step * 7919) % lines.length;
    const start: Position = { line, character: (step * 31) % ((lines[line]?.length ?? 0) + 1) };
    const end = { line, character: start.character + 1 };
    const text = 'x1 (."e_'[step % 8];
    times.push(await elapsed(() => session.edit({ range: { start, end: start }, text })));
    times.push(await elapsed(() => session.edit({ range: { start, end }, text: "" })));
  }
  return times;
}

/** Each request follows an edit, so that no answer is ready-made. */
async function afterEdits(session: Session, method: string, params: (at: Diagnostic) => object): Promise<number[]> {
  const warnings = session.diagnostics.filter(({ severity = 1 }) => severity <= 2);
  const times: number[] = [];
  for (let step = 0; step < REQUESTS; step++) {
    await type(session, 2, step);
    const request = async (): Promise<void> => {
      const answer = await session.request(method, params(warnings[step % warnings.length] as Diagnostic));
      if (!answer) throw new Error(`${method} had no answer on a warning.`);
    };
    times.push(await elapsed(request));
  }
  return times;
}

export async function editing(scratch: string, edits: number): Promise<Figure[]> {
  const session = await openJob(writeFiles(join(scratch, "editing"), jobFiles(usualJob())));
  const times: number[] = [];
  const memory: number[] = [];
  for (let done = 0; done < edits; done += 50) {
    times.push(...(await type(session, 50, done / 2)));
    memory.push(session.megabytes());
  }
  const fifth = Math.ceil(memory.length / 5);
  const growth = median(memory.slice(-fifth)) / median(memory.slice(fifth, 2 * fifth));
  const hovers = await afterEdits(session, "textDocument/hover", ({ range }) => ({ position: range.start }));
  const actions = await afterEdits(session, "textDocument/codeAction", (diagnostic) => ({
    range: diagnostic.range,
    context: { diagnostics: [diagnostic] },
  }));
  session.stop();
  return [
    { name: "Edit to diagnostics, median", value: median(times), unit: "ms" },
    { name: "Edit to diagnostics, 95th percentile", value: percentile(times, 0.95), unit: "ms", target: 50 },
    { name: "Hover on a warning, 95th percentile", value: percentile(hovers, 0.95), unit: "ms", target: 20 },
    { name: "Code actions, 95th percentile", value: percentile(actions, 0.95), unit: "ms", target: 100 },
    { name: `Server's memory, most in ${edits} edits`, value: Math.max(...memory), unit: "MB", target: 250 },
    { name: "Server's memory, last fifth against second", value: growth, unit: "×", target: 1.1 },
  ];
}

/** No statement of this form stands alone, so every edit evaluates the whole job. */
export async function editingInsideMain(scratch: string): Promise<Figure[]> {
  const job = usualJob();
  const script = `${job.script.replace(/^report_0/m, "def main():\n$&").replace(/^report_/gm, "    $&")}main()\n`;
  const session = await openJob(writeFiles(join(scratch, "main"), jobFiles({ ...job, script })));
  const times = await type(session, EDITS_INSIDE_MAIN);
  session.stop();
  return [
    { name: "Edit with every call inside main(), median", value: median(times), unit: "ms" },
    { name: "Edit with every call inside main(), 95th percentile", value: percentile(times, 0.95), unit: "ms" },
  ];
}

export async function editingDuringScan(scratch: string): Promise<Figure[]> {
  const session = await openJob(writeFiles(join(scratch, "scanned"), workspaceFiles()));
  await type(session, EDITS_DURING_SCAN);
  const scan = session.request("joinlens/joins", {});
  const times = await type(session, EDITS_DURING_SCAN);
  await scan;
  session.stop();
  const value = percentile(times, 0.95);
  return [{ name: "Edit during a scan of 1,000 files, 95th percentile", value, unit: "ms", target: 50 }];
}
