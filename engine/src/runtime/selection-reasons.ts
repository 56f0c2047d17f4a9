import { HINT_NAMES } from "../analyzer";
import { code, formatBytes, lineOf, type Phrase, type PhrasePart, phrase } from "../base";
import { type HintStrategy, type Join, type JoinType, SIDES, type Side } from "../logical";
import type { PlannerBytes } from "../optimizer";
import type { Selection, Strategy } from "./prediction";
import { type Candidates, canBuild, type Decision, isSmall, type KeyKind } from "./selection-order";

export interface Grounds {
  readonly join: Join;
  readonly keys: KeyKind;
  readonly sides: Candidates;
  readonly sizes: Readonly<Record<Side, { readonly bytes: PlannerBytes; readonly measured?: boolean }>>;
}

const hintName = (strategy: HintStrategy): PhrasePart => code(HINT_NAMES[strategy][0] ?? strategy);

const aJoin = (type: JoinType): string => `${/^[ie]/.test(type) ? "an" : "a"} ${type.replace("_", " ")} join`;

function sizeText({ sizes }: Grounds, side: Side): Phrase {
  const { bytes, measured } = sizes[side];
  const amount = bytes.likely === undefined ? `at least ${formatBytes(bytes.low)}` : formatBytes(bytes.likely);
  if (bytes.likely === undefined && bytes.high !== undefined && bytes.high <= 2 ** 33)
    return phrase`Spark estimates the ${side} side at ${formatBytes(bytes.low)} to ${formatBytes(bytes.high)}`;
  return measured
    ? phrase`The ${side} side turns out to be ${amount}`
    : phrase`Spark estimates the ${side} side at ${amount}`;
}

const thresholdText = ({ sides }: Grounds, side: Side): string =>
  `the ${formatBytes(sides[side].threshold)} broadcast threshold`;

function noSize(side: Side, { cause, table, origin }: NonNullable<PlannerBytes["sizeless"]>): Phrase {
  const source =
    cause === "python-data"
      ? phrase`the DataFrame made from Python data on ${lineOf(origin)}`
      : phrase`${code(table ?? "")}${cause === "jdbc" ? ", a JDBC table" : phrase` until ${code("ANALYZE TABLE")} is run`}`;
  return phrase`Spark takes the ${side} side to be huge: it has no size for ${source}`;
}

function whyNotBroadcast(grounds: Grounds): Phrase[] {
  const { join, keys, sides, sizes } = grounds;
  if (keys === "sortable") return [phrase`Keys with a collation cannot be hashed`];
  if (keys !== "none" && join.type === "full_outer") return [phrase`A full outer join cannot broadcast either side`];
  if (SIDES.every((side) => sides[side].threshold < 0))
    return [phrase`Automatic broadcasts are off: ${code("autoBroadcastJoinThreshold")} is ${sides.left.threshold}`];
  return SIDES.flatMap((side): Phrase[] => {
    const { bytes } = sizes[side];
    const small = isSmall(sides[side]);
    if (join.neverCopied === side) return [phrase`The target of this ${code("MERGE")} is never broadcast`];
    if (keys !== "none" && !canBuild("BroadcastHashJoin", join.type, side))
      return small && bytes.likely !== undefined
        ? [phrase`The ${side} side is small, but ${aJoin(join.type)} cannot broadcast it`]
        : [];
    if (small && sides[side].hint === "no_broadcast_hash")
      return [phrase`The ${side} side is small, but AQE does not broadcast when most partitions are empty`];
    if (small) return [];
    return [
      bytes.sizeless
        ? noSize(side, bytes.sizeless)
        : phrase`${sizeText(grounds, side)}, over ${thresholdText(grounds, side)}`,
    ];
  });
}

function lastResort({ join, keys }: Grounds, { strategy, buildSide }: Decision): Phrase[] {
  if (strategy !== "BroadcastNestedLoopJoin") return [];
  if (keys !== "none") return [phrase`A scalar subquery with no aggregate cannot use a sort-merge join`];
  return [
    phrase`Spark has no other way to run ${aJoin(join.type)} without keys, so it broadcasts the ${buildSide ?? ""} side however large`,
  ];
}

function decisive(grounds: Grounds, decision: Decision): Phrase[] {
  const { step, buildSide } = decision;
  const side = buildSide ?? SIDES.find((one) => grounds.sides[one].hint === step) ?? "right";
  const written = grounds.join.hints?.[side];
  const fromAqe = phrase`Every partition of the ${side} side is small enough for AQE to build a hash table from it`;
  switch (step) {
    case "null-aware":
      return [phrase`${code("NOT IN")} must see every NULL of its subquery, so Spark broadcasts that at any size`];
    case "small":
      return [phrase`${sizeText(grounds, side)}, within ${thresholdText(grounds, side)}`];
    case "hash-map":
      if (grounds.sides[side].hint === "prefer_shuffle_hash") return [fromAqe];
      return [
        ...whyNotBroadcast(grounds),
        phrase`${code("preferSortMergeJoin")} is off, and the ${side} side is much the smaller and fits a hash table in each partition`,
      ];
    case "last-resort":
      return [...whyNotBroadcast(grounds), ...lastResort(grounds, decision)];
    default:
      return [
        written ? phrase`The ${hintName(step)} hint on ${lineOf(written.origin)} marks the ${side} side` : fromAqe,
      ];
  }
}

export function reasonsFor(grounds: Grounds, decision: Decision): Phrase[] {
  if (grounds.keys !== "none") return decisive(grounds, decision);
  const cause = grounds.join.condition
    ? "The condition has no equality between the two sides"
    : "The join has no condition";
  return [phrase`${cause}, so every pair of rows is compared`, ...decisive(grounds, decision)];
}

type Ignored = Selection["ignoredHints"][number];

const BUILT_BY: Partial<Record<HintStrategy, Strategy>> = {
  broadcast: "BroadcastHashJoin",
  shuffle_hash: "ShuffledHashJoin",
};

/** Why the join can never follow a hint, whatever the sizes. */
function obstacle(
  { join, keys }: Grounds,
  side: Side,
  strategy: HintStrategy,
): Pick<Ignored, "cause" | "reason"> | undefined {
  const illegal = (reason: Phrase) => ({ cause: "illegal-side", reason }) as const;
  if (join.variant === "null-aware") {
    const followed = strategy === "broadcast" && side === "right";
    return followed ? undefined : illegal(phrase`${code("NOT IN")} always broadcasts its subquery`);
  }
  if (strategy === "shuffle_replicate_nl") {
    const legal = join.type === "inner" || join.type === "cross";
    return legal ? undefined : illegal(phrase`${aJoin(join.type)} cannot run as a cartesian product`);
  }
  if (keys === "none")
    return strategy === "broadcast"
      ? undefined
      : { cause: "no-keys", reason: phrase`the join has no equality between its sides` };
  const built = BUILT_BY[strategy];
  if (!built)
    return join.variant === "single" ? illegal(phrase`this scalar subquery cannot use a sort-merge join`) : undefined;
  if (keys === "sortable") return illegal(phrase`keys with a collation cannot be hashed`);
  if (canBuild(built, join.type, side)) return undefined;
  if (join.type === "full_outer") return illegal(phrase`a full outer join cannot broadcast either side`);
  return illegal(
    phrase`${aJoin(join.type)} cannot ${strategy === "broadcast" ? "broadcast" : "build"} its ${side} side`,
  );
}

/** `decision` is absent where the strategy is not known. Hints that ask for the same strategy do not compete. */
export function ignoredHints(grounds: Grounds, decision: Decision | undefined): Ignored[] {
  const { hints } = grounds.join;
  return SIDES.flatMap((side): Ignored | [] => {
    const hint = hints?.[side];
    if (!hint) return [];
    const impossible = obstacle(grounds, side, hint.strategy);
    if (impossible) return { hint: hint.origin, side, ...impossible };
    const winner = SIDES.map((one) => hints?.[one]).find((other) => other && other.strategy === decision?.step);
    if (!winner || winner.strategy === hint.strategy) return [];
    const reason = phrase`the ${hintName(winner.strategy)} hint on ${lineOf(winner.origin)} comes first`;
    return { hint: hint.origin, side, cause: "outranked", reason };
  });
}
