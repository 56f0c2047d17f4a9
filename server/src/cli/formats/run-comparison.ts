// The text of `log --against`: whether the cure came, what changed, and the stages of both runs side by side.
import { formatBytes, formatCount, type Phrase } from "@joinlens/engine/base";
import { bare, plain, type Style, visible } from "../../present";
import {
  changePhrases,
  circumstances,
  FATE_NAMES,
  failureFate,
  failurePhrase,
  fatePhrase,
  VERDICTS,
  verdictOf,
} from "../../present/run/comparison";
import { measuredSpread } from "../../present/run/measured-view";
import { formatSeconds, stageName, textOf } from "../../present/run/names";
import { skewOf } from "../../present/tasks";
import type { ExecutedStage, SparkRun } from "../../runs";
import type { ComparedStage, Fate, RunComparison, StagePair } from "../../runs/compare";
import { likenessOf } from "../../runs/counterparts";
import { figuresOf } from "../../runs/figures";
import type { RunReport } from "../../service/runs/run-report";
import { lineOf, Page } from "./run-page";
import { INDENT } from "./text";

/** Without `--all`. */
const MOST = { fates: 8, changes: 8, stages: 10 };

const FATE_STYLES: Readonly<Record<Fate["kind"], Style>> = {
  gone: "green",
  smaller: "yellow",
  moved: "yellow",
  "still-there": "yellow",
  new: "yellow",
  unknown: "blue",
};

/** The logs as the command line spells them. */
type Names = Readonly<Record<"before" | "after", string>>;

const sentence = (said: Phrase): string => plain(textOf(said));

function largestCell(stage: ExecutedStage): string {
  const [figures, tasks] = [figuresOf(stage), measuredSpread(stage)];
  const skew = tasks && skewOf(tasks);
  return figures ? formatCount(figures.largest.rows) + (skew ? ` (${skew})` : "") : "?";
}

class ComparisonText extends Page {
  private readonly lines: ReadonlyMap<ExecutedStage | undefined, string>;

  constructor(
    private readonly comparison: RunComparison,
    { stages }: RunReport,
    all: boolean,
  ) {
    super(all);
    this.lines = new Map(stages.flatMap(({ executed, place }) => (place ? [[executed, lineOf(place)]] : [])));
  }

  linesOf(names: Names): string[] {
    return this.sections([this.runLines(names), this.verdictLines(), this.changeLines(), this.stageLines()]);
  }

  private runLines(names: Names): string[] {
    const { before, after } = this.comparison;
    const described = (label: string, name: string, { date, notes }: SparkRun): string[] => [
      `${label}${visible(name)}${date ? `, of ${date}` : ""}`,
      ...notes.flatMap((note) => this.sentences(note, INDENT)),
    ];
    const isSwapped = (before.startedAt ?? 0) > (after.startedAt ?? Infinity);
    const warning =
      "The run that is taken as before started later. If that is a slip, swap the two: the new run comes first.";
    return [
      ...described("Before: ", names.before, before),
      ...described("Now:    ", names.after, after),
      ...(isSwapped ? this.sentences(warning, "", "yellow") : []),
    ];
  }

  private fateLines([fate, ...repeats]: [Fate, ...Fate[]]): string[] {
    const line = this.lines.get(fate.after?.executed);
    const likewise = repeats.length > 0 ? ` The same holds for ${repeats.length} more like it.` : "";
    const text = `${FATE_NAMES[fate.kind]}${line ? `, at ${line}` : ""}: ${sentence(fatePhrase(fate))}${likewise}`;
    return this.item(text, FATE_STYLES[fate.kind]);
  }

  private item(text: string, style?: Style): string[] {
    return this.sentences(text, INDENT, style).map((line, at) => (at === 0 ? `- ${line.slice(INDENT.length)}` : line));
  }

  private verdictLines(): string[] {
    const { comparison } = this;
    const likeness = (stage: ComparedStage | undefined): string | undefined => stage && likenessOf(stage.executed);
    const fates = this.grouped(comparison.fates, ({ kind, before, after }) =>
      [kind, likeness(before), likeness(after)].join(),
    );
    const items = [
      ...comparison.failures.map((pair) => {
        const fate = failureFate(pair);
        return this.item(`${FATE_NAMES[fate]}: ${sentence(failurePhrase(pair))}`, FATE_STYLES[fate]);
      }),
      ...fates.map((alike) => this.fateLines(alike)),
    ];
    const listed = this.first(items, MOST.fates);
    return [
      this.paint("bold", VERDICTS[verdictOf(comparison)]),
      ...listed.flat(),
      ...this.more(items.length - listed.length, "verdict"),
      ...this.sentences(circumstances(comparison).join(" "), ""),
    ];
  }

  private changeLines(): string[] {
    const changes = [...new Set(changePhrases(this.comparison).map(sentence))];
    const listed = this.first(changes, MOST.changes);
    if (listed.length === 0) return [];
    return [
      this.paint("bold", "What changed"),
      ...listed.flatMap((change) => this.item(change)),
      ...this.more(changes.length - listed.length, "change"),
    ];
  }

  private stageCells({ before, after }: StagePair): string[] {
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
      this.lines.get(after?.executed) ?? "",
      bare(stageName(executed, execution)),
    ];
  }

  /** The slowest of either run, and always those that a verdict names. */
  private stageLines(): string[] {
    const { stages, fates } = this.comparison;
    const named = new Set(
      this.first(fates, MOST.fates).flatMap(({ before, after }) => [before ?? [], after ?? []].flat()),
    );
    const secondsOf = ({ before, after }: StagePair): number =>
      Math.max(before?.executed.seconds ?? 0, after?.executed.seconds ?? 0);
    const ranked = stages.toSorted((a, b) => secondsOf(b) - secondsOf(a));
    const slowest = new Set(this.first(ranked, MOST.stages));
    const listed = ranked.filter(
      (pair) => slowest.has(pair) || [pair.before, pair.after].some((each) => each && named.has(each)),
    );
    if (listed.length === 0) return [];
    const headings = ["Stage", "Time", "Tasks", "Largest task's rows", "Spill", "Line", ""];
    return [
      this.paint("bold", "Stages, before → now"),
      ...this.table(
        headings,
        listed.map((pair) => this.stageCells(pair)),
        [],
      ),
      ...this.more(stages.length - listed.length, "stage"),
    ];
  }
}

/** `report` is of the new run, whose lines are shown. */
export const comparisonLines = (comparison: RunComparison, report: RunReport, names: Names, all: boolean): string[] =>
  new ComparisonText(comparison, report, all).linesOf(names);
