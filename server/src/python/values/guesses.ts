import { code, type Phrase, phrase } from "@joinlens/engine/base";
import { dict, list, pairsOf } from "./collections";
import { MAX_VALUE_DEPTH } from "./limits";
import { guessedText, likelyText, textOf } from "./text";
import { isSymbolic, unknown, type Value } from "./value";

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
      return isSymbolic(value) ? unknown(label) : value;
    case "constant":
    case "instance": {
      if (value.kind === "instance" && value.class.style !== "enum") return value;
      return unknown(label, { likely: guessedText(textOf(value), guess) });
    }
    default:
      return value;
  }
}

/** A value from outside the code, such as an environment variable, is taken at its default. */
export function defaulted(what: string, name: Value | undefined, fallback: Value | undefined): Value {
  const label = likelyText(name) ?? what;
  if (fallback?.kind !== "text" || fallback.text === "") return unknown(label);
  return guessedText(fallback, phrase`The ${what} ${code(label)} has its default value`);
}
