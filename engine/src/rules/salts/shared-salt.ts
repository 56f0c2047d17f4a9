import { lineOf, phrase } from "../../base";
import { type Cure, isCure, type Refusal, type Remedy, refuse, saltOf } from "../../fixes";
import { SIDES } from "../../logical";
import type { JoinPrediction } from "../../runtime";
import type { RuleContext } from "../rule";

/** A join of the same two salts, such as this one in another call, gets both new definitions and stays right. */
function isRepairedToo(remedy: Remedy, other: JoinPrediction): boolean {
  const salt = saltOf(other);
  if (remedy.fix !== "repair-salt" || remedy.hot || salt?.spread !== remedy.spread || salt.combined) return false;
  return SIDES.every((side) => salt[side].definition && salt[side].definition.step.origin === remedy.definitions[side]);
}

/** A salted DataFrame may serve a join of another action, which a new definition would break. */
export function unlessShared(result: Cure | Refusal, { joins }: RuleContext): Cure | Refusal {
  if (!isCure(result) || !("definitions" in result.remedy)) return result;
  const { fix, join, definitions } = result.remedy;
  const steps = Object.values(definitions).filter((origin) => origin !== undefined);
  const other = joins.find(
    (prediction) =>
      prediction.origin !== join.origin &&
      !isRepairedToo(result.remedy, prediction) &&
      SIDES.some((side) => steps.some((origin) => origin === saltOf(prediction)?.[side].definition?.step.origin)),
  );
  return other ? refuse(fix, phrase`The join on ${lineOf(other.origin)} uses the same salt.`) : result;
}
