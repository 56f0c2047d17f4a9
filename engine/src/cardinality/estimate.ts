import type { Assumption, Missing } from "../base";

/** Marks an amount as an upper bound, since a filter whose share is unknown is taken to keep every row. */
export interface Bound {
  /** The likely amount if such filters keep only the rows that they are sure to. */
  readonly least: number;
  /** What would tell their shares. It is empty where nothing that the user can state would. */
  readonly settledBy: readonly Missing[];
}

export interface KnownEstimate {
  readonly known: true;
  readonly low: number;
  readonly likely: number;
  readonly high: number;
  readonly assumptions: readonly Assumption[];
  readonly bound?: Bound;
}

export interface UnknownEstimate {
  readonly known: false;
  readonly missing: readonly Missing[];
}

/** A real quantity, as opposed to what Spark's planner believes. The unit keeps the kinds of size apart. */
export type Estimate<Unit extends string = string> = (KnownEstimate | UnknownEstimate) & { readonly unit?: Unit };

export type Rows = Estimate<"rows">;
/** Uncompressed rows in memory. */
export type RowBytes = Estimate<"row bytes">;
/** Rows as a shuffle writes them, compressed. */
export type ShuffleBytes = Estimate<"shuffle bytes">;
/** The hash table that is built from them. */
export type RelationBytes = Estimate<"relation bytes">;

/** Self-joins square their rows, so amounts stop growing here. */
const MAX_AMOUNT = 1e300;
/** A long chain of joins passes on only the nearest of its assumptions and gaps. */
const MAX_CARRIED = 12;

/** An amount of which this share is sure counts as no bound. */
const SURE_ENOUGH = 0.9;

const NOTHING: readonly never[] = [];

/** Each item once, in order. */
export function gathered<Item>(...lists: readonly (readonly Item[])[]): readonly Item[] {
  let all: readonly Item[] = NOTHING;
  for (const list of lists) {
    const before = all;
    if (list.length > 0 && list !== before)
      all = before.length === 0 ? list : before.concat(list.filter((item) => !before.includes(item)));
    if (all.length > MAX_CARRIED) all = all.slice(-MAX_CARRIED);
  }
  return all;
}

export const capped = (amount: number): number => Math.min(amount, MAX_AMOUNT);

export const ranged = (
  low: number,
  likely: number,
  high: number,
  assumptions: readonly Assumption[] = [],
  bound?: Bound,
): KnownEstimate => ({
  known: true,
  low: capped(Math.min(low, likely)),
  likely: capped(likely),
  high: capped(Math.max(high, likely)),
  assumptions,
  bound: bound && bound.least < capped(likely) * SURE_ENOUGH ? bound : undefined,
});

export const leastOf = ({ bound, likely }: KnownEstimate): number => bound?.least ?? likely;

/** The share of the likely amount that holds whatever the unknown shares of filters are. */
export const sureShare = (estimate: Estimate): number =>
  estimate.known && estimate.bound ? estimate.bound.least / estimate.likely : 1;

/** The bound of an amount that is worked out from others, if any of them has one. */
export function boundFrom(least: number, ...sources: readonly KnownEstimate[]): Bound | undefined {
  if (!sources.some(({ bound }) => bound)) return undefined;
  return { least: capped(least), settledBy: gathered(...sources.map(({ bound }) => bound?.settledBy ?? NOTHING)) };
}

/** The estimate, as much an upper bound as the one that it is in proportion to. */
export const boundedLike = (estimate: KnownEstimate, source: KnownEstimate): KnownEstimate =>
  source.bound && estimate.likely > 0
    ? { ...estimate, bound: boundFrom(estimate.likely * sureShare(source), source) }
    : estimate;

export const exact = (amount: number, assumptions?: readonly Assumption[]): KnownEstimate =>
  ranged(amount, amount, amount, assumptions);

/** The high end of an amount that nothing bounds. It stays far above any other through a plan's products and shares. */
const UNBOUNDED = 1e200;

export const atLeast = (amount: number, assumptions: readonly Assumption[]): KnownEstimate =>
  ranged(amount, amount, UNBOUNDED, assumptions);

/** It rests on a table whose rows are known only from below. Nothing may call it small. */
export const isLowerBound = (estimate: Estimate | undefined): boolean =>
  estimate?.known === true && estimate.high / Math.max(1, estimate.likely) > UNBOUNDED ** 0.75;

export const unknown = (missing: readonly Missing[]): UnknownEstimate => ({ known: false, missing });

export const missingOf = (estimate: Estimate): readonly Missing[] => (estimate.known ? [] : estimate.missing);
export const assumptionsOf = (estimate: Estimate): readonly Assumption[] =>
  estimate.known ? estimate.assumptions : [];

/** `change` must not fall as its argument rises. */
export const mapped = (
  { low, likely, high, assumptions, bound }: KnownEstimate,
  change: (amount: number) => number,
): KnownEstimate =>
  ranged(change(low), change(likely), change(high), assumptions, bound && { ...bound, least: change(bound.least) });

/** Has the same relative range around another likely value. */
export const resized = (estimate: KnownEstimate, likely: number): KnownEstimate =>
  estimate.likely === 0
    ? ranged(likely, likely, estimate.high, estimate.assumptions)
    : mapped(estimate, (amount) => capped(amount / estimate.likely) * likely);

/** `combine` must not fall as either argument rises. */
export function combined(
  a: Estimate,
  b: Estimate,
  combine: (a: number, b: number) => number,
): KnownEstimate | UnknownEstimate {
  if (!a.known || !b.known) return unknown(gathered(missingOf(a), missingOf(b)));
  const assumptions = gathered(a.assumptions, b.assumptions);
  const bound = (a.bound || b.bound) && boundFrom(combine(leastOf(a), leastOf(b)), a, b);
  return ranged(combine(a.low, b.low), combine(a.likely, b.likely), combine(a.high, b.high), assumptions, bound);
}

export const sum = (a: Estimate, b: Estimate): KnownEstimate | UnknownEstimate => combined(a, b, (x, y) => x + y);
export const product = (a: Estimate, b: Estimate): KnownEstimate | UnknownEstimate => combined(a, b, (x, y) => x * y);

export function total<Item>(items: readonly Item[], amount: (item: Item) => number): number {
  let sofar = 0;
  for (let index = 0; index < items.length; index++) sofar += amount(items[index] as Item);
  return sofar;
}
