import "uplot/dist/uPlot.min.css";
import "./page.css";
import "./chart.css";
import "./controls.css";
import "./cards.css";
import type { InspectedFix, Inspection, Sentence } from "@joinlens/server/protocol";
import type { ToPage } from "../messages";
import { TaskChart } from "./chart";
import { type ControlsData, controls } from "./controls";
import { cures } from "./cures";
import { element, fill, part, send } from "./dom";
import { plan } from "./plan";
import { growth, nothingShown, reasons, refusals, verdict } from "./summary";

const root = document.getElementById("inspector") as HTMLElement;
const charts = [new TaskChart(), new TaskChart()];
const boxes = {
  verdict: element("header", { ariaLive: "polite" }),
  noChart: element("p", "no-chart"),
  controls: element("div", "controls"),
  refusals: element("div", { role: "status" }),
  growth: element("div", "growth"),
  notApplied: element("section", { role: "alert" }),
  cures: element("section", ""),
  plan: element("section", ""),
  reasons: element("section", ""),
};
const draw = {
  verdict: part(boxes.verdict, verdict),
  refusals: part(boxes.refusals, refusals),
  growth: part(boxes.growth, growth),
  cures: part(boxes.cures, (all: Inspection["cures"]) => cures(all, apply)),
  plan: part(boxes.plan, plan),
  reasons: part(boxes.reasons, reasons),
};
const reset = element("button", { className: "link", hidden: true }, "Reset");
const page = [
  boxes.verdict,
  element(
    "section",
    { className: "charts", ariaLabel: "Tasks" },
    charts.map((chart) => chart.element),
    boxes.noChart,
  ),
  element("section", "", element("h2", "", "What if", reset), boxes.controls, boxes.refusals, boxes.growth),
  boxes.notApplied,
  boxes.cures,
  boxes.plan,
  boxes.reasons,
];
let atRest: ControlsData | undefined;
/** From Apply until the cards are those of the edited code. */
let applying = false;

function apply({ key, fix }: InspectedFix): void {
  if (applying) return;
  applying = true;
  fill(boxes.notApplied);
  send({ type: "apply", key, fix });
}

function applied(refused: Sentence | undefined): void {
  applying = false;
  if (!refused) return;
  fill(boxes.notApplied, refusals([["Not applied. ", ...refused]]));
  boxes.notApplied.scrollIntoView({ block: "nearest" });
}

function resetControls(data: ControlsData): void {
  atRest = data;
  reset.hidden = true;
  const made = controls(data, (scenario) => {
    reset.hidden = Object.keys(scenario).length === 0;
    fill(boxes.notApplied);
    send({ type: "scenario", scenario });
  });
  fill(boxes.controls, made);
}

reset.onclick = () => {
  if (atRest) resetControls(atRest);
  boxes.controls.querySelector("select")?.focus();
  send({ type: "scenario", scenario: {} });
};

function show(inspection: Inspection, fresh: boolean): void {
  const { label, place, severity, heading, cause, hashTable, written, sides } = inspection;
  const { findings, withheld, notes, causes, waitsOn, assumptions } = inspection;
  if (fresh) fill(boxes.notApplied);
  if (!boxes.verdict.isConnected) fill(root, page);
  // Where the code's own settings have changed, the controls rest elsewhere.
  const moved = JSON.stringify({ written, sides }) !== JSON.stringify(atRest);
  if (fresh || moved) resetControls({ written, sides });
  if (moved && !fresh) send({ type: "scenario", scenario: {} });
  const top = Math.max(1, ...inspection.charts.flatMap(({ bars }) => bars[0]?.rows ?? 0));
  for (const [index, chart] of charts.entries()) chart.show(inspection.charts[index], top);
  boxes.noChart.hidden = inspection.charts.length > 0;
  boxes.noChart.textContent =
    waitsOn.length > 0
      ? "The partitions appear here once the statistics are known. A quick fix on the join helps to collect them."
      : "There are no tasks to draw.";
  if (fresh || inspection.charts.length === 0) draw.growth(undefined);
  boxes.growth.hidden = inspection.charts.length === 0;
  draw.verdict({ label, place, severity, heading, verdict: inspection.verdict, cause, hashTable });
  draw.refusals(inspection.refusals);
  draw.cures(inspection.cures);
  draw.plan(inspection.plan);
  draw.reasons({ findings, withheld, notes, causes, waitsOn, assumptions });
}

window.addEventListener("message", ({ data }: MessageEvent<ToPage>) => {
  if (data.type === "growth") draw.growth(data.milestones);
  else if (data.type === "applied") applied(data.refused);
  else if (data.type === "join") show(data.inspection, data.fresh);
  else fill(root, nothingShown(data.gone));
});
window.addEventListener("keydown", ({ key, ctrlKey, metaKey, shiftKey, altKey }) => {
  if ((ctrlKey || metaKey) && !shiftKey && !altKey && key.toLowerCase() === "z") send({ type: "undo" });
});
send({ type: "ready" });
