import { concatMap } from "../../base";
import { type BySide, bySide, total } from "../../cardinality";
import { SIDES } from "../../logical";
import { evenLevels, type Level } from "./even-levels";
import type { Load, Placement } from "./placement";

/** Neighbouring partitions or tasks that are alike. The loads are those of each. */
export interface Run extends BySide<Load> {
  readonly count: number;
}

export const NO_LOAD: Load = { rows: 0, hotRows: 0, hotKeys: [] };

export const rowsIn = ({ left, right }: Run): number => left.rows + right.rows;

export const added = (a: Load, b: Load): Load => ({
  rows: a.rows + b.rows,
  hotRows: a.hotRows + b.hotRows,
  hotKeys: b.hotKeys.length === 0 ? a.hotKeys : [...a.hotKeys, ...b.hotKeys],
});

export const scaledLoad = (load: Load, factor: number): Load => ({
  ...load,
  rows: load.rows * factor,
  hotRows: load.hotRows * factor,
});

/** The middle one by `size`; of two, the smaller. */
export function medianOf<Item extends { readonly count: number }>(
  items: readonly Item[],
  size: (item: Item) => number,
): Item {
  let before = Math.floor(total(items, ({ count }) => count) / 2);
  const sorted = items.toSorted((a, b) => size(b) - size(a));
  for (const item of sorted) {
    before -= item.count;
    if (before < 0) return item;
  }
  return sorted.at(-1) as Item;
}

export const largestOf = <Item>(items: readonly Item[], size: (item: Item) => number): Item =>
  items.reduce((a, b) => (size(b) > size(a) ? b : a));

/** Keys too few to reach every partition are levelled apart from the others, which would hide their lumps. */
function levelsOf({ spread }: Placement, partitions: number): Level[][] {
  return [true, false].flatMap((few) => {
    const parts = spread.filter(({ keys }) => keys < partitions === few);
    const rows = total(parts, (part) => part.rows);
    // As many keys of one weight as vary as much.
    const keys = 1 / total(parts, (part) => (part.rows / rows) ** 2 / Math.max(1, part.keys));
    return rows > 0 ? [evenLevels(rows, keys, partitions)] : [];
  });
}

function rowsAt(levels: readonly Level[], rank: number): number {
  let before = rank;
  for (const { count, rows } of levels) {
    before -= count;
    if (before < 0) return rows;
  }
  return 0;
}

/**
 * Every partition in order of id. Which of them the unhashed keys fill most is not known, so their levels start at an
 * arbitrary id, chosen to give the heaviest placed partition the median.
 */
export function runsOf(placements: BySide<Placement | undefined>, partitions: number): Run[] {
  const levels = bySide((side) => (placements[side] ? levelsOf(placements[side], partitions) : []));
  const placed = concatMap(SIDES, (side) => [...(placements[side]?.placed ?? [])]);
  const heaviest = placed.length > 0 ? largestOf(placed, ([, load]) => load.rows)[0] : 0;
  const start = (heaviest + Math.ceil(partitions / 2)) % partitions;

  const edges = new Set([0, partitions]);
  for (const [id] of placed) edges.add(id).add(id + 1);
  for (const steps of [...levels.left, ...levels.right]) {
    let rank = 0;
    for (const { count } of steps.length > 1 ? steps : []) {
      rank += count;
      edges.add((start + rank) % partitions);
    }
  }
  const ids = [...edges].sort((a, b) => a - b);
  return ids.slice(0, -1).map((id, index) => {
    const rank = (id - start + partitions) % partitions;
    const { left, right } = bySide((side): Load => {
      const load = placements[side]?.placed.get(id) ?? NO_LOAD;
      return { ...load, rows: load.rows + total(levels[side], (steps) => rowsAt(steps, rank)) };
    });
    return { left, right, count: (ids[index + 1] as number) - id };
  });
}
