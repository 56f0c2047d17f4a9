import type { UnresolvedExpr } from "@joinlens/engine/analyzer";
import { literal } from "@joinlens/engine/logical";
import {
  BIGINT,
  BINARY,
  castScalar,
  type DataType,
  DOUBLE,
  decimal,
  MAX_DECIMAL_PRECISION,
  parseDataType,
  STRING,
  UNKNOWN,
} from "@joinlens/engine/spark";
import type { Literal } from "../syntax/nodes";

const SUFFIX_TYPES: Readonly<Record<string, DataType>> = {
  l: BIGINT,
  s: { kind: "smallint" },
  y: { kind: "tinyint" },
  d: DOUBLE,
  f: { kind: "float" },
};

/** A value that is the same for all rows, but not known. */
export const constantExpr = (label: string, type: DataType = UNKNOWN): UnresolvedExpr => ({
  kind: "opaque",
  cause: "constant",
  label,
  args: [],
  type,
});

function literalOf(text: string, type: DataType): UnresolvedExpr {
  const value = castScalar(text, STRING, type);
  return value === undefined || value === null ? constantExpr(text, type) : literal(value, type);
}

function decimalType(digits: string): DataType {
  const [, whole = "", fraction = "", exponent = "0"] = /^-?(\d*)\.?(\d*)(?:e(.*))?$/.exec(digits) ?? [];
  const scale = fraction.length - Number(exponent);
  const precision = Math.max((whole + fraction).replace(/^0+/, "").length - Math.min(scale, 0), scale, 1);
  return precision > MAX_DECIMAL_PRECISION ? DOUBLE : decimal(precision, Math.max(scale, 0));
}

function numberExpr(text: string): UnresolvedExpr {
  if (/^-?\d{1,18}$/.test(text)) return literal(BigInt(text));
  const [, digits = "", suffix = ""] = /^(.*?)(bd|[lsydf])?$/.exec(text.toLowerCase()) ?? [];
  if (suffix !== "") return literalOf(digits, SUFFIX_TYPES[suffix] ?? decimalType(digits));
  if (digits.includes("e")) return literalOf(digits, DOUBLE);
  const isLong = /^-?\d{1,19}$/.test(digits) && BigInt.asIntN(64, BigInt(digits)) === BigInt(digits);
  return isLong ? literal(BigInt(digits)) : literalOf(digits, decimalType(digits));
}

export function literalExpr({ form, text, prefix = "" }: Literal): UnresolvedExpr {
  switch (form) {
    case "null":
      return literal(null);
    case "boolean":
      return literal(text === "TRUE");
    case "number":
      return numberExpr(text);
    case "string":
      return literal(text);
    case "interval":
      return constantExpr(text, { kind: /year|month/i.test(text) ? "year_month_interval" : "day_time_interval" });
    case "typed":
      return prefix === "X" ? literal(text.toLowerCase(), BINARY) : literalOf(text, parseDataType(prefix) ?? UNKNOWN);
  }
}
