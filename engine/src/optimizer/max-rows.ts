import type { Range } from "../logical";
import { isInnerLike, isSemiOrAnti } from "./join-types";
import { derived } from "./transform";

/** Catalyst's `maxRows`: the most rows that the plan can give, whatever the data. */
export const maxRows = derived<number>((plan, of) => {
  switch (plan.kind) {
    case "one-row":
      return 1;
    case "range":
      return Number(rangeRows(plan) ?? Infinity);
    case "local":
      return plan.source === "values" ? (plan.rowCount ?? Infinity) : Infinity;
    case "aggregate":
      if (plan.groupingSets) return Infinity;
      return plan.groupBy.length === 0 ? 1 : of(plan.child);
    case "limit":
      return typeof plan.count === "number" ? plan.count : Math.max(of(plan.child) - plan.offset, 0);
    case "union":
      return plan.children.reduce((rows, child) => rows + of(child), 0);
    case "join": {
      const [left, right] = [of(plan.left), of(plan.right)];
      if (isSemiOrAnti(plan.type)) return left;
      if (plan.type === "existence") return Infinity;
      return isInnerLike(plan.type)
        ? left * right
        : Math.max(left * right, plan.type === "full_outer" ? left + right : 0);
    }
    case "scan":
    case "opaque":
    case "expand":
    case "generate":
    case "cache":
    case "set-operation":
      return Infinity;
    case "project":
    case "filter":
    case "distinct":
    case "eval-python":
    case "window":
    case "sort":
    case "repartition":
    case "sample":
    case "alias":
    case "hint":
    case "write":
      return of(plan.child);
  }
});

export function rangeRows({ bounds }: Range): bigint | undefined {
  if (!bounds || bounds.step === 0n) return undefined;
  const [span, step] =
    bounds.step > 0n ? [bounds.end - bounds.start, bounds.step] : [bounds.start - bounds.end, -bounds.step];
  return span <= 0n ? 0n : (span + step - 1n) / step;
}
