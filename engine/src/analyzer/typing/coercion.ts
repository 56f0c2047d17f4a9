import type { Expr } from "../../logical";
import type { Dialect } from "../../spark";
import {
  arrayOf,
  BIGINT,
  type DataType,
  DOUBLE,
  decimal,
  INTEGER_BYTES,
  isDatetime,
  isFloating,
  isInteger,
  isKnown,
  isNumeric,
  MAX_DECIMAL_PRECISION,
  STRING,
  sameType,
  TIMESTAMP,
  UNKNOWN,
} from "../../spark";

const INTEGER_DIGITS = { tinyint: 3, smallint: 5, int: 10, bigint: 20 };

export function decimalShape(type: DataType): { precision: number; scale: number } | undefined {
  if (type.kind === "decimal") return type;
  return isInteger(type) ? { precision: INTEGER_DIGITS[type.kind], scale: 0 } : undefined;
}

function widerNumber(a: DataType, b: DataType, dialect: Dialect): DataType {
  if (isInteger(a) && isInteger(b)) return INTEGER_BYTES[a.kind] >= INTEGER_BYTES[b.kind] ? a : b;
  const [first, second] = [decimalShape(a), decimalShape(b)];
  if (first && second) {
    const digits = Math.max(first.precision - first.scale, second.precision - second.scale);
    const scale = Math.max(first.scale, second.scale);
    if (digits + scale <= MAX_DECIMAL_PRECISION) return decimal(digits + scale, scale);
    const { wideDecimalKeepsIntegralDigits } = dialect.profile.behaviours;
    return decimal(MAX_DECIMAL_PRECISION, wideDecimalKeepsIntegralDigits ? MAX_DECIMAL_PRECISION - digits : scale);
  }
  const [floating, other] = isFloating(a) ? [a, b] : [b, a];
  return isInteger(other) && !dialect.ansi ? floating : DOUBLE;
}

function stringComparedWith(other: DataType, dialect: Dialect): DataType {
  if (dialect.ansi && isNumeric(other)) return isInteger(other) ? BIGINT : DOUBLE;
  if (other.kind !== "decimal") return other;
  return other.scale === 0 && dialect.profile.behaviours.stringComparesAsWholeDecimal ? other : DOUBLE;
}

/** The type that both operands of a comparison are cast to. */
export function comparisonType(a: DataType, b: DataType, dialect: Dialect): DataType {
  if (!isKnown(a) || !isKnown(b)) return UNKNOWN;
  if (sameType(a, b) || b.kind === "void") return a;
  if (a.kind === "void") return b;
  if (isNumeric(a) && isNumeric(b)) return widerNumber(a, b, dialect);
  if (a.kind === "string" && b.kind === "string") return a.collation ? a : b;
  if (a.kind === "string") return stringComparedWith(b, dialect);
  if (b.kind === "string") return stringComparedWith(a, dialect);
  if (isDatetime(a) && isDatetime(b)) {
    return a.kind === "timestamp" || b.kind === "timestamp" ? TIMESTAMP : { kind: "timestamp_ntz" };
  }
  if (a.kind === "boolean" && isNumeric(b) && !dialect.ansi) return b;
  if (b.kind === "boolean" && isNumeric(a) && !dialect.ansi) return a;
  if (a.kind === "array" && b.kind === "array") return arrayOf(commonType([a.element, b.element], dialect));
  return a.kind === b.kind ? a : UNKNOWN;
}

/** The type of a union's column, a `coalesce` or a `CASE`. Unlike a comparison, it may widen to a string. */
export function commonType(types: readonly DataType[], dialect: Dialect): DataType {
  if (types.length === 0) return UNKNOWN;
  return types.reduce((a, b) => {
    const oneString = (a.kind === "string") !== (b.kind === "string");
    return oneString && !dialect.ansi && isKnown(a) && isKnown(b) ? STRING : comparisonType(a, b, dialect);
  });
}

export function coerce(expr: Expr, type: DataType): Expr {
  if (!isKnown(type) || !isKnown(expr.type) || sameType(expr.type, type)) return expr;
  return { kind: "cast", child: expr, type, implicit: true };
}
