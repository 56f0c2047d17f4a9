import type { Phrase } from "@joinlens/engine/base";
import { type Context, labelAt, type Place } from "../values/place";
import { text } from "../values/text";
import { Store } from "../values/undo-log";
import { callable, type Instance, isForeign, resolved, type Unknown, unknown, type Value } from "../values/value";
import { recognized } from "./annotations";
import { callMethod } from "./calls";
import { attributesOf, boundMember, inheritedMember, unsetAttribute } from "./classes";
import { moduleMember } from "./modules";

export function membersOf(value: Unknown): Store {
  value.members ??= new Store();
  return value.members;
}

/** `of.name`, or with `key` set, `of["name"]`. */
export function unknownMember(of: Unknown, name: string, place: Place, key = name, guess?: Phrase): Value {
  const members = membersOf(of);
  const known = resolved(members.get(key));
  if (known) return known;
  const { evaluation } = place.at;
  const family = isForeign(of) || evaluation.libraries.isForeignAttribute(key) ? "foreign" : undefined;
  const made = unknown(labelAt(place, name), { family, member: { of, name, guess }, place, named: true });
  const value = recognized(made, evaluation);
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
    case "unknown":
      return object.proven ? object.proven.attribute(name, place) : unknownMember(object, name, place);
    case "external":
      return place.at.evaluation.libraries.member(object.path, name, place.at.evaluation);
    case "instance":
      return instanceAttribute(object, name, place);
    case "class": {
      const member = name === "__name__" ? text(object.name) : inheritedMember(object.mro, name);
      return member ? boundMember(member, object, place) : unknown(`${object.name}.${name}`, { place });
    }
    case "module":
      return moduleMember(object, name, place) ?? unknown(labelAt(place, name), { place });
    case "native":
      return object.attribute(name, place);
    case "text":
      return place.at.evaluation.libraries.builtinTypes.textAttribute(object, name) ?? method();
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
