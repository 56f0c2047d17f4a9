import type { ClassDefinition } from "../syntax/nodes";
import { areEqual, dictOfKeywords } from "../values/collections";
import { callAt, type Invocation } from "../values/invocation";
import { methods, type NativeType, native, stateOf } from "../values/native";
import { type Context, type Place, sourceOf } from "../values/place";
import { Scope } from "../values/scope";
import { text } from "../values/text";
import { Store } from "../values/undo-log";
import {
  type Class,
  type Closure,
  callable,
  external,
  type Instance,
  isTracked,
  NONE,
  objectOf,
  resolved,
  type Unknown,
  unknown,
  type Value,
} from "../values/value";
import { variableSpelled } from "../values/variables";
import { choicesOf } from "./alternatives";
import { declaredAs } from "./annotations";
import { bindClassComments } from "./binding-comments";
import { callValue } from "./calls";
import { evaluate } from "./expressions";
import { fullNameOf, moduleNameOf } from "./full-names";
import { callClosure, callWithUnknownArguments, decorate, defaultOf, nameOf } from "./functions";
import { bind, executeBlock } from "./statements";

/** A library's member of a class, whose value depends on the object or the class that it is read from. */
type Getter = (holder: Instance | Class, place: Place) => Value;

const DESCRIPTOR: NativeType<Getter> = { name: "descriptor", methods: methods({}) };

export const descriptor = (get: Getter): Value => native(DESCRIPTOR, get);

/** A library's class that the user's classes may inherit from. */
export function libraryClass(name: string, members: Readonly<Record<string, Value>> = {}): Class {
  const type: Class = { kind: "class", name, mro: [], members: new Store(), fields: new Map(), style: "plain" };
  for (const [key, member] of Object.entries(members)) type.members.set(key, member);
  type.mro.push(type);
  return type;
}

/** A property's setter is filed among its class's members, under a name that no code can spell. */
export const setterKey = (name: string): string => `__set__ ${name}`;

const blankInstance = (type: Class): Instance => ({ kind: "instance", class: type, members: new Store() });

function styleFrom(base: Value): Class["style"] {
  if (base.kind === "class") return base.style;
  const name = base.kind === "external" ? base.path : base.kind === "unknown" ? base.label : "";
  if (/Enum$/.test(name)) return "enum";
  if (/TypedDict$/.test(name)) return "dict";
  return /(NamedTuple|BaseModel|BaseSettings)$/.test(name) ? "record" : "plain";
}

/** `auto()` gives a `StrEnum`'s member its own name, in lower case. */
function makeMembers(type: Class, ofStrings: boolean): void {
  for (const [name, binding] of type.members) {
    if (binding.kind === "function" || name.startsWith("_")) continue;
    const member = blankInstance(type);
    const isAuto = ofStrings && binding.kind === "unknown" && binding.given?.length === 0;
    member.members.set("name", text(name)).set("value", isAuto ? text(name.toLowerCase()) : binding);
    type.members.set(name, member);
  }
}

/** Calls a base's `__init_subclass__`, by which classes register themselves. */
function announce(type: Class, node: ClassDefinition, at: Context): void {
  const hook = inheritedMember(type.mro.slice(1), "__init_subclass__");
  if (!hook) return;
  const keywords = node.bases.flatMap((base) =>
    base.kind === "keyword" && base.name.id !== "metaclass" ? [[base.name.id, evaluate(base.value, at)] as const] : [],
  );
  callValue(hook, callAt({ at, node: node.name }).passing([type], new Map(keywords)));
}

export function defineClass(node: ClassDefinition, at: Context): void {
  const bases = node.bases.flatMap((base) =>
    base.kind === "keyword" ? [] : choicesOf(evaluate(base, at)).slice(0, 1),
  );
  const inherited = bases.flatMap((base) => (base.kind === "class" ? base.mro : []));
  const style = bases.map(styleFrom).find((one) => one !== "plain") ?? "plain";
  const type: Class = {
    kind: "class",
    name: node.name.id,
    mro: [],
    members: new Store(),
    fields: new Map(),
    style,
  };
  // A base that several classes share comes after them all, which approximates C3 linearization.
  type.mro.push(type, ...[...new Set(inherited.reverse())].reverse());
  for (const base of type.mro.slice(1)) base.subclasses = [...(base.subclasses ?? []), type];
  if (at.file === at.evaluation.entry && inherited.length > 0) at.evaluation.unusedSubclasses.add(type);
  const body = { ...at, scope: new Scope(at.scope, type) };
  if (at.file.hasBindingComments) bindClassComments(body);
  executeBlock(node.body, body);
  if (style === "enum")
    makeMembers(
      type,
      bases.some((base) => base.kind === "external" && base.path === "enum.StrEnum"),
    );
  announce(type, node, at);
  const decorated = decorate(type, node.decorators, at);
  bind(node.name.id, decorated.kind === "class" ? decorated : type, at);
}

export function inheritedMember(mro: readonly Class[], name: string): Value | undefined {
  return resolved(mro.find(({ members }) => members.has(name))?.members.get(name));
}

/** A member of a class as `holder.name` gives it: a method bound, and a property read. */
export function boundMember(member: Value, holder: Instance | Class, place: Place): Value {
  const get = stateOf(member, DESCRIPTOR);
  if (get) return get(holder, place);
  if (member.kind === "instance") {
    const getter = inheritedMember(member.class.mro, "__get__");
    const owner = holder.kind === "class" ? [NONE, holder] : [holder, holder.class];
    return getter?.kind === "function" ? callClosure(getter, callAt(place, ...owner), member) : member;
  }
  if (member.kind !== "function" || member.role === "static") return member;
  if (member.role === "class") {
    const type = holder.kind === "class" ? holder : holder.class;
    return callable((call) => callClosure(member, call, type));
  }
  if (member.role === "property") return callClosure(member, callAt(place), holder);
  if (holder.kind === "class") return member;
  return callable((call) => (isAbstract(member) ? callUnread(member, call) : callClosure(member, call, holder)));
}

/** A method that leaves all its work to a subclass: it only raises, or is `...`, or is marked so and does nothing. */
export function isAbstract({ node, at }: Closure): boolean {
  if (node.kind !== "function" || node.body.length > 2) return false;
  const work = node.body.filter((line) => line.kind !== "expression" || line.value.kind !== "string");
  const body = work.map((line) => sourceOf(at, line)).join("\n");
  if (body === "..." || /^raise NotImplemented/.test(body)) return true;
  return /^(pass)?$/.test(body) && node.decorators.some((one) => /abstract/.test(sourceOf(at, one)));
}

function callUnread(method: Closure, call: Invocation): Value {
  const result = call.unfollowed(nameOf(method));
  result.callee = nameOf(method);
  return declaredAs(result, method.node.kind === "function" ? method.node.returns : undefined, method.at);
}

/** The tracked object that a base class which cannot be read may keep under this name. */
export const wrappedAs = ({ wrapped }: Instance, name: string): Value[] | undefined =>
  wrapped?.isKeptAs?.(name) ? [wrapped] : undefined;

export const attributesOf = ({ members }: Instance): Value =>
  dictOfKeywords([...members].map(([name, value]) => [name, resolved(value)]));

/** A base class that cannot be read most likely keeps its keywords as attributes, and wraps its one tracked argument. */
export function runUnreadInit(instance: Instance, call: Invocation): Value {
  const [object, ...others] = [...call.args, ...call.keywords.values()].map(objectOf).filter(isTracked);
  if (others.length === 0) instance.wrapped ??= object;
  for (const [name, value] of call.keywords) if (!instance.members.has(name)) instance.members.set(name, value);
  return NONE;
}

/** An attribute that nothing has set, as far as can be told. */
export function unsetAttribute(instance: Instance, name: string, label: string, place: Place): Value {
  const variable = variableSpelled(label, "setting", place.at.evaluation);
  const given = wrappedAs(instance, name);
  const value = unknown(label, { named: true, place, given, holder: instance.standsFor, variable });
  // Its annotation may lead back to this class.
  instance.members.set(name, value);
  const field = instance.class.mro.find(({ fields }) => fields.has(name))?.fields.get(name);
  const declared = declaredAs(value, field?.annotation, field?.at ?? place.at);
  instance.members.set(name, declared);
  return declared;
}

function fillFields(instance: Instance, call: Invocation): void {
  const { mro } = instance.class;
  const fields = new Map(mro.toReversed().flatMap((type) => [...type.fields]));
  for (const [index, [name, { annotation, at }]] of [...fields].entries()) {
    const value =
      call.args[index] ?? call.keywords.get(name) ?? defaultOf(name, inheritedMember(mro, name), call.evaluation);
    if (value) instance.members.set(name, value.kind === "unknown" ? declaredAs(value, annotation, at) : value);
  }
  const finish = inheritedMember(mro, "__post_init__");
  if (finish?.kind === "function") callClosure(finish, call.passing([]), instance);
}

export function instantiate(type: Class, call: Invocation): Value {
  if (type.style === "enum") {
    const [wanted] = call.args;
    const matches = (member: Instance): boolean | undefined =>
      wanted && areEqual(resolved(member.members.get("value")) as Value, wanted);
    return [...type.members.values()].filter((one) => one.kind === "instance").find(matches) ?? unknown(type.name);
  }
  if (type.style === "dict") return callValue(external("builtins.dict"), call);
  call.evaluation.unusedSubclasses.delete(type);
  const instance = blankInstance(type);
  const init = inheritedMember(type.mro, "__init__");
  const isOwn = type.members.has("__init__");
  if (type.style === "record" && !isOwn) fillFields(instance, call);
  else if (init) callValue(boundMember(init, instance, call), call);
  else runUnreadInit(instance, call);
  return instance;
}

function initialized(instance: Instance, argumentsOf: (init: Closure) => [string, Value][]): Instance {
  const { mro } = instance.class;
  const init = inheritedMember(mro, "__init__") ?? inheritedMember(mro, "__post_init__");
  const self = init?.kind === "function" ? init.node.parameters[0] : undefined;
  if (init?.kind === "function" && self && !self.stars)
    callWithUnknownArguments(init, new Map([...argumentsOf(init), [self.name, instance]]));
  return instance;
}

/** An object of the class, made with unknown arguments. */
export function instanceWithUnknownArguments(type: Class): Instance {
  const at = type.mro.flatMap(({ members }) => [...members.values()]).find((one) => one.kind === "function")?.at;
  const standsFor = at && `${moduleNameOf(at.evaluation.entry)}.${type.name}`;
  return initialized({ ...blankInstance(type), standsFor }, () => []);
}

/** The object that an unknown value is annotated to be. What it holds is named after that value, so that two differ. */
export function standInFor(value: Unknown, type: Class): Instance {
  const standsFor = fullNameOf(value);
  return initialized({ ...blankInstance(type), standsFor }, ({ node, at }) =>
    node.parameters.slice(1).flatMap((parameter): [string, Value][] => {
      const { name, stars, fallback, annotation } = parameter;
      if (stars || fallback || !standsFor || (annotation && sourceOf(at, annotation) === "str")) return [];
      const argument = unknown(name, { named: true, place: { at, node: parameter }, holder: standsFor });
      return [[name, declaredAs(argument, annotation, at)]];
    }),
  );
}
