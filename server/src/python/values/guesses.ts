import type { Phrase } from "@joinlens/engine/base";
import { dict, list, pairsOf } from "./collections";
import type { Evaluation } from "./evaluation";
import { MAX_VALUE_DEPTH } from "./limits";
import { constantOf, guessedText, textOf } from "./text";
import { type Constant, isDataObject, type Text, unknown, type Value } from "./value";

/** A default that a run may set otherwise. It still prints as it is written, but it decides no condition. */
export function overridden(value: Value, label: string, guess: Phrase, depth = 0): Value {
  const inner = (part: Value): Value =>
    depth < MAX_VALUE_DEPTH ? overridden(part, label, guess, depth + 1) : unknown(label);
  switch (value.kind) {
    case "text":
      return guessedText(value, guess);
    case "list":
      return list(value.items.map(inner), true, value.type);
    case "dict":
      return dict(
        pairsOf(value).map(([key, entry]) => [key, inner(entry)]),
        true,
      );
    case "native":
      return isDataObject(value) ? unknown(label) : value;
    case "constant":
    case "instance": {
      if (value.kind === "instance" && value.class.style !== "enum") return value;
      return unknown(label, { likely: guessedText(textOf(value), guess) });
    }
    default:
      return value;
  }
}

/** A default or a setting. It decides no condition, but is a filter's constant in all but a fix's evaluation. */
export function presumedText(value: Text, why: Phrase, evaluation: Evaluation): Text {
  evaluation.assumes = true;
  const isTaken = !evaluation.overridesDefaults && (!value.guess || constantOf(value) !== undefined);
  return { ...guessedText(value, why), presumed: isTaken ? why : undefined };
}

/** The same for a number. A switch or `None` can go either way, and gives nothing. */
export function presumedNumber(value: Constant, label: string, why: Phrase, evaluation: Evaluation): Value | undefined {
  if (typeof value.value !== "bigint" && typeof value.value !== "number") return undefined;
  const likely = presumedText(textOf(value), why, evaluation);
  return unknown(label, { likely, presumed: likely.presumed && { ...value, presumed: why } });
}
