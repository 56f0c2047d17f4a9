import { HOLES, hasHole, holeLabel, type Phrase } from "@joinlens/engine/base";
import type { Encoder, MappedText, Segment, Span } from "../../documents/mapped-text";
import { concatMapped, sliceMapped, unmapped } from "../../documents/mapping";
import { MAX_GUESSED_PARTS, MAX_TEXT_FORMS, MAX_TEXT_LENGTH } from "./limits";
import { type Constant, type GuessedRange, labelOf, resolved, type Text, type Value } from "./value";
import { awaitedBy, filled, variableOf } from "./variables";

export const text = (content: string): Text => ({ kind: "text", text: content, hasHoles: false, source: undefined });

/**
 * An unknown part of a string that is no variable, and so must not read as one: `${table…}`, or `${table←env}` where it is
 * computed from `sources` and these wait on variables.
 */
export function hole(label: string, sources: readonly Value[] = [], ending = "…"): Text {
  const name = label.replace(/[^\p{L}\p{N}_.]+/gu, "_").replace(/^[_.]+|[_.]+$/g, "");
  const awaited = awaitedBy(sources).join(",");
  return { kind: "text", text: `\${${name}${awaited ? `←${awaited}` : ending}}`, hasHoles: true, source: undefined };
}

/** Any file of a listing, which a glob can stand for. */
export const ANY_FILE = hole("", [], "*");

/** Marks the whole text as a guess. */
export const guessedText = (value: Text, guess: Phrase): Text => ({ ...value, guess, guessed: undefined });

export const guessedIn = ({ text, guess, guessed }: Text): readonly GuessedRange[] =>
  guess ? (guessed ?? [{ start: 0, end: text.length }]) : [];

export const isWhollyUnknown = (value: Text): boolean => value.hasHoles && holeLabel(value.text.trim()) !== undefined;

/** True of a name such as `${catalog}.${table}`. */
export const hasNoKnownPart = ({ text }: Text): boolean => !/[\p{L}\p{N}]/u.test(text.replace(HOLES, ""));

/** The string, only where it is sure to be that when the job runs. */
export function certainText(given: Value | undefined): string | undefined {
  const value = filled(given);
  return value?.kind === "text" && !value.hasHoles && !value.guess ? value.text : undefined;
}

/** The string or its likely form, where no part is unknown. */
export function likelyText(given: Value | undefined): string | undefined {
  const value = filled(given);
  return value?.kind === "text" && !value.hasHoles ? value.text : undefined;
}

const isFirm = ({ guess, presumed }: Text): boolean => guess === undefined || guess === presumed;

/** What a value is taken for as a constant of an expression. Its `presumed` says what that assumes. */
export function constantOf(given: Value | undefined): Text | Constant | undefined {
  const value = filled(given);
  if (value?.kind === "text") return !value.hasHoles && isFirm(value) ? value : undefined;
  return value?.kind === "unknown" ? value.presumed : value?.kind === "constant" ? value : undefined;
}

function printed(value: null | boolean | bigint | number): string {
  if (value === null) return "None";
  if (typeof value === "boolean") return value ? "True" : "False";
  return typeof value === "number" && Number.isInteger(value) ? value.toFixed(1) : String(value);
}

const printsPlainly = (item: Value): boolean =>
  item.kind === "constant" || (item.kind === "text" && /^[\w .:/@-]*$/.test(item.text));

/** SQL's `IN` is often given a tuple as it prints. */
function printedTuple(items: readonly Value[]): Text {
  const parts = items.flatMap((item, at) => {
    const quote = item.kind === "text" ? "'" : "";
    return [text(at === 0 ? quote : `, ${quote}`), textOf(item), text(quote)];
  });
  return concat([text("("), ...parts, text(items.length === 1 ? ",)" : ")")]);
}

/** What `str()` gives. `label` names the hole where that cannot be told. */
export function textOf(value: Value, label?: string): Text {
  if (value.kind === "text") return value;
  if (value.kind === "unknown") {
    const variable = variableOf(value);
    if (value.likely || variable) return value.likely ?? variable?.value ?? (variable?.hole as Text);
    return value.given && !value.named ? hole(value.label, [value], "(…)") : hole(label ?? value.label, [value]);
  }
  if (value.kind === "constant") return { ...text(printed(value.value)), presumed: value.presumed };
  if (value.kind === "list" && value.type === "tuple" && !value.open && value.items.every(printsPlainly))
    return printedTuple(value.items);
  const member = value.kind === "instance" && value.class.style === "enum" && resolved(value.members.get("value"));
  if (member && member.kind === "text") return member;
  return (value.kind === "native" && value.printed?.("")) || hole(label ?? labelOf(value));
}

export function concat(parts: readonly Text[]): Text {
  let [content, hasHoles] = ["", false];
  const guessed: GuessedRange[] = [];
  for (const part of parts) {
    if (content.length + part.text.length > MAX_TEXT_LENGTH) return hole("string past the length limit");
    if (part.guess) {
      for (const range of guessedIn(part))
        guessed.push({ ...range, start: range.start + content.length, end: range.end + content.length });
    }
    content += part.text;
    hasHoles ||= part.hasHoles;
  }
  const loose = parts.find((part) => !isFirm(part));
  const guess = (loose ?? parts.find((part) => part.guess))?.guess;
  const presumed = loose ? undefined : (guess ?? parts.find((part) => part.presumed)?.presumed);
  const joined: Text = { kind: "text", text: content, hasHoles, source: parts, presumed };
  if (!guess) return joined;
  const forms = parts.flatMap((part, index) => (part.others ?? []).map((other) => ({ index, other })));
  const plain = parts.map((part) => (part.others ? { ...part, others: undefined } : part));
  const others = forms.slice(0, MAX_TEXT_FORMS).map(({ index, other }) => concat(plain.with(index, other)));
  const known = forms.length > MAX_TEXT_FORMS ? guessed.map(({ start, end }) => ({ start, end })) : guessed;
  return { ...joined, guess, guessed: known.length > MAX_GUESSED_PARTS ? undefined : known, others };
}

/** Where each piece of the string stands in the user's files. */
export const mappedOf = (value: Text): MappedText => new LazilyMapped(value);

class LazilyMapped implements MappedText {
  readonly text: string;
  private made: readonly Segment[] | undefined;

  constructor(private readonly value: Text) {
    this.text = value.text;
  }

  get segments(): readonly Segment[] {
    this.made ??= segmentsOf(this.value);
    return this.made;
  }
}

function segmentsOf(value: Text): readonly Segment[] {
  const leaves: MappedText[] = [];
  const pending = [value];
  for (let next = pending.pop(); next; next = pending.pop()) {
    if (next.text === "") continue;
    if (typeof next.source === "object") for (const part of next.source.toReversed()) pending.push(part);
    else leaves.push(next.source?.() ?? unmapped(next.text));
  }
  return concatMapped(leaves).segments;
}

export function once<Result>(make: () => Result): () => Result {
  let result: Result | undefined;
  return () => {
    result ??= make();
    return result;
  };
}

/** Gives slices of a string that keep their place in the source. `adapt` changes how code is written into them. */
export function slicer(value: Text, adapt?: (code: string) => string): (start: number, end?: number) => Text {
  const whole = once(() => (adapt ? reencoded(mappedOf(value), adapt) : mappedOf(value)));
  return (start, end = value.text.length) => {
    const content = value.text.slice(start, end);
    const source = (): MappedText => sliceMapped(whole(), start, start + content.length);
    const stop = start + content.length;
    const guessed = value.guessed
      ?.filter(
        (range) =>
          (range.start < stop && range.end > start) ||
          (range.start === range.end && range.start >= start && range.end <= stop),
      )
      .map((range) => ({
        ...range,
        start: Math.max(range.start, start) - start,
        end: Math.min(range.end, stop) - start,
      }));
    const hasHoles = value.hasHoles && hasHole(content);
    return { kind: "text", text: content, hasHoles, source, guess: value.guess, presumed: value.presumed, guessed };
  };
}

/** The same text, where code must pass through `adapt` before it is written. */
export function reencoded(mapped: MappedText, adapt: Encoder, made = new Map<Encoder, Encoder>()): MappedText {
  const segments = mapped.segments.map((segment) => {
    const { encode } = segment;
    if (!encode) return segment;
    const both: Encoder =
      made.get(encode) ??
      ((code) => {
        const adapted = adapt(code);
        return adapted === undefined ? undefined : encode(adapted);
      });
    made.set(encode, both);
    return { ...segment, encode: both };
  });
  return { text: mapped.text, segments };
}

const isWord = (content: string): boolean => !/\s/.test(content);

/**
 * A string that fills a template's hole. It may have other uses, so no fix may edit it. A single word is mapped to the
 * hole, and a longer text to where it was written.
 */
export function inserted(value: Text, place: () => Span | undefined): Text {
  const source = (): MappedText => {
    if (isWord(value.text)) return unmapped(value.text, place());
    const { segments } = mappedOf(value);
    return { text: value.text, segments: segments.map((segment) => ({ ...segment, encode: undefined })) };
  };
  return { ...value, source, others: value.others?.map((other) => inserted(other, place)) };
}

/** An operand of `+` or `join`. A piece of a query can be edited where it stands, but a shared name cannot. */
export const appended = (value: Text, place: () => Span | undefined): Text =>
  value.text.length < 256 && isWord(value.text) ? inserted(value, place) : value;

/** Applies a change to the string and to each of its other forms. */
export function inEachForm(value: Text, change: (form: Text) => Text): Text {
  const changed = change({ ...value, others: undefined });
  const guess = isFirm(value) ? (changed.guess ?? value.guess) : value.guess;
  return value.others?.length ? { ...changed, guess, others: value.others.map(change) } : { ...changed, guess };
}
