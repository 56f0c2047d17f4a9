import "uplot/dist/uPlot.min.css";
import "./page.css";
import "./chart.css";
import "./controls.css";
import "./cards.css";
import "./stages.css";
import "./measured.css";
import type { InspectedFix, Inspection, Scenario, Sentence, SubjectKind } from "@joinlens/server/protocol";
import type { ToPage } from "../messages";
import { TaskChart } from "./chart";
import { type ControlsData, controls } from "./controls";
import { cures } from "./cures";
import { element, fill, part, send } from "./dom";
import { MeasuredSection } from "./measured";
import { plan } from "./plan";
import { StageList } from "./stages";
import { growth, nothingShown, reasons, refusals, title, verdict } from "./summary";

/** A step gets the hint that has the quick fix only where its table is listed and large. */
const HOW_TO_MEASURE: Readonly<Record<SubjectKind, string>> = {
  join: "A quick fix on the join helps to collect them.",
  step: "The command “joinlens stats script” prints a cell that measures them.",
};

const root = document.getElementById("inspector") as HTMLElement;
const charts = [new TaskChart(), new TaskChart()];
const stages = new StageList();
const measured = new MeasuredSection();
const boxes = {
  title: element("div", { className: "title", ariaLive: "polite" }),
  verdict: element("div", { className: "simulated", ariaLive: "polite" }),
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
  title: part(boxes.title, title),
  verdict: part(boxes.verdict, verdict),
  refusals: part(boxes.refusals, refusals),
  growth: part(boxes.growth, growth),
  cures: part(boxes.cures, (all: Pick<Inspection, "cures" | "withheld">) => cures(all, { apply, togglePreview })),
  plan: part(boxes.plan, plan),
  reasons: part(boxes.reasons, reasons),
};
const reset = element("button", { className: "link", hidden: true }, "Reset");
const page = [
  element("header", "", boxes.title, measured.element, boxes.verdict),
  element(
    "section",
    { className: "charts", ariaLabel: "Tasks" },
    charts.map((chart) => chart.element),
    boxes.noChart,
  ),
  element("section", "", element("h2", "", "What if", reset), boxes.controls, boxes.refusals, boxes.growth),
  stages.element,
  boxes.notApplied,
  boxes.cures,
  boxes.plan,
  boxes.reasons,
];
let atRest: ControlsData | undefined;
/** It holds only what differs from the code. */
let scenario: Scenario = {};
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

function markScenario(): void {
  reset.hidden = Object.keys(scenario).length === 0;
  for (const button of boxes.cures.querySelectorAll<HTMLButtonElement>(".preview"))
    button.ariaPressed = String(button.value === scenario.preview);
}

function change(changed: Scenario): void {
  scenario = Object.fromEntries(Object.entries({ ...scenario, ...changed }).filter(([, value]) => value !== undefined));
  markScenario();
  fill(boxes.notApplied);
  send({ type: "scenario", scenario });
}

function togglePreview(key: string): void {
  change({ preview: key === scenario.preview ? undefined : key });
  if (scenario.preview) stages.element.scrollIntoView({ block: "nearest" });
}

function resetControls(data: ControlsData): void {
  atRest = data;
  scenario = {};
  markScenario();
  fill(
    boxes.controls,
    controls(data, () => scenario, change),
  );
}

reset.onclick = () => {
  if (atRest) resetControls(atRest);
  boxes.controls.querySelector<HTMLElement>("select, input")?.focus();
  send({ type: "scenario", scenario: {} });
};

function show(inspection: Inspection, fresh: boolean): void {
  const { label, place, severity, heading, cause, hashTable, previewed } = inspection;
  const rest = { controls: inspection.controls, written: inspection.written, sides: inspection.sides };
  const { findings, withheld, notes, causes, waitsOn, assumptions } = inspection;
  if (fresh) fill(boxes.notApplied);
  if (!boxes.verdict.isConnected) fill(root, page);
  // Where the code's own settings have changed, the controls rest elsewhere.
  const moved = JSON.stringify(rest) !== JSON.stringify(atRest);
  if (fresh || moved) resetControls(rest);
  if (moved && !fresh) send({ type: "scenario", scenario: {} });
  const top = Math.max(1, ...inspection.charts.flatMap(({ bars }) => bars[0]?.rows ?? 0));
  for (const [index, chart] of charts.entries()) chart.show(inspection.charts[index], top);
  boxes.noChart.hidden = inspection.charts.length > 0;
  boxes.noChart.textContent =
    waitsOn.length > 0
      ? `The tasks appear here once the statistics are known. ${HOW_TO_MEASURE[inspection.kind]}`
      : "There are no tasks to draw.";
  if (fresh || inspection.charts.length === 0) draw.growth(undefined);
  boxes.growth.hidden = inspection.charts.length === 0;
  draw.title({ label, place, severity });
  measured.show(inspection.run);
  draw.verdict({ basis: inspection.run?.basis, heading, verdict: inspection.verdict, cause, hashTable });
  draw.refusals(inspection.refusals);
  stages.show(inspection.action, previewed, fresh);
  draw.cures({ cures: inspection.cures, withheld });
  // An edit can take the previewed fix away.
  const fixKeys = [...inspection.cures.map(({ key }) => key), ...withheld.map(({ fix }) => fix)];
  if (scenario.preview && !fixKeys.includes(scenario.preview)) change({ preview: undefined });
  markScenario();
  draw.plan(inspection.plan);
  draw.reasons({ findings, notes, causes, waitsOn, assumptions });
}

window.addEventListener("message", ({ data }: MessageEvent<ToPage>) => {
  if (data.type === "growth") draw.growth(data.milestones);
  else if (data.type === "applied") applied(data.refused);
  else if (data.type === "inspection") show(data.inspection, data.fresh);
  else fill(root, nothingShown(data.gone));
});
window.addEventListener("keydown", ({ key, ctrlKey, metaKey, shiftKey, altKey }) => {
  if ((ctrlKey || metaKey) && !shiftKey && !altKey && key.toLowerCase() === "z") send({ type: "undo" });
});
send({ type: "ready" });
