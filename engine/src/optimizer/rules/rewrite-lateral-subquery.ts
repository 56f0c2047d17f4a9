import { phrase } from "../../base";
import { allOf, childrenOf, expressionsOf, type Join, operatorsOf, outputOf, type Plan, splitAt } from "../../logical";
import { columnsRead, outputIds } from "../expressions";
import { isInnerLike } from "../join-types";
import { extended, filtered, projected } from "../rewriting";
import { type JoinNotes, operatorRule } from "../rule";
import { decorrelate, withDomain } from "./decorrelate-inner-query";

/** `OptimizeOneRowRelationSubquery`: a subquery with no table only adds columns to each row of `left`. */
function grafted(subquery: Plan, left: Plan): Plan | undefined {
  if (subquery.kind === "one-row") return left;
  if (subquery.kind !== "project" && subquery.kind !== "generate") return undefined;
  const child = grafted(subquery.child, left);
  if (!child || subquery.kind === "generate") return child && { ...subquery, child };
  return extended(
    child,
    subquery.columns.filter(({ attribute }) => !outputIds(child).has(attribute.id)),
  );
}

function outerColumns({ left, right }: Join) {
  const read = operatorsOf(right).flatMap((operator) => {
    const inputs = childrenOf(operator).map(outputIds);
    return expressionsOf(operator)
      .flatMap(columnsRead)
      .filter(({ id }) => !inputs.some((ids) => ids.has(id)));
  });
  const ids = new Set(read.map(({ id }) => id));
  return outputOf(left).filter(({ id }) => ids.has(id));
}

function asOrdinaryJoin(plan: Join, notes: JoinNotes): Plan {
  const own = splitAt("and", plan.condition);
  const perRow = isInnerLike(plan.type) ? grafted(plan.right, plan.left) : undefined;
  if (perRow) {
    notes.removed(plan, phrase`The subquery reads no table, so Spark runs it without a join`);
    return projected(filtered(perRow, own), outputOf(plan));
  }
  const outer = outerColumns(plan);
  if (outer.length === 0) return plan;
  const { plan: right, conditions } = decorrelate(plan.right, outer, plan.origin);
  return projected(
    { ...plan, right: withDomain(right, plan.left, outer), condition: allOf([...conditions, ...own]) },
    outputOf(plan),
  );
}

/**
 * Makes a lateral join an ordinary one, on the conditions that tie its subquery to the left side.
 *
 *     LateralJoin Inner                 Join Inner, (c = a)
 *     :- Relation t[a]            =>    :- Relation t[a]
 *     +- Filter (c = a)                 +- Relation u[c]
 *        +- Relation u[c]
 */
export const rewriteLateralSubquery = operatorRule({
  name: "RewriteLateralSubquery",
  on: ["join"],
  needs: ["lateral-join"],
  apply: (join, { notes }) => (join.written?.form === "lateral" ? asOrdinaryJoin(join, notes) : join),
});
