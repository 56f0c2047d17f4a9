import type { Phrase } from "@joinlens/engine/base";
import type { Items } from "./collections";
import { callAt, type Invocation } from "./invocation";
import { type Context, type Fork, labelAt, type Place } from "./place";
import type { Store } from "./undo-log";
import { callable, type Text, unknown, type Value } from "./value";

/**
 * An object of a library. Like a Python class with its special methods, it says how it is called, indexed and operated
 * on. It also says what becomes of it where the interpreter cannot tell which path the code takes.
 */
export interface Native {
  readonly kind: "native";
  /** The name of its Python class. */
  readonly typeName: string;
  /** What a string calls the hole where the object is printed into it. */
  readonly label: string;
  /**
   * The analysis is about objects of this type. Where another value would become unknown, as an item of an open list
   * does, the interpreter keeps the likely object.
   */
  readonly tracked?: boolean;
  /** Only its type is known, as of an annotated parameter. It may be `None`, and a comment may say what it is. */
  readonly isPlaceholder?: boolean;
  /** In an open list, it stands for any number of items like it. */
  readonly oneOfMany?: boolean;
  /** Where the code may set its attributes. */
  readonly members?: Store;

  callMethod(name: string, call: Invocation): Value;
  attribute(name: string, place: Place): Value;
  item(index: Value, place: Place): Value | undefined;
  /** `object[start:]`, for a sequence whose end cannot be told. With it, the object can be unpacked too. */
  slice?(start: Value): Value | undefined;
  call?(call: Invocation): Value;
  /** What iterating over it gives. */
  items?(): Items | undefined;
  /** With it, the object is symbolic: operators build expressions of it, so its truth and equality cannot be told. */
  operate?(operator: string, operands: readonly Value[]): Value;
  /** What `str()` gives, or a format such as `:%Y%m%d`. `format` is empty for `str()`. */
  printed?(format: string): Text | undefined;
  /** An operator on an object that is a plain value, as a date is. A unary one has one operand. */
  compute?(operator: string, operands: readonly Value[]): Value | undefined;
  /** Set on a plain value that is known. It is equal for equal objects, and sorts as they do. */
  readonly sortKey?: string;
  /** `item in object`. */
  contains?(item: Value, place: Place): boolean | undefined;
  /** What a parameter or a field with this default is given, as by `typer.Option(…)`. */
  asDefaultOf?(name: string, type: string): Value;
  /** `+=`. Returns whether the object took it. */
  addInPlace?(operand: Value, place: Place): boolean;

  /** One value for those that several paths gave, of which this is one. */
  merge?(values: readonly Value[], fork: Fork): Value;
  /** The object, where it was picked by a guess. */
  guessed?(guess: Phrase): Value;
  /** The object as an item of a loop over a list that may have other items. */
  inOpenLoop?(loop: Place): Value;
  /** The object as a parameter takes it. `type` evaluates the parameter's annotation. */
  passedAs?(type: () => Value | undefined, at: Context): Value;
  /** Whether a class that wraps the object would keep it in an attribute of this name. */
  isKeptAs?(name: string): boolean;
}

/** A handler takes the arguments in the order of its signature, whether they were passed by position or by keyword. */
export type Handler<Self> = (self: Self, call: Invocation, ...args: (Value | undefined)[]) => Value;
export type FunctionHandler = (call: Invocation, ...args: (Value | undefined)[]) => Value;

export interface Signature {
  readonly api: string;
  readonly parameters: readonly string[];
}

export interface Method<Self> extends Signature {
  readonly handler: Handler<Self>;
}

export type Methods<Self> = ReadonlyMap<string, Method<Self>>;

export const words = (list: string): string[] => list.trim().split(/\s+/);

/** Each key is the names that share a handler, and their parameters: `"filter where(condition)"`. */
export function methods<Self>(handlers: Readonly<Record<string, Handler<Self>>>): Methods<Self> {
  const table = new Map<string, Method<Self>>();
  for (const [signature, handler] of Object.entries(handlers)) {
    const [names = "", list = ""] = signature.split(/[()]/);
    const parameters = list ? list.split(", ") : [];
    for (const api of words(names)) table.set(api, { api, parameters, handler });
  }
  return table;
}

/** The functions of a module, by their full paths. */
export function functions(module: string, handlers: Readonly<Record<string, FunctionHandler>>): Methods<undefined> {
  const withSelf = Object.entries(handlers).map(([signature, handler]): [string, Handler<undefined>] => [
    signature,
    (_, call, ...args) => handler(call, ...args),
  ]);
  return new Map([...methods(Object.fromEntries(withSelf))].map(([name, method]) => [`${module}.${name}`, method]));
}

export function apply<Self>(method: Method<Self>, self: Self, call: Invocation): Value {
  call.signature = method;
  const args = method.parameters.map((name, index) => call.args[index] ?? call.keywords.get(name));
  return method.handler(self, call, ...args);
}

/** Describes a class whose objects only have methods and attributes. `__call__`, `__getitem__` and `__iadd__` count. */
export interface NativeType<State> {
  readonly name: string;
  readonly methods: Methods<State>;
  attribute?(state: State, name: string, place: Place): Value | undefined;
  members?(state: State): Store;
  items?(state: State): Items;
  /** Answers the methods that are not listed. Without it, their results are unknown. */
  otherMethod?(state: State, call: Invocation, name: string): Value;
}

export const boundMethod = (object: Native, name: string): Value => callable((call) => object.callMethod(name, call));

class PlainObject<State> implements Native {
  readonly kind = "native";

  constructor(
    readonly type: NativeType<State>,
    readonly state: State,
    readonly oneOfMany: boolean,
  ) {}

  get typeName(): string {
    return this.type.name;
  }

  get members(): Store | undefined {
    return this.type.members?.(this.state);
  }

  get label(): string {
    return this.kind;
  }

  callMethod(name: string, call: Invocation): Value {
    const { type, state } = this;
    const method = type.methods.get(name);
    if (method) return apply(method, state, call);
    const member = type.attribute?.(state, name, call);
    if (member) return call.evaluation.call(member, call);
    return type.otherMethod?.(state, call, name) ?? call.unfollowed(name);
  }

  attribute(name: string, place: Place): Value {
    const member = this.type.attribute?.(this.state, name, place);
    if (member) return member;
    return this.type.methods.has(name) ? boundMethod(this, name) : unknown(labelAt(place, name), { place });
  }

  item(index: Value, place: Place): Value | undefined {
    return this.callListed("__getitem__", callAt(place, index));
  }

  items(): Items | undefined {
    return this.type.items?.(this.state);
  }

  call(call: Invocation): Value {
    return this.callListed("__call__", call) ?? call.unfollowed(this.typeName);
  }

  addInPlace(operand: Value, place: Place): boolean {
    return this.callListed("__iadd__", callAt(place, operand)) !== undefined;
  }

  private callListed(name: string, call: Invocation): Value | undefined {
    const method = this.type.methods.get(name);
    return method && apply(method, this.state, call);
  }
}

export const native = <State>(type: NativeType<State>, state: State, oneOfMany = false): Native =>
  new PlainObject(type, state, oneOfMany);

/** Whether `native` made it. */
export const isPlainObject = (value: Value): boolean => value instanceof PlainObject;

export const stateOf = <State>(value: Value | undefined, type: NativeType<State>): State | undefined =>
  value instanceof PlainObject && value.type === type ? (value.state as State) : undefined;
