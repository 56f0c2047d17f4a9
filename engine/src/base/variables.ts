import { holdsSecret } from "./credentials";
import { hasHole } from "./holes";
import type { Phrase } from "./phrase";

/** A value that a job is started with: an argument, a widget, an environment variable or a placeholder. */
export interface Variable {
  readonly value: string;
  /** Set where the user has not stated it, and it comes from one of the project's own files. */
  readonly assumption?: Phrase;
}

export type VariableLookup = (name: string) => Variable | undefined;

/** Letter case, leading dashes, and `-` against `_` do not tell two variables apart. */
export const variableKey = (name: string): string => name.trim().replace(/^-+/, "").replaceAll("-", "_").toLowerCase();

const NAME = String.raw`[\p{L}_][\p{L}\p{N}_.-]*`;
const WHOLE_NAME = new RegExp(`^${NAME}$`, "u");

export const isVariableName = (name: string): boolean => WHOLE_NAME.test(name);

/** Front ends write an unknown part of a text as `${label}`. A label that is a name stands for the variable of that name. */
const VARIABLE_HOLE = new RegExp(String.raw`\$\{(${NAME})\}`, "gu");

/** The same, or a part that the code computes from variables, as in `${database←env,region}`. */
const WAITING_HOLE = new RegExp(String.raw`\$\{(?:[^{}←]*←)?(${NAME}(?:,${NAME})*)\}`, "gu");

/** The variables that would fill the unknown parts of a text. A password or a token is never asked for. */
export function variablesIn(text: string): string[] {
  if (!hasHole(text)) return [];
  const names = [...text.matchAll(WAITING_HOLE)].flatMap((hole) => (hole[1] as string).split(","));
  return [...new Set(names)].filter((name) => !holdsSecret(name));
}

/** The text with the variables that are known in place of their holes. */
export function withVariables(text: string, lookup: VariableLookup): { text: string; assumption?: Phrase } {
  if (!hasHole(text)) return { text };
  let assumption: Phrase | undefined;
  const filled = text.replace(VARIABLE_HOLE, (hole, name: string) => {
    const variable = lookup(name);
    assumption ??= variable?.assumption;
    return variable?.value ?? hole;
  });
  return { text: filled, assumption };
}
