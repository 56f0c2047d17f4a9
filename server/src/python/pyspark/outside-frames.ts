/** The DataFrame that an unknown value proves to be: one from outside the code, or the result of an unknown step. */

import { build, type Frame } from "@joinlens/engine/analyzer";
import { code, type Origin, phrase, withoutCredentials } from "@joinlens/engine/base";
import { keptRowsIn, namesFunction } from "../../sites/keeps-rows";
import { fullNameOf, localNameOf } from "../interpreter";
import { MAX_VALUE_DEPTH } from "../values/limits";
import { originAt, type Place } from "../values/place";
import { hasNoKnownPart } from "../values/text";
import { isForeign, type Unknown, type Value } from "../values/value";
import { asFrame, framesBehind, frameValue, heldFrame } from "./as-frame";
import type { DataFrame } from "./dataframe";
import { driverOf, sessionOf } from "./driver";
import { looksLikeFrame } from "./recognition";

/** What the user states decides predictions only. A fix must be right without it, so it is then not heeded. */
export function mayAssume({ at: { evaluation } }: Place): boolean {
  evaluation.assumes = true;
  return !evaluation.overridesDefaults;
}

function isDeclared({ callee, place }: Unknown, { at: { evaluation } }: Place): boolean {
  if (callee === undefined) return false;
  const comments = [evaluation.entry, place?.at.file].flatMap((file) => file?.comments ?? []);
  return (
    evaluation.host.inputs.keepsRows(callee) ||
    comments.some(({ text }) => keptRowsIn(text)?.some((name) => namesFunction(name, callee)))
  );
}

const mayBeFrame = (value: Value): value is Unknown => value.kind === "unknown" && !isForeign(value);

/** The argument whose rows a helper may keep: the first DataFrame, or else the first result of a call on one. */
const inputOf = ({ given = [] }: Unknown): Value | undefined =>
  given.find(heldFrame) ?? given.filter(mayBeFrame).find((arg) => framesBehind(arg).length > 0);

function keptRows(value: Unknown, origin: Origin, place: Place): DataFrame | undefined {
  const taken = inputOf(value) ?? value.given?.filter(mayBeFrame).find(fullNameOf);
  const input = taken && mayAssume(place) ? (heldFrame(taken) ?? asFrame(taken, place)) : undefined;
  if (!input) return undefined;
  const keepsRows = phrase`${code(value.callee as string)} keeps the rows that it is given`;
  const options = { label: value.label, inputs: [input.frame], keepsRows };
  return frameValue(build.opaque(sessionOf(place), options, origin), input.guess);
}

/** Each helper of `f(g(df))` is a step of its own, so that all are asked about at once. */
function unknownStep(value: Unknown, inputs: readonly Frame[], origin: Origin, place: Place, depth = 0): Frame {
  const taken = value.callee === undefined ? undefined : inputOf(value);
  const helper = taken && !isDeclared(value, place) ? value.callee : undefined;
  const isNested = taken?.kind === "unknown" && !taken.proven && taken.callee && inputs.length === 1;
  const inner = isNested && depth < MAX_VALUE_DEPTH ? [unknownStep(taken, inputs, origin, place, depth + 1)] : inputs;
  if (depth > 0 && helper === undefined) return inner[0] as Frame;
  return build.opaque(sessionOf(place), { label: helper ?? value.label, helper, inputs: inner }, origin);
}

/** The listed table that an unknown call names, as `io.load("sales", "orders")` does. */
function tableNamedIn(value: Unknown, origin: Origin, place: Place): Frame | undefined {
  const session = sessionOf(place);
  const names = (value.given ?? []).flatMap((arg) => (arg.kind === "text" && !hasNoKnownPart(arg) ? arg.text : []));
  const guesses = names.length > 1 ? [names.join("."), ...names] : names;
  const name = guesses.find((guess) => session.environment.findTable(guess, session.namespace));
  if (name === undefined) return undefined;
  const assumption = phrase`${code(value.label)} is the table ${code(withoutCredentials(name))}, which is named in the call that makes it`;
  return build.read(session, name, name.includes("/") ? "path" : "catalog", { assumption }, origin);
}

/** The table that a variable names. A full name may be given without its module, but never as the bare `df`. */
function tableOfVariable(fullName: string, origin: Origin, place: Place): Frame | undefined {
  const { session, context } = driverOf(place);
  const short = fullName.slice(fullName.indexOf(".") + 1);
  const name = [fullName, ...(short.includes(".") ? [short] : [])].find((one) => session.environment.variable(one));
  const table = name && context.inputs.variable({ name, source: "parameter" })?.value;
  if (!table || !mayAssume(place)) return undefined;
  return build.read(session, `\${${name}}`, table.includes("/") ? "path" : "catalog", {}, origin);
}

/** Two values never share a name, so a variable's later ones are numbered. A parameter is its first. */
function uniqueLocalName(value: Unknown, place: Place): string | undefined {
  const name = localNameOf(value);
  if (name === undefined) return undefined;
  const { unboundLocals } = driverOf(place);
  const parameters = value.place?.at.activation?.closure.node.parameters ?? [];
  const count = (unboundLocals.get(name) ?? (parameters.some((one) => one.name === value.label) ? 1 : 0)) + 1;
  unboundLocals.set(name, count);
  return count === 1 ? name : `${name}.${count}`;
}

function unboundFrame(value: Unknown, origin: Origin, place: Place): Frame {
  const parameter = fullNameOf(value);
  const fullName = parameter ?? uniqueLocalName(value, place);
  // A call's result that no variable holds must not look like a variable, which a comment could bind.
  const label = value.given && !value.named && /\w$/.test(value.label) ? `${value.label}(…)` : value.label;
  return (
    (fullName === undefined ? undefined : tableOfVariable(fullName, origin, place)) ??
    tableNamedIn(value, origin, place) ??
    build.opaque(sessionOf(place), { label, fullName, isParameter: parameter !== undefined }, origin)
  );
}

export function fromOutside(value: Unknown, place: Place): DataFrame {
  const origin = originAt(value.place ?? place);
  const kept = isDeclared(value, place) ? keptRows(value, origin, place) : undefined;
  if (kept) return kept;
  // In `orders = clean(orders)`, a parameter proves to be a DataFrame along with the result.
  const passed = value.callee === undefined ? [] : (value.given ?? []).filter(mayBeFrame).filter(fullNameOf);
  for (const arg of passed) if (arg.label === value.label || looksLikeFrame(arg)) asFrame(arg, place);
  const inputs = framesBehind(value);
  return frameValue(inputs.length > 0 ? unknownStep(value, inputs, origin, place) : unboundFrame(value, origin, place));
}
