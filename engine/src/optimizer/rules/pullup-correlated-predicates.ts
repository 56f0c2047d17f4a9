import { coerce, commonType } from "../../analyzer";
import {
  type Aggregate,
  type Attribute,
  allOf,
  type Expr,
  isCall,
  type Join,
  mapOperands,
  newAttribute,
  outputOf,
  type Plan,
  type Subquery,
} from "../../logical";
import type { Dialect } from "../../spark";
import { hasSubquery, pairedUp, substitute } from "../expressions";
import { maxRows } from "../max-rows";
import { defined, mapExpressions, projected, renamed } from "../rewriting";
import { decorrelate, withDomain } from "./decorrelate-inner-query";
import type { ReachedHint } from "./eliminate-resolved-hint";

/**
 * A subquery that is ready to become a join. Its `values` are those of `IN` and then the outer columns that it reads,
 * so rules that restate an expression restate those too. `parameters` stand for the outer columns in `condition`.
 */
export interface PulledUp extends Subquery {
  readonly parameters: readonly Attribute[];
  readonly condition: Expr | undefined;
  readonly hint: ReachedHint | undefined;
  /** The subquery as it was written, before its conditions were lifted. */
  readonly written: Plan;
  readonly atMostOneRow: boolean;
}

export const isPulledUp = (expr: Expr): expr is PulledUp => expr.kind === "subquery" && "parameters" in expr;

export interface SubqueryContext {
  readonly dialect: Dialect;
  readonly hints: ReadonlyMap<Subquery["origin"], ReachedHint> | undefined;
  optimize(plan: Plan): Plan;
}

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

function pullUp(written: Subquery, context: SubqueryContext): Subquery {
  const { form, correlated, origin } = written;
  const typed = form === "in" ? withCommonTypes(written, context.dialect) : written;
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
    hint: context.hints?.get(origin),
    written: written.plan,
    atMostOneRow: topAggregate(written.plan) !== undefined || maxRows(written.plan) <= 1,
  };
  return result;
}

/** With `OptimizeSubqueries`: lifts each subquery's correlated conditions out of it, and optimizes it by itself. */
export function pullupCorrelatedPredicates(plan: Plan, context: SubqueryContext): Plan {
  const visit = (expr: Expr): Expr => {
    const visited = mapOperands(expr, visit);
    return visited.kind === "subquery" ? pullUp(visited, context) : visited;
  };
  return mapExpressions(plan, (expr) => (expr.kind !== "attribute" && hasSubquery(expr) ? visit(expr) : expr));
}

/** The join of `left` to the subquery. `first` are conditions that come before the correlated ones. */
export function joinSubquery(left: Plan, subquery: PulledUp, type: Join["type"], first: readonly Expr[] = []): Join {
  const { parameters, values, plan, condition, hint, origin } = subquery;
  const outer = values.slice(values.length - parameters.length);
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
