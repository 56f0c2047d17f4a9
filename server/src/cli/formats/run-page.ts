// The layout that a run's text and a comparison's share.
import { groupBy } from "@joinlens/engine/base";
import type { Span } from "../../documents/mapped-text";
import { aligned, painter, type Style, wrapped } from "../../present";
import { counted } from "../../present/histogram";
import { shownPlace, usesColour } from "../terminal";
import { INDENT, MAX_COLUMNS } from "./text";

/** `job.py:12`, with a star where the code has changed since the run. */
export const lineOf = ({ span, changed }: { span: Span; changed: boolean }): string =>
  shownPlace(span).replace(/:\d+$/, changed ? "*" : "");

export class Page {
  protected readonly paint = painter(usesColour());
  protected readonly width = Math.min(process.stdout.columns || MAX_COLUMNS, MAX_COLUMNS);

  /** With `all`, no list is cut and nothing stands for its likes. */
  constructor(private readonly all: boolean) {}

  protected first<Item>(items: readonly Item[], most: number): Item[] {
    return items.slice(0, this.all ? Infinity : most);
  }

  protected grouped<Item>(items: readonly Item[], keyOf: (item: Item) => string): [Item, ...Item[]][] {
    return this.all ? items.map((item) => [item]) : groupBy(items, keyOf);
  }

  protected more(count: number, noun: string): string[] {
    return count > 0 ? [this.paint("dim", `${INDENT}And ${counted(count, `more ${noun}`)}. --all lists them.`)] : [];
  }

  protected sentences(text: string, indent: string, style?: Style): string[] {
    return wrapped(text, this.width - indent.length).map((line) => indent + (style ? this.paint(style, line) : line));
  }

  /** The headings' line, and one for each row. A column with nothing in it is left out. */
  protected table(headings: readonly string[], rows: readonly string[][], numeric: readonly string[]): string[] {
    const filled = headings.flatMap((_, column) => (rows.some((cells) => cells[column]) ? column : []));
    const lines = aligned(
      [headings, ...rows].map((cells) => filled.map((column) => cells[column] ?? "")),
      filled.flatMap((column, at) => (numeric.includes(headings[column] ?? "") ? at : [])),
    );
    return lines.map((line, at) => INDENT + (at === 0 ? this.paint("dim", line) : line));
  }

  protected sections(sections: readonly (readonly string[])[]): string[] {
    return sections.filter(({ length }) => length > 0).flatMap((lines, at) => (at === 0 ? lines : ["", ...lines]));
  }
}
