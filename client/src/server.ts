import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import {
  ANALYSED,
  COMMANDS,
  CONFIG_FILE,
  type InitializationOptions,
  mayBeSpark,
  type Requests,
  RUN_CHANGED,
} from "@joinlens/server/protocol";
import * as vscode from "vscode";
import { LanguageClient, State, TransportKind, type WorkspaceEdit } from "vscode-languageclient/node";
import { withPreviewLink } from "./rule-pages";

const LANGUAGES = ["python", "sql", "jinja-sql", "spark-sql", "databricks-sql", "hive-sql"];

const SELECTOR = [
  ...["file", "untitled"].flatMap((scheme) => LANGUAGES.map((language) => ({ scheme, language }))),
  ...["python", "sql"].map((language) => ({ notebook: "jupyter-notebook", language })),
  { scheme: "file", pattern: `**/${CONFIG_FILE}` },
  // Synapse saves its notebooks so.
  { scheme: "file", pattern: "**/notebook/*.json" },
];

function hasConfigAbove(path: string): boolean {
  const folder = dirname(path);
  return folder !== path && (existsSync(join(folder, CONFIG_FILE)) || hasConfigAbove(folder));
}

/** The language server, as the rest of the extension uses it. Its process starts with the first sign of Spark. */
export class Server {
  readonly output = vscode.window.createOutputChannel("JoinLens", { log: true });
  readonly client: LanguageClient;
  private readonly changes = new vscode.EventEmitter<void>();
  /** Fires when predictions may have changed, and when the server starts or stops. */
  readonly onDidChange = this.changes.event;
  private readonly runChanges = new vscode.EventEmitter<void>();
  /** Fires when a run is opened, replaced or put away. */
  readonly onDidChangeRun = this.runChanges.event;
  /** The name of the open run. */
  run: string | undefined;
  private commands: string[] = [];
  private starting: Promise<void> | undefined;

  constructor(context: vscode.ExtensionContext) {
    const module = context.asAbsolutePath("dist/cli.js");
    // The server watches only so many folders itself. No narrower pattern matches a folder that is renamed.
    const fileEvents = vscode.workspace.createFileSystemWatcher("**/*");
    this.client = new LanguageClient(
      "joinlens",
      "JoinLens",
      { module, args: ["lsp"], transport: TransportKind.stdio },
      {
        documentSelector: SELECTOR,
        outputChannel: this.output,
        synchronize: { configurationSection: "joinlens", fileEvents },
        initializationOptions: (): InitializationOptions => ({ commands: this.commands }),
        // Hovers show users' names. They are escaped, and even so no other command may run from one.
        markdown: { isTrusted: { enabledCommands: [COMMANDS.inspect, COMMANDS.reveal] } },
        middleware: { handleDiagnostics: (uri, diagnostics, next) => next(uri, diagnostics.map(withPreviewLink)) },
      },
    );
    context.subscriptions.push(
      fileEvents,
      this.output,
      this.changes,
      this.client.onNotification(ANALYSED, () => this.changes.fire()),
      this.runChanges,
      this.client.onNotification(RUN_CHANGED, ({ name }: { name?: string }) => this.noteRun(name)),
      this.client.onDidChangeState(({ newState }) => {
        // A run lives only in the server's memory.
        if (newState === State.Stopped) this.noteRun(undefined);
        this.changes.fire();
      }),
    );
  }

  private noteRun(name: string | undefined): void {
    if (name === this.run) return;
    this.run = name;
    this.runChanges.fire();
  }

  get state(): "unneeded" | "running" | "stopped" {
    if (!this.starting) return "unneeded";
    return this.client.state === State.Stopped || this.client.state === State.StartFailed ? "stopped" : "running";
  }

  /** Call once the extension's commands are registered, since the server offers only those. */
  startWhenNeeded(): vscode.Disposable {
    const consider = (document: vscode.TextDocument, isNew: boolean): void => {
      if (this.starting || !this.serves(document)) return;
      const { fileName, languageId, isUntitled } = document;
      const hasConfig = (): boolean => isNew && !isUntitled && hasConfigAbove(fileName);
      const isConfig = basename(fileName) === CONFIG_FILE;
      if (isConfig || mayBeSpark(fileName, languageId, document.getText(), hasConfig)) void this.start();
    };
    for (const document of vscode.workspace.textDocuments) consider(document, true);
    return vscode.Disposable.from(
      vscode.workspace.onDidOpenTextDocument((document) => consider(document, true)),
      vscode.workspace.onDidChangeTextDocument(({ document }) => consider(document, false)),
    );
  }

  /** A failure is shown and logged by the language client. */
  start(): Promise<void> {
    const launch = async (): Promise<void> => {
      const commands = await vscode.commands.getCommands(true);
      this.commands = commands.filter((command) => command.startsWith("joinlens."));
      await this.client.start();
    };
    this.starting ??= launch().catch(() => undefined);
    return this.starting;
  }

  async restart(): Promise<void> {
    await this.stop();
    await this.start();
  }

  async stop(): Promise<void> {
    await this.starting;
    // A server that does not answer is ended by the client after this fails.
    if (this.client.isRunning()) await this.client.stop().catch(() => undefined);
    this.starting = undefined;
  }

  /** Starts the server if need be. Nothing where it has stopped, or the request is cancelled. */
  async request<Method extends keyof Requests>(
    method: Method,
    params: Requests[Method]["params"],
    token = new vscode.CancellationTokenSource().token,
  ): Promise<Requests[Method]["result"] | null> {
    await this.start();
    if (this.state !== "running") return null;
    return this.client.sendRequest<Requests[Method]["result"]>(method, params, token).catch((error: unknown) => {
      if (!token.isCancellationRequested)
        this.output.warn(`${method} got no answer: ${error instanceof Error ? error.message : error}`);
      return null;
    });
  }

  /** Applies nothing if one of the texts has changed since the edit was made. */
  async applyEdit(edit: WorkspaceEdit): Promise<boolean> {
    const converted = await this.client.protocol2CodeConverter.asWorkspaceEdit(edit);
    return this.client.validateWorkspaceEdit(edit) && vscode.workspace.applyEdit(converted);
  }

  uriOf(document: vscode.TextDocument): string {
    return this.client.code2ProtocolConverter.asUri(document.uri);
  }

  serves(document: vscode.TextDocument): boolean {
    return vscode.languages.match(this.client.protocol2CodeConverter.asDocumentSelector(SELECTOR), document) > 0;
  }
}
