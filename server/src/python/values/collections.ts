import { concatMap, type Phrase } from "@joinlens/engine/base";
import type { Evaluation } from "./evaluation";
import { MAX_ITEMS, MAX_VALUE_DEPTH } from "./limits";
import { ANY_FILE, guessedText, text } from "./text";
import { now, Store, type UndoLog } from "./undo-log";
import { type Dict, isSymbolic, type List, labelOf, NONE, resolved, type Unknown, unknown, type Value } from "./value";

export function list(items: Value[], open = false, type: List["type"] = "list"): List {
  if (items.length > MAX_ITEMS) return list([], true, type);
  return { kind: "list", type, items: type === "set" ? withoutRepeats(items) : items, open, createdAt: now() };
}

export const tuple = (items: Value[]): List => list(items, false, "tuple");

function withoutRepeats(items: readonly Value[]): Value[] {
  return [...new Map(items.map((item) => [keyOf(item) ?? item, item])).values()];
}

/** A string that is equal for values that are the same key of a dict, or nothing where that cannot be told. */
export function keyOf(value: Value, depth = 0): string | undefined {
  if (value.kind === "text") return value.hasHoles ? undefined : `'${value.text}`;
  if (value.kind === "constant") return String(value.value);
  if (value.kind === "class") return `class ${value.name}`;
  if (value.kind === "native") return value.sortKey;
  if (depth >= 2) return undefined;
  if (value.kind === "instance" && value.class.style === "enum") {
    const member = resolved(value.members.get("value"));
    return member && (keyOf(member, depth + 1) ?? keyOf(resolved(value.members.get("name")) ?? member, depth + 1));
  }
  if (value.kind !== "list" || value.open || value.type !== "tuple") return undefined;
  const keys = value.items.map((item) => keyOf(item, depth + 1));
  return keys.includes(undefined) ? undefined : JSON.stringify(keys);
}

export function dict(pairs: Iterable<readonly [Value, Value]> = [], open = false, factory?: Value): Dict {
  const made: Dict = { kind: "dict", keys: new Map(), entries: new Store(), open, factory };
  for (const [key, value] of pairs) setEntry(made, key, value);
  return made;
}

/** An unknown key is filed under its label, so that `d[name]` finds what `d[name] = …` put there. */
export function entryKey(key: Value): string {
  return keyOf(key) ?? `?${key.kind === "text" ? key.text : labelOf(key)}`;
}

export function setEntry(target: Dict, key: Value, value: Value, undoLog?: UndoLog): void {
  const filed = entryKey(key);
  const isConditional = undoLog && target.entries.createdAt < undoLog.conditionalSince && !target.entries.has(filed);
  if (filed.startsWith("?") || isConditional) target.open = true;
  target.keys.set(filed, key);
  if (undoLog) undoLog.write(target.entries, filed, value);
  else target.entries.set(filed, value);
}

/** What was picked by a guess is a guess too. */
function guessed(value: Value, guess: Phrase, depth: number): Value {
  const inner = (part: Value): Value =>
    depth < MAX_VALUE_DEPTH / 2 ? guessed(part, guess, depth + 1) : unknown("value");
  if (value.kind === "text") return guessedText(value, guess);
  if (value.kind === "native") return value.guessed?.(guess) ?? value;
  if (value.kind === "list") return list(value.items.map(inner), value.open, value.type);
  if (value.kind === "dict") {
    const pairs = pairsOf(value).map(([key, entry]) => [key, inner(entry)] as const);
    return { ...dict(pairs, value.open), variableAt: value.variableAt };
  }
  return value.kind === "constant" ? unknown("value") : value;
}

export function entryOf(source: Dict, key: Value): Value | undefined {
  const entry = resolved(source.entries.get(entryKey(key)));
  const isChoice = key.kind === "text" && source.entries.size > 1;
  return entry && isChoice && key.guess ? guessed(entry, key.guess, 0) : entry;
}

export const pairsOf = (source: Dict): [Value, Value][] =>
  [...source.entries].map(([filed, value]) => [source.keys.get(filed) as Value, resolved(value)]);

/** The entries whose keys are strings, as `**` passes them. */
export const keywordsOf = (source: Dict): [string, Value][] =>
  pairsOf(source).flatMap(([key, value]) => (key.kind === "text" ? [[key.text, value] as [string, Value]] : []));

export const dictOfKeywords = (keywords: Iterable<readonly [string, Value]>, open = false): Dict =>
  dict(
    [...keywords].map(([name, value]) => [text(name), value]),
    open,
  );

export interface Items {
  readonly items: readonly Value[];
  readonly open: boolean;
}

/** What iterating over the value gives. */
export function itemsOf(value: Value | undefined): Items {
  if (value?.kind === "list") return value;
  if (value?.kind === "dict") return { items: pairsOf(value).map(([key]) => key), open: value.open };
  if (value?.kind === "text" && !value.hasHoles && value.text.length <= MAX_ITEMS)
    return { items: [...value.text].map(text), open: value.guess !== undefined };
  if (value?.kind === "class" && value.style === "enum")
    return { items: [...value.members.values()].filter((member) => member.kind === "instance"), open: false };
  if (value?.kind === "instance" && value.class.style === "record")
    return { items: [...value.members.values()].map((member) => resolved(member)), open: false };
  return (value?.kind === "native" && value.items?.()) || { items: [], open: true };
}

/** It is, or holds, a text or an object that stands for many, as any path that is made from a listed file does. */
function standsForMany(value: Value, depth = 0): boolean {
  if (value.kind === "text") return value.oneOfMany === true || (value.hasHoles && value.text.includes(ANY_FILE.text));
  if (value.kind === "native") return value.oneOfMany === true;
  if (depth > 0) return false;
  const parts = value.kind === "dict" ? pairsOf(value).flat() : value.kind === "list" && !value.open ? value.items : [];
  return parts.some((part) => standsForMany(part, depth + 1));
}

/** The one item that stands for all the items of an open list, where it has one. */
export function formOfItems({ items, open }: Items): Value | undefined {
  const [only] = items;
  return open && items.length === 1 && only && standsForMany(only) ? only : undefined;
}

/** An item that stands for those that are not known. */
export function someItem(source: Value | undefined, label: string): Unknown {
  const facts = source?.kind === "unknown" ? { family: source.family, given: source.given } : undefined;
  return unknown(label, { ...facts, computedFrom: source && [source] });
}

/** Flattens one level of lists, for functions that take `f(a, b)` and `f([a, b])` alike. */
export function spread(values: readonly Value[], open = false): Items {
  if (!values.some((value) => value.kind === "list")) return { items: values, open };
  return {
    items: concatMap(values, (value) => (value.kind === "list" ? value.items : value)),
    open: open || values.some((value) => value.kind === "list" && value.open),
  };
}

const isPlain = (value: Value): boolean =>
  value.kind === "constant" || (value.kind === "text" && !value.hasHoles && !value.guess);
const isVague = (value: Value): boolean => value.kind === "unknown" || value.kind === "external" || isSymbolic(value);

/** Python's `==`, where it can be told. */
export function areEqual(a: Value, b: Value, depth = 0): boolean | undefined {
  if (isVague(a) || isVague(b) || depth > MAX_VALUE_DEPTH) return undefined;
  if (a === b) return true;
  if (a.kind === "native" && b.kind === "native" && a.sortKey && b.sortKey) return a.sortKey === b.sortKey;
  if (a.kind === "constant" && b.kind === "constant")
    return a.value === null || b.value === null ? a.value === b.value : !(a.value < b.value || a.value > b.value);
  if (a.kind === "text" && b.kind === "text") return isPlain(a) && isPlain(b) ? a.text === b.text : undefined;
  if (a.kind === "list" && b.kind === "list") {
    if (a.open || b.open || a.type === "set") return undefined;
    if (a.items.length !== b.items.length) return false;
    return a.items.every((item, index) => areEqual(item, b.items[index] as Value, depth + 1)) || undefined;
  }
  if (a.kind === "instance" && b.kind === "instance") return a.class.style === "enum" ? false : undefined;
  return labelOf(a) === labelOf(b) || a.kind === "instance" || b.kind === "instance" ? undefined : false;
}

/** Python's `in`, where it can be told. */
export function contains(container: Value, item: Value): boolean | undefined {
  if (container.kind === "text")
    return item.kind === "text" && isPlain(item) && isPlain(container) ? container.text.includes(item.text) : undefined;
  if (container.kind === "dict") {
    if (container.open || (!isPlain(item) && container.entries.size > 0)) return undefined;
    return container.entries.has(entryKey(item));
  }
  const { items, open } = itemsOf(container);
  let sure = !open;
  for (const candidate of items) {
    const equal = areEqual(candidate, item);
    if (equal) return open ? undefined : true;
    sure &&= equal === false;
  }
  return sure ? false : undefined;
}

/** The undo log does not cover lists. A list that a branch changes is left open instead. */
export function noteChange(target: List, undoLog: UndoLog, sure = true): Value {
  target.open ||= !sure || target.createdAt < undoLog.conditionalSince;
  return NONE;
}

export function extend(target: List, { items, open }: Items, undoLog: UndoLog): Value {
  const fits = target.items.length + items.length <= MAX_ITEMS;
  for (const item of fits ? [...items] : []) {
    if (target.type !== "set" || !target.items.some((present) => areEqual(present, item))) target.items.push(item);
  }
  return noteChange(target, undoLog, fits && !open);
}

/** The entry under a key. A key that is a guess may pick a list of another length. */
export function chosenEntry(source: Dict, asked: Value, evaluation: Evaluation, fallback?: Value): Value | undefined {
  const listed = entryOf(source, asked);
  const key = asked.kind === "text" && !asked.hasHoles ? asked : undefined;
  const entry = (key && source.variableAt?.(key.text, listed, fallback)) ?? listed;
  const guess = asked.kind === "text" ? asked.guess : undefined;
  if (entry?.kind === "text" && key?.presumed && !entry.guess) return { ...entry, presumed: key.presumed };
  return entry && guess ? evaluation.assumed(entry, "item", () => guess) : entry;
}
