import { HINT_NAMES } from "../analyzer";
import {
  type Assumption,
  assumed,
  code,
  concatMap,
  formatBytes,
  lineOf,
  type Missing,
  type Origin,
  type Phrase,
  type PhrasePart,
  phrase,
} from "../base";
import { type HintStrategy, type Join, type JoinType, otherSide, SIDES, type Side, sideName } from "../logical";
import { equiKeys, MAX_PLANNER_BYTES, type PlannerBytes } from "../optimizer";
import type { DataType, SettingKey, Settings } from "../spark";
import {
  type Candidate,
  type Candidates,
  type Choice,
  canBuild,
  type Decision,
  decide,
  holdsType,
  isSmall,
  type KeyKind,
  type Strategy,
} from "./join-strategies";

/** What the planner picks before the run. */
export interface Selection {
  /** There is none where it depends on something in `missing`. */
  readonly choice: Choice | undefined;
  readonly cause: "hint" | "size" | "null-aware" | "default" | "unknown";
  readonly reasons: readonly Phrase[];
  /** The hints that reached the join and that it does not follow. */
  readonly ignoredHints: readonly {
    readonly hint: Origin;
    readonly side: Side;
    readonly cause: "illegal-side" | "outranked" | "no-keys";
    readonly reason: Phrase;
  }[];
  readonly missing: readonly Missing[];
  readonly assumptions: readonly Assumption[];
}

/** What the planner knows of a side. The flags are AQE's, once that side's shuffle has run. */
export interface SideSize {
  readonly bytes: PlannerBytes;
  /** `bytes` are the shuffled rows' own, so AQE's threshold applies. */
  readonly measured?: boolean;
  /** Too few partitions hold rows for a broadcast to pay. */
  readonly mostlyEmpty?: boolean;
  /** Every partition is small enough to become a hash table. */
  readonly smallPartitions?: boolean;
}

type SideSizes = Readonly<Record<Side, SideSize>>;

/** A likely size is trusted only if the choice stands when that size is off by this factor. */
const MARGIN = 2n;

function plausible({ low, likely, high = MAX_PLANNER_BYTES }: PlannerBytes): bigint[] {
  if (low === high) return [low];
  if (likely === undefined) return [high, low];
  return [likely, likely / MARGIN > low ? likely / MARGIN : low, likely * MARGIN < high ? likely * MARGIN : high];
}

function adaptiveHint({ mostlyEmpty, smallPartitions }: SideSize): Candidate["hint"] {
  if (mostlyEmpty) return smallPartitions ? "shuffle_hash" : "no_broadcast_hash";
  return smallPartitions ? "prefer_shuffle_hash" : undefined;
}

/** Each pair of sizes that the sides may have, the likeliest first. */
function scenarios(join: Join, sizes: SideSizes, settings: Settings): Candidates[] {
  const [lefts = [], rights = []] = SIDES.map((side) => {
    const adaptive = sizes[side].measured ? settings.get("spark.sql.adaptive.autoBroadcastJoinThreshold") : undefined;
    const threshold = Number(adaptive ?? settings.get("spark.sql.autoBroadcastJoinThreshold"));
    const hint = join.hints?.[side]?.strategy ?? adaptiveHint(sizes[side]);
    return plausible(sizes[side].bytes).map((bytes): Candidate => ({ bytes, threshold, hint }));
  });
  return concatMap(lefts, (left) => rights.map((right) => ({ left, right })));
}

const isCollated = (type: DataType): boolean =>
  type.kind === "string" && type.collation !== undefined && type.collation.toUpperCase() !== "UTF8_BINARY";

function keyKind(join: Join): KeyKind {
  const keys = equiKeys(join).left;
  if (keys.length === 0) return "none";
  return keys.some(({ type }) => holdsType(type, isCollated)) ? "sortable" : "hashable";
}

const DECIDING_SETTINGS: readonly SettingKey[] = [
  "spark.sql.autoBroadcastJoinThreshold",
  "spark.sql.join.preferSortMergeJoin",
];

function settingAssumptions(settings: Settings): Assumption[] {
  const unread = DECIDING_SETTINGS.filter((key) => settings.describe(key).uncertain).map((key) =>
    assumed(
      "setting",
      phrase`${code(key)} is set to something that cannot be read, and is taken as ${String(settings.get(key))}`,
    ),
  );
  if (!settings.get("spark.sql.cbo.enabled")) return unread;
  return [
    ...unread,
    assumed("background", phrase`the cost-based optimizer is on, but finds no column statistics to use`),
  ];
}

function causeOf({ test }: Decision): Selection["cause"] {
  if (test === "small" || test === "hash-map") return "size";
  if (test === "last-resort") return "default";
  return test === "null-aware" ? test : "hint";
}

function undecided(evidence: Evidence, reason: Phrase, missing: readonly Missing[], hintsKnown: boolean): Selection {
  const ignored = hintsKnown ? ignoredHints(evidence, undefined) : [];
  return { choice: undefined, cause: "unknown", reasons: [reason], ignoredHints: ignored, missing, assumptions: [] };
}

/** The strategy that Spark picks for an optimized join, or none where it turns on something that is not known. */
export function selectJoin(join: Join, sizes: SideSizes, settings: Settings): Selection {
  const keys = keyKind(join);
  const [sides, ...others] = scenarios(join, sizes, settings) as [Candidates, ...Candidates[]];
  const evidence = { join, keys, sides, sizes };
  const unreadable = (what: string): Selection =>
    undecided(evidence, phrase`The strategy depends on ${what}`, [{ kind: "code", what, origin: join.origin }], false);
  if (join.written?.typeUnknown) return unreadable("the join's type");
  if (keys === "none" && equiKeys(join).uncertain) return unreadable("the join's condition");

  const decision = decide(join, keys, sides, settings);
  const rivals = others
    .map((other) => decide(join, keys, other, settings))
    .filter(({ strategy, buildSide }) => strategy !== decision.strategy || buildSide !== decision.buildSide);
  const missing = rivals.length === 0 ? [] : SIDES.flatMap((side) => sizes[side].bytes.missing);
  const { strategy, buildSide } = decision;
  const builtIsSized = buildSide && sizes[buildSide].bytes.high !== undefined;
  if (rivals.some((rival) => rival.strategy !== strategy || (!builtIsSized && causeOf(decision) !== "hint")))
    return undecided(evidence, phrase`The strategy depends on the size that Spark sees for each side`, missing, true);

  const cause = causeOf(decision);
  const bySize = cause === "size" || cause === "default";
  return {
    choice: { strategy, buildSide },
    cause,
    ignoredHints: join.hints ? ignoredHints(evidence, decision) : [],
    missing,
    // Only a hover or a report reads these two.
    get reasons() {
      return reasonsFor(evidence, decision);
    },
    get assumptions() {
      return [
        ...(rivals.length > 0 && buildSide
          ? [assumed("guess", phrase`${nameOf(evidence, otherSide(buildSide))} is the larger side`)]
          : []),
        ...(bySize ? [...SIDES.flatMap((side) => sizes[side].bytes.assumptions), ...settingAssumptions(settings)] : []),
      ];
    },
  };
}

// The rest of this file words the reasons for a choice.

interface Evidence {
  readonly join: Join;
  readonly keys: KeyKind;
  readonly sides: Candidates;
  readonly sizes: SideSizes;
}

const hintName = (strategy: HintStrategy): PhrasePart => code(HINT_NAMES[strategy][0] ?? strategy);

const nameOf = ({ join }: Evidence, side: Side): PhrasePart => code(sideName(join, side));

const aJoin = (type: JoinType): string => `${/^[ie]/.test(type) ? "an" : "a"} ${type.replace("_", " ")} join`;

function sizeText(evidence: Evidence, side: Side): Phrase {
  const { bytes, measured } = evidence.sizes[side];
  const amount = bytes.likely === undefined ? `${formatBytes(bytes.low)} or more` : formatBytes(bytes.likely);
  if (bytes.likely === undefined && bytes.high !== undefined && bytes.high <= 2 ** 33)
    return phrase`Spark estimates ${nameOf(evidence, side)} at ${formatBytes(bytes.low)} to ${formatBytes(bytes.high)}`;
  return measured
    ? phrase`${nameOf(evidence, side)} turns out to be ${amount}`
    : phrase`Spark estimates ${nameOf(evidence, side)} at ${amount}`;
}

const thresholdText = ({ sides }: Evidence, side: Side): string =>
  `the ${formatBytes(sides[side].threshold)} broadcast threshold`;

function noSize(name: PhrasePart, { cause, table, origin }: NonNullable<PlannerBytes["sizeless"]>): Phrase {
  const source =
    cause === "python-data"
      ? phrase`the DataFrame made from Python data on ${lineOf(origin)}`
      : phrase`${code(table ?? "")}${cause === "jdbc" ? ", a JDBC table" : phrase` until ${code("ANALYZE TABLE")} is run`}`;
  return phrase`Spark takes ${name} to be huge: it has no size for ${source}`;
}

function whyNotBroadcast(evidence: Evidence): Phrase[] {
  const { join, keys, sides, sizes } = evidence;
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
        ? [phrase`${nameOf(evidence, side)} is small, but ${aJoin(join.type)} cannot broadcast its ${side} side`]
        : [];
    if (small && sides[side].hint === "no_broadcast_hash")
      return [phrase`${nameOf(evidence, side)} is small, but AQE does not broadcast when most partitions are empty`];
    if (small) return [];
    if (bytes.sizeless) return [noSize(nameOf(evidence, side), bytes.sizeless)];
    const over = `over ${thresholdText(evidence, side)}`;
    return [
      bytes.multiplied
        ? phrase`Spark estimates a join at the product of its sides, which puts ${nameOf(evidence, side)} ${over}`
        : phrase`${sizeText(evidence, side)}, ${over}`,
    ];
  });
}

function lastResort(evidence: Evidence, { strategy, buildSide }: Decision): Phrase[] {
  const { join, keys } = evidence;
  if (strategy !== "BroadcastNestedLoopJoin" || !buildSide) return [];
  if (keys !== "none") return [phrase`A scalar subquery with no aggregate cannot use a sort-merge join`];
  return [
    phrase`Spark has no other way to run ${aJoin(join.type)} without keys, so it broadcasts ${nameOf(evidence, buildSide)} however large`,
  ];
}

function decisive(evidence: Evidence, decision: Decision): Phrase[] {
  const { test, buildSide } = decision;
  const side = buildSide ?? SIDES.find((one) => evidence.sides[one].hint === test) ?? "right";
  const written = evidence.join.hints?.[side];
  const fromAqe = phrase`Every partition of ${nameOf(evidence, side)} is small enough for AQE to build a hash table from it`;
  switch (test) {
    case "null-aware":
      return [phrase`${code("NOT IN")} must see every NULL of its subquery, so Spark broadcasts that at any size`];
    case "small":
      return [phrase`${sizeText(evidence, side)}, within ${thresholdText(evidence, side)}`];
    case "hash-map":
      if (evidence.sides[side].hint === "prefer_shuffle_hash") return [fromAqe];
      return [
        ...whyNotBroadcast(evidence),
        phrase`${code("preferSortMergeJoin")} is off, and ${nameOf(evidence, side)} is much the smaller and fits a hash table in each partition`,
      ];
    case "last-resort":
      return [...whyNotBroadcast(evidence), ...lastResort(evidence, decision)];
    default:
      return [
        written
          ? phrase`The ${hintName(test)} hint on ${lineOf(written.origin)} marks ${nameOf(evidence, side)}`
          : fromAqe,
      ];
  }
}

function reasonsFor(evidence: Evidence, decision: Decision): Phrase[] {
  if (evidence.keys !== "none") return decisive(evidence, decision);
  const cause = evidence.join.condition
    ? "The condition has no equality between the two sides"
    : "The join has no condition";
  return [phrase`${cause}, so every pair of rows is compared`, ...decisive(evidence, decision)];
}

type Ignored = Selection["ignoredHints"][number];

const BUILT_BY: Partial<Record<HintStrategy, Strategy>> = {
  broadcast: "BroadcastHashJoin",
  shuffle_hash: "ShuffledHashJoin",
};

/** Why the join can never follow a hint, whatever the sizes. */
function obstacle(
  { join, keys }: Evidence,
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
function ignoredHints(evidence: Evidence, decision: Decision | undefined): Ignored[] {
  const { hints } = evidence.join;
  return SIDES.flatMap((side): Ignored | [] => {
    const hint = hints?.[side];
    if (!hint) return [];
    const impossible = obstacle(evidence, side, hint.strategy);
    if (impossible) return { hint: hint.origin, side, ...impossible };
    const winner = SIDES.map((one) => hints?.[one]).find((other) => other && other.strategy === decision?.test);
    if (!winner || winner.strategy === hint.strategy) return [];
    const reason = phrase`the ${hintName(winner.strategy)} hint on ${lineOf(winner.origin)} comes first`;
    return { hint: hint.origin, side, cause: "outranked", reason };
  });
}
