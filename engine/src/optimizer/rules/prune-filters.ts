import { type Expr, type Filter, isCall, type Plan, splitAt } from "../../logical";
import { constraintsOn, factAbout } from "../constraints";
import { columnsRead, keyOf } from "../expressions";
import { emptyLike, filtered } from "../rewriting";
import { operatorRule } from "../rule";

function holdsIn(input: Plan, test: Expr): boolean {
  const [column, ...others] = columnsRead(test);
  if (!column || others.length > 0) return false;
  const { notNull, facts } = constraintsOn(input, column);
  if (isCall(test, "isnotnull") && test.args[0]?.kind === "attribute") return notNull;
  return facts.some((fact) => keyOf(factAbout(fact, column)) === keyOf(test));
}

const STOPS_FILTERS = new Set<Plan["kind"]>(["sample", "limit", "project"]);

/** A filter that cannot go further down loses the tests that its input has passed already. */
function withoutKnownTests(filter: Filter): Plan {
  const parts = splitAt("and", filter.condition);
  const open = parts.filter((part) => !holdsIn(filter.child, part));
  return open.length === parts.length ? filter : filtered(filter.child, open, filter.origin);
}

/**
 * Removes a filter that is always true, and the tests that the input has passed already. A filter that is always false
 * becomes an empty relation.
 *
 *     Filter false
 *     +- Relation t[a]    =>    LocalRelation <empty>, [a]
 */
export const pruneFilters = operatorRule({
  name: "PruneFilters",
  on: ["filter"],
  apply(filter) {
    const { child, condition } = filter;
    if (condition.kind === "literal") return condition.value === true ? child : emptyLike(filter);
    return STOPS_FILTERS.has(child.kind) ? withoutKnownTests(filter) : filter;
  },
});
