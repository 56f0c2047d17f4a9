import type { FigureTable, InspectedRun } from "@joinlens/server/protocol";
import { TaskChart } from "./chart";
import { type Child, element, fill, part, sentence } from "./dom";

/** Two charts further apart than this get a scale each, or the lower would be flat. */
const MAX_SHARED_SCALE = 20;

function table({ measured, predicted, figures }: FigureTable): Child {
  const heading = (text: string, scope: string): HTMLElement => element("th", { scope }, text);
  const rows = figures.map((figure) =>
    element(
      "tr",
      figure.differs ? "differs" : "",
      heading(figure.label, "row"),
      element("td", "", figure.measured),
      predicted &&
        element(
          "td",
          { title: figure.differs ? "Far from the run" : "" },
          figure.differs && "⚠ ",
          figure.predicted ?? "–",
        ),
    ),
  );
  const head = element("tr", "", element("td", ""), heading(measured, "col"), predicted && heading(predicted, "col"));
  return rows.length > 0 && element("table", "", element("thead", "", head), element("tbody", "", rows));
}

type Words = Pick<InspectedRun, "heading" | "verdict" | "causes" | "notes">;

const words = ({ heading, verdict, causes, notes }: Words): Child => [
  heading && element("p", "heading", sentence(heading)),
  verdict && element("p", "verdict", verdict),
  causes.map((cause) => element("p", "", sentence(cause))),
  notes.length > 0 &&
    element(
      "p",
      "faint",
      notes.map((note) => [sentence(note), " "]),
    ),
];

/** What the open run measured, beside what was predicted. No what-if changes it. */
export class MeasuredSection {
  private readonly title = element("h2", "");
  private readonly words = element("div", "");
  private readonly table = element("div", "figure-table");
  private readonly charts = [new TaskChart(), new TaskChart()];
  private readonly figures = element(
    "div",
    "charts",
    this.charts.map((chart) => chart.element),
    this.table,
  );
  readonly element = element("section", "measured");
  private readonly drawWords = part(this.words, words);
  private readonly drawTable = part(this.table, (data: FigureTable | undefined) => data && table(data));

  show(run: InspectedRun | undefined): void {
    if (!run) {
      fill(this.element);
      return;
    }
    if (!this.element.hasChildNodes()) fill(this.element, this.title, this.words, this.figures);
    const { title, heading, verdict, causes, notes, charts } = run;
    this.title.textContent = title;
    this.drawWords({ heading, verdict, causes, notes });
    this.drawTable(run.table);
    const tops = charts.map(({ bars }) => Math.max(bars[0]?.rows ?? 0, 1));
    const shared = Math.max(...tops);
    const isShared = shared <= MAX_SHARED_SCALE * Math.min(...tops);
    for (const [index, chart] of this.charts.entries())
      chart.show(charts[index], isShared ? shared : (tops[index] ?? 1));
  }
}
