// The two tables of `log`: the slowest stages, and the joins over their predictions.
import { formatBytes, formatCount } from "@joinlens/engine/base";
import { total } from "@joinlens/engine/cardinality";
import { bare, JOIN_TYPE_NAMES } from "../../present";
import { causePhrase } from "../../present/run/cause";
import { type Comparison, joinComparisons, measuredSpread, strategyBrief } from "../../present/run/measured-view";
import { formatSeconds, joinName, sentenceOf, stageName } from "../../present/run/names";
import { skewOf } from "../../present/tasks";
import type { SparkRun } from "../../runs";
import { causeOf, type Diagnosis } from "../../runs/causes";
import { likenessOf } from "../../runs/counterparts";
import { figuresOf, isTrifle } from "../../runs/figures";
import type { ReportedJoin, ReportedStage, RunReport } from "../../service/runs/run-report";
import { shownPlace } from "../terminal";
import { type Alike, lineOf, type Page } from "./run-page";
import { INDENT } from "./text";

/** Without `--all`. A stage in trouble is listed even where it is not among the slowest, up to as many again. */
const MOST = { stages: 8, joins: 15, ties: 3 };

const STAGE_HEADINGS = ["Stage", "Time", "Tasks", "Median rows", "Largest", "", "Spill", "Line", ""];
const STAGE_FIGURES = [0, 1, 2, 3, 4, 6];
const JOIN_HEADINGS = ["Line", "Stage", "Strategy", "Left rows", "Right", "Out", "Largest task", ""];
const JOIN_FIGURES = [1, 3, 4, 5, 6];

const causeIn = (run: SparkRun, { executed, execution }: ReportedStage): Diagnosis => causeOf(executed, execution, run);

function stageCells(stage: ReportedStage, run: SparkRun): string[] {
  const { execution, executed, place } = stage;
  const [figures, tasks] = [figuresOf(executed), measuredSpread(executed)];
  const done = executed.status === "succeeded" ? "" : `${(figures?.count ?? 0).toLocaleString("en-US")} of `;
  const isEven = causeIn(run, stage).kind === "even" && executed.taskCount > 1 && figures?.median.rows;
  return [
    String(executed.id),
    formatSeconds(executed.seconds),
    done + executed.taskCount.toLocaleString("en-US"),
    figures ? formatCount(figures.median.rows) : "",
    figures ? formatCount(figures.largest.rows) : "",
    isEven ? "even" : ((tasks && skewOf(tasks)) ?? ""),
    figures?.spillBytes ? formatBytes(figures.spillBytes) : "",
    place ? lineOf(place) : "",
    bare(stageName(executed, execution)),
  ];
}

/** Where the tasks only differ, and that harmlessly, the table's figures say it all. */
function stageRemarks(page: Page, alike: Alike<ReportedStage>, run: SparkRun): string[] {
  const [{ execution, executed }] = alike;
  const { kind, isTrouble } = causeOf(executed, execution, run);
  const isPlain = !isTrouble && (kind === "even" || kind === "uneven" || kind === "uneven-input");
  const seconds = formatSeconds(total(alike, (stage) => stage.executed.seconds));
  const repeats = `The slowest of ${alike.length.toLocaleString("en-US")} like it, which took ${seconds} in all.`;
  const remarks = [isPlain ? [] : sentenceOf(causePhrase(executed, execution, run)), alike.length > 1 ? repeats : []];
  return page.sentences(remarks.flat().join(" "), INDENT.repeat(4), isTrouble ? "yellow" : "dim");
}

export function stageTable(page: Page, { run, stages }: RunReport): string[] {
  const ranked = stages
    .filter(({ executed }) => page.all || !isTrifle(executed))
    .sort((a, b) => b.executed.seconds - a.executed.seconds);
  if (ranked.length === 0) return [];
  const groups = page.folded(ranked, MOST.stages, (stage) => {
    const { kind, isTrouble } = causeIn(run, stage);
    return [stage.place && lineOf(stage.place), likenessOf(stage.executed), kind, isTrouble].join();
  });
  const slowest = page.first(groups, MOST.stages);
  const inTrouble = groups.slice(slowest.length).filter(([stage]) => causeIn(run, stage).isTrouble);
  const listed = [...slowest, ...page.first(inTrouble, MOST.stages)];
  const rows = listed.map(([stage]) => stageCells(stage, run));
  const [head = "", ...lines] = page.table(STAGE_HEADINGS, rows, STAGE_FIGURES);
  return [
    page.paint("bold", "Slowest stages"),
    head,
    ...listed.flatMap((alike, at) => [lines[at] as string, ...stageRemarks(page, alike, run)]),
    ...page.more(stages.length - total(listed, ({ length }) => length), "stage"),
  ];
}

/** The columns' headings say that they are rows. */
const figureCell = (rows = ""): string =>
  rows
    .replace(/ rows?$/, "")
    .replace("at least ", "≥")
    .replace("at most ", "≤");

interface JoinRows {
  readonly join: ReportedJoin;
  readonly measured: string[];
  /** Absent where it would only repeat the strategy, which then gets a tick. */
  readonly predicted: string[] | undefined;
  readonly isTicked: boolean;
  readonly differs: boolean;
}

function joinRows([join, ...repeats]: Alike<ReportedJoin>, hasCode: boolean): JoinRows {
  const { executed, place, ties } = join;
  const comparisons = joinComparisons(join);
  const [strategy, ...figures] = (["strategy", "left", "right", "outputRows", "largestTask"] as const).map((wanted) =>
    comparisons.find(({ figure }) => figure === wanted),
  );
  const isPredicted = strategy?.predicted !== undefined;
  const isTicked =
    isPredicted &&
    strategy.predicted === strategy.measured &&
    figures.every((figure) => figure?.predicted === undefined);
  const predictedCell = (figure: Comparison | undefined): string =>
    (figure?.differs ? "! " : "") + figureCell(figure?.predicted);
  const { type } = executed.operator;
  const name = bare(joinName(executed.operator)) + (type === "inner" ? "" : ` (${JOIN_TYPE_NAMES[type]})`);
  const basis = place?.predictedFrom === "log" ? "from the log's sizes" : "";
  return {
    join,
    measured: [
      place ? lineOf(place) : ties.length > 0 ? "tie" : hasCode ? "not found" : "",
      executed.stage ? String(executed.stage.id) : "",
      strategyBrief(executed) + (isTicked ? " ✓" : ""),
      ...figures.map((figure) => figureCell(figure?.measured)),
      repeats.length > 0 ? `${name}, ${repeats.length + 1} times` : name,
    ],
    predicted:
      isPredicted && !isTicked
        ? [`${INDENT}predicted`, "", ...[strategy, ...figures].map(predictedCell), basis]
        : undefined,
    isTicked,
    differs: comparisons.some(({ differs }) => differs),
  };
}

function tieLines(page: Page, { ties }: ReportedJoin): string[] {
  if (ties.length === 0) return [];
  const places = page.first(ties, MOST.ties).map(shownPlace);
  const more = ties.length > places.length ? ` and ${ties.length - places.length} more` : "";
  return page.sentences(`These places fit it equally well: ${places.join(", ")}${more}.`, INDENT.repeat(2), "dim");
}

/** A long list keeps the joins that failed, straggled or differ, and then the slowest. */
function urgency(join: ReportedJoin, run: SparkRun): number {
  const { execution, executed, place } = join;
  if (execution.failure?.join === executed) return 3;
  if (executed.stage && causeOf(executed.stage, execution, run).isTrouble) return 2;
  return place && joinComparisons(join).some(({ differs }) => differs) ? 1 : 0;
}

function joinLikeness({ place, ties, executed }: ReportedJoin): string {
  const places = [place?.span ?? [], ties].flat().map(shownPlace);
  return JSON.stringify([places, joinName(executed.operator), executed.operator.type, strategyBrief(executed)]);
}

function legendOf(rows: readonly JoinRows[]): string {
  const ticked = rows.filter(({ isTicked }) => isTicked);
  const isFromLog = ticked.some(({ join }) => join.place?.predictedFrom === "log");
  return [
    ticked.length > 0 ? `✓ As predicted${isFromLog ? " from the sizes and settings in the log" : ""}.` : [],
    rows.some(({ differs }) => differs) ? "! The prediction has another strategy, or its rows are far off." : [],
  ]
    .flat()
    .join(" ");
}

/** In the order in which they ran. */
export function joinTable(page: Page, { run, joins }: RunReport, hasCode: boolean): string[] {
  if (joins.length === 0) return [];
  const ranks = new Map(joins.map((join, turn) => [join, { turn, urgency: urgency(join, run) }]));
  const rankOf = (join: ReportedJoin) => ranks.get(join) ?? { turn: 0, urgency: 0 };
  const secondsOf = ({ executed }: ReportedJoin): number => executed.stage?.seconds ?? 0;
  const ranked = joins.toSorted((a, b) => rankOf(b).urgency - rankOf(a).urgency || secondsOf(b) - secondsOf(a));
  const listed = page
    .first(page.folded(ranked, MOST.joins, joinLikeness), MOST.joins)
    .sort(([a], [b]) => rankOf(a).turn - rankOf(b).turn);
  const rows = listed.map((alike) => joinRows(alike, hasCode));
  const cells = rows.flatMap(({ measured, predicted }) => (predicted ? [measured, predicted] : [measured]));
  const lines = page.table(JOIN_HEADINGS, cells, JOIN_FIGURES).reverse();
  const next = (): string => lines.pop() ?? "";
  return [
    page.paint("bold", "Joins"),
    next(),
    ...rows.flatMap(({ join, predicted, differs }) => [
      next(),
      ...(predicted ? [page.paint(differs ? "yellow" : "dim", next())] : []),
      ...tieLines(page, join),
    ]),
    ...page.more(joins.length - total(listed, ({ length }) => length), "join"),
    ...page.sentences(legendOf(rows), INDENT, "dim"),
  ];
}
