import { code, phrase } from "../../base";
import {
  type Expr,
  expressionsOf,
  isCall,
  type Join,
  mapChildren,
  newAttribute,
  outputOf,
  type Plan,
  predicate,
  splitAt,
} from "../../logical";
import { BOOLEAN } from "../../spark";
import { keyPair } from "../equi-keys";
import { keyOf, outputIds, partition, partsOf, readsOnly, replaceParts } from "../expressions";
import type { JoinNotes } from "../join-notes";
import { filtered, mapExpressions, projected } from "../rewriting";
import { isPulledUp, joinSubquery, type PulledUp } from "./pullup-correlated-predicates";

const isPredicateSubquery = (expr: Expr): expr is PulledUp => isPulledUp(expr) && expr.form !== "scalar";

function negatedSubquery(expr: Expr): PulledUp | undefined {
  const [operand] = isCall(expr, "not") ? expr.args : [];
  return operand && isPredicateSubquery(operand) ? operand : undefined;
}

function joinFor(left: Plan, subquery: PulledUp, negated: boolean, type: Join["type"], notes: JoinNotes): Join {
  const { values, parameters, plan, form, origin } = subquery;
  const output = outputOf(plan);
  const equalities = values
    .slice(0, values.length - parameters.length)
    .map((value, index) => predicate("=", value, output[index] ?? value));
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
  return { ...joinSubquery(left, subquery, type, tests), ofFilter: subquery };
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
        ofFilter: plan.kind === "filter" ? plan.condition : undefined,
      };
    }, input),
  );
  const rewritten = mapExpressions(joined, (expr) => replaceParts(expr, (part) => marks.get(part)));
  return plan.kind === "project" || plan.kind === "aggregate" ? rewritten : projected(rewritten, outputOf(plan));
}

/** `IN` and `EXISTS` become joins last of all, so Spark infers no filters for them and does not move them. */
export function rewritePredicateSubquery(plan: Plan, notes: JoinNotes): Plan {
  if (plan.kind !== "filter") return withExistenceJoins(plan, notes);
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

/** `ExtractSingleColumnNullAwareAntiJoin`: an anti join on `a = b OR isnull(a = b)` and nothing else. */
export function markNullAware(plan: Plan): Plan {
  if (plan.kind !== "join" || plan.type !== "left_anti") return plan;
  const [equality, isNull, ...others] = splitAt("or", plan.condition);
  if (!equality || !isNull || others.length > 0 || !isCall(equality, "=") || !keyPair(equality, plan)) return plan;
  return keyOf(isNull) === keyOf(predicate("isnull", equality)) ? { ...plan, variant: "null-aware" } : plan;
}
