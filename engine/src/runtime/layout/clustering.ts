import { distinctAmong, mapped, type Rows } from "../../cardinality";
import type { Aggregate, Distinct, Expr, Plan, Repartition, Window } from "../../logical";
import { coalescedCount } from "../adaptive/coalescing";
import type { World } from "../world";
import { hashedOn, isClusteredBy, type Layout, placesIn } from "./layout";
import { shufflePartitions } from "./parallelism";

export const single = ({ origin }: Plan, shuffledRows?: Rows): Layout => ({
  tasks: 1,
  partitioning: hashedOn([], 1, { kind: "single", origin }),
  shuffledRows,
});

/** The tasks that read a shuffle of `rows` rows of `plan`, once AQE has merged the small partitions. */
export function readers(plan: Plan, rows: Rows, { data, settings }: World): number {
  const partitions = shufflePartitions(settings);
  return rows.known ? coalescedCount(rows.likely * data.rowWidth(plan).compressed, partitions, settings) : partitions;
}

/** Each mapper aggregates its own rows before the shuffle, so a group is written once by each that holds it. */
export function partialRows(groups: Rows, input: Rows, mappers: number | undefined): Rows {
  if (!groups.known || !input.known) return groups;
  return mapped(groups, (count) => Math.max(count, mappers ? distinctAmong(count * mappers, input.likely) : count));
}

/** A step that needs the rows with equal keys in one task. */
export type Clustering = Aggregate | Distinct | Window;

export const isClustering = (plan: Plan): plan is Clustering =>
  plan.kind === "aggregate" || plan.kind === "distinct" || plan.kind === "window";

const keysOf = (plan: Clustering): readonly Expr[] =>
  plan.kind === "aggregate" ? plan.groupBy : plan.kind === "distinct" ? plan.keys : plan.partitionBy;

/** A rollup or a cube copies each row under new keys first. */
const expands = (plan: Clustering): boolean => plan.kind === "aggregate" && plan.groupingSets !== undefined;

export const reusesPartitioning = (plan: Clustering, input: Layout): boolean =>
  !expands(plan) && isClusteredBy(input, keysOf(plan));

export function clustered(plan: Clustering, input: Layout, world: World): Layout {
  const step = { kind: plan.kind, origin: plan.origin };
  if (reusesPartitioning(plan, input))
    return plan.kind === "window" || !input.afterJoin ? input : { ...input, afterJoin: undefined };
  const keys = keysOf(plan);
  const { rows } = world.data.of(plan);
  if (keys.length === 0) return single(plan, rows);
  const shuffledRows = plan.kind === "window" ? rows : partialRows(rows, world.data.of(plan.child).rows, input.tasks);
  const partitioning = expands(plan) ? undefined : hashedOn(keys, shufflePartitions(world.settings), step);
  return { tasks: readers(plan, shuffledRows, world), partitioning, shuffledRows };
}

export function repartitioned(plan: Repartition, input: Layout, world: World): Layout {
  const { rows } = world.data.of(plan);
  const asked = typeof plan.count === "number" ? plan.count : undefined;
  if (asked === 1) return single(plan, plan.how === "coalesce" ? input.shuffledRows : rows);
  if (plan.how === "coalesce")
    return { tasks: asked && Math.min(asked, input.tasks ?? asked), shuffledRows: input.shuffledRows };
  const count = asked ?? shufflePartitions(world.settings);
  const tasks = plan.count === "unknown" ? undefined : (asked ?? readers(plan, rows, world));
  if (plan.by.length === 0 || plan.how === "range") return { tasks, shuffledRows: rows };
  const { partitioning } = input;
  const places = placesIn(partitioning, plan.by);
  const isSame = places?.length === plan.by.length && places.every((place, at) => place === at);
  if (plan.how === "hash" && partitioning && isSame && partitioning.count === count && !partitioning.pieces)
    return { ...input, partitioning: { ...partitioning, promisedBy: plan.origin } };
  return {
    tasks,
    partitioning: hashedOn(plan.by, count, { kind: "repartition", origin: plan.origin }),
    shuffledRows: rows,
  };
}
