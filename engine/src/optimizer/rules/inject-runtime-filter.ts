import { code, phrase } from "../../base";
import type { Catalog } from "../../catalog";
import {
  childrenOf,
  type Expr,
  isBarrier,
  isCall,
  type Join,
  otherSide,
  outputOf,
  type Plan,
  type Scan,
  SIDES,
  type Side,
  sideName,
} from "../../logical";
import { equiKeys } from "../equi-keys";
import { columnsRead, definitionsOf, outputIds } from "../expressions";
import type { Planning } from "../planning";
import type { OptimizerContext, Rule } from "../rule";
import { plannerBytes } from "../size/planner-bytes";
import { derived, rewritableInputs, transformUp } from "../transform";

const SELECTIVE = new Set([
  "=",
  "<=>",
  "<",
  "<=",
  ">",
  ">=",
  "in",
  "like",
  "rlike",
  "contains",
  "startswith",
  "endswith",
]);

function isLikelySelective(condition: Expr): boolean {
  if (isCall(condition, "and") || isCall(condition, "not")) return condition.args.some(isLikelySelective);
  if (isCall(condition, "or")) return condition.args.every(isLikelySelective);
  return condition.kind === "call" && SELECTIVE.has(condition.name);
}

const hasSelectiveFilter = derived<boolean>(
  (plan, of) => (plan.kind === "filter" && isLikelySelective(plan.condition)) || childrenOf(plan).some(of),
);

/** The table's column that a key is computed from, if it is from one alone. */
function sourceOf(key: Expr, top: Plan): { scan: Scan; column: string } | undefined {
  let [expr, plan]: [Expr, Plan | undefined] = [key, top];
  while (plan && !isBarrier(plan)) {
    const [column, ...others] = columnsRead(expr);
    if (!column || others.length > 0) return undefined;
    if (plan.kind === "scan")
      return { scan: plan, column: outputOf(plan).find(({ id }) => id === column.id)?.name ?? "" };
    expr =
      ((plan.kind === "project" || plan.kind === "aggregate") && definitionsOf(plan.columns).get(column.id)) || column;
    const read: number = columnsRead(expr)[0]?.id ?? 0;
    plan = childrenOf(plan).find((child) => outputIds(child).has(read));
  }
  return undefined;
}

const mayLoseRows = ({ type }: Join, side: Side): boolean =>
  type === "inner" || type === "left_semi" || type === `${otherSide(side)}_outer`;

function kindFor(
  join: Join,
  side: Side,
  scan: Scan,
  column: string,
  planning: Planning,
): NonNullable<Join["runtimeFilter"]>["kind"] | undefined {
  const { catalog, settings } = planning;
  const source = catalog.source(scan, settings);
  const partitioned = source.partitionColumns().some(({ name }) => name === column);
  const creating = plannerBytes(join[otherSide(side)], planning).likely;
  if (partitioned && settings.get("spark.sql.optimizer.dynamicPartitionPruning.enabled")) {
    // Spark prunes only by a broadcast that the join makes anyway.
    const isSmall = creating !== undefined && creating <= settings.get("spark.sql.autoBroadcastJoinThreshold");
    const isHinted = SIDES.some((one) => join.hints?.[one]?.strategy);
    const isBroadcast = isHinted ? join.hints?.[otherSide(side)]?.strategy === "broadcast" : isSmall;
    return isBroadcast ? "partition-pruning" : undefined;
  }
  const files = source.fileSize();
  const blooms =
    settings.get("spark.sql.optimizer.runtime.bloomFilter.enabled") &&
    creating !== undefined &&
    creating > settings.get("spark.sql.autoBroadcastJoinThreshold") &&
    creating <= settings.get("spark.sql.optimizer.runtime.bloomFilter.creationSideThreshold") &&
    !SIDES.some((one) => join.hints?.[one]?.strategy === "broadcast") &&
    (files.kind === "bytes" ? files.bytes : (files.kind === "missing" && files.atLeast) || 1n) >=
      settings.get("spark.sql.optimizer.runtime.bloomFilter.applicationSideScanSizeThreshold");
  return blooms ? "bloom" : undefined;
}

function withRuntimeFilter(plan: Join, { planning, notes }: OptimizerContext): Plan {
  for (const side of SIDES) {
    if (!mayLoseRows(plan, side) || !hasSelectiveFilter(plan[otherSide(side)])) continue;
    for (const key of equiKeys(plan)[side]) {
      const source = sourceOf(key, plan[side]);
      const kind = source && kindFor(plan, side, source.scan, source.column, planning);
      if (!kind) continue;
      const [table, other] = [code(source.scan.table), code(sideName(plan, otherSide(side)))];
      notes.note(
        plan.origin,
        kind === "bloom"
          ? phrase`A Bloom filter of the keys of ${other} drops rows of ${table} before the shuffle`
          : phrase`As ${other} is broadcast, only the partitions of ${table} that match it are read`,
      );
      return { ...plan, runtimeFilter: { kind, side } };
    }
  }
  return plan;
}

function readsPartitionedTable(root: Plan, catalog: Catalog): boolean {
  const reached = new Set([root]);
  for (const plan of reached) {
    if (plan.kind === "scan" && catalog.stats(plan.table)?.partitionedBy?.length) return true;
    for (const input of rewritableInputs(plan)) reached.add(input);
  }
  return false;
}

/** Most plans can get none. A Bloom filter's side is small enough for a broadcast, unless the threshold is lowered. */
const mayGetRuntimeFilters = (root: Plan, { catalog, settings }: Planning): boolean =>
  settings.get("spark.sql.autoBroadcastJoinThreshold") <
    settings.get("spark.sql.optimizer.runtime.bloomFilter.creationSideThreshold") ||
  readsPartitionedTable(root, catalog);

/**
 * Marks a join where the keys of a filtered side thin out the other side's scan, through a Bloom filter or, as in Spark's
 * `PartitionPruning`, through its partitions. Planner sizes and strategies stay as they are.
 *
 *     Join Inner, (day = d)                 Join Inner, (day = d), leftRuntimeFilter=partition-pruning
 *     :- Relation sales, by day       =>    :- Relation sales, by day
 *     +- Filter (year = 2024)               +- Filter (year = 2024)
 */
export const injectRuntimeFilter: Rule = {
  name: "InjectRuntimeFilter",
  needs: ["join"],
  apply: (root, context) =>
    mayGetRuntimeFilters(root, context.planning)
      ? transformUp(root, (plan) => (plan.kind === "join" ? withRuntimeFilter(plan, context) : plan))
      : root,
};
