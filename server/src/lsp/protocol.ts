/** What JoinLens's own client and its server say to each other beyond LSP. Both bundle it. */
import type { WorkspaceEdit } from "vscode-languageserver";
import type { CellLocation, InspectorRequests, JoinSeverity } from "./inspector-protocol";
import type { RunRequests } from "./run-protocol";

export { formatBytes, formatCount, formatRows, formatTimes } from "@joinlens/engine/base";
export { CONFIG_FILE } from "../config/config";
export type * from "./inspector-protocol";
export * from "./run-protocol";
export { mayBeSpark } from "./spark-signs";

/** Commands that the server puts in links, lenses and actions, where the client lists them in `commands`. */
export const COMMANDS = {
  /** Takes a `SubjectAddress`. */
  inspect: "joinlens.inspect",
  /** Takes the text, and a sentence that says what to do with it. */
  copy: "joinlens.copy",
  /** Takes a `CellLocation`. */
  reveal: "joinlens.reveal",
  /** Takes the measuring cell, and the URI of the file that it was made for. */
  copyCell: "joinlens.copyCell",
  /** Takes the URI of a file whose config gets the statistics, or uses the active one. */
  importStatistics: "joinlens.importStatistics",
  /** Takes a `Location`, and selects it for the user to type over. */
  select: "joinlens.select",
  /** Asks for the variables that the workspace's predictions wait on, and writes them. */
  setVariables: "joinlens.setVariables",
  /** Copies the measuring cell of the whole workspace. */
  measure: "joinlens.measure",
} as const;

export interface EditorSettings {
  readonly inlayHints?: { readonly enabled?: boolean };
  readonly codeLens?: { readonly enabled?: boolean };
}

export interface InitializationOptions {
  readonly settings?: EditorSettings;
  /** Fixes the pause after an edit, which otherwise follows how long an analysis takes. */
  readonly debounceMs?: number;
  /** The commands that the client implements. Other editors list none, and get nothing that needs one. */
  readonly commands?: readonly string[];
}

export interface FileStatus {
  readonly sparkVersion: string;
  /** The URI of the `joinlens.yaml` in use. */
  readonly config: string | null;
  readonly configProblems: number;
  readonly joins: number;
  /** The places that move rows and are no joins. */
  readonly steps: number;
}

/** A row of the view: a join, or a step that has a finding. */
export interface JoinSummary {
  readonly location: CellLocation;
  /** "events ⋈ accounts", or "Window by account_id". */
  readonly label: string;
  /** The file's path from its workspace folder. */
  readonly path: string;
  /** "enrich.py:12". */
  readonly place: string;
  readonly brief: string;
  readonly detail: string;
  readonly severity: JoinSeverity;
}

export interface WorkspaceCoverage {
  /** "56 of 84 joins predicted. Set `catalog` for 24 more." */
  readonly text: string;
  /** How many variables the other joins, or the measuring cell, wait on. */
  readonly variables: number;
  /** Whether some of them wait on a table that can be measured. */
  readonly lacksStatistics: boolean;
}

export interface WorkspaceJoins {
  /** Worst first. */
  readonly joins: readonly JoinSummary[];
  /** `null` where there is no join. */
  readonly coverage: WorkspaceCoverage | null;
  /** Says what was left out, where a limit was reached. */
  readonly note: string | null;
}

/** What importing a paste would do. `unnamed` asks for the table's name, with the config's tables to choose from. */
export type Import =
  | { readonly refused: string; readonly unnamed?: readonly string[] }
  | {
      readonly config: string;
      /** Absent where nothing changes. */
      readonly edit?: WorkspaceEdit;
      readonly changes: readonly string[];
      readonly notes: readonly string[];
    };

/** A variable that has no value. */
export interface MissingVariable {
  readonly name: string;
  /** The path of the config that it belongs in, and its key under `jobs` if it is one job's own. */
  readonly config: string;
  readonly job?: string;
  /** What waits on it, and where it is read. */
  readonly note: string;
}

/** One edit of these configs, by URI. It is absent where nothing changes. */
export type ConfigChange =
  | { readonly refused: string }
  | { readonly configs: readonly string[]; readonly edit?: WorkspaceEdit; readonly summary: string };

export interface Requests extends InspectorRequests, RunRequests {
  "joinlens/setUp": { params: object; result: ConfigChange };
  /** Most useful first. */
  "joinlens/missingVariables": { params: object; result: readonly MissingVariable[] };
  "joinlens/setVariables": {
    params: { readonly answers: readonly (MissingVariable & { readonly value: string })[] };
    result: ConfigChange;
  };
  /** The measuring cell, and the URI of the config that its output belongs in. */
  "joinlens/cell": {
    params: object;
    result: { readonly text: string; readonly config: string } | { readonly refused: string };
  };
  /** `uri` is a file whose config is meant. Without it, that is the first workspace folder's. */
  "joinlens/import": {
    params: { readonly uri?: string; readonly pasted: string; readonly table?: string };
    result: Import;
  };
  /** `null` where the file is not Spark's. */
  "joinlens/status": { params: { readonly uri: string }; result: FileStatus | null };
  /** `relist` reads every file again, for a disk that does not report its changes. */
  "joinlens/joins": { params: { readonly relist: boolean }; result: WorkspaceJoins };
}

/** Sent to JoinLens's own client after each round of analysis. */
export const ANALYSED = "joinlens/analysed";

/** The server's own command, behind the code lens in editors that have no inspector. It takes a `SubjectAddress`. */
export const EXPLAIN = "joinlens.explain";
