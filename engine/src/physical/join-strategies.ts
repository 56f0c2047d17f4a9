import { type HintStrategy, type Join, type JoinType, otherSide, SIDES, type Side } from "../logical";
import { isInnerLike } from "../optimizer";
import type { DataType, Settings, Strategy } from "../spark";

export type { Strategy };

export interface Choice {
  readonly strategy: Strategy;
  readonly buildSide: Side | undefined;
}

export const isShuffled = (choice: Choice | undefined): boolean =>
  choice?.strategy === "SortMergeJoin" || choice?.strategy === "ShuffledHashJoin";

/** Whether Spark can hold that side in memory and stream the other past it. */
export function canBuild(strategy: Strategy, type: JoinType, side: Side): boolean {
  switch (strategy) {
    case "BroadcastHashJoin":
      return isInnerLike(type) || (type !== "full_outer" && side === (type === "right_outer" ? "left" : "right"));
    case "ShuffledHashJoin":
      return side === "right" || (type !== "left_semi" && type !== "left_anti" && type !== "existence");
    default:
      return strategy === "BroadcastNestedLoopJoin";
  }
}

/** A side as Spark's planner sees it, with one definite size. */
export interface Candidate {
  readonly bytes: bigint;
  readonly threshold: number;
  /** The user's hint, else the one that AQE puts there. */
  readonly hint: HintStrategy | "no_broadcast_hash" | "prefer_shuffle_hash" | undefined;
}

export type Candidates = Readonly<Record<Side, Candidate>>;

/** Which of Spark's tests decided. */
type DecidingTest = HintStrategy | "small" | "hash-map" | "null-aware" | "last-resort";

export interface Decision extends Choice {
  readonly test: DecidingTest;
}

export function holdsType(type: DataType, matches: (part: DataType) => boolean): boolean {
  if (type.kind === "array") return holdsType(type.element, matches);
  return type.kind === "struct" ? type.fields.some((field) => holdsType(field.type, matches)) : matches(type);
}

/** What the keys allow: none, a sort only (collated strings), or both sorting and hashing. */
export type KeyKind = "none" | "sortable" | "hashable";

export const isSmall = ({ bytes, threshold }: Candidate): boolean => bytes <= threshold;

/** Catalyst's `JoinSelection`: the first of its tests that holds. */
export function decide(join: Join, keys: KeyKind, sides: Candidates, settings: Settings): Decision {
  const { type } = join;
  const smaller: Side = sides.right.bytes <= sides.left.bytes ? "right" : "left";
  const preferred = isInnerLike(type) || type === "full_outer" ? smaller : type === "right_outer" ? "left" : "right";
  const hinted = (hint: HintStrategy) => (side: Side) => sides[side].hint === hint;
  const small = (side: Side): boolean => isSmall(sides[side]) && join.neverCopied !== side;

  const build = (strategy: Strategy, test: DecidingTest, qualifies: (side: Side) => boolean): Decision | undefined => {
    const nested = strategy === "BroadcastNestedLoopJoin";
    if (!nested && keys !== "hashable") return undefined;
    const legal = SIDES.filter(
      (side) => canBuild(strategy, type, side) && qualifies(side) && (join.variant !== "single" || side === "right"),
    );
    const buildSide = legal.length === 2 ? (nested ? preferred : smaller) : legal[0];
    return buildSide && { strategy, buildSide, test };
  };
  const unbuilt = (strategy: Strategy, test: DecidingTest, applies: boolean): Decision | undefined =>
    applies ? { strategy, buildSide: undefined, test } : undefined;
  const cartesian = (test: DecidingTest, wanted: boolean): Decision | undefined =>
    unbuilt("CartesianProduct", test, wanted && isInnerLike(type) && !join.neverCopied);
  const sortMerge = (test: DecidingTest, wanted: boolean): Decision | undefined =>
    unbuilt("SortMergeJoin", test, wanted && join.variant !== "single");
  const nestedLoop = (side: Side): Decision => ({
    strategy: "BroadcastNestedLoopJoin",
    buildSide: join.variant === "single" ? "right" : join.neverCopied ? otherSide(join.neverCopied) : side,
    test: "last-resort",
  });
  const fitsHashMap = (side: Side): boolean =>
    sides[side].hint === "prefer_shuffle_hash" ||
    (!settings.get("spark.sql.join.preferSortMergeJoin") &&
      sides[side].bytes <
        Number(settings.get("spark.sql.autoBroadcastJoinThreshold")) * settings.get("spark.sql.shuffle.partitions") &&
      sides[side].bytes * BigInt(settings.get("spark.sql.shuffledHashJoinFactor")) <= sides[otherSide(side)].bytes);

  if (join.variant === "null-aware") return { strategy: "BroadcastHashJoin", buildSide: "right", test: "null-aware" };
  if (keys === "none") {
    return (
      build("BroadcastNestedLoopJoin", "broadcast", hinted("broadcast")) ??
      cartesian("shuffle_replicate_nl", SIDES.some(hinted("shuffle_replicate_nl"))) ??
      build("BroadcastNestedLoopJoin", "small", small) ??
      cartesian("last-resort", true) ??
      nestedLoop(preferred)
    );
  }
  return (
    build("BroadcastHashJoin", "broadcast", hinted("broadcast")) ??
    sortMerge("merge", SIDES.some(hinted("merge"))) ??
    build("ShuffledHashJoin", "shuffle_hash", hinted("shuffle_hash")) ??
    cartesian("shuffle_replicate_nl", SIDES.some(hinted("shuffle_replicate_nl"))) ??
    build("BroadcastHashJoin", "small", (side) => small(side) && sides[side].hint !== "no_broadcast_hash") ??
    build("ShuffledHashJoin", "hash-map", fitsHashMap) ??
    sortMerge("last-resort", true) ??
    nestedLoop(smaller)
  );
}
