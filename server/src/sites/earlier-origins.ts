import type { Origin } from "@joinlens/engine/reasons";
import type { Span, TextUnit } from "../documents/mapped-text";
import { lastIndex } from "../documents/mapping";
import type { Site } from "./sites";

type Shift = (offset: number) => number;

const unitKey = ({ path, cell }: TextUnit): string => `${path}\0${cell}`;

/** Where an offset of `now` was in `before`, taking all that lies between their common start and end as edited. */
function shiftBack(before: string, now: string): Shift {
  if (before === now) return (offset) => offset;
  const growth = now.length - before.length;
  let editEnd = now.length;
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

/** The origins of an earlier evaluation, for the sites that an edit has only moved. */
export class EarlierOrigins {
  private readonly byHash = new Map<number, Origin[]>();
  private readonly texts = new Map<string, string>();
  private readonly shifts = new Map<TextUnit, Shift>();

  constructor(sites: ReadonlyMap<Origin, Site>) {
    const units = new Set<TextUnit>();
    sites.forEach((site, origin) => {
      units.add(site.span.unit);
      for (const call of site.calls) units.add(call.unit);
      const hash = hashOf(site, (span) => span.start);
      const origins = this.byHash.get(hash);
      if (origins) origins.push(origin);
      else this.byHash.set(hash, [origin]);
    });
    for (const unit of units) this.texts.set(unitKey(unit), unit.text);
  }

  /** The first origin of the site's place that is still free. */
  find(site: Site, isFree: (origin: Origin) => boolean): Origin | undefined {
    const origins = this.byHash.get(hashOf(site, this.earlierStart)) ?? [];
    // A loop takes its place's origins in order, so the free ones come last.
    return origins[lastIndex(origins, (known) => !isFree(known)) + 1];
  }

  private readonly earlierStart = ({ unit, start }: Span): number => {
    const shift = this.shifts.get(unit) ?? shiftBack(this.texts.get(unitKey(unit)) ?? "", unit.text);
    this.shifts.set(unit, shift);
    return shift(start);
  };
}
