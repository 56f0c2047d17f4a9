import type { Plan } from "@joinlens/engine/logical";
import { MAX_VALUE_DEPTH } from "../values/limits";
import { type Binding, resolved, type Value } from "../values/value";
import { framesBehind, knownFrame } from "./as-frame";

function partsOf(value: Value): Iterable<Binding> {
  if (value.kind === "list") return value.items;
  if (value.kind === "dict") return value.entries.values();
  return value.kind === "instance" || value.kind === "class" ? value.members.values() : [];
}

/** The plans of the DataFrames that a value is, holds or was made from. */
export function plansIn(value: Binding, depth = 0): Plan[] {
  if (value.kind === "lazy" || depth > MAX_VALUE_DEPTH / 2) return [];
  const known = knownFrame(value);
  if (known) return [known.frame.plan];
  if (value.kind === "unknown") return framesBehind(value).map(({ plan }) => plan);
  return [...partsOf(value)].flatMap((part) => plansIn(resolved(part), depth + 1));
}
