import type { Missing, Origin, Phrase } from "../base";
import type { Refusal, SimulatedFix } from "../fixes/fix";
import type { JoinPrediction } from "../runtime/prediction";

export const SEVERITIES = ["hint", "info", "warning", "error"] as const;
export type Severity = (typeof SEVERITIES)[number];

export const RULE_IDS = [
  "missed-broadcast",
  "oversized-broadcast",
  "unpruned-broadcast",
  "ignored-hint",
  "broadcast-threshold",
  "nested-loop-join",
  "shuffle-hash-memory",
  "prefer-shuffle-hash",
  "oversized-partitions",
  "skewed-join",
  "null-key-skew",
  "broken-salt",
  "needless-salt",
  "broken-split",
  "salt-factor",
  "unstable-salt",
  "key-type-mismatch",
  "null-keys-unmatched",
  "not-in-nulls",
  "row-explosion",
  "partial-key",
  "shared-variable-misuse",
  "invalid-conf",
  "missing-stats",
] as const;

export type RuleId = (typeof RULE_IDS)[number];

export interface Finding {
  readonly rule: RuleId;
  readonly severity: Severity;
  readonly origin: Origin;
  /** One line, with its key number first. */
  readonly message: Phrase;
  readonly related: readonly { readonly origin: Origin; readonly message: Phrase }[];
  /** Of several findings of one rule at one place, the one with the greatest weight is shown. */
  readonly weight: number;
  readonly prediction: JoinPrediction | undefined;
  /** For `missing-stats`. */
  readonly missing?: readonly Missing[];
  /** Simulates on first use. The cures that help, best first, and why the rule's other fixes are not offered. */
  fixes(): { readonly offered: readonly SimulatedFix[]; readonly refused: readonly Refusal[] };
  /** The offered cures, each simulated only when it is reached. */
  eachFix(): Iterable<SimulatedFix>;
}
