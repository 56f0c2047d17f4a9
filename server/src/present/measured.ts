// How the editor lays out what a run measured: in a hover, at the end of a line, and in the inspector.
import { stageChart, taskChart } from "./chart";
import { histogramLines } from "./histogram";
import type { Chart, FigureTable } from "./inspector-view";
import { codeBlock, type Linker, markdownTable, markdownText, markdownWords } from "./markdown";
import type { Comparison, MeasuredView } from "./run";
import { joined, plain, type Text } from "./text";
import { histogramToShow } from "./view";

const FLAG = "⚠";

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
export function measuredCharts({ tasks, predicted, changed }: MeasuredView): Chart[] {
  const charts = tasks
    ? [taskChart("Measured", tasks), predicted && stageChart(predicted, predictedTitle(changed))]
    : [];
  return charts.filter((chart) => chart !== undefined);
}

/** A hover is wide and low, so each figure is a column. */
function tableMarkdown({ measured, predicted, figures }: FigureTable): string {
  const expected = ({ predicted = "–", differs }: FigureTable["figures"][number]): string =>
    differs ? `${FLAG} **${markdownWords(predicted)}**` : markdownWords(predicted);
  return markdownTable([
    ["", ...figures.map(({ label }) => markdownWords(label))],
    [measured, ...figures.map((figure) => markdownWords(figure.measured))],
    ...(predicted ? [[predicted, ...figures.map(expected)]] : []),
  ]);
}

export function measuredMarkdown(view: MeasuredView, isPlan: boolean, link: Linker): string {
  const text = (runs: Text): string => markdownText(runs, link);
  const bars = histogramToShow(view, view.health);
  const lead = `**${[text(view.heading), markdownWords(view.verdict)].filter(Boolean).join(" ")}**`;
  return [
    [lead, text(joined(view.causes, " "))].filter(Boolean).join("  \n"),
    view.comparisons.length > 0 ? tableMarkdown(figureTable(view, isPlan)) : "",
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

/** The first difference that is flagged, or else the largest task that was predicted. */
function predictedBrief(comparisons: readonly Comparison[]): string | undefined {
  const [strategy, largest] = ["strategy", "largestTask"].map((name) =>
    comparisons.find(({ figure }) => figure === name),
  );
  const flagged = [strategy, largest, ...comparisons].find((each) => each?.differs);
  if (!flagged) return largest?.predicted && `predicted: ${largest.predicted}`;
  const label = flagged === strategy ? "" : `${flagged.label.charAt(0).toLowerCase()}${flagged.label.slice(1)} `;
  return `${FLAG} predicted: ${label}${flagged.predicted}`;
}

/**
 * "measured: sort-merge · largest task 372K rows, 30× · 41 s | predicted: 350K rows". Once the code has changed, what
 * it would do now is of more use than what was predicted.
 */
export function measuredBrief(view: MeasuredView, isPlan: boolean, simulated: string | undefined): string {
  const lead = `${isPlan ? "Spark's plan" : "measured"}${view.changed ? ", before the code changed" : ""}`;
  const beside = view.changed ? simulated && `simulated now: ${simulated}` : predictedBrief(view.comparisons);
  return `${lead}: ${view.brief}${view.times ? ` · worst of ${view.times}` : ""}${beside ? ` | ${beside}` : ""}`;
}
