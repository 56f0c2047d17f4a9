import {
  evaluate,
  expressionsOf,
  type Filter,
  type Limit,
  type LocalData,
  outputOf,
  type Plan,
  type Project,
  someExpr,
} from "../../logical";
import { hasSubquery, isPythonUdf, outputIds, pairedUp, substitute } from "../expressions";
import { neverNullColumns } from "../nullability";
import { operatorRule } from "../rule";
import { isLocalRelation } from "../size/leaf-bytes";
import { simplify } from "./constant-folding";

function firstRows(limit: Limit, local: LocalData): Plan {
  const { count, offset } = limit;
  if (typeof count !== "number" || offset > 0 || local.rowCount === undefined) return limit;
  return { ...local, rows: local.rows?.slice(0, count), rowCount: Math.min(count, local.rowCount) };
}

function matchingRows(filter: Filter, local: LocalData): Plan {
  const { condition } = filter;
  if (hasSubquery(condition) || someExpr(condition, isPythonUdf)) return filter;
  const verdicts = local.rows?.map((row) => evaluate(substitute(condition, pairedUp(local.columns, row))));
  if (!verdicts || verdicts.includes(undefined)) return filter;
  const rows = local.rows?.filter((_, index) => verdicts[index] === true) ?? [];
  return rows.length === verdicts.length ? local : { ...local, rows, rowCount: rows.length, source: "values" };
}

/** Past this many values, a projection stays as it is. Its size is the same either way. */
const MAX_EVALUATED_VALUES = 2000;

function projectedRows(project: Project, local: LocalData): Plan {
  const { columns, rows } = local;
  const exprs = expressionsOf(project);
  if (!rows?.length || rows.length * exprs.length > MAX_EVALUATED_VALUES) return project;
  const values = rows.map((row) => exprs.map((expr) => simplify(substitute(expr, pairedUp(columns, row)))));
  if (values.flat().some(({ kind }) => kind !== "literal")) return project;
  const nullable = new Set([...outputIds(project)].filter((id) => !neverNullColumns(project).has(id)));
  return { ...local, columns: outputOf(project), rows: values, nullable };
}

/**
 * Runs a projection, a filter or a limit on rows that are part of the plan, while planning. No other filter lowers a
 * planner size.
 *
 *     Filter (a > 1)
 *     +- LocalRelation [a] of 1, 2, 3    =>    LocalRelation [a] of 2, 3
 */
export const convertToLocalRelation = operatorRule({
  name: "ConvertToLocalRelation",
  on: ["project", "filter", "limit"],
  needs: ["local"],
  apply(plan, { planning }) {
    const { child } = plan;
    if (child.kind !== "local" || !isLocalRelation(child, planning)) return plan;
    if (plan.kind === "project") return projectedRows(plan, child);
    return plan.kind === "filter" ? matchingRows(plan, child) : firstRows(plan, child);
  },
});
