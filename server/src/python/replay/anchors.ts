import type { Origin } from "@joinlens/engine/reasons";
import type { Span } from "../../documents/mapped-text";
import type { Site, SiteSyntax } from "../../sites/sites";

/** A span, counted from the start of one of a recording's top-level statements, which an edit can only move. */
export interface Anchor {
  readonly home: number;
  readonly start: number;
  readonly end: number;
}

export interface AnchoredSite extends Pick<Site, "host" | "sideNames"> {
  readonly origin: Origin;
  readonly span: Anchor;
  readonly statement: Anchor;
  readonly calls: readonly Anchor[];
}

/** Its `home` is negative where the span lies in none of them. */
export function anchorOf({ unit, start, end }: Span, homes: readonly Span[]): Anchor {
  const home = homes.findIndex((one) => one.unit === unit && one.start <= start && end <= one.end);
  const from = homes[home]?.start ?? 0;
  return { home, start: start - from, end: end - from };
}

export function spanOfAnchor({ home, start, end }: Anchor, homes: readonly Span[]): Span {
  const { unit, start: from } = homes[home] as Span;
  return { unit, start: from + start, end: from + end };
}

/** A site of code that was not evaluated anew. Only its syntax, which few sites are asked for, needs that. */
export class ReplayedSite implements Site {
  constructor(
    private readonly anchored: AnchoredSite,
    private readonly homes: readonly Span[],
    private readonly evaluated: (origin: Origin) => Site,
  ) {}

  get span(): Span {
    return spanOfAnchor(this.anchored.span, this.homes);
  }

  get statement(): Span {
    return spanOfAnchor(this.anchored.statement, this.homes);
  }

  get calls(): Span[] {
    return this.anchored.calls.map((call) => spanOfAnchor(call, this.homes));
  }

  get host(): Site["host"] {
    return this.anchored.host;
  }

  get sideNames(): Site["sideNames"] {
    return this.anchored.sideNames;
  }

  get syntax(): SiteSyntax | undefined {
    return this.evaluated(this.anchored.origin).syntax;
  }
}
