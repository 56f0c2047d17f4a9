import { endOfDay, MICROS_PER_SECOND, timestampText, type Variable } from "../../base";
import {
  allOf,
  type Call,
  type Expr,
  exprText,
  type Literal,
  mapOperands,
  mapSame,
  readsClock,
  someExpr,
  splitAt,
} from "../../logical";
import { hasSubquery, readsColumns } from "../expressions";
import { mapExpressions } from "../rewriting";
import { operatorRule } from "../rule";
import { simplify } from "./constant-folding";

function clockValue({ name, type }: Call, { value: day, assumption }: Variable): Literal {
  const now = endOfDay(day);
  const value = name === "unix_timestamp" ? now / MICROS_PER_SECOND : type.kind === "date" ? day : timestampText(now);
  return { kind: "literal", value, type, folded: true, assumption, fromClock: true };
}

function onDay(condition: Expr, today: Variable): Expr {
  if (!someExpr(condition, readsClock)) return condition;
  // A test of the day alone, such as "on Mondays", keeps every row on some days.
  if (!readsColumns(condition) && !hasSubquery(condition))
    return { kind: "opaque", cause: "constant", label: exprText(condition), args: [], type: condition.type };
  const filled = (expr: Expr): Expr => (readsClock(expr) ? clockValue(expr, today) : mapOperands(expr, filled));
  return simplify(filled(condition));
}

/**
 * Gives the clock its value in conditions, so that partitions are pruned and shares can be told. Spark does this first
 * and everywhere. Here it comes late, so that no join is removed, and no fix is legal, for the sake of one day.
 *
 *     Filter (day >= date_sub(current_date(), 1))    =>    Filter (day >= 2026-05-31)
 */
export const computeCurrentTime = operatorRule({
  name: "ComputeCurrentTime",
  on: ["filter", "join"],
  apply(plan, { planning: { catalog } }) {
    const { today } = catalog;
    if (!today || !plan.condition || !someExpr(plan.condition, readsClock)) return plan;
    return mapExpressions(plan, (all) => allOf(mapSame(splitAt("and", all), (part) => onDay(part, today))) as Expr);
  },
});
