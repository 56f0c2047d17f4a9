import { isHashedText, sameValue } from "../../spark";
import { mayHold } from "./number-line";
import { commonSpan, isMany, type Many, shareWithin, type Values, widthOf } from "./values";

/** From this share of a span's values on, a column that is no key is taken as a random sample of them. */
const SAMPLE_OF_SPAN = 0.2;

/** How many values each of two columns has, and how many of them both do. */
export interface Overlap {
  readonly left: number;
  readonly right: number;
  readonly shared: number;
}

/** The fewer values are taken to be among the more, unless both are `sampled` from the same run of ids. */
function evenOverlap(a: Many, b: Many, sampled: boolean): Overlap | undefined {
  const [left, right] = [a.count ?? b.count, b.count ?? a.count];
  if (left === undefined || right === undefined) return undefined;
  if (!a.span || !b.span) return { left, right, shared: Math.min(left, right) };
  const [x, y] = [left * shareWithin(a.span, b.span), right * shareWithin(b.span, a.span)];
  const ids = widthOf(commonSpan(a.span, b.span));
  const independent = sampled && a.span.whole && b.span.whole && Math.min(x, y) >= ids * SAMPLE_OF_SPAN && ids > 0;
  return { left, right, shared: Math.min(x, y, independent ? (x * y) / ids : Infinity) };
}

/** Nothing where neither side's values are counted. */
export function overlapOf(a: Values, b: Values, sampled = false): Overlap | undefined {
  if (isMany(a) && isMany(b)) return evenOverlap(a, b, sampled);
  if (isMany(a)) {
    const mirrored = overlapOf(b, a);
    return mirrored && { ...mirrored, left: mirrored.right, right: mirrored.left };
  }
  if (isMany(b)) {
    if (a.value !== undefined && !mayHold(b, a.value)) return { left: 1, right: b.count ?? 1, shared: 0 };
    const right = b.count ?? a.among;
    return right === undefined ? undefined : { left: 1, right, shared: 1 };
  }
  const isByHash = [a, b].some(({ value }) => isHashedText(value));
  const areKnown = (a.value !== undefined && b.value !== undefined) || a.value === null || b.value === null;
  if (areKnown || a.id === b.id)
    return { left: 1, right: 1, shared: Number(isByHash ? sameValue(a.value, b.value) : a.id === b.id) };
  const among = Math.max(a.among ?? 0, b.among ?? 0);
  return among === 0 ? undefined : { left: 1, right: 1, shared: 1 / among };
}

/** How likely a value drawn from each is the same. */
export function sameChance(a: Values, b: Values): number | undefined {
  if (a === b) return 1;
  const overlap = overlapOf(a, b);
  return overlap && overlap.shared / overlap.left / overlap.right;
}
