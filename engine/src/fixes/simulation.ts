import { formatBytes, formatCount, formatRows, lineOf, memoize, type Phrase, phrase } from "../base";
import type { Catalog } from "../catalog";
import {
  broadcastExcess,
  broadcastSide,
  isShuffled,
  largestRows,
  likely,
  straggler,
  strategyName,
  unfitBuild,
} from "../detectors";
import type { Plan, Root } from "../logical";
import { transformUpWithSubqueries } from "../logical";
import { type JoinPrediction, simulate } from "../runtime";

export const withPlan = (root: Root, change: (plan: Plan, original: Plan) => Plan): Root => ({
  ...root,
  plan: transformUpWithSubqueries(root.plan, change),
});

/** Finds the same join among others. Where it is planned several times, the one with the largest task counts. */
function sameJoin(joins: readonly JoinPrediction[], before: JoinPrediction): JoinPrediction | undefined {
  const { written } = before.join;
  const same = joins.filter((after) => (written ? after.join.written === written : after.origin === before.origin));
  return same.sort((a, b) => largestRows(b) - largestRows(a))[0];
}

/** A rewritten root is simulated once, however many questions are asked of it. */
const simulatorOf = memoize((root: Root) => memoize((catalog: Catalog) => simulate(root, catalog).joins));
const joinsOf = (root: Root, catalog: Catalog): readonly JoinPrediction[] => simulatorOf(root)(catalog);

/** Simulates a changed root, and finds the same join in it. */
export const predictIn = (root: Root, before: JoinPrediction, catalog: Catalog): JoinPrediction | undefined =>
  sameJoin(joinsOf(root, catalog), before);

/** Simulates the root with `replacement` where the join stands. `beside` are all the joins at its place. */
export function predictAll(
  before: JoinPrediction,
  replacement: Plan,
  catalog: Catalog,
): { after: JoinPrediction | undefined; beside: JoinPrediction[] } {
  const root = withPlan(before.root, (plan, original) => (original === before.written ? replacement : plan));
  const beside = joinsOf(root, catalog).filter(({ origin }) => origin === before.origin);
  return { after: sameJoin(beside, before), beside };
}

export const predictWith = (before: JoinPrediction, replacement: Plan, catalog: Catalog): JoinPrediction | undefined =>
  predictAll(before, replacement, catalog).after;

/** What a change brings: the new strategy, if it is one, and the largest task before and after. */
export function outcomeOf(before: JoinPrediction, after: JoinPrediction | undefined): Phrase {
  if (!after) return phrase`its effect cannot be predicted`;
  const [was, is] = [largestRows(before), largestRows(after)];
  const side = broadcastSide(after.planned.choice);
  const memory = side && likely(after[side].relationBytes);
  const parts = [
    side && isShuffled(before.planned.choice) && "no shuffle",
    !side && strategyName(after) !== strategyName(before) && strategyName(after),
    memory && `about ${formatBytes(memory)} broadcast`,
    was && is && formatCount(was) !== formatCount(is) && `largest task ${formatCount(was)} → ${formatRows(is)}`,
    is && (!was || formatCount(was) === formatCount(is)) && `largest task ${formatRows(is)}`,
  ].filter(Boolean);
  return [parts.length > 0 ? parts.join(", ") : "its effect waits on statistics"];
}

export const MUCH_LARGER = 2;

/**
 * A fix can make another join of the action straggle. A broadcast, for one, removes the shuffle that let AQE split the
 * join beneath it. That counts only where the action's largest task grows, and the fixed join would not have failed.
 */
export function harmToOthers(before: JoinPrediction, after: JoinPrediction, catalog: Catalog): Phrase | undefined {
  if (broadcastExcess(before) || unfitBuild(before)) return undefined;
  const stragglers = joinsOf(after.root, catalog).filter((other) => other.origin !== before.origin && straggler(other));
  if (stragglers.length === 0) return undefined;
  const largest = Math.max(...joinsOf(before.root, catalog).map(largestRows));
  const harmed = stragglers.find((other) => largestRows(other) > MUCH_LARGER * largest);
  return (
    harmed &&
    phrase`It would give one task of the join on ${lineOf(harmed.origin)} ${formatRows(largestRows(harmed))}. Cure that join's skew first.`
  );
}
