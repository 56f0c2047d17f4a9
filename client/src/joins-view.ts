import { existsSync } from "node:fs";
import { join } from "node:path";
import {
  type CellLocation,
  COMMANDS,
  CONFIG_FILE,
  type JoinSeverity,
  type JoinSummary,
  type RunRow,
  type WorkspaceCoverage,
} from "@joinlens/server/protocol";
import * as vscode from "vscode";
import { reveal } from "./commands";
import type { Server } from "./server";

const VIEW = "joinlens.joins";
/** The view follows typing at a distance. */
const PAUSE_MS = 800;

const ICONS: Readonly<Record<JoinSeverity, readonly [icon: string, colour: string]>> = {
  error: ["error", "problemsErrorIcon.foreground"],
  warning: ["warning", "problemsWarningIcon.foreground"],
  info: ["info", "problemsInfoIcon.foreground"],
  unknown: ["question", "descriptionForeground"],
  healthy: ["pass", "testing.iconPassed"],
};

function iconOf(severity: JoinSeverity): vscode.ThemeIcon {
  const [icon, colour] = ICONS[severity];
  return new vscode.ThemeIcon(icon, new vscode.ThemeColor(colour));
}

const goTo = (location: CellLocation): vscode.Command => ({
  title: "Go to its line",
  command: COMMANDS.reveal,
  arguments: [location],
});

/** The place comes first, since a narrow side bar cuts a row short. */
function treeItem({ label, path, place, brief, detail, severity, location }: JoinSummary): vscode.TreeItem {
  return {
    label: place,
    contextValue: "subject",
    description: `${label} · ${brief}`,
    tooltip: `${path}\n${detail}`,
    iconPath: iconOf(severity),
    accessibilityInformation: { label: `${severity}: ${label}, ${place}, ${brief}` },
    command: goTo(location),
  };
}

function runItem({
  id,
  label,
  description,
  detail,
  severity,
  location,
  canInspect,
  children,
}: RunRow): vscode.TreeItem {
  const { None, Collapsed, Expanded } = vscode.TreeItemCollapsibleState;
  return {
    id,
    label,
    description,
    tooltip: detail,
    contextValue: canInspect ? "subject" : undefined,
    collapsibleState: children?.length ? (severity ? Collapsed : Expanded) : None,
    iconPath: severity && iconOf(severity),
    accessibilityInformation: { label: `${severity ? `${severity}: ` : ""}${label}, ${description}` },
    command: location && goTo(location),
  };
}

/** The one thing that would get most joins predicted next, as the view's first row. */
function nextStep(coverage: WorkspaceCoverage | null): vscode.TreeItem[] {
  const row = (label: string, icon: string, command: string, tooltip: string): vscode.TreeItem[] => [
    {
      label,
      tooltip,
      accessibilityInformation: { label },
      iconPath: new vscode.ThemeIcon(icon, new vscode.ThemeColor("textLink.foreground")),
      command: { title: label, command },
    },
  ];
  const variables = coverage?.variables ?? 0;
  if (variables > 0) {
    const label = variables === 1 ? "Set the missing variable…" : "Set the missing variables…";
    return row(label, "edit", COMMANDS.setVariables, "Asks for each, most useful first, and writes joinlens.yaml.");
  }
  if (!coverage?.lacksStatistics) return [];
  return row("Copy a cell that measures the tables", "copy", COMMANDS.measure, "Run it on your cluster.");
}

type Row = JoinSummary | RunRow | vscode.TreeItem;

const isOfRun = (row: Row): row is RunRow => "detail" in row && "id" in row;

interface Contents {
  readonly message: string;
  readonly rows: readonly Row[];
}

/** An open run takes the view over, since the scan of the workspace knows nothing of it and would contradict it. */
async function contentsOf(server: Server, relist: boolean, token: vscode.CancellationToken): Promise<Contents | null> {
  if (server.run !== undefined) return server.request("joinlens/run", {}, token);
  const found = await server.request("joinlens/joins", { relist }, token);
  if (!found) return null;
  const message = [found.coverage?.text, found.note].filter(Boolean).join(" ");
  return { message, rows: [...nextStep(found.coverage), ...found.joins] };
}

const enableView = () => vscode.commands.executeCommand("setContext", "joinlens.workspaceHasSpark", true);

/** The workspace's joins and straggling steps, worst first. The workspace is scanned only while the view is in sight. */
export function registerJoinsView(server: Server): vscode.Disposable {
  const changes = new vscode.EventEmitter<void>();
  let rows: readonly Row[] = [];
  const view = vscode.window.createTreeView<Row>(VIEW, {
    treeDataProvider: {
      onDidChangeTreeData: changes.event,
      getChildren: (parent) => [...(parent && isOfRun(parent) ? (parent.children ?? []) : rows)],
      getTreeItem: (row) => (isOfRun(row) ? runItem(row) : "severity" in row ? treeItem(row) : row),
    },
  });
  let scan = new vscode.CancellationTokenSource();
  let timer: NodeJS.Timeout | undefined;
  let relist = false;

  async function load(): Promise<void> {
    scan = new vscode.CancellationTokenSource();
    const { token } = scan;
    const asked = contentsOf(server, relist, token);
    relist = false;
    const found = await (rows.length > 0
      ? asked
      : vscode.window.withProgress({ location: { viewId: VIEW } }, () => asked));
    if (!found || token.isCancellationRequested) return;
    view.message = found.message || undefined;
    void vscode.commands.executeCommand("setContext", "joinlens.foundNoJoins", found.rows.length === 0);
    if (JSON.stringify(found.rows) === JSON.stringify(rows)) return;
    rows = found.rows;
    changes.fire();
  }

  function refresh(delay: number, fromScratch = false): void {
    relist ||= fromScratch;
    scan.cancel();
    clearTimeout(timer);
    if (view.visible) timer = setTimeout(load, delay);
  }

  /** What the view holds is of before, and the scan that replaces it may take a while. */
  function startOver(): void {
    rows = [];
    view.message = undefined;
    view.description = server.run;
    changes.fire();
    refresh(0);
  }

  async function show(): Promise<void> {
    await enableView();
    await vscode.commands.executeCommand(`${VIEW}.focus`);
  }

  async function inspect({ location }: Pick<JoinSummary, "location">): Promise<void> {
    const { uri, range } = await reveal(server, location);
    await vscode.commands.executeCommand(COMMANDS.inspect, { uri, position: range.start });
  }

  // Otherwise the view appears with the first Spark file, or when it is asked for.
  if (vscode.workspace.workspaceFolders?.some(({ uri }) => existsSync(join(uri.fsPath, CONFIG_FILE))))
    void enableView();
  refresh(0);
  return vscode.Disposable.from(
    view,
    changes,
    view.onDidChangeVisibility(() => refresh(0)),
    server.onDidChange(() => refresh(PAUSE_MS)),
    server.onDidChangeRun(startOver),
    vscode.commands.registerCommand("joinlens.refreshJoins", () => refresh(0, true)),
    vscode.commands.registerCommand("joinlens.inspectListed", inspect),
    vscode.commands.registerCommand("joinlens.showJoins", show),
  );
}
