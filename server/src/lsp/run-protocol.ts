import type { CellLocation, JoinSeverity } from "./inspector-protocol";

/** A log's or a plan's file, a rolled log's folder, or the text of a plan. */
export type RunSource = { readonly uri: string } | { readonly text: string };

export type OpenedRun =
  | { readonly refused: string }
  | {
      /** What was placed, and what the user should know of the reading. */
      readonly summary: string;
      /** The line of the failure, or else of the worst stage or join. */
      readonly worst: CellLocation | undefined;
    };

/** A row of the view while a run is open. Every string is to be shown as text. */
export interface RunRow {
  /** Stays the same through edits, so that the view keeps what is folded. */
  readonly id: string;
  readonly label: string;
  readonly description: string;
  readonly detail: string;
  /** A heading has none. */
  readonly severity?: JoinSeverity;
  readonly location?: CellLocation;
  /** A join or a step stands at its location. */
  readonly canInspect?: boolean;
  readonly children?: readonly RunRow[];
}

export interface RunOverview {
  readonly message: string;
  readonly rows: readonly RunRow[];
}

export interface RunRequests {
  /** `null` where it is cancelled, or another run is opened meanwhile. */
  "joinlens/openRun": { params: RunSource; result: OpenedRun | null };
  "joinlens/closeRun": { params: object; result: null };
  /** `null` where no run is open. */
  "joinlens/run": { params: object; result: RunOverview | null };
}

export interface RunProgress {
  readonly message: string;
  /** Of the whole work, from 0 to 100. */
  readonly percentage: number;
}

/** Sent with a `RunProgress` while `joinlens/openRun` is under way. */
export const RUN_PROGRESS = "joinlens/runProgress";

/** Sent with the run's `name` when one is opened, and with none when it is put away. */
export const RUN_CHANGED = "joinlens/runChanged";

/** The server's own commands, for other editors. The first takes a URI or a path, or a `RunSource`. */
export const RUN_COMMANDS = { open: "joinlens.run.open", close: "joinlens.run.close" } as const;
