import { newAttribute, outputOf, type Plan } from "../../logical";
import { isCorrelated } from "../constraints";
import { allDeterministic, pairedUp, substitute } from "../expressions";
import { onlyChangesIds } from "../rewriting";
import { collapseProject, removeNoopProject } from "./collapse-project";

/** Past this many branches, nested unions stay nested. A frame that is repeatedly united with itself doubles them. */
const MAX_UNION_BRANCHES = 64;

export function pushProjectionThroughUnion(plan: Plan): Plan {
  if (plan.kind !== "project" || plan.child.kind !== "union") return plan;
  const union = plan.child;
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
    branches.set(child, removeNoopProject(collapseProject({ ...plan, child, columns })));
  }
  return { ...union, children: union.children.map((child) => branches.get(child) ?? child), columns: outputOf(plan) };
}

/** `CombineUnions`. Branches line up by position, so their own ids do not matter. */
export function combineUnions(plan: Plan): Plan {
  if (plan.kind !== "union" || !plan.children.some((child) => child.kind === "union")) return plan;
  const children = plan.children.flatMap((child) => (child.kind === "union" ? child.children : child));
  return children.length > MAX_UNION_BRANCHES ? plan : { ...plan, children };
}
