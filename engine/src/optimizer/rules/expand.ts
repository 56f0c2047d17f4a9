// The rules that copy each row before an aggregate. The copies are what makes such an aggregate look large to the planner.

import {
  type Aggregate,
  type Attribute,
  type Call,
  type Expand,
  type Expr,
  exprText,
  GROUPING_ID,
  isAggregateCall,
  isCall,
  literal,
  type NamedExpression,
  newAttribute,
  outputOf,
  type Plan,
  passed,
} from "../../logical";
import { BIGINT, INT } from "../../spark";
import { isUniqueOn } from "../distinct-keys";
import { keyOf, partition, partsOf, readsColumns, replaceParts, withoutRepeats } from "../expressions";
import { defined, extended, mapColumns } from "../rewriting";
import { operatorRule } from "../rule";

const renamedCopy = (expr: Expr): NamedExpression =>
  defined(expr.kind === "attribute" ? expr.name : exprText(expr), expr);

const isGroupingCall = (expr: Expr): boolean => isCall(expr, "grouping") || isCall(expr, "grouping_id");

/**
 * Runs a rollup, a cube or grouping sets as one plain aggregate, over a copy of each row for each set. The keys that a set
 * leaves out are NULL in its copy. A filter or a semi join on the keys can then move between the two operators.
 *
 *     Aggregate [a], [a, sum(v)], groupingSets=[[0],[]]        Aggregate [a2, gid], [a2, sum(v)]
 *     +- Relation t[a,v]                                 =>    +- Expand [[a, v, a1, 0], [a, v, null, 1]], [a, v, a2, gid]
 *                                                                 +- Project [a, v, a AS a1]
 */
export const resolveGroupingAnalytics = operatorRule({
  name: "ResolveGroupingAnalytics",
  on: ["aggregate"],
  needs: ["aggregate"],
  apply(plan) {
    const { child, groupBy, groupingSets, origin } = plan;
    if (!groupingSets) return plan;
    const aliases = groupBy.map(renamedCopy);
    const keys = aliases.map(({ attribute: { name, type } }) => newAttribute(name, type));
    const groupingId = newAttribute(GROUPING_ID, BIGINT);
    const projection = (set: readonly number[]): Expr[] => [
      ...outputOf(child),
      ...aliases.map(({ attribute }, at) => (set.includes(at) ? attribute : literal(null, attribute.type))),
      // It has a bit for each key that the set leaves out.
      literal(
        groupBy.reduce((bits, _, at) => 2n * bits + BigInt(!set.includes(at)), 0n),
        BIGINT,
      ),
    ];
    const expand: Expand = {
      kind: "expand",
      child: { ...extended(child, aliases), inSparkPlan: true },
      projections: groupingSets.map(projection),
      columns: [...outputOf(child), ...keys, groupingId],
      origin,
    };
    const byKey = new Map<string, Attribute | undefined>(groupBy.map((key, at) => [keyOf(key), keys[at]]));
    // An aggregate function reads a key as it was before the copying.
    const overKeys = (part: Expr): Expr | undefined =>
      isAggregateCall(part) && !isGroupingCall(part) ? part : byKey.get(keyOf(part));
    const columns = mapColumns(plan.columns, (expr) => replaceParts(expr, overKeys));
    return { ...plan, child: expand, groupBy: [...keys, groupingId], groupingSets: undefined, columns };
  },
});

/** Spark's `EliminateDistinct` drops the word where repeats do not matter, or where there are none. */
const needsDistinct = ({ distinct, name, args }: Call, input: Plan): boolean =>
  distinct === true && !/^(min|max|collect_set)$/.test(name) && !isUniqueOn(input, args);

const inputsOf = (calls: readonly Call[]): readonly Expr[] =>
  withoutRepeats(calls.flatMap(({ args }) => args.filter(readsColumns)));

/** A new column for each expression, by the expression's key. */
const columnsFor = (exprs: readonly Expr[]): ReadonlyMap<string, NamedExpression> =>
  new Map(exprs.map((expr) => [keyOf(expr), renamedCopy(expr)]));

const attributesOf = (columns: Iterable<NamedExpression>): Attribute[] =>
  [...columns].map(({ attribute }) => attribute);

/** The columns' expressions in the copy for these calls. The columns that they do not read are NULL. */
function copyFor(calls: readonly Call[], columns: ReadonlyMap<string, NamedExpression>): Expr[] {
  const read = new Set(inputsOf(calls).map(keyOf));
  return [...columns].map(([key, { expr }]) => (read.has(key) ? expr : literal(null, expr.type)));
}

const reading = (call: Call, columns: ReadonlyMap<string, NamedExpression>): Call => ({
  ...call,
  distinct: undefined,
  args: call.args.map((arg) => columns.get(keyOf(arg))?.attribute ?? arg),
});

/**
 * One aggregate can drop the repeats of only one input. For several, each row is copied once for each of them, and once for
 * the other functions. A first aggregate then drops the repeats, and a second computes the results. Spark also limits each
 * function to its own `gid`, which no estimate reads.
 *
 *     Aggregate [k], [count(distinct a), count(distinct b)]        Aggregate [k], [count(a1), count(b1)]
 *     +- Relation t[k,a,b]                                   =>    +- Aggregate [k, a1, b1, gid], [k, a1, b1, gid]
 *                                                                     +- Expand [[k, a, null, 1], [k, null, b, 2]], [k, a1, b1, gid]
 */
export const rewriteDistinctAggregates = operatorRule({
  name: "RewriteDistinctAggregates",
  on: ["aggregate"],
  needs: ["aggregate"],
  apply(plan) {
    const { child, origin } = plan;
    const found = partsOf(
      plan.columns.map(({ expr }) => expr),
      isAggregateCall,
    );
    const calls = withoutRepeats(found).filter((call): call is Call => call.kind === "call" && !isGroupingCall(call));
    const [distinct, regular] = partition(calls, (call) => needsDistinct(call, child));
    const groups = new Map<string, Call[]>();
    for (const call of distinct) {
      const inputs = call.args.filter(readsColumns).map(keyOf).sort().join();
      groups.set(inputs, [...(groups.get(inputs) ?? []), call]);
    }
    if (groups.size < 2) return plan;

    const keys = plan.groupBy.map((key) => (key.kind === "attribute" ? passed(key) : renamedCopy(key)));
    const [distinctInputs, regularInputs] = [columnsFor(inputsOf(distinct)), columnsFor(inputsOf(regular))];
    const projection = (own: readonly Call[], others: readonly Call[], id: number): Expr[] => [
      ...keys.map(({ expr }) => expr),
      ...copyFor(own, distinctInputs),
      literal(BigInt(id)),
      ...copyFor(others, regularInputs),
    ];
    const projections = [...groups.values()].map((group, index) => projection(group, [], index + 1));
    if (regular.length > 0) projections.unshift(projection([], regular, 0));
    const groupBy = [...attributesOf(keys), ...attributesOf(distinctInputs.values()), newAttribute(GROUPING_ID, INT)];
    const expand: Expand = {
      kind: "expand",
      child,
      projections,
      columns: [...groupBy, ...attributesOf(regularInputs.values())],
      origin,
    };

    const partials = new Map(regular.map((call) => [keyOf(call), renamedCopy(reading(call, regularInputs))]));
    const lower: Aggregate = {
      ...plan,
      child: expand,
      groupBy,
      columns: [...groupBy.map(passed), ...partials.values()],
      preAggregates: true,
    };
    const overLower = (part: Expr): Expr | undefined => {
      if (part.kind !== "call" || !isAggregateCall(part) || isGroupingCall(part)) return undefined;
      const partial = partials.get(keyOf(part))?.attribute;
      return partial
        ? { kind: "call", name: "first", args: [partial], type: part.type }
        : reading(part, distinctInputs);
    };
    return { ...plan, child: lower, columns: mapColumns(plan.columns, (expr) => replaceParts(expr, overLower)) };
  },
});
