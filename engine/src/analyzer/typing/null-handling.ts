import type { Expr } from "../../logical";
import { isAggregateCall, isGeneratorCall, words } from "../../logical";
import { isKnownFunction } from "./function-types";

const OPERATORS = new Set(words("+ - * / % div pmod"));

/** These can give a value although an argument is NULL. */
const NULL_TOLERANT = new Set(
  words(`and or <=> in isnull isnotnull isnan coalesce nullif nanvl greatest least concat_ws format_string printf hash
  xxhash64 size cardinality array struct named_struct map array_repeat array_append array_join typeof mask decode lag
  lead nth_value rand randn exists forall filter array_sort parse_url nvl2 aggregate reduce`),
);

/** These give NULL for a NULL, but Spark does not draw on that when it infers filters. */
const UNDECLARED = new Set(
  words(`trim ltrim rtrim btrim concat locate position unix_timestamp to_unix_timestamp to_timestamp sequence
  get_json_object transform arrays_zip`),
);

/** Whether a NULL operand makes the expression NULL. */
export function propagatesNull(expr: Expr): boolean {
  if (expr.kind !== "call") return expr.kind === "cast" || expr.kind === "field";
  if (OPERATORS.has(expr.name)) return true;
  return (
    isKnownFunction(expr.name) && !NULL_TOLERANT.has(expr.name) && !isAggregateCall(expr) && !isGeneratorCall(expr)
  );
}

/** Catalyst's `NullIntolerant`: the expressions through which it infers `IS NOT NULL`. */
export const isNullIntolerant = (expr: Expr): boolean =>
  propagatesNull(expr) && !(expr.kind === "call" && UNDECLARED.has(expr.name));
