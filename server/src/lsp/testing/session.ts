import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { PassThrough } from "node:stream";
import { expect, onTestFinished, vi } from "vitest";
import { createConnection, createMessageConnection, createProtocolConnection } from "vscode-languageserver/node";
import { TextDocument } from "vscode-languageserver-textdocument";
import { URI } from "vscode-uri";
import { ANALYSED, COMMANDS } from "../protocol";
import { type RunReader, readInput } from "../runs/reader-process";
import { serveScans } from "../scan/scanner";
import { serve } from "../server";

export const eventually = <T>(attempt: () => T | Promise<T>) => vi.waitFor(attempt, { timeout: 30_000, interval: 10 });

export const example = (name: string) => readFileSync(join(__dirname, "../../../../examples", name), "utf8");

/** What JoinLens's own client says of itself. */
export const VS_CODE = {
  capabilities: {
    workspace: { workspaceEdit: { documentChanges: true } },
    textDocument: { codeAction: { disabledSupport: true } },
  },
  initializationOptions: { commands: Object.values(COMMANDS) },
};

/** In this process, since only the bundle can be started as another. */
function startScanner() {
  const [up, down] = [new PassThrough(), new PassThrough()];
  serveScans(createMessageConnection(up, down));
  return createMessageConnection(down, up);
}

/** In this process too. The run is copied as it would be from another. */
const readRun: RunReader = async (input, onProgress) => structuredClone(await readInput(input, onProgress));

/** A server on a real folder with these files, spoken to over LSP. A fault that it logs fails the test, unless taken. */
export async function session(files: Record<string, string | object>, client = {}, options = {}) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "joinlens lsp-")));
  const uriOf = (name: string) => (name.includes(":") ? name : URI.file(join(root, name)).toString());
  const save = (name: string, content: string | object) => {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), typeof content === "string" ? content : JSON.stringify(content, null, 1));
  };
  for (const [name, content] of Object.entries(files)) save(name, content);

  const [up, down] = [new PassThrough(), new PassThrough()];
  // The server's connection would end the process when its input ends, so the streams are left open.
  await serve(createConnection(up, down), { startScanner, readRun, ...options });
  const connection = createProtocolConnection(down, up);
  const published = [];
  const faults: string[] = [];
  const messages: string[] = [];
  const announcements: number[] = [];
  const texts = new Map<string, TextDocument>();
  connection.onNotification("textDocument/publishDiagnostics", (params) => void published.push(params));
  connection.onNotification("window/logMessage", ({ message }) => void faults.push(message));
  connection.onNotification("window/showMessage", ({ message }) => void messages.push(message));
  connection.onNotification(ANALYSED, () => void announcements.push(Date.now()));
  connection.listen();
  onTestFinished(() => {
    rmSync(root, { recursive: true });
    expect(faults).toEqual([]);
  });
  const request = (method: string, ...params) => connection.sendRequest<never>(method, ...params);
  const notify = (method: string, params: object) => connection.sendNotification(method, params);
  const workspaceFolders = [{ uri: uriOf("."), name: "root" }];
  const initialized = await request("initialize", { processId: null, workspaceFolders, capabilities: {}, ...client });
  await notify("initialized", {});

  const document = (name: string) => texts.get(uriOf(name));
  const keep = (uri: string, languageId: string, text: string, version = 1) => {
    texts.set(uri, TextDocument.create(uri, languageId, version, text));
    return { uri, languageId, text, version };
  };
  const latest = (name: string) => published.findLast(({ uri }) => uri === uriOf(name));
  /** At the start of `text`, or at its `‸`. */
  const at = (name: string, text: string) => {
    const offset = document(name).getText().indexOf(text.replace("‸", ""));
    expect(offset, `${text} is in ${name}`).not.toBe(-1);
    const position = document(name).positionAt(offset + Math.max(text.indexOf("‸"), 0));
    return { textDocument: { uri: uriOf(name) }, position, range: { start: position, end: position } };
  };
  const type = (name: string, text: string) => {
    const { uri, version } = keep(uriOf(name), document(name).languageId, text, document(name).version + 1);
    return notify("textDocument/didChange", { textDocument: { uri, version }, contentChanges: [{ text }] });
  };
  /** Of the current version. */
  const diagnostics = (name: string) =>
    eventually(() => {
      expect(latest(name)?.version).toBe(document(name).version);
      return latest(name).diagnostics;
    });

  return {
    ...{ root, initialized, published, faults, messages, announcements },
    ...{ uriOf, save, request, notify, document, keep, latest, at, type, diagnostics },
    open(name: string, text = readFileSync(join(root, name), "utf8")) {
      const language = { sql: "sql", yaml: "yaml", json: "json" }[name.split(".").at(-1)] ?? "python";
      return notify("textDocument/didOpen", { textDocument: keep(uriOf(name), language, text) });
    },
    close: (name: string) => notify("textDocument/didClose", { textDocument: { uri: uriOf(name) } }),
    expectRules: (name: string, rules: string[]) =>
      eventually(() => expect(latest(name)?.diagnostics.map(({ code }) => code)).toEqual(rules)),
    hover: async (name: string, text: string) => (await request("textDocument/hover", at(name, text)))?.contents.value,
    actions: (name: string, text: string, context = {}) =>
      request("textDocument/codeAction", { ...at(name, text), context: { diagnostics: [], ...context } }),
    /** A text as a workspace edit would leave it. */
    edited(name: string, { changes, documentChanges }) {
      const uri = uriOf(name);
      const edits = changes?.[uri] ?? documentChanges?.find(({ textDocument }) => textDocument.uri === uri)?.edits;
      return TextDocument.applyEdits(document(name), edits ?? []);
    },
  };
}

/** A session on the examples' statistics, with one file open. */
export async function opened(name: string, text = example(name), client: object = VS_CODE) {
  const editor = await session({ "joinlens.yaml": example("joinlens.yaml"), [name]: text }, client);
  await editor.open(name);
  return editor;
}

/** A script that reads the examples' two skewed tables, and goes on with these lines. */
export const script = (...lines: string[]) =>
  [
    "from pyspark.sql import functions as F",
    'events = spark.table("sales.events")',
    'accounts = spark.table("sales.accounts")',
    ...lines,
    "",
  ].join("\n");
