import { code, lineOf, type Phrase, phrase } from "../../base";
import { type Join, otherSide, SIDES, type Side, scalarText } from "../../logical";
import type { Cell } from "../distribution/cells";
import { isMany, scalarOf } from "../distribution/values";
import { exact, type KnownEstimate, total } from "../estimate";
import type { KeyPair } from "./key-pairs";
import { type JoinInput, keyOf, type Match } from "./matching";
import type { BySide } from "./sides";

/** A key's matches are settled by themselves from this share of its side's rows on. */
const HEAVY = 0.05;
/** Among fewer rows than this on the other side, the keys' matches are not independent of each other. */
const MANY_ROWS = 20;

/** One value, but for salts that the other side has a copy for. */
export const isOneKey = (match: Match, side: Side, pairs: readonly KeyPair[]): boolean => {
  const others = keyOf(match[otherSide(side)], pairs).map((values) => isMany(values) && values.copies === true);
  return keyOf(match[side], pairs).every((values, at) => !isMany(values) || others[at]);
};

function doubt(cell: Cell, matches: number, pairs: readonly KeyPair[], { origin }: Join): Phrase {
  const values = keyOf(cell, pairs).flatMap((it) => {
    const value = isMany(it) ? undefined : scalarOf(it.value);
    return value === undefined ? [] : scalarText(value);
  });
  const key = values.length > 0 ? phrase`key ${code(values.join(", "))}` : phrase`the hot key`;
  return phrase`${key} finds ${matches === 0 ? "no match" : "its match"} on ${lineOf(origin)}`;
}

/**
 * A hot key has a whole number of matches. Where a filter keeps one row in a hundred of the other side, it does not
 * match a hundredth of the hot key's rows, but most likely none of them. `doubtful` are the rows of the hot keys that may
 * go either way.
 */
export function withWholeMatches(
  found: readonly Match[],
  inputs: BySide<JoinInput>,
  pairs: readonly KeyPair[],
  join: Join,
): { found: readonly Match[]; doubtful: KnownEstimate } {
  const changed = new Map<Match, Match>();
  const assumptions: Phrase[] = [];
  let doubtful = 0;
  for (const side of SIDES) {
    if (inputs[side].rows === 0 || inputs[otherSide(side)].rows < MANY_ROWS) continue;
    for (const cell of inputs[side].group.cells.filter((it) => it.share >= HEAVY && !keyOf(it, pairs).every(isMany))) {
      const own = found.filter((match) => match[side] === cell);
      const each = total(own, (match) => match.pairs) / (cell.share * inputs[side].rows);
      const whole = Math.round(each);
      const isSettled = Math.abs(whole - each) <= each * 0.01 || own.some((match) => changed.has(match));
      if (isSettled || !own.every((match) => isOneKey(match, side, pairs))) continue;
      if (each < 1) {
        assumptions.push(doubt(cell, whole, pairs, join));
        doubtful += cell.share * inputs[side].rows;
      }
      for (const match of own) {
        const shares = { ...match.found, [side]: Math.min(1, whole) };
        changed.set(match, { ...match, pairs: (match.pairs / each) * whole, found: shares });
      }
    }
  }
  return { found: found.map((match) => changed.get(match) ?? match), doubtful: exact(doubtful, assumptions) };
}
