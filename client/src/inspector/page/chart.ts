import { type Chart, formatCount, formatRows } from "@joinlens/server/protocol";
import uPlot from "uplot";
import { element, fill } from "./dom";

const HEIGHT = 136;
const LABEL_HEIGHT = 16;
/** Keeps a few bars from growing into slabs. */
const MIN_SLOTS = 8;

const colour = (name: string): string => getComputedStyle(document.body).getPropertyValue(`--${name}`).trim();

function legendOf({ bars, median, limit }: Chart, top: number): HTMLElement[] {
  const entry = (mark: string, text: string): HTMLElement => element("li", "", element("i", `mark ${mark}`), text);
  const size = Math.max(...bars.map(({ count, standsOut }) => (standsOut ? 1 : count)));
  const offChart = limit !== undefined && limit > top ? ", above the chart" : "";
  return [
    entry("median", `median: ${formatRows(median)}`),
    ...(limit === undefined ? [] : [entry("limit", `AQE's limit: ${formatRows(limit)}${offChart}`)]),
    ...(size > 1 ? [entry("ordinary", `${formatCount(size)} to a bar`)] : []),
  ];
}

/** A bar chart of one moment's tasks. The pointer or the arrow keys read out each bar. */
export class TaskChart {
  private readonly title = element("h3", "");
  private readonly readout = element("span", { className: "readout", ariaLive: "polite" });
  private readonly canvas = element("div", { className: "canvas", tabIndex: 0, role: "img" });
  private readonly labels = element("div", "labels");
  private readonly legend = element("ul", "legend");
  readonly element = element(
    "figure",
    "chart",
    element("figcaption", "", this.title, this.readout),
    this.canvas,
    this.legend,
  );
  private readonly plot: uPlot;
  private chart: Chart | undefined;
  private top = 1;
  private pointed: number | undefined;

  constructor() {
    this.plot = new uPlot(this.options(), [[], [], []], this.canvas);
    this.plot.over.append(this.labels);
    new ResizeObserver(() => this.plot.setSize({ width: this.canvas.clientWidth || 300, height: HEIGHT })).observe(
      this.canvas,
    );
    // The editor changes the theme by rewriting the root's colours.
    new MutationObserver(() => this.plot.redraw(true, true)).observe(document.documentElement, { attributes: true });
    this.canvas.onkeydown = (event) => this.press(event);
    this.canvas.onblur = () => this.point(undefined);
  }

  /** Charts that stand together are given the same `top`, so that their bars compare. */
  show(chart: Chart | undefined, top: number): void {
    this.element.hidden = !chart;
    this.chart = chart;
    this.top = top;
    if (!chart) return;
    const { title, subtitle, bars } = chart;
    // A bar that is too low to see is drawn as a sliver.
    const heights = (hot: boolean): (number | null)[] =>
      bars.map(({ rows, standsOut }) => (standsOut === hot && rows > 0 ? Math.max(rows, top / 80) : null));
    this.title.textContent = title;
    this.canvas.ariaLabel = `${title}: ${subtitle}. The largest is ${bars[0]?.text}. Use the arrow keys to read each bar.`;
    fill(this.legend, legendOf(chart, top));
    this.plot.setData([bars.map((_, index) => index), heights(true), heights(false)]);
    this.point(undefined);
  }

  private press(event: KeyboardEvent): void {
    const last = (this.chart?.bars.length ?? 1) - 1;
    const at = this.pointed ?? -1;
    const next = { ArrowRight: at + 1, ArrowLeft: at - 1, Home: 0, End: last }[event.key];
    if (next === undefined) return;
    event.preventDefault();
    this.plot.setCursor({ left: this.plot.valToPos(Math.max(0, Math.min(next, last)), "x"), top: 1 });
  }

  private point(index: number | undefined): void {
    this.pointed = index;
    this.readout.textContent = this.chart?.bars[index ?? -1]?.text ?? this.chart?.subtitle ?? "";
  }

  private drawLine(rows: number | undefined, name: string, dash: number[]): void {
    if (rows === undefined || rows > this.top) return;
    const { ctx, bbox } = this.plot;
    const y = Math.round(this.plot.valToPos(rows, "y", true));
    ctx.save();
    ctx.strokeStyle = colour(name);
    ctx.lineWidth = uPlot.pxRatio;
    ctx.setLineDash(dash.map((length) => length * uPlot.pxRatio));
    ctx.beginPath();
    ctx.moveTo(bbox.left, y + 0.5);
    ctx.lineTo(bbox.left + bbox.width, y + 0.5);
    ctx.stroke();
    ctx.restore();
  }

  /** Each name stands to the right of its bar's top, and is moved up where a lower one would cover it. */
  private placeLabels(): void {
    const bars = this.chart?.bars ?? [];
    let floor = Number.POSITIVE_INFINITY;
    const places = (this.chart?.labels ?? []).toReversed().map((label) => {
      floor = Math.min(this.plot.valToPos(bars[label.bar]?.rows ?? 0, "y") - LABEL_HEIGHT, floor - LABEL_HEIGHT);
      return { ...label, top: floor };
    });
    const overflow = Math.max(0, -LABEL_HEIGHT - floor);
    const labels = places.map(({ bar: index, key, size, top }) => {
      const label = element("span", "", element("b", "", key), ` · ${size}`);
      const left = this.plot.valToPos(overflow > 0 ? index + 0.6 : index - 0.4, "x");
      Object.assign(label.style, { left: `${left}px`, top: `${top + overflow}px` });
      return label;
    });
    fill(this.labels, labels.reverse());
    // A label that would run past the edge moves left.
    for (const label of labels)
      label.style.left = `${Math.min(label.offsetLeft, this.plot.over.clientWidth - label.offsetWidth)}px`;
  }

  private options(): uPlot.Options {
    const bars = (name: string): uPlot.Series => ({
      paths: uPlot.paths.bars?.({ size: [0.8, Number.POSITIVE_INFINITY], radius: 0.15 }),
      fill: () => colour(name),
      width: 0,
      points: { show: false },
    });
    const drawMarks = (): void => {
      this.drawLine(this.chart?.median, "text", [2, 3]);
      this.drawLine(this.chart?.limit, "limit", [6, 3]);
      this.placeLabels();
    };
    return {
      width: 300,
      height: HEIGHT,
      padding: [LABEL_HEIGHT + 2, 0, 7, 0],
      legend: { show: false },
      cursor: { y: false, points: { show: false }, drag: { x: false, y: false } },
      scales: {
        x: { time: false, range: () => [-0.6, Math.max(this.chart?.bars.length ?? 0, MIN_SLOTS) - 0.4] },
        y: { range: () => [0, this.top] },
      },
      axes: [
        { show: false },
        {
          size: 44,
          space: 28,
          font: `11px ${getComputedStyle(document.body).fontFamily}`,
          stroke: () => colour("faint"),
          grid: { stroke: () => colour("grid"), width: 1 },
          ticks: { show: false },
          values: (_, splits) => splits.map(formatCount),
        },
      ],
      series: [{}, bars("hot"), bars("ordinary")],
      hooks: { draw: [drawMarks], setCursor: [({ cursor }) => this.point(cursor.idx ?? undefined)] },
    };
  }
}
