import { concatMap, type Origin, type Phrase } from "../../base";
import type { Rows } from "../../cardinality";
import { type Expr, exprKey, type Join, mapOperands, type NamedExpression, operandsOf } from "../../logical";
import type { Run } from "../partitions/runs";

/** A step that puts rows with equal keys together, or needs them so. */
export interface Step {
  readonly kind: "buckets" | "repartition" | "aggregate" | "distinct" | "window" | "join" | "single";
  readonly origin: Origin;
  /** Set where what it reuses is the partitioning of another join of the same stage. */
  readonly ofJoin?: Origin;
}

/** Rows with equal keys are in one partition. With no keys there is only one. */
export interface Partitioning {
  /** In hashing order, each with every expression that is known to equal it. */
  readonly keys: readonly (readonly Expr[])[];
  readonly count: number;
  readonly by: Step;
  /** The joins that would break it by splitting a partition. */
  readonly joins: readonly Join[];
  /** Above 1 where AQE has split the largest partition. Nothing can reuse it then. */
  readonly pieces?: number;
  /** A `repartition` that Spark left out because the rows were already partitioned so. */
  readonly promisedBy?: Origin;
}

/** How an operator's rows lie over the tasks of its stage. */
export interface Layout {
  readonly tasks: number | undefined;
  /** What `tasks` rests on. */
  readonly assumptions?: readonly Phrase[];
  readonly partitioning?: Partitioning;
  /** Set where the stage starts with a join whose tasks are known. */
  readonly afterJoin?: { readonly origin: Origin; readonly runs: readonly Run[] };
  /** The rows of the shuffle or cache that starts the stage, by which AQE judges its size. */
  readonly shuffledRows?: Rows;
}

/** A key is followed under this many names. */
const MAX_EQUAL_KEYS = 256;

export const hashedOn = (keys: readonly Expr[], count: number, by: Step): Partitioning => ({
  keys: keys.map((key) => [key]),
  count,
  by,
  joins: [],
});

/** For each of the partitioning's keys, its place among `exprs`. Nothing unless all of them are there. */
export function placesIn(partitioning: Partitioning | undefined, exprs: readonly Expr[]): number[] | undefined {
  if (!partitioning) return undefined;
  const wanted = exprs.map(exprKey);
  const places = partitioning.keys.map((equals) => {
    const known = equals.map(exprKey);
    return wanted.findIndex((key) => known.includes(key));
  });
  return places.includes(-1) ? undefined : places;
}

/** Whether rows with equal `exprs` are already together. */
export const isClusteredBy = ({ partitioning }: Layout, exprs: readonly Expr[]): boolean =>
  !partitioning?.pieces && placesIn(partitioning, exprs) !== undefined;

/** The same partitioning under a projection's names. It is lost with any of its keys. */
export function renamed(
  partitioning: Partitioning | undefined,
  columns: readonly NamedExpression[],
): Partitioning | undefined {
  if (!partitioning) return undefined;
  const namesOf = (key: Expr): Expr[] => {
    const text = key.kind === "attribute" ? undefined : exprKey(key);
    const isKey = (expr: Expr): boolean =>
      key.kind === "attribute"
        ? expr.kind === "attribute" && expr.id === key.id
        : expr.kind === key.kind && exprKey(expr) === text;
    const names: Expr[] = columns.filter(({ expr }) => isKey(expr)).map(({ attribute }) => attribute);
    if (key.kind === "attribute") return names;
    const operands = operandsOf(key).map((operand) => namesOf(operand)[0]);
    let next = 0;
    return operands.includes(undefined) ? names : [...names, mapOperands(key, () => operands[next++] as Expr)];
  };
  const keys = partitioning.keys.map((equals) => concatMap(equals, namesOf).slice(0, MAX_EQUAL_KEYS));
  return keys.some((equals) => equals.length === 0) ? undefined : { ...partitioning, keys };
}
