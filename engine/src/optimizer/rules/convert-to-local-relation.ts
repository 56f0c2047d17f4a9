import { evaluate, type Limit, type LocalData, outputOf, type Plan, someExpr } from "../../logical";
import { hasSubquery, isPythonUdf, outputIds, pairedUp, substitute } from "../expressions";
import type { Planning } from "../planning";
import { isLocalRelation } from "../size/leaf-bytes";
import { simplify } from "./constant-folding";
import { neverNullColumns } from "./null-propagation";

function firstRows(limit: Limit, local: LocalData): Plan {
  const { count, offset } = limit;
  if (typeof count !== "number" || offset > 0 || local.rowCount === undefined) return limit;
  return { ...local, rows: local.rows?.slice(0, count), rowCount: Math.min(count, local.rowCount) };
}

/** Spark runs a filter or a limit on rows that are part of the plan as it plans. No other filter lowers a size. */
export function convertToLocalRelation(plan: Plan, planning: Planning): Plan {
  if (plan.kind !== "filter" && plan.kind !== "limit") return plan;
  if (plan.child.kind !== "local" || !isLocalRelation(plan.child, planning)) return plan;
  if (plan.kind === "limit") return firstRows(plan, plan.child);
  if (hasSubquery(plan.condition) || someExpr(plan.condition, isPythonUdf)) return plan;
  const local = plan.child;
  const verdicts = local.rows?.map((row) => evaluate(substitute(plan.condition, pairedUp(local.columns, row))));
  if (!verdicts || verdicts.includes(undefined)) return plan;
  const rows = local.rows?.filter((_, index) => verdicts[index] === true) ?? [];
  return rows.length === verdicts.length ? local : { ...local, rows, rowCount: rows.length, source: "values" };
}

/** Past this many values, a projection stays as it is. Its size is the same either way. */
const MAX_EVALUATED_VALUES = 2000;

/** Before any other rule, so a column that is computed from such rows becomes one of their own. */
export function evaluateLocalProjection(plan: Plan, planning: Planning): Plan {
  if (plan.kind !== "project" || plan.child.kind !== "local" || !isLocalRelation(plan.child, planning)) return plan;
  const { columns, rows } = plan.child;
  const exprs = plan.columns.map(({ expr }) => expr);
  if (!rows?.length || rows.length * exprs.length > MAX_EVALUATED_VALUES) return plan;
  const values = rows.map((row) => exprs.map((expr) => simplify(substitute(expr, pairedUp(columns, row)))));
  if (values.flat().some(({ kind }) => kind !== "literal")) return plan;
  const nullable = new Set([...outputIds(plan)].filter((id) => !neverNullColumns(plan).has(id)));
  return { ...plan.child, columns: outputOf(plan), rows: values, nullable };
}
