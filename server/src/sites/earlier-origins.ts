import type { Origin } from "@joinlens/engine/base";
import type { Span, TextUnit } from "../documents/mapped-text";
import { lastIndex } from "../documents/mapping";
import type { Site } from "./sites";

type Shift = (offset: number) => number;

const STRETCH = 1024;

const unitKey = ({ path, cell }: TextUnit): string => `${path}\0${cell}`;

/** Where an offset of `now` was in `before`, taking all that lies between their common start and end as edited. */
function shiftBack(before: string, now: string): Shift {
  if (before === now) return (offset) => offset;
  const growth = now.length - before.length;
  let editEnd = now.length;
  // Whole stretches are compared much faster than characters.
  const agrees = (start: number): boolean =>
    now.slice(start, editEnd) === before.slice(start - growth, editEnd - growth);
  while (editEnd - STRETCH > Math.max(growth, 0) && agrees(editEnd - STRETCH)) editEnd -= STRETCH;
  while (editEnd > Math.max(growth, 0) && now.charCodeAt(editEnd - 1) === before.charCodeAt(editEnd - 1 - growth))
    editEnd--;
  return (offset) => (offset < editEnd ? offset : offset - growth);
}

/** Two sites may share a hash. That costs a simulation, and nothing else, as each origin is given out once. */
function hashOf({ span, calls }: Site, startOf: (span: Span) => number): number {
  let hash = startOf(span);
  for (const call of calls) hash = (Math.imul(hash, 1_000_003) + startOf(call)) & 0x3fffffff;
  return hash;
}

/** A key holds a site's hash above this, and its number below. */
const NUMBERS = 2 ** 23;

/** The origins of an earlier evaluation, for the sites that an edit has only moved. */
export class EarlierOrigins {
  /** Sorted. Every edit lists all of a file's sites anew, so they are kept off the heap. */
  private readonly keys: Float64Array;
  private readonly origins: Float64Array;
  private readonly texts = new Map<string, string>();
  private readonly shifts = new Map<TextUnit, Shift>();

  constructor(sites: ReadonlyMap<Origin, Site>) {
    this.keys = new Float64Array(sites.size);
    this.origins = new Float64Array(sites.size);
    const units = new Set<TextUnit>();
    const startOf = ({ unit, start }: Span): number => {
      units.add(unit);
      return start;
    };
    let number = 0;
    sites.forEach((site, origin) => {
      this.keys[number] = hashOf(site, startOf) * NUMBERS + number;
      this.origins[number++] = origin;
    });
    this.keys.sort();
    for (const unit of units) this.texts.set(unitKey(unit), unit.text);
  }

  /** The first origin of the site's place that is still free. */
  find(site: Site, isFree: (origin: Origin) => boolean): Origin | undefined {
    const first = hashOf(site, this.earlierStart) * NUMBERS;
    const originOf = (key: number): Origin => this.origins[key - first] as Origin;
    // A loop takes its place's origins in order, so the free ones come last.
    const isPassed = (key: number): boolean => key < first || (key < first + NUMBERS && !isFree(originOf(key)));
    const key = this.keys[lastIndex(this.keys, isPassed) + 1];
    return key !== undefined && key < first + NUMBERS ? originOf(key) : undefined;
  }

  private readonly earlierStart = ({ unit, start }: Span): number => {
    const shift = this.shifts.get(unit) ?? shiftBack(this.texts.get(unitKey(unit)) ?? "", unit.text);
    this.shifts.set(unit, shift);
    return shift(start);
  };
}
