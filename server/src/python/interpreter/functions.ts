import { code, type Phrase, phrase } from "@joinlens/engine/base";
import { MAX_BLIND_RECURSION, MAX_CALL_DEPTH, MAX_RECURSION } from "../limits";
import type { Expression, FunctionDefinition, Lambda, Parameter } from "../syntax/nodes";
import { dictOfKeywords, list } from "../values/collections";
import { guessedText } from "../values/text";
import { type Closure, NONE, unknown, type Value } from "../values/value";
import { declaredAs, passedAs } from "./annotations";
import { bind } from "./assignment";
import { callValue } from "./calls";
import { evaluate } from "./expressions";
import { Invocation } from "./invocation";
import { mergeValues } from "./merge";
import type { Activation, Callers, Context } from "./place";
import type { Run } from "./run";
import { Scope } from "./scope";
import { executeBlock } from "./statements";
import { bindParameterComments } from "./table-comments";

export function closureOf(node: FunctionDefinition | Lambda, at: Context): Closure {
  const defaults = new Map<string, Value>();
  for (const { name, fallback } of node.parameters) if (fallback) defaults.set(name, evaluate(fallback, at));
  const closure: Closure = { kind: "function", node, at, defaults };
  if (at.file === at.run.entry && !at.run.defined.has(node)) at.run.defined.set(node, closure);
  return closure;
}

/** A decorator that cannot be followed is taken to leave the definition as it is. */
export function decorate(definition: Value, decorators: readonly Expression[], at: Context): Value {
  return decorators.reduceRight((inner, node) => {
    const decorator = evaluate(node, at);
    const result = decorator.kind === "unknown" ? inner : callValue(decorator, new Invocation(at, node, [inner]));
    return /^(function|callable|class|native)$/.test(result.kind) ? result : inner;
  }, definition);
}

export function defineFunction(node: FunctionDefinition, at: Context): void {
  const value = decorate(closureOf(node, at), node.decorators, at);
  const isAccessor = node.decorators.some((one) => one.kind === "attribute" && /^(sett|delet)er$/.test(one.name.id));
  if (!isAccessor) bind(node.name.id, value, at);
}

export const nameOf = ({ node }: Closure): string => (node.kind === "function" ? node.name.id : "lambda");

const hasDefault = (name: string): Phrase => phrase`${code(name)} has its default value`;

/** The default of a parameter or a field. */
export const defaultOf = (name: string, fallback: Value | undefined, run: Run): Value | undefined =>
  fallback && run.assumed(fallback, name, () => hasDefault(name));

/** What a parameter holds when no call says. A number or a string is taken at its default, but a switch can go either way. */
function unknownArgument(closure: Closure, node: Parameter): Value {
  const { name, annotation } = node;
  const fallback = closure.defaults.get(name);
  if (fallback?.kind === "text" && fallback.text !== "") return guessedText(fallback, hasDefault(name));
  const isNumber =
    fallback?.kind === "constant" && (typeof fallback.value === "bigint" || typeof fallback.value === "number");
  const isFilled = fallback?.kind === "list" && fallback.items.length > 0;
  if (fallback && (isNumber || isFilled || /^(function|callable|instance|native|frame)$/.test(fallback.kind)))
    return defaultOf(name, fallback, closure.at.run) as Value;
  const value = unknown(name, { named: true, place: { at: closure.at, node } });
  return declaredAs(value, annotation, closure.at);
}

function bindArguments(closure: Closure, call: Invocation, self: Value | undefined, { variables }: Scope): void {
  const args = self ? [self, ...call.args] : call.args;
  const keywords = new Map(call.keywords);
  let next = 0;
  for (const parameter of closure.node.parameters) {
    const { name, stars, annotation } = parameter;
    if (stars === "**") variables.set(name, dictOfKeywords(keywords, call.open !== ""));
    else if (stars) {
      variables.set(name, list(args.slice(next), call.open === "*", "tuple"));
      next = args.length;
    } else {
      const passed =
        args[next++] ??
        keywords.get(name) ??
        (call.open ? undefined : defaultOf(name, closure.defaults.get(name), call.run));
      keywords.delete(name);
      const value = passed && passedAs(passed, annotation, closure.at);
      variables.set(name, value ?? unknownArgument(closure, parameter));
    }
  }
}

function runBody(closure: Closure, scope: Scope, callers: Callers | undefined): Value {
  const { node } = closure;
  const { run } = closure.at;
  const { doubtsBefore } = run.journal;
  const activation: Activation = { closure, returned: [], yielded: list([]) };
  const at: Context = { ...closure.at, scope, activation, callers };
  run.called.add(node);
  run.stack.push({ node, doubtsBefore });
  if (node.kind === "lambda") activation.returned.push(evaluate(node.body, at));
  else {
    if (at.file.hasTableComments) bindParameterComments(at);
    if (!executeBlock(node.body, at)) activation.returned.push(NONE);
  }
  run.stack.pop();
  run.journal.doubtsBefore = doubtsBefore;

  const { returned, yielded } = activation;
  if (yielded.items.length > 0 || yielded.open) return yielded;
  // Early returns are mostly guards, so the last one is the likely path.
  const result = mergeValues(returned.length > 0 ? returned.reverse() : [NONE], {
    at,
    node: node.kind === "function" ? node.name : node,
  });
  if (node.kind === "lambda") return result;
  const isStub = result === NONE && node.body.every(({ kind }) => kind !== "return");
  const value = isStub ? unknown(nameOf(closure)) : result;
  return value.kind === "unknown" ? declaredAs(value, node.returns, closure.at) : value;
}

/** The limit that keeps a call from being followed. */
function limitOn({ node, at: { run } }: Closure): string | undefined {
  if (run.exhausted) return "call past the file's limit of steps";
  if (run.stack.length >= MAX_CALL_DEPTH) return `call past the limit of ${MAX_CALL_DEPTH} nested calls`;
  const own = run.stack.filter((frame) => frame.node === node);
  const [outermost] = own;
  const limit = outermost?.doubtsBefore === run.journal.doubtsBefore ? MAX_RECURSION : MAX_BLIND_RECURSION;
  // A decorator's wrapper is inside itself whenever one decorated function calls another.
  const isWrapper = node.parameters.some(({ stars }) => stars === "**") && node.parameters.length <= 3;
  if (!outermost || isWrapper) return undefined;
  // A recursion that branches would reach the limit again in each branch, and use up the file's steps.
  outermost.tooDeep ||= own.length >= MAX_RECURSION;
  return own.length >= limit || outermost.tooDeep ? `recursion past the limit of ${limit} calls` : undefined;
}

export function callClosure(closure: Closure, call: Invocation, self?: Value): Value {
  const limit = limitOn(closure);
  if (limit) return call.unfollowed(limit);
  const scope = new Scope(closure.at.scope);
  bindArguments(closure, call, self, scope);
  return runBody(closure, scope, { span: call.span, outer: call.at.callers });
}

export function callBlindly(
  closure: Closure,
  known: ReadonlyMap<string, Value> = new Map(),
  others?: (name: string) => Value,
): Value {
  if (closure.at.run.stack.length > 0 && limitOn(closure)) return unknown(nameOf(closure));
  const scope = new Scope(closure.at.scope);
  for (const parameter of closure.node.parameters) {
    const { name, stars } = parameter;
    const rest = stars === "**" ? dictOfKeywords([], true) : stars && list([], true, "tuple");
    scope.variables.set(name, known.get(name) ?? rest ?? others?.(name) ?? unknownArgument(closure, parameter));
  }
  return runBody(closure, scope, undefined);
}
