import type { Expression } from "../syntax/nodes";
import { callAt, type Invocation } from "../values/invocation";
import { apply, type Methods } from "../values/native";
import { labelAt, type Place } from "../values/place";
import {
  type Closure,
  isForeign,
  isNone,
  isTracked,
  NONE,
  resolved,
  type Unknown,
  unknown,
  type Value,
} from "../values/value";
import { inheritedMember, instantiate } from "./classes";
import { callClosure, nameOf } from "./functions";
import { attributeOf, delegatedMethod } from "./members";

/** The names that a chain starts with: `lib.Cleaner` of `lib.Cleaner(rules).fit(df)`. */
function leadingNames(chain: Expression): string[] {
  let names: string[] = [];
  for (let link = chain; ; ) {
    if (link.kind === "name") return /^(self|cls)$/.test(link.id) ? names : [link.id, ...names];
    if (link.kind !== "attribute" && link.kind !== "call" && link.kind !== "subscript") return [];
    names = link.kind === "attribute" ? [link.name.id, ...names] : [];
    link = link.kind === "call" ? link.callee : link.object;
  }
}

/**
 * The function's name as the call spells it. A method of a computed object is named after the start of its chain, as
 * `Cleaner.transform`, since to declare the bare `transform` would vouch for every method of that name.
 */
function calledName({ node, direct }: Invocation): string | undefined {
  const parts: string[] = [];
  let callee = direct && node.kind === "call" ? node.callee : undefined;
  for (; callee?.kind === "attribute"; callee = callee.object) parts.unshift(callee.name.id);
  return callee && ([...leadingNames(callee), ...parts].join(".") || undefined);
}

/** Notes which function gave an unknown result. One that was handed on, as to `transform`, goes by its own name or its maker's. */
function madeBy(result: Value, callee: Unknown | undefined, call: Invocation): Value {
  if (result.kind !== "unknown" || !result.given || isForeign(result)) return result;
  const own =
    callee?.named && /^[\p{L}\p{N}_.]+$/u.test(callee.label) ? callee.label.replace(/^self\./, "") : undefined;
  result.callee ??= own ?? calledName(call) ?? callee?.callee;
  return result;
}

/** A function inside itself, with nothing known of its arguments, would only do again what is under way. */
function isIdleRecursion({ node }: Closure, { args, keywords, evaluation }: Invocation): boolean {
  const isVague = (value: Value): boolean => value.kind === "unknown" && !value.proven;
  return (
    args.some(isVague) &&
    evaluation.stack.some((frame) => frame.node === node) &&
    !node.parameters.some(({ stars }) => stars) &&
    [...args, ...keywords.values()].every(
      (value) => isVague(value) || isNone(value) || value.kind === "dict" || (value.kind === "text" && value.hasHoles),
    )
  );
}

export function callValue(callee: Value, call: Invocation): Value {
  switch (callee.kind) {
    case "function":
      return isIdleRecursion(callee, call) ? call.unfollowed(nameOf(callee)) : callClosure(callee, call);
    case "callable":
      return callee.call(call);
    case "external":
      return callExternal(callee.path, call);
    case "class":
      return instantiate(callee, call);
    case "instance": {
      const method = inheritedMember(callee.class.mro, "__call__");
      return method?.kind === "function" ? callClosure(method, call, callee) : call.unfollowed(callee.class.name);
    }
    case "native":
      return callee.call?.(call) ?? call.unfollowed("call");
    case "unknown":
      return madeBy(call.unfollowed(callee.label, callee.family === "foreign" ? "foreign" : undefined), callee, call);
    default:
      return call.unfollowed("call");
  }
}

function callListed<Self>(table: Methods<Self>, self: Self, name: string, call: Invocation): Value | undefined {
  const method = table.get(name);
  return method && apply(method, self, call);
}

function receiverOf({ at, node }: Invocation): Unknown {
  const place = { at, node: node.kind === "call" && node.callee.kind === "attribute" ? node.callee.object : node };
  return unknown(labelAt(place, "None"), { place, named: true });
}

function callExternal(path: string, call: Invocation): Value {
  const { libraries } = call.evaluation;
  const listed = libraries.functions.get(path);
  if (listed) return apply(listed, undefined, call);
  const dot = path.lastIndexOf(".");
  const name = path.slice(dot + 1);
  return libraries.callUnlisted(path.slice(0, dot), name, call) ?? call.unfollowed(name);
}

function callOnUnknown(receiver: Unknown, name: string, call: Invocation): Value {
  if (receiver.proven) return receiver.proven.callMethod(name, call);
  const result = call.evaluation.libraries.callOnUnknown(receiver, name, call);
  if (!result) return isForeign(receiver) ? call.unfollowed(name, "foreign", receiver) : call.unfollowed(name);
  // A receiver that has just proved to be a library's object gave the result of that library's own method.
  return receiver.proven || result.kind !== "unknown" || result.family ? result : madeBy(result, undefined, call);
}

/** `receiver.name(…)`. */
export function callMethod(receiver: Value, name: string, call: Invocation): Value {
  const { libraries } = call.evaluation;
  // The call would fail on this value, so code that was not followed must have put another there.
  if (isNone(receiver) || libraries.isMisread(receiver, name, call)) return callOnUnknown(receiverOf(call), name, call);
  switch (receiver.kind) {
    case "native":
      return receiver.callMethod(name, call);
    case "text":
      return callListed(libraries.builtinTypes.text, receiver, name, call) ?? call.unfollowed(name, "foreign");
    case "list":
      return callListed(libraries.builtinTypes.list, receiver, name, call) ?? call.unfollowed(name);
    case "dict":
      return callListed(libraries.builtinTypes.dict, receiver, name, call) ?? call.unfollowed(name);
    case "unknown": {
      const member = resolved(receiver.members?.get(name));
      return member && member.kind !== "unknown" ? callValue(member, call) : callOnUnknown(receiver, name, call);
    }
    case "constant":
      return call.unfollowed(name, "foreign");
    case "instance":
      if (!receiver.members.has(name) && !inheritedMember(receiver.class.mro, name) && libraries.isDelegated(name)) {
        const delegate = delegatedMethod(receiver, name, call);
        if (delegate?.kind === "callable") return delegate.call(call);
        const given = [...receiver.members.values()].filter((member) => member.kind === "native").filter(isTracked);
        return callOnUnknown({ ...receiverOf(call), given }, name, call);
      }
      return callValue(attributeOf(receiver, name, call), call);
    default:
      return callValue(attributeOf(receiver, name, call), call);
  }
}

/** What `with` binds. A generator that was made into a context manager gives what it yields. */
export function entered(manager: Value, place: Place): Value {
  if (manager.kind === "list") return manager.items[0] ?? NONE;
  const hasEnter = manager.kind === "instance" && inheritedMember(manager.class.mro, "__enter__");
  return hasEnter ? callMethod(manager, "__enter__", callAt(place)) : manager;
}
