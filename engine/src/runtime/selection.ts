import { code, type Missing, type Phrase, phrase } from "../base";
import { type Join, otherSide, SIDES, type Side } from "../logical";
import { equiKeys, MAX_PLANNER_BYTES, type PlannerBytes } from "../optimizer";
import type { DataType, SettingKey, Settings } from "../spark";
import type { Selection } from "./prediction";
import { type Candidate, type Candidates, type Decision, decide, holdsType, type KeyKind } from "./selection-order";
import { type Grounds, ignoredHints, reasonsFor } from "./selection-reasons";

export { canBuild } from "./selection-order";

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
  return lefts.flatMap((left) => rights.map((right) => ({ left, right })));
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

function settingAssumptions(settings: Settings): Phrase[] {
  const unread = DECIDING_SETTINGS.filter((key) => settings.describe(key).uncertain).map(
    (key) => phrase`${code(key)} is set to something that cannot be read, and is taken as ${String(settings.get(key))}`,
  );
  if (!settings.get("spark.sql.cbo.enabled")) return unread;
  return [...unread, phrase`the cost-based optimizer is on, but finds no column statistics to use`];
}

function causeOf({ step }: Decision): Selection["cause"] {
  if (step === "small" || step === "hash-map") return "size";
  if (step === "last-resort") return "default";
  return step === "null-aware" ? step : "hint";
}

function undecided(grounds: Grounds, reason: Phrase, missing: readonly Missing[], hintsKnown: boolean): Selection {
  const ignored = hintsKnown ? ignoredHints(grounds, undefined) : [];
  return { choice: undefined, cause: "unknown", reasons: [reason], ignoredHints: ignored, missing, assumptions: [] };
}

/** The strategy that Spark picks for an optimized join, or none where it turns on something that is not known. */
export function selectJoin(join: Join, sizes: SideSizes, settings: Settings): Selection {
  const keys = keyKind(join);
  const [sides, ...others] = scenarios(join, sizes, settings) as [Candidates, ...Candidates[]];
  const grounds = { join, keys, sides, sizes };
  const unreadable = (what: string): Selection =>
    undecided(grounds, phrase`The strategy depends on ${what}`, [{ kind: "code", what, origin: join.origin }], false);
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
    return undecided(grounds, phrase`The strategy depends on the size that Spark sees for each side`, missing, true);

  const cause = causeOf(decision);
  const bySize = cause === "size" || cause === "default";
  return {
    choice: { strategy, buildSide },
    cause,
    reasons: reasonsFor(grounds, decision),
    ignoredHints: ignoredHints(grounds, decision),
    missing,
    assumptions: [
      ...(rivals.length > 0 && buildSide ? [phrase`the ${otherSide(buildSide)} side is the larger`] : []),
      ...(bySize ? [...SIDES.flatMap((side) => sizes[side].bytes.assumptions), ...settingAssumptions(settings)] : []),
    ],
  };
}
