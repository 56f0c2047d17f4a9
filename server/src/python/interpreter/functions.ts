import { code, type Phrase, phrase } from "@joinlens/engine/base";
import type { Expression, FunctionDefinition, Lambda, Parameter } from "../syntax/nodes";
import { dictOfKeywords, list } from "../values/collections";
import type { Evaluation } from "../values/evaluation";
import { presumedText } from "../values/guesses";
import { Invocation } from "../values/invocation";
import { conversionLike, conversionTo, statedValue, variablesDict } from "../values/job-values";
import { MAX_CALL_DEPTH, MAX_CONDITIONAL_RECURSION, MAX_RECURSION } from "../values/limits";
import { isPlainObject } from "../values/native";
import { type Activation, type Callers, type Context, sourceOf } from "../values/place";
import { Scope } from "../values/scope";
import { type Closure, isSymbolic, NONE, unknown, type Value } from "../values/value";
import { declaredAs, passedAs } from "./annotations";
import { bindParameterComments } from "./binding-comments";
import { mergeValues } from "./branches";
import { callValue } from "./calls";
import { evaluate } from "./expressions";
import { namedByParameter, variableOfParameter } from "./naming";
import { bind, executeBlock } from "./statements";

export function closureOf(node: FunctionDefinition | Lambda, at: Context): Closure {
  const defaults = new Map<string, Value>();
  const closure: Closure = { kind: "function", node, at, defaults };
  for (const { name, fallback, annotation } of node.parameters) {
    const value = fallback && evaluate(fallback, at);
    const supplied = value?.kind === "native" && value.asDefaultOf?.(name, annotation ? sourceOf(at, annotation) : "");
    if (supplied) closure.supplied = new Map(closure.supplied).set(name, supplied);
    else if (value) defaults.set(name, value);
  }
  if (at.file === at.evaluation.entry && !at.evaluation.defined.has(node)) at.evaluation.defined.set(node, closure);
  return closure;
}

/** A decorator that cannot be followed is taken to leave the definition as it is. */
export function decorate(definition: Value, decorators: readonly Expression[], at: Context): Value {
  return decorators.reduceRight((inner, node) => {
    const decorator = evaluate(node, at);
    const result = decorator.kind === "unknown" ? inner : callValue(decorator, new Invocation(at, node, [inner]));
    return /^(function|callable|class)$/.test(result.kind) || isPlainObject(result) ? result : inner;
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
export const defaultOf = (name: string, fallback: Value | undefined, evaluation: Evaluation): Value | undefined =>
  fallback && evaluation.assumed(fallback, name, () => hasDefault(name));

/** What a parameter holds when no call says. A number or a string is taken at its default, but a switch can go either way. */
export function unknownArgument(closure: Closure, node: Parameter): Value {
  const { name, annotation } = node;
  const supplied = closure.supplied?.get(name);
  if (supplied) return supplied;
  const fallback = closure.defaults.get(name);
  const variable = variableOfParameter(closure, node);
  const convert = conversionLike(fallback) ?? (annotation && conversionTo(sourceOf(closure.at, annotation)));
  const stated = variable?.isStated && (convert || fallback?.kind === "text") && statedValue(variable, convert);
  if (stated) return stated;
  if (fallback?.kind === "text" && fallback.text !== "")
    return presumedText(fallback, hasDefault(name), closure.at.evaluation);
  const isNumber =
    fallback?.kind === "constant" && (typeof fallback.value === "bigint" || typeof fallback.value === "number");
  const isFilled = fallback?.kind === "list" && fallback.items.length > 0;
  if (
    fallback &&
    (isNumber || isFilled || (/^(function|callable|instance|native)$/.test(fallback.kind) && !isSymbolic(fallback)))
  )
    return defaultOf(name, fallback, closure.at.evaluation) as Value;
  const value = unknown(name, { named: true, place: { at: closure.at, node }, variable });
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
        closure.supplied?.get(name) ??
        (call.open ? undefined : defaultOf(name, closure.defaults.get(name), call.evaluation));
      keywords.delete(name);
      const value = passed && passedAs(namedByParameter(passed, closure, parameter), annotation, closure.at);
      variables.set(name, value ?? unknownArgument(closure, parameter));
    }
  }
}

function runBody(closure: Closure, scope: Scope, callers: Callers | undefined): Value {
  const { node } = closure;
  const { evaluation } = closure.at;
  const { conditionalSince } = evaluation.undoLog;
  const activation: Activation = { closure, returned: [], yielded: list([]) };
  const at: Context = { ...closure.at, scope, activation, callers };
  evaluation.called.add(node);
  evaluation.stack.push({ node, conditionalSince });
  if (node.kind === "lambda") activation.returned.push(evaluate(node.body, at));
  else {
    if (at.file.hasBindingComments) bindParameterComments(at);
    if (!executeBlock(node.body, at)) activation.returned.push(NONE);
  }
  evaluation.stack.pop();
  evaluation.undoLog.conditionalSince = conditionalSince;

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

/** The limit that keeps a call from being followed, if one does. */
function limitOn({ node, at: { evaluation } }: Closure): string | undefined {
  if (evaluation.exhausted) return "call past the file's limit of steps";
  if (evaluation.stack.length >= MAX_CALL_DEPTH) return `call past the limit of ${MAX_CALL_DEPTH} nested calls`;
  const own = evaluation.stack.filter((frame) => frame.node === node);
  const [outermost] = own;
  const limit =
    outermost?.conditionalSince === evaluation.undoLog.conditionalSince ? MAX_RECURSION : MAX_CONDITIONAL_RECURSION;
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
  closure.at.evaluation.calledByCode.add(closure.node);
  bindArguments(closure, call, self, scope);
  return runBody(closure, scope, { span: call.span, outer: call.at.callers });
}

/** Calls a function with the `known` arguments, and with unknown ones or `others` for its other parameters. */
export function callWithUnknownArguments(
  closure: Closure,
  known: ReadonlyMap<string, Value> = new Map(),
  others?: (name: string) => Value,
): Value {
  if (closure.at.evaluation.stack.length > 0 && limitOn(closure)) return unknown(nameOf(closure));
  const scope = new Scope(closure.at.scope);
  for (const parameter of closure.node.parameters) {
    const { name, stars } = parameter;
    const rest = stars === "**" ? variablesDict(closure.at.evaluation, "parameter") : stars && list([], true, "tuple");
    scope.variables.set(name, known.get(name) ?? rest ?? others?.(name) ?? unknownArgument(closure, parameter));
  }
  return runBody(closure, scope, undefined);
}
