/**
 * Names the unknown values that a variable can stand for, after the place where each enters the job: a parameter that no
 * call fills, the key that a helper is asked for, or the first Python variable that holds it. A value that may differ
 * from call to call, or from round to round, gets no name.
 */

import { isVariableName, memoize, variableKey } from "@joinlens/engine/base";
import type { Call, Parameter } from "../syntax/nodes";
import type { SourceFile } from "../syntax/source-files";
import type { Evaluation } from "../values/evaluation";
import type { Invocation } from "../values/invocation";
import { valueOfVariable, variablesDict } from "../values/job-values";
import { type Context, callersKey, sourceOf } from "../values/place";
import { isWhollyUnknown, likelyText, textOf } from "../values/text";
import { type Closure, isDataObject, unknown, type Value } from "../values/value";
import { awaitedBy, holdsVariables, JobVariable, namePart, variableOf } from "../values/variables";

/** Functions that each take one of these seldom mean the same value by it. */
const GENERIC_PARAMETER =
  /^(?:(?:(?:input|source|src|data|file|s3|df)_?)?(?:path|file|filename|dir|folder|location|ur[il]|table|tbl|table_?name|name)s?|source|src|input|dataset|view)$/i;

const ownName = ({ node, at }: Closure): string =>
  node.kind === "lambda" ? "lambda" : node.name.id === "__init__" ? (at.scope.owner?.name ?? "init") : node.name.id;

/** The variable for a parameter that no call fills. */
export function variableOfParameter(closure: Closure, { name }: Parameter): JobVariable | undefined {
  const { evaluation } = closure.at;
  if (closure.node.kind === "lambda" || evaluation.loopDepth > 0 || !isVariableName(name)) return undefined;
  const qualified = `${ownName(closure)}.${name}`;
  const takesIt = ({ node }: Closure): boolean => node.parameters.some((other) => other.name === name);
  const isShared =
    GENERIC_PARAMETER.test(name) &&
    [...evaluation.defined.values()].some(
      (other) => other.node !== closure.node && !evaluation.calledByCode.has(other.node) && takesIt(other),
    );
  const isQualified = isShared || evaluation.host.inputs.isStated(qualified);
  const traits = { aliases: isQualified ? [name] : [], isHolder: holdsVariables(name) };
  return new JobVariable(evaluation, isQualified ? qualified : name, "parameter", traits);
}

const callCounts = memoize(({ cells }: SourceFile): ReadonlyMap<string, number> => {
  const counts = new Map<string, number>();
  for (const { code } of cells) {
    for (const [, name = ""] of code.text.matchAll(/(?<!def |class )\b(\w+)\(/g))
      counts.set(name, (counts.get(name) ?? 0) + 1);
  }
  return counts;
});

/** It takes nothing that would make one call's values differ from another's. */
const takesOnlyContext = ({ node }: Closure): boolean =>
  node.parameters.every(
    ({ name, stars }) => !stars && (holdsVariables(name) || /^argv$|spark|glue|session/i.test(name)),
  );

const isCalledOnce = (closure: Closure): boolean =>
  closure.at.file === closure.at.evaluation.entry && (callCounts(closure.at.file).get(ownName(closure)) ?? 0) <= 1;

/** A string of which nothing is known, and that no variable would tell. */
const isNameless = (value: Value): boolean =>
  value.kind === "text" ? isWhollyUnknown(value) && awaitedBy([value]).length === 0 : false;

function wantsName(value: Value): boolean {
  if (value.kind !== "unknown") return isNameless(value) && !textOf(value).text.includes("*");
  if (value.proven || value.pending || value.likely || value.draws || typeof value.family === "object") return false;
  const variable = variableOf(value);
  return variable ? variable.traits.isProvisional === true : awaitedBy([value]).length === 0;
}

function withVariable(value: Value, variable: JobVariable): Value {
  if (value.kind !== "unknown") return textOf(unknown(variable.name, { variable }));
  value.variable = variable;
  return value;
}

/** A variable under a better name. The one that it had, such as `argv.1`, still fills it. */
function renamed(before: JobVariable | undefined, name: string, { evaluation }: Context): JobVariable {
  const { isHolder = false, isDeclared, awaits } = before?.traits ?? {};
  const traits = { aliases: before && [before.name], isHolder: isHolder || holdsVariables(name), isDeclared, awaits };
  return new JobVariable(evaluation, name, before?.source ?? "setting", traits);
}

/** Whether the name is free, or stands for this very value. `owner` tells the value from others. */
function claim(name: string, owner: string, evaluation: Evaluation): boolean {
  const key = variableKey(name);
  if (!evaluation.variableOwners.has(key)) evaluation.variableOwners.set(key, owner);
  return evaluation.variableOwners.get(key) === owner;
}

/** Names a value after the Python variable or attribute that it is assigned to. */
export function namedByTarget(value: Value, name: string, at: Context): Value {
  const { evaluation, activation, callers } = at;
  // A dict of arguments that the code has put together in a way that cannot be followed.
  if (value.kind === "dict" && value.open && holdsVariables(name) && evaluation.loopDepth === 0)
    value.variableAt ??= variablesDict(evaluation, "argument").variableAt;
  const before = variableOf(value);
  if (before?.traits.isResult && holdsVariables(name)) return withVariable(value, renamed(before, name, at));
  if (evaluation.loopDepth > 0 || name === "_" || !isVariableName(name) || !wantsName(value)) return value;
  const closure = callers && activation?.closure;
  const varies = closure && !takesOnlyContext(closure);
  const isHolder = holdsVariables(name);
  if (varies && !isCalledOnce(closure) && !(isHolder && closure.at.file !== evaluation.entry)) return value;
  const owner = `${varies ? callersKey(callers) : ""} ${sourceOf(at, at.statement)}`;
  // A class's attribute is named like a parameter: several classes may each have their own.
  if (!isHolder && !at.scope.owner && !claim(name, owner, evaluation)) return value;
  return withVariable(value, renamed(before, name, at));
}

/** `main(sys.argv[1])` names the argument after the parameter that takes it. */
export function namedByParameter(value: Value, closure: Closure, { name }: Parameter): Value {
  const variable = variableOf(value);
  if (variable?.source !== "argument" || !wantsName(value) || !isCalledOnce(closure)) return value;
  if (!isVariableName(name) || !claim(name, variable.name, variable.evaluation)) return value;
  return withVariable(value, renamed(variable, name, closure.at));
}

/** `get_arg`, `getParameter`, `read_env_var`, `required_option` and the like. */
const ARGUMENT_GETTER =
  /(?:^|_)(?:arg(?:ument)?|param(?:eter)?|opt(?:ion)?|env|getenv|var(?:iable)?|widget)(?:_value|_or_\w+)?$/;
const SETTING_GETTER = /(?:^|_)(?:conf(?:ig(?:uration)?)?|cfg|setting|prop(?:erty)?)(?:_value|_or_\w+)?$/;
const MEMBER_GETTER = /^get(?:_?(?:str|string|int|value|or_else|or_default))?$/;
const DEFAULT_KEYWORDS = ["default", "fallback", "default_value", "default_var"];
/** These store or declare a value. */
const SETTER = /^(?:set|add|put|with|has|is|write|save|update|register|remove|delete)_/;

const snakeCase = (name: string): string => name.replace(/(?<=[a-z])(?=[A-Z])/g, "_").toLowerCase();

function calleeName({ callee }: Call): string {
  const name = callee.kind === "attribute" ? callee.name.id : callee.kind === "name" ? callee.id : "";
  return snakeCase(name);
}

/** Holders whose `get` may take a section and a key, as `configparser`'s does. */
const HAS_SECTIONS = /conf|cfg|settings|parser|ini/i;

/** The variable that a call such as `get_arg("db", "sales")` or `config.get("db")` looks up, and its default. */
function lookUpBy(node: Call, base: Value, call: Invocation): { variable?: JobVariable; fallback?: Value } {
  const { evaluation, keywords } = call;
  const [name, receiver] = [calleeName(node), lastWord(node, call.at)];
  const isMember = MEMBER_GETTER.test(name) && node.callee.kind === "attribute";
  const isArgument = ARGUMENT_GETTER.test(name);
  if (!(isMember || isArgument || SETTING_GETTER.test(name)) || SETTER.test(name)) return {};
  // What comes before the key is a session or the arguments. An unknown value that has no name may be another key.
  const start = call.args.findIndex((arg) => arg.kind === "text" || arg.kind === "constant");
  if (call.args.slice(0, Math.max(start, 0)).some((arg) => arg.kind === "unknown" && !variableOf(arg))) return {};
  const [first, second] = [
    keywords.get("key") ?? keywords.get("name") ?? [],
    start < 0 ? [] : call.args.slice(start),
  ].flat();
  const variableAt = (key: string | undefined): JobVariable | undefined => {
    if (isMember && (variableOf(base) || !holdsVariables(receiver) || evaluation.loopDepth > 0))
      return variableOf(base)?.member(key ?? "");
    const own = namePart(key ?? "") ?? "";
    return isVariableName(own) ? new JobVariable(evaluation, own, isArgument ? "argument" : "setting") : undefined;
  };
  const variable = variableAt(likelyText(first));
  const fallback = DEFAULT_KEYWORDS.map((word) => keywords.get(word)).find(Boolean);
  const mayBeKey = (isMember ? HAS_SECTIONS.test(receiver) : !isArgument) && second && second.kind !== "constant";
  const inner = mayBeKey ? likelyText(second) : "";
  if (inner === undefined) return second?.kind === "text" || second?.kind === "unknown" ? {} : { variable };
  if (!variable || !/^[\p{L}_][\w-]*$/u.test(inner)) return { variable, fallback: fallback ?? second };
  // The second argument is a key of a section, or else a default. Either name fills it.
  const traits = { aliases: [variable.name] };
  return { variable: new JobVariable(evaluation, `${variable.name}.${inner}`, variable.source, traits), fallback };
}

const lastWord = ({ callee }: Call, at: Context): string =>
  callee.kind === "attribute" ? snakeCase(/(\w+)(?:\(\))?$/.exec(sourceOf(at, callee.object))?.[1] ?? "") : "";

/** A function that cannot be read gives the same for the same constants, so `path_of("orders")` is `path_of.orders`. */
function variableOfConstants(node: Call, call: Invocation): JobVariable | undefined {
  const args = [...call.args, ...call.keywords.values()].filter((arg) => arg.kind !== "native" || arg.tracked);
  const parts = args.map((arg) => (arg.kind === "text" && !arg.guess ? namePart(arg.text) : undefined));
  if (call.open || parts.includes(undefined) || parts.length === 0) return undefined;
  const name = [sourceOf(call.at, node.callee).replace(/^self\./, ""), ...parts].join(".");
  return isVariableName(name) ? new JobVariable(call.evaluation, name, "setting", { isProvisional: true }) : undefined;
}

/** A getter that takes nothing gives the same wherever it is called, so `get_bucket()` is `bucket`. */
function variableOfGetter(node: Call, { args, keywords, open, evaluation }: Invocation): JobVariable | undefined {
  const name = /^_?(?:get|read|load|fetch|parse)_(\w+)$/.exec(calleeName(node))?.[1];
  const takesNothing =
    !open &&
    [...args, ...keywords.values()].every((arg) => arg.kind === "native" && !arg.tracked && !isDataObject(arg));
  if (name === undefined || !takesNothing || !isVariableName(name)) return undefined;
  const isHolder = holdsVariables(name);
  const isFree = isHolder || claim(name, `${name}()`, evaluation);
  return isFree ? new JobVariable(evaluation, name, "setting", { isHolder, isResult: true }) : undefined;
}

/** Names the result of a call after the key that it asks for. `base` is the receiver, or else the function. */
export function namedByCall(result: Value, node: Call, base: Value, call: Invocation): Value {
  const isGuess = result.kind === "text" && result.guess !== undefined;
  if (!/^(?:unknown|function|module|class|instance|external)$/.test(base.kind)) return result;
  if (!isGuess && !wantsName(result)) return result;
  const { variable, fallback } = lookUpBy(node, base, call);
  if (variable && (variable.isStated || !isGuess)) {
    const value = valueOfVariable(variable, fallback, (stated) => stated);
    return value.kind === "unknown" && !value.likely ? withVariable(result, variable) : value;
  }
  if (result.kind === "text" ? isGuess : variableOf(result)) return result;
  const isUnread = variableOf(base) !== undefined || (base.kind === "external" && !call.signature.api);
  // Two objects may give different values for the same method.
  const isFunction = node.callee.kind !== "attribute" || base.kind === "module";
  const pure =
    (isFunction ? variableOfGetter(node, call) : undefined) ?? (isUnread ? variableOfConstants(node, call) : undefined);
  return pure ? withVariable(result, pure) : result;
}
