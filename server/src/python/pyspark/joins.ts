import { build, type HintParameter, type JoinOptions, parseJoinType } from "@joinlens/engine/analyzer";
import { runsOnDatabricks } from "../platforms/databricks";
import type { Argument } from "../syntax/nodes";
import { spread } from "../values/collections";
import type { Invocation } from "../values/invocation";
import { methods } from "../values/native";
import { type Context, sourceOf } from "../values/place";
import { certainText, likelyText } from "../values/text";
import { type DataFrame, given, numberOf, type Value } from "../values/value";
import { frameArgument, frameValue } from "./as-frame";
import { readCondition } from "./join-conditions";
import { guessIn, namedTerm } from "./terms";

/** What the code calls a side, under any hint or alias. */
function variableOf(node: Argument | undefined, at: Context): string | undefined {
  if (node?.kind === "keyword" || node?.kind === "parenthesized") return variableOf(node.value, at);
  if (node?.kind === "name" || (node?.kind === "attribute" && node.object.kind === "name")) return sourceOf(at, node);
  if (node?.kind !== "call") return undefined;
  const { callee } = node;
  const name = callee.kind === "attribute" ? callee.name.id : callee.kind === "name" ? callee.id : "";
  if (name === "broadcast") return variableOf(node.args[0], at);
  return callee.kind === "attribute" && (name === "hint" || name === "alias")
    ? variableOf(callee.object, at)
    : undefined;
}

function nameSides(call: Invocation): void {
  const { node, at } = call;
  if (!call.direct || node.kind !== "call" || node.callee.kind !== "attribute") return;
  const other = node.args.find((arg) => arg.kind !== "keyword" || arg.name.id === "other");
  call.sideNames = { left: variableOf(node.callee.object, at), right: variableOf(other, at) };
}

function optionsOf(call: Invocation, on: Value | undefined, how: Value | undefined): JoinOptions {
  if (call.signature.api === "crossJoin") return { type: "cross" };
  const condition = on && readCondition(on);
  call.on = condition?.form;
  const type = parseJoinType(likelyText(how) ?? "");
  return {
    type: type ?? "inner",
    typeUnknown: how ? !type || certainText(how) === undefined : call.open !== "",
    on: condition ? condition.on : call.open ? { kind: "unknown" } : undefined,
    form: call.signature.api === "lateralJoin" ? "lateral" : "join",
  };
}

function join(left: DataFrame, call: Invocation, other?: Value, on?: Value, how?: Value): Value {
  nameSides(call);
  call.evaluation.joins++;
  const right = frameArgument(other, call.sideNames?.right ?? "other", call);
  const guess = left.guess ?? right.guess;
  const keyGuess = on && spread([on]).items.map(guessIn).find(Boolean);
  call.keysGuessed = keyGuess !== undefined;
  const assumption = guess ?? keyGuess;
  const options = { assumption, ...optionsOf(call, given(on), given(how)) };
  return frameValue(build.join(left.frame, right.frame, options, call.origin), guess);
}

export function broadcast(value: Value | undefined, call: Invocation): Value {
  const { frame, guess } = frameArgument(value, "df", call);
  return frameValue(build.hint(frame, "broadcast", [], call.origin), guess);
}

function hintParameters(call: Invocation): HintParameter[] {
  return call.rest(1).items.flatMap((item): HintParameter | never[] => {
    const term = item.kind === "text" ? namedTerm(item.text) : item.kind === "column" ? item.term() : undefined;
    return numberOf(item) ?? (term?.kind === "name" ? { name: term.parts } : []);
  });
}

export const JOIN_METHODS = methods<DataFrame>({
  "join lateralJoin(other, on, how)": join,
  "crossJoin(other)": join,
  "hint(name)": (self, call, name) => {
    const written = likelyText(name);
    if (written === undefined) return call.unfollowed("hint", "spark", self);
    // Databricks's own hints choose no strategy, and are no mistake there.
    const isDatabricks = /^(skew|range_join)$/i.test(written);
    if (isDatabricks && runsOnDatabricks(call.at.file)) return self;
    return frameValue(
      build.hint(self.frame, written, isDatabricks ? [] : hintParameters(call), call.origin),
      self.guess,
    );
  },
});
