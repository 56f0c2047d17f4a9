import { phrase } from "../../base";
import {
  type Aggregate,
  type Expr,
  expressionsOf,
  type Filter,
  isAggregateCall,
  isCall,
  isPulledUp,
  isUnary,
  type Join,
  literal,
  outputOf,
  type Plan,
  type Project,
  type PulledUp,
  predicate,
} from "../../logical";
import { definitionsOf, isLiteral, keyOf, partsOf, replaceParts, substitute } from "../expressions";
import { neverNullColumns } from "../nullability";
import { defined, extended, mapExpressions, projected, renamed } from "../rewriting";
import { type JoinNotes, type OptimizerContext, operatorRule } from "../rule";
import { withChildren } from "../transform";
import { simplify } from "./constant-folding";
import { joinSubquery, topAggregate } from "./pullup-correlated-predicates";

const isCorrelatedScalar = (expr: Expr): expr is PulledUp => isPulledUp(expr) && expr.form === "scalar";

/** What the subquery gives where no row matches: NULL, unless it counts. */
function valueForNoRows({ written, type }: PulledUp): Expr {
  const aggregate = topAggregate(written);
  let value: Expr | undefined = outputOf(written)[0];
  if (!value || !aggregate || aggregate.groupBy.length > 0) return literal(null, type);
  for (let plan = written; isUnary(plan) && plan !== aggregate.child; plan = plan.child) {
    if (plan.kind === "project" || plan.kind === "aggregate") value = substitute(value, definitionsOf(plan.columns));
  }
  const overNothing = (part: Expr): Expr | undefined =>
    isAggregateCall(part) ? literal(isCall(part, "count") ? 0n : null, part.type) : undefined;
  return simplify(replaceParts(value, overNothing));
}

function joined(left: Plan, written: PulledUp, notes: JoinNotes): { plan: Join; value: Expr } {
  // A condition that was copied brings the same subquery twice, and each copy needs columns of its own.
  const { plan, names } = renamed(written.plan);
  const subquery = { ...written, plan, condition: written.condition && substitute(written.condition, names) };
  const result = outputOf(plan)[0] ?? literal(null);
  const fallback = valueForNoRows(written);
  const matched = defined("matched", literal(true));
  const counts = !isLiteral(fallback, null);
  // Spark takes a count to be never NULL even above the outer join, and the `coalesce` shows as much.
  const isCount = neverNullColumns(written.written).has(outputOf(written.written)[0]?.id ?? 0);
  const found: Expr = isCount
    ? { kind: "call", name: "coalesce", args: [result, fallback], type: result.type }
    : result;
  const join = joinSubquery(left, counts ? { ...subquery, plan: extended(plan, [matched]) } : subquery, "left_outer");
  notes.note(join.origin, phrase`Spark runs this subquery as a left outer join on its correlated columns`);
  return {
    plan: written.atMostOneRow ? join : { ...join, variant: "single" },
    value: counts
      ? {
          kind: "call",
          name: "case",
          args: [predicate("isnull", matched.attribute), fallback, found],
          type: result.type,
        }
      : result,
  };
}

function withJoins(plan: Filter | Project | Aggregate, { notes }: OptimizerContext): Plan {
  const values = new Map<string, Expr>();
  let child = plan.child;
  for (const subquery of partsOf(expressionsOf(plan), isCorrelatedScalar)) {
    if (values.has(keyOf(subquery))) continue;
    const { plan: join, value } = joined(child, subquery, notes);
    const column = defined("subquery", value);
    values.set(keyOf(subquery), column.attribute);
    child = { ...extended(child, [column]), child: join };
  }
  if (values.size === 0) return plan;
  const rewritten = mapExpressions(withChildren(plan, [child]), (expr) =>
    replaceParts(expr, (part) => (part.kind === "subquery" ? values.get(keyOf(part)) : undefined)),
  );
  return plan.kind === "filter" ? projected(rewritten, outputOf(plan)) : rewritten;
}

/**
 * Makes a correlated scalar subquery a left outer join on its correlated columns. A row without a match must still get
 * what the subquery gives for no rows, which for a count is 0.
 *
 *     Project [scalar-subquery [a && (c = a)] AS m]          Project [top AS m]
 *     :  +- Aggregate [c], [max(d) AS top, c]          =>    +- Join LeftOuter, (c = a)
 *     +- Relation t[a]                                          :- Relation t[a]
 *                                                               +- Aggregate [c], [max(d) AS top, c]
 */
export const rewriteCorrelatedScalarSubquery = operatorRule({
  name: "RewriteCorrelatedScalarSubquery",
  on: ["filter", "project", "aggregate"],
  needs: ["subquery"],
  apply: withJoins,
});
