// Undoes what happens to a plan on its way from Spark to a file: a table's borders, escapes, a log's prefixes.
import { stripVTControlCharacters } from "node:util";
import { concatMap } from "@joinlens/engine/base";
import { UnreadableRun } from "../../runs";

const SECTIONS =
  "(?:Parsed|Analyzed|Optimized) Logical Plan|Physical Plan|Photon Explanation|Optimizer Statistics[^=]{0,40}|Subtree \\d+ / \\d+[^=]{0,200}";
/** `== Physical Plan ==` and its like. */
export const SECTION = new RegExp(`== (${SECTIONS}) ==`);

/** The start of any line of a tree but the first. */
const CONNECTOR = /[+:]- (?=[A-Z*!^=])/;

/** A literal's own `\n` stands in a line that is already part of a tree. */
const ESCAPED_BREAK = /^(?![ :]*[+:]- ).*?(?: ==(?:\\r)?\\n|\\n[+:]- )/;

const ENTITIES: Readonly<Record<string, string>> = { lt: "<", gt: ">", amp: "&", quot: '"', nbsp: " ", "#39": "'" };

function withPlainCharacters(text: string): string {
  const plain = (text.includes("\x1b") ? stripVTControlCharacters(text) : text)
    .replace(/[\uFEFF\u200B]/g, "")
    .replace(/[\u00A0\u2007\u202F]/g, " ");
  // A notebook's export is HTML. No plan has a `&lt;` of its own where a schema starts.
  const isHtml = plain.includes("struct&lt;") || plain.includes("&nbsp;");
  return isHtml ? plain.replace(/&(lt|gt|amp|quot|nbsp|#39);/g, (_, name: string) => ENTITIES[name] ?? "") : plain;
}

/** `show`, `collect` and JSON put a whole plan on one line, and some forms lose the line breaks altogether. */
function unfolded(line: string): string[] {
  if (ESCAPED_BREAK.test(line)) return line.split(/(?:\\r)?\\n/, MAX_LINES + 1);
  const section = SECTION.exec(line);
  const rest = section ? line.slice(section.index + section[0].length) : "";
  if (!CONNECTOR.test(rest)) return [line];
  const parts = line.split(
    new RegExp(`(== (?:${SECTIONS}) ==)| (?=[+:]- [A-Z*!^=])|(?<=(?:Final|Initial|Current) Plan ==) `),
  );
  return parts.flatMap((part) => (part?.trim() ? part.trim().replace(/(?: :){1,200}$/, "") : []));
}

const MAX_PREFIX = 300;

/** Matches what a logger, a quotation or a table puts before each line, with any time in it. */
function prefixLike(sample: string): RegExp | undefined {
  const mark = sample.trim();
  if (mark === "" || sample.length > MAX_PREFIX) return undefined;
  const shape = mark
    .replace(/[^\w\s]/g, (sign) => `[${sign.replace(/[\\\]^]/, "\\$&")}]`)
    .replace(/\d+/g, "\\d{1,20}")
    .replace(/\s+/g, "\\s{1,40}");
  return new RegExp(`^\\s{0,40}${shape}${sample.endsWith(mark) ? "" : "(?:\\s|$)"}`);
}

/** What stands before a plan's first line, if this can be that. */
function prefixOf(line: string, hasSections: boolean): string | undefined {
  const start = (hasSections ? SECTION : CONNECTOR).exec(line)?.index;
  return start === undefined ? undefined : line.slice(0, start);
}

const MAX_LINES = 1_000_000;

function limited(lines: string[]): string[] {
  if (lines.length > MAX_LINES) throw new UnreadableRun("It has more than the limit of a million lines for a plan.");
  return lines;
}

export function pastedLines(text: string): string[] {
  const saved = withPlainCharacters(text)
    // A notebook's file holds each line of an output as a string of its own.
    .replace(/\\n",\r?\n *"/g, "\\n")
    .split(/\r\n?|\n/, MAX_LINES + 1);
  const lines = limited(concatMap(limited(saved), unfolded));
  const hasSections = lines.some((line) => SECTION.test(line));
  const first = hasSections
    ? ""
    : (lines.map((line) => prefixOf(line, false)).find((found) => found !== undefined) ?? "");
  // With no heading, the drawing of the tree cannot be told from the end of the prefix.
  let sample = first.replace(/(?<=^| )[ :]{1,300}$/, "");
  let prefix = prefixLike(sample);
  return lines.map((whole) => {
    const own = hasSections ? prefixOf(whole, true) : undefined;
    if (own !== undefined && own !== sample) [sample, prefix] = [own, prefixLike(own)];
    const line = own !== undefined ? whole.slice(own.length) : prefix ? whole.replace(prefix, "") : whole;
    const hasBorders = sample.trim() === "|";
    return (hasBorders ? line.trimEnd().replace(/\|$/, "") : line).trimEnd();
  });
}
