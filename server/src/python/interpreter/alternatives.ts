/**
 * One of several functions, classes or objects, where the code's choice cannot be told: a registry under an unknown key,
 * or a factory's result. Whatever is done with it is done with each, as by the branches of an `if`.
 */

import { keyOf, pairsOf } from "../values/collections";
import type { Invocation } from "../values/invocation";
import type { Native } from "../values/native";
import type { Fork, Place } from "../values/place";
import { Store } from "../values/undo-log";
import { type Dict, type Instance, isNone, resolved, unknown, type Value } from "../values/value";
import { awaitedBy, computedFrom } from "../values/variables";
import { exploreAll, mergeValues } from "./branches";
import { callMethod, callValue } from "./calls";
import { attributeOf, itemOf } from "./members";

/** With more choices than this, the value is unknown. */
const MAX_ALTERNATIVES = 12;

class Alternatives implements Native {
  readonly kind = "native";
  readonly typeName = "object";
  readonly label = "choice";

  constructor(
    readonly choices: readonly Value[],
    /** The key that chooses. */
    private readonly key: Value | undefined,
  ) {}

  callMethod(name: string, call: Invocation): Value {
    return this.withEach(call, (choice) => callMethod(choice, name, call.passing(call.args, call.keywords, call.open)));
  }

  attribute(name: string, place: Place): Value {
    const value = this.withEach(place, (choice) => attributeOf(choice, name, place));
    // Of one settings object for each environment none is a fair guess, where a variable would tell.
    const isOpen = value.kind === "text" && value.others?.length && this.key && awaitedBy([this.key]).length > 0;
    return isOpen ? computedFrom(unknown(name), [this.key]) : value;
  }

  item(index: Value, place: Place): Value {
    return this.withEach(place, (choice) => itemOf(choice, index, place));
  }

  call(call: Invocation): Value {
    return this.withEach(call, (choice) => callValue(choice, call.passing(call.args, call.keywords, call.open)));
  }

  merge(values: readonly Value[]): Value {
    return oneOf(values, this.key) ?? unknown(this.label);
  }

  private withEach({ at, node }: Place, use: (choice: Value) => Value): Value {
    const results: Value[] = [];
    const fork = { at, node };
    exploreAll(
      fork,
      this.choices.map((choice) => () => void results.push(use(choice))),
    );
    return oneOf(results, this.key) ?? mergeValues(results, fork);
  }
}

/** The values that it may be, which is itself alone unless the choice is open. */
export const choicesOf = (value: Value): readonly Value[] => (value instanceof Alternatives ? value.choices : [value]);

const isObject = (value: Value): value is Instance => value.kind === "instance" && value.class.style !== "enum";

/** Plain data is merged instead. */
function oneOf(values: readonly Value[], key?: Value): Value | undefined {
  const choices = [...new Set(values.flatMap(choicesOf))].filter((value) => !isNone(value) && value.kind !== "unknown");
  const areCode = choices.every((value) => isObject(value) || /^(function|callable|class|module)$/.test(value.kind));
  if (!areCode || choices.length > MAX_ALTERNATIVES) return undefined;
  return choices.length > 1 ? new Alternatives(choices, key) : choices[0];
}

/** What a registry gives under a key that cannot be told. */
export function someRegistered(registry: Dict, key: Value): Value | undefined {
  const pairs = keyOf(key) === undefined && registry.entries.size <= MAX_ALTERNATIVES ? pairsOf(registry) : [];
  if (pairs.some(([filed]) => keyOf(filed) === undefined)) return undefined;
  return oneOf(
    pairs.map(([, value]) => value),
    key,
  );
}

/** One value for the objects or classes that several paths gave. Objects of one class are merged member by member. */
export function mergeObjects(values: readonly Value[], fork: Fork, depth: number): Value | undefined {
  const objects = values.filter(isObject);
  const [first] = objects;
  if (!first) return values.some(({ kind }) => kind === "class") ? oneOf(values) : undefined;
  if (objects.length === 1) return undefined;
  if (objects.some((object) => object.class !== first.class)) return oneOf(objects);
  const members = new Store();
  for (const name of new Set(objects.flatMap((object) => [...object.members.keys()]))) {
    const held = objects.flatMap((object) => resolved(object.members.get(name)) ?? []);
    members.set(name, mergeValues(held, fork, depth + 1));
  }
  return { ...first, members };
}
