import { lineOf, phrase } from "@joinlens/engine/base";
import { formOfItems, itemsOf, someItem } from "../values/collections";
import type { Evaluation } from "../values/evaluation";
import { MAX_LOOP_CALLS, MAX_LOOP_JOINS, MAX_LOOP_ROUNDS, MAX_LOOP_STEPS } from "../values/limits";
import { originAt, type Place } from "../values/place";
import type { Value } from "../values/value";
import { type Exit, exploreAll } from "./branches";

/** Gives the limit that a loop has reached, if any. Call it once a round. */
export function loopLimiter(evaluation: Evaluation): () => string | undefined {
  const { sites, joins, steps } = evaluation;
  let rounds = 0;
  return () => {
    if (++rounds > MAX_LOOP_ROUNDS) return `loop past the limit of ${MAX_LOOP_ROUNDS} rounds`;
    if (evaluation.joins - joins >= MAX_LOOP_JOINS) return `loop past the limit of ${MAX_LOOP_JOINS} joins`;
    if (evaluation.sites - sites >= MAX_LOOP_CALLS) return `loop past the limit of ${MAX_LOOP_CALLS} Spark calls`;
    // A loop that only makes test data would otherwise use up the whole file's steps.
    if (evaluation.steps - steps >= MAX_LOOP_STEPS && evaluation.joins === joins)
      return `loop past the limit of ${MAX_LOOP_STEPS} steps`;
    return evaluation.exhausted ? "loop past the file's limit of steps" : undefined;
  };
}

/** One round that stands for any number of them. What it changes becomes unknown. */
export function summaryRound({ at, node }: Place, label: string, round: () => Exit): void {
  const { undoLog } = at.evaluation;
  const { conditionalSince } = undoLog;
  const toItsEnd = (): Exit => {
    const exit = round();
    return exit === "break" || exit === "continue" ? undefined : exit;
  };
  exploreAll({ at, node, blind: label }, [toItsEnd, () => undefined]);
  undoLog.conditionalSince = conditionalSince;
}

/** A DataFrame of a list that may not hold just these. */
function doubted(item: Value, place: Place): Value {
  if (item.kind !== "frame" || item.guess) return item;
  return {
    ...item,
    guess: phrase`The loop on ${lineOf(originAt(place))} runs once for each DataFrame that the code shows`,
  };
}

export interface Looped {
  readonly exit: Exit;
  /** Every round was run, and no other. */
  readonly exact: boolean;
  readonly rounds: number;
}

/** Unrolls a loop over what is known of `source`, and runs one more round for what is not. */
export function iterate(place: Place, source: Value | undefined, label: string, round: (item: Value) => Exit): Looped {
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
    exit = round(open ? doubted(item, place) : item);
    if (exit === "continue") exit = undefined;
    if (exit) break;
  }
  const exact = !open && !limit;
  // A list that was filled in a loop of unknown length already has an item that stands for the rest.
  const isCovered = open && items.some(({ kind }) => kind === "frame" || kind === "column");
  if (!exact && !exit && (limit || !isCovered)) {
    summaryRound(place, limit ?? "loop", () => round(form ?? someItem(source, label)));
    rounds++;
  }
  undoLog.conditionalSince = conditionalSince;
  return { exit, exact, rounds };
}
