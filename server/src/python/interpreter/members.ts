import type { Phrase } from "@joinlens/engine/base";
import { descendantsOf } from "../syntax/walk";
import { chosenEntry, keyOf, list, pairsOf, setEntry, tuple } from "../values/collections";
import { callAt } from "../values/invocation";
import { valueOfVariable } from "../values/job-values";
import { apply } from "../values/native";
import { type Context, labelAt, type Place } from "../values/place";
import { slicer, text, textOf } from "../values/text";
import { Store } from "../values/undo-log";
import {
  type Class,
  type Closure,
  callable,
  type Dict,
  type Instance,
  isForeign,
  isNone,
  isTracked,
  numberOf,
  resolved,
  type Unknown,
  unknown,
  type Value,
} from "../values/value";
import { variableSpelled } from "../values/variables";
import { choicesOf, someRegistered } from "./alternatives";
import { recognized } from "./annotations";
import { mergeValues } from "./branches";
import { callMethod, callValue } from "./calls";
import { attributesOf, boundMember, inheritedMember, setterKey, unsetAttribute } from "./classes";
import { defaultOf, nameOf } from "./functions";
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

const isField = (instance: Instance, name: string): boolean =>
  instance.class.mro.some(({ fields }) => fields.has(name));

/** A member that a class or a module lacks, as one of a settings file that is not in the workspace. */
const missingMember = (label: string, place: Place): Value =>
  unknown(label, { place, variable: variableSpelled(label, "setting", place.at.evaluation) });

function instanceAttribute(instance: Instance, name: string, place: Place): Value {
  const own = resolved(instance.members.get(name));
  if (own) return own;
  if (name === "__class__") return instance.class;
  if (name === "__dict__") return attributesOf(instance);
  const member = inheritedMember(instance.class.mro, name);
  const isOpenField = instance.standsFor && instance.class.style === "record" && isField(instance, name);
  // The object stands for any that a caller may make, so a field may have another value than its default.
  if (member && isOpenField && /^(text|constant)$/.test(member.kind)) {
    const variable = variableSpelled(labelAt(place, name), "setting", place.at.evaluation);
    if (variable && (member.kind === "text" || variable.isStated)) return valueOfVariable(variable, member);
    return defaultOf(name, member, place.at.evaluation) as Value;
  }
  if (member) return boundMember(member, instance, place);
  return delegatedAttribute(instance, name, place) ?? unsetAttribute(instance, name, labelAt(place, name), place);
}

/** What `__getattr__` gives. It is not asked for a declared field, nor for what it reads itself. */
function delegatedAttribute(instance: Instance, name: string, place: Place): Value | undefined {
  const getter = inheritedMember(instance.class.mro, "__getattr__");
  if (getter?.kind !== "function" || isField(instance, name)) return undefined;
  if (place.at.evaluation.stack.some(({ node }) => node === getter.node)) return undefined;
  const value = callMethod(instance, "__getattr__", callAt(place, text(name)));
  return isNone(value) || (value.kind === "unknown" && !value.member && !value.named) ? undefined : value;
}

/** The method that `__getattr__` hands on. One that it wraps is passed over, or every join would stand in the wrapper. */
export function delegatedMethod(instance: Instance, name: string, place: Place): Value | undefined {
  const getter = inheritedMember(instance.class.mro, "__getattr__");
  if (getter?.kind !== "function" || getter.node.kind !== "function") return undefined;
  const wraps = descendantsOf(getter.node.body).some(({ kind }) => kind === "function" || kind === "lambda");
  return wraps ? undefined : delegatedAttribute(instance, name, place);
}

function classAttribute(type: Class, name: string): Value | undefined {
  if (name === "__name__") return text(type.name);
  return inheritedMember(type.mro, name) ?? (name === "__mro__" ? tuple([...type.mro]) : undefined);
}

/** `@df.setter`. */
const setterDecorator = (getter: Closure, { at }: Place): Value =>
  callable(({ args: [setter = getter] }) => {
    at.scope.owner?.members.set(setterKey(nameOf(getter)), setter);
    return getter;
  });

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
      const member = classAttribute(object, name);
      return member ? boundMember(member, object, place) : missingMember(`${object.name}.${name}`, place);
    }
    case "module":
      return moduleMember(object, name, place) ?? missingMember(labelAt(place, name), place);
    case "native":
      return object.attribute(name, place);
    case "text":
      return place.at.evaluation.libraries.builtinTypes.textAttribute(object, name) ?? method();
    case "list":
    case "dict":
      return method();
    case "function":
      return name === "setter" && object.role === "property" ? setterDecorator(object, place) : unknown(name);
    case "constant":
      // A variable that starts as `None` is set by code that was not followed.
      return unknownMember(unknown("None"), name, place);
    default:
      return unknown(name);
  }
}

export function setAttribute(object: Value, name: string, value: Value, at: Context): void {
  const { evaluation } = at;
  const setter = object.kind === "instance" ? inheritedMember(object.class.mro, setterKey(name)) : undefined;
  const choices = choicesOf(object);
  if (setter) callValue(setter, callAt({ at, node: at.statement }, object, value));
  else if (choices.length > 1) for (const choice of choices) setAttribute(choice, name, value, at);
  else if (object.kind === "instance" || object.kind === "class") evaluation.undoLog.write(object.members, name, value);
  else if (object.kind === "unknown") evaluation.undoLog.write(membersOf(object), name, value);
  else if (object.kind === "native" && object.members) evaluation.undoLog.write(object.members, name, value);
  else if (object.kind === "module" && object.scope) evaluation.undoLog.write(object.scope.variables, name, value);
  else if (object.kind === "external") evaluation.patches.set(`${object.path}.${name}`, value);
}

function dictItem(source: Dict, key: Value, place: Place): Value | undefined {
  const entry = chosenEntry(source, key, place.at.evaluation);
  if (entry) return entry;
  if (source.factory) {
    const made = callValue(source.factory, callAt(place));
    setEntry(source, key, made, place.at.evaluation.undoLog);
    return made;
  }
  const registered = someRegistered(source, key);
  if (registered) return registered;
  // With an unknown key it is one of the values, and a known key may be one that was filed as unknown.
  const candidates = pairsOf(source).filter(([filed]) => keyOf(key) === undefined || keyOf(filed) === undefined);
  const values = candidates.map(([, value]) => value);
  const isUseful = values.length > 0 && values.every(isTracked);
  return isUseful && values.length > 1 ? mergeValues(values, { ...place, summary: "[…]" }) : undefined;
}

function knownItem(container: Value, index: Value, place: Place): Value | undefined {
  const position = numberOf(index);
  switch (container.kind) {
    case "dict":
      return dictItem(container, index, place);
    case "list": {
      const item = position === undefined ? undefined : container.items.at(position);
      return container.open && !isTracked(item) ? undefined : item;
    }
    case "class":
      return container.style === "enum" ? resolved(container.members.get(textOf(index).text)) : container;
    case "instance":
      if (inheritedMember(container.class.mro, "__getitem__"))
        return callMethod(container, "__getitem__", callAt(place, index));
      return position === undefined ? undefined : resolved([...container.members.values()].at(position));
    case "native":
      return container.item(index, place);
    case "external": {
      // A subscript of a class, as in `Optional[int]`, leaves it as it is.
      const method = place.at.evaluation.libraries.functions.get(`${container.path}.__getitem__`);
      return method ? apply(method, undefined, callAt(place, index)) : container;
    }
    default:
      return undefined;
  }
}

/** `container[index]`. */
export function itemOf(container: Value, index: Value, place: Place): Value {
  if (container.kind !== "unknown")
    return knownItem(container, index, place) ?? unknown(labelAt(place, "item"), { place });
  if (container.proven) return itemOf(container.proven, index, place);
  const item = place.at.evaluation.libraries.itemOfUnknown(container, index, place);
  if (item) return item;
  const { text, guess } = textOf(index);
  return unknownMember(container, text, place, `[${text}]`, guess);
}

/** `container[lower:upper:step]`, where a bound that is left out is `None`. */
export function sliceOf(container: Value, ...[lower, upper, step]: Value[]): Value {
  const [start, end] = [numberOf(lower), numberOf(upper)];
  const isKnown = (start !== undefined || isNone(lower)) && (end !== undefined || isNone(upper)) && isNone(step);
  if (container.kind === "list") {
    if (numberOf(step) === -1 && isNone(lower) && isNone(upper))
      return list(container.items.toReversed(), container.open, container.type);
    return list(container.items.slice(start, end), container.open || !isKnown, container.type);
  }
  if (container.kind !== "text" || container.hasHoles || !isKnown)
    return unknown("slice", container.kind === "unknown" ? { family: container.family } : undefined);
  const from = (start ?? 0) < 0 ? Math.max(container.text.length + (start ?? 0), 0) : (start ?? 0);
  return slicer(container)(from, from + container.text.slice(start, end).length);
}
