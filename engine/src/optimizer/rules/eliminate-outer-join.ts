import { code, lineOf, type Origin, type Phrase, phrase } from "../../base";
import {
  type Aggregate,
  type Distinct,
  type Expr,
  expressionsOf,
  exprText,
  isAggregateCall,
  isCall,
  isDeterministic,
  type Join,
  literal,
  otherSide,
  type Plan,
  type Project,
  type Side,
} from "../../logical";
import { provesNotNull } from "../constraints";
import { isUniqueOn } from "../distinct-keys";
import { equiKeys } from "../equi-keys";
import {
  allDeterministic,
  columnsRead,
  isLiteral,
  outputIds,
  partsOf,
  readsColumns,
  readsOnly,
  replaceParts,
  substitute,
} from "../expressions";
import { pads } from "../join-types";
import { type JoinNotes, operatorRule } from "../rule";
import { isFoldable, simplify } from "./constant-folding";

/** Whether no row passes in which all of that input's columns are NULL. */
function rejectsPadding(condition: Expr, input: Plan): boolean {
  const ids = outputIds(input);
  if (!isDeterministic(condition)) return false;
  if (provesNotNull(condition, ({ id }) => ids.has(id))) return true;
  if (!readsColumns(condition) || !readsOnly(condition, ids)) return false;
  const value = simplify(
    substitute(condition, new Map(columnsRead(condition).map(({ id, type }) => [id, literal(null, type)]))),
  );
  return isLiteral(value, null) || isLiteral(value, false);
}

/** Constants are shown folded, as in the other messages, which quote the optimized plan. */
const conditionText = (condition: Expr): string =>
  exprText(replaceParts(condition, (part) => (isFoldable(part) ? simplify(part) : undefined)));

/** A filter above that drops the padded rows makes an outer join inner, or a full one one-sided. */
export function narrowOuterJoin(join: Join, conditions: readonly Expr[], filter: Origin, notes: JoinNotes): Join {
  if (!join.type.endsWith("outer") || join.variant || join.written?.typeUnknown) return join;
  const rejecting = (side: Side): Expr | undefined =>
    pads(join.type, side) ? conditions.find((condition) => rejectsPadding(condition, join[side])) : undefined;
  const [left, right] = [rejecting("left"), rejecting("right")];
  const cause = left ?? right;
  if (!cause) return join;
  const type = join.type !== "full_outer" || (left && right) ? "inner" : left ? "left_outer" : "right_outer";
  const step =
    isCall(cause, "isnotnull") && cause.inferred
      ? phrase`a later step on ${lineOf(filter)}`
      : phrase`${code(conditionText(cause))} on ${lineOf(filter)}`;
  notes.note(
    join.origin,
    phrase`Spark makes it ${type === "inner" ? "an inner" : `a ${type.replace("_", " ")}`} join: ${step} drops the rows that it would pad with NULLs`,
  );
  return { ...join, type };
}

const DUPLICATE_AGNOSTIC = new Set(["min", "max", "bit_and", "bit_or", "collect_set", "first", "last"]);

/** Whether repeating a row of its input leaves its result as it is. */
export function ignoresDuplicates(plan: Plan): boolean {
  if (plan.kind !== "aggregate") return plan.kind === "distinct";
  const calls = partsOf(expressionsOf(plan), isAggregateCall);
  return calls.every((call) => call.kind === "call" && (call.distinct || DUPLICATE_AGNOSTIC.has(call.name)));
}

/** The one-sided outer join beneath `reader`, if that reads nothing but its preserved side. */
function unreadJoin(reader: Plan): { join: Join; kept: Side } | undefined {
  if ((reader.kind !== "project" && reader.kind !== "aggregate") || reader.child.kind !== "join") return undefined;
  const join = reader.child;
  if ((join.type !== "left_outer" && join.type !== "right_outer") || join.variant || join.written?.typeUnknown)
    return undefined;
  const kept = join.type === "left_outer" ? "left" : "right";
  const ids = outputIds(join[kept]);
  return expressionsOf(reader).every((expr) => readsOnly(expr, ids)) ? { join, kept } : undefined;
}

function withoutUnreadJoin(plan: Project | Aggregate | Distinct, notes: JoinNotes): Plan {
  const reader =
    plan.kind !== "project" && plan.child.kind === "project" && allDeterministic(plan.child.columns)
      ? plan.child
      : plan;
  const unread = unreadJoin(reader);
  if (!unread) return plan;
  const { join, kept } = unread;
  const other = otherSide(kept);
  const keys = equiKeys(join)[other];
  let because: Phrase;
  if (ignoresDuplicates(plan)) because = phrase`the step on ${lineOf(plan.origin)} ignores repeated rows`;
  else if (reader.kind === "project" && keys.length > 0 && isUniqueOn(join[other], keys))
    because = phrase`that side is unique on the keys`;
  else return plan;
  notes.removed(join, phrase`Spark removes this join: no column of its ${other} side is used, and ${because}`);
  return { ...plan, child: reader === plan ? join[kept] : { ...reader, child: join[kept] } };
}

/**
 * Removes an outer join that adds no column, where the rows that it could repeat make no difference. The other half of
 * Spark's rule is `narrowOuterJoin`, which `PushDownPredicates` applies as each filter arrives at a join.
 *
 *     Aggregate [a], [a]                  Aggregate [a], [a]
 *     +- Join LeftOuter, (a = c)    =>    +- Relation t[a,b]
 *        :- Relation t[a,b]
 *        +- Relation u[c]
 */
export const eliminateOuterJoin = operatorRule({
  name: "EliminateOuterJoin",
  on: ["project", "aggregate", "distinct"],
  needs: ["join"],
  apply: (plan, { notes }) => withoutUnreadJoin(plan, notes),
});
