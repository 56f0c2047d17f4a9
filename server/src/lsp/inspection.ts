import { memoize, type Origin } from "@joinlens/engine/base";
import type { Catalog } from "@joinlens/engine/catalog";
import { worstTask } from "@joinlens/engine/detectors";
import { actionAfter } from "@joinlens/engine/fixes";
import type { Finding, RuleId } from "@joinlens/engine/rules";
import type { JoinPrediction } from "@joinlens/engine/runtime";
import { positionOf } from "../documents/mapping";
import {
  asSentence,
  diagnosticsAt,
  fileName,
  inOrder,
  NO_ASSUMPTIONS,
  notesOf,
  type PredictionView,
  placeName,
  plain,
  predictionView,
  type Resolve,
  resolver,
  stepNotes,
  stepPredictionView,
  subjectLabel,
  type Text,
  visible,
  words,
} from "../present";
import { chartsOf, stageChart } from "../present/chart";
import type { Chart, PlanStep } from "../present/inspector-view";
import { figureTable, measuredCharts } from "../present/measured";
import { planOutline } from "../present/plan-outline";
import { hashTableOf } from "../present/verdict";
import {
  isStep,
  isStepReport,
  type Subject,
  type SubjectPlan,
  type SubjectReport,
  subjectOf,
} from "../service/subject";
import { findingsOf, isAbout, whatIf } from "../service/what-if";
import { controlsOf } from "../service/what-if-controls";
import type { Sites } from "../sites/sites";
import { type FoundSubject, kindOf } from "./find-subject";
import { type Card, cardsOf, type Preview, previewOf, type Withheld, withheldPreview } from "./inspection-cards";
import { inspectedAction, type Reader } from "./inspection-stages";
import type { InspectedFix, InspectedRun, Inspection, Link, Scenario, Sentence } from "./protocol";
import type { RunAt } from "./runs/run-places";
import { severityOf } from "./severity";
import type { Workspace } from "./workspace";

/** The verdict has already said what a finding of these rules says. */
const SKEW_RULES: readonly RuleId[] = ["skewed-join", "null-key-skew"];

const REPLACED: PredictionView = {
  heading: words("The fix replaces this step."),
  verdict: "See the stages for what runs in its place.",
  causes: [],
  histogram: [],
  sides: [],
  waitsOn: [],
  assumptions: NO_ASSUMPTIONS,
};

export const sentenceOf = (text: Text, workspace: Workspace): Sentence =>
  text.map((run) => {
    if (run.kind === "place") return { text: run.text, location: workspace.locationOf(run.span) };
    return run.kind === "code" ? { code: run.text } : run.text;
  });

const refusalText = ({ id, reason }: Withheld): Text => [
  ...words("No Apply for "),
  { kind: "code", text: id },
  ...words(". "),
  ...reason,
];

/** All that the rules say of a subject's action, also what is silenced and what points at a setting. */
const allFindingsOf = memoize(({ plans: [plan] }: SubjectReport) =>
  findingsOf(subjectOf(plan).action, plan.analysis, plan.analysis.catalog),
);

/** With no scenario, it is the very prediction and diagnostics that the editor shows, and then the subject's other findings. */
function outcomeOf(found: FoundSubject, plan: SubjectPlan, scenario: Scenario, preview: Preview | undefined) {
  const { analysis } = plan;
  const asConfigured = (finding: Finding, silent: boolean) => {
    const severity = found.report.config?.rules.get(finding.rule) ?? finding.severity;
    const isOff = severity === "off";
    return {
      ...finding,
      severity: isOff ? finding.severity : severity,
      sites: analysis.sites,
      silent: silent || isOff,
    };
  };
  if (Object.keys(scenario).length > 0) {
    const result = whatIf(plan, scenario, preview?.simulated);
    const findings = result.findings.filter((finding) => isAbout(finding, result.subject));
    return { ...result, findings: findings.map((finding) => asConfigured(finding, false)) };
  }
  const subject = subjectOf(plan);
  const shown = diagnosticsAt(found.subject, found.report).map(({ finding, severity, analysis: { sites } }) => {
    return { ...finding, severity, sites, silent: false };
  });
  const others = allFindingsOf(found.subject).filter(
    (finding) => isAbout(finding, subject) && !shown.some(({ rule }) => rule === finding.rule),
  );
  const findings = [...shown, ...others.map((finding) => asConfigured(finding, finding.origin === subject.origin))];
  return { subject, simulation: subject.action, catalog: analysis.catalog, findings, refusals: [] };
}

/** A reason that the simulation has given already is not given again for the edit. */
function refusalsOf(simulated: readonly Text[], withheld: readonly Withheld[]): Text[] {
  const unwritten = withheld.filter(
    ({ tried, reason }) => tried && !simulated.some((said) => plain(said).includes(plain(reason))),
  );
  return [...simulated, ...unwritten.map(refusalText)];
}

function inspectedFix({ key, fix: { id, simulated }, view, plan, tried }: Card, { sentence }: Reader): InspectedFix {
  const [subject, action] = [subjectOf(plan), actionAfter(simulated)];
  return {
    key,
    fix: id,
    tried,
    title: sentence(view.title),
    outcome: sentence(view.outcome),
    caveat: view.caveat && sentence(view.caveat),
    changesResult: simulated.keeps === "nothing",
    canPreview: !tried && action !== undefined,
    before: worstTask(subject.action, subject.origin)?.rows,
    after: action && worstTask(action, subject.origin)?.rows,
  };
}

function viewOf(subject: Subject | undefined, resolve: Resolve): PredictionView & { charts: Chart[] } {
  if (!subject) return { ...REPLACED, charts: [] };
  if (!isStep(subject)) return { ...predictionView(subject, resolve), charts: chartsOf(subject) };
  const chart = stageChart(subject.stage);
  return { ...stepPredictionView(subject, resolve), charts: chart ? [chart] : [] };
}

function planOf(join: JoinPrediction, catalog: Catalog, sites: Sites, { link }: Reader): Inspection["plan"] {
  const placed = (step: PlanStep<Origin>): PlanStep<Link> => ({
    ...step,
    place: step.place === undefined ? undefined : link(sites.get(step.place).span),
  });
  const { left, right, join: itself, after } = planOutline(join, { simulation: join.action, catalog });
  return { left: left.map(placed), right: right.map(placed), join: placed(itself), after: after.map(placed) };
}

function inspectedRun({ measured, isPlan, basis, absence }: RunAt, { sentence }: Reader): InspectedRun {
  return {
    title: isPlan ? "In Spark's plan" : "Measured in the run",
    heading: measured && sentence(measured.heading),
    verdict: measured?.verdict,
    causes: measured?.causes.map(sentence) ?? [],
    notes: (absence ? [absence] : (measured?.notes ?? [])).map(sentence),
    table: measured && figureTable(measured, isPlan),
    charts: measured ? measuredCharts(measured) : [],
    basis,
  };
}

export function inspectionOf(found: FoundSubject, scenario: Scenario, workspace: Workspace): Inspection {
  const { span, plans } = found.subject;
  const preview = previewOf(found, scenario, workspace);
  const plan = preview?.plan ?? plans[0];
  const [written, { sites }] = [subjectOf(plan), plan.analysis];
  const outcome = outcomeOf(found, plan, scenario, preview);
  const { subject } = outcome;
  const join = subject && !isStep(subject) ? subject : undefined;
  const resolve = resolver(sites, span.unit);
  const reader: Reader = {
    unit: span.unit,
    link: (place) => ({ text: placeName(place, span.unit), location: workspace.locationOf(place) }),
    sentence: (text) => sentenceOf(text, workspace),
  };
  const { link, sentence } = reader;
  const label = subjectLabel(written);
  const view = viewOf(subject, resolve);
  const { cards, withheld } = cardsOf(found, scenario, workspace);
  const hashTable = join && hashTableOf(join);
  const causes = view.causes.map(sentence);
  const troubles = outcome.findings.filter(({ rule }) => rule !== "missing-stats");
  const lead = troubles.find(({ rule }) => !SKEW_RULES.includes(rule));
  const said = lead && sentence(asSentence(resolver(lead.sites, span.unit)(lead.advice ?? lead.message)));
  const action = inspectedAction(written.action, outcome.simulation, subject, sites, reader);
  const findings = troubles.map(({ rule, message, sites, silent }) => ({
    rule,
    silent,
    message: sentence(resolver(sites, span.unit)(message)),
  }));
  const run = workspace.run.places()?.at(span);
  return {
    address: found.address,
    run: run && inspectedRun(run, reader),
    kind: kindOf(found.subject),
    label,
    place: { ...link(span), text: `${visible(fileName(span.unit.path))}:${positionOf(span.unit, span.start).line}` },
    sides: isStep(written) ? undefined : { left: visible(written.left.label), right: visible(written.right.label) },
    ...controlsOf(plans[0]),
    previewed: preview && sentence(resolve(preview.simulated.title)),
    severity: subject ? severityOf(subject, outcome.findings, "warning") : "info",
    heading: view.heading.map(({ text }) => text).join("") === `${label}.` ? undefined : sentence(view.heading),
    verdict: view.verdict,
    // A join can look healthy in a what-if that has only passed its straggler on.
    cause: action.move ? [action.move] : (said ?? causes[0]),
    hashTable:
      hashTable && !findings.some(({ rule }) => rule === "shuffle-hash-memory")
        ? sentence(resolve(hashTable))
        : undefined,
    findings,
    notes: (isStepReport(found.subject) ? stepNotes(found.subject) : notesOf(found.subject)).map(sentence),
    causes,
    refusals: refusalsOf(outcome.refusals.map(resolve).map(asSentence), withheld).map(sentence),
    charts: run ? view.charts.map((chart) => ({ ...chart, title: `${chart.title}, simulated` })) : view.charts,
    action,
    plan: join && planOf(join, outcome.catalog, sites, reader),
    cures: cards.map((card) => inspectedFix(card, reader)),
    withheld: withheld
      .filter(({ id, tried }) => !tried && !cards.some(({ fix }) => fix.id === id))
      .map((each) => ({
        fix: each.id,
        reason: sentence(each.reason),
        canPreview: withheldPreview(each) !== undefined,
      })),
    waitsOn: view.waitsOn.map(asSentence).map(sentence),
    assumptions: inOrder(view.assumptions).map(asSentence).map(sentence),
  };
}
