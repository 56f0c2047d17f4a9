import { coerce, commonType } from "../../analyzer";
import {
  type Aggregate,
  allOf,
  type Expr,
  isCall,
  type Join,
  mapOperands,
  newAttribute,
  outputOf,
  type Plan,
  type PulledUp,
  type Subquery,
  splitValues,
  WITH_EXPRESSIONS,
} from "../../logical";
import type { Dialect } from "../../spark";
import { pairedUp, substitute } from "../expressions";
import { maxRows } from "../max-rows";
import { defined, mapExpressions, projected, renamed } from "../rewriting";
import { type OptimizerContext, operatorRule } from "../rule";
import { decorrelate, withDomain } from "./decorrelate-inner-query";

/** The analyzer casts both sides of `IN` to one type, the subquery's in a projection. */
function withCommonTypes(subquery: Subquery, dialect: Dialect): Subquery {
  const [first] = subquery.values;
  const output = outputOf(subquery.plan);
  const values =
    first && subquery.values.length === 1 && output.length > 1 && isCall(first, "struct")
      ? first.args
      : subquery.values;
  const types = values.map((value, index) => commonType([value.type, output[index]?.type ?? value.type], dialect));
  const columns = output.map((column, index) => defined(column.name, coerce(column, types[index] ?? column.type)));
  return {
    ...subquery,
    values: values.map((value, index) => coerce(value, types[index] ?? value.type)),
    plan: { kind: "project", child: subquery.plan, columns, origin: subquery.origin },
  };
}

/** The aggregate that gives a scalar subquery its value. */
export function topAggregate(plan: Plan): Aggregate | undefined {
  if (plan.kind === "project" || plan.kind === "filter") return topAggregate(plan.child);
  return plan.kind === "aggregate" ? plan : undefined;
}

function pullUp(written: Subquery, context: OptimizerContext): Subquery {
  const { form, correlated, origin } = written;
  const typed = form === "in" ? withCommonTypes(written, context.planning.settings.dialect) : written;
  const selected = form === "exists" ? projected(typed.plan, []) : typed.plan;
  if (form !== "in" && correlated.length === 0) return { ...written, plan: context.optimize(selected) };
  const { plan: lifted, conditions } = decorrelate(selected, correlated, origin);
  // The same plan may stand outside the subquery too.
  const { plan, names } = renamed(lifted);
  const parameters = correlated.map(({ name, type }) => newAttribute(name, type));
  const restate = new Map([...names, ...pairedUp(correlated, parameters)]);
  const result: PulledUp = {
    ...typed,
    plan: context.optimize(plan),
    values: [...typed.values, ...correlated],
    correlated: [],
    parameters,
    condition: allOf(conditions.map((condition) => substitute(condition, restate))),
    hint: context.subqueryHints.get(origin),
    written: written.plan,
    atMostOneRow: topAggregate(written.plan) !== undefined || maxRows(written.plan) <= 1,
  };
  return result;
}

/**
 * Lifts each subquery's correlated conditions out of it, so that it can become a join. As Spark's `OptimizeSubqueries`
 * does, it then optimizes the subquery by itself.
 *
 *     Filter exists [a]                 Filter exists [a && (c = a)]
 *     :  +- Filter (c = a)        =>    :  +- Relation u[c]
 *     :     +- Relation u[c]            +- Relation t[a]
 *     +- Relation t[a]
 */
export const pullupCorrelatedPredicates = operatorRule({
  name: "PullupCorrelatedPredicates",
  on: WITH_EXPRESSIONS,
  needs: ["subquery"],
  apply(plan, context) {
    const visit = (expr: Expr): Expr => {
      const visited = mapOperands(expr, visit);
      return visited.kind === "subquery" ? pullUp(visited, context) : visited;
    };
    return mapExpressions(plan, visit);
  },
});

/** The join of `left` to the subquery. `first` are conditions that come before the correlated ones. */
export function joinSubquery(left: Plan, subquery: PulledUp, type: Join["type"], first: readonly Expr[] = []): Join {
  const { parameters, plan, condition, hint, origin } = subquery;
  const { outer } = splitValues(subquery);
  const lifted = condition ? [substitute(condition, pairedUp(parameters, outer))] : [];
  const right = parameters.length === 0 ? plan : withDomain(plan, left, outer);
  return {
    kind: "join",
    type,
    left,
    right,
    condition: allOf([...first, ...lifted]),
    hints: hint && { right: hint },
    origin,
  };
}
