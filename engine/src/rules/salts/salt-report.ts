import { lineOf, type Phrase, phrase } from "../../base";
import { saltCrossJoins, saltOf } from "../../detectors";
import { type Fix, isSimulated, type Refusal, refusal, type SimulatedFix } from "../../fixes";
import { SIDES } from "../../logical";
import type { JoinPrediction } from "../../runtime";
import { OTHER, type Probe, type Salt, type SaltValues } from "../../salting";
import type { Finding } from "../finding";
import type { PendingReport, Report, RuleContext } from "../rule";
import { valueText } from "../wording";

export function saltSteps(salt: Salt): Finding["related"] {
  return SIDES.flatMap((side) => {
    const origin = salt[side].definition?.step.origin;
    return origin === undefined ? [] : { origin, message: phrase`The ${side} side's salt` };
  });
}

export function rangeText({ min, max, listed, signed }: SaltValues): string {
  if (signed) return "negative numbers too";
  if (listed && listed.length <= 6) return listed.join(", ");
  if (max === undefined) return `${min} and up`;
  return min === max ? `only ${min}` : `${min} to ${max}${listed ? " with gaps" : ""}`;
}

export function rowsWith(key: Probe["value"]): Phrase {
  return key === OTHER ? phrase`keys that are not singled out` : phrase`the key ${valueText(key)}`;
}

/** A join of the same two salts, such as this one in another call, gets both new definitions and stays right. */
function isRepairedToo(fix: Fix, other: JoinPrediction): boolean {
  const salt = saltOf(other);
  if (fix.id !== "repair-salt" || fix.hot || salt?.spread !== fix.spread || salt.combined) return false;
  return SIDES.every((side) => salt[side].definition && salt[side].definition.step.origin === fix.definitions[side]);
}

/** A salted DataFrame may serve a join of another action, which a new definition would break. */
export function unlessShared(result: SimulatedFix | Refusal, { joins }: RuleContext): SimulatedFix | Refusal {
  if (!isSimulated(result) || !("definitions" in result.fix)) return result;
  const { id, join, definitions } = result.fix;
  const steps = Object.values(definitions).filter((origin) => origin !== undefined);
  const other = joins.find(
    (prediction) =>
      prediction.origin !== join.origin &&
      !isRepairedToo(result.fix, prediction) &&
      SIDES.some((side) => steps.some((origin) => origin === saltOf(prediction)?.[side].definition?.step.origin)),
  );
  return other ? refusal(id, phrase`The join on ${lineOf(other.origin)} uses the same salt.`) : result;
}

/** A cross join that copies a side for a salt is not reported. The salted join may belong to another action. */
export const unlessCopiesForSalt =
  ({ origin }: JoinPrediction, report: Report): PendingReport =>
  ({ joins }) =>
    saltCrossJoins(joins).has(origin) ? undefined : report;
