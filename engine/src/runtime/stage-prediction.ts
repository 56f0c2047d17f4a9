// The stages of the final plan, with what each input sends to each partition. These are worked out only on request.
import { keyDistribution, RealData, type Rows } from "../cardinality";
import { type Expr, operatorsOf, type Plan, SIDES } from "../logical";
import { childAt, type Exchange, type PhysicalPlan, physicalOperatorsOf, stagesOf } from "../physical";
import type { Execution } from "./execution";
import { aggregatesBeforeShuffle } from "./layout";
import { evenLoad, loadsOfInput, partitionRanges } from "./loads";
import { type Placement, placementOf, QUICK } from "./placement";
import type { PartitionLoad, StageInput, StagePrediction } from "./prediction";

type Contents = Omit<StageInput, "operator">;

const dealtEvenly = (rows: Rows, count: number | undefined): Contents => ({
  rows,
  partitions: rows.known && count ? [{ count, load: evenLoad(rows.likely / count) }] : undefined,
});

const loadsOf = (placement: Placement | undefined, partitions: number): PartitionLoad[] | undefined =>
  placement && loadsOfInput(partitionRanges([placement], partitions), 0);

/** The input of a join that an exchange or a broadcast carries. */
function joinContents(operator: PhysicalPlan, execution: Execution): Contents | undefined {
  if (operator.logical.kind !== "join") return undefined;
  const { ready, operator: join } = execution.runOf(operator.logical);
  const carries = (plan: PhysicalPlan | undefined): boolean =>
    plan === operator || (plan?.logical === operator.logical && carries(plan.children[0]));
  const side = SIDES.find((it) => carries(childAt(join, it)));
  if (!side) return undefined;
  const { rows } = ready.inputs[side].distribution;
  if (operator.kind !== "Exchange" || !ready.shuffled) return dealtEvenly(rows, 1);
  const { ranges, placements } = ready;
  return {
    rows,
    partitions: ranges ? loadsOfInput(ranges, SIDES.indexOf(side)) : loadsOf(placements[side], operator.target.count),
  };
}

/** Places the rows of `child` by `by`. A run follows only the values that its joins need, so these are followed anew. */
function placementBy(
  child: Plan,
  by: readonly Expr[],
  partitions: number,
  execution: Execution,
): Placement | undefined {
  const { origin } = child;
  const shuffle: Plan = { kind: "repartition", how: "hash", count: partitions, by, child, origin };
  const data = new RealData(operatorsOf(shuffle), execution.context.planning.catalog);
  const { cells, missing } = keyDistribution(data.of(child), by, origin);
  if (!cells || missing.length > 0) return undefined;
  return placementOf(cells, { keys: by, order: by.map((_, at) => at), partitions }, QUICK);
}

function exchangeContents(exchange: Exchange, execution: Execution): Contents {
  const { logical, target } = exchange;
  const { data } = execution.context;
  const rows = execution.layoutOf(exchange).shuffledRows ?? data.of(logical).rows;
  if (target.kind === "round-robin" || target.count === 1) return dealtEvenly(rows, target.count);
  // Spark samples the bounds of ranges, which is not modelled.
  if (target.kind === "range") return { rows, partitions: undefined };
  if (!aggregatesBeforeShuffle(logical)) {
    const keys = target.keys.map(([key]) => key as Expr);
    return {
      rows,
      partitions: loadsOf(placementBy(exchange.children[0].logical, keys, target.count, execution), target.count),
    };
  }
  // After a partial aggregation no key is hot, since a mapper writes each group once.
  const groups = data.of(logical).rows;
  if (!rows.known || !groups.known) return { rows, partitions: undefined };
  const spread = [{ rows: rows.likely, keys: groups.likely }];
  return { rows, partitions: loadsOf({ placed: new Map(), spread, hotKeys: [], guessed: false }, target.count) };
}

function contentsOf(operator: PhysicalPlan, execution: Execution): Contents {
  const ofJoin = joinContents(operator, execution);
  if (ofJoin) return ofJoin;
  if (operator.kind === "Exchange") return exchangeContents(operator, execution);
  const { rows } = execution.context.data.of(operator.logical);
  // Rows that arrive partitioned by a key, as in buckets, need not be even.
  const isKeyed = operator.partitioning.kind === "hash" && operator.partitioning.count > 1;
  const isEven = !isKeyed && (operator.children.length === 0 || execution.layoutOf(operator).tasks === 1);
  return isEven ? dealtEvenly(rows, execution.layoutOf(operator).tasks) : { rows, partitions: undefined };
}

export const stagePredictions = (finalPlan: PhysicalPlan, execution: Execution): StagePrediction[] =>
  stagesOf(physicalOperatorsOf(finalPlan)).map((stage) => ({
    ...stage,
    tasks: execution.layoutOf(stage.root).tasks,
    inputs: stage.inputs.map((operator) => ({ operator, ...contentsOf(operator, execution) })),
  }));
