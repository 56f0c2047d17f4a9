import { hasHole } from "../base";
import type { Catalog, TableStats } from "../catalog";
import {
  childrenOf,
  type Expr,
  isCall,
  isUnary,
  otherSide,
  type Plan,
  referencesOf,
  SIDES,
  type Side,
  someExpr,
  splitAt,
  traitsOf,
} from "../logical";
import type { JoinPrediction } from "../runtime";
import { keyEqualities, sideRead } from "../salting";
import { tableColumn } from "./join-keys";

export interface PartialKey {
  readonly side: Side;
  readonly table: TableStats;
  readonly used: readonly string[];
  readonly lacking: readonly string[];
}

/** The steps of an optimized side from its top down to one of its scans. */
function pathTo(top: Plan, scan: Plan): Plan[] {
  const parents = new Map<Plan, Plan | undefined>([[top, undefined]]);
  for (const plan of parents.keys())
    for (const child of childrenOf(plan)) if (!parents.has(child)) parents.set(child, plan);
  const path: Plan[] = [];
  for (let step = parents.get(scan); step; step = parents.get(step)) path.push(step);
  return path;
}

/** Every test but `IS NOT NULL` and a list of several values may leave one row for each key, as a date range does. */
const mayPin = (test: Expr): boolean =>
  !isCall(test, "isnotnull") && !isCall(test, "not") && !(isCall(test, "in") && test.args.length > 2);

function partialKeyOn(prediction: JoinPrediction, side: Side, catalog: Catalog): PartialKey | undefined {
  const { join } = prediction;
  const keys = keyEqualities(join).flatMap((equality) => tableColumn(join[side], equality[side], catalog) ?? []);
  const first = keys.find(
    ({ table, name }) =>
      (table.primaryKey?.length ?? 0) > 1 && table.primaryKey?.some((part) => part.toLowerCase() === name),
  );
  const path = first ? pathTo(join[side], first.scan) : [];
  const mayDeduplicate = (step: Plan): boolean => isUnary(step) && !traitsOf(step).rowByRow && step.kind !== "sample";
  // These steps may leave one row for each key, whatever the table's own key is.
  if (!first || path.some(mayDeduplicate)) return undefined;

  const tested = [join, ...path].flatMap((step) => {
    const tests = step.kind === "filter" || step.kind === "join" ? splitAt("and", step.condition) : [];
    const columns = referencesOf(...tests.filter((test) => step.kind !== "filter" || mayPin(test)));
    const own = step === join ? columns.filter((column) => sideRead(join, column) === side) : columns;
    return own.flatMap((column) => tableColumn(step === join ? join[side] : step, column, catalog) ?? []);
  });
  const names = new Set([...keys, ...tested].filter(({ scan }) => scan === first.scan).map(({ name }) => name));
  const parts = first.table.primaryKey ?? [];
  const lacking = parts.filter((part) => !names.has(part.toLowerCase()));
  return lacking.length > 0
    ? { side, table: first.table, used: parts.filter((part) => !lacking.includes(part)), lacking }
    : undefined;
}

/** Whether a side is known to have several rows for a key, by its figures or by its own declared key. */
function repeatsKeys(prediction: JoinPrediction, side: Side, catalog: Catalog): boolean {
  const { unique } = prediction[side];
  if (unique !== undefined) return !unique;
  const keys = keyEqualities(prediction.join).map((equality) =>
    tableColumn(prediction.join[side], equality[side], catalog),
  );
  return keys.some((key) =>
    key?.table.primaryKey?.some((part) => !keys.some((other) => other?.name === part.toLowerCase())),
  );
}

const mayBeAnyColumn = (expr: Expr): boolean =>
  expr.kind === "attribute" ? hasHole(expr.name) : expr.kind === "opaque" && expr.cause === "unknown";

/** The declared key that a join uses only part of, while neither side is unique on that part. */
export function findPartialKey(prediction: JoinPrediction, catalog: Catalog): PartialKey | undefined {
  const { type, left, right } = prediction;
  if (type === "left_semi" || type === "left_anti" || type === "existence" || left.unique || right.unique)
    return undefined;
  const { condition } = prediction.join;
  if (condition && someExpr(condition, mayBeAnyColumn)) return undefined;
  const found = SIDES.toReversed().flatMap((side) => partialKeyOn(prediction, side, catalog) ?? []);
  const certain = found.filter(({ side }) => repeatsKeys(prediction, otherSide(side), catalog));
  return certain.sort((a, b) => (a.table.rows ?? 0) - (b.table.rows ?? 0))[0];
}
