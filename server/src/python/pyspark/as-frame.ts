import { build, type Frame } from "@joinlens/engine/analyzer";
import { code, type Phrase, phrase, withoutCredentials } from "@joinlens/engine/base";
import { spread } from "../values/collections";
import { originAt, type Place } from "../values/place";
import { hasNoKnownPart } from "../values/text";
import type { DataFrame, Unknown, Value } from "../values/value";

export const frameValue = (frame: Frame, guess?: Phrase): DataFrame => ({ kind: "frame", frame, guess });

/** The DataFrame that a value is already known to be. */
export function knownFrame(value: Value | undefined): DataFrame | undefined {
  return value?.kind === "frame" ? value : value?.kind === "unknown" ? value.frame : undefined;
}

/** The DataFrames that went into an unknown value, through any number of calls that were not followed. */
export function framesBehind(value: Unknown): Frame[] {
  const sources = new Set<Value>([value]);
  const frames = new Set<Frame>();
  for (const source of sources) {
    const known = source === value ? undefined : knownFrame(source);
    if (known) frames.add(known.frame);
    else if (source.kind === "unknown") {
      const parent = source.member?.of ?? source.pending?.on;
      for (const given of [...spread(source.given ?? []).items, ...(parent ? [parent] : [])]) sources.add(given);
    }
  }
  return [...frames];
}

function fromOutside(value: Unknown, place: Place): DataFrame {
  const { session } = place.at.evaluation;
  const origin = originAt(value.place ?? place);
  const inputs = framesBehind(value);
  const names =
    inputs.length > 0
      ? []
      : (value.given ?? []).flatMap((arg) => (arg.kind === "text" && !hasNoKnownPart(arg) ? arg.text : []));
  const guesses = names.length > 1 ? [names.join("."), ...names] : names;
  const name = guesses.find((guess) => session.environment.findTable(guess, session.namespace));
  // A call's result that no variable holds must not look like a variable, which a comment could bind.
  const label =
    value.given && !value.named && inputs.length === 0 && /\w$/.test(value.label) ? `${value.label}(…)` : value.label;
  if (name === undefined) return frameValue(build.opaque(session, { label, inputs }, origin));
  const assumption = phrase`${code(value.label)} is the table ${code(withoutCredentials(name))}, which is named in the call that makes it`;
  return frameValue(build.read(session, name, name.includes("/") ? "path" : "catalog", { assumption }, origin));
}

/** Takes an unknown value for a DataFrame from now on, and applies the methods that were waiting on that. */
export function promote(value: Unknown, place: Place): DataFrame {
  const waiting: Unknown[] = [];
  let source = value;
  for (; !source.frame && source.pending; source = source.pending.on) waiting.push(source);
  source.frame ??= fromOutside(source, place);
  let { frame } = source;
  for (const step of waiting.reverse()) {
    const result = step.pending?.apply(frame);
    step.frame = knownFrame(result) ?? (result?.kind === "unknown" ? promote(result, place) : fromOutside(step, place));
    frame = step.frame;
  }
  return frame;
}

/** For a place where only a DataFrame can stand. */
export function asFrame(value: Value | undefined, place: Place): DataFrame | undefined {
  return (
    knownFrame(value) ?? (value?.kind === "unknown" && value.family !== "foreign" ? promote(value, place) : undefined)
  );
}

/** The same, where the code would fail on anything else, so that what was taken for something else was misread. */
export function frameArgument(value: Value | undefined, label: string, place: Place): DataFrame {
  if (value?.kind === "unknown") return promote(value, place);
  return knownFrame(value) ?? fromOutside({ kind: "unknown", label, named: true }, place);
}
