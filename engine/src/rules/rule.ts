import type { Origin } from "../base";
import type { Catalog } from "../catalog";
import type { FixId, Refusal, SimulatedFix } from "../fixes";
import type { Program } from "../logical";
import type { JoinPrediction, Simulation, StepPrediction } from "../runtime";
import type { Finding, RuleId, Severity } from "./finding";

/** The whole program, as one analysis sees it. It is new after every edit. */
export interface RuleContext {
  readonly program: Program;
  readonly simulations: readonly Simulation[];
  readonly catalog: Catalog;
  /** Compares two places. An origin's number says nothing of order, since a place keeps it through edits. */
  readonly bySource: (a: Origin, b: Origin) => number;
  /** Every join that Spark plans, in every root. */
  readonly joins: readonly JoinPrediction[];
}

/** What a check returns. The rest of the finding comes from the rule, and the join or step. */
export type Report = Pick<Finding, "message"> &
  Partial<
    Pick<
      Finding,
      "severity" | "origin" | "advice" | "related" | "weight" | "missing" | "withholdsWarning" | "prediction" | "step"
    >
  > & {
    /** The fixes to offer. By default they are those of the rule's `fixes` that the simulation shows to help. */
    readonly fixes?: (context: RuleContext) => readonly (SimulatedFix | Refusal)[];
  };

/** The part of a join's check that needs the whole program. It runs after every edit, so it must be quick. */
export type PendingReport = (context: RuleContext) => Report | undefined;

/** A job that the rule reports. It is shown on the rule's page, and run as a test. */
export interface Example {
  readonly language: "python" | "sql";
  readonly source: string;
  /** `joinlens.yaml`, where the rule needs statistics. */
  readonly config?: string;
  /** The fix whose result the page shows, or the mended job where the rule has no fix. */
  readonly mended: { readonly fix: FixId } | { readonly source?: string; readonly config?: string };
}

export interface Rule {
  readonly id: RuleId;
  readonly severity: Severity;
  /** One sentence. */
  readonly summary: string;
  /** Markdown: when exactly it fires and stays silent, and why that matters. */
  readonly explanation: string;
  readonly example: Example;
  /** Best first. */
  readonly fixes: readonly FixId[];
  /** Checks one join and its action. The answer is kept for as long as the prediction lives. */
  checkJoin?(prediction: JoinPrediction, catalog: Catalog): Report | undefined;
  /** Like `checkJoin`, where the answer also depends on other actions. It does all that it can on the join alone. */
  checkJoinInProgram?(prediction: JoinPrediction, catalog: Catalog): PendingReport | undefined;
  /** Checks one step that is no join, in an action where a step can straggle. The answer is kept as `checkJoin`'s is. */
  checkStep?(step: StepPrediction, catalog: Catalog): Report | undefined;
  /** Checks what belongs to no one join, such as hints and settings. It runs after every edit. */
  checkProgram?(context: RuleContext): readonly Report[];
  /** Where joins that run in the same tasks share this trouble, picks the one finding to show. Inputs come first. */
  pickInChain?(chain: readonly Finding[]): Finding | undefined;
}
