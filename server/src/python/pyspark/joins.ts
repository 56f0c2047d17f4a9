import {
  build,
  type HintParameter,
  type JoinOn,
  type JoinOptions,
  parseJoinType,
  type UnresolvedExpr,
  unknownExpr,
  unresolvedFunction,
} from "@joinlens/engine/analyzer";
import type { Site } from "../../sites/sites";
import { evaluate } from "../interpreter";
import type { PythonSite } from "../site";
import type { Argument, Call } from "../syntax/nodes";
import { spread } from "../values/collections";
import type { Invocation } from "../values/invocation";
import { methods } from "../values/native";
import { type Context, sourceOf } from "../values/place";
import { certainText, likelyText, textOf } from "../values/text";
import { given, isNone, numberOf, type Value } from "../values/value";
import { frameArgument, frameValue } from "./as-frame";
import { siteOf } from "./call-site";
import { Column } from "./columns";
import { DataFrame } from "./dataframe";
import { driverOf, FROM_SPARK, sessionOf } from "./driver";
import { conditionOf, guessIn, namedExpr } from "./expressions";

const isEquality = (name: string): boolean => name === "=" || name === "<=>";

/** An unknown value that a join compares may well be the other side's column. */
function doubtingConstants(expr: UnresolvedExpr): UnresolvedExpr {
  if (expr.kind !== "call") return expr;
  if (expr.name === "and") return { ...expr, args: expr.args.map(doubtingConstants) };
  const doubted = (arg: UnresolvedExpr): UnresolvedExpr =>
    arg.kind === "opaque" && arg.cause === "constant" && !arg.type ? unknownExpr(arg.label) : arg;
  return isEquality(expr.name) ? { ...expr, args: expr.args.map(doubted) } : expr;
}

function hasEquality(expr: UnresolvedExpr): boolean {
  if (expr.kind !== "call") return false;
  if (expr.name === "and") return expr.args.some(hasEquality);
  return isEquality(expr.name) && expr.args.every(({ kind }) => kind !== "opaque" && kind !== "literal");
}

const isUnknown = (expr: UnresolvedExpr): boolean =>
  expr.kind === "call" && (expr.name === "and" || isEquality(expr.name))
    ? expr.args.some(isUnknown)
    : expr.kind === "opaque" && expr.cause === "unknown";

interface ReadCondition {
  readonly on: JoinOn | undefined;
  readonly form?: PythonSite["on"];
}

const UNKNOWN_KEYS: ReadCondition = { on: { kind: "unknown" } };

/** Reads `on`: a name, a condition, or a list of either. */
function readCondition(on: Value): ReadCondition {
  const isList = on.kind === "list";
  const items = isList ? on.items : [on];
  if (isList && on.open) return { on: { kind: "unknown", names: items.flatMap((item) => certainText(item) ?? []) } };
  if (items.length === 0) return { on: undefined };
  // PySpark goes by the first item, so beside one name the unknown items are names too.
  if (items.some(({ kind }) => kind === "text" || kind === "instance"))
    return { on: { kind: "using", names: items.map((item) => textOf(item).text) }, form: isList ? "names" : "name" };
  const written = items.map(conditionOf).reduce((left, right) => unresolvedFunction("and", left, right));
  const condition = hasEquality(written) ? written : doubtingConstants(written);
  if (!hasEquality(condition) && isUnknown(condition)) return UNKNOWN_KEYS;
  return { on: { kind: "condition", condition }, form: isList ? "conditions" : "condition" };
}

/** After one of these, a reader still knows the rows by the name of the DataFrame that it was called on. */
const KEEPS_NAME =
  /^(hint|alias|select|selectExpr|filter|where|withColumns?(Renamed)?|drop|dropna|fillna|distinct|dropDuplicates|repartition|cache|persist)$/;

/** What the code calls a side. */
function variableOf(node: Argument | undefined, at: Context): string | undefined {
  if (node?.kind === "keyword" || node?.kind === "parenthesized") return variableOf(node.value, at);
  if (node?.kind === "name" || (node?.kind === "attribute" && node.object.kind === "name")) return sourceOf(at, node);
  if (node?.kind !== "call") return undefined;
  const { callee } = node;
  const name = callee.kind === "attribute" ? callee.name.id : callee.kind === "name" ? callee.id : "";
  if (name === "broadcast") return variableOf(node.args[0], at);
  return callee.kind === "attribute" && KEEPS_NAME.test(name) ? variableOf(callee.object, at) : undefined;
}

function sideNamesOf({ node, at, direct }: Invocation): Site["sideNames"] {
  if (!direct || node.kind !== "call" || node.callee.kind !== "attribute") return undefined;
  const other = node.args.find((arg) => arg.kind !== "keyword" || arg.name.id === "other");
  return { left: variableOf(node.callee.object, at), right: variableOf(other, at) };
}

function optionsOf(call: Invocation, condition: ReadCondition | undefined, how: Value | undefined): JoinOptions {
  if (call.signature.api === "crossJoin") return { type: "cross" };
  const type = parseJoinType(likelyText(how) ?? "");
  return {
    type: type ?? "inner",
    typeUnknown: how ? !type || certainText(how) === undefined : call.open !== "",
    on: condition ? condition.on : call.open ? { kind: "unknown" } : undefined,
    form: call.signature.api === "lateralJoin" ? "lateral" : "join",
  };
}

function join(left: DataFrame, call: Invocation, other?: Value, on?: Value, how?: Value): Value {
  const sideNames = sideNamesOf(call);
  driverOf(call).joins++;
  const right = frameArgument(other, sideNames?.right ?? "other", call);
  const guess = left.guess ?? right.guess;
  const keyGuess = on && spread([on]).items.map(guessIn).find(Boolean);
  const condition = on && !isNone(on) ? readCondition(on) : undefined;
  const site = siteOf(call, { on: condition?.form, keysGuessed: keyGuess !== undefined });
  if (site) site.sideNames = sideNames;
  call.site = site;
  const assumption = guess ?? keyGuess;
  const options = { assumption, names: sideNames, ...optionsOf(call, condition, given(how)) };
  return frameValue(build.join(left.frame, right.frame, options, call.origin), guess);
}

export function broadcast(value: Value | undefined, call: Invocation): Value {
  const { frame, guess } = frameArgument(value, "df", call);
  return frameValue(build.hint(frame, "broadcast", [], call.origin), guess);
}

function hintParameters(call: Invocation): HintParameter[] {
  return call.rest(1).items.flatMap((item): HintParameter | never[] => {
    const expr = item.kind === "text" ? namedExpr(item.text) : item instanceof Column ? item.expr() : undefined;
    return numberOf(item) ?? (expr?.kind === "name" ? { name: expr.parts } : []);
  });
}

export const JOIN_METHODS = methods<DataFrame>({
  "join lateralJoin(other, on, how)": join,
  "crossJoin(other)": join,
  "hint(name)": (self, call, name) => {
    const written = likelyText(name);
    if (written === undefined) return call.unfollowed("hint", FROM_SPARK, self);
    const owner = driverOf(call).platforms.find(({ hints }) => hints?.names.test(written));
    if (owner?.hints?.areKnownIn(call)) return self;
    return frameValue(build.hint(self.frame, written, owner ? [] : hintParameters(call), call.origin), self.guess);
  },
});

/** A hint changes no DataFrame in place, so one that is a whole statement does nothing. */
export function evaluateDiscardedHint(node: Call, at: Context): Value | undefined {
  const { callee } = node;
  const name = callee.kind === "attribute" ? callee.name.id : callee.kind === "name" ? callee.id : "";
  if (name !== "hint" && name !== "broadcast") return undefined;
  const { hints } = sessionOf({ at, node }).facts;
  const before = hints.length;
  const value = evaluate(node, at);
  const hint = hints.length > before ? hints.at(-1) : undefined;
  if (hint && value instanceof DataFrame) hints.splice(-1, 1, { ...hint, discarded: true });
  return value;
}
