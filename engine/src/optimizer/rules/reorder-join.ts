import { phrase } from "../../base";
import {
  type Attribute,
  allOf,
  type Expr,
  isDeterministic,
  type Join,
  mapChildren,
  outputOf,
  type Plan,
  someExpr,
  splitAt,
} from "../../logical";
import { columnsRead, outputIds, pairedUp, partition, readsOnly, substitute } from "../expressions";
import type { JoinNotes } from "../join-notes";
import { isInnerLike } from "../join-types";
import { filtered, mapExpressions, onlyChangesIds, projected } from "../rewriting";

/** Subqueries that become joins themselves, and random tests, stay in a filter. */
export const fitsInJoin = (condition: Expr): boolean =>
  isDeterministic(condition) && !someExpr(condition, (part) => part.kind === "subquery" && part.values.length > 0);

const isFree = (plan: Plan): plan is Join & { free: true } =>
  plan.kind === "join" && isInnerLike(plan.type) && !plan.hints && !plan.written?.typeUnknown;

/** A left-deep run of inner joins without hints, with the filters among them. */
interface Run {
  readonly first: Plan;
  readonly joins: readonly Join[];
  readonly conditions: readonly Expr[];
  readonly operators: readonly Plan[];
}

/** Moves new column ids from above a join to its inputs, so that a view or CTE of `SELECT *` does not end the run. */
function opened(plan: Plan): Plan {
  if (plan.kind !== "project" || !onlyChangesIds(plan)) return plan;
  const inner = opened(plan.child);
  if (!isFree(inner.kind === "filter" ? opened(inner.child) : inner)) return plan;
  const names = pairedUp(outputOf(inner), outputOf(plan));
  const rename = (child: Plan): Plan => ({
    ...plan,
    child,
    columns: outputOf(child).map((expr) => ({ attribute: names.get(expr.id) as Attribute, expr })),
  });
  return mapExpressions(mapChildren(inner, rename), (expr) => substitute(expr, names));
}

function flatten(top: Plan): Run {
  const operators: Plan[] = [];
  let first = top;
  for (;;) {
    const operator = opened(first);
    const next = isFree(operator) ? operator.left : operator.kind === "filter" && opened(operator.child);
    if (!next || (operator.kind === "filter" && !isFree(next))) break;
    operators.unshift(operator);
    first = next;
  }
  const conditions = operators.flatMap((plan) => ("condition" in plan ? splitAt("and", plan.condition) : []));
  return { first, joins: operators.filter(isFree), conditions, operators };
}

/** Whether it has a condition between its sides. A run of such joins is in Spark's order already. */
const isLinked = ({ left, right, condition }: Join): boolean =>
  splitAt("and", condition).some((part) => !readsOnly(part, outputIds(left)) && !readsOnly(part, outputIds(right)));

function ordered({ first, joins, conditions }: Run): { plan: Plan; order: Join[] } {
  const bringsIn = new Map(joins.flatMap((join) => outputOf(join.right).map(({ id }) => [id, join] as const)));
  const waiting = new Set(joins);
  let pool = conditions.map((expr) => {
    const sources = new Set(columnsRead(expr).map(({ id }) => bringsIn.get(id)));
    return { expr, links: sources.size > 1, awaits: new Set([...sources].filter((join) => join !== undefined)) };
  });
  let plan = first;
  const order: Join[] = [];
  while (waiting.size > 0) {
    const linked = new Set(pool.flatMap(({ links, awaits }) => (links && awaits.size === 1 ? [...awaits] : [])));
    const candidates = [...waiting];
    const next = candidates.find((join) => linked.has(join)) ?? (candidates[0] as Join);
    waiting.delete(next);
    order.push(next);
    for (const { awaits } of pool) awaits.delete(next);
    const [here, later] = partition(pool, ({ expr, awaits }) => awaits.size === 0 && fitsInJoin(expr));
    plan = { ...next, left: plan, condition: allOf(here.map(({ expr }) => expr)) };
    pool = later;
  }
  return {
    plan: filtered(
      plan,
      pool.map(({ expr }) => expr),
    ),
    order,
  };
}

/**
 * Starts from the first table, and always takes the first remaining one that has a condition with those taken.
 * Sizes play no part. Each join keeps the origin of the one that brought in its right-hand table.
 */
export function reorderJoin(notes: JoinNotes): (plan: Plan) => Plan {
  const results = new WeakMap<Plan, Plan>();
  const settle = ({ operators }: Run): void => {
    for (const operator of operators) results.set(operator, operator);
  };
  const reorder = (top: Plan): Plan => {
    const run = flatten(top);
    if (run.joins.length < 2 || run.conditions.length === 0) return top;
    if (run.operators.length === run.joins.length && run.joins.every(isLinked)) {
      settle(run);
      return top;
    }
    const { plan, order } = ordered(run);
    const moved = order.filter((join, index) => join !== run.joins[index]);
    const absorbs = run.operators.some(
      (operator) => operator.kind === "filter" && splitAt("and", operator.condition).some(fitsInJoin),
    );
    const changes = moved.length > 0 || absorbs;
    settle(changes ? flatten(plan) : run);
    for (const { origin } of moved)
      notes.note(origin, phrase`Spark changes the order of these inner joins, so that each has a condition if it can`);
    if (moved.length > 0) return { ...projected(plan, outputOf(top)), inSparkPlan: true };
    return changes ? plan : top;
  };
  return (top) => {
    if (top.kind === "join" ? !isFree(top) : top.kind !== "filter" || top.child.kind === "scan") return top;
    const result = results.get(top) ?? reorder(top);
    results.set(top, result);
    return result;
  };
}
