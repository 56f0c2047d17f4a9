import { knownFrame } from "../pyspark/as-frame";
import { callColumnMethod } from "../pyspark/columns";
import { callFrameMethod, isFrameMethod } from "../pyspark/dataframe";
import { callUnknownMethod, isSparkOnly } from "../pyspark/unknown-methods";
import { callExternal } from "../stdlib";
import { DICT_METHODS, LIST_METHODS } from "../stdlib/collection-methods";
import { TEXT_METHODS } from "../stdlib/text-methods";
import type { Invocation } from "../values/invocation";
import { apply, type Methods } from "../values/native";
import { resolved, type Unknown, unknown, type Value } from "../values/value";
import { inheritedMember, instantiate } from "./classes";
import { callClosure } from "./functions";
import { attributeOf, labelAt } from "./members";

export function callValue(callee: Value, call: Invocation): Value {
  switch (callee.kind) {
    case "function":
      return callClosure(callee, call);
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
      return callee.type.methods.has("__call__")
        ? callMethod(callee, "__call__", call)
        : call.unfollowed(callee.type.name);
    case "unknown":
      return call.unfollowed(callee.label, callee.family === "foreign" ? "foreign" : undefined);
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

/** The call would fail on this value, so code that was not followed must have put another there. */
function isMisread(receiver: Value, name: string, { args, keywords }: Invocation): boolean {
  if (receiver.kind === "constant") return receiver.value === null;
  if (name !== "join" && !isSparkOnly(name)) return false;
  if (receiver.kind === "text") return name !== "join" || args.length + keywords.size > 1;
  if (receiver.kind === "unknown")
    return receiver.family === "foreign" && !receiver.frame && name === "join" && knownFrame(args[0]) !== undefined;
  return /^(list|dict|column|function|callable)$/.test(receiver.kind);
}

/** `receiver.name(…)`. */
export function callMethod(receiver: Value, name: string, call: Invocation): Value {
  if (isMisread(receiver, name, call)) return callUnknownMethod(receiverOf(call), name, call);
  switch (receiver.kind) {
    case "frame":
      return callFrameMethod(receiver, name, call);
    case "column":
      return callColumnMethod(receiver, name, call);
    case "native": {
      const [type, state] = [receiver.type, receiver.state as never];
      const member = type.methods.has(name) ? undefined : type.attribute?.(state, name, call);
      if (member) return callValue(member, call);
      return (
        callListed(type.methods, state, name, call) ?? type.otherMethod?.(state, call, name) ?? call.unfollowed(name)
      );
    }
    case "text":
      return callListed(TEXT_METHODS, receiver, name, call) ?? call.unfollowed(name, "foreign");
    case "list":
      return callListed(LIST_METHODS, receiver, name, call) ?? call.unfollowed(name);
    case "dict":
      return callListed(DICT_METHODS, receiver, name, call) ?? call.unfollowed(name);
    case "unknown": {
      const member = resolved(receiver.members?.get(name));
      return member && member.kind !== "unknown" ? callValue(member, call) : callUnknownMethod(receiver, name, call);
    }
    case "constant":
      return call.unfollowed(name, "foreign");
    case "instance":
      // A class that wraps or extends a DataFrame hands it the methods that it lacks.
      if (!receiver.members.has(name) && !inheritedMember(receiver.class.mro, name) && isFrameMethod(name))
        return callUnknownMethod(
          { ...receiverOf(call), given: [...receiver.members.values()].filter((member) => member.kind === "frame") },
          name,
          call,
        );
      return callValue(attributeOf(receiver, name, call), call);
    default:
      return callValue(attributeOf(receiver, name, call), call);
  }
}
