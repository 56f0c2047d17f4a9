import type { Phrase } from "@joinlens/engine/base";
import type { Invocation } from "../../values/invocation";
import { constantOf, text } from "../../values/text";
import { type Constant, numberOf, type Text, type Unknown, unknown, type Value } from "../../values/value";

/** The result of an operation whose operands are not all known. It names the variables that they wait on. */
export const unknownFrom = (label: string, operands: readonly Value[]): Unknown =>
  unknown(label, { family: "foreign", computedFrom: operands });

export const argumentsOf = ({ args, keywords }: Invocation): Value[] => [...args, ...keywords.values()];

/** What the first of them that is not sure assumes. */
export function presumedBy(values: readonly Value[]): Phrase | undefined {
  for (const value of values) {
    const known = value.kind === "native" ? (value as { readonly presumed?: Phrase }) : constantOf(value);
    if (known?.presumed) return known.presumed;
  }
  return undefined;
}

export function textIn(value: Value | undefined): string | undefined {
  const known = constantOf(value);
  return known?.kind === "text" ? known.text : undefined;
}

/** A variable is stated as text, also where the job is given it as a number. */
export function numberIn(value: Value | undefined): number | undefined {
  const known = constantOf(value);
  return known?.kind === "text" && /^-?\d+$/.test(known.text) ? Number(known.text) : numberOf(known);
}

/** The call's arguments under their names, if all of them are known numbers. Those that are `ignored` may be anything. */
export function numbersIn(
  { args, keywords, open }: Invocation,
  positional: readonly string[],
  ignored = /^(tz|tzinfo|fold)$/,
): Record<string, number> | undefined {
  const named = [...args.map((arg, index) => [positional[index] ?? "", arg] as const), ...keywords];
  const numbers = named
    .filter(([name]) => !ignored.test(name))
    .map(([name, value]) => [name, numberIn(value)] as const);
  return open || numbers.some(([, number]) => number === undefined)
    ? undefined
    : (Object.fromEntries(numbers) as Record<string, number>);
}

export const presumedText = (content: string, presumed: Phrase | undefined): Text => ({ ...text(content), presumed });

export const presumedConstant = (value: Constant["value"], presumed: Phrase | undefined): Constant => ({
  kind: "constant",
  value,
  presumed,
});

const ORDERS: Readonly<Record<string, (order: bigint) => boolean>> = {
  "<": (order) => order < 0n,
  "<=": (order) => order <= 0n,
  ">": (order) => order > 0n,
  ">=": (order) => order >= 0n,
  "==": (order) => order === 0n,
  "!=": (order) => order !== 0n,
};

/** What a comparison gives, where `order` is its left operand less its right. */
export const compared = (operator: string, order: bigint): boolean | undefined => ORDERS[operator]?.(order);

/** Sorts as the amounts do, for any within 10²¹ microseconds. */
export const sortKeyOf = (kind: string, micros: bigint): string => `${kind} ${micros + 2n * 10n ** 21n}`;
