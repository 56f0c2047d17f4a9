import type { Origin } from "@joinlens/engine/base";
import type { Finding, RuleId } from "@joinlens/engine/rules";
import type { Simulation } from "@joinlens/engine/runtime";
import type { Span } from "../documents/mapped-text";
import { positionOf } from "../documents/mapping";
import {
  asSentence,
  diagnosticsAt,
  fileName,
  joinLabel,
  notesOf,
  placeName,
  plain,
  predictionView,
  resolver,
  type Text,
  visible,
} from "../present";
import { chartsOf } from "../present/chart";
import type { PlanStep } from "../present/inspector-view";
import { hashTableOf } from "../present/memory";
import { planOutline } from "../present/plan-outline";
import { largestRows } from "../present/verdict";
import type { JoinReport } from "../service/report";
import { findingsOf, partitionsSetting, whatIf } from "../service/what-if";
import type { FoundJoin } from "./find-join";
import { cardsOf, type Withheld } from "./inspection-fixes";
import { severityOf } from "./join-severity";
import type { InspectedFix, Inspection, Link, Scenario, Sentence } from "./protocol";
import type { Workspace } from "./workspace";

const SKEW_RULES: readonly RuleId[] = ["skewed-join", "null-key-skew"];

export const sentenceOf = (text: Text, workspace: Workspace): Sentence =>
  text.map((run) => {
    if (run.kind === "place") return { text: run.text, location: workspace.locationOf(run.span) };
    return run.kind === "code" ? { code: run.text } : run.text;
  });

const refusalText = ({ id, reason }: Withheld): Text => [
  { kind: "words", text: "No Apply for " },
  { kind: "code", text: id },
  { kind: "words", text: ". " },
  ...reason,
];

/** A join's findings that are not underlined on it: the silenced ones, and those that point at a setting. */
const othersByJoin = new WeakMap<JoinReport, readonly Finding[]>();

/** With no scenario, it is the very prediction and diagnostics that the editor shows, and then the join's other findings. */
function outcomeOf({ join, report }: FoundJoin, scenario: Scenario) {
  const [plan] = join.plans;
  const { prediction, analysis } = plan;
  const asConfigured = (finding: Finding, silent: boolean) => {
    const severity = report.config?.rules.get(finding.rule) ?? finding.severity;
    const isOff = severity === "off";
    return {
      ...finding,
      severity: isOff ? finding.severity : severity,
      sites: analysis.sites,
      silent: silent || isOff,
    };
  };
  if (Object.keys(scenario).length > 0) {
    const result = whatIf(plan, scenario);
    return { ...result, findings: result.findings.map((finding) => asConfigured(finding, false)) };
  }
  const shown = diagnosticsAt(join, report).map(({ finding, severity, analysis: { sites } }) => {
    return { ...finding, severity, sites, silent: false };
  });
  const simulation = analysis.simulations.find(({ joins }) => joins.includes(prediction)) as Simulation;
  const others =
    othersByJoin.get(join) ??
    findingsOf(plan, simulation, analysis.catalog).filter(({ rule }) => !shown.some((each) => each.rule === rule));
  othersByJoin.set(join, others);
  const findings = [...shown, ...others.map((finding) => asConfigured(finding, finding.origin === prediction.origin))];
  return { prediction, simulation, catalog: analysis.catalog, findings, refusals: [] };
}

/** A reason that the simulation has given already is not given again for the edit. */
function refusalsOf(simulated: readonly Text[], withheld: readonly Withheld[]): Text[] {
  const unwritten = withheld.filter(
    ({ tried, reason }) => tried && !simulated.some((said) => plain(said).includes(plain(reason))),
  );
  return [...simulated, ...unwritten.map(refusalText)];
}

export function inspectionOf(found: FoundJoin, scenario: Scenario, workspace: Workspace): Inspection {
  const { span, plans } = found.join;
  const [{ prediction: written, analysis }] = plans;
  const outcome = outcomeOf(found, scenario);
  const { prediction } = outcome;
  const resolve = resolver(analysis.sites, span.unit);
  const sentence = (text: Text): Sentence => sentenceOf(text, workspace);
  const link = (place: Span): Link => ({ text: placeName(place, span.unit), location: workspace.locationOf(place) });
  const placed = (step: PlanStep<Origin>): PlanStep<Link> => ({
    ...step,
    place: step.place === undefined ? undefined : link(analysis.sites.get(step.place).span),
  });
  const view = predictionView(prediction, resolve);
  const { left, right, join, after } = planOutline(prediction, outcome);
  const { cards, withheld } = cardsOf(found, scenario, workspace);
  const cures = cards.map(
    ({ key, fix: { id, simulated }, view: { title, outcome, caveat }, before, tried }): InspectedFix => ({
      key,
      fix: id,
      tried,
      title: sentence(title),
      outcome: sentence(outcome),
      caveat: caveat && sentence(caveat),
      changesResult: simulated.keeps === "nothing",
      before: largestRows(before),
      after: largestRows(simulated.after),
    }),
  );
  const hashTable = hashTableOf(prediction);
  const causes = view.causes.map(sentence);
  const findings = outcome.findings
    .filter(({ rule }) => rule !== "missing-stats")
    .map(({ rule, message, sites, silent }) => ({
      rule,
      silent,
      message: sentence(resolver(sites, span.unit)(message)),
    }));
  return {
    address: found.address,
    label: joinLabel(written),
    place: { ...link(span), text: `${visible(fileName(span.unit.path))}:${positionOf(span.unit, span.start).line}` },
    sides: { left: visible(written.left.label), right: visible(written.right.label) },
    written: {
      partitions: {
        withAqe: partitionsSetting(plans[0], true).count,
        withoutAqe: partitionsSetting(plans[0], false).count,
      },
      threshold: Number(written.settings.get("spark.sql.autoBroadcastJoinThreshold")),
      adaptive: written.settings.get("spark.sql.adaptive.enabled"),
    },
    grade: severityOf(prediction, outcome.findings, "warning"),
    heading: sentence(view.heading),
    verdict: view.verdict,
    // The verdict has already said what a finding of skew says.
    cause: findings.find(({ rule }) => !SKEW_RULES.includes(rule))?.message ?? causes[0],
    hashTable:
      hashTable && !findings.some(({ rule }) => rule === "shuffle-hash-memory")
        ? sentence(resolve(hashTable))
        : undefined,
    findings,
    notes: notesOf(found.join).map(sentence),
    causes,
    refusals: refusalsOf(outcome.refusals.map(resolve).map(asSentence), withheld).map(sentence),
    charts: chartsOf(prediction),
    plan: { left: left.map(placed), right: right.map(placed), join: placed(join), after: after.map(placed) },
    cures,
    withheld: withheld
      .filter(({ id, tried }) => !tried && !cures.some(({ fix }) => fix === id))
      .map(({ id, reason }) => ({ fix: id, reason: sentence(reason) })),
    waitsOn: view.waitsOn.map(asSentence).map(sentence),
    assumptions: view.assumptions.map(asSentence).map(sentence),
  };
}
