import { concatMap, memoize } from "../base";
import { type Expr, isCall, type Join, referencesOf, type Side, splitAt } from "../logical";
import { hasColumn } from "./lineage";

/** One `=` or `<=>` of a join's condition whose operands read opposite sides. */
export type KeyEquality = { readonly [side in Side]: Expr } & { readonly test: Expr; readonly nullSafe: boolean };

export function sideRead(join: Join, expr: Expr): Side | undefined {
  if (expr.kind === "attribute") return hasColumn(join.right, expr) ? "right" : "left";
  const read = referencesOf(expr);
  const onRight = read.filter((column) => hasColumn(join.right, column)).length;
  if (read.length === 0 || (onRight > 0 && onRight < read.length)) return undefined;
  return onRight === 0 ? "left" : "right";
}

const ownEqualities = memoize((join: Join) => findEqualities(join, join.condition));

export const keyEqualities = (join: Join, condition = join.condition): readonly KeyEquality[] =>
  condition === join.condition ? ownEqualities(join) : findEqualities(join, condition);

function findEqualities(join: Join, condition: Expr | undefined): KeyEquality[] {
  return concatMap(splitAt("and", condition), (test): KeyEquality | [] => {
    const [first, second] = isCall(test, "=") || isCall(test, "<=>") ? test.args : [];
    if (!first || !second) return [];
    const [firstSide, secondSide] = [sideRead(join, first), sideRead(join, second)];
    if (!firstSide || !secondSide || firstSide === secondSide) return [];
    const [left, right] = firstSide === "left" ? [first, second] : [second, first];
    return { left, right, test, nullSafe: isCall(test, "<=>") };
  });
}

/** The join outputs this side's rows without a match, or once for any number of matches. So the side cannot be copied. */
export function isPreserved({ type }: Pick<Join, "type">, side: Side): boolean {
  if (type === "inner" || type === "cross") return false;
  return type === "full_outer" || (type === "right_outer") === (side === "right");
}

/** This side's rows that find no match are in the join's result. */
export const keepsUnmatched = (join: Pick<Join, "type">, side: Side): boolean =>
  isPreserved(join, side) && join.type !== "left_semi";
