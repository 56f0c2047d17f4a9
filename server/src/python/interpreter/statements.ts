import type {
  Assign,
  Augmented,
  Block,
  Declaration,
  Expression,
  For,
  If,
  Match,
  Statement,
  Try,
  While,
} from "../syntax/nodes";
import { areEqual, extend, itemsOf } from "../values/collections";
import { type Context, sourceOf } from "../values/place";
import { foreign, NONE, unknown, type Value } from "../values/value";
import { declaredAs, foreignIf } from "./annotations";
import { assign, bind } from "./assignment";
import { withBindingComments } from "./binding-comments";
import { decide, type Exit, explore, exploreAll, fillUnsetFrom } from "./branches";
import { defineClass } from "./classes";
import { evaluate } from "./expressions";
import { defineFunction } from "./functions";
import { runImport } from "./imports";
import { iterate, loopLimiter, summaryRound } from "./loops";
import { operate } from "./operators";
import { skip } from "./unreached";

function passOver(block: Block, at: Context): void {
  skip(block, at, (later) => executeBlock(block, later));
}

export function executeBlock(block: Block, outer: Context): Exit {
  const { evaluation, scope, file, cell, top, activation, callers } = outer;
  for (const statement of block) {
    const exit = execute({ evaluation, scope, file, cell, top, statement, activation, callers });
    if (!exit) continue;
    if (statement !== block.at(-1)) passOver(block.slice(block.indexOf(statement) + 1), outer);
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
  passOver(truth ? node.otherwise : node.body, at);
  return executeBlock(truth ? node.body : node.otherwise, at);
}

function afterLoop(node: For | While, exit: Exit, at: Context): Exit {
  if (!exit) return executeBlock(node.otherwise, at);
  passOver(node.otherwise, at);
  return exit === "break" ? undefined : exit;
}

function executeFor(node: For, at: Context): Exit {
  const { target, source, body } = node;
  const { exit, rounds } = iterate({ at, node: source }, evaluate(source, at), sourceOf(at, target), (item) => {
    assign(target, item, at);
    return executeBlock(body, at);
  });
  if (rounds === 0) passOver(body, at);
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
    exit = executeBlock(node.body, at);
  }
  undoLog.conditionalSince = conditionalSince;
  passOver(node.body, at);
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
  if (exit) passOver(node.otherwise, at);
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
  const subject = evaluate(node.subject, at);
  const possible: (() => Exit)[] = [];
  let settled = false;
  for (const { values, binds, body } of node.cases) {
    const matches = values?.map((value) => areEqual(subject, evaluate(value, at))) ?? [undefined];
    if (settled || (matches.length > 0 && matches.every((match) => match === false))) {
      passOver(body, at);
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

/** What `with` binds: for a generator made into a context manager, what it yields. */
const entered = (manager: Value): Value => (manager.kind === "list" ? (manager.items[0] ?? NONE) : manager);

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
        const manager = evaluate(value, at);
        if (target) assign(target, entered(manager), at);
      }
      return executeBlock(node.body, at);
    case "function":
      return void defineFunction(node, at);
    case "class":
      return void defineClass(node, at);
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
