// An error names no stage and no join. They follow from which stage failed, or from which broadcast never finished.
import {
  type ExecutedJoin,
  type ExecutedStage,
  exchangeBeneath,
  type Failure,
  type FailureKind,
  type RunOperator,
} from "../../runs";

/** Any operator can throw an error or lose a shuffle file, but a join's rows can exhaust a task. */
const EXHAUSTION = new Set<FailureKind>(["hash-table-memory", "out-of-memory", "disk-full", "executor-lost"]);

const only = <Item>(items: readonly Item[]): Item | undefined => (items.length === 1 ? items[0] : undefined);

function joinReading(broadcast: RunOperator | undefined, joins: readonly ExecutedJoin[]): ExecutedJoin | undefined {
  return (
    broadcast &&
    only(joins.filter(({ operator }) => operator.children.some((side) => exchangeBeneath(side) === broadcast)))
  );
}

function broadcastOf(stage: ExecutedStage | undefined): RunOperator | undefined {
  const last = stage?.operators.at(-1);
  return last?.kind === "broadcast" ? last : undefined;
}

/** The driver builds a broadcast once its stage has ended, and posts its size only if that succeeds. */
function brokenBroadcast(kind: FailureKind, joins: readonly ExecutedJoin[], stages: readonly ExecutedStage[]): Failure {
  const broadcasts = joins.flatMap(({ operator }) => operator.children.flatMap((side) => exchangeBeneath(side) ?? []));
  const unbuilt = [...new Set(broadcasts)]
    .filter((operator) => operator.kind === "broadcast" && operator.metrics.dataBytes === undefined)
    .map((broadcast) => ({ broadcast, stage: stages.findLast((stage) => broadcastOf(stage) === broadcast) }));
  // Local data is broadcast with no stage. One that times out is most often still being computed.
  const possible = unbuilt.filter(
    ({ stage }) => kind === "broadcast-timeout" || !stage || stage.status === "succeeded",
  );
  const started = possible.filter(({ stage }) => stage);
  const blamed = only(started.length > 0 ? started : possible);
  return { kind, stage: blamed?.stage, join: joinReading(blamed?.broadcast, joins) };
}

function joinBehind(kind: FailureKind, stage: ExecutedStage, joins: readonly ExecutedJoin[]): ExecutedJoin | undefined {
  if (kind === "result-too-large") return joinReading(broadcastOf(stage), joins);
  if (!EXHAUSTION.has(kind)) return undefined;
  const own = joins.filter(({ operator }) => stage.operators.includes(operator));
  return only(own.filter(({ operator }) => kind !== "hash-table-memory" || operator.strategy === "ShuffledHashJoin"));
}

/** `error` is the execution's own, if Spark logged it. `stages` are in the order in which they ended. */
export function failureOf(
  error: FailureKind | undefined,
  joins: readonly ExecutedJoin[],
  stages: readonly ExecutedStage[],
): Failure {
  if (error?.startsWith("broadcast-")) return brokenBroadcast(error, joins, stages);
  // The first to fail makes Spark cancel the others.
  const failed = stages.filter(({ failure }) => failure && failure !== "cancelled");
  const stage = failed.find(({ failure }) => failure === error) ?? failed[0];
  const kind = (error === "other" ? undefined : error) ?? stage?.failure ?? "other";
  return { kind, stage, join: stage && joinBehind(kind, stage, joins) };
}
