import type { Encoder, MappedText } from "../../documents/mapped-text";
import { concatMapped, sliceMapped, spanOf, unmapped } from "../../documents/mapping";
import type { Expression, Interpolation, Range, StringLiteral, Strings } from "../syntax/nodes";
import { type Context, sourceOf, spanAt } from "../values/place";
import { formatted } from "../values/templates";
import { concat, inserted, reencoded } from "../values/text";
import type { Text, Value } from "../values/value";

const ESCAPE = String.raw`\\(?:x[\da-fA-F]{2}|u[\da-fA-F]{4}|U000[\da-fA-F]{5}|[0-7]{1,3}|[\n\\'"abfnrtv])`;
const ESCAPES = new RegExp(ESCAPE, "g");
const BRACES = /\{\{|\}\}/g;
const ESCAPES_AND_BRACES = new RegExp(`${ESCAPE}|${BRACES.source}`, "g");
const LETTERS: Readonly<Record<string, string>> = {
  "\n": "",
  a: "\x07",
  b: "\b",
  f: "\f",
  n: "\n",
  r: "\r",
  t: "\t",
  v: "\v",
};

function escapesOf({ prefix }: StringLiteral): RegExp | undefined {
  if (prefix.includes("r")) return prefix.includes("f") ? BRACES : undefined;
  return prefix.includes("f") ? ESCAPES_AND_BRACES : ESCAPES;
}

function decoded(written: string): string {
  const mark = written[1] as string;
  if (/[xuU]/.test(mark)) return String.fromCodePoint(Number.parseInt(written.slice(2), 16));
  if (/\d/.test(mark)) return String.fromCodePoint(Number.parseInt(written.slice(1), 8));
  return LETTERS[mark] ?? mark;
}

/** Writes code inside the literal so that Python reads it back as it is. */
function encoderOf({ prefix, quote }: StringLiteral): Encoder {
  const mark = quote[0] as string;
  const isTriple = quote.length === 3;
  // In triple quotes a lone mark is harmless, unless it could join others at either end.
  const closers = new RegExp(isTriple ? `^${mark}|${mark}(?=${mark}|$)` : mark, "g");
  return (code) => {
    const braced = prefix.includes("f") ? code.replace(/[{}]/g, "$&$&") : code;
    if (prefix.includes("r"))
      return braced.search(closers) >= 0 || (isTriple ? /\\$|\r/ : /\\$|[\r\n]/).test(braced) ? undefined : braced;
    const escaped = braced.replaceAll("\\", "\\\\").replace(closers, "\\$&").replaceAll("\r", "\\r");
    return isTriple ? escaped : escaped.replaceAll("\n", "\\n");
  };
}

function mappedStretch(at: Context, literal: StringLiteral, range: Range, made: Map<Encoder, Encoder>): MappedText {
  const { offset } = at.top;
  const source = sliceMapped(at.cell.code, offset + range.start, offset + range.end);
  const written = reencoded(source, encoderOf(literal), made);
  const escapes = escapesOf(literal);
  const parts: MappedText[] = [];
  let position = 0;
  for (const { 0: sequence, index } of escapes ? written.text.matchAll(escapes) : []) {
    const end = index + sequence.length;
    const { text, segments } = unmapped(decoded(sequence), spanOf(written, index, end));
    const encode = sliceMapped(written, index, end).segments[0]?.encode;
    parts.push(sliceMapped(written, position, index), { text, segments: segments.map((one) => ({ ...one, encode })) });
    position = end;
  }
  return concatMapped([...parts, sliceMapped(written, position)]);
}

function holeText(at: Context, hole: Interpolation, value: Value): Text {
  const format = hole.plain ? "" : sourceOf(at, { start: hole.value.end, end: hole.end - 1 }).trim();
  const label = value.kind === "unknown" && value.named ? value.label : sourceOf(at, hole.value).slice(0, 40);
  return inserted(formatted(value, format, label), () => spanAt(at, hole));
}

type Evaluate = (node: Expression, at: Context) => Value;

/** The stretches of one literal share `encoders`, which shows that an edit may span them. */
function stretch(at: Context, literal: StringLiteral, range: Range, encoders?: Map<Encoder, Encoder>): Text {
  const written = sourceOf(at, range);
  const escapes = /[\\{}]/.test(written) ? escapesOf(literal) : undefined;
  const source = (): MappedText => {
    encoders ??= new Map();
    return mappedStretch(at, literal, range, encoders);
  };
  return { kind: "text", text: escapes ? written.replace(escapes, decoded) : written, hasHoles: false, source };
}

function partsOf(literal: StringLiteral, at: Context, evaluate: Evaluate): Text[] {
  let start = literal.start + literal.prefix.length + literal.quote.length;
  const end = literal.end - literal.quote.length;
  if (literal.holes.length === 0) return [stretch(at, literal, { start, end })];
  const encoders = new Map<Encoder, Encoder>();
  const parts: Text[] = [];
  for (const hole of literal.holes) {
    parts.push(
      stretch(at, literal, { start, end: hole.start }, encoders),
      holeText(at, hole, evaluate(hole.value, at)),
    );
    start = hole.end;
  }
  parts.push(stretch(at, literal, { start, end }, encoders));
  return parts;
}

export function evaluateStrings({ literals }: Strings, at: Context, evaluate: Evaluate): Text {
  const [first] = literals;
  const parts =
    first && literals.length === 1
      ? partsOf(first, at, evaluate)
      : literals.flatMap((literal) => partsOf(literal, at, evaluate));
  return parts.length === 1 ? (parts[0] as Text) : concat(parts);
}
