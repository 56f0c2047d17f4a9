import { type Attribute, type Expr, isCall, type Join, type Plan, predicate, type Side, splitAt } from "../../logical";
import {
  assuming,
  type Constraints,
  constraintsOn,
  factAbout,
  inferredNotNull,
  knownAs,
  partnersOf,
} from "../constraints";
import { columnsRead, keyOf, outputIds, readsOnly, substitute } from "../expressions";
import { needsMatch } from "../join-types";
import { filtered, updated } from "../rewriting";
import { inferSubqueryFilters } from "./infer-subquery-filters";

import { fitsInJoin } from "./reorder-join";

/** What a column of the joined rows is known to satisfy, but the input's own column not yet. */
function newConditions(input: Plan, column: Attribute, joined: Constraints): Expr[] {
  const own = constraintsOn(input, column);
  const conditions = joined.notNull && !own.notNull ? [inferredNotNull(column)] : [];
  for (const fact of joined.facts) {
    if (own.facts.some((other) => keyOf(other) === keyOf(fact))) continue;
    for (const member of own.members) conditions.push(factAbout(fact, member));
  }
  // Two columns of this side that each equal one of the other side are equal. The earlier one states it.
  const ids = outputIds(input);
  const apart = joined.members.slice(own.members.length).find(({ id }) => ids.has(id) && id > column.id);
  if (apart) conditions.push(predicate("=", column, apart));
  return conditions;
}

/** A part of the condition that reads one column of the other side, restated in an equal column of this one. */
function restated(
  part: Expr,
  own: ReadonlySet<number>,
  equalsOf: (column: Attribute) => readonly Expr[],
): Expr | undefined {
  if (isCall(part, "=") && part.args.every(({ kind }) => kind === "attribute")) return undefined;
  const read = columnsRead(part);
  const foreign = read.filter(({ id }) => !own.has(id));
  const column = foreign.length === 1 && read.length > 1 ? foreign[0] : undefined;
  const isOwnOperand = (expr: Expr): boolean =>
    isCall(part, "=") && part.args.some((arg) => keyOf(arg) === keyOf(expr));
  const equal =
    column &&
    equalsOf(column).find((other) => readsOnly(other, own) && (other.kind === "attribute" || !isOwnOperand(other)));
  return equal && fitsInJoin(part) ? substitute(part, new Map([[column.id, equal]])) : undefined;
}

function inferForSide(join: Join, condition: Expr, side: Side): Plan {
  const input = join[side];
  if (!needsMatch(join.type, side)) return input;
  const [own, left] = [outputIds(input), outputIds(join.left)];
  const before = (column: Attribute): Constraints =>
    constraintsOn(left.has(column.id) ? join.left : join.right, column);
  const joined = (column: Attribute): Constraints => assuming(column, condition, before);
  const conditions: Expr[] = [];
  for (const column of columnsRead(condition))
    if (own.has(column.id)) conditions.push(...newConditions(input, column, joined(column)));
  for (const part of splitAt("and", condition)) {
    const other = restated(part, own, (column) => [...joined(column).members, ...partnersOf(condition, column)]);
    if (other) conditions.push(other);
  }
  return filtered(input, conditions, join.origin);
}

/** `InferFiltersFromGenerate`: a NULL array gives no rows. */
export function inferFiltersFromGenerate(generate: Plan): Plan {
  if (generate.kind !== "generate") return generate;
  const [input, ...others] = generate.generator.args;
  if (generate.outer || input?.kind !== "attribute" || others.length > 0) return generate;
  return { ...generate, child: filtered(generate.child, [inferredNotNull(input)], generate.origin) };
}

/** Drops NULL keys before a join, and copies what is known of a key to the other side, unless that side is preserved. */
export function inferFiltersFromConstraints(plan: Plan): Plan {
  if (plan.kind === "generate") return inferFiltersFromGenerate(plan);
  if (plan.kind === "filter") return inferSubqueryFilters(plan);
  if (plan.kind !== "join" || !plan.condition || plan.type === "existence" || plan.variant) return plan;
  const inferred = updated(plan, {
    left: inferForSide(plan, plan.condition, "left"),
    right: inferForSide(plan, plan.condition, "right"),
  });
  // Spark works from the top down, so the joins above never learn what a semi join's right side told its left.
  return plan.type === "left_semi" ? knownAs(plan, inferred) : inferred;
}
