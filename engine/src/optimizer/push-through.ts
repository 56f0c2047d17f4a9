import { type Expr, expressionsOf, isAggregateCall, isDeterministic, outputOf, type Plan, someExpr } from "../logical";
import { allDeterministic, definitionsOf, inlinedInCondition, readsColumns, readsOnly } from "./expressions";
import { keepNullable } from "./nullability";

/**
 * Restates a condition on an operator's output as one on its input, or gives nothing if it cannot be tested there.
 * The condition of a semi join may also read the columns of its right side, which are `outside`.
 */
export function pushThrough(plan: Plan, condition: Expr, outside?: ReadonlySet<number>): Expr | undefined {
  const within = (columns: readonly Expr[]): Expr | undefined => {
    const ids = columns.flatMap((column) => (column.kind === "attribute" ? column.id : []));
    return ids.length === columns.length &&
      readsColumns(condition) &&
      readsOnly(condition, new Set([...ids, ...(outside ?? [])]))
      ? condition
      : undefined;
  };
  switch (plan.kind) {
    case "project": {
      const below = allDeterministic(plan.columns)
        ? inlinedInCondition(condition, definitionsOf(plan.columns))
        : undefined;
      return below && keepNullable(condition, below);
    }
    case "aggregate": {
      if (plan.groupBy.length === 0 || !readsColumns(condition) || !allDeterministic(plan.columns)) return undefined;
      const below = inlinedInCondition(condition, definitionsOf(plan.columns));
      return below && !someExpr(below, isAggregateCall) ? below : undefined;
    }
    case "distinct":
      return within(plan.keys);
    case "window":
      return within(plan.partitionBy);
    case "eval-python":
    case "expand":
      return within(outputOf(plan.child));
    case "generate":
      return isDeterministic(plan.generator) ? within(outputOf(plan.child)) : undefined;
    case "sort":
    case "repartition":
      return !("sharesCte" in plan) && expressionsOf(plan).every(isDeterministic) ? condition : undefined;
    case "scan":
    case "local":
    case "range":
    case "one-row":
    case "opaque":
    case "filter":
    case "limit":
    case "sample":
    case "alias":
    case "hint":
    case "cache":
    case "write":
    case "union":
    case "set-operation":
    case "join":
      return undefined;
  }
}
