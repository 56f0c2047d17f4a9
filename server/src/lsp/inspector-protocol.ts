import type { FixId } from "@joinlens/engine/fixes";
import type { Location, Position, Range, WorkspaceEdit } from "vscode-languageserver";
import type { Chart, FigureTable, PlanOutline } from "../present/inspector-view";
import type { Control, Controls, Scenario } from "../service/what-if-scenario";

export type { Chart, ChartBar, ChartLabel, FigureTable, PlanStep } from "../present/inspector-view";
export type { Control, Scenario };

/** What the inspector can show. A step is one that moves rows and is no join, such as a window. */
export type SubjectKind = "join" | "step";

/** A subject of a file or cell: the nearest to a position, or the one that had this rank among those with these traits. */
export type SubjectAddress = { readonly uri: string } & (
  | { readonly position: Position }
  | { readonly kind: SubjectKind; readonly rank: number; readonly among: readonly (readonly string[])[] }
);

export type JoinSeverity = "error" | "warning" | "info" | "unknown" | "healthy";

/** The cells of a closed notebook have no URI, so a place in one is the notebook's start, with `inCell` beside it. */
export interface CellLocation extends Location {
  /** `cell` counts all cells, from 1. */
  readonly inCell?: { readonly cell: number; readonly range: Range };
}

export interface Link {
  readonly text: string;
  readonly location: CellLocation;
}

/** A sentence in pieces, each to be shown as text. */
export type Sentence = readonly (string | { readonly code: string } | Link)[];

export interface InspectedFix {
  /** The key is unique among the subject's fixes. */
  readonly key: string;
  readonly fix: FixId;
  readonly title: Sentence;
  readonly outcome: Sentence;
  readonly caveat: Sentence | undefined;
  readonly changesResult: boolean;
  /** The fix comes from the what-if controls, and not from a finding. */
  readonly tried: boolean;
  readonly canPreview: boolean;
  /** The rows of the action's largest task, now and once it is applied. */
  readonly before: number | undefined;
  readonly after: number | undefined;
}

export interface StageFigures {
  /** The rows that the largest task and the median one hold. */
  readonly largest: number;
  readonly median: number;
  readonly straggles: boolean;
  /** "400 tasks", "median 3.6M", "key 7", "spills 5 GB". */
  readonly details: readonly string[];
  readonly verdict: string;
}

export interface InspectedStage {
  /** "Join on account_id, then window". */
  readonly name: string;
  readonly operators: readonly string[];
  readonly place: Link;
  /** The step to blame for its straggler, or else the join or step that starts it, unless that is the subject. */
  readonly inspect: CellLocation | undefined;
  /** The subject runs in it. */
  readonly isCurrent: boolean;
  readonly isWorst: boolean;
  /** What the scenario does to it. */
  readonly change: "added" | "removed" | "changed" | undefined;
  readonly figures: StageFigures | undefined;
  /** Its figures in the code as it is written, where the scenario changes or removes it. */
  readonly before: StageFigures | undefined;
  /** Each completes "Waits on …". */
  readonly waitsOn: readonly Sentence[];
  /** What else can be said, where it has no figures. */
  readonly reasons: readonly Sentence[];
}

export interface InspectedAction {
  readonly name: string;
  readonly place: Link;
  readonly verdict: string;
  /** The verdict on the code as it is written, where the scenario changes it. */
  readonly writtenVerdict: string | undefined;
  /** Says that the scenario only moves a straggler. */
  readonly move: string | undefined;
  /** Each comes after those that it reads. */
  readonly stages: readonly InspectedStage[];
}

/** What the open run says of the subject. Where it measured nothing there, it has only a note. */
export interface InspectedRun {
  readonly title: string;
  readonly heading: Sentence | undefined;
  readonly verdict: string | undefined;
  readonly causes: readonly Sentence[];
  readonly notes: readonly Sentence[];
  readonly table: FigureTable | undefined;
  /** The tasks as they ran, and then as the config predicts them. */
  readonly charts: readonly Chart[];
  /** Heads the rest of the inspection, which is simulated. */
  readonly basis: string;
}

export interface Inspection extends Controls {
  readonly address: SubjectAddress;
  readonly kind: SubjectKind;
  readonly label: string;
  readonly place: Link;
  readonly run: InspectedRun | undefined;
  /** Only a join has sides and a plan. */
  readonly sides: { readonly left: string; readonly right: string } | undefined;
  readonly plan: PlanOutline<Link> | undefined;
  /** The title of the fix that the scenario previews. There is none once an edit has taken that fix away. */
  readonly previewed: Sentence | undefined;
  readonly severity: JoinSeverity;
  /** There is none where it would only repeat the label. */
  readonly heading: Sentence | undefined;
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
  readonly action: InspectedAction;
  /** The fixes for the code as it is written, whatever the scenario. The best is first. */
  readonly cures: readonly InspectedFix[];
  /** Why the findings' other fixes are not among them. */
  readonly withheld: readonly { readonly fix: string; readonly reason: Sentence; readonly canPreview: boolean }[];
  readonly waitsOn: readonly Sentence[];
  readonly assumptions: readonly Sentence[];
}

export interface GrowthMilestone {
  readonly growth: number;
  readonly severity: JoinSeverity;
  readonly text: Sentence;
}

export interface InspectParams {
  readonly address: SubjectAddress;
  readonly scenario: Scenario;
}

export interface FollowParams {
  readonly cursor: { readonly uri: string; readonly position: Position };
  readonly inspected: SubjectAddress | undefined;
  /** The user asked, so the nearest will do. A cursor that only passes by must be in the subject's statement. */
  readonly asked: boolean;
}

export interface FixParams extends InspectParams, Pick<InspectedFix, "key" | "fix"> {}

export type FixResult = { readonly edit: WorkspaceEdit } | { readonly refused: Sentence };

/** Each answers `null` where there is no such subject. */
export interface InspectorRequests {
  /** The subject that the cursor has moved to, if it is another than the inspected one. */
  "joinlens/follow": { params: FollowParams; result: SubjectAddress | null };
  "joinlens/inspect": { params: InspectParams; result: Inspection | null };
  "joinlens/growth": { params: InspectParams; result: readonly GrowthMilestone[] | null };
  "joinlens/cure": { params: FixParams; result: FixResult | null };
}
