import type { Encoder, MappedText, Segment, Span, TextUnit } from "./mapped-text";
import { mappedSpan } from "./mapping";

/** The part of one line that is code: no line break, and no prefix such as `# MAGIC `. */
export interface Line {
  readonly start: number;
  readonly text: string;
}

/** Consecutive lines of one unit, and the comment prefix that each hides behind. */
export interface Excerpt {
  readonly unit: TextUnit;
  readonly lines: readonly Line[];
  readonly prefix: string;
}

export const isBlank = (line: Line): boolean => line.text.trim() === "";

export const endOf = (line: Line): number => line.start + line.text.length;

export const lineFrom = (line: Line, column: number): Line => ({
  start: line.start + column,
  text: line.text.slice(column),
});

export const lineEnding = (text: string): string => /\r\n?|\n/.exec(text)?.[0] ?? "\n";

function linesOf(text: string): Line[] {
  let start = 0;
  return text.split(/\r\n?|\n/).map((content) => {
    const line = { start, text: content };
    start = endOf(line) + (text.startsWith("\r\n", endOf(line)) ? 2 : 1);
    return line;
  });
}

export const wholeExcerpt = (unit: TextUnit): Excerpt => ({ unit, lines: linesOf(unit.text), prefix: "" });

export function trimmed(lines: readonly Line[]): readonly Line[] {
  const isFilled = (line: Line): boolean => !isBlank(line);
  return lines.slice(Math.max(lines.findIndex(isFilled), 0), lines.findLastIndex(isFilled) + 1);
}

/** The code behind a comment prefix, such as `# MAGIC`, and the one space that follows it. */
export function uncommented({ unit, lines }: Excerpt, marker: string): Excerpt {
  const strip = (line: Line): Line =>
    line.text.startsWith(marker) ? lineFrom(line, marker.length + Number(line.text[marker.length] === " ")) : line;
  return { unit, lines: lines.map(strip), prefix: `${marker} ` };
}

function encoderOf({ unit, prefix }: Excerpt): Encoder {
  const ending = lineEnding(unit.text);
  return (code) => code.replace(/\n/g, (_, at: number) => ending + (code[at + 1] === "\n" ? prefix.trimEnd() : prefix));
}

/** A stretch of a line that reads as something else, and may not be edited. */
export interface Mask {
  readonly from: number;
  readonly to: number;
  readonly text: string;
}

/** The span of lines that are code just as they stand in their unit. */
function verbatimSpan({ unit, lines, prefix }: Excerpt): Span | undefined {
  const [first, last] = [lines[0], lines.at(-1)];
  if (!first || !last || prefix !== "" || first.start === endOf(last)) return undefined;
  const follows = (line: Line, index: number): boolean =>
    index === 0 || (line.start === endOf(lines[index - 1] as Line) + 1 && unit.text[line.start - 1] === "\n");
  return lines.every(follows) ? { unit, start: first.start, end: endOf(last) } : undefined;
}

/** The excerpt as code, with `\n` for each line break. */
export function codeOf(excerpt: Excerpt, masks: ReadonlyMap<Line, Mask> = new Map()): MappedText {
  const { unit, lines, prefix } = excerpt;
  const encode = encoderOf(excerpt);
  const verbatim = masks.size === 0 && verbatimSpan(excerpt);
  if (verbatim) return mappedSpan(verbatim, encode);
  const onOneLine: Encoder = (code) => (code.includes("\n") ? undefined : code);
  const segments: Segment[] = [];
  let text = "";
  let position = lines[0]?.start ?? 0;
  let extendable = false;

  const add = (piece: string, end: number, encoder: Encoder | undefined): void => {
    const exact = piece.length === end - position && encoder === encode;
    const joined = exact && extendable ? segments.pop() : undefined;
    const source = { unit, start: joined?.source?.start ?? position, end };
    if (piece !== "" || joined) {
      segments.push({ start: joined?.start ?? text.length, end: text.length + piece.length, source, encode: encoder });
      extendable = exact;
    } else if (end > position) extendable = false;
    text += piece;
    position = end;
  };

  let breaks = "";
  for (const [index, line] of lines.entries()) {
    if (index > 0) breaks += "\n";
    // Text put on a line that lacks the whole prefix would fall out of the cell, so such a line has no place of its own.
    if (line.text === "" && index < lines.length - 1 && !unit.text.endsWith(prefix, line.start)) continue;
    add(breaks, line.start, encode);
    breaks = "";
    const mask = masks.get(line);
    if (mask) {
      add(line.text.slice(0, mask.from), line.start + mask.from, encode);
      add(mask.text, line.start + mask.to, undefined);
    }
    add(line.text.slice(mask?.to), endOf(line), mask ? onOneLine : encode);
  }
  return { text, segments };
}
