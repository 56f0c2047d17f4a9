import type { Origin } from "../base";
import type { Literal, OpaqueExpr } from "../logical";
import type { DataType } from "../spark";
import type { Frame } from "./frame";

/** An expression as a front end reads it, before its names are resolved. Operators are named as in `Call`. */
export type Term =
  | Literal
  /** `a.b.c`. With `frame` it is `df["k"]`, which remembers its DataFrame. */
  | { readonly kind: "name"; readonly parts: readonly string[]; readonly frame?: Frame }
  | {
      readonly kind: "star";
      readonly qualifier?: readonly string[];
      readonly frame?: Frame;
      readonly except?: readonly string[];
    }
  /** Columns that the code picks in a way that cannot be followed, as in `select(*unknown)` or a pivot. */
  | { readonly kind: "unknown-columns" }
  /** `!=`, `if` and Spark's synonyms for a function are understood too. */
  | { readonly kind: "call"; readonly name: string; readonly args: readonly Term[]; readonly distinct?: boolean }
  | { readonly kind: "cast"; readonly child: Term; readonly type: DataType }
  | { readonly kind: "field"; readonly child: Term; readonly name: string }
  /** Several names are for a generator's columns. */
  | { readonly kind: "alias"; readonly child: Term; readonly names: readonly string[] }
  /** Sort directions and frames change no join, so they are left out. */
  | {
      readonly kind: "windowed";
      readonly call: Term;
      readonly partitionBy: readonly Term[];
      readonly orderBy: readonly Term[];
    }
  | { readonly kind: "lambda"; readonly parameters: readonly string[]; readonly body: Term }
  /** `build` is called once, while the enclosing query's columns are in scope. */
  | {
      readonly kind: "subquery";
      readonly form: "in" | "exists" | "scalar";
      readonly values: readonly Term[];
      readonly build: () => Frame;
      readonly origin: Origin;
    }
  /** Without `args`, an `unknown` may read any column. */
  | (Omit<OpaqueExpr, "args" | "type"> & { readonly args?: readonly Term[]; readonly type?: DataType });

export const nameTerm = (...parts: string[]): Term => ({ kind: "name", parts });
export const callTerm = (name: string, ...args: Term[]): Term => ({ kind: "call", name, args });
export const aliasTerm = (child: Term, ...names: string[]): Term => ({ kind: "alias", child, names });
export const unknownTerm = (label: string): Term => ({ kind: "opaque", cause: "unknown", label });
