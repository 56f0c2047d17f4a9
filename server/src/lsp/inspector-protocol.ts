import type { FixId } from "@joinlens/engine/fixes";
import type { Location, Position, WorkspaceEdit } from "vscode-languageserver";
import type { Chart, PlanOutline } from "../present/inspector-view";
import type { Scenario } from "../service/what-if-scenario";

export type { Chart, ChartBar, ChartLabel, PlanStep } from "../present/inspector-view";
export type { Scenario };

/** A join of a file or cell: the nearest to a position, or the one that had this rank among joins with these traits. */
export type JoinAddress = { readonly uri: string } & (
  | { readonly position: Position }
  | { readonly rank: number; readonly among: readonly (readonly string[])[] }
);

export type JoinSeverity = "error" | "warning" | "info" | "unknown" | "healthy";

export interface Link {
  readonly text: string;
  readonly location: Location;
}

/** A sentence in pieces, each to be shown as text. */
export type Sentence = readonly (string | { readonly code: string } | Link)[];

export interface InspectedFix {
  /** The key is unique among the join's fixes. */
  readonly key: string;
  readonly fix: FixId;
  readonly title: Sentence;
  readonly outcome: Sentence;
  readonly caveat: Sentence | undefined;
  readonly changesResult: boolean;
  /** The fix comes from the what-if controls, and not from a finding. */
  readonly tried: boolean;
  /** The rows of the largest task, now and once it is applied. */
  readonly before: number | undefined;
  readonly after: number | undefined;
}

export interface Inspection {
  readonly address: JoinAddress;
  readonly label: string;
  readonly place: Link;
  readonly sides: { readonly left: string; readonly right: string };
  /** Where the controls stand with no scenario. */
  readonly written: Required<Pick<Scenario, "threshold" | "adaptive">> & {
    readonly partitions: { readonly withAqe: number; readonly withoutAqe: number };
  };
  readonly severity: JoinSeverity;
  readonly heading: Sentence;
  readonly verdict: string;
  /** The one sentence that stands beside the verdict. */
  readonly cause: Sentence | undefined;
  /** What a shuffled hash join must hold in memory. */
  readonly hashTable: Sentence | undefined;
  /** A `silent` one has no underline in the code. */
  readonly findings: readonly { readonly rule: string; readonly message: Sentence; readonly silent: boolean }[];
  /** Which call of a helper the figures are for, and how its other calls run. */
  readonly notes: readonly Sentence[];
  readonly causes: readonly Sentence[];
  /** Why a part of the scenario was left out, or cannot be applied. */
  readonly refusals: readonly Sentence[];
  readonly charts: readonly Chart[];
  readonly plan: PlanOutline<Link>;
  /** The fixes for the code as it is written, whatever the scenario. The best is first. */
  readonly cures: readonly InspectedFix[];
  /** Why the findings' other fixes are not among them. */
  readonly withheld: readonly { readonly fix: string; readonly reason: Sentence }[];
  readonly waitsOn: readonly Sentence[];
  readonly assumptions: readonly Sentence[];
}

export interface GrowthMilestone {
  readonly growth: number;
  readonly severity: JoinSeverity;
  readonly text: Sentence;
}

export interface InspectParams {
  readonly address: JoinAddress;
  readonly scenario: Scenario;
}

export interface FollowParams {
  readonly cursor: { readonly uri: string; readonly position: Position };
  readonly inspected: JoinAddress | undefined;
  /** The user asked for a join, so the nearest will do. A cursor that only passes by must be in a join's statement. */
  readonly asked: boolean;
}

export interface FixParams extends InspectParams, Pick<InspectedFix, "key" | "fix"> {}

export type FixResult = { readonly edit: WorkspaceEdit } | { readonly refused: Sentence };

/** Each answers `null` where there is no such join. */
export interface InspectorRequests {
  /** The join that the cursor has moved to, if it is another than the inspected one. */
  "joinlens/follow": { params: FollowParams; result: JoinAddress | null };
  "joinlens/inspect": { params: InspectParams; result: Inspection | null };
  "joinlens/growth": { params: InspectParams; result: readonly GrowthMilestone[] | null };
  "joinlens/cure": { params: FixParams; result: FixResult | null };
}
