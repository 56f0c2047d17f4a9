import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, it, onTestFinished, vi } from "vitest";
import { createProtocolConnection } from "vscode-languageserver/node";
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
