// The text of `log --against`: whether the cure came, what changed, and the stages of both runs side by side.
import { formatBytes, formatCount } from "@joinlens/engine/base";
import { bare, type Style, visible } from "../../present";
import {
  changePhrases,
  circumstances,
  FATE_NAMES,
  failurePhrase,
  fatePhrase,
  verdictSentence,
} from "../../present/run/comparison";
import { measuredSpread } from "../../present/run/measured-view";
import { formatSeconds, sentenceOf, stageName } from "../../present/run/names";
import { skewOf } from "../../present/tasks";
import type { ExecutedStage, SparkRun } from "../../runs";
import type { ComparedStage, Fate, RunComparison, StagePair } from "../../runs/compare";
import { likenessOf } from "../../runs/counterparts";
import { figuresOf, isTrifle } from "../../runs/figures";
import type { RunReport } from "../../service/runs/run-report";
import { lineOf, type Page, sections } from "./run-page";
import { INDENT } from "./text";

/** Without `--all`. */
const MOST = { fates: 8, changes: 8, stages: 10 };

const SWAPPED =
  "The run that is taken as before started later. If that is a slip, swap the two: the new run comes first.";

/** The logs as the command line spells them. */
type Names = Readonly<Record<"before" | "after", string>>;

/** The lines of the new run's stages. */
type Lines = ReadonlyMap<ExecutedStage | undefined, string>;

const styleOf = (kind: Fate["kind"]): Style => (kind === "gone" ? "green" : kind === "unknown" ? "blue" : "yellow");

const listItem = (page: Page, text: string, style?: Style): string[] =>
  page.sentences(text, INDENT, style).map((line, at) => (at === 0 ? `- ${line.slice(INDENT.length)}` : line));

function runNames(page: Page, { before, after }: RunComparison, names: Names): string[] {
  const described = (label: string, name: string, { date, notes }: SparkRun): string[] => [
    `${label}${visible(name)}${date ? `, of ${date}` : ""}`,
    ...notes.flatMap((note) => page.sentences(note, INDENT)),
  ];
  return [
    ...described("Before: ", names.before, before),
    ...described("Now:    ", names.after, after),
    ...((before.startedAt ?? 0) > (after.startedAt ?? Infinity) ? page.sentences(SWAPPED, "", "yellow") : []),
  ];
}

function verdictLines(page: Page, comparison: RunComparison, lines: Lines): string[] {
  const likeness = ({ kind, before, after }: Fate): string =>
    [kind, ...[before, after].map((stage) => stage && likenessOf(stage.executed))].join();
  const items = [
    ...comparison.failures.map((failure) =>
      listItem(page, `${FATE_NAMES[failure.kind]}: ${sentenceOf(failurePhrase(failure))}`, styleOf(failure.kind)),
    ),
    ...page.folded(comparison.fates, MOST.fates, likeness).map(([fate, ...repeats]) => {
      const line = lines.get(fate.after?.executed);
      const lead = FATE_NAMES[fate.kind] + (line ? `, at ${line}` : "");
      const likewise = repeats.length > 0 ? ` The same holds for ${repeats.length} more like it.` : "";
      return listItem(page, `${lead}: ${sentenceOf(fatePhrase(fate))}${likewise}`, styleOf(fate.kind));
    }),
  ];
  const listed = page.first(items, MOST.fates);
  return [
    page.paint("bold", verdictSentence(comparison)),
    ...listed.flat(),
    ...page.more(items.length - listed.length, "verdict"),
    ...page.sentences(circumstances(comparison).join(" "), ""),
  ];
}

function changeLines(page: Page, comparison: RunComparison): string[] {
  const changes = [...new Set(changePhrases(comparison).map(sentenceOf))];
  if (changes.length === 0) return [];
  const listed = page.first(changes, MOST.changes);
  return [
    page.paint("bold", "What changed"),
    ...listed.flatMap((change) => listItem(page, change)),
    ...page.more(changes.length - listed.length, "change"),
  ];
}

function largestCell(stage: ExecutedStage): string {
  const [figures, tasks] = [figuresOf(stage), measuredSpread(stage)];
  const skew = tasks && skewOf(tasks);
  return figures ? formatCount(figures.largest.rows) + (skew ? ` (${skew})` : "") : "?";
}

function stageCells({ before, after }: StagePair, lines: Lines): string[] {
  const both = (cell: (stage: ExecutedStage) => string): string =>
    [before, after].map((stage) => (stage ? cell(stage.executed) : "–")).join(" → ");
  const spillOf = (stage: ExecutedStage): number => figuresOf(stage)?.spillBytes ?? 0;
  const spills = [before, after].some((stage) => stage && spillOf(stage.executed) > 0);
  const { executed, execution } = (after ?? before) as ComparedStage;
  return [
    both(({ id }) => String(id)),
    both(({ seconds, status }) => (status === "succeeded" ? formatSeconds(seconds) : status)),
    both(({ taskCount }) => taskCount.toLocaleString("en-US")),
    both(largestCell),
    spills ? both((stage) => (spillOf(stage) > 0 ? formatBytes(spillOf(stage)) : "none")) : "",
    lines.get(after?.executed) ?? "",
    bare(stageName(executed, execution)),
  ];
}

/** The slowest of either run, and always those that a verdict names. */
function stageLines(page: Page, { stages, fates }: RunComparison, lines: Lines): string[] {
  const named = new Set(page.first(fates, MOST.fates).flatMap(({ before, after }) => [before, after]));
  const isNamed = ({ before, after }: StagePair): boolean => [before, after].some((each) => each && named.has(each));
  const secondsOf = ({ before, after }: StagePair): number =>
    Math.max(before?.executed.seconds ?? 0, after?.executed.seconds ?? 0);
  const listed = stages
    .filter(({ before, after }) => page.all || [before, after].some((each) => each && !isTrifle(each.executed)))
    .sort((a, b) => secondsOf(b) - secondsOf(a))
    .filter((pair, rank) => rank < page.limit(MOST.stages) || isNamed(pair));
  if (listed.length === 0) return [];
  const rows = listed.map((pair) => stageCells(pair, lines));
  return [
    page.paint("bold", "Stages, before → now"),
    ...page.table(["Stage", "Time", "Tasks", "Largest task's rows", "Spill", "Line", ""], rows),
    ...page.more(stages.length - listed.length, "stage"),
  ];
}

/** `report` is of the new run. */
export function comparisonLines(page: Page, comparison: RunComparison, report: RunReport, names: Names): string[] {
  const lines: Lines = new Map(
    report.stages.flatMap(({ executed, place }) => (place ? [[executed, lineOf(place)]] : [])),
  );
  return sections([
    runNames(page, comparison, names),
    verdictLines(page, comparison, lines),
    changeLines(page, comparison),
    stageLines(page, comparison, lines),
  ]);
}
