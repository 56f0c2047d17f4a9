import type { Expr } from "../../logical";
import type { Dialect } from "../../spark";
import {
  BIGINT,
  DATE,
  type DataType,
  DOUBLE,
  decimal,
  isDatetime,
  isKnown,
  isNumeric,
  MAX_DECIMAL_PRECISION,
  parseInterval,
  TIMESTAMP,
  UNKNOWN,
} from "../../spark";
import { comparisonType, decimalShape } from "./coercion";

const MIN_ADJUSTED_SCALE = 6;

/** Past 38 digits Spark gives up digits of the fraction, but keeps six of them. */
function boundedDecimal(precision: number, scale: number): DataType {
  if (precision <= MAX_DECIMAL_PRECISION) return decimal(precision, scale);
  const kept = Math.max(MAX_DECIMAL_PRECISION - (precision - scale), Math.min(scale, MIN_ADJUSTED_SCALE));
  return decimal(MAX_DECIMAL_PRECISION, kept);
}

/** An integer literal takes only the digits that it needs. */
function operandShape(operand: Expr): { precision: number; scale: number } | undefined {
  if (operand.kind !== "literal" || typeof operand.value !== "bigint") return decimalShape(operand.type);
  return { precision: String(operand.value).replace("-", "").length, scale: 0 };
}

function decimalResult(operator: string, left: Expr, right: Expr): DataType | undefined {
  const [a, b] = [operandShape(left), operandShape(right)];
  if (!a || !b || (left.type.kind !== "decimal" && right.type.kind !== "decimal")) return undefined;
  const scale = Math.max(a.scale, b.scale);
  const digits = [a.precision - a.scale, b.precision - b.scale];
  if (operator === "+" || operator === "-") return boundedDecimal(Math.max(...digits) + scale + 1, scale);
  if (operator === "*") return boundedDecimal(a.precision + b.precision + 1, a.scale + b.scale);
  if (operator !== "/") return boundedDecimal(Math.min(...digits) + scale, scale);
  const fraction = Math.max(MIN_ADJUSTED_SCALE, a.scale + b.precision + 1);
  return boundedDecimal(a.precision - a.scale + b.scale + fraction, fraction);
}

function datetimeResult(moment: DataType, other: Expr): DataType {
  if (isDatetime(other.type)) return { kind: "day_time_interval" };
  const wholeDays =
    other.kind === "opaque" && (parseInterval(other.label)?.inDays ?? /^[^}]*\}\W*(day|week)s?\W*$/i.test(other.label));
  if (moment.kind !== "date") return moment;
  return other.type.kind === "day_time_interval" && !wholeDays ? TIMESTAMP : DATE;
}

/** The result of `+ - * / % div pmod`. An interval literal's label is its text, such as `INTERVAL 30 DAYS`. */
export function arithmeticType(operator: string, left: Expr, right: Expr, dialect: Dialect): DataType {
  if (operator === "div") return BIGINT;
  const [a, b] = [left.type, right.type];
  if (!isKnown(a) || !isKnown(b)) return UNKNOWN;
  if (isDatetime(a)) return datetimeResult(a, right);
  if (isDatetime(b)) return datetimeResult(b, left);
  const interval = [a, b].find((type) => type.kind.endsWith("interval"));
  if (interval) return a.kind === "string" && /[+-]/.test(operator) ? a : interval;
  const exact = decimalResult(operator, left, right);
  if (exact) return exact;
  if (operator === "/") return DOUBLE;
  const type = comparisonType(a, b, dialect);
  return isNumeric(type) && (dialect.ansi || (a.kind !== "string" && b.kind !== "string")) ? type : DOUBLE;
}
