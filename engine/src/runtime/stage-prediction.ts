// Turns the final plan into the stages and steps that rules, fixes and reports read.
import { concatMap, lazy, type Phrase, phrase } from "../base";
import {
  assumptionsOf,
  type Estimate,
  exact,
  gathered,
  guessesIn,
  type KnownEstimate,
  missingOf,
  product,
  type Rows,
  ranged,
  resized,
  sum,
  total,
  unknown,
} from "../cardinality";
import type { Expr } from "../logical";
import { givesResult, type PhysicalPlan, type Stage, stagesToRun } from "../physical";
import type { Execution } from "./execution";
import { unreadSettings, withoutRepeats } from "./join-remarks";
import { largestOf, medianOf } from "./loads";
import { observedTaskSet, stageCircumstances } from "./observed-tasks";
import type {
  PartitionGroup,
  Simulation,
  StagePrediction,
  StageTask,
  StageTasks,
  StepKind,
  StepPrediction,
} from "./prediction";
import { keysOf } from "./shuffle-writes";
import { stageSpill } from "./spill";
import { startOf } from "./stage-inputs";
import { StageTaskModel } from "./stage-tasks";
import { largestGroupOf, unspilledBytesOf } from "./step-groups";
import { type TaskRange, type TaskSet, taskCount } from "./task-sets";

const heldRowsOf = ({ heldRows }: TaskRange): number => heldRows;

function groupsOf(ranges: readonly TaskRange[]): PartitionGroup[] {
  const groups: PartitionGroup[] = [];
  for (const { count, heldRows: rows, hotKeys } of ranges.toSorted((a, b) => b.heldRows - a.heldRows)) {
    const last = groups.at(-1);
    const isAlike = last && last.rows - rows <= rows * 1e-9 && last.hotKeys.length + hotKeys.length === 0;
    if (isAlike) groups[groups.length - 1] = { ...last, count: last.count + count };
    else groups.push({ count, rows, hotKeys });
  }
  return groups;
}

const rowsOf = (inputs: TaskSet["inputs"]): Estimate =>
  inputs.reduce<Estimate>((sofar, { rows }) => sum(sofar, rows), exact(0));

/** The rows whose key is a guess may really be in another task, and others like them in this one. */
function withGuesses(
  estimate: KnownEstimate,
  { start, hotKeys, heldRows }: TaskRange,
  inputs: TaskSet["inputs"],
): KnownEstimate {
  const { cells = [] } = inputs.find((input) => input.start === start) ?? {};
  const guesses = hotKeys.length > 0 ? guessesIn(cells) : [];
  if (guesses.length === 0) return estimate;
  const allRows = total(cells, ({ rows }) => rows);
  const doubt = (total(guesses, ({ share }) => share) * allRows) / heldRows;
  // Whichever value a hot key's rows have, they are in one task together.
  const together = (Math.max(...guesses.map(({ largest }) => largest)) * allRows) / heldRows;
  const { low, likely, high, assumptions, bound } = estimate;
  const guessed = guesses.map(({ assumption }) => assumption);
  return ranged(
    low * Math.max(Math.min(1, together), 1 - doubt),
    likely,
    high * (1 + doubt),
    gathered(assumptions, guessed),
    bound,
  );
}

function tasksOf({ ranges, inputs }: TaskSet, stage: Stage, execution: Execution): StageTasks | undefined {
  if (!ranges?.length) return undefined;
  // A task is as uncertain as all the stage's rows together.
  const allRows = rowsOf(inputs);
  const allBytes = inputs.reduce<Estimate>(
    (sofar, { rows, width }) => sum(sofar, product(rows, width.bytes)),
    exact(0),
  );
  const share = (whole: Estimate, amount: number, range: TaskRange) =>
    whole.known
      ? withGuesses(resized(whole, amount), range, inputs)
      : { known: false as const, missing: whole.missing };
  const taskOf = (range: TaskRange): StageTask => ({
    rows: share(allRows, range.rows, range),
    heldRows: share(allRows, range.heldRows, range),
    bytes: share(allBytes, range.bytes, range),
    hotKeys: range.hotKeys.toSorted((a, b) => b.rows - a.rows),
    start: range.start,
    get spill() {
      return stageSpill(stage, range, execution);
    },
  });
  const groups = lazy(() => groupsOf(ranges));
  return {
    count: taskCount(ranges),
    largest: taskOf(largestOf(ranges, heldRowsOf)),
    median: taskOf(medianOf(ranges, heldRowsOf)),
    longestRead: taskOf(largestOf(ranges, ({ rows }) => rows)),
    get groups() {
      return groups();
    },
  };
}

function stagePrediction(stage: Stage, model: StageTaskModel, execution: Execution): StagePrediction {
  const { settings, planning } = execution.context;
  const { operators, inputs } = stage;
  const circumstances = lazy(() => stageCircumstances(stage, settings));
  const observed = planning.observed?.stages.find((seen) => seen.circumstances === circumstances())?.tasks;
  const set = lazy(() => (observed ? observedTaskSet(model.tasksOf(stage.root), observed) : model.tasksOf(stage.root)));
  const { streaming } = execution.provenanceOf(stage.root.logical);
  const tasks = lazy(() => (streaming ? undefined : tasksOf(set(), stage, execution)));
  const coalesce = operators.findLast((operator) => operator.kind === "Coalesce");
  const fromInputs = <Item>(listOf: (input: TaskSet["inputs"][number]) => readonly Item[]): Item[] =>
    concatMap(set().inputs, listOf);
  return {
    ...stage,
    observed,
    circumstances,
    start: startOf(inputs.find(({ kind }) => kind !== "BroadcastExchange") ?? (inputs[0] as PhysicalPlan)),
    coalescedBy: coalesce?.logical,
    get uncoalesced() {
      return coalesce && tasksOf(model.tasksOf(coalesce.children[0]), stage, execution);
    },
    stopsEarly: operators.some(({ kind }) => kind === "LocalLimit" || kind === "CollectLimit"),
    get tasks() {
      return tasks();
    },
    get rows() {
      const streamed = inputs.filter(({ kind }) => kind !== "BroadcastExchange");
      const isCounted = !streaming && (tasks() || set().inputs.length >= streamed.length);
      return (isCounted ? rowsOf(set().inputs) : unknown([])) as Rows;
    },
    get reasons(): Phrase[] {
      if (streaming) return [phrase`A stream's tasks are not predicted`];
      return [...fromInputs(({ reasons }) => reasons), ...set().reasons];
    },
    get assumptions() {
      const { versionAssumption } = planning.catalog.contents;
      const own = fromInputs(({ assumptions, width }) => [...assumptions, ...assumptionsOf(width.bytes)]);
      if (inputs.some(({ kind }) => kind === "Exchange")) own.push(...unreadSettings(settings));
      return tasks() ? withoutRepeats([...(versionAssumption ? [versionAssumption] : []), ...own]) : [];
    },
    get missing() {
      if (streaming) return [];
      const sizes = fromInputs(({ missing, width }) => [...(tasks() ? [] : missing), ...missingOf(width.bytes)]);
      return withoutRepeats([...sizes, ...(set().missing ?? [])]);
    },
  };
}

/** Orders stages by their largest task. One whose tasks are not known comes below all the others. */
export function mostHeldRows(stage: StagePrediction | undefined): number {
  const rows = stage?.tasks?.largest.heldRows;
  return rows?.known ? rows.likely : -1;
}

export function stagePredictions(finalPlan: PhysicalPlan, execution: Execution): StagePrediction[] {
  const stages = stagesToRun(finalPlan);
  // Unless it may change a cached plan's partitioning, AQE leaves the last stage of one alone.
  const freezes = !execution.context.settings.get("spark.sql.optimizer.canChangeCachedPlanOutputPartitioning");
  const cached = stages.filter(
    ({ reader }) => freezes && reader?.logical.kind === "cache" && reader.logical.how === "cache",
  );
  const model = new StageTaskModel(execution, new Set(concatMap(cached, ({ operators }) => operators)));
  return stages.map((stage) => stagePrediction(stage, model, execution));
}

/** What an operator is as a step of the code, if it is one. */
function stepAt(operator: PhysicalPlan): { kind: StepKind; keys: readonly Expr[] } | undefined {
  switch (operator.kind) {
    case "Window":
      return { kind: "window", keys: operator.logical.partitionBy };
    case "HashAggregate":
      return givesResult(operator) || operator.mode === "merge"
        ? { kind: operator.logical.kind, keys: operator.keys }
        : undefined;
    case "Sort":
      return operator.global ? { kind: "sort", keys: operator.keys } : undefined;
    case "Coalesce":
      return { kind: "coalesce", keys: [] };
    case "MapInPython":
      return operator.logical.groupBy && { kind: "map-groups", keys: operator.logical.groupBy[0] ?? [] };
    case "Write": {
      const { partitionBy, bucketBy } = operator.logical;
      const keys = [...partitionBy, ...(bucketBy?.keys ?? [])];
      return keys.length > 0 ? { kind: "write", keys } : undefined;
    }
    case "Exchange": {
      const { logical } = operator;
      if (logical.kind !== "repartition" || logical.sharesCte) return undefined;
      return { kind: logical.how === "rebalance" ? "rebalance" : "repartition", keys: keysOf(operator) };
    }
    default:
      return undefined;
  }
}

export function stepPredictions(action: Simulation, { context }: Execution): StepPrediction[] {
  return concatMap(action.stages, (stage) => {
    const shuffledFor = new Set(stage.inputs.flatMap(({ kind, logical }) => (kind === "Exchange" ? logical : [])));
    return concatMap(stage.operators, (operator): StepPrediction[] => {
      const step = stepAt(operator);
      const { logical } = operator;
      if (!step) return [];
      const largestGroup = lazy(() => largestGroupOf(logical, step.keys, context.data));
      const place = { origin: logical.origin, action, operator, shuffles: shuffledFor.has(logical), stage };
      return [
        {
          ...step,
          ...place,
          get largestGroup() {
            return largestGroup();
          },
          get unspilledBytes() {
            return unspilledBytesOf(logical, largestGroup(), context.data);
          },
        },
      ];
    });
  });
}
