// The layout that a run's text and a comparison's share.
import { groupBy } from "@joinlens/engine/base";
import type { Span } from "../../documents/mapped-text";
import { aligned, painter, type Style, wrapped } from "../../present";
import { counted } from "../../present/histogram";
import { shownPlace, usesColour } from "../terminal";
import { INDENT, MAX_COLUMNS } from "./text";

/** The first stands for them all. */
export type Alike<Item> = readonly [Item, ...Item[]];

/** `job.py:12`, with a star where the code has changed since the run. */
export const lineOf = ({ span, changed }: { span: Span; changed: boolean }): string =>
  shownPlace(span).replace(/:\d+$/, changed ? "*" : "");

/** With an empty line between each two. */
export const sections = (parts: readonly (readonly string[])[]): string[] =>
  parts.filter(({ length }) => length > 0).flatMap((lines, at) => (at === 0 ? lines : ["", ...lines]));

export class Page {
  readonly paint = painter(usesColour());
  readonly width = Math.min(process.stdout.columns || MAX_COLUMNS, MAX_COLUMNS);

  /** With `all`, no list is cut or folded. */
  constructor(readonly all: boolean) {}

  limit(most: number): number {
    return this.all ? Infinity : most;
  }

  first<Item>(items: readonly Item[], most: number): Item[] {
    return items.slice(0, this.limit(most));
  }

  /** The turns of a loop would fill a list, so one that is too long has its like items together. */
  folded<Item>(items: readonly Item[], most: number, likenessOf: (item: Item) => string): Alike<Item>[] {
    return items.length > this.limit(most) ? groupBy(items, likenessOf) : items.map((item) => [item]);
  }

  more(count: number, noun: string): string[] {
    return count > 0 ? [this.paint("dim", `${INDENT}And ${counted(count, `more ${noun}`)}. --all lists them.`)] : [];
  }

  sentences(text: string, indent: string, style?: Style): string[] {
    return wrapped(text, this.width - indent.length).map((line) => indent + (style ? this.paint(style, line) : line));
  }

  /** The headings' line, and one for each row. The `numeric` columns are set to the right, and empty ones left out. */
  table(headings: readonly string[], rows: readonly string[][], numeric: readonly number[] = []): string[] {
    const filled = headings.flatMap((_, column) => (rows.some((cells) => cells[column]) ? column : []));
    const lines = aligned(
      [headings, ...rows].map((cells) => filled.map((column) => cells[column] ?? "")),
      numeric.map((column) => filled.indexOf(column)),
    );
    return lines.map((line, at) => INDENT + (at === 0 ? this.paint("dim", line) : line));
  }
}
