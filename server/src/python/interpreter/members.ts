import type { Phrase } from "@joinlens/engine/base";
import { frameAttribute } from "../pyspark/dataframe";
import { familyOfMember, namedLikeSpark } from "../pyspark/recognition";
import { fieldColumn } from "../pyspark/terms";
import { externalMember } from "../stdlib";
import { attributesOf } from "../stdlib/records";
import { pathAttribute } from "../stdlib/text-methods";
import { type Context, type Place, sourceOf } from "../values/place";
import { text } from "../values/text";
import { Store } from "../values/undo-log";
import { callable, type Instance, resolved, type Unknown, unknown, type Value } from "../values/value";
import { callMethod } from "./calls";
import { boundMember, inheritedMember, unsetAttribute } from "./classes";
import { moduleMember } from "./modules";

/** A label is the code that made the value, where that is short enough to show. */
export function labelAt({ at, node }: Place, otherwise: string): string {
  return node.end - node.start <= 60 ? sourceOf(at, node).replace(/\s+/g, "") : otherwise;
}

export function membersOf(value: Unknown): Store {
  value.members ??= new Store();
  return value.members;
}

/** `of.name`, or with `key` set, `of["name"]`. */
export function unknownMember(of: Unknown, name: string, place: Place, key = name, guess?: Phrase): Value {
  const members = membersOf(of);
  const known = resolved(members.get(key));
  if (known) return known;
  const family = familyOfMember(of, key);
  const made = unknown(labelAt(place, name), { family, member: { of, name, guess }, place, named: true });
  const value = namedLikeSpark(made) ?? made;
  members.set(key, value);
  return value;
}

function instanceAttribute(instance: Instance, name: string, place: Place): Value {
  const own = resolved(instance.members.get(name));
  if (own) return own;
  if (name === "__class__") return instance.class;
  if (name === "__dict__") return attributesOf(instance);
  const member = inheritedMember(instance.class.mro, name);
  return member ? boundMember(member, instance, place) : unsetAttribute(instance, name, labelAt(place, name), place);
}

export function attributeOf(object: Value, name: string, place: Place): Value {
  const method = (): Value => callable((call) => callMethod(object, name, call));
  switch (object.kind) {
    case "frame":
      return frameAttribute(object, name, place) ?? method();
    case "unknown":
      if (object.frame) return attributeOf(object.frame, name, place);
      return unknownMember(object, name, place);
    case "external":
      return externalMember(object.path, name, place.at.evaluation);
    case "instance":
      return instanceAttribute(object, name, place);
    case "class": {
      const member = name === "__name__" ? text(object.name) : inheritedMember(object.mro, name);
      return member ? boundMember(member, object, place) : unknown(`${object.name}.${name}`, { place });
    }
    case "module":
      return moduleMember(object, name, place) ?? unknown(labelAt(place, name), { place });
    case "native":
      return (
        object.type.attribute?.(object.state as never, name, place) ??
        (object.type.methods.has(name) ? method() : unknown(labelAt(place, name), { place }))
      );
    case "column":
      return fieldColumn(object, name);
    case "text":
      return pathAttribute(object, name) ?? method();
    case "list":
    case "dict":
      return method();
    case "constant":
      // A variable that starts as `None` is set by code that was not followed.
      return unknownMember(unknown("None"), name, place);
    default:
      return unknown(name);
  }
}

export function setAttribute(object: Value, name: string, value: Value, { evaluation }: Context): void {
  if (object.kind === "instance" || object.kind === "class") evaluation.undoLog.write(object.members, name, value);
  else if (object.kind === "unknown") evaluation.undoLog.write(membersOf(object), name, value);
  else if (object.kind === "module" && object.scope) evaluation.undoLog.write(object.scope.variables, name, value);
  else if (object.kind === "external") evaluation.patches.set(`${object.path}.${name}`, value);
}
