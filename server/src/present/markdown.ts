import type { Span } from "../documents/mapped-text";
import { histogramLines } from "./histogram";
import { SIDE_HEADINGS, type SideRow, sideCells } from "./sides";
import { joined, type Text } from "./text";
import { type FixView, type PlaceView, showsSides } from "./view";

/** The address of a place in the user's code. */
export type Linker = (span: Span) => string;

/** Escapes Markdown, HTML, and the bare addresses that renderers turn into links. */
export const markdownWords = (words: string): string =>
  words.replace(/[\\`*_[\]<>|&~#$@]|:(?=\/\/)|(?<=www)\.|^[-+=]|(?<=^\d+)[.)](?= )/gi, "\\$&");

function fenceFor(content: string, least: number): string {
  const longest = (content.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0);
  return "`".repeat(Math.max(least, longest + 1));
}

export function markdownCode(text: string): string {
  const fence = fenceFor(text, 1);
  const padding = /^[` ]|[` ]$|^$/.test(text) ? " " : "";
  return fence + padding + text + padding + fence;
}

export const markdownLink = (label: string, address: string): string =>
  `[${markdownWords(label)}](${address.replace(/[() <>]/g, (character) => `%${character.charCodeAt(0).toString(16)}`)})`;

export function markdownText(text: Text, link: Linker): string {
  let markdown = "";
  // Neighbouring words are escaped together, since an address may be split between them.
  let words = "";
  for (const run of text) {
    if (run.kind === "words") {
      words += run.text;
      continue;
    }
    // A `!` just before a link would make it an image, and two code spans that touch would merge.
    const before = markdownWords(words).replace(/!$/, "\\!") || (markdown.endsWith("`") ? " " : "");
    markdown += before + (run.kind === "place" ? markdownLink(run.text, link(run.span)) : markdownCode(run.text));
    words = "";
  }
  return markdown + markdownWords(words);
}

export function codeBlock(lines: readonly string[]): string {
  const content = lines.join("\n");
  const fence = fenceFor(content, 3);
  return `${fence}joinlens-histogram\n${content}\n${fence}`;
}

/** The cells are Markdown already, and the first row holds the headings. */
export function markdownTable([headings = [], ...rows]: readonly (readonly string[])[]): string {
  // A hover's table has no padding of its own.
  const row = (cells: readonly string[]): string => `| ${cells.join(" &emsp;| ")} |`;
  return [row(headings), `|${" :-- |".repeat(headings.length)}`, ...rows.map(row)].join("\n");
}

function sidesTable(sides: readonly SideRow[]): string {
  // Renderers disagree on a pipe inside a table's code span, so such a name goes as escaped words.
  const name = (text: string): string => (text.includes("|") ? markdownWords(text) : markdownCode(text));
  return markdownTable([
    ["", ...SIDE_HEADINGS],
    ...sides.map((side) => [name(side.name), ...sideCells(side).map(markdownWords)]),
  ]);
}

export function placeMarkdown(view: PlaceView, link: Linker): string {
  const text = (runs: Text): string => markdownText(runs, link);
  const labelled = (label: string, items: readonly Text[]): string =>
    items.length > 0 ? `${label} ${text(joined(items, "; "))}.` : "";
  const fixItem = ({ title, outcome, caveat }: FixView, index: number): string =>
    `${index + 1}. ${text(title)}: ${text(outcome)}.${caveat ? ` ${text(caveat)}` : ""}`;
  const paragraphs = [
    [`**${text(view.heading)} ${markdownWords(view.verdict)}**`, text(joined(view.causes, " "))]
      .filter(Boolean)
      .join("  \n"),
    view.histogram.length > 0 ? codeBlock(histogramLines(view.histogram)) : "",
    showsSides(view) ? sidesTable(view.sides) : "",
    view.fixes.map(fixItem).join("\n"),
    view.notes.map(text).join("  \n"),
    labelled("Waits on", view.waitsOn),
    labelled("Assumed:", [...view.assumptions.decisive, ...view.assumptions.own]),
  ];
  return paragraphs.filter(Boolean).join("\n\n");
}
