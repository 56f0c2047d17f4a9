// Where the parts of a run stand in the code. No join carries a line, so all of this comes from aligning plans.
import type { Origin } from "@joinlens/engine/base";
import type { Scan } from "@joinlens/engine/logical";
import type { JoinPrediction, Simulation, StagePrediction, StepPrediction } from "@joinlens/engine/runtime";
import type { ExecutedJoin, ExecutedStage, ScanOperator } from "../../runs";
import type { Analysis } from "../report";

/** One planning of the code that stands for a part of the run. */
export interface Counterpart {
  readonly analysis: Analysis;
  readonly action: Simulation;
  /** The code plans otherwise now than it did in the run, so the match is only by shape. */
  readonly changed: boolean;
}

export interface JoinPlacement extends Counterpart {
  readonly prediction: JoinPrediction;
  /** The run's left side is the prediction's right. */
  readonly swapped: boolean;
}

export interface StagePlacement extends Counterpart {
  /** The join or step that needs its shuffle, or else its read. */
  readonly origin: Origin;
  readonly stage: StagePrediction | undefined;
  /** The steps of the code that ran in its tasks, each after those that it reads. */
  readonly steps: readonly StepPrediction[];
}

export interface ScanPlacement extends Counterpart {
  /** In the action's optimized plan. Its table may be one whose name the code leaves open. */
  readonly scan: Scan;
}

/** Why a join has no line. */
export type Unplaced =
  /** These places of the code fit it equally well. */
  | { readonly unplaced: "tie"; readonly among: readonly JoinPlacement[] }
  | { readonly unplaced: "no-match" | "no-code" };

export interface RunPlacement {
  /** Has every join of the run. */
  readonly joins: ReadonlyMap<ExecutedJoin, JoinPlacement | Unplaced>;
  readonly stages: ReadonlyMap<ExecutedStage, StagePlacement>;
  /** Those of the final plans. */
  readonly scans: ReadonlyMap<ScanOperator, ScanPlacement>;
}
