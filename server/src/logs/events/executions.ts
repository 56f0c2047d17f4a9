import {
  type ExecutedJoin,
  type ExecutedSide,
  type ExecutedStage,
  type Execution,
  executedJoins,
  type RunOperator,
  type RunPlan,
  type RunStatus,
} from "../../runs";
import { type PlanInfo, readPlanInfo } from "../plans/plan-info";
import { failureOf } from "./blame";
import { callSiteIn } from "./call-site";
import { executedStage, type StageWithReads } from "./executed-stage";
import type { ExecutionLog, PlanEvent } from "./execution-log";
import { type Fragment, fragmentsOf } from "./fragments";
import { countOf, type Json, parseObject, textOf } from "./json";
import { countedStages, metricTotals } from "./metric-totals";
import { listedSettings } from "./settings";
import type { StageLog } from "./stage-log";

const byId = (a: ExecutedStage, b: ExecutedStage): number => a.id - b.id;

const inOrderOfEnd = (stages: readonly StageLog[]): StageLog[] =>
  stages.toSorted((a, b) => (a.ended ?? Number.MAX_VALUE) - (b.ended ?? Number.MAX_VALUE));

const eventOf = (event: PlanEvent | undefined): Json | undefined => event && parseObject(event.bytes.toString());

const planIn = (event: Json | undefined): PlanInfo | undefined =>
  event?.sparkPlanInfo ? readPlanInfo(event.sparkPlanInfo) : undefined;

/** Whether AQE's last word on the plan was logged. The first such text is the outermost plan's. */
function isSettled(event: PlanEvent | undefined): boolean {
  const mark = "AdaptiveSparkPlan isFinalPlan=";
  const at = event?.bytes.indexOf(mark) ?? -1;
  return at < 0 || event?.bytes.toString("latin1", at + mark.length, at + mark.length + 4) === "true";
}

interface Measured {
  readonly plan: RunPlan | undefined;
  readonly stages: readonly ExecutedStage[];
  /** All those of the plan. */
  readonly joins: readonly ExecutedJoin[];
  /** Those whose inputs this execution computed, though their own stage may be another's, as with `rdd`. */
  readonly prepared: ReadonlySet<RunOperator>;
}

function measure(log: ExecutionLog, info: PlanInfo, initialPlan: RunPlan | undefined, now: number): Measured {
  const fragments = fragmentsOf(info, log.stages);
  const totals = metricTotals(info, fragments, log.driverTotals);
  info.fillMetrics((id) => totals.get(id));

  const fragmentsByStage = new Map(inOrderOfEnd(log.stages).map((stage): [StageLog, Fragment[]] => [stage, []]));
  for (const fragment of fragments) for (const stage of fragment.stages) fragmentsByStage.get(stage)?.push(fragment);
  const stages = new Map([...fragmentsByStage].map(([stage, own]) => [stage, executedStage(stage, now, info, own)]));

  const computed = new Set(
    fragments.filter(({ stages }) => stages.length > 0).map(({ operators }) => operators.at(-1)),
  );
  const homes = new Map<RunOperator, StageWithReads>();
  const prepared = new Set<RunOperator>();
  for (const fragment of fragments) {
    const [largest] = countedStages(fragment.stages, fragment).sort((a, b) => b.taskCount - a.taskCount);
    const home = largest && stages.get(largest);
    const isPrepared = fragment.reads.some(({ exchange }) => computed.has(exchange));
    for (const join of fragment.operators.filter(({ kind }) => kind === "join")) {
      if (home) homes.set(join, home);
      if (isPrepared) prepared.add(join);
    }
  }
  const { plan } = info;
  const joins = executedJoins(plan, initialPlan ?? plan).map((join): ExecutedJoin => {
    const home = homes.get(join.operator);
    const read = (side: ExecutedSide, at: number): ExecutedSide => ({
      ...side,
      input: home?.inputOf(join.operator, at),
    });
    return { ...join, stage: home?.stage, left: read(join.left, 0), right: read(join.right, 1) };
  });
  return { plan, joins, prepared, stages: [...stages.values()].map(({ stage }) => stage) };
}

const withoutPlan = (stages: readonly StageLog[], now: number): Measured => ({
  plan: undefined,
  stages: inOrderOfEnd(stages).map((stage) => executedStage(stage, now).stage),
  joins: [],
  prepared: new Set(),
});

function confOf(start: Json | undefined, log: ExecutionLog, atStartup: ReadonlyMap<string, string>) {
  if (start?.modifiedConfigs) return listedSettings(start.modifiedConfigs);
  return new Map([...(log.stageConf ?? [])].filter(([key, value]) => atStartup.get(key) !== value));
}

export function sqlExecution(log: ExecutionLog, now: number, startupConf: ReadonlyMap<string, string>): Execution {
  const start = eventOf(log.start);
  const first = planIn(start);
  const last = log.lastUpdate ? planIn(eventOf(log.lastUpdate)) : first;
  const initialPlan = last === first ? undefined : first?.plan;
  const { plan, stages, joins, prepared } = last ? measure(log, last, initialPlan, now) : withoutPlan(log.stages, now);

  const ended: RunStatus = log.end ? "succeeded" : "unfinished";
  const status = log.hasFailed ? "failed" : ended;
  const error = log.end?.error;
  const failure = status === "failed" ? failureOf(error === "none" ? undefined : error, joins, stages) : undefined;
  const isWhole = status === "succeeded" && isSettled(log.lastUpdate ?? log.start);
  const root = countOf(start?.rootExecutionId);
  return {
    id: log.id,
    parent: root === log.id ? undefined : root,
    status,
    seconds: log.secondsUntil(now),
    call: callSiteIn(textOf(start?.description)),
    conf: confOf(start, log, startupConf),
    initialPlan: plan && (initialPlan ?? plan),
    plan,
    isFinal: true,
    joins: joins.filter((join) => join.stage || join === failure?.join || (isWhole && prepared.has(join.operator))),
    stages: stages.toSorted(byId),
    failure,
  };
}

/** The stages of RDDs' jobs, and those that list files or infer a schema. */
export function jobsOutsideSql(logs: readonly StageLog[], now: number): Execution {
  const { stages } = withoutPlan(logs, now);
  const hasFailed = stages.some(({ status, failure }) => status === "failed" && failure !== "cancelled");
  const ended: RunStatus = stages.some(({ status }) => status === "unfinished") ? "unfinished" : "succeeded";
  return {
    id: undefined,
    parent: undefined,
    status: hasFailed ? "failed" : ended,
    seconds: undefined,
    call: undefined,
    conf: new Map(),
    initialPlan: undefined,
    plan: undefined,
    isFinal: true,
    joins: [],
    stages: stages.toSorted(byId),
    failure: hasFailed ? failureOf(undefined, [], stages) : undefined,
  };
}
