// No event says which operators a stage runs. So the plan is cut where Spark cuts it, and each fragment is found among
// the stages by the accumulators that its operators update.
import { postOrder } from "@joinlens/engine/base";
import type { RunOperator } from "../../runs";
import type { Metric, PlanInfo } from "../plans/plan-info";
import type { StageLog } from "./stage-log";

/** The operators between exchanges, which run in the same tasks. */
export interface Fragment {
  /** Each after its inputs. The exchange that it writes is the last. */
  readonly operators: readonly RunOperator[];
  /** The exchanges and broadcasts that it reads, once for each reader. */
  readonly reads: readonly { readonly reader: RunOperator; readonly exchange: RunOperator }[];
  /** It runs in whichever stage first needs a partition of the cache. */
  readonly fillsCache: boolean;
  /** A sort samples its input first, and `take` reads a few partitions at a time, so there may be several. */
  readonly stages: StageLog[];
}

/** A limit at the top of a query, or of its write, makes a shuffle of its own. */
const endsStage = ({ kind, name }: RunOperator): boolean =>
  kind === "exchange" || kind === "broadcast" || /^(TakeOrderedAndProject|CollectLimit)$/.test(name);

const hidesInputs = ({ kind }: RunOperator): boolean => kind === "cache" || kind === "empty";

function cutIntoFragments({ plan }: PlanInfo): Fragment[] {
  const tops = new Set([plan.root, ...plan.operators.filter(endsStage)]);
  const cached = new Set<RunOperator>();
  for (const operator of plan.operators) {
    for (const top of [...operator.subqueries, ...(hidesInputs(operator) ? operator.children : [])]) tops.add(top);
    if (operator.kind === "cache") for (const child of operator.children) cached.add(child);
  }
  const inputsOf = (operator: RunOperator) => (hidesInputs(operator) ? [] : operator.children);
  return plan.operators
    .filter((operator) => tops.has(operator))
    .map((top) => {
      const operators = postOrder(top, (operator) => inputsOf(operator).filter((child) => !endsStage(child)));
      const reads = operators.flatMap((reader) =>
        inputsOf(reader)
          .filter(endsStage)
          .map((exchange) => ({ reader, exchange })),
      );
      return { operators, reads, fillsCache: cached.has(top), stages: [] };
    });
}

export const idsOf = (info: PlanInfo, operator: RunOperator, metric: Metric): readonly number[] =>
  info.accumulators.get(operator)?.byMetric[metric] ?? [];

const isCodegen = (name: string): boolean => name.startsWith("WholeStageCodegen");

/** The accumulators that only this operator's own stage updates. An exchange's others are updated by its readers. */
function ownAccumulators(info: PlanInfo, operator: RunOperator): readonly number[] {
  const { kind, name } = operator;
  if (kind === "reuse" || kind === "shuffle-read" || (kind === "wrapper" && !isCodegen(name))) return [];
  if (!endsStage(operator)) return info.accumulators.get(operator)?.all ?? [];
  return (["shuffledRows", "shuffleBytes", "dataBytes"] as const).flatMap((metric) => idsOf(info, operator, metric));
}

/**
 * A stage with no successful task has updated nothing, but its RDDs are named after the operators that made them. The
 * last RDD may be named after the operator that started the job, which is another stage's.
 */
function fitsScopes(names: ReadonlySet<string>, planNames: ReadonlySet<string>, { scopes }: StageLog): boolean {
  const own = (scopes.length > 1 ? scopes.slice(1) : scopes).filter((scope) => scope && planNames.has(scope));
  return (
    own.length > 0 &&
    own.every((scope) => names.has(scope as string)) &&
    [...names].every((name) => !isCodegen(name) || scopes.includes(name))
  );
}

/** The plan's fragments, each after those that it reads, and with those of these stages that ran it. */
export function fragmentsOf(info: PlanInfo, stages: readonly StageLog[]): Fragment[] {
  const fragments = cutIntoFragments(info);
  const owners = new Map<number, Fragment>();
  for (const fragment of fragments)
    for (const operator of fragment.operators)
      for (const id of ownAccumulators(info, operator)) owners.set(id, fragment);

  const unplaced = stages.filter((stage) => {
    const own = new Set([...stage.metrics.keys()].flatMap((id) => owners.get(id) ?? []));
    for (const fragment of own) fragment.stages.push(stage);
    return own.size === 0;
  });
  if (unplaced.length === 0) return fragments;

  const namesOf = (operators: readonly RunOperator[]) =>
    new Set(operators.flatMap((operator) => info.accumulators.get(operator)?.scope ?? []));
  const planNames = namesOf(info.plan.operators);
  const candidates = fragments.map((fragment) => {
    const exchanges = fragment.reads.map(({ exchange }) => exchange);
    return {
      fragment,
      isFree: fragment.stages.length === 0,
      names: namesOf([...fragment.operators, ...exchanges]),
      readIds: exchanges.flatMap((exchange) => idsOf(info, exchange, "recordsRead")),
    };
  });
  for (const stage of unplaced) {
    // One that has updated metrics of another plan belongs to a part that AQE has since dropped.
    const fitting = candidates.filter(({ isFree, names, readIds }) =>
      stage.metrics.size > 0
        ? isFree && readIds.some((id) => stage.metrics.has(id))
        : fitsScopes(names, planNames, stage),
    );
    const free = fitting.length > 1 ? fitting.filter(({ isFree }) => isFree) : fitting;
    if (free.length === 1) free[0]?.fragment.stages.push(stage);
  }
  return fragments;
}
