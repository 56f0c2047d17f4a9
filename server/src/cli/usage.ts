import { type ParseArgsConfig, parseArgs } from "node:util";
import { closestTo } from "@joinlens/engine/base";

/** Ends the command with a message and an exit code. */
export class Failure extends Error {
  constructor(
    message: string,
    readonly exitCode: 1 | 2 = 2,
  ) {
    super(message);
  }
}

export function suggestion(word: string, candidates: readonly string[]): string {
  const meant = closestTo(word, candidates);
  return meant ? ` Did you mean ${meant}?` : "";
}

type Options = NonNullable<ParseArgsConfig["options"]>;
type Parsed<Known extends Options> = ReturnType<typeof parseArgs<{ options: Known; allowPositionals: true }>>;

export function parseOptions<const Known extends Options>(args: string[], options: Known): Parsed<Known> {
  const { tokens } = parseArgs({ args, options, strict: false, tokens: true });
  for (const token of tokens) {
    if (token.kind !== "option") continue;
    const option = Object.hasOwn(options, token.name) ? options[token.name] : undefined;
    const flags = Object.keys(options).map((name) => `--${name}`);
    if (!option) throw new Failure(`There is no option ${token.rawName}.${suggestion(token.rawName, flags)}`);
    const lacksValue = token.value === undefined || (!token.inlineValue && /^-./.test(token.value));
    if (option.type === "string" && lacksValue) throw new Failure(`${token.rawName} needs a value.`);
    if (option.type === "boolean" && token.inlineValue) throw new Failure(`${token.rawName} takes no value.`);
  }
  return parseArgs({ args, options, allowPositionals: true });
}

export function oneOf<Choice extends string>(flag: string, value: string, choices: readonly Choice[]): Choice {
  const choice = choices.find((candidate) => candidate === value.toLowerCase());
  if (choice) return choice;
  throw new Failure(`${flag} cannot be ${value}.${suggestion(value, choices)} It is one of: ${choices.join(", ")}.`);
}

export function positiveInteger(flag: string, value: string | undefined): number | undefined {
  if (value === undefined) return undefined;
  if (!/^[1-9]\d{0,8}$/.test(value)) throw new Failure(`${flag} must be a whole number from 1, not ${value}.`);
  return Number(value);
}
