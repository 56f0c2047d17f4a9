// An action's stages side by side.
import { code, formatBytes, formatRows, listOf, type Phrase, phrase } from "@joinlens/engine/base";
import {
  isUpperBound,
  likely,
  pairStraggler,
  stageStraggler,
  surelyStraggles,
  sureStraggler,
} from "@joinlens/engine/detectors";
import { type Plan, type Root, shortName } from "@joinlens/engine/logical";
import { isJoinOperator, type PhysicalPlan } from "@joinlens/engine/physical";
import {
  decisiveForStage,
  type JoinPrediction,
  type Simulation,
  type StagePrediction,
  type StageStart,
  type StageTask,
} from "@joinlens/engine/runtime";
import type { Span, TextUnit } from "../documents/mapped-text";
import type { Sites } from "../sites/sites";
import { type Assumptions, assumptionsOf, NO_ASSUMPTIONS } from "./assumptions";
import { hotKeysName } from "./names";
import { byKeys, STEP_NAMES, stageVerdict, stepName } from "./step-view";
import { skewOf, spreadOf } from "./tasks";
import { asSentence, bare, placeName, resolver, type Text, textsOf, withoutRepeats } from "./text";
import { missingPhrase } from "./verdict";
import type { Health } from "./view";

interface TaskView {
  /** The rows that it holds. */
  readonly rows: number;
  /** A filter whose share is unknown is taken to keep every row. */
  readonly isUpperBound: boolean;
  readonly bytes: number | undefined;
  /** "key 17", or "NULL + 2 more". */
  readonly hotKeys: string | undefined;
  /** The bytes that it writes to disk for want of memory. */
  readonly spill: number | undefined;
}

export interface StageView {
  /** What deals out its rows: "Read sales.events", "Join on account_id" or "Window by account_id". */
  readonly name: string;
  /** The joins and steps that run in the same tasks afterwards: "broadcast join", "coalesce". */
  readonly followedBy: readonly string[];
  readonly span: Span;
  /** "line 14", or "line 14 of helpers.py". */
  readonly place: string;
  /** Under Spark's names. */
  readonly operators: readonly string[];
  /** These three are known together or not at all. */
  readonly tasks: number | undefined;
  readonly largest: TaskView | undefined;
  readonly median: TaskView | undefined;
  /** "24×", where the largest task is well over the median. */
  readonly skew: string | undefined;
  readonly verdict: string;
  /** Of the stages that are known, it has the largest task. */
  readonly isWorst: boolean;
  readonly straggles: boolean;
  /** The pairs of rows that a task of one of its joins compares, where those make the straggler. */
  readonly pairs: number | undefined;
  readonly reasons: readonly Text[];
  /** Why its tasks, or their bytes, are unknown. Each completes "Waits on …". */
  readonly waitsOn: readonly Text[];
}

export interface ActionView {
  /** "Write". */
  readonly name: string;
  readonly span: Span;
  readonly health: Health;
  readonly verdict: string;
  /** In the order of the action's `stages`, so each comes after those that it reads. */
  readonly stages: readonly StageView[];
  /** What the unknown stages wait on. */
  readonly waitsOn: readonly Text[];
  /** What the worst stage assumes. */
  readonly assumptions: Assumptions;
}

const ACTION_NAMES: Readonly<Record<Root["action"], string>> = {
  write: "Write",
  collect: "Collect",
  explain: "Explain",
  none: "Result",
};

function operatorName(operator: PhysicalPlan): string | undefined {
  switch (operator.kind) {
    case "Write":
      return "WriteFiles";
    case "MapInPython":
      return operator.logical.groupBy ? "FlatMapGroupsInPandas" : "MapInPandas";
    case "HashAggregate":
      return operator.mode === "complete" ? "AggregateInPandas" : operator.kind;
    case "UnknownJoin":
      return "Join";
    case "DroppedJoin":
    case "Opaque":
      return undefined;
    default:
      return operator.kind;
  }
}

/** Spark's names for a stage's operators, each once, in the order in which the rows first reach them. */
export const operatorNames = ({ operators }: StagePrediction): string[] => [
  ...new Set(operators.flatMap((operator) => operatorName(operator) ?? [])),
];

/** Under a union a stage has several starts, and goes by that of its largest task. */
export const stageStart = (stage: StagePrediction): StageStart => stage.tasks?.largest.start ?? stage.start;

const joinsIn = (stage: StagePrediction, action: Simulation): JoinPrediction[] =>
  action.joins.filter((join) => action.stageOf(join) === stage);

/** Whether a task holds the stage up, by its rows or by the pairs that a join compares in it. */
export function stageStraggles(stage: StagePrediction, action: Simulation): boolean {
  if (surelyStraggles(stage, action)) return true;
  return joinsIn(stage, action).some((join) => sureStraggler(join) ?? pairStraggler(join));
}

function sourceName(source: Plan | undefined): string {
  if (source?.kind === "scan") return shortName(source.table);
  if (source?.kind === "cache") return source.how === "cache" ? "the cache" : "the checkpoint";
  if (source?.kind === "opaque") return `the rows of ${source.label}`;
  return source?.kind === "range" ? "a range" : "local data";
}

/** Under a union, the stage's other tables follow the one that its largest task reads. */
function sourcesName({ inputs }: StagePrediction, { origin }: StageStart): Phrase {
  const own = inputs.find(({ logical }) => logical.origin === origin)?.logical;
  const tables = inputs.flatMap(({ kind, logical }) => (kind === "Scan" ? logical : []));
  const names = [...new Set([own, ...tables].map(sourceName))].map((name) => phrase`${code(name)}`);
  return names.length > 2 ? phrase`${code(sourceName(own))} and ${names.length - 1} more` : listOf(names);
}

function stageName(stage: StagePrediction, start: StageStart): Phrase {
  const { kind, keys } = start;
  if (kind === "join") return phrase`Join${byKeys(keys, "on")}`;
  if (kind === "limit") return ["Limit"];
  if (kind === "read" || kind === "cache" || kind === "unknown") return phrase`Read ${sourcesName(stage, start)}`;
  return stepName(kind, keys);
}

function laterSteps(stage: StagePrediction, { origin }: StageStart, { steps }: Simulation): string[] {
  const own = new Map(steps.filter((step) => step.stage === stage).map(({ operator, kind }) => [operator, kind]));
  const names = stage.operators.flatMap((operator) => {
    if (operator.logical.origin === origin) return [];
    if (isJoinOperator(operator)) return operator.kind.startsWith("Broadcast") ? "broadcast join" : "join";
    const kind = own.get(operator);
    return kind ? STEP_NAMES[kind] : [];
  });
  return [...new Set(names)];
}

function taskView(task: StageTask | undefined): TaskView | undefined {
  const rows = likely(task?.heldRows);
  if (!task || rows === undefined) return undefined;
  return {
    rows,
    isUpperBound: isUpperBound(task.heldRows),
    bytes: likely(task.bytes),
    hotKeys: hotKeysName(task.hotKeys),
    spill: task.spill,
  };
}

/** The task that reads most rows, of all an action's stages. It is unknown while a stage that could pass it is. */
export function longestReadOf({ stages }: Simulation): StageTask | undefined {
  const rowsOf = (task: StageTask | undefined): number => likely(task?.rows) ?? -1;
  const longest = stages
    .map(({ tasks }) => tasks?.longestRead)
    .reduce((most, task) => (rowsOf(task) > rowsOf(most) ? task : most), undefined);
  const couldPass = ({ tasks, rows }: StagePrediction): boolean =>
    !tasks && (likely(rows) ?? Infinity) > rowsOf(longest);
  return stages.some(couldPass) ? undefined : longest;
}

function actionVerdict(stages: readonly StageView[], isSettled: boolean, stopsEarly: boolean): string {
  const worst = stages.find(({ isWorst }) => isWorst);
  if (!worst?.largest) return "The size of its tasks is unknown.";
  if (!isSettled && !worst.straggles) return "The size of its largest task is unknown.";
  const { rows, bytes } = worst.largest;
  const size = formatRows(rows) + (bytes === undefined ? "" : ` (~${formatBytes(bytes)})`);
  return `Its largest ${isSettled ? "" : "known "}task gets ${stopsEarly || worst.largest.isUpperBound ? "at most " : ""}${size}, on ${worst.place}.`;
}

/** `reader` is the file or cell from which lines are named. */
export function actionView(action: Simulation, sites: Sites, reader: TextUnit): ActionView {
  const resolve = resolver(sites, reader);
  const { root, settings, worstStage } = action;
  const stages = action.stages.map((stage): StageView => {
    const { tasks } = stage;
    const start = stageStart(stage);
    const { span } = sites.get(start.origin);
    return {
      name: bare(stageName(stage, start)),
      followedBy: laterSteps(stage, start, action),
      span,
      place: placeName(span, reader),
      operators: operatorNames(stage),
      tasks: tasks?.count,
      largest: taskView(tasks?.largest),
      median: taskView(tasks?.median),
      skew: tasks && skewOf(spreadOf(tasks)),
      verdict: stageVerdict(stage),
      isWorst: stage === worstStage,
      straggles: stageStraggles(stage, action),
      pairs: joinsIn(stage, action).map(pairStraggler).find(Boolean)?.pairs,
      reasons: textsOf(stage.reasons, resolve).map(asSentence),
      waitsOn: textsOf(stage.missing.map(missingPhrase), resolve),
    };
  });
  const isSettled = longestReadOf(action) !== undefined;
  return {
    name: ACTION_NAMES[root.action],
    span: sites.get(root.origin).span,
    health: stages.some(({ straggles }) => straggles)
      ? "trouble"
      : isSettled && !action.stages.some((stage) => stageStraggler(stage, action))
        ? "healthy"
        : "unknown",
    verdict: actionVerdict(stages, isSettled, worstStage?.stopsEarly ?? false),
    stages,
    waitsOn: withoutRepeats(stages.flatMap(({ largest, waitsOn }) => (largest ? [] : waitsOn))),
    assumptions: worstStage
      ? assumptionsOf(worstStage.assumptions, decisiveForStage(worstStage, settings), resolve)
      : NO_ASSUMPTIONS,
  };
}
