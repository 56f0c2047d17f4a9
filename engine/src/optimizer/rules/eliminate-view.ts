import { type Expr, type Plan, type Project, transformUpWithSubqueries } from "../../logical";
import { isKnown, type SparkProfile } from "../../spark";
import { mapColumns } from "../rewriting";

const castToItself = (child: Expr): Expr =>
  isKnown(child.type) ? { kind: "cast", child, type: child.type, implicit: true } : child;

/** The casts are gone after one round. Until then they hold back semi joins, and hide constants in the filters that pass. */
const overSqlView = (project: Project): Project => ({
  ...project,
  columns: mapColumns(project.columns, castToItself),
  inSparkPlan: true,
});

/** Spark leaves a projection over a view that SQL defined, and from version 4 over a CTE. Constants rise as far as that. */
export const keepViewProjections = (root: Plan, profile: SparkProfile): Plan =>
  transformUpWithSubqueries(root, (plan) => {
    if (plan.kind !== "alias" || plan.child.kind !== "project") return plan;
    if (plan.of === "sql-view") return { ...plan, child: overSqlView(plan.child) };
    return plan.of === "cte" && profile.behaviours.cteKeepsProjection
      ? { ...plan, child: { ...plan.child, inSparkPlan: true } }
      : plan;
  });
