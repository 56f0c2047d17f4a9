import { lineOf, type Phrase, phrase } from "../../base";
import { type Expr, isCall, type Join, outputOf, referencesOf, type Side } from "../../logical";
import type { Dataset } from "../dataset";
import { gathered, type KnownEstimate, ranged } from "../estimate";
import { keptBy, quoted } from "../operators/filter";
import type { BySide } from "./sides";

/** What the rest of a join's condition does to the pairs whose keys are equal. */
export interface Residual {
  readonly share: KnownEstimate;
  /** The share that the parts which read only one side keep of that side. */
  readonly own: BySide<number>;
}

export const NO_RESIDUAL: Residual = { share: ranged(1, 1, 1), own: { left: 1, right: 1 } };

/**
 * `oneMatchEach` is the share of the pairs that leaves each row about one match, which is what a band such as
 * `from <= t AND t < to` is taken to do.
 */
export function residualOf(
  join: Join,
  conditions: readonly Expr[],
  pairs: Pick<Dataset, "groups" | "gaps">,
  oneMatchEach: number,
): Residual {
  const leftIds = new Set(outputOf(join.left).map(({ id }) => id));
  const groups = new Map(pairs.groups);
  const own = { left: 1, right: 1 };
  const across: Expr[] = [];
  const assumptions: Phrase[] = [];
  let [low, likely, high] = [1, 1, 1];
  const at = lineOf(join.origin);
  for (const condition of conditions) {
    const { group, share, untold } = keptBy({ groups, gaps: pairs.gaps }, condition, join.origin);
    for (const id of group.columns) groups.set(id, group);
    const [side, another] = new Set(
      referencesOf(condition).map(({ id }): Side => (leftIds.has(id) ? "left" : "right")),
    );
    if (side && !another) own[side] *= share.likely;
    [low, likely, high] = [low * share.low, likely * share.likely, high * share.high];
    assumptions.push(...share.assumptions);
    if (untold && another && !isCall(condition, "not")) across.push(condition);
    else if (untold) assumptions.push(phrase`${quoted(condition)} (${at}) holds for every pair`);
  }
  const [first, second] = across;
  if (first?.kind === "call" && !second && /^[<>]=?$/.test(first.name) && oneMatchEach < 0.5) {
    likely /= 2;
    assumptions.push(phrase`${quoted(first)} (${at}) holds for half of the pairs`);
  } else if (first) {
    likely *= Math.min(1, oneMatchEach);
    assumptions.push(phrase`the condition on ${at} leaves each row about one match`);
  }
  return { share: ranged(low, likely, high, gathered(assumptions)), own };
}

/** The share of a side's rows that still have a match after the residual, where each had `matchesEach` before. */
export const stillMatched = ({ share, own }: Residual, side: Side, matchesEach: number): number =>
  Math.min(own[side], share.likely * matchesEach);
