import { newAttribute, outputOf, type Plan, type Project, type Union } from "../../logical";
import { isCorrelated } from "../constraints";
import { allDeterministic, pairedUp, substitute } from "../expressions";
import { onlyChangesIds, withBranches } from "../rewriting";
import { operatorRule } from "../rule";
import { withChildren } from "../transform";
import { collapsed, withoutNoopProject } from "./collapse-project";

function intoBranches(plan: Project, union: Union): Plan {
  if (onlyChangesIds(plan)) return { ...union, columns: outputOf(plan) };
  if (!allDeterministic(plan.columns) || plan.columns.some(({ expr }) => isCorrelated(expr))) return plan;
  if (union.children.some(({ kind }) => kind === "union")) return plan;
  const branches = new Map<Plan, Plan>();
  for (const child of new Set(union.children)) {
    const names = pairedUp(union.columns, outputOf(child));
    const columns = plan.columns.map(({ attribute: { name, type }, expr }) => ({
      attribute: newAttribute(name, type),
      expr: substitute(expr, names),
    }));
    branches.set(child, withoutNoopProject(collapsed({ ...plan, child, columns })));
  }
  return { ...union, children: union.children.map((child) => branches.get(child) ?? child), columns: outputOf(plan) };
}

/**
 * Gives each branch of a union its own copy of the projection above.
 *
 *     Project [(a + 1) AS b]          Union
 *     +- Union                  =>    :- Project [(x + 1) AS b]
 *                                     +- Project [(y + 1) AS b]
 */
export const pushProjectionThroughUnion = operatorRule({
  name: "PushProjectionThroughUnion",
  on: ["project"],
  needs: ["union"],
  apply: (project) => (project.child.kind === "union" ? intoBranches(project, project.child) : project),
});

/** Past this many branches, nested unions stay nested. A frame that is repeatedly united with itself doubles them. */
const MAX_UNION_BRANCHES = 64;

/**
 * Flattens nested unions. Branches line up by position, so their own ids do not matter.
 *
 *     Union(Union(t, u), v)    =>    Union(t, u, v)
 */
export const combineUnions = operatorRule({
  name: "CombineUnions",
  on: ["union"],
  apply(union) {
    if (!union.children.some((child) => child.kind === "union")) return union;
    const children = union.children.flatMap((child) => (child.kind === "union" ? child.children : child));
    return children.length > MAX_UNION_BRANCHES ? union : { ...union, children };
  },
});

/** The operator beneath projections that keep every column in its place. */
function withoutRenames(plan: Plan): Plan {
  if (plan.kind !== "project") return plan;
  const input = outputOf(plan.child);
  const renames =
    plan.columns.length === input.length &&
    plan.columns.every(({ expr }, index) => expr.kind === "attribute" && expr.id === input[index]?.id);
  return renames ? withoutRenames(plan.child) : plan;
}

function identityOf(branch: Plan): Plan | string {
  const plan = withoutRenames(branch);
  return plan.kind === "scan" && plan.access === "catalog" ? plan.table : plan;
}

function withoutTwins(union: Union): Plan {
  const seen = new Set<Plan | string>();
  const children = union.children.filter((branch) => seen.size < seen.add(identityOf(branch)).size);
  return withBranches(union, children);
}

/**
 * Under a `DISTINCT`, a union reads each of its equal branches once.
 *
 *     Deduplicate [a]                 Deduplicate [a]
 *     +- Union(t, u, t)         =>    +- Union(t, u)
 */
export const removeNoopUnion = operatorRule({
  name: "RemoveNoopUnion",
  on: ["distinct"],
  needs: ["union"],
  apply: (plan) => (plan.child.kind === "union" ? withChildren(plan, [withoutTwins(plan.child)]) : plan),
});
