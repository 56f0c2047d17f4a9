// How the editor lays out what a run measured: in a hover, at the end of a line, and in the inspector.
import { formatCount } from "@joinlens/engine/base";
import { likely } from "@joinlens/engine/detectors";
import { stageChart, taskChart } from "./chart";
import { histogramLines } from "./histogram";
import type { Chart, FigureTable } from "./inspector-view";
import { codeBlock, type Linker, markdownTable, markdownText, markdownWords } from "./markdown";
import type { Comparison, MeasuredView } from "./run";
import { formatSeconds } from "./run/names";
import { skewOf } from "./tasks";
import { joined, plain, type Text } from "./text";

const FLAG = "⚠";
/** VS Code cuts a line's inlay hints after so many characters. */
const MAX_HINT_LENGTH = 43;

/** "60M rows" without its unit, where a heading gives that. */
const amountOf = (figure: string): string => figure.replace(/ rows?$/, "");

/** Code that has changed is expected to differ from the run, so then nothing is flagged. */
export function figureTable({ comparisons, changed }: MeasuredView, isPlan: boolean): FigureTable {
  const isPredicted = comparisons.some(({ predicted }) => predicted !== undefined);
  return {
    measured: isPlan ? "Spark's plan" : "Measured",
    predicted: isPredicted ? predictedTitle(changed) : undefined,
    figures: comparisons.map((each) => ({ ...each, differs: each.differs && !changed })),
  };
}

const predictedTitle = (changed: boolean): string => (changed ? "Predicted now" : "Predicted");

/** The tasks as they ran, and beside them as the config predicts them. */
export function measuredCharts({ tasks, predicted, changed, outcome }: MeasuredView): Chart[] {
  const title = outcome ? "Measured: those that were done" : "Measured";
  const charts = tasks ? [taskChart(title, tasks), predicted && stageChart(predicted, predictedTitle(changed))] : [];
  return charts.filter((chart) => chart !== undefined);
}

/** A hover is wide and low, so each figure is a column. The median would not fit, and the histogram has it. */
function tableMarkdown(view: MeasuredView, isPlan: boolean): string {
  const comparisons = view.comparisons.filter(({ figure }) => figure !== "medianTask");
  const { measured, predicted, figures } = figureTable({ ...view, comparisons }, isPlan);
  // With no prediction beside it, one figure would only repeat the verdict.
  if (!predicted && figures.length < 2) return "";
  const cell = (figure = "–"): string => markdownWords(amountOf(figure));
  const expected = figures.map((each) => (each.differs ? `${FLAG} **${cell(each.predicted)}**` : cell(each.predicted)));
  return markdownTable([
    ["", ...figures.map(({ label }) => markdownWords(label))],
    [measured, ...figures.map((each) => cell(each.measured))],
    ...(predicted ? [[predicted, ...expected]] : []),
  ]);
}

export function measuredMarkdown(view: MeasuredView, isPlan: boolean, link: Linker): string {
  const text = (runs: Text): string => markdownText(runs, link);
  const bars = view.histogram.some(({ standsOut }) => standsOut) ? view.histogram : [];
  const lead = `**${[text(view.heading), markdownWords(view.verdict)].filter(Boolean).join(" ")}**`;
  return [
    [lead, text(joined(view.causes, " "))].filter(Boolean).join("  \n"),
    tableMarkdown(view, isPlan),
    bars.length > 0 ? codeBlock(histogramLines(bars)) : "",
    text(joined(view.notes, " ")),
  ]
    .filter(Boolean)
    .join("\n\n");
}

/** As plain text, where a table has no room. */
export const measuredLines = ({ heading, verdict, causes, flags, notes, changed }: MeasuredView): string[] => [
  `${plain(heading)} ${verdict}`.trimEnd(),
  ...[...causes, ...(changed ? [] : flags), ...notes].map(plain),
];

/** The figure that a hint sets beside its prediction: the first that is flagged, or else the largest task. */
function mostTelling(comparisons: readonly Comparison[]): Comparison | undefined {
  const [strategy, largest] = ["strategy", "largestTask"].map((name) =>
    comparisons.find(({ figure }) => figure === name),
  );
  return [strategy, largest, ...comparisons].find((each) => each?.differs) ?? largest;
}

/** "largest task 60M, predicted 4.8M", or "sort-merge, predicted broadcast". */
function besidePredicted({ figure, label, measured, predicted = "" }: Comparison): string {
  const name = figure === "strategy" ? "" : `${label.charAt(0).toLowerCase()}${label.slice(1)} `;
  const [is, was] = [measured, predicted].map((text) => amountOf(text).replace(/,.*/, ""));
  return `${name}${is}, predicted ${was}`;
}

/** The lead, and as many of the parts as the editor will show. */
function fitted(lead: string, parts: readonly (string | undefined)[]): string {
  const [first, ...others] = parts.filter(Boolean);
  const append = (hint: string, part: string | undefined): string =>
    `${hint} · ${part}`.length <= MAX_HINT_LENGTH ? `${hint} · ${part}` : hint;
  return first ? others.reduce(append, `${lead}: ${first}`) : lead;
}

/**
 * "ran: sort-merge · largest 372K, 30× · 41 s", or "ran: largest task 372K, predicted 350K". Once the code has changed,
 * the rows that its largest task would get now are of more use than what was predicted.
 */
export function measuredHint(view: MeasuredView, isPlan: boolean, simulatedRows: number | undefined): string {
  const { comparisons, tasks, times, changed, outcome } = view;
  const strategy = comparisons.find(({ figure }) => figure === "strategy")?.measured;
  const rows = outcome ? undefined : likely(tasks?.largest.rows);
  if (changed && rows !== undefined && simulatedRows !== undefined)
    return `changed since: ran ${formatCount(rows)}, simulated ${formatCount(simulatedRows)}`;
  const source = isPlan ? "Spark's plan" : (outcome ?? (times ? `worst of ${times}` : "ran"));
  const telling = changed ? undefined : mostTelling(comparisons);
  const skew = tasks && skewOf(tasks);
  const time = view.seconds === undefined ? undefined : formatSeconds(view.seconds);
  if (telling?.predicted)
    return fitted(telling.differs ? `${FLAG} ${source}` : source, [besidePredicted(telling), time]);
  const largest = rows === undefined ? undefined : `largest ${strategy ? "" : "task "}${formatCount(rows)}`;
  const parts = [strategy, largest && skew ? `${largest}, ${skew}` : largest, time];
  return fitted(changed ? `changed since ${isPlan ? "the plan" : "it ran"}` : source, parts);
}
