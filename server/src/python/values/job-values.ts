import { code, holdsSecret, isVariableName, type Phrase, phrase, variableKey } from "@joinlens/engine/base";
import type { VariableSource } from "../../sites/job-inputs";
import { dict, dictOfKeywords, list } from "./collections";
import type { Evaluation } from "./evaluation";
import { presumedNumber, presumedText } from "./guesses";
import { MAX_VALUE_DEPTH } from "./limits";
import { isWhollyUnknown, likelyText, text, textOf } from "./text";
import { constant, type Dict, isDataObject, type Text, unknown, type Value } from "./value";
import { computedFrom, filled, JobVariable, namePart, statedText } from "./variables";

/** Makes of a variable's text what the code is given, as `type=int` does. */
export type Conversion = (stated: Text) => Value;

export function asNumber(stated: Text, isWhole = /^\s*[-+]?\d+\s*$/.test(stated.text)): Value {
  const number = stated.text.trim() === "" ? Number.NaN : Number(stated.text);
  if (!Number.isFinite(number)) return unknown("number");
  return { ...constant(isWhole ? BigInt(stated.text.trim()) : number), presumed: stated.presumed };
}

export function asSwitch({ text }: Text): Value {
  if (/^(true|yes|on|1)$/i.test(text)) return constant(true);
  return /^(false|no|off|0)$/i.test(text) ? constant(false) : unknown("condition");
}

/** Parsed JSON or YAML, all of which is known but its secrets. */
export function dataValue(data: unknown, presumed: Phrase | undefined, depth = 0): Value {
  if (typeof data === "string") return { ...text(data), presumed };
  if (typeof data === "number") return { ...constant(Number.isSafeInteger(data) ? BigInt(data) : data), presumed };
  if (typeof data === "boolean" || data === null) return constant(data);
  if (typeof data !== "object" || data instanceof Date || depth > MAX_VALUE_DEPTH) return unknown("value");
  const inner = (part: unknown): Value => dataValue(part, presumed, depth + 1);
  if (Array.isArray(data)) return list(data.map(inner));
  return dict(
    Object.entries(data).map(([key, entry]) => [
      text(key),
      typeof entry === "string" && holdsSecret(key, entry) ? unknown(key) : inner(entry),
    ]),
  );
}

/** Several values are stated as JSON, or with commas or spaces between them. */
export function asList(stated: Text, convert: Conversion = (item) => item): Value {
  if (/^\s*[[{]/.test(stated.text)) {
    try {
      return dataValue(JSON.parse(stated.text), stated.presumed);
    } catch {
      return list([], true);
    }
  }
  const items = stated.text.split(stated.text.includes(",") ? "," : /\s+/).map((item) => item.trim());
  return list(items.filter(Boolean).map((item) => convert({ ...stated, text: item })));
}

/** `filled`, where the code iterates over the value. */
export function filledList(value: Value): Value {
  const stated = statedText(value);
  return stated ? asList(stated) : value;
}

/** The conversion to the type of another value, such as a default. */
export function conversionLike(other: Value | undefined): Conversion | undefined {
  if (other?.kind === "list") return (stated) => asList(stated, conversionLike(other.items[0]));
  if (other?.kind !== "constant" || other.value === null) return undefined;
  return typeof other.value === "boolean" ? asSwitch : asNumber;
}

/** The conversion for a type as an annotation spells it. */
export function conversionTo(type: string): Conversion | undefined {
  if (/\b(?:list|tuple|set|sequence|iterable)\b/i.test(type))
    return (stated) => asList(stated, /\b(?:int|float)\b/.test(type) ? asNumber : undefined);
  return /\bbool\b/i.test(type) ? asSwitch : /\b(?:int|float)\b/i.test(type) ? asNumber : undefined;
}

/** `filled`, in the type of the value that it meets. */
export function filledLike(value: Value, other: Value): Value {
  const stated = filled(value);
  return stated !== value && other.kind === "constant" ? (conversionLike(other)?.(stated as Text) ?? stated) : stated;
}

const NOUNS: Readonly<Record<VariableSource, string>> = {
  argument: "argument",
  widget: "widget",
  environment: "environment variable",
  parameter: "parameter",
  setting: "setting",
  placeholder: "placeholder",
};

/** What is stated for a variable. To a fix it is a value that a run may set otherwise. */
export function statedValue(variable: JobVariable, convert?: Conversion, fallback?: string): Value | undefined {
  const { evaluation, name } = variable;
  const stated = variable.read(fallback);
  if (!stated) return undefined;
  return evaluation.assumed(convert?.(stated) ?? stated, name, () => phrase`${code(name)} has its stated value`);
}

function defaultValue(variable: JobVariable, fallback: Value | undefined): Value | undefined {
  const { evaluation, name, source } = variable;
  const why = phrase`The ${NOUNS[source]} ${code(name)} has its default value`;
  if (fallback?.kind === "text")
    return fallback.text === "" || isWhollyUnknown(fallback) || holdsSecret(name, fallback.text)
      ? undefined
      : presumedText(fallback, why, evaluation);
  if (fallback?.kind === "constant") return presumedNumber(fallback, name, why, evaluation);
  if (fallback?.kind === "list" && fallback.items.length > 0) {
    const items = fallback.items.map((item) => defaultValue(variable, item) ?? item);
    evaluation.assumes = true;
    return list(items, fallback.open || evaluation.overridesDefaults, fallback.type);
  }
  return fallback && isDataObject(fallback) ? evaluation.assumed(fallback, name, () => why) : undefined;
}

/** What is stated for a variable, else its default as an assumption, else an unknown value that asks for it. */
export function valueOfVariable(variable: JobVariable, fallback?: Value, convert = conversionLike(fallback)): Value {
  const isPrinted = fallback?.kind === "text" || (fallback?.kind === "constant" && fallback.value !== null);
  const written = isPrinted ? likelyText(textOf(fallback)) || undefined : undefined;
  return (
    statedValue(variable, convert, written) ?? defaultValue(variable, fallback) ?? unknown(variable.name, { variable })
  );
}

/** A variable that the code declares or reads by name. The first name is the one to ask for. */
export function declaredVariable(
  evaluation: Evaluation,
  source: VariableSource,
  keys: readonly (string | undefined)[],
): JobVariable | undefined {
  const [name, ...aliases] = keys.flatMap((key) => namePart(key ?? "") ?? []).filter(isVariableName);
  if (name === undefined) return undefined;
  for (const each of [name, ...aliases]) evaluation.variableOwners.set(variableKey(each), "");
  return new JobVariable(evaluation, name, source, { aliases, isDeclared: true });
}

/** The value that the job is given under `key`, as by `os.getenv(key, fallback)`. */
export function jobValue(
  evaluation: Evaluation,
  source: VariableSource,
  key: Value | undefined,
  fallback?: Value,
  convert: Conversion = (stated) => stated,
): Value {
  const variable = declaredVariable(evaluation, source, [likelyText(key)]);
  if (variable) return valueOfVariable(variable, fallback, convert);
  const why = phrase`The ${NOUNS[source]} has its default value`;
  if (fallback?.kind === "text" && fallback.text !== "") return presumedText(fallback, why, evaluation);
  return computedFrom(unknown(source), key ? [key] : []);
}

/** A dict of the job's variables, such as the one that `getResolvedOptions` gives. */
export function variablesDict(
  evaluation: Evaluation,
  source: VariableSource,
  known: Iterable<readonly [string, Value]> = [],
): Dict {
  const variableAt: Dict["variableAt"] = (key, entry, fallback) =>
    entry ? undefined : jobValue(evaluation, source, text(key), fallback);
  return { ...dictOfKeywords(known, true), variableAt };
}
