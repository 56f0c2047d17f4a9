import { formOfItems, itemsOf, someItem } from "../values/collections";
import type { Evaluation } from "../values/evaluation";
import { filledList } from "../values/job-values";
import { MAX_LOOP_ROUNDS, MAX_LOOP_STEPS } from "../values/limits";
import type { Place } from "../values/place";
import { isSymbolic, isTracked, type Value } from "../values/value";
import { type Exit, exploreAll } from "./branches";

/** Returns a function that gives the limit that a loop has reached, if any. Call it once a round. */
export function loopLimiter(evaluation: Evaluation): () => string | undefined {
  const { steps } = evaluation;
  const budgets = evaluation.budgets.map((budget) => budget.startLoop());
  let rounds = 0;
  return () => {
    if (++rounds > MAX_LOOP_ROUNDS) return `loop past the limit of ${MAX_LOOP_ROUNDS} rounds`;
    for (const budget of budgets) {
      const limit = budget.limitReached();
      if (limit) return `loop past the limit of ${limit}`;
    }
    // A loop that only makes test data would otherwise use up the whole file's steps.
    if (evaluation.steps - steps >= MAX_LOOP_STEPS && !budgets.some((budget) => budget.isProductive()))
      return `loop past the limit of ${MAX_LOOP_STEPS} steps`;
    return evaluation.exhausted ? "loop past the file's limit of steps" : undefined;
  };
}

export function inLoop(evaluation: Evaluation, round: () => Exit): Exit {
  evaluation.loopDepth++;
  const exit = round();
  evaluation.loopDepth--;
  return exit;
}

/** Runs one round that stands for any number of them, and merges it with running none. */
export function summaryRound({ at, node }: Place, label: string, round: () => Exit): void {
  const { undoLog } = at.evaluation;
  const { conditionalSince } = undoLog;
  const toItsEnd = (): Exit => {
    const exit = inLoop(at.evaluation, round);
    return exit === "break" || exit === "continue" ? undefined : exit;
  };
  exploreAll({ at, node, summary: label }, [toItsEnd, () => undefined]);
  undoLog.conditionalSince = conditionalSince;
}

interface Looped {
  readonly exit: Exit;
  /** Every round was run, and no other. */
  readonly exact: boolean;
  readonly rounds: number;
}

/** Unrolls a loop over what is known of `source`, and runs one more round for what is not. */
export function iterate(place: Place, written: Value | undefined, label: string, round: (item: Value) => Exit): Looped {
  const source = written && filledList(written);
  const { undoLog } = place.at.evaluation;
  const { conditionalSince } = undoLog;
  const { items, open } = itemsOf(source);
  const limitReached = loopLimiter(place.at.evaluation);
  let limit: string | undefined;
  let exit: Exit;
  let rounds = 0;
  if (open) undoLog.enterConditional();
  const form = formOfItems({ items, open });
  for (const item of form ? [] : [...items]) {
    limit = limitReached();
    if (limit) break;
    rounds++;
    const value = open && item.kind === "native" ? (item.inOpenLoop?.(place) ?? item) : item;
    exit = inLoop(place.at.evaluation, () => round(value));
    if (exit === "continue") exit = undefined;
    if (exit) break;
  }
  const exact = !open && !limit;
  // A list that was filled in a loop of unknown length already has an item that stands for the rest.
  const isCovered = open && items.some((item) => isTracked(item) || isSymbolic(item));
  if (!exact && !exit && (limit || !isCovered)) {
    summaryRound(place, limit ?? "loop", () => round(form ?? someItem(source, label)));
    rounds++;
  }
  undoLog.conditionalSince = conditionalSince;
  return { exit, exact, rounds };
}
