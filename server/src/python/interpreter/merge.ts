import { build, type Frame } from "@joinlens/engine/analyzer";
import { lineOf, type Phrase, phrase } from "@joinlens/engine/base";
import { asFrame } from "../pyspark/as-frame";
import { unknownColumn } from "../pyspark/terms";
import { dict, list } from "../values/collections";
import { MAX_TEXT_FORMS, MAX_VALUE_DEPTH } from "../values/limits";
import { originAt, type Place } from "../values/place";
import { guessedIn, hole, isWhollyUnknown } from "../values/text";
import {
  type Binding,
  type DataFrame,
  type Dict,
  isNone,
  type List,
  resolved,
  type Text,
  unknown,
  type Value,
} from "../values/value";

/** Where paths parted on something that cannot be told. */
export interface Fork extends Place {
  /** Set where no path is a fair guess, as after a loop of unknown length. It names the step. */
  readonly blind?: string;
}

const guessAt = (fork: Fork): Phrase => phrase`The first of the paths that part on ${lineOf(originAt(fork))} is taken`;

const sameNames = (a: Frame, b: Frame): boolean =>
  a.columns.length === b.columns.length && a.columns.every(({ key }, index) => key === b.columns[index]?.key);

/** Frames with the same columns are followed along the first path. Otherwise a fix could name a column that is not there. */
function mergeFrames(values: readonly Value[], fork: Fork): Value {
  const frames = values.flatMap((value) => asFrame(value, fork) ?? []);
  const first = frames[0] as DataFrame;
  if (frames.every(({ frame }) => frame === first.frame)) return first;
  if (!fork.blind && frames.every(({ frame }) => sameNames(frame, first.frame)))
    return { ...first, guess: guessAt(fork) };
  const options = { label: fork.blind ?? "if", inputs: frames.map(({ frame }) => frame) };
  return { kind: "frame", frame: build.opaque(first.frame.session, options, originAt(fork)) };
}

function mergeTexts(values: readonly Value[], fork: Fork): Value {
  const texts = values.filter((value) => value.kind === "text");
  // `name or DEFAULT` with an unknown name is taken at its default.
  const filled = texts.filter(({ text }) => text !== "");
  const first = filled.find((form) => !isWhollyUnknown(form)) ?? filled[0] ?? (texts[0] as Text);
  if (values.every((value) => value.kind === "text" && value.text === first.text && !value.guess)) return first;
  if (first.text === "") return hole(values.find((value) => value.kind === "unknown")?.label ?? "text");
  const forms = [...texts, ...texts.flatMap((form) => form.others ?? [])].filter(({ text }) => text !== first.text);
  const others = forms.slice(0, MAX_TEXT_FORMS).map((form) => ({ ...form, others: undefined }));
  const isSame = forms.length === 0 && texts.length === values.length;
  // A guess within a form is not among the forms.
  const listed = texts.length === values.length && forms.length <= MAX_TEXT_FORMS && !fork.blind;
  const within = guessedIn(first).filter((range) => !range.listed);
  const whole = { start: 0, end: first.text.length, listed };
  const guessed = isSame
    ? guessedIn(texts.find(({ guess }) => guess) ?? first)
    : listed && within.length > 0
      ? [whole, ...within]
      : [whole];
  return { ...first, guess: guessAt(fork), guessed, others };
}

function mergeLists(lists: readonly List[], sure: boolean, fork: Fork, depth: number): Value {
  const longest = lists.reduce((a, b) => (b.items.length > a.items.length ? b : a));
  const open = !sure || lists.some((other) => other.open);
  if (lists.some(({ items }) => items.length !== longest.items.length))
    return list([...longest.items], true, longest.type);
  const itemAt = (index: number): Value[] => lists.map(({ items }) => items[index] as Value);
  const items = longest.items.map((_, index) => mergeValues(itemAt(index), fork, depth + 1));
  return list(items, open, longest.type);
}

function mergeDicts(dicts: readonly Dict[], sure: boolean, fork: Fork, depth: number): Value {
  // Entries are matched as they were filed, since an unknown key may have been given a name since.
  const keys = new Map(
    dicts.flatMap((one) => [...one.entries.keys()].map((filed) => [filed, one.keys.get(filed) as Value])),
  );
  const valuesAt = (filed: string): Value[] => dicts.flatMap(({ entries }) => resolved(entries.get(filed)) ?? []);
  return dict(
    [...keys].map(([filed, key]) => [key, mergeValues(valuesAt(filed), fork, depth + 1)]),
    !sure || dicts.some(({ open, entries }) => open || entries.size < keys.size),
  );
}

/** Of values that cannot be merged, the one that says most is kept. Code that also runs without Spark is read as running with it. */
function rankOf(value: Value): number {
  if (value.kind === "external") return value.path.startsWith("pyspark") ? 5 : 4;
  if (value.kind === "unknown") return value.family === "foreign" ? 1 : value.family ? 3 : 2;
  return value.kind === "constant" ? 0 : 4;
}

/** One value for those that several paths gave. */
export function mergeValues(all: readonly Value[], fork: Fork, depth = 0): Value {
  const values = [...new Set(all)];
  const first = values.find((value) => !isNone(value)) ?? (values[0] as Value);
  if (values.length === 1) return first;
  if (depth > MAX_VALUE_DEPTH) return unknown("value");
  if (values.some((value) => value.kind === "frame" || (value.kind === "unknown" && value.frame)))
    return mergeFrames(values, fork);
  if (values.some(({ kind }) => kind === "column")) return unknownColumn("condition");
  const lists = values.filter((value) => value.kind === "list");
  if (lists.length > 0) {
    const sure = values.every((value) => value.kind === "list" || (isNone(value) && lists[0]?.type === "tuple"));
    return mergeLists(lists, sure, fork, depth);
  }
  if (values.some(({ kind }) => kind === "text")) return mergeTexts(values, fork);
  const dicts = values.filter((value) => value.kind === "dict");
  if (dicts.length > 0) return mergeDicts(dicts, dicts.length === values.length, fork, depth);
  if (first.kind !== "constant") return values.reduce((best, value) => (rankOf(value) > rankOf(best) ? value : best));
  return values.every((value) => value.kind === "constant" && value.value === first.value) ? first : unknown("value");
}

export function mergeBindings(bindings: readonly Binding[], fork: Fork): Binding {
  const [first] = bindings;
  if (first?.kind === "lazy" || (first && bindings.every((binding) => binding === first))) return first;
  return mergeValues(
    bindings.map((binding) => resolved(binding)),
    fork,
  );
}
