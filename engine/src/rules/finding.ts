import type { Missing, Origin, Phrase } from "../base";
import { type FixId, isSimulated, type Refusal, type SimulatedFix } from "../fixes";
import type { JoinPrediction, StepPrediction } from "../runtime";

export type RuleId =
  | "missed-broadcast"
  | "oversized-broadcast"
  | "unpruned-broadcast"
  | "broadcast-threshold"
  | "ignored-hint"
  | "nested-loop-join"
  | "shuffle-hash-memory"
  | "prefer-shuffle-hash"
  | "oversized-partitions"
  | "skewed-join"
  | "null-key-skew"
  | "skewed-shuffle"
  | "single-task"
  | "broken-salt"
  | "needless-salt"
  | "broken-split"
  | "salt-factor"
  | "unstable-salt"
  | "key-type-mismatch"
  | "null-keys-unmatched"
  | "not-in-nulls"
  | "row-explosion"
  | "partial-key"
  | "shared-variable-misuse"
  | "invalid-conf"
  | "missing-stats";

export const SEVERITIES = ["hint", "info", "warning", "error"] as const;
export type Severity = (typeof SEVERITIES)[number];

export interface Finding {
  readonly rule: RuleId;
  readonly severity: Severity;
  readonly origin: Origin;
  /** One line, with its key number first. */
  readonly message: Phrase;
  /** The part of the message that says what to change, for a surface that has given the figures already. */
  readonly advice?: Phrase;
  readonly related: readonly { readonly origin: Origin; readonly message: Phrase }[];
  /** Of several findings of one rule at one place, the one with the greatest weight is shown. */
  readonly weight: number;
  readonly prediction: JoinPrediction | undefined;
  /** The step that it is about, where that is no join. */
  readonly step?: StepPrediction;
  /** The statistics that a `missing-stats` finding asks for. */
  readonly missing?: readonly Missing[];
  /** A `missing-stats` finding that would be a warning, if its figures were more than an upper bound. */
  readonly withholdsWarning?: boolean;
  /** Simulates on first use. The fixes that help, best first, and why the rule's other fixes are not offered. */
  fixes(): { readonly offered: readonly SimulatedFix[]; readonly refused: readonly Refusal[] };
  /** The offered fixes, each simulated only when it is reached. */
  eachFix(): Iterable<SimulatedFix>;
}

type Fixes = ReturnType<Finding["fixes"]>;

function* firstOfEachFix(results: Iterable<SimulatedFix | Refusal>): Generator<SimulatedFix> {
  const seen = new Set<FixId>();
  for (const result of results) {
    if (!isSimulated(result) || seen.has(result.fix.id)) continue;
    seen.add(result.fix.id);
    yield result;
  }
}

function sorted(results: readonly (SimulatedFix | Refusal)[]): Fixes {
  const offered = [...firstOfEachFix(results)];
  const refusals = results.flatMap((result) => (isSimulated(result) ? [] : [[result.id, result] as const]));
  const refused = new Map(refusals.reverse());
  for (const { fix } of offered) refused.delete(fix.id);
  return { offered, refused: [...refused.values()].reverse() };
}

/** One of each fix, in the order given. A fix that is offered is not also refused. */
export function lazyFixes(results: () => Iterable<SimulatedFix | Refusal>): Pick<Finding, "fixes" | "eachFix"> {
  let fixes: Fixes | undefined;
  return {
    fixes() {
      fixes ??= sorted([...results()]);
      return fixes;
    },
    eachFix: () => fixes?.offered ?? firstOfEachFix(results()),
  };
}
