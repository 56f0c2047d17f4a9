import { dateText, floorDiv, isInCalendar, MICROS_PER_SECOND, microsOf, timestampText } from "../../base";
import { type DataType, INTEGER_BYTES, isDatetime, isFloating, isInteger, isNumeric, sameType } from "../data-type";
import { decimalText, unscaled } from "./decimal";
import type { Scalar } from "./scalar";

type Present = Exclude<Scalar, null>;

const numberText = (value: Present): string =>
  typeof value === "boolean" ? String(Number(value)) : String(value).trim();

function toInteger(value: Present, from: DataType, bits: number): Scalar {
  if (from.kind === "string" && /e/i.test(String(value))) return null;
  const whole = typeof value === "bigint" ? value : unscaled(numberText(value), 0, true);
  if (whole === undefined) return null;
  const wrapped = BigInt.asIntN(bits, whole);
  if (wrapped === whole || isInteger(from)) return wrapped;
  const limit = 2n ** BigInt(bits - 1);
  if (isFloating(from)) return whole < 0n ? -limit : limit - 1n;
  return null;
}

function toFloating(value: Present): number | null {
  const text = numberText(value);
  return /^[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|Infinity|NaN)$/i.test(text) ? Number(text) : null;
}

function toBoolean(value: Present, from: DataType): Scalar {
  if (from.kind !== "string") return Number(value) !== 0;
  const text = String(value).trim();
  if (/^(t|true|y|yes|1)$/i.test(text)) return true;
  return /^(f|false|n|no|0)$/i.test(text) ? false : null;
}

/** Java prints other doubles differently from JavaScript. */
function doubleText(value: number): string | undefined {
  if (value !== 0 && !(Math.abs(value) >= 1e-3 && Math.abs(value) < 1e7)) return undefined;
  return Number.isInteger(value) ? value.toFixed(1) : String(value);
}

/** Spark's cast with ANSI off, where bad input is NULL. Gives nothing for a cast that is not modelled. */
export function castScalar(value: Scalar, from: DataType, to: DataType): Scalar | undefined {
  if (value === null || sameType(from, to)) return value;
  if (from.kind.endsWith("interval")) return undefined;
  if (from.kind === "timestamp" && to.kind === "bigint") {
    const micros = microsOf(String(value));
    return micros === undefined ? undefined : floorDiv(micros, MICROS_PER_SECOND);
  }
  if (to.kind === "timestamp" && isNumeric(from)) {
    const micros = Number.isFinite(Number(value)) ? BigInt(Math.trunc(Number(value) * 1e6)) : undefined;
    return micros !== undefined && isInCalendar(micros) ? timestampText(micros) : undefined;
  }
  if (isDatetime(to)) {
    if (from.kind !== "string" && !isDatetime(from)) return undefined;
    const micros = microsOf(String(value));
    if (micros === undefined) return null;
    return to.kind === "date" ? dateText(micros) : timestampText(micros);
  }
  if (to.kind === "string") {
    if (from.kind === "binary" || from.kind === "float") return undefined;
    return typeof value === "number" ? doubleText(value) : String(value);
  }
  if (!isNumeric(from) && from.kind !== "string" && from.kind !== "boolean") return undefined;
  if (isInteger(to)) return toInteger(value, from, 8 * INTEGER_BYTES[to.kind]);
  if (to.kind === "boolean") return toBoolean(value, from);
  if (to.kind === "decimal") {
    const digits = unscaled(numberText(value), to.scale);
    const limit = 10n ** BigInt(to.precision);
    return digits !== undefined && -limit < digits && digits < limit ? decimalText(digits, to.scale) : null;
  }
  if (!isFloating(to)) return undefined;
  const number = toFloating(value);
  return number !== null && to.kind === "float" ? Math.fround(number) : number;
}

/** Orders two values of one type: negative, zero or positive. */
export function compareScalars(a: Present, b: Present, type: DataType): number {
  const [x, y] = type.kind === "decimal" ? [a, b].map((value) => unscaled(String(value), type.scale)) : [a, b];
  if (x === undefined || y === undefined || x === y) return 0;
  return x < y ? -1 : Number(x > y);
}
