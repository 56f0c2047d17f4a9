import type { Side } from "@joinlens/engine/logical";
import {
  type ExecutedJoin,
  type ExecutedSide,
  type ExecutedStage,
  type Execution,
  exchangeBeneath,
  executedJoins,
  type RunOperator,
  type RunPlan,
  type RunStatus,
} from "../../runs";
import { countOf, type Json, parseObject, textOf } from "../json";
import { type PlanInfo, readPlanInfo } from "../plans/plan-info";
import { failureOf } from "./blame";
import { callSiteIn } from "./call-site";
import { executedStage, type StageWithReads } from "./executed-stage";
import type { ExecutionLog, PlanEvent } from "./execution-log";
import { type Fragment, fragmentsOf } from "./fragments";
import { countedStages, metricTotals } from "./metric-totals";
import { listedSettings } from "./settings";
import type { StageLog } from "./stage-log";
import { StrayStages } from "./stray-stages";

const byId = (a: ExecutedStage, b: ExecutedStage): number => a.id - b.id;

const inOrderOfEnd = (stages: readonly StageLog[]): StageLog[] =>
  stages.toSorted((a, b) => (a.ended ?? Number.MAX_VALUE) - (b.ended ?? Number.MAX_VALUE));

const eventOf = (event: PlanEvent | undefined): Json | undefined => event && parseObject(event.bytes.toString());

const planIn = (event: Json | undefined): PlanInfo | undefined =>
  event?.sparkPlanInfo ? readPlanInfo(event.sparkPlanInfo) : undefined;

interface Measured {
  /** In the order in which they ended. */
  readonly stages: readonly ExecutedStage[];
  /** All those of the plan. */
  readonly joins: readonly ExecutedJoin[];
  /** Those of them that some stage ran, or of which the log cannot tell. */
  readonly started: ReadonlySet<RunOperator>;
}

/** The stage that runs a join, and whether it is the only one. */
type Home = StageWithReads & { readonly isOnly: boolean };

interface Context {
  /** The time of the log's last event. */
  readonly now: number;
  readonly startupConf: ReadonlyMap<string, string>;
  readonly strays: StrayStages;
  /** No stage of the log tells what it ran. */
  readonly isBare: boolean;
}

/** A plan that is run again reads the shuffles of its first run, so that only its readers count their rows. */
function sideIn(home: Home | undefined, join: ExecutedJoin, side: Side): ExecutedSide {
  const { operator, outputRows } = join;
  const at = side === "left" ? 0 : 1;
  const input = home?.inputOf(operator, at);
  const isReadOnce =
    outputRows !== undefined && home?.isOnly && operator.strategy !== "CartesianProduct" && !operator.skewSplit;
  const read = isReadOnce && input?.operator === exchangeBeneath(operator.children[at]) ? input?.rows : undefined;
  return { ...join[side], rows: join[side].rows ?? read?.reduce((sum, rows) => sum + rows, 0), input };
}

function measure(
  log: ExecutionLog,
  info: PlanInfo,
  initialPlan: RunPlan | undefined,
  { now, strays, isBare }: Context,
): Measured {
  const ids = new Set([...info.accumulators.values()].flatMap(({ all }) => all));
  const fragments = fragmentsOf(info, log.stages, strays.take(ids));
  strays.add(log.stages, ids);
  const totals = metricTotals(info, fragments, log.driverTotals);
  info.fillMetrics((id) => totals.get(id));

  const fragmentsByStage = new Map(inOrderOfEnd(log.stages).map((stage): [StageLog, Fragment[]] => [stage, []]));
  for (const fragment of fragments) for (const stage of fragment.stages) fragmentsByStage.get(stage)?.push(fragment);
  const stages = new Map([...fragmentsByStage].map(([stage, own]) => [stage, executedStage(stage, now, info, own)]));

  const homes = new Map<RunOperator, Home | undefined>();
  for (const fragment of fragments) {
    const [largest, ...others] = countedStages(fragment.stages, fragment).sort((a, b) => b.taskCount - a.taskCount);
    if (!largest) continue;
    const stage = stages.get(largest);
    for (const operator of fragment.operators)
      if (operator.kind === "join") homes.set(operator, stage && { ...stage, isOnly: others.length === 0 });
  }
  const joins = executedJoins(info.plan, initialPlan).map((join): ExecutedJoin => {
    const home = homes.get(join.operator);
    return { ...join, stage: home?.stage, left: sideIn(home, join, "left"), right: sideIn(home, join, "right") };
  });
  const untold = joins
    .map(({ operator }) => operator)
    .filter((operator) => isBare || info.accumulators.get(operator)?.all.length === 0);
  return {
    joins,
    started: new Set([...homes.keys(), ...untold]),
    stages: [...stages.values()].map(({ stage }) => stage),
  };
}

function withoutPlan(stages: readonly StageLog[], now: number): Measured {
  return {
    stages: inOrderOfEnd(stages).map((stage) => executedStage(stage, now).stage),
    joins: [],
    started: new Set(),
  };
}

function confOf(start: Json | undefined, log: ExecutionLog, atStartup: ReadonlyMap<string, string>) {
  if (start?.modifiedConfigs) return listedSettings(start.modifiedConfigs);
  return new Map([...(log.firstStage?.conf ?? [])].filter(([key, value]) => atStartup.get(key) !== value));
}

function sqlExecution(log: ExecutionLog, context: Context): Execution {
  const start = eventOf(log.start);
  const first = planIn(start);
  const last = log.lastUpdate ? planIn(eventOf(log.lastUpdate)) : first;
  const { stages, joins, started } = last
    ? measure(log, last, first?.plan, context)
    : withoutPlan(log.stages, context.now);
  const ended: RunStatus = log.end ? "succeeded" : "unfinished";
  const error = log.end?.error;
  const failure = log.hasFailed ? failureOf(error === "none" ? undefined : error, joins, stages) : undefined;
  const root = countOf(start?.rootExecutionId);
  return {
    id: log.id,
    parent: root === log.id ? undefined : root,
    status: failure ? "failed" : ended,
    seconds: log.secondsUntil(context.now),
    call: callSiteIn(textOf(start?.description)) ?? log.firstStage?.call,
    conf: confOf(start, log, context.startupConf),
    initialPlan: last && (first ?? last).plan,
    plan: last?.plan,
    isFinal: true,
    joins: joins.filter((join) => started.has(join.operator) || join === failure?.join),
    stages: stages.toSorted(byId),
    failure,
  };
}

/** The stages of RDDs' jobs, and those that list files or infer a schema. */
function jobsOutsideSql(logs: readonly StageLog[], now: number): Execution {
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

/** `logs` are in the order in which they started. It is emptied from its end, so that each is freed once it is read. */
export function executionsOf(logs: ExecutionLog[], now: number, startupConf: ReadonlyMap<string, string>): Execution[] {
  const isBare = logs.every(({ stages }) => stages.every((stage) => stage.isBare));
  const context = { now, startupConf, strays: new StrayStages(), isBare };
  const outside = logs.flatMap(({ id, stages }) => (id === undefined ? stages : []));
  const executions: Execution[] = [];
  for (let log = logs.pop(); log; log = logs.pop()) {
    if (log.id !== undefined) executions.push(sqlExecution(log, context));
    else context.strays.add(log.stages);
    if (outside[0] && log.stages[0] === outside[0]) executions.push(jobsOutsideSql(outside, now));
  }
  return executions.reverse();
}
