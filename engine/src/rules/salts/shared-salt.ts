import { lineOf, phrase } from "../../base";
import { saltOf } from "../../detectors";
import { type Fix, isSimulated, type Refusal, refusal, type SimulatedFix } from "../../fixes";
import { SIDES } from "../../logical";
import type { JoinPrediction } from "../../runtime";
import type { RuleContext } from "../rule";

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
