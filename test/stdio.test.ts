import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, it, onTestFinished, vi } from "vitest";
import { CancellationTokenSource, createProtocolConnection } from "vscode-languageserver/node";
import { JOB, joinLog } from "../server/src/lsp/testing/slow-run";
import { CLI, ROOT } from "./support/cli";

function start() {
  const server = spawn(process.execPath, [CLI, "lsp", "--stdio"]);
  onTestFinished(() => void server.kill());
  const connection = createProtocolConnection(server.stdout, server.stdin);
  connection.listen();
  const initialize = (rootUri = null) =>
    connection.sendRequest("initialize", { processId: null, rootUri, capabilities: {} });
  return { server, connection, initialize };
}

it("serves an editor that declares nothing, and exits when told", async () => {
  const { server, connection, initialize } = start();
  expect((await initialize()).capabilities).toMatchObject({
    hoverProvider: true,
    inlayHintProvider: true,
    codeLensProvider: {},
    completionProvider: {},
    notebookDocumentSync: {},
    codeActionProvider: { codeActionKinds: ["quickfix", "refactor.rewrite", "source.fixAll.joinlens"] },
  });
  const published = new Promise((resolve) => connection.onNotification("textDocument/publishDiagnostics", resolve));
  const path = join(ROOT, "examples", "enrich_events.py");
  const textDocument = {
    uri: pathToFileURL(path).href,
    languageId: "python",
    version: 7,
    text: readFileSync(path, "utf8"),
  };
  await connection.sendNotification("initialized", {});
  await connection.sendNotification("textDocument/didOpen", { textDocument });
  expect(await published).toMatchObject({ uri: textDocument.uri, version: 7, diagnostics: [{ code: "skewed-join" }] });

  await connection.sendRequest("shutdown");
  const exited = once(server, "exit");
  await connection.sendNotification("exit");
  expect(await exited).toEqual([0, null]);
});

it("lives through messages that lack their parts, and ends when the editor goes away", async () => {
  const { server, connection, initialize } = start();
  await initialize();
  await connection.sendNotification("textDocument/didOpen", {});
  await expect(connection.sendRequest("textDocument/hover", {})).rejects.toThrow();
  const unopened = { textDocument: { uri: "file:///nowhere.py" }, position: { line: 0, character: 0 } };
  expect(await connection.sendRequest("textDocument/hover", unopened)).toBeNull();
  server.stdin.end();
  expect(await once(server, "exit")).toEqual([1, null]);
});

const childrenOf = (pid: number) =>
  spawnSync("pgrep", ["-P", String(pid)], { encoding: "utf8" })
    .stdout.split("\n")
    .filter(Boolean)
    .map(Number);
const isRunning = (pid: number) =>
  /^\s*[^Z\s]/.test(spawnSync("ps", ["-o", "stat=", "-p", String(pid)], { encoding: "utf8" }).stdout);

it.skipIf(process.platform === "win32")(
  "scans in a process that is replaced if it dies, and ends with the server",
  async () => {
    const { server, connection, initialize } = start();
    const logged = new Promise((resolve) => connection.onNotification("window/logMessage", resolve));
    await initialize(pathToFileURL(join(ROOT, "examples")).href);
    const scan = () => connection.sendRequest("joinlens/joins", { relist: true });
    const first = await scan();
    expect(first.joins.map(({ place }) => place.split(":")[0])).toContain("enrich_events.py");

    const [killed] = childrenOf(server.pid);
    process.kill(killed, "SIGKILL");
    expect((await logged).message).toContain("the scan of the workspace");
    expect(await scan()).toEqual(first);

    const [scanner] = childrenOf(server.pid);
    expect(isRunning(scanner)).toBe(true);
    server.kill("SIGKILL");
    await vi.waitFor(() => expect(isRunning(scanner)).toBe(false), { timeout: 20_000 });
  },
);

it.skipIf(process.platform === "win32")("reads a run in a process that ends when it is done or cancelled", async () => {
  const folder = mkdtempSync(join(tmpdir(), "joinlens-run-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, "job.py"), JOB);
  writeFileSync(join(folder, "log"), joinLog());
  // Nothing writes to it, so its reader waits for ever.
  spawnSync("mkfifo", [join(folder, "pipe")]);
  const { server, connection, initialize } = start();
  const told: number[] = [];
  connection.onNotification("joinlens/runProgress", ({ percentage }) => void told.push(percentage));
  await initialize(pathToFileURL(folder).href);
  const open = (uri: string, ...token) => connection.sendRequest("joinlens/openRun", { uri }, ...token);
  const expectReaders = (count: number) =>
    vi.waitFor(() => expect(childrenOf(server.pid).filter(isRunning)).toHaveLength(count), { timeout: 30_000 });

  expect(await open("log")).toMatchObject({ summary: "Placed 1 of 1 join and 3 of 3 stages, in job.py." });
  expect(new Set(told).size).toBeGreaterThan(2);
  expect(told).toEqual(told.toSorted((a, b) => a - b));
  expect(await open("job.py")).toEqual({ refused: expect.stringMatching(/^job\.py: It is neither/) });
  await expectReaders(0);

  const source = new CancellationTokenSource();
  const cancelled = open("pipe", source.token);
  await expectReaders(1);
  source.cancel();
  expect(await cancelled).toBeNull();
  await expectReaders(0);

  const killed = open("pipe");
  await expectReaders(1);
  process.kill(childrenOf(server.pid)[0], "SIGKILL");
  expect(await killed).toEqual({ refused: "pipe: The process that read the run ended before it was done." });

  open("pipe").catch(() => undefined);
  await expectReaders(1);
  const [reader] = childrenOf(server.pid);
  server.stdin.end();
  await vi.waitFor(() => expect(isRunning(reader)).toBe(false), { timeout: 30_000 });
});
