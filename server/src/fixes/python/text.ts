import type { PlacedCell } from "../../python/site";
import type { Node, Range } from "../../python/syntax/nodes";
import type { Change } from "./draft";

export const lineStart = (text: string, offset: number): number =>
  offset === 0 ? 0 : text.lastIndexOf("\n", offset - 1) + 1;

export function lineEnd(text: string, offset: number): number {
  const end = text.indexOf("\n", offset);
  return end < 0 ? text.length : end;
}

/** The indentation of the line that holds the offset. */
export const indentAt = (text: string, offset: number): string =>
  /^[ \t]*/.exec(text.slice(lineStart(text, offset), lineEnd(text, offset)))?.[0] ?? "";

export const opensLine = (text: string, offset: number): boolean =>
  text.slice(lineStart(text, offset), offset).trim() === "";

/** Only a comment follows it on its line. */
export const closesLine = (text: string, offset: number): boolean =>
  /^\s*(#|$)/.test(text.slice(offset, lineEnd(text, offset)));

/** Where the lines of comment directly above a line begin, one offset for each, top first. */
export function commentLinesAbove(text: string, offset: number): number[] {
  const starts: number[] = [];
  for (let start = lineStart(text, offset); start > 0; ) {
    const end = start - 1;
    start = lineStart(text, end);
    const line = text.slice(start, end);
    if (!/^\s*#/.test(line) || /^#!|coding[:=]|"""|'''/.test(line)) break;
    starts.unshift(start + line.indexOf("#"));
  }
  return starts;
}

export const commentsIn = ({ comments }: PlacedCell, { start, end }: Range): Range[] =>
  comments.filter((comment) => comment.start >= start && comment.end <= end);

/** The punctuation and space between two nodes, with its comments blanked. */
export const gapBetween = (text: string, start: number, end: number): string =>
  text.slice(start, end).replace(/#.*/g, (comment) => " ".repeat(comment.length));

const oneToALine = (text: string, items: readonly Range[]): boolean =>
  items.every(({ start }) => opensLine(text, start) && !text.endsWith("\\\n", lineStart(text, start)));

const separator = (text: string, items: readonly Range[]): string =>
  items.length > 1 && oneToALine(text, items) ? `,\n${indentAt(text, (items[0] as Range).start)}` : ", ";

/** Adds to a comma-separated list that is not empty, before `next` or at the end, in the list's own layout. */
export function itemAdded(text: string, items: readonly Range[], item: string, next?: Range): Change {
  if (next) return { start: next.start, end: next.start, text: item + separator(text, items) };
  const last = items.at(-1) as Range;
  const end = lineEnd(text, last.end);
  if (oneToALine(text, items) && gapBetween(text, last.end, end).trim() === ",") {
    return { start: end, end, text: `\n${indentAt(text, last.start)}${item},` };
  }
  return { start: last.end, end: last.end, text: separator(text, items) + item };
}

/** The ranges that take some items out of a list, with their commas or operators. At least one item must stay. */
export function itemsRemoved(items: readonly Range[], removed: readonly Range[]): Range[] {
  const firstKept = items.findIndex((item) => !removed.includes(item));
  return items.flatMap((item, index) => {
    if (!removed.includes(item)) return [];
    return index < firstKept
      ? { start: item.start, end: (items[index + 1] as Range).start }
      : { start: (items[index - 1] as Range).end, end: item.end };
  });
}

const ESCAPES: Readonly<Record<string, string>> = { "\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t" };

function escaped(character: string): string {
  const hex = (character.codePointAt(0) as number).toString(16);
  return ESCAPES[character] ?? (hex.length > 4 ? `\\U${hex.padStart(8, "0")}` : `\\u${hex.padStart(4, "0")}`);
}

/** What cannot be seen, or could end a line, is escaped. */
export function stringLiteral(value: string, quote: string): string {
  const text = value.replace(/\\|(?! )[\p{C}\p{Z}]/gu, escaped).replaceAll(quote, `\\${quote}`);
  return quote + text + quote;
}

/** The value of a string that is one literal, with no escape and no hole. */
export function plainString({ source }: { readonly source: string }, node: Node | undefined): string | undefined {
  return node?.kind === "string" ? /^(["'])([^"'\\]*)\1$/.exec(source.slice(node.start, node.end))?.[2] : undefined;
}
