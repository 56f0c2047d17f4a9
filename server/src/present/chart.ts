import { formatCount, formatRows } from "@joinlens/engine/base";
import type { JoinPrediction, StagePrediction } from "@joinlens/engine/runtime";
import { counted, standsOut as isTall } from "./histogram";
import type { Chart, ChartBar, ChartLabel } from "./inspector-view";
import { coalescedStage } from "./join-tasks";
import { hotKeysName, keyName } from "./names";
import { type Spread, spreadOf } from "./tasks";

/** However many tasks there are, a chart has at most this many bars, so each stays wide enough to see. */
export const MAX_BARS = 28;
/** The tasks that stand out get bars of their own, up to this many. */
const MAX_STANDING_OUT = 12;
const MAX_LABELS = 5;

interface Stretch {
  readonly count: number;
  readonly rows: number;
  readonly key: string | undefined;
}

/** Puts `size` tasks to a bar, which is as tall as the largest of them. */
function barsOf(stretches: readonly Stretch[], most: number, standsOut: boolean): ChartBar[] {
  const size = Math.ceil(stretches.reduce((sum, { count }) => sum + count, 0) / most);
  const bars: { -readonly [field in keyof ChartBar]: ChartBar[field] }[] = [];
  for (const { count, rows, key } of stretches) {
    for (let left = count; left > 0; ) {
      let bar = bars.at(-1);
      if (!bar || bar.count === size) {
        bar = { count: 0, rows, key: standsOut ? key : undefined, standsOut, text: "" };
        bars.push(bar);
      }
      const taken = Math.min(left, size - bar.count);
      bar.count += taken;
      left -= taken;
    }
  }
  return bars;
}

/** One bar for each of the few largest tasks. The pieces of a split partition share a few. */
function standingOut(stretches: readonly Stretch[]): ChartBar[] {
  const most = Math.floor(MAX_STANDING_OUT / stretches.length);
  return stretches.flatMap((stretch) => barsOf([stretch], most, true));
}

/** One for each hot key of the first `tall` groups. A key's tasks need not be neighbours, nor all stand out. */
function labelsOf({ groups }: Spread, tall: number, bars: readonly ChartBar[]): ChartLabel[] {
  const keys = new Map<string, { first: number; rows: number; count: number }>();
  let first = 0;
  for (const [index, { count, rows, hotKeys }] of groups.entries()) {
    for (const key of new Set(hotKeys.toSorted((a, b) => b.rows - a.rows).map(keyName))) {
      const known = keys.get(key);
      if (known) known.count += count;
      else if (index < tall && keys.size < MAX_LABELS) keys.set(key, { first, rows, count });
    }
    first += count;
  }
  const barOf = (task: number): number => {
    let passed = 0;
    return bars.findIndex(({ count }) => {
      passed += count;
      return passed > task;
    });
  };
  return [...keys].map(([key, { first, rows, count }]) => ({
    bar: barOf(first),
    key,
    size: count > 1 ? `${formatCount(count)} of up to ${formatCount(rows)}` : formatCount(rows),
  }));
}

function chartOf(title: string, noun: string, tasks: Spread, limit: number | undefined): Chart | undefined {
  if (!tasks.median.rows.known) return undefined;
  const median = tasks.median.rows.likely;
  const stretches = tasks.groups.map(({ count, rows, hotKeys }) => ({ count, rows, key: hotKeysName(hotKeys) }));
  const tall = stretches.slice(
    0,
    Math.min(tasks.groups.findLastIndex((group) => isTall(group, median)) + 1, MAX_STANDING_OUT),
  );
  const first = standingOut(tall);
  const bars = [...first, ...barsOf(stretches.slice(tall.length), MAX_BARS - first.length, false)].map((bar) => {
    const size =
      bar.count === 1 ? formatRows(bar.rows) : `${counted(bar.count, noun)} of up to ${formatRows(bar.rows)}`;
    return { ...bar, text: bar.key ? `${bar.key}: ${size}` : size };
  });
  const labels = labelsOf(tasks, tall.length, bars);
  return { title, subtitle: `${counted(tasks.count, noun)}, largest first`, bars, labels, median, limit };
}

/** The rows, of both sides together, from which AQE calls the largest partition skewed. */
function limitInRows(prediction: JoinPrediction): number | undefined {
  const { skew, tasksBefore, adaptive } = prediction;
  const largest = tasksBefore?.largest;
  if (!adaptive || !largest) return undefined;
  const [worst] = skew.toSorted((a, b) => largest.sideRows[b.side] - largest.sideRows[a.side]);
  if (!worst) return undefined;
  const { rows, shuffle } = prediction[worst.side];
  if (!rows.known || !shuffle?.bytes.known || shuffle.bytes.likely === 0) return undefined;
  const others = largest.sideRows.left + largest.sideRows.right - largest.sideRows[worst.side];
  return (worst.limit * rows.likely) / shuffle.bytes.likely + others;
}

/** The planned shuffle's partitions and the tasks that AQE makes of them, or one chart where AQE has no part. */
export function chartsOf(prediction: JoinPrediction): Chart[] {
  const { status, tasksBefore, tasksAfter, adaptive } = prediction;
  if (status !== "planned") return [];
  const charts =
    tasksBefore && adaptive
      ? [
          chartOf("Before AQE", "partition", tasksBefore, limitInRows(prediction)),
          tasksAfter && chartOf("After AQE", "task", tasksAfter, undefined),
        ]
      : [tasksAfter && chartOf(tasksBefore ? "With AQE off" : "With no shuffle", "task", tasksAfter, undefined)];
  const merged = coalescedStage(prediction)?.tasks;
  if (merged) charts[charts.length - 1] = chartOf("After the coalesce", "task", spreadOf(merged), undefined);
  return charts.filter((chart) => chart !== undefined);
}

export const taskChart = (title: string, tasks: Spread | undefined): Chart | undefined =>
  tasks && chartOf(title, "task", tasks, undefined);

export const stageChart = ({ tasks }: StagePrediction, title = "Its stage"): Chart | undefined =>
  taskChart(title, tasks && spreadOf(tasks));
