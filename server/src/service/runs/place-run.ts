// Puts a run on the code. No join carries a line, so each execution's plan is aligned with those of the code's actions.
import { append, memoize, type Origin } from "@joinlens/engine/base";
import { type HintStrategy, SIDES } from "@joinlens/engine/logical";
import type { PhysicalPlan, Strategy } from "@joinlens/engine/physical";
import type { JoinPrediction, Simulation, StagePrediction, StepPrediction } from "@joinlens/engine/runtime";
import type { ExecutedJoin, ExecutedStage, RunOperator, RunPlan, ScanOperator, SparkRun } from "../../runs";
import { startOf, stepOf } from "../../runs/stage-steps";
import type { Analysis } from "../report";
import { type Candidate, candidatesFor, originOf } from "./align/candidates";
import { fitQueries, takesOnePath } from "./align/fits";
import { weighByFile } from "./align/likely-files";
import { type Choice, chooseActions } from "./align/order";
import { initialNodesOf, shapeOfRun } from "./align/run-shape";
import type { Counterpart, JoinPlacement, RunPlacement, ScanPlacement, StagePlacement, Unplaced } from "./placement";

function counterpartOf({ fit: { action, differs, isOnLine }, isMoved }: Candidate): Counterpart {
  const changed = differs || isOnLine === false || !!isMoved;
  return { analysis: action.analysis, action: action.simulation(), changed };
}

const predictionsOf = memoize(
  ({ joins }: Simulation) => new Map(joins.map((prediction) => [prediction.join, prediction])),
);

const HINTS: Partial<Record<Strategy, HintStrategy>> = {
  BroadcastHashJoin: "broadcast",
  SortMergeJoin: "merge",
  ShuffledHashJoin: "shuffle_hash",
};

/** Sizes do not explain that Spark's planner passed over a hint which it can follow. */
function hasNewHint({ join, planned: { choice } }: JoinPrediction, planned: Strategy | undefined): boolean {
  const hint = choice && planned && choice.strategy !== planned && HINTS[choice.strategy];
  return !!hint && SIDES.some((side) => join.hints?.[side]?.strategy === hint);
}

function placeJoin(candidates: readonly Candidate[], planned: Strategy | undefined): JoinPlacement | Unplaced {
  const among = candidates.flatMap((candidate) => {
    const counterpart = counterpartOf(candidate);
    const { logical } = candidate.node.operator;
    const prediction = logical.kind === "join" && predictionsOf(counterpart.action).get(logical);
    if (!prediction) return [];
    const changed = counterpart.changed || (!takesOnePath(candidate.fit.action) && hasNewHint(prediction, planned));
    return { ...counterpart, changed, prediction, swapped: candidate.pairing.swapped };
  });
  return among.length > 1 ? { unplaced: "tie", among } : (among[0] ?? { unplaced: "no-match" });
}

/** A query that runs a thousand times has the same candidates each time. */
const placementsAmong = memoize((_: readonly Candidate[]) => new Map<Strategy | undefined, JoinPlacement | Unplaced>());

/** Whether an operator of the final plan does the work of one of the first plan. AQE keeps the logical operators. */
function standsFor(final: PhysicalPlan, initial: PhysicalPlan): boolean {
  if (final.logical !== initial.logical) return false;
  if (initial.logical.kind === "join") return final.children.length === 2;
  return final.kind === initial.kind && ("mode" in final ? "mode" in initial && final.mode === initial.mode : true);
}

const stagesByStart = memoize(({ stages }: Simulation) => {
  const byStart = new Map<Origin, StagePrediction[]>();
  for (const stage of stages)
    for (const origin of new Set(stage.inputs.map(({ logical }) => logical.origin))) append(byStart, origin, stage);
  return byStart;
});

const readersIn = memoize(
  ({ operators }: RunPlan) =>
    new Map(operators.toReversed().flatMap((reader) => reader.children.map((child) => [child, reader] as const))),
);

/**
 * The start of a stage that does not show its own. One that failed or got no rows has no input, and one that broadcasts
 * a shuffle lacks the join that the shuffle was made for.
 */
function hiddenStart({ operators, inputs }: ExecutedStage, plan: RunPlan): RunOperator | undefined {
  if (inputs.length === 0) return operators.find((operator) => operator.kind === "scan" || stepOf(operator));
  let reader = operators.at(-1);
  if (reader?.kind !== "broadcast") return undefined;
  while (reader && !shapeOfRun(plan).nodeOf.has(reader)) reader = readersIn(plan).get(reader);
  return reader?.kind === "join" ? reader : undefined;
}

/** Places the parts of one execution. */
class ExecutionPlacer {
  private readonly candidates = memoize((operator: RunOperator): Candidate[] =>
    candidatesFor(initialNodesOf(this.choice.execution).get(operator) ?? [], this.choice),
  );

  constructor(private readonly choice: Choice) {}

  join({ operator, initial }: ExecutedJoin): JoinPlacement | Unplaced {
    const candidates = this.candidates(operator);
    const known = placementsAmong(candidates);
    const placement = known.get(initial?.strategy) ?? placeJoin(candidates, initial?.strategy);
    known.set(initial?.strategy, placement);
    return placement;
  }

  scan(operator: ScanOperator): ScanPlacement | undefined {
    const found = this.only(operator);
    const scan = found?.node.operator.logical;
    return found && scan?.kind === "scan" ? { ...counterpartOf(found), scan } : undefined;
  }

  stage(executed: ExecutedStage): StagePlacement | undefined {
    const { plan } = this.choice.execution;
    const operator = startOf(executed).operator ?? (plan && hiddenStart(executed, plan));
    const start = operator && this.only(operator);
    if (!start) return undefined;
    const counterpart = counterpartOf(start);
    const origin = originOf(start.node);
    // A join that has taken a window's place has the window's line, but none of its figures.
    if (operator.kind === "window" && start.node.join)
      return { ...counterpart, changed: true, origin, stage: undefined, steps: [] };
    const placed = (operators: readonly RunOperator[]): PhysicalPlan[] =>
      operators.flatMap((each) => {
        const found = this.only(each);
        return found?.fit === start.fit ? found.node.operator : [];
      });
    const all = placed([...executed.operators, ...executed.inputs.map((input) => input.operator)]);
    const shared = ({ operators }: StagePrediction): number =>
      all.filter((own) => operators.some((it) => standsFor(it, own))).length;
    const [stage] = (stagesByStart(counterpart.action).get(origin) ?? [])
      .filter(({ operators }) => operators.some((each) => standsFor(each, start.node.operator)))
      .sort((a, b) => shared(b) - shared(a));
    return { ...counterpart, origin, stage, steps: this.stepsOf(executed, counterpart.action, placed, stage) };
  }

  /** A repartition belongs to the stage that reads its shuffle, and an aggregate to the one that finishes it. */
  private stepsOf(
    { operators, inputs }: ExecutedStage,
    action: Simulation,
    placed: (operators: readonly RunOperator[]) => PhysicalPlan[],
    stage: StagePrediction | undefined,
  ): StepPrediction[] {
    const { plan } = this.choice.execution;
    const own = operators.filter((each) => each.kind !== "exchange" && !(plan && shapeOfRun(plan).partials.has(each)));
    const ran = placed([...inputs.map(({ operator }) => operator), ...own]);
    const has = (kind: RunOperator["kind"]): boolean => operators.some((each) => each.kind === kind);
    return action.steps.filter((step) => {
      if (step.kind === "write") return has("write");
      if (step.kind === "coalesce") return has("coalesce") && (!stage || step.stage === stage);
      return ran.some((operator) => standsFor(step.operator, operator));
    });
  }

  private only(operator: RunOperator): Candidate | undefined {
    const found = this.candidates(operator);
    return found.length === 1 ? found[0] : undefined;
  }
}

/** Enough to keep a tie a tie, and few enough to place again at each keystroke. */
const MOST_RIVALS = 8;

/** Those of the analyses that fit some query of the run best. Placing the run in the others too would change no line. */
export function contendersFor(run: SparkRun, analyses: readonly Analysis[]): Analysis[] {
  const queries = fitQueries(run, analyses);
  weighByFile(queries, run);
  const best = queries.flatMap(({ fits }) => {
    const ranked = fits.toSorted((a, b) => b.score - a.score).map(({ action }) => action.analysis);
    return [...new Set(ranked)].slice(0, MOST_RIVALS);
  });
  const kept = new Set(best);
  return analyses.filter((analysis) => kept.has(analysis));
}

/** Places a run's joins, stages and scans in these analyses, which know the columns that the run's scans list. */
export function placeRun(run: SparkRun, analyses: readonly Analysis[]): RunPlacement {
  const unplaced: Unplaced = { unplaced: analyses.length > 0 ? "no-match" : "no-code" };
  const joins = new Map<ExecutedJoin, JoinPlacement | Unplaced>(
    run.executions.flatMap((execution) => execution.joins).map((join) => [join, unplaced]),
  );
  const stages = new Map<ExecutedStage, StagePlacement>();
  const scans = new Map<ScanOperator, ScanPlacement>();
  const queries = analyses.length > 0 ? fitQueries(run, analyses) : [];
  weighByFile(queries, run);
  for (const choice of chooseActions(run.executions, queries)) {
    const { execution } = choice;
    const placer = new ExecutionPlacer(choice);
    for (const join of execution.joins) joins.set(join, placer.join(join));
    for (const stage of execution.stages) {
      const placed = placer.stage(stage);
      if (placed) stages.set(stage, placed);
    }
    for (const operator of execution.plan?.operators ?? []) {
      const placed = operator.kind === "scan" && !scans.has(operator) && placer.scan(operator);
      if (placed) scans.set(operator, placed);
    }
  }
  return { joins, stages, scans };
}
