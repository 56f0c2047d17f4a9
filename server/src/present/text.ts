import type { Phrase } from "@joinlens/engine/base";
import type { Span, TextUnit } from "../documents/mapped-text";
import { positionOf } from "../documents/mapping";
import type { Sites } from "../sites/sites";

/** A piece of a sentence whose lines are resolved. It holds no control character, so it stays on its line. */
export type Inline =
  | { readonly kind: "words" | "code"; readonly text: string }
  | { readonly kind: "place"; readonly text: string; readonly span: Span };

export type Text = readonly Inline[];

/** Turns phrases into text for the reader of one file or cell. */
export type Resolve = (phrase: Phrase) => Text;

const SHORT_ESCAPES: Readonly<Record<string, string>> = { "\n": "\\n", "\r": "\\r", "\t": "\\t" };

/** Spells out what would break a line, drive a terminal or reorder the text around it. */
export const visible = (text: string): string =>
  text.replace(/[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu, (character) => {
    const hex = character.charCodeAt(0).toString(16);
    return SHORT_ESCAPES[character] ?? (hex.length > 2 ? `\\u${hex.padStart(4, "0")}` : `\\x${hex.padStart(2, "0")}`);
  });

export const fileName = (path: string): string => path.replace(/^.*[\\/]/, "");

/** "line 14", "line 3 of cell 2" or "line 14 of helpers.py", saying only what differs from the reader's place. */
export function placeName({ unit, start }: Span, reader: TextUnit): string {
  const elsewhere = unit.path !== reader.path;
  const cell = unit.cell !== undefined && (elsewhere || unit.cell !== reader.cell) ? ` of cell ${unit.cell}` : "";
  return visible(`line ${positionOf(unit, start).line}${cell}${elsewhere ? ` of ${fileName(unit.path)}` : ""}`);
}

export const resolver =
  (sites: Sites, reader: TextUnit): Resolve =>
  (phrase) =>
    phrase.map((part): Inline => {
      if (typeof part === "string") return { kind: "words", text: visible(part) };
      if ("code" in part) return { kind: "code", text: visible(part.code) };
      const { span } = sites.get(part.at);
      return { kind: "place", text: placeName(span, reader), span };
    });

export const plain = (text: Text): string =>
  text.map((run) => (run.kind === "code" ? `\`${run.text}\`` : run.text)).join("");

/** One line of plain text, for diagnostics, titles and the JSON report. `reader` is where it will be shown. */
export const phraseLine = (phrase: Phrase, sites: Sites, reader: TextUnit): string =>
  plain(resolver(sites, reader)(phrase));

/** For a label, which has no room for backticks and names no line. */
export const bare = (phrase: Phrase): string =>
  visible(phrase.map((part) => (typeof part === "string" ? part : "code" in part ? part.code : "")).join(""));

export const words = (text: string): Text => [{ kind: "words", text }];

export const joined = (texts: readonly Text[], separator: string): Text =>
  texts.flatMap((text, index) => (index === 0 ? text : [{ kind: "words", text: separator }, ...text]));

export const capitalized = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);

/** Gives the text a capital and a full stop, whether it came as a sentence or as a clause. */
export function asSentence(text: Text): Text {
  const last = text.at(-1);
  const runs = text.map((run, index) =>
    index === 0 && run.kind !== "code" ? { ...run, text: capitalized(run.text) } : run,
  );
  return last?.kind === "words" && /[.?]$/.test(last.text) ? runs : [...runs, { kind: "words", text: "." }];
}

export const withoutRepeats = (texts: readonly Text[]): Text[] => [
  ...new Map(texts.map((text) => [plain(text), text])).values(),
];

export const textsOf = (phrases: readonly Phrase[], resolve: Resolve): Text[] => withoutRepeats(phrases.map(resolve));

export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? "" : "s"}`;
