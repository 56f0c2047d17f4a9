import { memoize } from "@joinlens/engine/base";
import type { Node } from "../syntax/nodes";
import { descendantsOf } from "../syntax/walk";
import { list } from "../values/collections";
import type { Evaluation } from "../values/evaluation";
import { MAX_SUBCLASSES } from "../values/limits";
import { type Context, sourceOf } from "../values/place";
import { Scope } from "../values/scope";
import { type Binding, type Class, type Closure, type Instance, unknown, type Value } from "../values/value";
import { explore } from "./branches";
import { inheritedMember, instanceWithUnknownArguments } from "./classes";
import { callWithUnknownArguments, nameOf } from "./functions";

/**
 * Notes code that a known condition leads past. It is still part of the file, so it is evaluated at the end with the
 * variables as they are now, unless another call runs it first.
 */
export function skip(nodes: readonly Node[], at: Context, evaluate: (at: Context) => void): void {
  const { evaluation } = at;
  const [first, last] = [nodes[0], nodes.at(-1)];
  if (!first || !last || at.file !== evaluation.entry || evaluation.reached.has(first) || evaluation.skipped.has(first))
    return;
  const source = sourceOf(at, { start: first.start, end: last.end });
  if (!/\bdef\b/i.test(source) && !evaluation.libraries.isWorthReaching(source))
    return void evaluation.reached.add(first);
  const scope = new Scope(at.scope);
  for (const node of descendantsOf(nodes)) {
    const value = node.kind === "name" ? at.scope.find(node.id) : undefined;
    if (node.kind !== "name" || !value) continue;
    // The code was passed over because a variable is `None`, and would not be if it ran.
    const isUnset = value.kind === "constant" && value.value === null;
    scope.variables.set(node.id, isUnset ? unknown(node.id, { named: true, place: { at, node } }) : value);
  }
  const state = evaluation.saveState();
  const activation = at.activation && { ...at.activation, returned: [], yielded: list([]) };
  evaluation.skipped.set(first, () => {
    evaluation.restoreState(state);
    explore({ at, node: first }, () => void evaluate({ ...at, scope, activation }));
  });
}

/** The key is the syntax node, which outlives an edit, where the closure does not. */
const wordsOf = memoize((_: Node): { words?: ReadonlySet<string> } => ({}));

function wordsIn({ node, at }: Closure): ReadonlySet<string> {
  const known = wordsOf(node);
  known.words ??= new Set(sourceOf(at, node).match(/[\p{L}_][\p{L}\p{N}_]*/gu));
  return known.words;
}

/** Sorts functions topologically by who mentions whom, so that a helper gets its real arguments from its caller. */
function callersFirst(closures: readonly Closure[]): Closure[] {
  const byName = new Map<string, Closure[]>();
  for (const closure of closures) byName.set(nameOf(closure), [...(byName.get(nameOf(closure)) ?? []), closure]);
  const calleesOf = (caller: Closure): Closure[] =>
    [...wordsIn(caller)].flatMap((word) => (word === nameOf(caller) ? [] : (byName.get(word) ?? [])));
  const callers = new Map(closures.map((closure) => [closure, 0]));
  for (const callee of closures.flatMap(calleesOf)) callers.set(callee, (callers.get(callee) ?? 0) + 1);
  const ordered = new Set(closures.filter((closure) => callers.get(closure) === 0));
  for (const caller of ordered) {
    for (const callee of calleesOf(caller)) {
      callers.set(callee, (callers.get(callee) ?? 0) - 1);
      if (callers.get(callee) === 0) ordered.add(callee);
    }
  }
  return [...new Set([...ordered, ...closures])];
}

interface Uncalled {
  readonly closure: Closure;
  readonly owner: Class | undefined;
}

/** Methods of another file's base class that call those of this one, such as a `run` that reads, transforms and writes. */
function templateMethods(methods: readonly Closure[], evaluation: Evaluation): Uncalled[] {
  const owners = new Set(methods.flatMap(({ at }) => at.scope.owner ?? []));
  return [...owners].flatMap((owner) => {
    const own = methods.filter(({ at }) => at.scope.owner === owner).map(nameOf);
    const inherited = owner.mro.slice(1).flatMap(({ members }) => [...members]);
    return inherited.flatMap(([name, closure]) => {
      if (closure.kind !== "function" || closure.at.file === evaluation.entry || owner.members.has(name)) return [];
      return !name.startsWith("_") && own.some((word) => wordsIn(closure).has(word)) ? { closure, owner } : [];
    });
  });
}

/** A base class leaves its attributes to its subclasses, so a method is run on each of those that inherit it. */
function ownersOf(closure: Closure): (Class | undefined)[] {
  const { owner } = closure.at.scope;
  const subclasses = (owner?.subclasses ?? []).filter(
    (subclass) => !subclass.subclasses && inheritedMember(subclass.mro, nameOf(closure)) === closure,
  );
  return subclasses.length > 0 ? subclasses.slice(0, MAX_SUBCLASSES) : [owner];
}

function callUncalled(evaluation: Evaluation, instances: Map<Class, Instance>): void {
  const closures = [...evaluation.defined.values()].filter(({ node }) => !evaluation.called.has(node));
  const ordered = callersFirst(closures).flatMap((closure) => ownersOf(closure).map((owner) => ({ closure, owner })));
  const started = new Set<Closure>();
  const state = evaluation.saveState();
  const selfOf = (owner: Class): Instance => {
    const instance = instances.get(owner) ?? instanceWithUnknownArguments(owner);
    instances.set(owner, instance);
    return instance;
  };
  for (const { closure, owner } of [...templateMethods(closures, evaluation), ...ordered]) {
    const isDone = (): boolean =>
      closure.at.file === evaluation.entry && evaluation.called.has(closure.node) && !started.has(closure);
    if (isDone()) continue;
    const known = new Map<string, Value>();
    const [self] = closure.node.parameters;
    if (owner && self && !self.stars && closure.role !== "static" && closure.node.kind === "function")
      known.set(self.name, closure.role === "class" ? owner : selfOf(owner));
    if (!isDone()) {
      started.add(closure);
      evaluation.returned.push(callWithUnknownArguments(closure, known));
      // The caller also gets what a method leaves in its object.
      for (const object of known.values())
        if (object.kind === "instance" && !evaluation.returned.includes(object)) evaluation.returned.push(object);
    }
    evaluation.restoreState(state);
  }
}

/** Evaluates what the file's own statements did not reach: scheduled work, uncalled functions and skipped code. */
export function runUnreached(evaluation: Evaluation): void {
  const instances = new Map<Class, Instance>();

  do {
    for (const task of evaluation.scheduled) task();
    evaluation.scheduled.length = 0;
    callUncalled(evaluation, instances);
    const state = evaluation.saveState();
    for (const [node, evaluate] of evaluation.skipped) {
      if (!evaluation.reached.has(node)) evaluate();
      evaluation.reached.add(node);
    }
    evaluation.restoreState(state);
  } while (
    evaluation.scheduled.length > 0 ||
    [...evaluation.defined.keys()].some((node) => !evaluation.called.has(node))
  );
}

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

/** Does what that code might: calls each function with unknown arguments. Returns the values that it could get. */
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
