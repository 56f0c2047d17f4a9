import type { Origin } from "../base";
import type { Catalog } from "../catalog";
import type { FixId, Refusal, SimulatedFix } from "../fixes";
import type { Program } from "../logical";
import type { JoinPrediction, Simulation } from "../runtime";
import type { Finding, RuleId, Severity } from "./finding";

export interface RuleContext {
  readonly program: Program;
  readonly simulations: readonly Simulation[];
  readonly catalog: Catalog;
  /** Compares two places. An origin's number says nothing of order, since a place keeps it through edits. */
  readonly bySource: (a: Origin, b: Origin) => number;
  /** Every join that Spark plans, in every root. */
  readonly joins: readonly JoinPrediction[];
}

/** What a check says. The rest of its finding comes from its rule and its join. */
export type Report = Pick<Finding, "message"> &
  Partial<Pick<Finding, "severity" | "origin" | "related" | "weight" | "missing" | "prediction">> & {
    /** In place of the rule's `fixes`, each offered where the simulation shows that it helps. */
    readonly fixes?: () => readonly (SimulatedFix | Refusal)[];
  };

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
  checkJoin?(prediction: JoinPrediction, context: RuleContext): Report | undefined;
  checkProgram?(context: RuleContext): readonly Report[];
}
