import { code, phrase } from "@joinlens/engine/base";
import { dict, list } from "../values/collections";
import type { SavedState } from "../values/evaluation";
import { presumedNumber, presumedText } from "../values/guesses";
import { asSwitch } from "../values/job-values";
import { MAX_TEXT_FORMS, MAX_VALUE_DEPTH } from "../values/limits";
import { type Fork, guessAt, type Place } from "../values/place";
import { guessedIn, hole, isWhollyUnknown, textOf } from "../values/text";
import type { Changes, Store } from "../values/undo-log";
import {
  type Binding,
  type Dict,
  isNone,
  isTracked,
  type List,
  numberOf,
  objectOf,
  resolved,
  type Text,
  truthOf,
  unknown,
  type Value,
} from "../values/value";
import { variableOf } from "../values/variables";
import { mergeObjects } from "./alternatives";

/** How a block ended, where that was not by reaching its end. */
export type Exit = "return" | "break" | "continue" | "raise" | undefined;

interface Path {
  readonly changes: Changes;
  readonly state: SavedState;
  readonly exit: Exit;
}

/** Runs a branch and undoes it. What it built in a library remains. */
export function explore({ at }: Place, branch: () => Exit): Path {
  const { evaluation } = at;
  const before = evaluation.saveState();
  let exit: Exit;
  const changes = evaluation.undoLog.attempt(() => {
    exit = branch();
  });
  const state = evaluation.saveState();
  evaluation.restoreState(before);
  return { changes, state, exit };
}

/** Keeps the names that only a dropped path sets, since a likely value is better than none. */
export function fillUnsetFrom({ at }: Place, { changes }: Path): void {
  for (const [store, values] of changes) {
    for (const [key, value] of values) {
      const present = store.get(key);
      const isBlank = !present || (present.kind === "constant" && isNone(present) && isTracked(value));
      if (value && isBlank) at.evaluation.undoLog.write(store, key, value);
    }
  }
}

function mergePaths(fork: Fork, paths: readonly Path[]): void {
  const written = new Map<Store, Set<string>>();
  for (const { changes } of paths) {
    for (const [store, values] of changes)
      written.set(store, new Set([...(written.get(store) ?? []), ...values.keys()]));
  }
  fork.at.evaluation.mergeStates(paths.map(({ state }) => state));
  for (const [store, keys] of written) {
    for (const key of keys) {
      const bindings = paths.flatMap(({ changes }) => changes.get(store)?.get(key) ?? store.get(key) ?? []);
      if (bindings.length > 0) fork.at.evaluation.undoLog.write(store, key, mergeBindings(bindings, fork));
    }
  }
}

/** Runs each branch of a choice that cannot be told, and goes on with what the branches that reach their end agree on. */
export function exploreAll(fork: Fork, branches: readonly (() => Exit)[]): Exit {
  const paths = branches.map((branch) => explore(fork, branch));
  const leaving = paths.filter(({ exit }) => exit !== undefined && exit !== "raise");
  const onward = paths.filter(({ exit }) => exit === undefined);
  const kept = [onward, leaving, paths].find((some) => some.length > 0) as Path[];
  mergePaths(fork, kept);
  for (const path of paths) if (!kept.includes(path)) fillUnsetFrom(fork, path);
  if (onward.length > 0 && leaving.length > 0) fork.at.evaluation.undoLog.enterConditional();
  return (kept.find(({ exit }) => exit !== "return") ?? kept[0])?.exit;
}

/** The truth of a value on which the code's path depends. */
export function decide(value: Value, place: Place): boolean | undefined {
  if (value.kind === "unknown") value.onDecision?.(place);
  const stated = variableOf(value)?.value;
  return stated ? (truthOf(asSwitch(stated)) ?? truthOf(stated)) : truthOf(value);
}

function mergeTexts(values: readonly Value[], fork: Fork): Value {
  const texts = values.filter((value) => value.kind === "text");
  // `name or DEFAULT` with an unknown name is taken at its default.
  const filled = texts.filter(({ text }) => text !== "");
  const first = filled.find((form) => !isWhollyUnknown(form)) ?? filled[0] ?? (texts[0] as Text);
  if (values.every((value) => value.kind === "text" && value.text === first.text && !value.guess)) return first;
  const other = values.find((value) => value.kind === "unknown");
  if (first.text === "") return other ? textOf(other) : hole("text");
  const variable = values.length === 2 ? variableOf(other) : undefined;
  if (variable && !variable.isStated && !first.guess && !first.hasHoles && !fork.summary) {
    variable.read(first.text);
    return presumedText(first, phrase`${code(variable.name)} is not set, so its default is taken`, fork.at.evaluation);
  }
  const forms = [...texts, ...texts.flatMap((form) => form.others ?? [])].filter(({ text }) => text !== first.text);
  const others = forms.slice(0, MAX_TEXT_FORMS).map((form) => ({ ...form, others: undefined }));
  const isSame = forms.length === 0 && texts.length === values.length;
  // A guess within a form is not among the forms.
  const listed = texts.length === values.length && forms.length <= MAX_TEXT_FORMS && !fork.summary;
  const within = guessedIn(first).filter((range) => !range.listed);
  const whole = { start: 0, end: first.text.length, listed };
  const guessed = isSame
    ? guessedIn(texts.find(({ guess }) => guess) ?? first)
    : listed && within.length > 0
      ? [whole, ...within]
      : [whole];
  return { ...first, guess: guessAt(fork), guessed, others };
}

/** `int(os.getenv("DAYS") or 7)` is taken at its default, as a text is. */
export function defaultNumber(values: readonly Value[], { at: { evaluation }, summary }: Fork): Value | undefined {
  const number = values.find((value) => value.kind === "constant");
  const variable = values.length === 2 ? variableOf(values.find((value) => value !== number)) : undefined;
  if (!number || numberOf(number) === undefined || !variable || variable.isStated || summary) return undefined;
  if (evaluation.overridesDefaults || typeof number.value === "boolean") return undefined;
  variable.read(String(number.value));
  const why = phrase`${code(variable.name)} is not set, so its default is taken`;
  return presumedNumber(number, variable.name, why, evaluation);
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

/** Of values that cannot be merged, the one of the highest rank is kept, since it says most. */
function rankOf(value: Value, { at }: Fork): number {
  if (value.kind === "external") return at.evaluation.libraries.isPreferred(value) ? 5 : 4;
  if (value.kind === "unknown") return value.family === "foreign" ? 1 : value.family ? 3 : 2;
  return value.kind === "constant" ? 0 : 4;
}

/** One value for those that several paths gave. */
export function mergeValues(all: readonly Value[], fork: Fork, depth = 0): Value {
  const values = [...new Set(all)];
  const first = values.find((value) => !isNone(value)) ?? (values[0] as Value);
  if (values.length === 1) return first;
  if (depth > MAX_VALUE_DEPTH) return unknown("value");
  const objects = values.map(objectOf).filter((object) => object?.merge);
  const merged = (objects.find(isTracked) ?? objects[0])?.merge?.(values, fork);
  if (merged) return merged;
  const lists = values.filter((value) => value.kind === "list");
  if (lists.length > 0) {
    const sure = values.every((value) => value.kind === "list" || (isNone(value) && lists[0]?.type === "tuple"));
    return mergeLists(lists, sure, fork, depth);
  }
  if (values.some(({ kind }) => kind === "text")) return mergeTexts(values, fork);
  const dicts = values.filter((value) => value.kind === "dict");
  if (dicts.length > 0) return mergeDicts(dicts, dicts.length === values.length, fork, depth);
  const object = mergeObjects(values, fork, depth);
  if (object) return object;
  const number = defaultNumber(values, fork);
  if (number) return number;
  if (first.kind !== "constant")
    return values.reduce((best, value) => (rankOf(value, fork) > rankOf(best, fork) ? value : best));
  return values.every((value) => value.kind === "constant" && value.value === first.value) ? first : unknown("value");
}

function mergeBindings(bindings: readonly Binding[], fork: Fork): Binding {
  const [first] = bindings;
  if (first?.kind === "lazy" || (first && bindings.every((binding) => binding === first))) return first;
  return mergeValues(
    bindings.map((binding) => resolved(binding)),
    fork,
  );
}
