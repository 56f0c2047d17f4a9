import { concatMap } from "../base";
import { type Expr, expressionsOf, outputOf, type Plan, referencesOf } from "../logical";
import type { IsLive } from "./dataset";

/** The expressions whose values decide an operator's rows, or its live columns. */
function deciding(plan: Plan, isLive: IsLive): readonly Expr[] {
  switch (plan.kind) {
    case "project":
      return plan.columns.filter(({ attribute }) => isLive(attribute.id)).map(({ expr }) => expr);
    case "aggregate":
      return plan.groupBy;
    case "filter":
      return plan.child.kind === "window" ? [plan.condition, ...plan.child.partitionBy] : [plan.condition];
    case "union":
      return concatMap(plan.children, (child) => outputOf(child).filter((_, at) => isLive(plan.columns[at]?.id ?? 0)));
    case "window":
    case "sort":
      return [];
    case "scan":
    case "local":
    case "range":
    case "one-row":
    case "opaque":
    case "distinct":
    case "generate":
    case "limit":
    case "repartition":
    case "sample":
    case "alias":
    case "hint":
    case "cache":
    case "set-operation":
    case "join":
      return expressionsOf(plan);
  }
}

/**
 * Which columns are still needed after each operator, so that the values of the others are never worked out.
 * `operators` has each after its inputs.
 */
export function liveColumns(operators: readonly Plan[]): (position: number) => IsLive {
  const lastRead = new Map<number, number>();
  const liveAfter =
    (position: number): IsLive =>
    (id) =>
      (lastRead.get(id) ?? -1) > position;
  for (let position = operators.length - 1; position >= 0; position--) {
    for (const { id } of referencesOf(...deciding(operators[position] as Plan, liveAfter(position))))
      if (!lastRead.has(id)) lastRead.set(id, position);
  }
  return liveAfter;
}
