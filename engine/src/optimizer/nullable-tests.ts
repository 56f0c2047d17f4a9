import { type Call, type Expr, isCall, operandsOf } from "../logical";

export const testsNull = (expr: Expr): expr is Call => isCall(expr, "isnull") || isCall(expr, "isnotnull");

/** A column keeps the nullability that it was resolved with, even once the outer join that padded it has become inner. */
export const nullableAsWritten = new WeakSet<Expr>();

const nameOf = (expr: Expr | undefined): string | undefined => (expr?.kind === "attribute" ? expr.name : undefined);

/** A column that only has another id beneath a projection is the same column to Spark. */
export function keepNullable(above: Expr, below: Expr): void {
  if (above === below || above.kind !== "call" || below.kind !== "call") return;
  if (nullableAsWritten.has(above) && nameOf(above.args[0]) === nameOf(below.args[0])) nullableAsWritten.add(below);
  for (const [index, operand] of operandsOf(above).entries()) keepNullable(operand, below.args[index] as Expr);
}
