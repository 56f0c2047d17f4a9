import { code, phrase } from "@joinlens/engine/base";
import { guessedText, likelyText } from "../values/text";
import { unknown, type Value } from "../values/value";

/** A value from outside the code, such as an environment variable, is taken at its default. */
export function defaulted(what: string, name: Value | undefined, fallback: Value | undefined): Value {
  const label = likelyText(name) ?? what;
  if (fallback?.kind !== "text" || fallback.text === "") return unknown(label);
  return guessedText(fallback, phrase`The ${what} ${code(label)} has its default value`);
}
