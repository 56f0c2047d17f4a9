import type { Evaluation } from "../values/evaluation";
import type { Scope } from "../values/scope";
import type { Binding, Class, Closure, Value } from "../values/value";
import { inheritedMember, instanceWithUnknownArguments } from "./classes";
import { callWithUnknownArguments, nameOf } from "./functions";

/** The names of a module that code which cannot be followed may use. */
export interface Exposure {
  readonly calls: readonly string[];
  readonly reads: readonly string[];
}

/** Calls a function, or a method of `type`, with unknown arguments. Returns its result, and the object. */
function callFromOutside(closure: Closure, type: Class | undefined): Value[] {
  const [first] = closure.node.parameters;
  if (!type || !first || closure.role === "static") return [callWithUnknownArguments(closure)];
  const self = closure.role === "class" ? type : instanceWithUnknownArguments(type);
  return [callWithUnknownArguments(closure, new Map([[first.name, self]])), self];
}

/** Stands in for that code: calls each function with unknown arguments. Returns the values that it could get. */
export function runExposed(evaluation: Evaluation, module: Scope, exposure: Exposure): Binding[] {
  const results = [...module.variables].flatMap(([name, value]) => (exposure.reads.includes(name) ? [value] : []));
  const state = evaluation.saveState();
  for (const closure of [...evaluation.defined.values()]) {
    const { scope } = closure.at;
    if (!(scope === module || scope.owner) || !exposure.calls.includes(nameOf(closure))) continue;
    results.push(...callFromOutside(closure, scope.owner));
    evaluation.restoreState(state);
  }
  return results;
}

/** A subclass may override no more than an attribute, and leave it to a framework to call what it inherits. */
export function runInherited(evaluation: Evaluation): void {
  const state = evaluation.saveState();
  for (const type of evaluation.unusedSubclasses) {
    const names = new Set(type.subclasses ? [] : type.mro.slice(1).flatMap(({ members }) => [...members.keys()]));
    for (const name of names) {
      const method = name.startsWith("_") ? undefined : inheritedMember(type.mro, name);
      if (method?.kind !== "function" || method.at.file === evaluation.entry) continue;
      evaluation.assumes = true;
      if (evaluation.overridesDefaults) callFromOutside(method, type);
      evaluation.restoreState(state);
    }
  }
}
