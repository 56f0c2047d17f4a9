import type { Scalar } from "../spark";
import { castScalar, compareScalars, isInteger, STRING } from "../spark";
import { DATETIME_FUNCTIONS, datetimeArithmetic, type Present, type Strict } from "./datetime-functions";
import type { Call } from "./expr";

const MAX_PADDED = 256;

/** The arguments from `from` on as Spark casts them to text, without the NULLs. */
export function joinedText(args: readonly Scalar[], call: Call, separator: string, from: number): string | undefined {
  const texts = args.map((arg, index) => castScalar(arg, call.args[index]?.type ?? STRING, STRING)).slice(from);
  return texts.includes(undefined) ? undefined : texts.filter((text) => text !== null).join(separator);
}

const ordering =
  (holds: (order: number) => boolean): Strict =>
  ([a, b], { args }) =>
    a !== undefined && b !== undefined && typeof a === typeof b
      ? holds(compareScalars(a, b, args[0]?.type ?? STRING))
      : undefined;

const arithmetic =
  (whole: (a: bigint, b: bigint) => bigint | null, floating: (a: number, b: number) => number | null): Strict =>
  ([a, b], { type }) => {
    if (typeof a === "bigint" && typeof b === "bigint") return whole(a, b);
    return typeof a === "number" && typeof b === "number" && !isInteger(type) ? floating(a, b) : undefined;
  };

const onText =
  (apply: (text: string, ...numbers: number[]) => Scalar): Strict =>
  ([text, ...others], { args }) =>
    args[0]?.type.kind === "string" && others.every((other) => typeof other === "bigint")
      ? apply(String(text), ...others.map(Number))
      : undefined;

const rounding =
  (round: (value: number) => number): Strict =>
  ([value, places]) => {
    if (places !== undefined) return undefined;
    if (typeof value === "number" && Number.isFinite(value)) return BigInt(round(value));
    return typeof value === "bigint" ? value : undefined;
  };

/** Text is never a number here, as the analyzer has cast it. */
const additive = (sign: 1 | -1): Strict => {
  const onNumbers = arithmetic(
    (a, b) => a + BigInt(sign) * b,
    (a, b) => a + sign * b,
  );
  const onMoments = datetimeArithmetic(BigInt(sign));
  return (args, call) => (args.some((arg) => typeof arg === "string") ? onMoments : onNumbers)(args, call);
};

const leftPadded: Strict = (args, call) => {
  const [text, length, filler = " "] = [joinedText(args.slice(0, 1), call, "", 0), Number(args[1]), args[2]];
  if (text === undefined || !(length >= 0 && length <= MAX_PADDED) || /[\ud800-\udfff]/.test(text + filler))
    return undefined;
  return text.padStart(length, String(filler)).slice(0, length);
};

function substring(text: string, position = 1, length = text.length): string {
  const characters = [...text];
  const start = position < 0 ? characters.length + position : Math.max(position - 1, 0);
  return characters.slice(Math.max(start, 0), Math.max(start + length, 0)).join("");
}

/** `LIKE` with its usual escape, the backslash. It never backtracks past the last `%`, so no pattern is slow. */
function isLike(text: string, pattern: string): boolean {
  const characters = [...text];
  const parts = pattern.match(/\\.|./gsu) ?? [];
  let [at, part, wildcard, resume] = [0, 0, -1, 0];
  while (at < characters.length) {
    if (parts[part] === "%") [wildcard, resume] = [part++, at];
    else if (parts[part] === "_" || parts[part]?.replace(/^\\/, "") === characters[at]) [at, part] = [at + 1, part + 1];
    else if (wildcard < 0) return false;
    else [at, part] = [++resume, wildcard + 1];
  }
  return parts.slice(part).every((rest) => rest === "%");
}

const onTexts =
  (holds: (text: string, other: string) => boolean): Strict =>
  ([text, other, escaping], { args }) =>
    escaping === undefined && args.every(({ type }) => type.kind === "string" && !type.collation)
      ? holds(String(text), String(other))
      : undefined;

function negated(value: Present | undefined): Scalar | undefined {
  return typeof value === "bigint" || typeof value === "number" ? -value : undefined;
}

/** The functions that give NULL when any argument is NULL. */
export const STRICT_FUNCTIONS: ReadonlyMap<string, Strict> = new Map(
  Object.entries<Strict>({
    not: ([value]) => !value,
    "<": ordering((order) => order < 0),
    "<=": ordering((order) => order <= 0),
    ">": ordering((order) => order > 0),
    ">=": ordering((order) => order >= 0),
    "+": additive(1),
    "-": additive(-1),
    "*": arithmetic(
      (a, b) => a * b,
      (a, b) => a * b,
    ),
    "/": ([a, b]) => (typeof a === "number" && typeof b === "number" ? (b === 0 ? null : a / b) : undefined),
    div: arithmetic(
      (a, b) => (b === 0n ? null : a / b),
      () => null,
    ),
    "%": arithmetic(
      (a, b) => (b === 0n ? null : a % b),
      (a, b) => (b === 0 ? null : a % b),
    ),
    pmod: arithmetic(
      (a, b) => (b === 0n ? null : ((a % b) + b) % b),
      (a, b) => (b === 0 ? null : ((a % b) + b) % b),
    ),
    negative: ([value]) => negated(value),
    abs: ([value]) => (typeof value !== "string" && Number(value) >= 0 ? value : negated(value)),
    floor: rounding(Math.floor),
    ceil: rounding(Math.ceil),
    like: onTexts(isLike),
    ilike: onTexts((text, pattern) => isLike(text.toLowerCase(), pattern.toLowerCase())),
    startswith: onTexts((text, start) => text.startsWith(start)),
    endswith: onTexts((text, end) => text.endsWith(end)),
    contains: onTexts((text, part) => text.includes(part)),
    upper: onText((text) => text.toUpperCase()),
    lower: onText((text) => text.toLowerCase()),
    trim: (args, call) => (args.length === 1 ? joinedText(args, call, "", 0)?.replace(/^ +| +$/g, "") : undefined),
    length: onText((text) => BigInt([...text].length)),
    substring: onText(substring),
    concat: (args, call) => (call.type.kind === "string" ? joinedText(args, call, "", 0) : undefined),
    left: onText((text, length = 0) => substring(text, 1, length)),
    lpad: leftPadded,
    ...DATETIME_FUNCTIONS,
  }),
);
