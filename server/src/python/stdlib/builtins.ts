import {
  attributeOf,
  attributesOf,
  boundMember,
  inheritedMember,
  iterate,
  operate,
  runUnreadInit,
  setAttribute,
  wrappedAs,
} from "../interpreter";
import { dict, dictOfKeywords, itemsOf, keyOf, list, someItem, tuple } from "../values/collections";
import { presumedNumber } from "../values/guesses";
import type { Invocation } from "../values/invocation";
import { filledList, jobValue } from "../values/job-values";
import type { Libraries } from "../values/library";
import { MAX_ITEMS } from "../values/limits";
import { type FunctionHandler, functions, methods, type NativeType, native } from "../values/native";
import type { Scope } from "../values/scope";
import { certainText, constantOf, likelyText, text, textOf } from "../values/text";
import {
  bigintOf,
  type Class,
  type Closure,
  callable,
  constant,
  integer,
  isNone,
  type List,
  NONE,
  numberOf,
  resolved,
  truthOf,
  truthValue,
  typeNameOf,
  unknown,
  type Value,
} from "../values/value";
import { computedFrom, filled, variableOf } from "../values/variables";
import { pairsIn } from "./collection-methods";
import { argumentsIn } from "./command-line";
import { openFile } from "./files";

function range({ args }: Invocation): Value {
  const known = args.map((arg) => (arg.kind === "unknown" ? arg.presumed : arg));
  const bounds = known.map(bigintOf);
  if (bounds.includes(undefined)) return list([], true);
  const [start = 0n, end = 0n, step = 1n] = bounds.length === 1 ? [0n, bounds[0]] : bounds;
  const length = step === 0n ? 0 : Math.max(Math.ceil(Number(end - start) / Number(step)), 0);
  // A loop that a default leaves empty is still read, since a run may fill it.
  if (length > MAX_ITEMS || (length === 0 && args.some(({ kind }) => kind === "unknown"))) return list([], true);
  const presumed = known.map((bound) => constantOf(bound)?.presumed).find(Boolean);
  return list(Array.from({ length }, (_, index) => ({ ...constant(start + BigInt(index) * step), presumed })));
}

const collected =
  (type: List["type"]): FunctionHandler =>
  (_, source) => {
    const { items, open } = source ? itemsOf(filledList(source)) : { items: [], open: false };
    return computedFrom(list([...items], open, type), source ? [source] : []);
  };

function converted(call: Invocation, written: Value | undefined, convert: (number: number) => bigint | number): Value {
  const value = filled(written);
  const known = constantOf(value);
  if (value?.kind === "unknown" && !known) return value;
  const digits = known?.kind === "text" ? known.text.trim() : undefined;
  const number = numberOf(known) ?? (digits ? Number(digits) : Number.NaN);
  if (!known || !Number.isFinite(number)) return unknown("number");
  const result = { ...constant(convert(number)), presumed: known.presumed };
  const isDefault = value?.kind === "unknown" || (known.kind === "text" && known.guess);
  return (isDefault && known.presumed && presumedNumber(result, "number", known.presumed, call.evaluation)) || result;
}

export const toInteger =
  (round: (number: number) => number): FunctionHandler =>
  (call, value) =>
    bigintOf(value) === undefined ? converted(call, value, (number) => BigInt(round(number))) : (value as Value);

const extreme =
  (sign: number): FunctionHandler =>
  (call) => {
    const { items, open } = call.rest();
    const rank = (item: Value): number | string | undefined => (item.kind === "native" ? item.sortKey : numberOf(item));
    if (open || call.keywords.size > 0 || items.length === 0 || items.some((item) => rank(item) === undefined))
      return unknown("number");
    const isBelow = (a: Value, b: Value): boolean => (rank(a) as number) < (rank(b) as number);
    return items.reduce((a, b) => ((sign > 0 ? isBelow(a, b) : isBelow(b, a)) ? b : a));
  };

export function mapped(call: Invocation, change: Value | undefined, source: Value | undefined): Value {
  const results: Value[] = [];
  const { exact } = iterate(call, source, "item", (item) => void results.push(call.invoke(change ?? NONE, item)));
  return list(results, !exact);
}

function sorted(call: Invocation, source: Value = NONE): Value {
  const { items, open } = itemsOf(filledList(source));
  if (items.length === 0) return computedFrom(list([], open), [source]);
  const keys = new Map(items.map((item) => [item, numberOf(item) ?? keyOf(item)]));
  if (call.keywords.size > 0 || [...keys.values()].includes(undefined)) return list([...items], true);
  return list(
    items.toSorted((a, b) => ((keys.get(a) as number) < (keys.get(b) as number) ? -1 : 1)),
    open,
  );
}

function zipped({ args }: Invocation): Value {
  const sources = args.map(itemsOf);
  const lengths = sources.flatMap(({ items, open }) => (open && items.length === 0 ? [] : items.length));
  const rowAt = (index: number): Value[] =>
    sources.map(({ items }, side) => items[index] ?? someItem(args[side], "item"));
  const rows = Array.from({ length: lengths.length > 0 ? Math.min(...lengths) : 0 }, (_, index) => tuple(rowAt(index)));
  return list(
    rows,
    sources.some(({ open }) => open),
  );
}

function isInstance(value: Value, type: Value, libraries: Libraries): boolean | undefined {
  if (type.kind === "list") {
    const answers = type.items.map((one) => isInstance(value, one, libraries));
    return answers.includes(true) || (answers.includes(undefined) ? undefined : false);
  }
  const actual = typeNameOf(value);
  if (type.kind === "class")
    return value.kind === "instance" ? value.class.mro.includes(type) : actual ? false : undefined;
  if (type.kind !== "external") return undefined;
  const wanted = type.path.split(".").at(-1) as string;
  if (!/^(str|list|tuple|set|dict|int|float|bool)$/.test(wanted)) return libraries.isInstance(value, type);
  return actual === undefined ? undefined : actual === wanted || (actual === "bool" && wanted === "int");
}

/** Code that was not followed may set an attribute, so none is sure to be missing. */
function hasAttribute(object: Value | undefined, name: string | undefined): true | undefined {
  if (object?.kind !== "instance" || name === undefined) return undefined;
  const own = object.standsFor ? undefined : resolved(object.members.get(name));
  return (own && own.kind !== "unknown") || inheritedMember(object.class.mro, name) ? true : undefined;
}

const SUPER: NativeType<{ readonly self: Value | undefined; readonly from: Closure | undefined }> = {
  name: "super",
  methods: methods({}),
  attribute({ self, from }, name, place) {
    if (self?.kind !== "instance" && self?.kind !== "class") return undefined;
    const { mro } = self.kind === "class" ? self : self.class;
    const later = mro.slice(mro.indexOf(from?.at.scope.enclosingClass as Class) + 1);
    const member = inheritedMember(later, name);
    if (member || self.kind === "class") return member && boundMember(member, self, place);
    if (name === "__init__") return callable((call) => runUnreadInit(self, call));
    const given = wrappedAs(self, name);
    return given && unknown(name, { given, place });
  },
};

const inRole =
  (role: Closure["role"]): FunctionHandler =>
  (_, method = NONE) => {
    if (method.kind === "function") method.role = role;
    return method;
  };
export const asProperty = inRole("property");

const quantified =
  (decisive: boolean): FunctionHandler =>
  (_, source) => {
    const { items, open } = itemsOf(source);
    const truths = items.map(truthOf);
    if (!open && truths.includes(decisive)) return constant(decisive);
    return truthValue(open || truths.includes(undefined) ? undefined : !decisive);
  };

/** Imports are left out, since reading one would load its module. */
function variablesIn(scope: Scope): Value {
  return dictOfKeywords(
    [...scope.variables].flatMap(([name, value]) => (value.kind === "lazy" ? [] : [[name, value] as const])),
    true,
  );
}

export const BUILTINS = functions("builtins", {
  "range()": range,
  "list iter(items)": collected("list"),
  "tuple(items)": collected("tuple"),
  "set frozenset(items)": collected("set"),
  "dict()": ({ args, keywords, open: passesMore }) => {
    const { pairs, open } = pairsIn(args[0]);
    return dict(
      [...pairs, ...[...keywords].map(([name, value]) => [text(name), value] as const)],
      open || passesMore !== "",
    );
  },
  "len(value)": (_, value) => {
    const { items, open } = itemsOf(value);
    return open ? unknown("length") : integer(items.length);
  },
  "str(value)": (_, value) => (value ? textOf(value) : text("")),
  "int(value)": toInteger(Math.trunc),
  "float(value)": (call, value) => converted(call, value, Number),
  "bool(value)": (_, value) => (value?.kind === "unknown" ? value : truthValue(truthOf(value))),
  "max()": extreme(1),
  "min()": extreme(-1),
  "sum(items, start)": (call, source, start = integer(0)) => {
    const { items, open } = itemsOf(source);
    const add = (total: Value, item: Value): Value => operate("+", total, item, call);
    return [...items, ...(open ? [unknown("item")] : [])].reduce(add, start);
  },
  "any(items)": quantified(true),
  "all(items)": quantified(false),
  "sorted(items)": sorted,
  "reversed(items)": (_, source) => list(itemsOf(source).items.toReversed(), itemsOf(source).open),
  "enumerate(items, start)": (_, source, start) => {
    const { items, open } = itemsOf(source);
    return list(
      items.map((item, index) => tuple([integer(index + (numberOf(start) ?? 0)), item])),
      open,
    );
  },
  "zip()": zipped,
  "map(function, items)": mapped,
  "filter(function, items)": (call, test, source) => {
    const { items, open } = itemsOf(source);
    const truths = items.map((item) => truthOf(test && !isNone(test) ? call.invoke(test, item) : item));
    return list(
      items.filter((_, index) => truths[index] !== false),
      open || truths.includes(undefined),
    );
  },
  "next(items)": (_, source) =>
    (itemsOf(source).open ? undefined : itemsOf(source).items[0]) ?? someItem(source, "item"),
  "isinstance(value, type)": ({ evaluation }, value = NONE, type = NONE) =>
    truthValue(isInstance(value, type, evaluation.libraries)),
  "getattr(object, name, default)": (call, object = NONE, name, fallback) => {
    const member = likelyText(name);
    if (!member) return call.unfollowed("getattr");
    const guess = name?.kind === "text" ? name.guess : undefined;
    // Another run may name another member, and a fix must be right for that too.
    if (guess && call.evaluation.overridesDefaults) return call.unfollowed("getattr");
    call.evaluation.assumes ||= guess !== undefined;
    const value = attributeOf(object, member, call);
    return value.kind === "unknown" && likelyText(fallback)
      ? jobValue(call.evaluation, "setting", name, fallback)
      : value;
  },
  "hasattr(object, name)": (_, object, name) => truthValue(hasAttribute(object, certainText(name))),
  "setattr(object, name, value)": (call, object = NONE, name, value = NONE) => {
    const member = likelyText(name);
    if (member) setAttribute(object, member, value, call.at);
    return NONE;
  },
  "vars(object)": (call, object) => {
    if (!object) return variablesIn(call.at.scope);
    return object.kind === "instance"
      ? attributesOf(object)
      : (argumentsIn(object) ?? (variableOf(object) && object) ?? call.unfollowed("vars"));
  },
  "locals()": (call) => variablesIn(call.at.scope),
  "globals()": (call) => variablesIn(call.at.scope.module),
  "type(value)": (_, value) => (value?.kind === "instance" ? value.class : unknown("type")),
  "super()": ({ at }) => {
    const from = at.activation?.closure;
    return native(SUPER, { from, self: resolved(at.scope.find(from?.node.parameters[0]?.name ?? "")) });
  },
  "staticmethod(function)": inRole("static"),
  "classmethod(function)": inRole("class"),
  "property(function)": asProperty,
  "print()": () => NONE,
  "open(file)": (_, path) => openFile(path),
  "abs round hash repr pow ord chr bytes input()": () => unknown("value"),
});
