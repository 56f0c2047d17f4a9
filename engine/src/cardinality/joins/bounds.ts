import { assumed, concatMap, lineOf, type Missing, phrase } from "../../base";
import { type Join, otherSide, SIDES, type Side } from "../../logical";
import { type Dataset, thinned, type UniqueKey, unknownData } from "../dataset";
import { boundedLike, boundFrom, gathered, type KnownEstimate, leastOf, ranged, sureShare } from "../estimate";
import { UNIFORMITY_ERROR } from "../operators/filter";
import { type BySide, bySide, keepsUnmatched, outputsPairs } from "./key-pairs";

/** A join passes on this many of its inputs' unique keys, the shortest first. */
const MAX_UNIQUE_KEYS = 8;
const MAX_KEY_COLUMNS = 16;

/** What a join's type and its sides' unique keys tell, before any value is compared. */
export interface JoinShape {
  readonly join: Join;
  readonly sides: BySide<Dataset>;
  /** Whether the side is unique on the join's keys. */
  readonly unique: BySide<boolean>;
}

/** `kept` is the share of each side's rows that come out at all. */
export function joinedKeys({ join: { type }, sides, unique }: JoinShape, kept: BySide<number>): readonly UniqueKey[] {
  const own = bySide((side) => thinned(sides[side].uniqueKeys, kept[side]));
  if (!outputsPairs(type)) return own.left;
  const lasting = concatMap(SIDES, (side) =>
    unique[otherSide(side)] && !keepsUnmatched(type, otherSide(side)) ? own[side] : [],
  );
  const paired = concatMap(own.left, (a) =>
    own.right.map((b) => ({ columns: [...a.columns, ...b.columns], coverage: 1 })),
  );
  return (lasting.length > 0 ? lasting : paired)
    .filter(({ columns }) => columns.length <= MAX_KEY_COLUMNS)
    .sort((a, b) => a.columns.length - b.columns.length)
    .slice(0, MAX_UNIQUE_KEYS);
}

/** A join whose keys cannot be matched up. Its rows may still follow from one side's. */
export function unmatchedData(shape: JoinShape, missing: readonly Missing[]): Dataset {
  const { join, sides, unique } = shape;
  const { type } = join;
  const uniqueKeys = joinedKeys(shape, { left: 1, right: 1 });
  const kept = outputsPairs(type) ? SIDES.find((side) => type === `${side}_outer` && unique[otherSide(side)]) : "left";
  const data = kept && sides[kept];
  if (!data?.rows.known) return unknownData(missing, uniqueKeys);
  const { likely, high, assumptions, bound } = data.rows;
  const keepsAll = assumed(
    "matches",
    phrase`the join on ${lineOf(join.origin)} keeps every row, as the statistics do not tell how many match`,
  );
  const drops = type === "left_semi" || type === "left_anti";
  const rows = drops ? ranged(0, likely, high, gathered(assumptions, [keepsAll]), bound) : data.rows;
  return { ...data, rows, gaps: gathered(data.gaps, missing), uniqueKeys };
}

/** The range around a join's likely rows: that of its inputs, widened for the matching, within what the type allows. */
export function joinedRows(
  shape: JoinShape,
  likely: number,
  residual: KnownEstimate,
  doubtful: KnownEstimate,
  hasKeys: boolean,
): KnownEstimate {
  const { join, sides, unique } = shape;
  const { type } = join;
  const inputs = bySide((side) => sides[side].rows as KnownEstimate);
  const { left, right } = inputs;
  const assumptions = gathered(left.assumptions, right.assumptions, doubtful.assumptions, residual.assumptions);
  if (type === "left_anti") return boundedLike(ranged(0, likely, left.high, assumptions), left);

  const kept = (side: Side, end: "low" | "high"): number => (keepsUnmatched(type, side) ? inputs[side][end] : 0);
  const mostOf = (side: Side): number =>
    unique[otherSide(side)] ? inputs[side].high + kept(otherSide(side), "high") : Infinity;
  const least = Math.max(kept("left", "low"), kept("right", "low"));
  const most = outputsPairs(type) ? Math.min(mostOf("left"), mostOf("right")) : left.high;
  if (left.high === 0 || right.high === 0)
    return ranged(least, likely, kept("left", "high") + kept("right", "high"), assumptions);
  if (likely === 0 || left.likely === 0 || right.likely === 0)
    return ranged(least, likely, Math.min(most, Math.max(left.high, right.high)), assumptions);

  const spread = hasKeys ? UNIFORMITY_ERROR : 1;
  const scaled = (rows: number, end: "low" | "high"): number =>
    [left, right, residual].reduce((sofar, it) => sofar * (it.likely === 0 ? 1 : it[end] / it.likely), rows);
  const low = scaled(Math.max(0, likely - doubtful.likely), "low") / spread;
  const sureRows = Math.max(
    likely * sureShare(left) * sureShare(right),
    ...SIDES.map((side) => (keepsUnmatched(type, side) ? leastOf(inputs[side]) : 0)),
  );
  return ranged(
    Math.max(least, low),
    likely,
    Math.min(most, scaled(likely * spread + doubtful.likely, "high")),
    assumptions,
    boundFrom(sureRows, left, right),
  );
}
