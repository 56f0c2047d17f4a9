import { otherSide, SIDES, type Side } from "../../logical";
import type { Cell } from "../distribution/cells";
import { plainColumn } from "../distribution/comparisons";
import type { Overlap } from "../distribution/overlap";
import { commonSpan, distinctIn, isMany, type Many, type Values } from "../distribution/values";
import { gathered } from "../estimate";
import type { KeyPair } from "./key-pairs";
import { type JoinInput, keyOf, type Match } from "./matching";
import { type BySide, bySide } from "./sides";

/** The values that a key has in the rows that match. */
function sharedValues(keys: BySide<Many>, rows: BySide<number>, { shared }: Overlap): Many {
  const { left, right } = keys;
  const held = (side: Side): number => (distinctIn(keys[side], rows[side]) ?? 1) / (keys[side].count ?? 1);
  return {
    ...left,
    count: left.count === undefined && right.count === undefined ? undefined : Math.max(1, shared),
    held: held("left") * held("right") || 1,
    rowsPerValue: 1,
    span: left.span && right.span ? commonSpan(left.span, right.span) : (left.span ?? right.span),
    listing: shared === left.count ? left.listing : shared === right.count ? right.listing : undefined,
    excluded: left.excluded.size >= right.excluded.size ? left.excluded : right.excluded,
    copies: left.copies && right.copies,
    shapeless: left.shapeless || right.shapeless,
    missing: gathered(left.missing, right.missing),
    nullsMissing: undefined,
    assumptions: gathered(left.assumptions, right.assumptions),
  };
}

/** Both sides' values in the pairs that match, with the number of those pairs as its share. */
export function pairedCell(match: Match, inputs: BySide<JoinInput>, pairs: readonly KeyPair[]): Cell {
  const keys = bySide((side) => keyOf(match[side], pairs));
  const rows = bySide((side) => match[side].share * inputs[side].rows);
  const values = bySide((side) => [...match[side].values]);
  for (const [at, pair] of pairs.entries()) {
    const both = bySide((side) => keys[side][at] as Values);
    const { left, right } = both;
    const shared = isMany(left) && isMany(right) && sharedValues({ left, right }, rows, match.overlaps[at] as Overlap);
    for (const side of SIDES) {
      const column = plainColumn(pair[side]);
      if (!column || !isMany(both[side])) continue;
      const place = inputs[side].group.columns.indexOf(column.id);
      values[side][place] = shared ? { ...shared, type: column.type } : both[otherSide(side)];
    }
  }
  return { share: match.pairs, values: [...values.left, ...values.right] };
}
