import type { Origin } from "@joinlens/engine/base";
import { memoize } from "@joinlens/engine/base";
import type { FixId, Refusal } from "@joinlens/engine/fixes";
import type { Finding, RuleId } from "@joinlens/engine/rules";
import type { JoinPrediction, Simulation } from "@joinlens/engine/runtime";
import type { Span } from "../documents/mapped-text";
import { positionOf } from "../documents/mapping";
import {
  asSentence,
  diagnosticsAt,
  type FixView,
  fileName,
  fixView,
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
import { planOutline } from "../present/plan-outline";
import { hashTableOf, largestRows } from "../present/verdict";
import type { FixWithEdits, JoinReport, Predicted } from "../service/report";
import type { Service } from "../service/service";
import { findingsOf, partitionsSetting, whatIf } from "../service/what-if";
import { scenarioFixes } from "../service/what-if-fixes";
import type { FoundJoin } from "./find-join";
import type { InspectedFix, Inspection, Link, Scenario, Sentence } from "./protocol";
import { severityOf } from "./severity";
import type { Workspace } from "./workspace";

export interface Card {
  /** The key is unique among the join's fixes. */
  readonly key: string;
  readonly fix: FixWithEdits;
  readonly view: FixView;
  readonly before: JoinPrediction;
  /** The fix comes from the what-if controls, and not from a finding. */
  readonly tried: boolean;
}

export interface Withheld {
  readonly id: FixId;
  readonly reason: Text;
  readonly tried: boolean;
}

interface Candidate {
  readonly fix: FixWithEdits | Refusal;
  readonly plan: Predicted;
}

/** A report lasts until its file changes, and a slider asks for the same fixes many times a second. */
const candidatesOn = memoize((_: JoinReport): { last?: readonly Candidate[] } => ({}));

function candidatesAt({ join, report }: FoundJoin, service: Service): Candidate[] {
  const [worst] = join.plans;
  const asked = diagnosticsAt(join, report).flatMap((diagnostic) => {
    const { offered, refused } = service.fixesFor(diagnostic);
    const plan = { prediction: diagnostic.finding.prediction ?? worst.prediction, analysis: diagnostic.analysis };
    return [...offered, ...refused].map((fix) => ({ fix, plan }));
  });
  if (asked.some(({ fix }) => "edits" in fix)) return asked;
  return [...service.helpfulFixes(join).map((fix) => ({ fix, plan: worst })), ...asked];
}

/** The fixes that help, then those that the scenario stands for, and the reason for each that gets no card. */
function cardsOf(found: FoundJoin, scenario: Scenario, workspace: Workspace) {
  const { join } = found;
  const cards = new Map<string, Card>();
  const withheld: Withheld[] = [];
  const add = ({ fix, plan: { prediction, analysis } }: Candidate, tried: boolean): void => {
    const resolve = resolver(analysis.sites, join.span.unit);
    const obstacle = "edits" in fix ? workspace.obstacleTo(fix.edits) : undefined;
    if ("edits" in fix && obstacle === undefined) {
      const view = fixView(fix, resolve);
      cards.set(plain(view.title), { key: plain(view.title), fix, view, before: prediction, tried });
    } else {
      const reason = "refused" in fix ? fix.refused : [obstacle as string];
      withheld.push({ id: fix.id, reason: asSentence(resolve(reason)), tried });
    }
  };
  const known = candidatesOn(join);
  known.last ??= candidatesAt(found, workspace.service);
  for (const candidate of known.last) add(candidate, false);
  for (const fix of scenarioFixes(workspace.service, join, scenario)) add({ fix, plan: join.plans[0] }, true);
  return { cards: [...cards.values()], withheld };
}

/** Works the cards out anew, since a file that uses this one may have changed since the cards were drawn. */
export function freshCardsOf(found: FoundJoin, scenario: Scenario, workspace: Workspace) {
  candidatesOn(found.join).last = undefined;
  return cardsOf(found, scenario, workspace);
}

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

/** All that the rules say of a join, also what is silenced and what points at a setting. */
const allFindingsOf = memoize(({ plans: [plan] }: JoinReport) =>
  findingsOf(plan, simulationOf(plan), plan.analysis.catalog),
);

const simulationOf = ({ analysis, prediction }: Predicted): Simulation =>
  analysis.simulations.find(({ joins }) => joins.includes(prediction)) as Simulation;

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
  const others = allFindingsOf(join).filter(({ rule }) => !shown.some((each) => each.rule === rule));
  const findings = [...shown, ...others.map((finding) => asConfigured(finding, finding.origin === prediction.origin))];
  return { prediction, simulation: simulationOf(plan), catalog: analysis.catalog, findings, refusals: [] };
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
    severity: severityOf(prediction, outcome.findings, "warning"),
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
