import type { Catalog } from "@joinlens/engine/catalog";
import type { FixId, Refusal, SimulatedFix } from "@joinlens/engine/fixes";
import type { Program } from "@joinlens/engine/logical";
import type { Finding, Severity } from "@joinlens/engine/rules";
import type { JoinPrediction, Simulation, StepPrediction } from "@joinlens/engine/runtime";
import type { Config } from "../config/config";
import type { Document, FileContent, FolderEntry, Problem } from "../documents/document";
import type { Span, TextEdit } from "../documents/mapped-text";
import type { VariableUse } from "../sites/job-inputs";
import type { Sites } from "../sites/sites";

export interface Listing {
  readonly paths: ReadonlySet<string>;
  /** False where the search passed its limit. */
  readonly complete: boolean;
}

/** How the service reaches files. An editor's host answers with the unsaved text of open ones. Paths are absolute. */
export interface Host {
  /** Nothing where there is no such file. Throws `RefusedFile` where there is one that cannot be read. */
  read(path: string): FileContent | undefined;
  /** The source files that could use this one. It is the same object for as long as none comes or goes. */
  list(path: string): Listing;
  /** What a folder holds, ignored files included. It is empty where there is no such folder. */
  entries(folder: string): readonly FolderEntry[];
  /** A fault of JoinLens's own, which the analysis went on past. */
  logFault(error: unknown, path: string): void;
}

/** One entry file with what it imports. Origins mean something only beside their own analysis. */
export interface Analysis {
  readonly entry: string;
  readonly catalog: Catalog;
  readonly sites: Sites;
  /** Those that the code reads, by `variableKey`. A hole in a table's name is a variable too, and may not be here. */
  readonly variables: ReadonlyMap<string, VariableUse>;
  readonly program: Program;
  readonly simulations: readonly Simulation[];
}

export interface Predicted {
  readonly prediction: JoinPrediction;
  readonly analysis: Analysis;
}

/** One join of the source. */
export interface JoinReport {
  readonly span: Span;
  /** One for each call, loop turn and action that plans it. The worst is first. */
  readonly plans: readonly [Predicted, ...Predicted[]];
}

export interface PredictedStep {
  readonly step: StepPrediction;
  readonly analysis: Analysis;
}

/** One place of the source that moves rows and is no join, such as a window. */
export interface StepReport {
  readonly span: Span;
  /** One for each step at that place, and for each call, loop turn and action that plans it. The worst is first. */
  readonly plans: readonly [PredictedStep, ...PredictedStep[]];
}

export interface PredictedAction {
  readonly action: Simulation;
  readonly analysis: Analysis;
}

/** One action of the source, or one DataFrame that nothing consumes. */
export interface ActionReport {
  readonly span: Span;
  /** One for each call and loop turn that runs it. The one with the largest task is first. */
  readonly plans: readonly [PredictedAction, ...PredictedAction[]];
}

export interface Diagnostic {
  readonly span: Span;
  /** After the config's `rules`. */
  readonly severity: Severity;
  readonly finding: Finding;
  readonly analysis: Analysis;
}

/** What is known of one file, from its own analysis and from those of the files that use it. */
export interface FileReport {
  readonly path: string;
  /** Absent where the file was refused. */
  readonly document: Document | undefined;
  readonly analysis: Analysis | undefined;
  readonly config: Config | undefined;
  /** A test or its fixture, of which nothing is reported. */
  readonly isTest: boolean;
  /** In source order, as are the diagnostics. */
  readonly joins: readonly JoinReport[];
  /** These two are predicted when they are first asked for, since the diagnostics need few of them. */
  steps(): readonly StepReport[];
  actions(): readonly ActionReport[];
  /** Predicts only the actions that have a step at a wanted place. */
  stepsWhere(isWanted: (span: Span) => boolean): readonly StepReport[];
  readonly diagnostics: readonly Diagnostic[];
  /** Of this file. The config's own are in `config`. */
  readonly problems: readonly Problem[];
}

/** A simulated fix, and the edits that make it. */
export interface FixWithEdits {
  readonly id: FixId;
  readonly simulated: SimulatedFix;
  readonly edits: readonly TextEdit[];
}

export interface Fixes {
  /** Best first. */
  readonly offered: readonly FixWithEdits[];
  readonly refused: readonly Refusal[];
}
