// What became of an earlier run's troubles, in words.
import { code, equalData, formatRows, formatTimes, type Phrase, phrase } from "@joinlens/engine/base";
import type { ExecutedStage, Execution, SparkRun } from "../../runs";
import {
  type ComparedStage,
  type FailureFate,
  type Fate,
  isSized,
  type RunComparison,
  straggles,
  unendedRows,
} from "../../runs/compare";
import { busySeconds, figuresOf } from "../../runs/figures";
import { startOf } from "../../runs/stage-steps";
import { againstMedian } from "../tasks";
import { FAILURES } from "./cause";
import { measuredSpread, strategyBrief } from "./measured-view";
import { formatSeconds, joinName, keyNames, startName } from "./names";

/** Two runs of one job differ by this much in their time by chance alone. */
const NOISE = { factor: 1.3, seconds: 2 };
/** Inputs within this factor count as the same. */
const SAME_INPUT = 1.1;

const NO_QUERY = "This run has no query like it.";

export const FATE_NAMES: Readonly<Record<Fate["kind"], string>> = {
  gone: "Gone",
  smaller: "Smaller",
  moved: "Moved",
  "still-there": "Still there",
  new: "New",
  unknown: "Cannot tell",
};

const TROUBLE_NAMES: Partial<Record<ComparedStage["cause"]["kind"], string>> = {
  "row-explosion": "multiplied rows",
  "nested-loop": "nested loop",
  spill: "spill",
};

const differs = (scale: number): boolean => Math.max(scale, 1 / scale) > SAME_INPUT;

/** "3× as many rows", or "40% as many rows". */
const asMany = (scale: number): string =>
  `${scale > 1 ? formatTimes(scale) : scale < 0.01 ? "under 1%" : `${Math.round(scale * 100)}%`} as many rows`;

const stageName = ({ executed }: ComparedStage): Phrase =>
  phrase`the ${startName(startOf(executed))} (stage ${executed.id})`;

function largestTask(stage: ComparedStage): string {
  const [tasks, unended] = [measuredSpread(stage.executed), unendedRows(stage)];
  if (unended) return `about ${formatRows(unended)} or more`;
  return tasks && isSized(stage) ? againstMedian(tasks) : "an unknown number of rows";
}

/** "the straggler of the join on `k` (stage 7)". */
function troubleName(stage: ComparedStage): Phrase {
  return phrase`the ${TROUBLE_NAMES[stage.cause.kind] ?? "straggler"} of ${stageName(stage)}`;
}

function whyUnknown({ counterpart, scale }: Fate): string {
  if (!counterpart) return NO_QUERY;
  if (counterpart.status === "succeeded") return `This run read ${asMany(scale)}, which is too few to compare.`;
  return `The query ${counterpart.status === "failed" ? "failed" : "has not ended"} in this run.`;
}

const mostRows = (stages: readonly ExecutedStage[]): string =>
  formatRows(stages.reduce((most, stage) => Math.max(most, figuresOf(stage)?.largest.rows ?? 0), 0));

function nowPhrase(fate: Fate, before: ComparedStage): Phrase {
  const { kind, after, counterpart } = fate;
  if (kind === "unknown") return [whyUnknown(fate)];
  if (!after)
    return [`That stage no longer runs, and the query's largest task reads ${mostRows(counterpart?.stages ?? [])}.`];
  const { id, seconds } = after.executed;
  if (after.cause.kind === "stuck-task") return [`A task of stage ${id} is still running.`];
  if (kind === "moved" || startOf(after.executed).kind !== startOf(before.executed).kind)
    return kind === "gone"
      ? phrase`That work is now part of ${stageName(after)}, whose largest task reads ${mostRows([after.executed])}.`
      : phrase`Now the largest task of ${stageName(after)} reads ${largestTask(after)}.`;
  const times = `The stage took ${formatSeconds(before.executed.seconds)}, and now ${formatSeconds(seconds)}.`;
  return [straggles(before) ? `Now it reads ${largestTask(after)}. ${times}` : times];
}

/** Follows the fate's name and a colon. */
export function fatePhrase(fate: Fate): Phrase {
  const { before, after, scale, kind } = fate;
  if (!before) return after ? phrase`${troubleName(after)}. Its largest task reads ${largestTask(after)}.` : [];
  const was = straggles(before) ? ` Its largest task read ${largestTask(before)}.` : "";
  const input = kind !== "unknown" && differs(scale) ? ` This allows for an input of ${asMany(scale)}.` : "";
  return phrase`${troubleName(before)}.${was} ${nowPhrase(fate, before)}${input}`;
}

/** Follows the fate's name and a colon. */
export function failurePhrase({ kind, before, after }: FailureFate): Phrase {
  const { id, failure } = (before ?? after) as Execution;
  const query = id === undefined ? "an RDD job" : `query ${id}`;
  const where = failure?.join ? phrase`the join ${joinName(failure.join.operator)}` : query;
  const lead = phrase`the failure of ${where}, where ${FAILURES[failure?.kind ?? "other"]}.`;
  if (kind === "gone") return phrase`${lead} It succeeds now.`;
  if (kind === "unknown") return phrase`${lead} ${after ? "It did not end in this run." : NO_QUERY}`;
  const now = after?.failure?.kind ?? "other";
  return now === failure?.kind ? lead : phrase`${lead} Now ${FAILURES[now]}.`;
}

const VERDICTS: Readonly<Record<RunComparison["verdict"], string>> = {
  cured: "The cure came.",
  "partly-cured": "The cure came in part.",
  "not-cured": "The cure did not come.",
  worse: "This run has trouble that the other had not.",
  "nothing-to-cure": "Neither run has a straggler.",
  unknown: "These two cannot tell whether a cure came.",
};

const differsInTime = (a: number, b: number): boolean =>
  Math.abs(a - b) >= NOISE.seconds && Math.max(a, b) >= NOISE.factor * Math.min(a, b);

/** The time of a run that failed, or that goes on, is only a part. */
const ranThrough = ({ executions }: SparkRun): boolean =>
  executions.every(({ status }) => status !== "failed" && status !== "unfinished");

/** A cure can cost more than it saves. */
export function verdictSentence({ verdict, before, after, scale }: RunComparison): string {
  const [expected, taken] = [busySeconds(before) * Math.max(1, scale), busySeconds(after)];
  const isSlower = ranThrough(before) && taken > expected && differsInTime(expected, taken);
  return verdict === "cured" && isSlower ? "The cure came, but this run was slower." : VERDICTS[verdict];
}

function timeSentence({ before, after }: RunComparison): string {
  const [was, is] = [busySeconds(before), busySeconds(after)];
  const times = `The queries took ${formatSeconds(was)}, and now ${formatSeconds(is)}`;
  if (!ranThrough(before) || !ranThrough(after)) return `${times}, but not all of them came to their end.`;
  if (!differsInTime(was, is)) return `${times}: about the same.`;
  return `${times}: ${formatTimes(Math.max(was, is) / (Math.min(was, is) || 1))} ${is < was ? "faster" : "slower"}.`;
}

/** What the verdict should be read with: the time, and what differs besides the code. */
export function circumstances(comparison: RunComparison): string[] {
  const { before, after, scale, stages } = comparison;
  if (before.source === "plan" || after.source === "plan")
    return ["A pasted plan has no stages, so only joins are compared."];
  if (!stages.some((pair) => pair.before && pair.after))
    return ["They have no stage in common. Are they runs of one job?"];
  const hasChanged = (field: "cores" | "spark"): boolean =>
    !!before[field] && !!after[field] && before[field] !== after[field];
  return [
    timeSentence(comparison),
    ...(differs(scale) ? [`This run read ${asMany(scale)}.`] : []),
    ...(hasChanged("cores") ? [`The cores were ${before.cores}, and are ${after.cores}.`] : []),
    ...(hasChanged("spark") ? [`Spark was ${before.spark}, and is ${after.spark}.`] : []),
  ];
}

function joinChanges({ before, after }: RunComparison["joins"][number]): Phrase[] {
  if (!before) return after ? [phrase`${joinName(after.operator)} is a new join: ${strategyBrief(after)}.`] : [];
  const name = joinName(before.operator);
  if (!after) return [phrase`${name} no longer runs.`];
  const [was, is] = [strategyBrief(before), strategyBrief(after)];
  const [oldKeys, newKeys] = [keyNames(before.operator.keys.left), keyNames(after.operator.keys.left)];
  return [
    ...(was === is ? [] : [phrase`${name}: ${was} → ${is}.`]),
    ...(newKeys.length === 0 || equalData(oldKeys, newKeys) ? [] : [phrase`${name} now joins on ${newKeys}.`]),
  ];
}

/** A sentence for each join that runs otherwise, and each setting that differs. A pasted plan has no settings. */
export function changePhrases({ joins, settings, before, after }: RunComparison): Phrase[] {
  const value = (text: string | undefined): Phrase => (text === undefined ? ["not set"] : [code(text)]);
  return [
    ...joins.flatMap(joinChanges),
    ...(before.source === after.source ? settings : []).map(
      (setting) => phrase`${code(setting.key)}: ${value(setting.before)} → ${value(setting.after)}.`,
    ),
  ];
}
