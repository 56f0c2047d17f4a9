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

/** The RAPIDS accelerator shuffles whole batches, and Spark counts each as one record. */
export const countsBatches = ({ kind, name }: RunOperator): boolean => kind === "exchange" && name.startsWith("Gpu");

const isCodegen = (name: string): boolean => name.startsWith("WholeStageCodegen");

/** The accumulators that only this operator's own stage updates. An exchange's others are updated by its readers. */
function ownAccumulators(info: PlanInfo, operator: RunOperator): readonly number[] {
  const { kind, name } = operator;
  if (kind === "reuse" || kind === "shuffle-read" || (kind === "wrapper" && !isCodegen(name))) return [];
  if (!endsStage(operator)) return info.accumulators.get(operator)?.all ?? [];
  return (["shuffledRows", "shuffleBytes", "dataBytes"] as const).flatMap((metric) => idsOf(info, operator, metric));
}

interface Candidate {
  readonly fragment: Fragment;
  /** No stage has updated its accumulators. */
  readonly isFree: boolean;
  readonly codegens: readonly string[];
  /** Also those of the exchanges that it reads, and of the caches' plans, whose RDDs a stage lists even if it skips them. */
  readonly scopes: ReadonlySet<string>;
  readonly readIds: readonly number[];
}

function candidateOf(info: PlanInfo, fragment: Fragment): Candidate {
  const scopesOf = (operators: readonly RunOperator[]) =>
    operators.flatMap((operator) => info.accumulators.get(operator)?.scope ?? []);
  const top = fragment.operators.at(-1) as RunOperator;
  const narrow = postOrder(top, (operator) => (operator !== top && endsStage(operator) ? [] : operator.children));
  return {
    fragment,
    isFree: fragment.stages.length === 0,
    codegens: scopesOf(fragment.operators).filter(isCodegen),
    scopes: new Set(scopesOf(narrow)),
    readIds: fragment.reads.flatMap(({ exchange }) => idsOf(info, exchange, "recordsRead")),
  };
}

/**
 * A stage with no successful task has updated nothing, but its RDDs are named after the operators that made them. The
 * last RDD may be named after the operator that started the job, and a name in lower case is a method of RDDs.
 */
function fitsScopes(candidate: Candidate, { scopes }: StageLog): boolean {
  const operators = scopes.slice(scopes.length > 1 ? 1 : 0).filter((scope) => /^[A-Z]/.test(scope));
  return (
    operators.length > 0 &&
    operators.every((scope) => candidate.scopes.has(scope)) &&
    candidate.codegens.every((name) => scopes.includes(name))
  );
}

/** The one that fits, or else the one of them that no stage has run. */
function onlyOf(fitting: readonly Candidate[]): Candidate[] {
  const free = fitting.length > 1 ? fitting.filter(({ isFree }) => isFree) : [...fitting];
  return free.length === 1 ? free : [];
}

/** What a stage ran that updated no operator's own metric. `parents` are the exchanges whose RDDs it depends on. */
function fittingOf(
  stage: StageLog,
  parents: readonly (RunOperator | undefined)[],
  all: readonly Candidate[],
): Candidate[] {
  // A stage that only reads a shuffle has its exchange's metrics. Any other's belong to a plan that AQE has dropped.
  if (stage.metrics.size > 0)
    return onlyOf(all.filter(({ isFree, readIds }) => isFree && readIds.some((id) => stage.metrics.has(id))));
  const fed = all.filter(({ fragment: { reads } }) => {
    const shuffles = reads.filter(({ exchange }) => exchange.kind !== "broadcast");
    return shuffles.length > 0 && shuffles.every(({ exchange }) => parents.includes(exchange));
  });
  const caches = fed.filter(({ fragment, isFree }) => fragment.fillsCache && isFree);
  const readers = fed.filter(
    ({ fragment: { reads, fillsCache } }) =>
      !fillsCache && parents.every((parent) => reads.some(({ exchange }) => exchange === parent)),
  );
  const own = onlyOf(readers.length === 1 ? readers : all.filter((candidate) => fitsScopes(candidate, stage)));
  return [...new Set([...caches, ...own])];
}

/** The plan's fragments, each after those that it reads, and with the stages that ran it, or else the strays. */
export function fragmentsOf(info: PlanInfo, stages: readonly StageLog[], strays: readonly StageLog[]): Fragment[] {
  const fragments = cutIntoFragments(info);
  const owners = new Map<number, Fragment>();
  for (const fragment of fragments)
    for (const operator of fragment.operators)
      for (const id of ownAccumulators(info, operator)) owners.set(id, fragment);

  const updatedBy = ({ metrics }: StageLog) => new Set([...metrics.keys()].flatMap((id) => owners.get(id) ?? []));
  const unplaced = stages.filter((stage) => {
    const own = updatedBy(stage);
    for (const fragment of own) fragment.stages.push(stage);
    return own.size === 0;
  });

  const candidates = unplaced.length > 0 ? fragments.map((fragment) => candidateOf(info, fragment)) : [];
  const shuffles = new Map(
    fragments.flatMap(({ operators, stages }) => stages.map(({ rdd }) => [rdd, operators.at(-1)])),
  );
  for (const stage of unplaced) {
    const parents = stage.parentRdds.map((rdd) => shuffles.get(rdd));
    for (const { fragment } of fittingOf(stage, parents, candidates)) fragment.stages.push(stage);
  }
  // With neither accumulators nor RDDs, a stage is known only where it is the one reader of the plan's shuffles.
  const [reader, ...rivals] = fragments.filter(({ reads }) =>
    reads.some(({ exchange }) => exchange.kind === "exchange"),
  );
  const reading = stages.filter((stage) => stage.readsShuffle);
  if (reader?.stages.length === 0 && rivals.length === 0 && reading.length === 1)
    reader.stages.push(...reading.filter(({ isBare }) => isBare));
  const idle = new Set(fragments.filter((fragment) => fragment.stages.length === 0));
  for (const stray of strays)
    for (const fragment of updatedBy(stray)) if (idle.has(fragment)) fragment.stages.push(stray);
  for (const fragment of fragments) fragment.stages.sort((a, b) => a.id - b.id);
  return fragments;
}
