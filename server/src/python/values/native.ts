import type { Invocation, Signature } from "./invocation";
import type { Place } from "./place";
import type { Native, Value } from "./value";

/** Takes the arguments in the order of its signature, whether they were passed by position or by keyword. */
export type Handler<Self> = (self: Self, call: Invocation, ...args: (Value | undefined)[]) => Value;
export type FunctionHandler = (call: Invocation, ...args: (Value | undefined)[]) => Value;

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

/** How the objects of one of a library's classes behave. */
export interface NativeType<State> {
  readonly name: string;
  readonly methods: Methods<State>;
  attribute?(state: State, name: string, place: Place): Value | undefined;
  /** Answers the methods that are not listed. Without it, their results are unknown. */
  otherMethod?(state: State, call: Invocation, name: string): Value;
}

export const native = <State>(type: NativeType<State>, state: State): Native => ({ kind: "native", type, state });

export const stateOf = <State>(value: Value | undefined, type: NativeType<State>): State | undefined =>
  value?.kind === "native" && value.type === type ? (value.state as State) : undefined;
