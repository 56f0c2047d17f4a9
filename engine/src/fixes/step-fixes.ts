/** Tries a fix on a step, and holds it against the other runs of that step's line. */

import { isPhrase, memoize, type Phrase, phrase } from "../base";
import type { Catalog } from "../catalog";
import { operatorsOf, operatorsOfAction, type Plan, type Program, type Root } from "../logical";
import type { StepPrediction } from "../runtime";
import { type Refusal, refusal, type SimulatedFix, type StepRun } from "./fix";
import { effectOn } from "./outcome";
import { otherInputsOf } from "./recomputation";
import { DEFINITIONS, type FixId, isStepFixId, type StepFix } from "./registry";

/** The steps of a root that a fix may rewrite. */
export const stepRunsOf = memoize((root: Root): readonly StepRun[] =>
  operatorsOfAction(root.plan).flatMap((operator) =>
    operator.kind === "window" || operator.kind === "repartition" ? { origin: operator.origin, root, operator } : [],
  ),
);

const inStream = ({ operator }: StepRun): Phrase | undefined =>
  operatorsOf(operator).some((plan) => plan.kind === "scan" && plan.streaming)
    ? phrase`The step reads a stream, which has no adaptive execution and cannot be read twice.`
    : undefined;

function attempt(id: FixId, step: StepPrediction, catalog: Catalog): SimulatedFix | Refusal {
  if (!isStepFixId(id)) return refusal(id, phrase`It rewrites a join, and there is none here.`);
  const definition = DEFINITIONS[id];
  const run = stepRunsOf(step.action.root).find(({ origin }) => origin === step.origin);
  if (!run || step.kind !== definition.step)
    return refusal(id, phrase`It rewrites a ${definition.step}, and there is none here.`);
  const rewrite = inStream(run) ?? definition.simulate(run, catalog);
  if (isPhrase(rewrite)) return refusal(id, rewrite);
  return { ...rewrite, outcome: effectOn(step.action, rewrite.action, step.origin), keeps: "rows", after: undefined };
}

/** The catalog is no part of the key, since a prediction lives only as long as its statistics stay the same. */
const answersOn = memoize((_: StepPrediction) => new Map<FixId, SimulatedFix | Refusal>());

/** What one fix would do to a step's action, whether or not that helps, or why it is not legal there. */
export function simulateStepFix(id: FixId, step: StepPrediction, catalog: Catalog): SimulatedFix | Refusal {
  const answers = answersOn(step);
  const answer = answers.get(id) ?? attempt(id, step, catalog);
  answers.set(id, answer);
  return answer;
}

/** Says why code that the plans do not show may read a step's result. */
function unseenReader({ origin }: StepRun, { escaped, branchings }: Program): Phrase | undefined {
  const holdsStep = (plan: Plan): boolean => operatorsOf(plan).some((operator) => operator.origin === origin);
  if (escaped.some(holdsStep))
    return phrase`Its result is read by partition, or passed to code that cannot be followed. The partitions would change.`;
  return branchings.some(({ taken, others }) => others.some(holdsStep) && !holdsStep(taken))
    ? phrase`It stands in a later branch of the code, and what reads its result is followed only from the first.`
    : undefined;
}

/** The fix as it stands in one run of its line, or why it is not legal there. */
export function stepFixInRun(fix: StepFix, run: StepRun, program: Program, catalog: Catalog): StepFix | Phrase {
  const definition = DEFINITIONS[fix.id];
  const obstacle =
    inStream(run) ??
    unseenReader(run, program) ??
    otherInputsOf(run.operator.child, program)
      .map((input) => definition.obstacleInInput(fix, input))
      .find(Boolean);
  return obstacle ?? (definition.inRun(fix, run, catalog) as StepFix | Phrase);
}
