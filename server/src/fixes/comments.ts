import type { Fix, HotKeys } from "@joinlens/engine/fixes";
import { DEFINITIONS } from "@joinlens/engine/fixes";
import type { Side } from "@joinlens/engine/logical";

/** What the code calls each side of a join, where it has a name. */
export type SideNames = { readonly [side in Side]?: string };

const MAX_NAME_LENGTH = 40;

/** A name that could end a comment, or open a placeholder, stays out of it. */
const mention = (name: string | undefined, otherwise: string): string =>
  name !== undefined && name.length <= MAX_NAME_LENGTH && /^[\p{L}\p{N}_.]+$/u.test(name) ? name : otherwise;

/** The comment that goes with a fix: one line, with no marker. A fix that only takes code away has none. */
export const commentOn = (fix: Fix, names: SideNames = {}): string | undefined =>
  DEFINITIONS[fix.id].comment(fix, {
    side: (side) => mention(names[side], `the ${side} side`),
    key: ({ name }) => mention(name, "key"),
  });

/** Hot keys go out of date, so the code says how old they are. */
export const provenanceOf = ({ measured }: HotKeys): string =>
  measured && /^[\d-]+$/.test(measured)
    ? `Hot keys as measured on ${measured}.`
    : "Hot keys from joinlens.yaml, undated.";

interface Range {
  readonly start: number;
  readonly end: number;
}

/** What a fix writes beside a salt, and whatever else names one. */
const ABOUT_SALT = /\bsalt|_salt|^Spread (each key|the hot|the rows with no)|^Hot keys (as|from) |^Read this way, /i;

/**
 * The comments that speak of a salt on the lines of `places`, or directly above them. Each range takes in the blank
 * before its comment or, where that has a line to itself, the line.
 */
export function saltRemarks(text: string, comments: readonly Range[], places: readonly Range[]): Range[] {
  const lineStart = (at: number): number => (at === 0 ? 0 : text.lastIndexOf("\n", at - 1) + 1);
  const lineEnd = (at: number): number => (text.includes("\n", at) ? text.indexOf("\n", at) : text.length);
  const isAlone = ({ start, end }: Range): boolean =>
    (text.slice(lineStart(start), start) + text.slice(end, lineEnd(end))).trim() === "";
  const wordsOf = ({ start, end }: Range): string => text.slice(start, end).replace(/^(#|--|\/\*)\s*|\s*\*\/$/g, "");

  // A sentence may run over several lines, which then stay or go together.
  const remarks: Range[][] = [];
  for (const comment of comments) {
    const last = remarks.at(-1)?.at(-1);
    const continues =
      last &&
      isAlone(last) &&
      isAlone(comment) &&
      lineEnd(last.end) + 1 === lineStart(comment.start) &&
      !wordsOf(last).endsWith(".");
    if (continues) remarks.at(-1)?.push(comment);
    else remarks.push([comment]);
  }
  const topOf = (at: number): number => {
    let top = lineStart(at);
    for (const comment of comments.toReversed())
      if (isAlone(comment) && lineEnd(comment.end) + 1 === top) top = lineStart(comment.start);
    return top;
  };
  const zones = places.map(({ start, end }) => ({ start: topOf(start), end: lineEnd(end) }));
  return remarks
    .filter((lines) => {
      const words = lines.map(wordsOf).join(" ");
      const isNear = zones.some(({ start, end }) => lines.every((line) => start <= line.start && line.start <= end));
      return isNear && ABOUT_SALT.test(words) && !/^\+|joinlens:|noqa|type:|pylint/.test(words);
    })
    .flat()
    .map((comment) =>
      isAlone(comment)
        ? { start: lineStart(comment.start), end: Math.min(text.length, lineEnd(comment.end) + 1) }
        : { start: text.slice(0, comment.start).replace(/[ \t]+$/, "").length, end: comment.end },
    );
}

/** The parts of a range that none of the others covers. */
export function uncovered(range: Range, others: readonly Range[]): Range[] {
  const parts: Range[] = [];
  let start = range.start;
  for (const other of others.toSorted((a, b) => a.start - b.start)) {
    if (other.end <= start || other.start >= range.end) continue;
    if (other.start > start) parts.push({ start, end: other.start });
    start = other.end;
  }
  return start < range.end ? [...parts, { start, end: range.end }] : parts;
}
