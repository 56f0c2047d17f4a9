/**
 * The expressions that a fix adds to the code, such as a salt or the test for a hot key. Each is built once, as data.
 * The simulation resolves it here, and each language has one printer for it, so the three cannot drift apart.
 */

import { typedCall } from "../analyzer";
import type { Expr } from "../logical";
import { literal, predicate, splitAt } from "../logical";
import type { DataType, Dialect } from "../spark";
import { STRING } from "../spark";

/** How a key of any type is read before it is looked up among hot values. */
export type KeyReading = "integer" | "double" | "date" | "text" | "hash";

export interface HotList {
  readonly reading: KeyReading;
  readonly values: readonly (bigint | string)[];
}

export type FixExpr =
  /** The join's key column, on the side that the expression is for. */
  | { readonly kind: "key" }
  /** A struct of the columns that a salt hashes. The writer picks them, by what the code can name. */
  | { readonly kind: "row" }
  | { readonly kind: "zero" }
  /** The number of salts, and that number less one. Python gives the number a constant. */
  | { readonly kind: "factor" | "last-salt"; readonly factor: number }
  | { readonly kind: "call"; readonly name: string; readonly args: readonly FixExpr[] }
  | { readonly kind: "cast" | "try-cast"; readonly value: FixExpr; readonly type: DataType }
  | { readonly kind: "in"; readonly value: FixExpr; readonly list: HotList }
  | { readonly kind: "is-null"; readonly value: FixExpr }
  /** Compares `typeof(value)` with one name of a type, or with several for `in`. */
  | {
      readonly kind: "type-test";
      readonly value: FixExpr;
      readonly operator: "=" | "<>" | "in";
      readonly types: readonly string[];
    }
  | { readonly kind: "and" | "or"; readonly args: readonly FixExpr[] }
  | { readonly kind: "if"; readonly test: FixExpr; readonly value: FixExpr; readonly otherwise: FixExpr };

export const callOf = (name: string, ...args: FixExpr[]): FixExpr => ({ kind: "call", name, args });

/** What the placeholders of an expression stand for in a plan. */
export interface Bindings {
  readonly dialect: Dialect;
  readonly key?: Expr;
  readonly row?: readonly Expr[];
  /** The parts that are simulated by another expression. */
  readonly replaced?: ReadonlyMap<FixExpr, Expr>;
}

export function resolveExpr(expr: FixExpr, bindings: Bindings): Expr {
  const resolve = (part: FixExpr): Expr => resolveExpr(part, bindings);
  const call = (name: string, ...args: Expr[]): Expr => typedCall(name, args, bindings.dialect);
  const joined = (operator: "and" | "or", parts: readonly Expr[]): Expr =>
    parts.flatMap((part) => splitAt(operator, part)).reduce((a, b) => predicate(operator, a, b));
  const replacement = bindings.replaced?.get(expr);
  if (replacement) return replacement;
  switch (expr.kind) {
    case "key":
      return bindings.key as Expr;
    case "row":
      return call("struct", ...(bindings.row as Expr[]));
    case "zero":
      return literal(0n);
    case "factor":
      return literal(BigInt(expr.factor));
    case "last-salt":
      return literal(BigInt(expr.factor - 1));
    case "call":
      return call(expr.name, ...expr.args.map(resolve));
    // The simulation computes no row, so no cast can fail in it.
    case "cast":
    case "try-cast":
      return { kind: "cast", child: resolve(expr.value), type: expr.type, implicit: false };
    case "in":
      return call("in", resolve(expr.value), ...expr.list.values.map((value) => literal(value)));
    case "is-null":
      return predicate("isnull", resolve(expr.value));
    case "type-test": {
      const tests = expr.types.map((type) => call("=", call("typeof", resolve(expr.value)), literal(type, STRING)));
      return expr.operator === "<>" ? predicate("not", joined("or", tests)) : joined("or", tests);
    }
    case "and":
    case "or":
      return joined(expr.kind, expr.args.map(resolve));
    case "if":
      return call("case", resolve(expr.test), resolve(expr.value), resolve(expr.otherwise));
  }
}
