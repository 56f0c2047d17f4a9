import { maskCredentials } from "../base";
import type { HashedText, Scalar } from "../spark";
import { typeText } from "../spark";
import type { Expr } from "./expr";

const INFIX = new Set(["=", "<=>", "<", "<=", ">", ">=", "and", "or", "+", "-", "*", "/", "%", "div", "like"]);

export const scalarText = (value: Scalar): string => (value === null ? "NULL" : String(value));

export const hashedTextName = ({ hash }: HashedText): string => `a value with hash ${hash}`;

/** The expression for people to read, close to the name that Spark gives an unnamed column. Not code. */
export function exprText(expr: Expr): string {
  switch (expr.kind) {
    case "attribute":
      return expr.name;
    case "literal":
      return maskCredentials(scalarText(expr.value));
    case "cast":
      return expr.implicit
        ? exprText(expr.child)
        : `CAST(${exprText(expr.child)} AS ${typeText(expr.type).toUpperCase()})`;
    case "field":
      return `${exprText(expr.child)}.${expr.name}`;
    case "windowed":
      return `${exprText(expr.call)} OVER (…)`;
    case "subquery":
      return `${expr.form} subquery`;
    case "opaque":
      return expr.cause === "python-udf" ? `${expr.label}(${expr.args.map(exprText).join(", ")})` : expr.label;
    case "call": {
      const args = expr.args.map(exprText);
      if (INFIX.has(expr.name)) return `(${args.join(` ${expr.name.toUpperCase()} `)})`;
      return `${expr.name}(${expr.distinct ? "DISTINCT " : ""}${args.join(", ")})`;
    }
  }
}
