import { type Expr, isCall, operatorsAbove, type Side, someExpr } from "../../logical";
import type { JoinPrediction } from "../../runtime";
import { keyEqualities, lineageOf } from "../../salting";

const isUnknownConstant = (expr: Expr): boolean => expr.kind === "opaque" && expr.cause === "constant";

/** The join is the "all the rest" part of a split whose hot keys are found at run time, so they most likely miss it. */
export function hotKeysSetAside({ written, root }: JoinPrediction, side: Side): boolean {
  if (!written) return false;
  const leavesOut = (test: Expr): boolean =>
    someExpr(test, (part) => isCall(part, "not") && someExpr(part, isUnknownConstant));
  return (
    lineageOf(
      written[side],
      keyEqualities(written).map((equality) => equality[side]),
    ).some(({ filters }) => filters.some(leavesOut)) &&
    operatorsAbove(root.plan, [written]).some(({ kind }) => kind === "union")
  );
}
