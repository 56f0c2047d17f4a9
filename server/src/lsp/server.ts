import { homedir } from "node:os";
import {
  type Connection,
  createConnection,
  FileChangeType,
  MessageType,
  ShowMessageNotification,
  type WorkspaceFolder,
} from "vscode-languageserver/node";
import { messageOf } from "../service/error-message";
import { Service } from "../service/service";
import { Callers } from "./callers";
import { EditorHost } from "./editor-host";
import { FEATURES } from "./features";
import { explain } from "./features/inlay-hints-and-lenses";
import { answerRunRequests, openRunCommand } from "./features/run-requests";
import { OpenFiles } from "./open-files";
import { isConfig, pathStyle } from "./paths";
import { ProjectListings } from "./project-listings";
import { ANALYSED, type InitializationOptions, RUN_CHANGED, RUN_COMMANDS } from "./protocol";
import { Publisher } from "./publisher";
import { answerRequests, CAPABILITIES } from "./requests";
import { OpenRun } from "./runs/open-run";
import { forkReader } from "./runs/reader-process";
import { SCANNER_IDLE_MS, Scan } from "./scan/scan";
import { forkScanner } from "./scan/scanner-process";
import { type Client, Workspace } from "./workspace";

/** Asks the editor to fetch hints and lenses again, since they may rest on a file other than their own. */
function refresh(connection: Connection, { capabilities, commands }: Client): void {
  const asked = [
    capabilities.workspace?.inlayHint?.refreshSupport && connection.languages.inlayHint.refresh(),
    capabilities.workspace?.codeLens?.refreshSupport && connection.sendRequest("workspace/codeLens/refresh"),
    commands.length > 0 && connection.sendNotification(ANALYSED),
  ];
  void Promise.allSettled(asked);
}

function greet(connection: Connection, { client, files }: Workspace, onFolders: () => void): void {
  const pathsOf = (folders: readonly Pick<WorkspaceFolder, "uri">[]): string[] =>
    folders.filter(({ uri }) => uri.startsWith("file:")).map(({ uri }) => files.pathOf(uri));
  connection.onInitialize(({ capabilities, initializationOptions, workspaceFolders, rootUri }) => {
    const options: InitializationOptions = initializationOptions ?? {};
    client.capabilities = capabilities;
    client.commands = options.commands ?? [];
    client.debounceMs = options.debounceMs;
    client.settings = options.settings ?? {};
    client.folders = pathsOf(workspaceFolders ?? (rootUri ? [{ uri: rootUri }] : []));
    onFolders();
    return { capabilities: CAPABILITIES, serverInfo: { name: "JoinLens" } };
  });
  connection.onInitialized(() => {
    if (!client.capabilities.workspace?.workspaceFolders) return;
    connection.workspace.onDidChangeWorkspaceFolders(({ added, removed }) => {
      const gone = pathsOf(removed);
      client.folders = [...client.folders.filter((folder) => !gone.includes(folder)), ...pathsOf(added)];
      onFolders();
    });
  });
  connection.onDidChangeConfiguration(({ settings }) => {
    client.settings = settings?.joinlens ?? client.settings;
    refresh(connection, client);
  });
}

function answerCommands(connection: Connection, workspace: Workspace): void {
  connection.onExecuteCommand(({ command, arguments: [argument] = [] }, token) => {
    if (command === RUN_COMMANDS.open) return openRunCommand(connection, workspace, argument, token);
    if (command === RUN_COMMANDS.close) return workspace.run.close();
    const message = explain(workspace, argument);
    if (message) void connection.sendNotification(ShowMessageNotification.type, { type: MessageType.Info, message });
  });
}

const faultLogger =
  (connection: Connection) =>
  (error: unknown, subject: string): void =>
    connection.console.error(`JoinLens went on past a fault of its own in ${subject}: ${messageOf(error)}`);

export async function serve(
  connection: Connection,
  {
    style = pathStyle(),
    features = FEATURES,
    startScanner = forkScanner,
    scannerIdleMs = SCANNER_IDLE_MS,
    readRun = forkReader,
  } = {},
): Promise<void> {
  const logFault = faultLogger(connection);
  const client: Client = { capabilities: {}, commands: [], folders: [], settings: {} };
  const files = new OpenFiles(style, () => client.folders[0] ?? homedir());
  const listings = new ProjectListings(
    () => client.folders,
    () => files.paths(),
  );
  const host = new EditorHost(files, changed, logFault, listings);
  const service = await Service.create(host, { expectsEdits: true });
  const idle = (): Promise<void> => publisher.idle();
  const scan = new Scan({
    files,
    idle,
    startScanner,
    scannerIdleMs,
    logFault,
    folders: () => client.folders,
    configFor: (path) => service.configFor(path),
    watch: (path) => host.disk.add(path),
    changedOnDisk: (path) => files.has(path) || changed(path),
  });
  const run: OpenRun = new OpenRun({
    service,
    files,
    scan,
    readRun,
    release: (path) => callers.release(path),
    onChange() {
      publisher.scheduleAll();
      if (client.commands.length > 0) void connection.sendNotification(RUN_CHANGED, { name: run.name });
    },
  });
  const workspace = new Workspace(service, files, client, scan, run);
  const callers = new Callers(workspace, (helper) => publisher.schedule(helper, "now"));
  const publisher = new Publisher(workspace, {
    logFault,
    publish: (params) => void connection.sendDiagnostics(params),
    settled() {
      refresh(connection, client);
      callers.search().catch((error) => logFault(error, "the search for callers"));
      run.follow().catch((error) => logFault(error, "the search for the run's code"));
    },
  });

  function changed(path: string, when: "now" | "after-pause" = "after-pause"): void {
    for (const spelling of host.spellingsOf(path)) service.changed(spelling);
    scan.changed(path);
    callers.changed(path);
    run.changed(path);
    publisher.schedule(path, when);
  }

  files.listen(connection, (path, event) => {
    if (event === "closed") callers.closed(path);
    if (event === "opened") publisher.opened(path);
    // An `exclude` counts as soon as it is typed.
    if (isConfig(path)) scan.listing.expire();
    changed(path, event === "edited" ? "after-pause" : "now");
  });
  connection.onDidChangeWatchedFiles(({ changes }) => {
    for (const { uri, type } of changes)
      for (const watch of [host.disk, scan.listing]) watch.notice(files.pathOf(uri), type !== FileChangeType.Changed);
  });
  greet(connection, workspace, () => {
    service.setFolders(client.folders);
    scan.reset();
    for (const path of files.paths()) changed(path);
  });
  answerRequests(connection, workspace, features, logFault, idle);
  answerRunRequests(connection, workspace);
  answerCommands(connection, workspace);
  connection.listen();
}

/** Serves LSP on standard input and output until the editor says `exit`, or goes away. */
export function startServer(): void {
  const connection = createConnection(process.stdin, process.stdout);
  process.on("uncaughtException", (error) => faultLogger(connection)(error, "the server"));
  serve(connection).catch((error) => {
    process.stderr.write(`The JoinLens language server could not start: ${messageOf(error)}\n`);
    process.exit(2);
  });
}
