import { concatMap } from "../../base";
import { otherSide, SIDES, type Side } from "../../logical";
import { isHashedText, textHash } from "../../spark";
import type { UniqueKey } from "../dataset";
import { type Cell, type Group, shapeOf } from "../distribution/cells";
import { independentOf } from "../distribution/derived";
import { distinctCombinations } from "../distribution/distinct";
import { type Overlap, overlapOf } from "../distribution/overlap";
import { isMany, isNull, one, type Values } from "../distribution/values";
import { capped, total } from "../estimate";
import type { KeyPair } from "./key-pairs";
import { type BySide, bySide } from "./sides";

export interface JoinInput {
  readonly rows: number;
  /** The columns that the keys read, then the keys. */
  readonly group: Group;
  readonly others: readonly Group[];
  readonly uniqueKey: UniqueKey | undefined;
}

/** A cell of each side whose keys can be equal. */
export interface Match extends BySide<Cell> {
  /** For each key. */
  readonly overlaps: readonly Overlap[];
  readonly pairs: number;
  /** The share of each cell's rows that find a match in the other. */
  readonly found: BySide<number>;
}

interface Keyed {
  readonly cell: Cell;
  readonly key: readonly Values[];
  /** Set where the key is one known value. */
  readonly id: string | undefined;
  readonly keys: number | undefined;
  /** The keys that are a function of the others, and so add no combinations. */
  readonly follows: readonly boolean[];
}

const IGNORED: Overlap = { left: 1, right: 1, shared: 1 };

export const keyOf = ({ values }: Cell, pairs: readonly KeyPair[]): readonly Values[] =>
  values.slice(values.length - pairs.length);

const hasHashedKey = ({ group }: JoinInput, pairs: readonly KeyPair[]): boolean =>
  group.cells.some((cell) => keyOf(cell, pairs).some((it) => !isMany(it) && isHashedText(it.value)));

function hashed(values: Values): Values {
  const hash = isMany(values) ? undefined : textHash(values.value);
  return hash === undefined ? values : one({ hash });
}

/** With `byHash`, text has the same id whether it is spelt out or hashed. */
function keyed({ rows, group, uniqueKey }: JoinInput, pairs: readonly KeyPair[], byHash: boolean): Keyed[] {
  return concatMap(group.cells, (cell) => {
    const key = keyOf(cell, pairs);
    if (key.some((values, at) => isNull(values) && !pairs[at]?.nullSafe)) return [];
    const free = independentOf(key.filter(isMany));
    const own = cell.share * rows;
    return {
      cell,
      key,
      id: key.every((it) => !isMany(it) && it.value !== undefined)
        ? shapeOf(byHash ? key.map(hashed) : key)
        : undefined,
      keys: uniqueKey ? own : distinctCombinations(key, own),
      follows: key.map((values) => isMany(values) && !free.includes(values)),
    };
  });
}

/** A value that both sides name is not also among the other side's even ones. */
function candidates({ left, right }: BySide<readonly Keyed[]>): BySide<Keyed>[] {
  const named = new Map<string | undefined, Keyed[]>();
  for (const other of right) named.set(other.id, [...(named.get(other.id) ?? []), other]);
  const leftIds = new Set(left.map(({ id }) => id));
  const lone = right.filter(({ id }) => id === undefined || !leftIds.has(id));
  return concatMap(left, (own) => {
    const others = own.id === undefined ? lone : (named.get(own.id) ?? named.get(undefined) ?? []);
    return others.map((other) => ({ left: own, right: other }));
  });
}

function overlapAt(left: Keyed, right: Keyed, at: number, sampled: boolean): Overlap | undefined {
  const [a, b] = [left.key[at] as Values, right.key[at] as Values];
  if (!isMany(a) && !isMany(b)) return overlapOf(a, b) ?? { ...IGNORED, shared: 0 };
  // Where both sides compute a key from the others, it is taken to be by the same function.
  const follows = (side: Keyed, values: Values) => (isMany(values) ? side.follows[at] : values.value === undefined);
  return follows(left, a) && follows(right, b) ? IGNORED : overlapOf(a, b, sampled);
}

const combinationsOf = ({ key, follows }: Keyed): number =>
  key.reduce((sofar, it, at) => sofar * (isMany(it) && !follows[at] && !it.drawn ? (it.count ?? 1) : 1), 1);

/**
 * The share of the keys' combinations that exist. The columns of a composite key are seldom independent, so the other
 * side is taken to use only those that exist, as a foreign key does. An uncounted column has counted as one value.
 */
function fillOf(inputs: BySide<JoinInput>, keys: BySide<readonly Keyed[]>, width: number, uncounted: boolean): number {
  const unique = SIDES.filter((side) => inputs[side].uniqueKey);
  const fills = (unique.length > 0 ? unique : SIDES).map((side) => {
    const { rows, uniqueKey } = inputs[side];
    return width > 1 || uncounted ? rows / (uniqueKey?.coverage || 1) / total(keys[side], combinationsOf) : 1;
  });
  return Math.min(Math.max(...fills), uncounted ? Infinity : 1) || 1;
}

/** Nothing where neither side's keys are counted, and neither is unique. */
export function matches(inputs: BySide<JoinInput>, pairs: readonly KeyPair[]): Match[] | undefined {
  const byHash = SIDES.some((side) => hasHashedKey(inputs[side], pairs));
  const keys = bySide((side) => keyed(inputs[side], pairs, byHash));
  const sampled = !inputs.left.uniqueKey && !inputs.right.uniqueKey;
  const met = candidates(keys).flatMap((both) => {
    const { left, right } = both;
    const overlaps = left.key.map((_, at) => overlapAt(left, right, at, sampled));
    return overlaps.some((overlap) => overlap?.shared === 0) ? [] : { both, overlaps };
  });
  const uncounted = met.some(({ overlaps }) => overlaps.includes(undefined));
  if (uncounted && sampled) return undefined;
  const fill = fillOf(inputs, keys, pairs.length, uncounted);

  return met.map(({ both, overlaps: known }) => {
    const overlaps = known.map((overlap) => overlap ?? IGNORED);
    const over = (field: keyof Overlap): number => overlaps.reduce((sofar, it) => sofar * it[field], 1);
    const rows = bySide((side) => both[side].cell.share * inputs[side].rows);
    const held = (side: Side): number => Math.min(1, (both[side].keys ?? Infinity) / over(side) / fill);
    const chance = Math.min(1, over("shared") / over("left") / over("right") / fill);
    const most = SIDES.map((side) => (inputs[otherSide(side)].uniqueKey ? rows[side] : Infinity));
    const matched = Math.min(capped(rows.left * (rows.right * chance)), ...most);
    const found = bySide((side) =>
      Math.min((over("shared") / over(side)) * held(otherSide(side)), matched / rows[side] || 0),
    );
    return { left: both.left.cell, right: both.right.cell, overlaps, pairs: matched, found };
  });
}
