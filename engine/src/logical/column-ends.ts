// A job often asks a table for its latest day, and filters by the answer. The statistics hold that answer.
import { concatMap } from "../base";
import type { Scalar } from "../spark";
import { evaluate } from "./evaluate";
import { type Attribute, type Expr, isCall, literal, mapOperands, operandsOf } from "./expr";
import type { Plan } from "./operators";

/** A column's least or greatest value, or `undefined` where it cannot be told. */
export type EndOf = (column: Attribute, end: "min" | "max") => Scalar | undefined;

function endedColumn(expr: Expr): Attribute | undefined {
  const [column] = isCall(expr, "max") || isCall(expr, "min") ? expr.args : [];
  return column?.kind === "attribute" ? column : undefined;
}

/** The columns of which an expression takes the `min` or the `max`. */
export const endedColumns = (expr: Expr): Attribute[] =>
  [endedColumn(expr) ?? concatMap(operandsOf(expr), endedColumns)].flat();

/** Puts in the value of each `min` and `max` that is known. */
export function withEnds(expr: Expr, endOf: EndOf): Expr {
  const column = endedColumn(expr);
  const value = column && endOf(column, isCall(expr, "max") ? "max" : "min");
  return value === undefined ? mapOperands(expr, (operand) => withEnds(operand, endOf)) : literal(value, expr.type);
}

/** What the steps above the scan of `SELECT max(day) - 7 FROM t` compute, by id. It gives nothing if one picks or groups rows. */
export function valuesFromEnds(steps: readonly Plan[], endOf: EndOf): Map<number, Scalar | undefined> | undefined {
  const known = new Map<number, Scalar | undefined>();
  for (const step of steps) {
    if (step.kind === "alias") continue;
    if (step.kind !== "project" && (step.kind !== "aggregate" || step.groupBy.length > 0)) return undefined;
    for (const { attribute, expr } of step.columns) {
      const value = evaluate(step.kind === "aggregate" ? withEnds(expr, endOf) : expr, ({ id }) => known.get(id));
      known.set(attribute.id, value);
    }
  }
  return known;
}
