import type { Plan } from "@joinlens/engine/logical";
import { MAX_VALUE_DEPTH } from "../limits";
import { framesBehind, knownFrame } from "../pyspark/as-frame";
import { type Binding, type Class, type Closure, resolved, type Value } from "../values/value";
import { inheritedMember, someInstance } from "./classes";
import { callBlindly, nameOf } from "./functions";
import type { Run } from "./run";
import type { Scope } from "./scope";

/** The names of a module that code which cannot be followed may use. */
export interface Exposure {
  readonly calls: readonly string[];
  readonly reads: readonly string[];
}

function partsOf(value: Value): Iterable<Binding> {
  if (value.kind === "list") return value.items;
  if (value.kind === "dict") return value.entries.values();
  return value.kind === "instance" || value.kind === "class" ? value.members.values() : [];
}

function plansIn(value: Binding, depth = 0): Plan[] {
  if (value.kind === "lazy" || depth > MAX_VALUE_DEPTH / 2) return [];
  const known = knownFrame(value);
  if (known) return [known.frame.plan];
  if (value.kind === "unknown") return framesBehind(value).map(({ plan }) => plan);
  return [...partsOf(value)].flatMap((part) => plansIn(resolved(part), depth + 1));
}

/** Calls a function, or a method of `type`, with unknown arguments. Returns its result, and the object. */
function callUnseen(closure: Closure, type: Class | undefined): Value[] {
  const [first] = closure.node.parameters;
  if (!type || !first || closure.role === "static") return [callBlindly(closure)];
  const self = closure.role === "class" ? type : someInstance(type);
  return [callBlindly(closure, new Map([[first.name, self]])), self];
}

/** Stands in for that code: calls each function with unknown arguments. Returns the DataFrames that it could get. */
export function runExposed(run: Run, module: Scope, exposure: Exposure): Plan[] {
  const results = [...module.variables].flatMap(([name, value]) => (exposure.reads.includes(name) ? [value] : []));
  const { state } = run.session;
  for (const closure of [...run.defined.values()]) {
    const { scope } = closure.at;
    if (!(scope === module || scope.owner) || !exposure.calls.includes(nameOf(closure))) continue;
    results.push(...callUnseen(closure, scope.owner));
    run.session.state = state;
  }
  return results.flatMap((value) => plansIn(value));
}

/** A subclass may override no more than an attribute, and leave it to a framework to call what it inherits. */
export function runInherited(run: Run): void {
  const { state } = run.session;
  for (const type of run.unusedSubclasses) {
    const names = new Set(type.heirs ? [] : type.lineage.slice(1).flatMap(({ members }) => [...members.keys()]));
    for (const name of names) {
      const method = name.startsWith("_") ? undefined : inheritedMember(type.lineage, name);
      if (method?.kind !== "function" || method.at.file === run.entry) continue;
      run.assumes = true;
      if (run.overridesDefaults) callUnseen(method, type);
      run.session.state = state;
    }
  }
}
