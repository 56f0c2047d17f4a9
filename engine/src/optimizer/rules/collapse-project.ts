import {
  type Aggregate,
  type Expr,
  isDeterministic,
  isPassed,
  type NamedExpression,
  outputOf,
  type Plan,
  type Project,
  someExpr,
} from "../../logical";
import { type Definitions, definitionsOf, hasSubquery, inlined, isPythonUdf, partsOf } from "../expressions";
import { operatorRule } from "../rule";
import { isFoldable } from "./constant-folding";

/** The input of a projection that changes nothing. Any other plan stays as it is. */
export function withoutNoopProject(plan: Plan): Plan {
  if (plan.kind !== "project") return plan;
  const { child, columns } = plan;
  if (!columns.every(isPassed)) return plan;
  const input = outputOf(child);
  const same =
    columns.length === input.length && columns.every(({ attribute }, index) => attribute.id === input[index]?.id);
  return same ? child : plan;
}

const isCheap = (expr: Expr): boolean =>
  expr.kind === "field" ? isCheap(expr.child) : expr.kind === "attribute" || isFoldable(expr);

/** Spark will not compute a costly or a random column twice to save a projection. */
function canInline(upper: readonly NamedExpression[], definitions: Definitions): boolean {
  const uses = partsOf(
    upper.map(({ expr }) => expr),
    (part) => part.kind === "attribute" && definitions.has(part.id),
  );
  const seen = new Set<Expr>();
  return uses.every((use) => {
    const expr = (use.kind === "attribute" && definitions.get(use.id)) || use;
    return isCheap(expr) || (seen.size < seen.add(expr).size && isDeterministic(expr));
  });
}

function merge(upper: Project, lower: Project | Aggregate): Plan | undefined {
  const definitions = definitionsOf(lower.columns);
  // Our analyzer's projection stands for the aggregate's own list, which in Spark may hold a function twice.
  const onlyNames =
    lower.kind === "aggregate" && !upper.inSparkPlan && upper.columns.every(({ expr }) => expr.kind === "attribute");
  if (definitions.size > 0 && !onlyNames && !canInline(upper.columns, definitions)) return undefined;
  if (lower.kind === "aggregate" && upper.columns.some(({ expr }) => hasSubquery(expr) || someExpr(expr, isPythonUdf)))
    return undefined;
  const columns: NamedExpression[] = [];
  for (const column of upper.columns) {
    const expr = inlined(column.expr, definitions);
    if (!expr) return undefined;
    columns.push(expr === column.expr ? column : { attribute: column.attribute, expr });
  }
  return { ...lower, columns };
}

/** The plan with its top projection merged into the operator beneath, where Spark would do that. */
export function collapsed(plan: Plan): Plan {
  if (plan.kind !== "project" || (plan.child.kind !== "project" && plan.child.kind !== "aggregate")) return plan;
  return merge(plan, plan.child) ?? plan;
}

/**
 * Merges a projection into the projection or aggregate beneath it. That matters for sizes, as each projection that stays
 * rounds the size down again.
 *
 *     Project [(b + 1) AS c]
 *     +- Project [(a * 2) AS b]    =>    Project [((a * 2) + 1) AS c]
 */
export const collapseProject = operatorRule({ name: "CollapseProject", on: ["project"], apply: collapsed });

/**
 * Our analyzer names an aggregate's columns in a projection of its own, which Spark's plan never has. This merges the two
 * before any other rule can come between them.
 *
 *     Project [k, n AS total]
 *     +- Aggregate [k], [k, count(1) AS n]    =>    Aggregate [k], [k, count(1) AS total]
 */
export const mergeProjectIntoAggregate = operatorRule({
  name: "MergeProjectIntoAggregate",
  on: ["project"],
  needs: ["aggregate"],
  apply: (project) => (project.child.kind === "aggregate" && !project.inSparkPlan ? collapsed(project) : project),
});

/**
 * Removes a projection that passes on all its input's columns, in their order.
 *
 *     Project [a, b]
 *     +- Relation t[a,b]    =>    Relation t[a,b]
 */
export const removeNoopOperators = operatorRule({
  name: "RemoveNoopOperators",
  on: ["project"],
  apply: withoutNoopProject,
});
