// A subquery can be built only once the query around it is known. So a front end hands over a function, and it is
// called just before the operator that holds it is emitted. The operator is then plain data, and can be interned.
import type { Attribute } from "../logical";
import type { Frame } from "./frame";
import type { BoundTerm, BuiltSubquery, Query, Term } from "./unresolved";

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

function holdsSubquery(term: Term): boolean {
  switch (term.kind) {
    case "literal":
    case "name":
    case "star":
    case "unknown-columns":
      return false;
    case "call":
    case "opaque":
      return term.args?.some(holdsSubquery) ?? false;
    case "cast":
    case "field":
    case "alias":
      return holdsSubquery(term.child);
    case "windowed":
      return [term.call, ...term.partitionBy, ...term.orderBy].some(holdsSubquery);
    case "lambda":
      return holdsSubquery(term.body);
    case "subquery":
      return true;
  }
}

function withSubqueriesBuilt(outer: Frame, term: Term): BoundTerm {
  const one = (operand: Term): BoundTerm => withSubqueriesBuilt(outer, operand);
  switch (term.kind) {
    case "literal":
    case "name":
    case "star":
    case "unknown-columns":
      return term;
    case "call":
      return { ...term, args: term.args.map(one) };
    case "opaque":
      return { ...term, args: term.args?.map(one) };
    case "cast":
    case "field":
    case "alias":
      return { ...term, child: one(term.child) };
    case "windowed":
      return { ...term, call: one(term.call), partitionBy: term.partitionBy.map(one), orderBy: term.orderBy.map(one) };
    case "lambda":
      return { ...term, body: one(term.body) };
    case "subquery":
      return { ...term, values: term.values.map(one), query: correlatedTo(outer, term.query) };
  }
}

export const bindTerm = (outer: Frame, term: Term): BoundTerm =>
  holdsSubquery(term) ? withSubqueriesBuilt(outer, term) : (term as BoundTerm);

export const bindTerms = (outer: Frame, terms: readonly Term[]): BoundTerm[] =>
  terms.map((term) => bindTerm(outer, term));

export const bindQuery = (outer: Frame, query: Query): Query<BoundTerm> => ({
  items: bindTerms(outer, query.items),
  groupBy: query.groupBy === "all" ? "all" : query.groupBy && bindTerms(outer, query.groupBy),
  groupingSets: query.groupingSets,
  having: query.having && bindTerm(outer, query.having),
  qualify: query.qualify && bindTerm(outer, query.qualify),
  orderBy: query.orderBy && bindTerms(outer, query.orderBy),
});
