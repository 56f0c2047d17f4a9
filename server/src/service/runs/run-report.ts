import type { StagePrediction } from "@joinlens/engine/runtime";
import type { Span } from "../../documents/mapped-text";
import type { ExecutedJoin, ExecutedStage, Execution, SparkRun } from "../../runs";
import type { Predicted } from "../report";

interface Place {
  readonly span: Span;
  /** The calls that led there, outermost first. */
  readonly calls: readonly Span[];
  /** The code has changed since the run, and was matched by its shape. */
  readonly changed: boolean;
}

export interface JoinPlace extends Place {
  /** The run's left side is the code's right. */
  readonly swapped: boolean;
  /** What JoinLens says of the join without the run's own figures for it. */
  readonly predicted: Predicted;
  /** Where the config tells no strategy, the prediction is from the sizes and settings in the log. */
  readonly predictedFrom: "config" | "log";
}

export interface ReportedJoin {
  readonly execution: Execution;
  readonly executed: ExecutedJoin;
  readonly place: JoinPlace | undefined;
  /** The places that fit it equally well, where that is why it has none. */
  readonly ties: readonly Span[];
}

export interface StagePlace extends Place {
  /** The steps that ran in its tasks. */
  readonly steps: readonly Span[];
  /** What the config alone says of the stage, where it tells its tasks. */
  readonly predicted: StagePrediction | undefined;
}

export interface ReportedStage {
  readonly execution: Execution;
  readonly executed: ExecutedStage;
  readonly place: StagePlace | undefined;
}

/** A run laid over the code. Its findings and cures are in the files' own reports. */
export interface RunReport {
  readonly run: SparkRun;
  /** Every join and stage of the run, in its order. */
  readonly joins: readonly ReportedJoin[];
  readonly stages: readonly ReportedStage[];
}
