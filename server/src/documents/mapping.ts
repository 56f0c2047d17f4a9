import { memoize } from "@joinlens/engine/base";
import type { Encoder, MappedText, Segment, Span, TextEdit, TextUnit } from "./mapped-text";

const asIs: Encoder = (code) => code;

/** A stretch of a unit, character for character. */
export function mappedSpan(source: Span, encode: Encoder = asIs): MappedText {
  const text = source.unit.text.slice(source.start, source.end);
  return { text, segments: [{ start: 0, end: text.length, source, encode }] };
}

export const wholeUnit = (unit: TextUnit, encode?: Encoder): MappedText =>
  mappedSpan({ unit, start: 0, end: unit.text.length }, encode);

/** Text that cannot be edited. `source` is what it stands for, such as the hole of an f-string. */
export const unmapped = (text: string, source?: Span): MappedText => ({
  text,
  segments: [{ start: 0, end: text.length, source, encode: undefined }],
});

const isExact = ({ start, end, source }: Segment): boolean =>
  source !== undefined && source.end - source.start === end - start;

/** The index of the last item that `before` holds for, in a list where those come first. */
export function lastIndex<T>(items: ArrayLike<T>, before: (item: T) => boolean): number {
  let low = 0;
  let high = items.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (before(items[middle] as T)) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

function clipped(segment: Segment, from: number, to: number): Segment {
  const start = Math.max(from, segment.start);
  const end = Math.min(to, segment.end);
  const { source } = segment;
  if (start === segment.start && end === segment.end) return segment;
  if (!source || !isExact(segment)) return { start, end, source, encode: undefined };
  const shift = source.start - segment.start;
  return { start, end, source: { unit: source.unit, start: start + shift, end: end + shift }, encode: segment.encode };
}

/** The segments under a range, clipped to it. */
function segmentsIn({ segments }: MappedText, start: number, end: number): Segment[] {
  const first = Math.max(
    lastIndex(segments, (segment) => segment.start <= start),
    0,
  );
  const found: Segment[] = [];
  for (let index = first; index < segments.length && (segments[index] as Segment).start < end; index++)
    found.push(clipped(segments[index] as Segment, start, end));
  return found;
}

const shifted = ({ start, end, source, encode }: Segment, by: number): Segment => ({
  start: start + by,
  end: end + by,
  source,
  encode,
});

export function sliceMapped(mapped: MappedText, start: number, end = mapped.text.length): MappedText {
  const segments = start < end ? segmentsIn(mapped, start, end) : [];
  return { text: mapped.text.slice(start, end), segments: segments.map((segment) => shifted(segment, -start)) };
}

export function concatMapped(parts: readonly MappedText[]): MappedText {
  let text = "";
  const segments: Segment[] = [];
  for (const part of parts) {
    for (const segment of part.segments) if (segment.end > segment.start) segments.push(shifted(segment, text.length));
    text += part.text;
  }
  return { text, segments };
}

/** The empty segments at one offset: at the start of the segment after it, and at the end of the one before. */
function pointsAt({ segments }: MappedText, offset: number): Segment[] {
  const index = lastIndex(segments, (segment) => segment.start <= offset);
  return [segments[index], segments[index - 1]].flatMap((segment) => {
    if (!segment?.source || offset > segment.end) return [];
    const { source } = segment;
    if (isExact(segment) || (offset !== segment.start && offset !== segment.end))
      return clipped(segment, offset, offset);
    const edge = offset === segment.start ? source.start : source.end;
    return {
      start: offset,
      end: offset,
      source: { unit: source.unit, start: edge, end: edge },
      encode: segment.encode,
    };
  });
}

/** Where a range of the text stands in the user's file. Of a range that was put together from several places, its start. */
export function spanOf(mapped: MappedText, start: number, end: number): Span | undefined {
  const segments = start < end ? segmentsIn(mapped, start, end) : pointsAt(mapped, start).slice(0, 1);
  let span: Span | undefined;
  for (const { source } of segments) {
    if (!source) continue;
    if (!span) span = source;
    else if (source.unit === span.unit && source.start >= span.end)
      span = { unit: span.unit, start: span.start, end: source.end };
  }
  return span;
}

/** The edit that replaces a range by `code`. Gives nothing unless the range lies within one literal, and `code` can be written there. */
export function editOf(mapped: MappedText, start: number, end: number, code: string): TextEdit | undefined {
  const segments =
    start < end
      ? segmentsIn(mapped, start, end)
      : pointsAt(mapped, start)
          .filter(({ encode }) => encode)
          .slice(0, 1);
  const [first, last] = [segments[0], segments.at(-1)];
  const inOrder = segments.every(
    ({ source, encode }, index) =>
      source && encode === first?.encode && source.start >= (segments[index - 1]?.source?.end ?? 0),
  );
  const text = inOrder ? first?.encode?.(code) : undefined;
  if (text === undefined || !first?.source || !last?.source) return undefined;
  return { unit: first.source.unit, start: first.source.start, end: last.source.end, text };
}

const lineStartsOf = memoize((unit: TextUnit): readonly number[] => {
  const starts = [0];
  for (const ending = /\r\n?|\n/g; ending.test(unit.text); ) starts.push(ending.lastIndex);
  return starts;
});

export interface Position {
  readonly line: number;
  readonly column: number;
}

/** Line and column count from 1, in UTF-16 units. */
export function positionOf(unit: TextUnit, offset: number): Position {
  const starts = lineStartsOf(unit);
  const index = lastIndex(starts, (start) => start <= offset);
  return { line: index + 1, column: offset - (starts[index] ?? 0) + 1 };
}

/** A line's text, without its ending. */
export function lineText(unit: TextUnit, line: number): string {
  const starts = lineStartsOf(unit);
  return unit.text.slice(starts[line - 1] ?? unit.text.length, starts[line]).replace(/\r?\n?$/, "");
}

/** Applies edits of one unit. Insertions at one place keep their order. */
export function applyToText(text: string, edits: readonly Omit<TextEdit, "unit">[]): string {
  let [result, position] = ["", 0];
  for (const edit of edits.toSorted((a, b) => a.start - b.start || a.end - b.end)) {
    if (edit.start < position) throw new Error("The edits overlap.");
    result += text.slice(position, edit.start) + edit.text;
    position = edit.end;
  }
  return result + text.slice(position);
}
