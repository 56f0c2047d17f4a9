import { concatMap } from "../../base";
import { otherSide, type Side } from "../../logical";
import { equiKeys } from "../../optimizer";
import { byColumn } from "../dataset";
import { type Cell, normalised, shareOf } from "../distribution/cells";
import { isNull, NULL } from "../distribution/values";
import { capped, gathered, type KnownEstimate, total } from "../estimate";
import type { JoinShape } from "./bounds";
import { isOneKey, withWholeMatches } from "./hot-matches";
import type { KeyPair } from "./key-pairs";
import { type JoinInput, keyOf, type Match } from "./matching";
import { pairedCell } from "./paired-cells";
import { NO_RESIDUAL, residualOf, stillMatched } from "./residual";
import { type BySide, bySide, keepsUnmatched, outputsPairs } from "./sides";

/** Fewer rows than this are rounding. */
const NO_ROWS = 1e-3;
/** As many rows as repeat within one compressed block. */
const FEW_ROWS = 100;

export interface Matching extends JoinShape {
  readonly pairs: readonly KeyPair[];
  readonly inputs: BySide<JoinInput>;
  readonly found: readonly Match[];
}

/** The output by where it comes from. The cells hold both sides' key groups, and their shares count rows. */
interface Output {
  readonly matched: readonly Cell[];
  readonly unmatched: BySide<readonly Cell[]>;
  /** How many of each side's rows come out, once or more. */
  readonly surviving: BySide<number>;
  /** How many of the pairs repeat one of a few rows of each side, as those of a hot key do. */
  readonly repeated: BySide<number>;
  /** The share of the pairs that the rest of the condition keeps. */
  readonly residual: KnownEstimate;
  /** The rows of hot keys that may or may not find a match. */
  readonly doubtful: KnownEstimate;
}

export const keyColumns = ({ left, right }: BySide<JoinInput>): number[] => [
  ...left.group.columns,
  ...right.group.columns,
];

export function joinOutput({ join, sides, pairs, inputs, found: expected }: Matching): Output {
  const { found, doubtful } = withWholeMatches(expected, inputs, pairs, join);
  const { type } = join;
  const paired = found.map((match) => pairedCell(match, inputs, pairs));
  const pairRows = capped(shareOf(paired));
  const finds = bySide((side) => {
    const shares = new Map<Cell, number>();
    for (const match of found) shares.set(match[side], Math.min(1, (shares.get(match[side]) ?? 0) + match.found[side]));
    return shares;
  });
  const finding = bySide((side) => inputs[side].rows * total([...finds[side]], ([cell, share]) => cell.share * share));

  const conditions = equiKeys(join).residual;
  const allPairs = () => ({
    groups: byColumn([
      ...inputs.left.others,
      ...inputs.right.others,
      { columns: keyColumns(inputs), cells: normalised(paired) },
    ]),
    gaps: gathered(sides.left.gaps, sides.right.gaps),
  });
  const oneMatchEach = Math.max(finding.left, finding.right) / pairRows;
  const residual =
    conditions.length > 0 && pairRows > 0 ? residualOf(join, conditions, allPairs(), oneMatchEach) : NO_RESIDUAL;
  const still = bySide((side) =>
    stillMatched(residual, side, finding[side] > 0 ? Math.max(1, pairRows / finding[side]) : 1),
  );

  const repeatsFew = (match: Match, side: Side): boolean => {
    const other = match[otherSide(side)];
    const otherRows = other.share * inputs[otherSide(side)].rows;
    return (
      pairs.length > 0 &&
      isOneKey(match, otherSide(side), pairs) &&
      otherRows > FEW_ROWS &&
      match.pairs < otherRows * FEW_ROWS
    );
  };
  const hasNullKey = (cell: Cell): boolean => keyOf(cell, pairs).some(isNull);
  const isEmptiedByNull = join.variant === "null-aware" && inputs.right.group.cells.some(hasNullKey);
  const alone = (side: Side, isMatched: boolean): Cell[] =>
    concatMap(inputs[side].group.cells, (cell) => {
      if (isEmptiedByNull || (join.variant === "null-aware" && hasNullKey(cell))) return [];
      const matching = (finds[side].get(cell) ?? 0) * still[side];
      const rows = cell.share * inputs[side].rows * (isMatched ? matching : 1 - matching);
      const padding = inputs[otherSide(side)].group.columns.map(() => NULL);
      const values = side === "left" ? [...cell.values, ...padding] : [...padding, ...cell.values];
      return rows < NO_ROWS ? [] : { share: rows, values };
    });
  const unmatched = bySide((side) => (keepsUnmatched(type, side) ? alone(side, false) : []));
  const passed = paired.map(({ share, values }) => ({ share: share * residual.share.likely, values }));
  return {
    matched: outputsPairs(type) ? passed : type === "left_anti" ? [] : alone("left", true),
    unmatched,
    surviving: bySide((side) => (type === "left_anti" ? 0 : finding[side] * still[side]) + shareOf(unmatched[side])),
    repeated: bySide((side) =>
      outputsPairs(type)
        ? total(found, (match) => (repeatsFew(match, side) ? match.pairs : 0)) * residual.share.likely
        : 0,
    ),
    residual: residual.share,
    doubtful,
  };
}
