import type { Position, Range } from "vscode-languageserver";
import { type Hover, MarkupKind } from "vscode-languageserver";
import { editsOfFile } from "../documents/apply-edits";
import type { Document } from "../documents/document";
import type { Span, TextEdit, TextUnit } from "../documents/mapped-text";
import { positionOf } from "../documents/mapping";
import { withoutByteOrderMark } from "../documents/saved-text";
import { fileName, visible } from "../present/text";

/** Notes that the editor has this file open as text. If it is a notebook, as Synapse's are, its cells lie in JSON strings. */
export function noteShownAsText(document: Document): void {
  const cells = document.units.filter((unit) => unit.cell !== undefined && !unit.embedding);
  if (cells.length === 0 || !("text" in document.source)) return;
  const file = { path: document.path, text: withoutByteOrderMark(document.source.text) };
  const toFile = (edits: readonly TextEdit[]): readonly TextEdit[] => editsOfFile(document, file.text, edits);
  for (const cell of cells) cell.embedding = { file, toFile };
}

/** Where a span stands in the text that the editor shows. */
export function shownSpan(span: Span): Span {
  const { unit } = span;
  const { embedding } = unit;
  if (!embedding) return span;
  const { file, toFile } = embedding;
  const point = (_: unknown, at: number): TextEdit => ({ unit, start: at, end: at, text: "" });
  embedding.offsets ??= toFile(Array.from({ length: unit.text.length + 1 }, point)).map(({ start }) => start);
  const start = embedding.offsets[span.start] ?? 0;
  return { unit: file, start, end: embedding.offsets[span.end] ?? start };
}

export function shownEdit(edit: TextEdit): TextEdit {
  const { embedding } = edit.unit;
  if (!embedding) return edit;
  const [escaped = edit] = embedding.toFile([edit]);
  return { ...escaped, unit: embedding.file };
}

export function rangeOf(span: Span): Range {
  const { unit, start, end } = shownSpan(span);
  const at = (offset: number): Position => {
    const { line, column } = positionOf(unit, offset);
    return { line: line - 1, character: column - 1 };
  };
  return { start: at(start), end: at(end) };
}

export const positionAt = (unit: TextUnit, offset: number): Position =>
  rangeOf({ unit, start: offset, end: offset }).start;

/** Whether the editor shows both in one text. */
export function sameUnit(a: TextUnit, b: TextUnit): boolean {
  const shownCell = (unit: TextUnit): number | undefined => shownSpan({ unit, start: 0, end: 0 }).unit.cell;
  return a.path === b.path && (a.cell === b.cell || shownCell(a) === shownCell(b));
}

/** Ends count, so that a cursor just after a word is on it. */
export function touches(one: Span, other: Span): boolean {
  const [a, b] = [shownSpan(one), shownSpan(other)];
  return a.start <= b.end && b.start <= a.end && sameUnit(a.unit, b.unit);
}

/** The span grown to whole lines, without the last one's ending. */
export function wholeLines({ unit, start, end }: Span): Span {
  const lineEnd = unit.text.slice(end).search(/[\r\n]|$/);
  return { unit, start: start === 0 ? 0 : unit.text.lastIndexOf("\n", start - 1) + 1, end: end + lineEnd };
}

/** "enrich.py:12", or "enrich.ipynb:cell 3:2". */
export function shortPlace({ unit, start }: Span): string {
  const inCell = unit.cell === undefined ? "" : `cell ${unit.cell}:`;
  return `${visible(fileName(unit.path))}:${inCell}${positionOf(unit, start).line}`;
}

export const markdownHover = (value: string, span: Span): Hover => ({
  contents: { kind: MarkupKind.Markdown, value },
  range: rangeOf(span),
});
