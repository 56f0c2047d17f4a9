import { outputOf, type Plan, type Union } from "../../logical";
import { withBranches } from "../rewriting";
import { withChildren } from "../transform";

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

/** Under a `DISTINCT`, a union reads each of its equal branches once. */
export const removeNoopUnion = (plan: Plan): Plan =>
  plan.kind === "distinct" && plan.child.kind === "union" ? withChildren(plan, [withoutTwins(plan.child)]) : plan;
