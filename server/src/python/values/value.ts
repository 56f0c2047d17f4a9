import type { Phrase } from "@joinlens/engine/base";
import type { MappedText } from "../../documents/mapped-text";
import type { Expression, FunctionDefinition, Lambda } from "../syntax/nodes";
import type { Invocation } from "./invocation";
import type { Native } from "./native";
import type { Context, Place } from "./place";
import type { Scope } from "./scope";
import type { Store } from "./undo-log";
import type { JobVariable } from "./variables";

export interface Constant {
  readonly kind: "constant";
  readonly value: null | boolean | bigint | number;
  /** What is assumed in taking it for this value. */
  readonly presumed?: Phrase;
}

export interface GuessedRange {
  readonly start: number;
  readonly end: number;
  /** The text's `others` hold every form that this part can take. */
  readonly listed?: boolean;
}

export interface Text {
  readonly kind: "text";
  /** A part that cannot be told is written `${label}`. */
  readonly text: string;
  readonly hasHoles: boolean;
  /** The texts that it joins, or how to map it to the user's files. Few strings are ever asked for that. */
  readonly source: readonly Text[] | (() => MappedText) | undefined;
  /** Set where it may be another string when the job runs: a default, or one branch's. */
  readonly guess?: Phrase;
  /** What is assumed in taking it as it reads. A default has it equal to `guess`, and is then a filter's constant. */
  readonly presumed?: Phrase;
  /** The parts that the guess is about, in order. Absent where that is all of it. */
  readonly guessed?: readonly GuessedRange[];
  /** What the other branches made of it. */
  readonly others?: readonly Text[];
  /** In an open list, it stands for any number of items of its form, as a listing's `logs/${file}` does. */
  readonly oneOfMany?: boolean;
}

export interface List {
  readonly kind: "list";
  readonly type: "list" | "tuple" | "set";
  items: Value[];
  /** It may have other items, or lack some of these. */
  open: boolean;
  /** Its items would be known if these values were. */
  computedFrom?: readonly Value[];
  readonly createdAt: number;
}

export interface Dict {
  readonly kind: "dict";
  /** The keys and the entries are both filed under `entryKey`. */
  readonly keys: Map<string, Value>;
  readonly entries: Store;
  open: boolean;
  /** What a `defaultdict` calls for a missing key. */
  readonly factory?: Value;
  /** For settings or arguments: gives the entry under a key from a variable, where one replaces it or it is missing. */
  variableAt?: (key: string, entry: Value | undefined, fallback: Value | undefined) => Value | undefined;
}

export interface Closure {
  readonly kind: "function";
  readonly node: FunctionDefinition | Lambda;
  readonly at: Context;
  readonly defaults: ReadonlyMap<string, Value>;
  /** What a library such as Click passes for the parameters that a call leaves out. */
  supplied?: ReadonlyMap<string, Value>;
  /** What a decorator made of it, where it is not a plain method. */
  role?: "static" | "class" | "property";
}

export interface Class {
  readonly kind: "class";
  readonly name: string;
  /** Its method resolution order: itself, then the workspace's classes that it inherits from. */
  readonly mro: Class[];
  readonly members: Store;
  /** The annotated names of its body, which are a dataclass's fields. */
  readonly fields: Map<string, { readonly annotation?: Expression; readonly at: Context }>;
  style: "plain" | "record" | "enum" | "dict";
  /** Its fields come from environment variables. */
  readsEnvironment?: boolean;
  /** The classes that inherit from it, at any depth. */
  subclasses?: Class[];
}

export interface Instance {
  readonly kind: "instance";
  readonly class: Class;
  readonly members: Store;
  /** The tracked object that it handed to a base class that cannot be read. */
  wrapped?: Native;
  /** Where it stands for a parameter that no call fills: that parameter's full name. */
  readonly standsFor?: string;
}

export interface Module {
  readonly kind: "module";
  readonly scope: Scope | undefined;
  /** For a package: where its submodules lie. */
  readonly folder: string | undefined;
}

/** A part of a library that is modelled, such as `os.path.join`. */
export interface External {
  readonly kind: "external";
  readonly path: string;
}

/** A function that is not written in the workspace, such as a bound method or a partial. */
export interface Callable {
  readonly kind: "callable";
  call(call: Invocation): Value;
}

/**
 * Where an unknown value comes from. It is `foreign` if it is a plain value or belongs to a library that is not
 * modelled. Otherwise it is the result of a modelled library's method that is not followed.
 */
export type Family = "foreign" | { readonly library: string };

/** A value that cannot be told. It remembers how it was made, in case later code proves it to be a library's object. */
export interface Unknown {
  readonly kind: "unknown";
  label: string;
  place?: Place;
  /** `label` is a variable that a comment can bind. */
  named?: boolean;
  readonly family?: Family;
  /** The function whose result it is, dotted as far as that is known. */
  callee?: string;
  /** The full name of the object that holds it, where that object stands for a parameter: `pricing.priced.orders`. */
  readonly holder?: string;
  /** It is `of.name` or `of["name"]`. */
  readonly member?: { readonly of: Unknown; readonly name: string; readonly guess?: Phrase };
  /** Its attributes and items, so that each is one value however often it is read. */
  members?: Store;
  /** It is the result of a call that was not followed, with these arguments. */
  readonly given?: readonly Value[];
  /** It is the result of an operation that a library carries out once `on` proves to be its object. */
  readonly pending?: { readonly on: Unknown; readonly method?: string; apply(object: Native): Value };
  /** The object that its use has proved it to be. Its methods, attributes and items are that object's from then on. */
  proven?: Native;
  /** The object that it is, if the values that it was computed from prove to be a library's. */
  readonly candidate?: Native;
  /** A random number, between these as far as they are known. */
  readonly draws?: { readonly min?: bigint; readonly max?: bigint };
  /** Called where the code's path depends on this value, or on one that is computed from it. */
  readonly onDecision?: (place: Place) => void;
  /** For a default that a run may override: how the default prints. */
  readonly likely?: Text;
  /** For a number's default: what it is as a filter's constant. It decides no condition. */
  readonly presumed?: Constant;
  /** The variable that stands for it. Read it through `variableOf`, since a member has that of its holder's key. */
  variable?: JobVariable;
  /** It would be known if these were. */
  computedFrom?: readonly Value[];
}

export type Value =
  Constant | Text | List | Dict | Closure | Class | Instance | Module | External | Callable | Native | Unknown;

/** An import of the workspace, which is evaluated only if its name is read. */
export interface Lazy {
  readonly kind: "lazy";
  readonly load: () => Value;
  loaded?: Value;
}

export type Binding = Value | Lazy;

export function resolved(binding: Binding): Value;
export function resolved(binding: Binding | undefined): Value | undefined;
export function resolved(binding: Binding | undefined): Value | undefined {
  if (binding?.kind !== "lazy") return binding;
  if (!binding.loaded) {
    // Modules that import a name from each other find this, and stop.
    binding.loaded = unknown("import");
    binding.loaded = binding.load();
  }
  return binding.loaded;
}

export const constant = (value: Constant["value"]): Constant => ({ kind: "constant", value });
export const NONE = constant(null);
export const integer = (value: number): Constant => constant(BigInt(value));
export const external = (path: string): External => ({ kind: "external", path });
export const callable = (call: Callable["call"]): Callable => ({ kind: "callable", call });

export const unknown = (label: string, facts?: Partial<Unknown>): Unknown => ({ kind: "unknown", label, ...facts });
export const foreign = (label: string): Unknown => ({ kind: "unknown", label, family: "foreign" });
export const truthValue = (truth: boolean | undefined): Value =>
  truth === undefined ? unknown("condition") : constant(truth);

export const isForeign = (value: Value | undefined): boolean => value?.kind === "unknown" && value.family === "foreign";
export const isTracked = (value: Binding | undefined): boolean => value?.kind === "native" && value.tracked === true;
export const isSymbolic = (value: Value): boolean => value.kind === "native" && value.operate !== undefined;

/** A library's object that a run may replace as it would a number: a column or a date. */
export const isDataObject = (value: Value): boolean =>
  value.kind === "native" && (value.operate !== undefined || value.compute !== undefined);

/** The library's object that a value is, or has proved to be. */
export const objectOf = (value: Value | undefined): Native | undefined =>
  value?.kind === "native" ? value : value?.kind === "unknown" ? value.proven : undefined;

/** A word for a value that has no name. */
export const labelOf = (value: Value): string =>
  value.kind === "unknown" || value.kind === "native" ? value.label : value.kind;

/** The name of its class, where that is one that `isinstance` can rule out. */
export function typeNameOf(value: Value): string | undefined {
  switch (value.kind) {
    case "constant":
      return value.value === null
        ? "NoneType"
        : { bigint: "int", number: "float", boolean: "bool" }[typeof value.value as string];
    case "text":
      return "str";
    case "list":
      return value.type;
    case "dict":
      return "dict";
    case "native":
      return value.tracked || value.operate ? value.typeName : undefined;
    default:
      return undefined;
  }
}

export const isNone = (value: Value | undefined): boolean => value?.kind === "constant" && value.value === null;
/** An optional argument, or nothing where it is left out or `None`. */
export const given = (value: Value | undefined): Value | undefined => (isNone(value) ? undefined : value);

export const bigintOf = (value: Value | undefined): bigint | undefined =>
  value?.kind === "constant" && typeof value.value === "bigint" ? value.value : undefined;

/** The value as a finite number, since no count or size is an infinity or a NaN. */
export function numberOf(value: Value | undefined): number | undefined {
  const number = value?.kind === "constant" && value.value !== null ? Number(value.value) : Number.NaN;
  return Number.isFinite(number) ? number : undefined;
}

/** How Python would judge it in an `if`, where that can be told. */
export function truthOf(value: Value | undefined): boolean | undefined {
  switch (value?.kind) {
    case "constant":
      return Boolean(value.value);
    case "text":
      return value.hasHoles || value.guess ? undefined : value.text !== "";
    case "list":
      return value.open ? undefined : value.items.length > 0;
    case "dict":
      return value.open ? undefined : value.entries.size > 0;
    case "unknown":
    case "external":
    case undefined:
      return undefined;
    case "native":
      return value.operate ? undefined : true;
    default:
      return true;
  }
}
