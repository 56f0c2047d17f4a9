/** Tries fixes on a join, and says why one is not legal there, or gains nothing. */

import { code, hasHole, isPhrase, memoize, type Phrase, phrase } from "../base";
import type { Catalog } from "../catalog";
import { broadcastSide, finalChoice, isShuffled, largestRows, likely, newFailure } from "../detectors";
import type { JoinPrediction } from "../runtime";
import { addsHint } from "./add-hint";
import type { FixOptions, Refusal, SimulatedFix } from "./fix";
import { refusal } from "./fix";
import type { FixId, JoinFix } from "./registry";
import { DEFINITIONS, isStepFix, isStepFixId } from "./registry";
import { MAX_SALT_FACTOR } from "./salting";

function attempt(id: FixId, prediction: JoinPrediction, catalog: Catalog, options: FixOptions): SimulatedFix | Refusal {
  if (isStepFixId(id)) return refusal(id, phrase`It rewrites a ${DEFINITIONS[id].step}, and this is a join.`);
  const definition = DEFINITIONS[id];
  const result = definition.simulate(prediction, catalog, options);
  if (isPhrase(result)) return refusal(id, result);
  // A hint must not ask for a plan that fails, even where the join fails already.
  const failure = newFailure(prediction, result.after, addsHint(result.fix));
  if (failure) return refusal(id, failure);
  const unknown = definition.columnsNamed(result.fix).find(({ name }) => hasHole(name));
  return unknown
    ? refusal(id, phrase`The name of the column ${code(unknown.name)} cannot be told from the code.`)
    : result;
}

/** The catalog is no part of the key, since a prediction lives only as long as its statistics stay the same. */
const answersOn = memoize((_: JoinPrediction) => new Map<FixId, SimulatedFix | Refusal>());

/** What one fix would do to a join, whether or not that helps, or why it is not legal there. */
export function simulateFix(
  id: FixId,
  prediction: JoinPrediction,
  catalog: Catalog,
  options: FixOptions = {},
): SimulatedFix | Refusal {
  const { saltFactor, side, settings } = options;
  if (saltFactor !== undefined && !(Number.isInteger(saltFactor) && saltFactor >= 2 && saltFactor <= MAX_SALT_FACTOR))
    return refusal(id, phrase`A salt's factor is a whole number from 2 to ${MAX_SALT_FACTOR}.`);
  if (saltFactor || side || settings) return attempt(id, prediction, catalog, options);
  const answers = answersOn(prediction);
  const answer = answers.get(id) ?? attempt(id, prediction, catalog, {});
  answers.set(id, answer);
  return answer;
}

/** Says why a fix that was made for one run of a line is not legal in another. */
export function obstacleInRun(fix: JoinFix, run: JoinPrediction): Phrase | undefined {
  // A join that Spark removes under one action is still edited, and must stay right.
  return DEFINITIONS[fix.id].obstacleInRun(fix, run.status === "removed" ? { ...run, status: "planned" } : run);
}

function figuresOf(prediction: JoinPrediction): string {
  const { planned, tasksAfter } = prediction;
  const side = broadcastSide(finalChoice(prediction));
  const sizes = [tasksAfter?.count, likely(tasksAfter?.largest.bytes), side && likely(prediction[side].relationBytes)];
  return JSON.stringify([planned.choice, finalChoice(prediction), largestRows(prediction), ...sizes]);
}

/** Says why a legal fix is known to gain nothing. */
export function whyPointless({ fix, after }: SimulatedFix, before: JoinPrediction): Phrase | undefined {
  if (!after || !before.planned.choice || isStepFix(fix)) return undefined;
  switch (DEFINITIONS[fix.id].purpose) {
    case "spread": {
      if (!isShuffled(before.planned.choice)) return phrase`The join is not shuffled, so there is nothing to spread.`;
      const gainsNothing = largestRows(before) > 0 && largestRows(after) >= largestRows(before);
      return gainsNothing ? phrase`The largest task would be no smaller.` : undefined;
    }
    case "plan":
      return figuresOf(before) === figuresOf(after) ? phrase`The plan and its figures would stay the same.` : undefined;
    case "mend":
      return undefined;
  }
}
