// Jinja's operators, filters and tests, and the methods of Python's values. Each gives `undefined` where it cannot tell.
import { type Call, equal, HostObject, isOpen, textOf, truthOf, Unknown, type Value } from "./values";

/** Of a string in characters, and of a list. */
export const MAX_LENGTH = 1_000_000;

type Builtin<Input = Value> = (input: Input, ...args: Value[]) => Value;
const table = <Input>(entries: Record<string, Builtin<Input>>) => new Map(Object.entries(entries));

const isText = (value: Value): value is string => typeof value === "string" && !isOpen(value);

export function itemsOf(value: Value): Value[] | undefined {
  if (value instanceof Map) return [...value.keys()];
  return Array.isArray(value) ? value : undefined;
}

function contains(whole: Value, part: Value): Value {
  if (isText(whole)) return isText(part) ? whole.includes(part) : undefined;
  const matches = itemsOf(whole)?.map((item) => equal(item, part));
  return matches && (matches.includes(true) || (matches.includes(undefined) ? undefined : false));
}

function joined(items: readonly Value[], separator: Value = ""): string | undefined {
  const texts = items.map(textOf);
  const length = texts.reduce((sum, text) => sum + text.length + textOf(separator).length, 0);
  return length > MAX_LENGTH ? undefined : texts.join(textOf(separator));
}

const ARITHMETIC = new Map<string, (a: number, b: number) => Value>([
  ["+", (a, b) => a + b],
  ["-", (a, b) => a - b],
  ["*", (a, b) => a * b],
  ["/", (a, b) => (b === 0 ? undefined : a / b)],
  ["//", (a, b) => (b === 0 ? undefined : Math.floor(a / b))],
  ["%", (a, b) => (b === 0 ? undefined : a - b * Math.floor(a / b))],
  ["<", (a, b) => a < b],
  ["<=", (a, b) => a <= b],
  [">", (a, b) => a > b],
  [">=", (a, b) => a >= b],
]);

export function operate(operator: string, left: Value, right: Value): Value {
  if (operator === "in") return contains(right, left);
  if (operator === "==" || operator === "!=") {
    const same = equal(left, right);
    return same === undefined ? undefined : same === (operator === "==");
  }
  if (operator === "~" || (operator === "+" && (typeof left === "string" || typeof right === "string")))
    return joined([left, right]);
  if (operator === "+" && Array.isArray(left) && Array.isArray(right))
    return left.length + right.length > MAX_LENGTH ? undefined : [...left, ...right];
  return typeof left === "number" && typeof right === "number" ? ARITHMETIC.get(operator)?.(left, right) : undefined;
}

/** Changes the known parts of a text, and keeps its holes. */
const aroundHoles = (text: string, change: (part: string) => string): string =>
  text.replace(/(\$\{[^}]*\})|(?:(?!\$\{).)+/gs, (part, hole) => hole ?? change(part));

function stripped(text: string, chars: Value): Value {
  if (chars === undefined) return text.trim();
  if (!isText(chars) || isOpen(text)) return undefined;
  const kept = text.split("").map((char) => !chars.includes(char));
  return kept.includes(true) ? text.slice(kept.indexOf(true), kept.lastIndexOf(true) + 1) : "";
}

const STRING_METHODS = table<string>({
  lower: (text) => aroundHoles(text, (part) => part.toLowerCase()),
  upper: (text) => aroundHoles(text, (part) => part.toUpperCase()),
  strip: stripped,
  replace: (text, old, by) => (isText(text) && isText(old) && old !== "" ? joined(text.split(old), by) : undefined),
  split: (text, by, limit) => {
    if (isOpen(text) || limit !== undefined) return undefined;
    return by === undefined ? (text.match(/\S+/g) ?? []) : isText(by) ? text.split(by) : undefined;
  },
  startswith: (text, start) => (isText(text) && isText(start) ? text.startsWith(start) : undefined),
  endswith: (text, end) => (isText(text) && isText(end) ? text.endsWith(end) : undefined),
  join: (text, items) => (Array.isArray(items) ? joined(items, text) : undefined),
  format: (text, ...args) => {
    const parts = text.split("{}");
    return parts.length === args.length + 1 ? joined(parts.flatMap((part, index) => [part, args[index]])) : undefined;
  },
});

function extended(list: Value[], items: Value): Value {
  if (!Array.isArray(items) || list.length + items.length > MAX_LENGTH) return undefined;
  for (const item of [...items]) list.push(item);
  return null;
}

const LIST_METHODS = table<Value[]>({
  append: (list, item) => extended(list, [item]),
  extend: extended,
  copy: (list) => [...list],
});

const DICT_METHODS = table<Map<string, Value>>({
  get: (dict, key, fallback = null) =>
    isOpen(key) ? undefined : dict.has(textOf(key)) ? dict.get(textOf(key)) : fallback,
  items: (dict) => [...dict],
  keys: (dict) => [...dict.keys()],
  values: (dict) => [...dict.values()],
  copy: (dict) => new Map(dict),
  update: (dict, other) => {
    if (!(other instanceof Map)) return undefined;
    for (const [key, value] of other) dict.set(key, value);
    return null;
  },
});

export const isStringMethod = (name: string): boolean => STRING_METHODS.has(name);

export const changesItsObject = (name: string): boolean =>
  /^(?:append|extend|update|pop|remove|insert|clear|sort|reverse|setdefault)$/.test(name);

export function callMethod(object: Value, name: string, { args, keywords }: Call): Value {
  if (keywords.size > 0) return undefined;
  if (typeof object === "string") return STRING_METHODS.get(name)?.(object, ...args);
  if (Array.isArray(object)) return LIST_METHODS.get(name)?.(object, ...args);
  return object instanceof Map ? DICT_METHODS.get(name)?.(object, ...args) : undefined;
}

const numberOf: Builtin = (value) =>
  /^\s*-?\d+(?:\.\d+)?\s*$/.test(textOf(value)) ? Number(textOf(value)) : undefined;
const lengthOf: Builtin = (value) => (isText(value) ? value.length : itemsOf(value)?.length);
const onText =
  (method: string): Builtin =>
  (value, ...args) =>
    STRING_METHODS.get(method)?.(textOf(value), ...args);

const FILTERS = table<Value>({
  lower: onText("lower"),
  upper: onText("upper"),
  trim: onText("strip"),
  replace: onText("replace"),
  string: textOf,
  as_text: textOf,
  safe: (value) => value,
  as_native: (value) => value,
  as_bool: (value) => (/^(?:true|false)$/i.test(textOf(value)) ? /^t/i.test(textOf(value)) : undefined),
  as_number: numberOf,
  int: (value) => {
    const number = numberOf(value);
    return typeof number === "number" ? Math.trunc(number) : undefined;
  },
  length: lengthOf,
  count: lengthOf,
  list: (value) => itemsOf(value)?.slice(),
  first: (value) => itemsOf(value)?.[0],
  last: (value) => itemsOf(value)?.at(-1),
  join: (value, separator) => (Array.isArray(value) ? joined(value, separator) : undefined),
  indent: textOf,
  default: (value, fallback = "", ifFalse) => {
    if (value instanceof Unknown) return value;
    return value === undefined || (ifFalse === true && !truthOf(value)) ? fallback : value;
  },
});

export const applyFilter = (name: string, input: Value, { args, keywords }: Call): Value =>
  keywords.size > 0 ? undefined : FILTERS.get(name)?.(input, ...args);

const TESTS = table<Value>({
  defined: (value) => value !== undefined,
  undefined: (value) => value === undefined,
  none: (value) => value === null,
  true: (value) => value === true,
  false: (value) => value === false,
  string: (value) => typeof value === "string",
  number: (value) => typeof value === "number",
  mapping: (value) => value instanceof Map,
  iterable: (value) => typeof value === "string" || itemsOf(value) !== undefined,
});

export const applyTest = (name: string, input: Value): Value =>
  input instanceof Unknown ? undefined : TESTS.get(name)?.(input);

/** Only a dict's member may be missing. Any other that is not given is unknown. */
export function memberOf(object: Value, key: Value, source: string): Value {
  if (object instanceof Map && !isOpen(key)) return object.get(textOf(key));
  const known =
    object instanceof HostObject && isText(key)
      ? object.member(key)
      : typeof key === "number" && (Array.isArray(object) || isText(object))
        ? object.at(key)
        : undefined;
  return known === undefined ? Unknown.from(source, object, key) : known;
}

export function sliceOf(object: Value, from: Value = 0, to: Value = MAX_LENGTH): Value {
  const isKnown = typeof from === "number" && typeof to === "number";
  return isKnown && (Array.isArray(object) || isText(object)) ? object.slice(from, to) : undefined;
}
