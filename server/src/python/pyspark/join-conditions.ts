import { callTerm, type JoinOn, type Term, unknownTerm } from "@joinlens/engine/analyzer";
import type { PythonSite } from "../site";
import { certainText, textOf } from "../values/text";
import type { Value } from "../values/value";
import { conditionOf } from "./terms";

const isEquality = (name: string): boolean => name === "=" || name === "<=>";

/** An unknown value that a join compares may well be the other side's column. */
function doubtingConstants(term: Term): Term {
  if (term.kind !== "call") return term;
  if (term.name === "and") return { ...term, args: term.args.map(doubtingConstants) };
  const doubted = (arg: Term): Term =>
    arg.kind === "opaque" && arg.cause === "constant" && !arg.type ? unknownTerm(arg.label) : arg;
  return isEquality(term.name) ? { ...term, args: term.args.map(doubted) } : term;
}

function hasEquality(term: Term): boolean {
  if (term.kind !== "call") return false;
  if (term.name === "and") return term.args.some(hasEquality);
  return isEquality(term.name) && term.args.every(({ kind }) => kind !== "opaque" && kind !== "literal");
}

const isUnknown = (term: Term): boolean =>
  term.kind === "call" && (term.name === "and" || isEquality(term.name))
    ? term.args.some(isUnknown)
    : term.kind === "opaque" && term.cause === "unknown";

export interface ReadCondition {
  readonly on: JoinOn | undefined;
  readonly form?: PythonSite["on"];
}

const UNKNOWN_KEYS: ReadCondition = { on: { kind: "unknown" } };

/** Reads `on`: a name, a condition, or a list of either. */
export function readCondition(on: Value): ReadCondition {
  const isList = on.kind === "list";
  const items = isList ? on.items : [on];
  if (isList && on.open) return { on: { kind: "unknown", names: items.flatMap((item) => certainText(item) ?? []) } };
  if (items.length === 0) return { on: undefined };
  // PySpark goes by the first item, so beside one name the unknown items are names too.
  if (items.some(({ kind }) => kind === "text" || kind === "instance"))
    return { on: { kind: "using", names: items.map((item) => textOf(item).text) }, form: isList ? "names" : "name" };
  const written = items.map(conditionOf).reduce((left, right) => callTerm("and", left, right));
  const condition = hasEquality(written) ? written : doubtingConstants(written);
  if (!hasEquality(condition) && isUnknown(condition)) return UNKNOWN_KEYS;
  return { on: { kind: "condition", condition }, form: isList ? "conditions" : "condition" };
}
