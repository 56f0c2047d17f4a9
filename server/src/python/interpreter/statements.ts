import type {
  Assign,
  Augmented,
  Block,
  Declaration,
  Expression,
  For,
  If,
  Match,
  Sequence,
  Statement,
  Try,
  While,
} from "../syntax/nodes";
import { areEqual, extend, itemsOf, list, setEntry, someItem } from "../values/collections";
import { callAt } from "../values/invocation";
import { apply } from "../values/native";
import { type Context, sourceOf } from "../values/place";
import { type Binding, foreign, integer, NONE, numberOf, unknown, type Value } from "../values/value";
import { filled } from "../values/variables";
import { declaredAs, foreignIf } from "./annotations";
import { withBindingComments } from "./binding-comments";
import { decide, type Exit, explore, exploreAll, fillUnsetFrom } from "./branches";
import { callMethod, entered } from "./calls";
import { defineClass, inheritedMember } from "./classes";
import { evaluate } from "./expressions";
import { defineFunction } from "./functions";
import { inLoop, iterate, loopLimiter, summaryRound } from "./loops";
import { membersOf, setAttribute } from "./members";
import { runImport } from "./modules";
import { namedByTarget } from "./naming";
import { operate } from "./operators";
import { takeSettings } from "./parameters";
import { skip } from "./unreached";

function skipBlock(block: Block, at: Context): void {
  skip(block, at, (later) => executeBlock(block, later));
}

export function executeBlock(block: Block, outer: Context): Exit {
  const { evaluation, scope, file, cell, top, activation, callers } = outer;
  for (const statement of block) {
    const exit = execute({ evaluation, scope, file, cell, top, statement, activation, callers });
    if (!exit) continue;
    if (statement !== block.at(-1)) skipBlock(block.slice(block.indexOf(statement) + 1), outer);
    return exit;
  }
  return undefined;
}

export function execute(at: Context): Exit {
  if (at.file === at.evaluation.entry) at.evaluation.reached.add(at.statement);
  return at.file.hasBindingComments ? withBindingComments(at, executePlainly) : executePlainly(at);
}

function executeIf(node: If, at: Context): Exit {
  const place = { at, node: node.test };
  const truth = decide(evaluate(node.test, at), place);
  const body = (): Exit => {
    const name = foreignIf(node.test, at);
    if (name) bind(name, foreign(name), at);
    return executeBlock(node.body, at);
  };
  if (truth === undefined) return exploreAll(place, [body, () => executeBlock(node.otherwise, at)]);
  skipBlock(truth ? node.otherwise : node.body, at);
  return executeBlock(truth ? node.body : node.otherwise, at);
}

function afterLoop(node: For | While, exit: Exit, at: Context): Exit {
  if (!exit) return executeBlock(node.otherwise, at);
  skipBlock(node.otherwise, at);
  return exit === "break" ? undefined : exit;
}

function executeFor(node: For, at: Context): Exit {
  const { target, source, body } = node;
  const { exit, rounds } = iterate({ at, node: source }, evaluate(source, at), sourceOf(at, target), (item) => {
    assign(target, item, at);
    return executeBlock(body, at);
  });
  if (rounds === 0) skipBlock(body, at);
  return afterLoop(node, exit, at);
}

function executeWhile(node: While, at: Context): Exit {
  const place = { at, node: node.test };
  const { undoLog } = at.evaluation;
  const { conditionalSince } = undoLog;
  const limitReached = loopLimiter(at.evaluation);
  let exit: Exit;
  while (!exit || exit === "continue") {
    exit = undefined;
    const truth = decide(evaluate(node.test, at), place);
    if (truth === false) break;
    // After a `break` under an unknown condition, the number of rounds cannot be told either.
    const summary = truth === undefined || undoLog.conditionalSince !== conditionalSince ? "loop" : limitReached();
    if (summary) {
      summaryRound(place, summary, () => executeBlock(node.body, at));
      break;
    }
    exit = inLoop(at.evaluation, () => executeBlock(node.body, at));
  }
  undoLog.conditionalSince = conditionalSince;
  skipBlock(node.body, at);
  return afterLoop(node, exit, at);
}

/** The body is taken to succeed, unless it is sure to raise. */
function executeTry(node: Try, at: Context): Exit {
  const place = { at, node };
  const returned = at.activation?.returned ?? [];
  const handlers = node.handlers.map(({ binds, body }) => (): Exit => {
    for (const { id } of binds) bind(id, foreign(id), at);
    return executeBlock(body, at);
  });
  let exit = executeBlock(node.body, at);
  if (exit) skipBlock(node.otherwise, at);
  else exit = executeBlock(node.otherwise, at);
  if (exit === "raise" && handlers.length > 0) exit = exploreAll(place, handlers);
  else {
    const { length } = returned;
    for (const handler of handlers) fillUnsetFrom(place, explore(place, handler));
    returned.length = length;
  }
  return executeBlock(node.cleanup, at) ?? exit;
}

function executeMatch(node: Match, at: Context): Exit {
  const subject = filled(evaluate(node.subject, at));
  const possible: (() => Exit)[] = [];
  let settled = false;
  for (const { values, binds, body } of node.cases) {
    const matches = values?.map((value) => areEqual(subject, evaluate(value, at))) ?? [undefined];
    if (settled || (matches.length > 0 && matches.every((match) => match === false))) {
      skipBlock(body, at);
      continue;
    }
    settled = matches.length === 0 || matches.includes(true);
    possible.push(() => {
      for (const { id } of binds) bind(id, unknown(id), at);
      return executeBlock(body, at);
    });
  }
  if (!settled) possible.push(() => undefined);
  return possible.length === 1 ? possible[0]?.() : exploreAll({ at, node: node.subject }, possible);
}

function executeAssign({ targets, annotation, value }: Assign, at: Context): void {
  const [first] = targets;
  if (annotation && first?.kind === "name") at.scope.owner?.fields.set(first.id, { annotation, at });
  if (!value) return;
  const result = evaluate(value, at);
  for (const target of targets) assign(target, result, at);
  if (annotation && first && result.kind === "unknown") assign(first, declaredAs(result, annotation, at), at);
}

function executeAugmented(node: Augmented, at: Context): void {
  const [before, operand] = [evaluate(node.target, at), evaluate(node.value, at)];
  const place = { at, node };
  if (node.operator === "+" && before.kind === "native" && before.addInPlace?.(operand, place)) return;
  if (node.operator === "+" && before.kind === "list" && before.type === "list")
    extend(before, itemsOf(operand), at.evaluation.undoLog);
  else assign(node.target, operate(node.operator, before, operand, place), at);
}

function redirect({ kind, names }: Declaration, { scope }: Context): void {
  scope.redirected ??= new Map();
  for (const { id } of names) {
    const holder = kind === "global" ? scope.module : scope.parent?.visible().find((outer) => outer.variables.has(id));
    if (holder) scope.redirected.set(id, holder);
  }
}

function discard(node: Expression, at: Context): void {
  if (node.kind !== "call" || !at.evaluation.libraries.evaluateDiscarded(node, at)) evaluate(node, at);
}

function executePlainly(at: Context): Exit {
  const node: Statement = at.statement;
  switch (node.kind) {
    case "expression":
      if (node.value.kind !== "string") discard(node.value, at);
      return undefined;
    case "assign":
      return void executeAssign(node, at);
    case "augmented":
      return void executeAugmented(node, at);
    case "return": {
      const value = node.value ? evaluate(node.value, at) : NONE;
      at.activation?.returned.push(value);
      return "return";
    }
    case "jump":
      if (node.value) evaluate(node.value, at);
      return node.how;
    case "if":
      return executeIf(node, at);
    case "for":
      return executeFor(node, at);
    case "while":
      return executeWhile(node, at);
    case "try":
      return executeTry(node, at);
    case "match":
      return executeMatch(node, at);
    case "with":
      for (const { value, target } of node.items) {
        const bound = entered(evaluate(value, at), { at, node: value });
        if (target) assign(target, bound, at);
      }
      return executeBlock(node.body, at);
    case "function":
      return void defineFunction(node, at);
    case "class":
      defineClass(node, at);
      return void takeSettings(node, at);
    case "import":
      return void runImport(node, at);
    case "global":
    case "nonlocal":
      return void redirect(node, at);
    case "other-statement":
      for (const [index, part] of node.parts.entries()) {
        const value = evaluate(part, at);
        if (index === 0 && sourceOf(at, node).startsWith("assert")) decide(value, { at, node: part });
      }
      return undefined;
  }
}

export function bind(name: string, value: Binding, at: Context): void {
  const scope = at.scope.redirected?.get(name) ?? at.scope;
  at.evaluation.undoLog.write(scope.variables, name, value);
}

/** An unknown value is called after the first variable that holds it, since that is what a comment can bind. */
function nameAfterTarget(value: Value, target: Expression, at: Context): void {
  if (value.kind !== "unknown" || value.named || value.pending || value.member) return;
  if (value.family === "foreign") value.callee ??= value.label;
  value.label = sourceOf(at, target);
  value.place = { at, node: target };
  value.named = true;
}

function unpack({ items: targets }: Sequence, value: Value, at: Context): void {
  const { items, open } = itemsOf(value);
  const star = targets.findIndex((target) => target.kind === "starred");
  const fits = !open && (star < 0 ? items.length === targets.length : items.length >= targets.length - 1);
  const extra = items.length - targets.length;
  for (const [index, target] of targets.entries()) {
    if (index === star) assign(target, fits ? list(items.slice(index, index + extra + 1)) : list([], true), at);
    else {
      const listed = fits ? items[star >= 0 && index > star ? index + extra : index] : undefined;
      const isIndexed = value.kind === "native" && value.slice && (star < 0 || index < star);
      const item = isIndexed ? value.item(integer(index), { at, node: target }) : listed;
      // Each part of an unknown sequence is named after its own target, unless a string is split.
      assign(target, item ?? { ...someItem(value, "item"), computedFrom: value.kind === "list" ? [value] : [] }, at);
    }
  }
}

function setItem(container: Value, key: Value, value: Value, at: Context): void {
  const { undoLog } = at.evaluation;
  if (container.kind === "dict") setEntry(container, key, value, undoLog);
  else if (container.kind === "unknown" && key.kind === "text")
    undoLog.write(membersOf(container), `[${key.text}]`, value);
  else if (container.kind === "instance" && inheritedMember(container.class.mro, "__setitem__"))
    callMethod(container, "__setitem__", callAt({ at, node: at.statement }, key, value));
  else if (container.kind === "external") {
    const method = at.evaluation.libraries.functions.get(`${container.path}.__setitem__`);
    if (method) apply(method, undefined, callAt({ at, node: at.statement }, key, value));
  } else if (container.kind === "list") {
    const index = numberOf(key);
    if (index !== undefined && container.items.at(index)) container.items = container.items.with(index, value);
    container.open ||= index === undefined || container.createdAt < undoLog.conditionalSince;
  }
}

export function assign(target: Expression, value: Value, at: Context): void {
  switch (target.kind) {
    case "name":
      nameAfterTarget(value, target, at);
      bind(target.id, namedByTarget(value, target.id, at), at);
      break;
    case "attribute":
      nameAfterTarget(value, target, at);
      setAttribute(evaluate(target.object, at), target.name.id, namedByTarget(value, target.name.id, at), at);
      break;
    case "subscript": {
      const key = evaluate(target.index, at);
      if (key.kind === "text" && sourceOf(at, target.object) === "globals()")
        at.evaluation.undoLog.write(at.scope.module.variables, key.text, value);
      else setItem(evaluate(target.object, at), key, value, at);
      break;
    }
    case "list":
    case "tuple":
      unpack(target, value, at);
      break;
    case "starred":
    case "parenthesized":
      assign(target.value, value, at);
      break;
  }
}
