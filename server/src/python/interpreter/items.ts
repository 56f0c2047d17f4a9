import { chosenEntry, keyOf, list, pairsOf, setEntry } from "../values/collections";
import { callAt } from "../values/invocation";
import { apply } from "../values/native";
import { labelAt, type Place } from "../values/place";
import { slicer, textOf } from "../values/text";
import { type Dict, isNone, isTracked, numberOf, resolved, unknown, type Value } from "../values/value";
import { callMethod, callValue } from "./calls";
import { inheritedMember } from "./classes";
import { unknownMember } from "./members";
import { mergeValues } from "./merge";

function dictItem(source: Dict, key: Value, place: Place): Value | undefined {
  const entry = chosenEntry(source, key, place.at.evaluation);
  if (entry) return entry;
  if (source.factory) {
    const made = callValue(source.factory, callAt(place));
    setEntry(source, key, made, place.at.evaluation.undoLog);
    return made;
  }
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
