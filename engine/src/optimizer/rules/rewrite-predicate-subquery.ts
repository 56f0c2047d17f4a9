import { code, phrase } from "../../base";
import {
  type Expr,
  expressionsOf,
  type Filter,
  isCall,
  isPulledUp,
  type Join,
  mapChildren,
  newAttribute,
  outputOf,
  type Plan,
  type PulledUp,
  predicate,
  splitAt,
  splitValues,
  WITH_EXPRESSIONS,
} from "../../logical";
import { BOOLEAN } from "../../spark";
import { keyPair } from "../equi-keys";
import { keyOf, outputIds, partition, partsOf, readsOnly, replaceParts } from "../expressions";
import { filtered, mapExpressions, projected } from "../rewriting";
import { type JoinNotes, operatorRule } from "../rule";
import { joinSubquery } from "./pullup-correlated-predicates";

const isPredicateSubquery = (expr: Expr): expr is PulledUp => isPulledUp(expr) && expr.form !== "scalar";

function negatedSubquery(expr: Expr): PulledUp | undefined {
  const [operand] = isCall(expr, "not") ? expr.args : [];
  return operand && isPredicateSubquery(operand) ? operand : undefined;
}

function joinFor(left: Plan, subquery: PulledUp, negated: boolean, type: Join["type"], notes: JoinNotes): Join {
  const { plan, form, origin } = subquery;
  const output = outputOf(plan);
  const equalities = splitValues(subquery).tested.map((value, index) => predicate("=", value, output[index] ?? value));
  const tests = negated
    ? equalities.map((equality) => predicate("or", equality, predicate("isnull", equality)))
    : equalities;
  const name = code(`${negated ? "NOT " : ""}${form.toUpperCase()}`);
  notes.note(
    origin,
    type === "existence"
      ? phrase`This ${name} is not a plain filter, so Spark runs it as a join that marks each row`
      : phrase`Spark runs ${name} as a ${type.replace("_", " ")} join`,
  );
  return joinSubquery(left, subquery, type, tests);
}

/** Each subquery in the operator's expressions becomes a column, which an existence join on an input fills. */
function withExistenceJoins(plan: Plan, notes: JoinNotes): Plan {
  const marks = new Map<Expr, Expr>();
  const found = partsOf(
    expressionsOf(plan),
    (part) => isPredicateSubquery(part) || negatedSubquery(part)?.form === "in",
  );
  if (found.length === 0) return plan;
  const joined = mapChildren(plan, (input) =>
    found.reduce((left: Plan, part) => {
      if (marks.has(part) || !readsOnly(part, outputIds(input))) return left;
      const subquery = negatedSubquery(part) ?? (part as PulledUp);
      const exists = newAttribute("exists", BOOLEAN);
      marks.set(part, subquery === part ? exists : predicate("not", exists));
      return {
        ...joinFor(left, subquery, subquery !== part, "existence", notes),
        exists,
      };
    }, input),
  );
  const rewritten = mapExpressions(joined, (expr) => replaceParts(expr, (part) => marks.get(part)));
  return plan.kind === "project" || plan.kind === "aggregate" ? rewritten : projected(rewritten, outputOf(plan));
}

function withFilteringJoins(plan: Filter, notes: JoinNotes): Plan {
  const [nested, plain] = partition(
    splitAt("and", plan.condition),
    (part) => partsOf([part], isPredicateSubquery).length > 0,
  );
  if (nested.length === 0) return plan;
  return nested.reduce(
    (left, part) => {
      if (isPredicateSubquery(part)) return joinFor(left, part, false, "left_semi", notes);
      const negated = negatedSubquery(part);
      return negated
        ? joinFor(left, negated, true, "left_anti", notes)
        : withExistenceJoins(filtered(left, [part], plan.origin), notes);
    },
    filtered(plan.child, plain, plan.origin),
  );
}

/**
 * Makes `IN` and `EXISTS` semi joins, and their negations anti joins. Anywhere but at the top of a filter they become
 * existence joins. This comes late, so Spark infers no filters for these joins and does not move them.
 *
 *     Filter a IN (list)            Join LeftSemi, (a = c)
 *     :  +- Relation u[c]     =>    :- Relation t[a]
 *     +- Relation t[a]              +- Relation u[c]
 */
export const rewritePredicateSubquery = operatorRule({
  name: "RewritePredicateSubquery",
  on: WITH_EXPRESSIONS,
  needs: ["subquery"],
  apply: (plan, { notes }) =>
    plan.kind === "filter" ? withFilteringJoins(plan, notes) : withExistenceJoins(plan, notes),
});

/**
 * Marks the anti join of a `NOT IN` on one column, which Spark can run as a broadcast hash join although it has no key.
 *
 *     Join LeftAnti, ((a = c) OR isnull((a = c)))    =>    the same, nullAware
 */
export const extractNullAwareAntiJoin = operatorRule({
  name: "ExtractSingleColumnNullAwareAntiJoin",
  on: ["join"],
  needs: ["left-existence-join", "or"],
  apply(join, { planning }) {
    if (join.type !== "left_anti" || !planning.settings.get("spark.sql.optimizeNullAwareAntiJoin")) return join;
    const [equality, isNull, ...others] = splitAt("or", join.condition);
    if (!equality || !isNull || others.length > 0 || !isCall(equality, "=") || !keyPair(equality, join)) return join;
    return keyOf(isNull) === keyOf(predicate("isnull", equality)) ? { ...join, variant: "null-aware" } : join;
  },
});
