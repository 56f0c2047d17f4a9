import type { Origin } from "../base";
import type { Alias, Limit, Repartition } from "../logical";
import { type Expr, referencesOf } from "../logical";
import { UNKNOWN } from "../spark";
import { columnWith, type Frame, frameOver, passingInput } from "./frame";
import { projection, withFreshIds } from "./projection";
import { resolve } from "./resolve";
import type { Term } from "./unresolved";

export function filter(input: Frame, term: Term, origin: Origin): Frame {
  const condition = resolve(input, term);
  input.session.listedTables.compared(condition);
  return frameOver(input, { kind: "filter", child: input.plan, condition, origin });
}

/** `dropDuplicates` on `keys`, or `distinct` without them. */
export function distinct(input: Frame, keys: readonly Term[] | undefined, origin: Origin): Frame {
  const all = input.columns.map((column) => column.attribute);
  const resolved = keys?.map((term) => resolve(input, term));
  const named = resolved?.every((expr) => expr.kind === "attribute") ? resolved : undefined;
  return frameOver(input, {
    kind: "distinct",
    child: input.plan,
    keys: named ?? all,
    bySubset: keys !== undefined,
    origin,
  });
}

const isRowCount = (amount: number): boolean => Number.isInteger(amount) && amount >= 0;

/** Spark rejects a count or an offset that is no whole number, so such a limit has no known size. */
export function limit(input: Frame, count: Limit["count"], offset: number, origin: Origin): Frame {
  const isValid = isRowCount(offset) && (typeof count !== "number" || isRowCount(count));
  const bounds = isValid ? { count, offset } : ({ count: "unknown", offset: 0 } as const);
  return frameOver(input, { kind: "limit", child: input.plan, ...bounds, origin });
}

export const sort = (input: Frame, by: readonly Term[], global: boolean, origin: Origin): Frame =>
  frameOver(input, { kind: "sort", child: input.plan, by: by.map((term) => resolve(input, term)), global, origin });

export function repartition(
  input: Frame,
  how: Repartition["how"],
  count: Repartition["count"],
  by: readonly Term[],
  origin: Origin,
): Frame {
  return frameOver(input, {
    kind: "repartition",
    child: input.plan,
    how,
    count,
    by: by.map((term) => resolve(input, term)),
    origin,
  });
}

/** The same rows, after a step that needs these columns to be there but computes nothing from them for the result. */
export function mention(input: Frame, terms: readonly Term[], origin: Origin): Frame {
  const args = referencesOf(...terms.map((term) => resolve(input, term)));
  const expr: Expr = { kind: "opaque", cause: "unknown", label: "", args, type: UNKNOWN, repeatable: true };
  const wider = projection(input, [...input.columns, { name: "", expr }], origin);
  return projection(wider, wider.columns.slice(0, -1), origin);
}

export const sample = (input: Frame, fraction: number | undefined, origin: Origin): Frame =>
  frameOver(input, { kind: "sample", child: input.plan, fraction, origin });

/** Unlike `cache`, a checkpoint is a new DataFrame. */
export const checkpoint = (input: Frame, origin: Origin, eager = true): Frame =>
  frameOver(input, { kind: "cache", child: input.plan, how: "checkpoint", computed: false, eager, origin });

export function named(input: Frame, name: readonly string[], of: Alias["of"], origin: Origin): Frame {
  const columns = input.columns.map((column) => columnWith(column, name, column.listedTable));
  return input.session.frame({ kind: "alias", child: input.plan, name, of, origin }, columns, [
    passingInput(input, false),
  ]);
}

export const alias = (input: Frame, name: string, origin: Origin): Frame => named(input, [name], "alias", origin);

/** One use of a CTE or a view. Each use has its own column ids. */
export const reference = (definition: Frame, name: readonly string[], of: Alias["of"], origin: Origin): Frame =>
  named(withFreshIds(definition, origin), name, of, origin);
