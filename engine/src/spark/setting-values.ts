/** How Spark reads one kind of setting. `parse` gives nothing for a text that Spark rejects. */
export interface ValueKind<Value> {
  /** Completes "Spark expects …". */
  readonly expects: string;
  parse(text: string): Value | undefined;
}

const BYTE_UNITS = ["b", "k", "m", "g", "t", "p"];
const SECONDS_IN: Readonly<Record<string, number>> = { us: 1e-6, ms: 1e-3, s: 1, m: 60, min: 60, h: 3600, d: 86400 };
const MAX_INT = 2 ** 31 - 1;

function size(bareUnit: string): ValueKind<bigint> {
  return {
    expects: "a whole number with an optional unit, such as 256m or 1g",
    parse(text) {
      const match = /^(-?\d+)(?:(b)|([kmgtp])b?)?$/.exec(text.trim().toLowerCase());
      return match
        ? BigInt(match[1] as string) * 1024n ** BigInt(BYTE_UNITS.indexOf(match[2] ?? match[3] ?? bareUnit))
        : undefined;
    },
  };
}

export const bytes = size("b");

/** A JVM's memory, where a bare number counts megabytes. */
export const memory = size("m");

export const flag: ValueKind<boolean> = {
  expects: "true or false",
  parse: (text) => (/^(true|false)$/i.test(text.trim()) ? text.trim().toLowerCase() === "true" : undefined),
};

export const count: ValueKind<number> = {
  expects: "a whole number above 0",
  parse: (text) =>
    /^\+?\d+$/.test(text.trim()) && Number(text) > 0 && Number(text) <= MAX_INT ? Number(text) : undefined,
};

export const wholeNumber: ValueKind<number> = {
  expects: "a whole number",
  parse: (text) => (/^\s*-?\d+\s*$/.test(text) && Math.abs(Number(text)) <= MAX_INT ? Number(text) : undefined),
};

export const longNumber: ValueKind<number> = {
  expects: "a whole number",
  parse: (text) => (/^\s*[-+]?\d{1,19}\s*$/.test(text) ? Number(text) : undefined),
};

export const ratio: ValueKind<number> = {
  expects: "a number",
  parse: (text) => (/^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i.test(text.trim()) ? Number(text) : undefined),
};

export const seconds: ValueKind<number> = {
  expects: "a whole number with an optional unit, such as 600 or 10min",
  parse(text) {
    const match = /^(-?\d+)(us|ms|s|min|m|h|d)?$/.exec(text.trim().toLowerCase());
    return match ? Number(match[1]) * (SECONDS_IN[match[2] ?? "s"] as number) : undefined;
  },
};

export const word: ValueKind<string> = { expects: "a name", parse: (text) => text.trim() };
