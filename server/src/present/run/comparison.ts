// What became of an earlier run's troubles, in words.
import { code, formatCount, formatRows, formatTimes, type Phrase, phrase } from "@joinlens/engine/base";
import type { ExecutedJoin, Execution } from "../../runs";
import { type ComparedStage, type FailureFate, type Fate, type RunComparison, straggles } from "../../runs/compare";
import { busySeconds, figuresOf } from "../../runs/figures";
import { startOf } from "../../runs/stage-steps";
import { againstMedian } from "../tasks";
import { counted } from "../text";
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
  "stuck-task": "stuck task",
};

const differs = (scale: number): boolean => Math.max(scale, 1 / scale) > SAME_INPUT;

/** "3× as many rows", or "40% as many rows". */
const asMany = (scale: number): string =>
  `${scale > 1 ? formatTimes(scale) : scale < 0.01 ? "under 1%" : `${Math.round(scale * 100)}%`} as many rows`;

const stageName = ({ executed }: ComparedStage): Phrase =>
  phrase`the ${startName(startOf(executed))} (stage ${executed.id})`;

function largestTask({ executed }: ComparedStage): string {
  const tasks = measuredSpread(executed);
  return tasks ? againstMedian(tasks) : "an unknown number of rows";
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

function nowPhrase(fate: Fate, before: ComparedStage): Phrase {
  const { kind, after, counterpart } = fate;
  if (kind === "unknown") return [whyUnknown(fate)];
  if (!after) {
    const rows = (counterpart?.stages ?? []).reduce(
      (most, stage) => Math.max(most, figuresOf(stage)?.largest.rows ?? 0),
      0,
    );
    return phrase`That stage no longer runs, and the query's largest task reads ${formatRows(rows)}.`;
  }
  if (after.cause.kind === "stuck-task") return phrase`A task of stage ${after.executed.id} is still running.`;
  const times = `The stage took ${formatSeconds(before.executed.seconds)}, and now ${formatSeconds(after.executed.seconds)}.`;
  const isSame = startOf(after.executed).kind === startOf(before.executed).kind && kind !== "moved";
  if (!isSame) return phrase`Now the largest task of ${stageName(after)} reads ${largestTask(after)}.`;
  return straggles(before)
    ? phrase`Now it reads ${largestTask(after)} (stage ${after.executed.id}). ${times}`
    : [times];
}

/** Follows the fate's name and a colon. */
export function fatePhrase(fate: Fate): Phrase {
  const { before, after, scale, kind } = fate;
  if (!before) return after ? phrase`${troubleName(after)}. Its largest task reads ${largestTask(after)}.` : [];
  const was = straggles(before) ? ` Its largest task read ${largestTask(before)}.` : "";
  const input =
    kind !== "unknown" && differs(scale) ? ` That is on ${asMany(scale)}, which the verdict allows for.` : "";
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

export const VERDICTS: Readonly<Record<RunComparison["verdict"], string>> = {
  cured: "The cure came.",
  "partly-cured": "The cure came in part.",
  "not-cured": "The cure did not come.",
  worse: "This run has trouble that the other had not.",
  "nothing-to-cure": "Neither run has a straggler.",
  unknown: "These two cannot tell whether a cure came.",
};

/** Whether a time has changed by more than chance. */
function timeChange(before: number, after: number): "faster" | "slower" | "same" {
  const [less, more] = [Math.min(before, after), Math.max(before, after)];
  if (more - less < NOISE.seconds || more < NOISE.factor * less) return "same";
  return after < before ? "faster" : "slower";
}

/** What the verdict should be read with: the time, and what differs besides the code. */
export function circumstances({ before, after, scale, stages }: RunComparison): string[] {
  if (before.source === "plan" || after.source === "plan")
    return ["A pasted plan has no stages, so only joins are compared."];
  if (!stages.some((pair) => pair.before && pair.after))
    return ["They have no stage in common. Are they runs of one job?"];
  const [was, is] = [busySeconds(before), busySeconds(after)];
  const change = timeChange(was, is);
  const remark =
    change === "same" ? "about the same" : `${formatTimes(Math.max(was, is) / (Math.min(was, is) || 1))} ${change}`;
  return [
    `The queries took ${formatSeconds(was)}, and now ${formatSeconds(is)}: ${remark}.`,
    ...(differs(scale) ? [`This run read ${asMany(scale)}.`] : []),
    ...(before.cores && after.cores && before.cores !== after.cores
      ? [`It had ${counted(after.cores, "core")} against ${formatCount(before.cores)}.`]
      : []),
    ...(before.spark && after.spark && before.spark !== after.spark
      ? [`Spark was ${before.spark}, and is ${after.spark}.`]
      : []),
  ];
}

function joinChange(before: ExecutedJoin, after: ExecutedJoin): Phrase | undefined {
  const [was, is] = [strategyBrief(before), strategyBrief(after)];
  const [oldKeys, newKeys] = [keyNames(before.operator.keys.left), keyNames(after.operator.keys.left)];
  const changes = [
    ...(was === is ? [] : [phrase`was ${was}, and is ${is}`]),
    ...(JSON.stringify(oldKeys) === JSON.stringify(newKeys) || newKeys.length === 0
      ? []
      : [phrase`is now on ${newKeys}`]),
  ];
  const [first, second] = changes;
  return first && phrase`${joinName(before.operator)} ${first}${second ? phrase`; it ${second}` : []}.`;
}

/** A sentence for each join that runs otherwise, and each setting that differs. */
export function changePhrases({ joins, settings, before, after }: RunComparison): Phrase[] {
  const value = (text: string | undefined): Phrase => (text === undefined ? ["not set"] : [code(text)]);
  return [
    ...joins.flatMap((pair) => [joinChange(pair.before, pair.after)].filter((change) => change !== undefined)),
    ...(before.source === after.source ? settings : []).map(
      (setting) => phrase`${code(setting.key)} was ${value(setting.before)}, and is ${value(setting.after)}.`,
    ),
  ];
}
