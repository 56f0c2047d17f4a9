import type { Interner, Origin } from "@joinlens/engine/base";
import type { Span } from "../documents/mapped-text";
import type { SiteKey } from "./site-keys";

/** What a front end keeps of a site for its fix writer. Each front end extends it. */
export interface SiteSyntax {
  readonly language: "python" | "sql";
}

/** One evaluation of a place in the source. */
export interface Site {
  /** What a diagnostic underlines: a method's name, the `JOIN` keyword, a hint's name. */
  readonly span: Span;
  /** The whole statement, whose comments apply to it. */
  readonly statement: Span;
  /** The calls and `%run`s that led here, outermost first. */
  readonly calls: readonly Span[];
  readonly syntax?: SiteSyntax;
  /** For SQL inside a Python string: the Python call that it is passed to. */
  readonly host?: Origin;
  /** For a join: what the code calls each side, where that is a plain variable, alias or table. */
  readonly sideNames?: { readonly left?: string; readonly right?: string };
}

const ORIGIN = ["origin"] as const;

let lastOrigin = 0;
const newOrigin = (): Origin => ++lastOrigin as Origin;

/** The table behind origins. Each evaluation of a place gets its own, so a loop's joins stay apart. */
export class Sites {
  private readonly sites = new Map<Origin, Site>();

  constructor(private readonly interner: Interner) {}

  /** A site has the origin that its key had at the same turn of an earlier evaluation, so origins say nothing of order. */
  add(site: Site & { readonly key: SiteKey }): Origin {
    const origin = this.interner.keeps ? this.interner.intern(site.key, ORIGIN, undefined, newOrigin) : newOrigin();
    this.sites.set(origin, site);
    return origin;
  }

  all(): Site[] {
    return [...this.sites.values()];
  }

  readonly bySource = (a: Origin, b: Origin): number => {
    const [first, second] = [this.get(a).span, this.get(b).span];
    if (first.unit.path === second.unit.path) return bySourceOrder(first, second);
    return first.unit.path < second.unit.path ? -1 : 1;
  };

  get(origin: Origin): Site {
    return this.sites.get(origin) as Site;
  }
}

export const inSameUnit = (a: Span, b: Span): boolean => a.unit.path === b.unit.path && a.unit.cell === b.unit.cell;

/** Equal for every evaluation of one place, in any analysis. */
export const placeKey = ({ unit, start }: Span): string => `${unit.path}\0${unit.cell}\0${start}`;

export const bySourceOrder = (a: Span, b: Span): number => (a.unit.cell ?? 0) - (b.unit.cell ?? 0) || a.start - b.start;
