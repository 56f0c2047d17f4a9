// A subquery can be built only once the query around it is known. So a front end hands over a function, and it is
// called just before the operator that holds it is emitted. The operator is then plain data, and can be interned.
import type { Attribute } from "../logical";
import type { Frame } from "./frame";
import type { BoundExpr, BuiltSubquery, Query, UnresolvedExpr } from "./unresolved";

/** Builds a frame that may read the columns of `outer`. Returns it with the columns that it did read. */
export function correlatedTo(outer: Frame, build: () => Frame): BuiltSubquery {
  const { session } = outer;
  const enclosing = session.outerScopes;
  const scope = { frame: outer };
  session.outerScopes = [scope, ...enclosing];
  try {
    return { frame: build(), correlated: [...(session.demands.of<Attribute>(scope)?.values() ?? [])] };
  } finally {
    session.outerScopes = enclosing;
  }
}

function holdsSubquery(expr: UnresolvedExpr): boolean {
  switch (expr.kind) {
    case "literal":
    case "name":
    case "star":
    case "unknown-columns":
      return false;
    case "call":
    case "opaque":
      return expr.args?.some(holdsSubquery) ?? false;
    case "cast":
    case "field":
    case "alias":
      return holdsSubquery(expr.child);
    case "windowed":
      return [expr.call, ...expr.partitionBy, ...expr.orderBy].some(holdsSubquery);
    case "lambda":
      return holdsSubquery(expr.body);
    case "subquery":
      return true;
  }
}

function withSubqueriesBuilt(outer: Frame, expr: UnresolvedExpr): BoundExpr {
  const one = (operand: UnresolvedExpr): BoundExpr => withSubqueriesBuilt(outer, operand);
  switch (expr.kind) {
    case "literal":
    case "name":
    case "star":
    case "unknown-columns":
      return expr;
    case "call":
      return { ...expr, args: expr.args.map(one) };
    case "opaque":
      return { ...expr, args: expr.args?.map(one) };
    case "cast":
    case "field":
    case "alias":
      return { ...expr, child: one(expr.child) };
    case "windowed":
      return { ...expr, call: one(expr.call), partitionBy: expr.partitionBy.map(one), orderBy: expr.orderBy.map(one) };
    case "lambda":
      return { ...expr, body: one(expr.body) };
    case "subquery":
      return { ...expr, values: expr.values.map(one), query: correlatedTo(outer, expr.query) };
  }
}

export const bindExpr = (outer: Frame, expr: UnresolvedExpr): BoundExpr =>
  holdsSubquery(expr) ? withSubqueriesBuilt(outer, expr) : (expr as BoundExpr);

export const bindExprs = (outer: Frame, exprs: readonly UnresolvedExpr[]): BoundExpr[] =>
  exprs.map((expr) => bindExpr(outer, expr));

export const bindQuery = (outer: Frame, query: Query): Query<BoundExpr> => ({
  items: bindExprs(outer, query.items),
  groupBy: query.groupBy === "all" ? "all" : query.groupBy && bindExprs(outer, query.groupBy),
  groupingSets: query.groupingSets,
  having: query.having && bindExpr(outer, query.having),
  qualify: query.qualify && bindExpr(outer, query.qualify),
  orderBy: query.orderBy && bindExprs(outer, query.orderBy),
});
