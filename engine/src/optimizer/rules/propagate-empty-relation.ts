import { phrase } from "../../base";
import { type Join, literal, outputOf, type Plan, passed, type Side, WITH_EXPRESSIONS } from "../../logical";
import { isLiteral } from "../expressions";
import { isInnerLike } from "../join-types";
import { emptyLike, withBranches } from "../rewriting";
import { operatorRule } from "../rule";

const isEmpty = (plan: Plan): boolean => plan.kind === "local" && plan.source === "values" && plan.rowCount === 0;

function padded(join: Join, kept: Side): Plan {
  const present = new Set(outputOf(join[kept]));
  const columns = outputOf(join).map((attribute) =>
    present.has(attribute) ? passed(attribute) : { attribute, expr: literal(null, attribute.type) },
  );
  return { kind: "project", child: join[kept], columns, origin: join.origin };
}

function withoutJoin(join: Join): Plan | undefined {
  const { type } = join;
  const [left, right] = [isEmpty(join.left), isEmpty(join.right)];
  if (
    !left &&
    !right &&
    (type === "full_outer" || !(isLiteral(join.condition, false) || isLiteral(join.condition, null)))
  )
    return undefined;
  if (type === "existence") return undefined;
  if (isInnerLike(type) || type === "left_semi") return emptyLike(join);
  const kept = type === "right_outer" || (type === "full_outer" && left) ? "right" : "left";
  if (isEmpty(join[kept])) return emptyLike(join);
  return type === "left_anti" ? join.left : padded(join, kept);
}

/**
 * Carries an empty input upward, and removes the joins that it decides. Spark runs this before and after the operator
 * optimization, whose rules therefore draw nothing from a join that it removes late.
 *
 *     Join LeftOuter, (a = c)                   Project [a, null AS c]
 *     :- Relation t[a]                    =>    +- Relation t[a]
 *     +- LocalRelation <empty>, [c]
 */
export const propagateEmptyRelation = operatorRule({
  name: "PropagateEmptyRelation",
  on: [...WITH_EXPRESSIONS, "union", "distinct", "limit", "sample"],
  needs: ["maybe-empty"],
  apply(plan, { notes }) {
    if (plan.kind === "union")
      return withBranches(
        plan,
        plan.children.filter((child) => !isEmpty(child)),
      );
    if (plan.kind === "join") {
      const result = withoutJoin(plan);
      if (result) notes.removed(plan, phrase`Spark removes this join: it can tell that no rows match`);
      return result ?? plan;
    }
    if (plan.kind === "aggregate" && plan.groupBy.length === 0) return plan;
    return isEmpty(plan.child) ? emptyLike(plan) : plan;
  },
});
