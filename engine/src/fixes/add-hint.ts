import { code, formatBytes, isPhrase, type Origin, type Phrase, phrase } from "../base";
import { isLowerBound } from "../cardinality";
import type { Catalog } from "../catalog";
import { broadcastExcess, canBroadcast, finalChoice, fitsEasily, largerSide, likely, notInOf } from "../detectors";
import type { Join } from "../logical";
import { type HintStrategy, operatorsOf, otherSide, type Plan, SIDES, type Side, subqueriesOf } from "../logical";
import { canBuild } from "../physical";
import type { JoinPrediction } from "../runtime";
import type { FixDefinition, FixOptions, SimulatedFix } from "./fix";
import { isSameJoin, typeName, writtenJoin } from "./legality";
import { outcomeOf } from "./outcome";
import type { Fix } from "./registry";
import { predictIn, withPlan } from "./simulation";

type HintFix = "broadcast" | "shuffle-hash" | "merge-hint";

export interface AddHint<Id extends HintFix = HintFix> {
  readonly id: Id;
  readonly join: Join;
  readonly side: Side;
  readonly strategy: HintStrategy;
  /** The hints that would stand in its way. */
  readonly replaces: readonly Origin[];
}

export const addsHint = (fix: Fix): fix is Fix & AddHint => Object.hasOwn(STRATEGIES, fix.id);

const STRATEGIES: Readonly<Record<HintFix, HintStrategy>> = {
  broadcast: "broadcast",
  "shuffle-hash": "shuffle_hash",
  "merge-hint": "merge",
};

/** Why Spark would not follow this hint on this side. */
export function hintObstacle(id: HintFix, prediction: JoinPrediction, side: Side): Phrase | undefined {
  const { settings, keys, type, join } = prediction;
  if (settings.get("spark.sql.optimizer.disableHints"))
    return phrase`${code("spark.sql.optimizer.disableHints")} is on.`;
  if (join.written?.form === "merge")
    return phrase`A ${code("MERGE")} has no place for a hint, other than inside a subquery for its source.`;
  if (keys.left.length === 0 && !keys.uncertain) {
    return id === "broadcast"
      ? undefined
      : phrase`The join has no equality between its sides, so the hint would do nothing.`;
  }
  if (id === "merge-hint") return undefined;
  const legal = id === "broadcast" ? canBroadcast(prediction, side) : canBuild("ShuffledHashJoin", type, side);
  if (legal) return undefined;
  const verb = id === "broadcast" ? "broadcast" : "build a hash table from";
  return phrase`Spark cannot ${verb} ${type === "full_outer" ? "either side" : `the ${side} side`} of a ${typeName(type)} join.`;
}

/** Picks the smaller side if Spark can build it, and otherwise the other. With no sizes, the right counts as smaller. */
function sideToHint(id: HintFix, prediction: JoinPrediction): Side {
  const sized = SIDES.every(
    (side) => prediction[side].rowBytes.known || prediction[side].plannerBytes.likely !== undefined,
  );
  const smaller = sized ? otherSide(largerSide(prediction)) : "right";
  return hintObstacle(id, prediction, smaller) && !hintObstacle(id, prediction, otherSide(smaller))
    ? otherSide(smaller)
    : smaller;
}

function titleOf(id: HintFix, label: string): Phrase {
  if (id === "broadcast") return phrase`Broadcast ${code(label)}`;
  return id === "shuffle-hash"
    ? phrase`Hash ${code(label)} in place of sorting both sides`
    : phrase`Ask for a sort-merge join`;
}

function caveatOf(id: HintFix, prediction: JoinPrediction, side: Side): Phrase | undefined {
  const { label, relationBytes, isMeasured } = prediction[side];
  const bytes = likely(relationBytes);
  if (id === "shuffle-hash")
    return phrase`A hash table cannot spill: the job fails if a partition of ${code(label)} outgrows a task's memory.`;
  if (id !== "broadcast") return undefined;
  if (bytes === undefined || (isLowerBound(relationBytes) && !broadcastExcess(prediction, side)))
    return phrase`The size of ${code(label)} is not known, and Spark follows the hint at any size.`;
  if (broadcastExcess(prediction, side))
    return phrase`At about ${formatBytes(bytes)}, ${code(label)} is too large to broadcast safely.`;
  return isMeasured
    ? phrase`The size of ${code(label)} is that of one run, and Spark follows the hint at any size.`
    : undefined;
}

/** The `IN` or `EXISTS` subquery that is the join's right side. Spark follows a hint inside it, but not for `NOT IN`. */
function subqueryOf(prediction: JoinPrediction): Plan | undefined {
  if (prediction.written || prediction.status === "removed" || notInOf(prediction)) return undefined;
  return operatorsOf(prediction.root.plan)
    .flatMap(subqueriesOf)
    .find(({ origin, form }) => origin === prediction.origin && form !== "scalar")?.plan;
}

function addHint<Id extends HintFix>(
  id: Id,
  prediction: JoinPrediction,
  catalog: Catalog,
  options: FixOptions,
): SimulatedFix<AddHint<Id>> | Phrase {
  const subquery = subqueryOf(prediction);
  const join = subquery ? prediction.join : writtenJoin(prediction);
  if (isPhrase(join)) return join;
  const strategy = STRATEGIES[id];
  const side = subquery ? "right" : (options.side ?? sideToHint(id, prediction));
  const obstacle = hintObstacle(id, prediction, side);
  if (obstacle) return obstacle;
  const hints = prediction.join.hints ?? {};
  const present = SIDES.find(
    (hinted) => hints[hinted]?.strategy === strategy && (hinted === side || id === "merge-hint"),
  );
  if (present) return phrase`The join has that hint already.`;

  const replaces: Origin[] = [...new Set(SIDES.flatMap((hinted) => hints[hinted]?.origin ?? []))];
  const hinted = (child: Plan): Plan => ({ kind: "hint", child, strategy, origin: join.origin });
  const root = withPlan(prediction.root, (plan, original): Plan => {
    if (plan.kind === "hint" && replaces.includes(plan.origin)) return plan.child;
    if (subquery) return original === subquery ? hinted(plan) : plan;
    return original === join && plan.kind === "join" ? { ...plan, [side]: hinted(plan[side]) } : plan;
  });
  const after = predictIn(root, prediction, catalog);
  return {
    fix: { id, join, side, strategy, replaces },
    title: titleOf(id, prediction[side].label),
    outcome: outcomeOf(prediction, after),
    caveat: caveatOf(id, prediction, side),
    keeps: "rows",
    after,
  };
}

function sizeObstacle({ id, side }: AddHint, run: JoinPrediction): Phrase | undefined {
  if (id === "shuffle-hash" && run.memory?.build[side].fits === false)
    return phrase`In one of them a partition of ${code(run[side].label)} would not fit in a hash table.`;
  if (id !== "broadcast" || !broadcastExcess(run, side)) return undefined;
  return phrase`In one of them ${code(run[side].label)} is too large to broadcast.`;
}

function obstacleInRun(fix: AddHint, run: JoinPrediction): Phrase | undefined {
  // A hint is harmless on any type of join.
  if (run.written?.written?.typeUnknown) return sizeObstacle(fix, run);
  const join = subqueryOf(run) ? run.join : writtenJoin(run);
  if (isPhrase(join)) return join;
  return (isSameJoin(join, fix.join) ? undefined : sizeObstacle(fix, run)) ?? hintObstacle(fix.id, run, fix.side);
}

const HINT = {
  purpose: "plan",
  dependsOnSchemas: false,
  changesReads: false,
  obstacleInRun,
  columnsNamed: () => [],
} as const;

export const broadcast: FixDefinition<AddHint<"broadcast">> = {
  ...HINT,
  action: "broadcast a side",
  simulate: (...args) => addHint("broadcast", ...args),
  whyFutile(prediction) {
    const side = sideToHint("broadcast", prediction);
    if (fitsEasily(prediction, side)) return undefined;
    const { label, relationBytes, failedBroadcast } = prediction[side];
    if (failedBroadcast) return phrase`A broadcast of ${code(label)} has failed in the run.`;
    const size =
      relationBytes.known && !isLowerBound(relationBytes)
        ? phrase`At about ${formatBytes(relationBytes.likely)},`
        : phrase`With no known size,`;
    return (
      hintObstacle("broadcast", prediction, side) ?? phrase`${size} ${code(label)} would not fit easily in a broadcast.`
    );
  },
  comment: ({ side }, names) =>
    `Broadcast ${names.side(side)}, so that the join does not shuffle ${names.side(otherSide(side))}.`,
};

export const shuffleHash: FixDefinition<AddHint<"shuffle-hash">> = {
  ...HINT,
  action: "use a shuffled hash join",
  simulate: (...args) => addHint("shuffle-hash", ...args),
  comment: ({ side }, names) => `Hash each partition of ${names.side(side)}, so that the join sorts neither side.`,
};

export const mergeHint: FixDefinition<AddHint<"merge-hint">> = {
  ...HINT,
  action: "use a sort-merge join",
  simulate: (...args) => addHint("merge-hint", ...args),
  whyFutile: (prediction) =>
    finalChoice(prediction)?.strategy === "SortMergeJoin" ? phrase`It is a sort-merge join already.` : undefined,
  comment: ({ side }, names) => `Sort and merge, so that ${names.side(side)} need not fit in memory.`,
};
