import type { Span } from "../documents/mapped-text";
import { positionOf } from "../documents/mapping";
import { inSameUnit, type Site, type Sites } from "./sites";

/** The last word that a diagnostic underlines. The comma of `FROM a, b` is a join too. */
const wordOf = ({ unit, start, end }: Span): string =>
  unit.text
    .slice(start, end)
    .match(/[\p{L}\p{N}_]+/gu)
    ?.at(-1)
    ?.toLowerCase() ?? "join";

/**
 * What an `ignore` comment calls one of several places: `join-2` is the second `join` from `line` on, which stays true
 * when a formatter breaks the line. In a query that is written above the call that runs it, that is `query-join-2`.
 */
export function placeName({ span, host }: Site, comment: Span, line: number, sites: Sites): string | undefined {
  const isBelow = (other: Span): boolean =>
    inSameUnit(other, comment) && positionOf(other.unit, other.start).line >= line;
  const isInQuery = !isBelow(span);
  if (isInQuery && host === undefined) return undefined;
  const word = wordOf(span);
  const earlier = sites
    .all()
    .filter((other) => (isInQuery ? other.host === host : isBelow(other.span)))
    .filter((other) => inSameUnit(other.span, span) && other.span.start < span.start && wordOf(other.span) === word);
  return `${isInQuery ? "query-" : ""}${word}-${new Set(earlier.map((other) => other.span.start)).size + 1}`;
}
