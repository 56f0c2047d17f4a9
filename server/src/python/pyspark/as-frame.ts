import { build, type Frame } from "@joinlens/engine/analyzer";
import type { Phrase } from "@joinlens/engine/base";
import type { Plan } from "@joinlens/engine/logical";
import type { BindingComment } from "../syntax/comments";
import { spread } from "../values/collections";
import { MAX_VALUE_DEPTH } from "../values/limits";
import { type Context, originAt, type Place } from "../values/place";
import { type Binding, type Instance, objectOf, resolved, type Unknown, type Value } from "../values/value";
import { DataFrame } from "./dataframe";
import { driverOf } from "./driver";
import { fromOutside } from "./outside-frames";

export const frameValue = (frame: Frame, guess?: Phrase): DataFrame => new DataFrame(frame, guess);

/** The DataFrame that a value is already known to be. */
export function knownFrame(value: Value | undefined): DataFrame | undefined {
  const object = objectOf(value);
  return object instanceof DataFrame ? object : undefined;
}

/** A platform's object that stands for a DataFrame, such as a DynamicFrame. */
export interface FrameHolder {
  readonly held: DataFrame;
}

export const heldFrame = (value: Value): DataFrame | undefined =>
  "held" in value && value.held instanceof DataFrame ? value.held : knownFrame(value);

const framesOfWrapper = ({ members }: Instance): Frame[] =>
  [...members.values()].flatMap((member) => (member.kind === "lazy" ? [] : (heldFrame(member)?.frame ?? [])));

/** The DataFrames that went into an unknown value, through any number of calls that were not followed. */
export function framesBehind(value: Unknown): Frame[] {
  const sources = new Set<Value>([value]);
  const frames = new Set<Frame>();
  for (const source of sources) {
    const known = source === value ? undefined : heldFrame(source);
    if (known) frames.add(known.frame);
    else if (source.kind === "instance") for (const held of framesOfWrapper(source)) frames.add(held);
    else if (source.kind === "unknown") {
      const parent = source.member?.of ?? source.pending?.on;
      for (const given of [...spread(source.given ?? []).items, ...(parent ? [parent] : [])]) sources.add(given);
    }
  }
  return [...frames];
}

/** Takes an unknown value for a DataFrame from now on, and applies the methods that were waiting on that. */
export function promote(value: Unknown, place: Place): DataFrame {
  const waiting: Unknown[] = [];
  let source = value;
  for (; !source.proven && source.pending; source = source.pending.on) waiting.push(source);
  let frame = knownFrame(source) ?? fromOutside(source, place);
  source.proven = frame;
  for (const step of waiting.reverse()) {
    const result = step.pending?.apply(frame);
    frame = knownFrame(result) ?? (result?.kind === "unknown" ? promote(result, place) : fromOutside(step, place));
    step.proven = frame;
  }
  return frame;
}

/** The value as a DataFrame, unless it is known to be something else. */
export function asFrame(value: Value | undefined, place: Place): DataFrame | undefined {
  return (
    knownFrame(value) ?? (value?.kind === "unknown" && value.family !== "foreign" ? promote(value, place) : undefined)
  );
}

/** The value as a DataFrame, where the code would fail on anything else. A value of another kind was misread. */
export function frameArgument(value: Value | undefined, label: string, place: Place): DataFrame {
  if (value?.kind === "unknown") return promote(value, place);
  return knownFrame(value) ?? fromOutside({ kind: "unknown", label, named: true }, place);
}

/** The table that `# joinlens: name = table` names, by a key of the config or by an entry in braces. */
export function tableOfComment({ name, value, span }: BindingComment, at: Context): Value {
  const { statement } = at;
  const place = { at, node: "name" in statement ? statement.name : statement };
  const { context, session } = driverOf(place);
  const key = value.startsWith("{") ? context.declareTable(name.replace(/^self\./, ""), value, span) : value;
  return frameValue(build.read(session, key, key.includes("/") ? "path" : "catalog", {}, originAt(place)));
}

function partsOf(value: Value): Iterable<Binding> {
  if (value.kind === "list") return value.items;
  if (value.kind === "dict") return value.entries.values();
  return value.kind === "instance" || value.kind === "class" ? value.members.values() : [];
}

/** The DataFrames that a value is, holds or was made from. */
export function framesIn(value: Binding, depth = 0): Frame[] {
  if (value.kind === "lazy" || depth > MAX_VALUE_DEPTH / 2) return [];
  const known = heldFrame(value);
  if (known) return [known.frame];
  if (value.kind === "unknown") return framesBehind(value);
  return [...partsOf(value)].flatMap((part) => framesIn(resolved(part), depth + 1));
}

export const plansIn = (value: Binding): Plan[] => framesIn(value).map(({ plan }) => plan);
