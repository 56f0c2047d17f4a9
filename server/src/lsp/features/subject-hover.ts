import { operatorsOf, operatorsOfAction } from "@joinlens/engine/logical";
import type { Hover } from "vscode-languageserver";
import type { Span } from "../../documents/mapped-text";
import {
  type Linker,
  markdownLink,
  markdownText,
  markdownWords,
  type PlaceView,
  placeMarkdown,
  subjectView,
} from "../../present";
import { measuredMarkdown } from "../../present/measured";
import type { Analysis, FileReport } from "../../service/report";
import { isStep, type Subject, type SubjectReport, subjectOf } from "../../service/subject";
import { placeKey } from "../../sites/sites";
import type { Feature } from "../feature";
import { COMMANDS, type SubjectAddress } from "../protocol";
import type { RunAt } from "../runs/run-places";
import { markdownHover, rangeOf, touches } from "../spans";
import type { Workspace } from "../workspace";

/** A hover has little room. The quick fixes and the inspector list them all. */
const MAX_FIXES = 3;

/** The file's own analysis, and those of its callers. */
export const analysesOf = ({ analysis, joins }: FileReport): Analysis[] => [
  ...new Set([...(analysis ? [analysis] : []), ...joins.flatMap(({ plans }) => plans.map((plan) => plan.analysis))]),
];

export function addressOf({ span }: SubjectReport, workspace: Workspace): SubjectAddress {
  return { uri: workspace.uriOf(span.unit), position: rangeOf(span).start };
}

const tablesOf = (subject: Subject): string[] =>
  isStep(subject)
    ? operatorsOf(subject.operator.logical).flatMap((plan) => (plan.kind === "scan" ? plan.table : []))
    : [...subject.left.tables, ...subject.right.tables];

function links(subject: SubjectReport, { config }: FileReport, workspace: Workspace): string {
  const entry = tablesOf(subjectOf(subject.plans[0]))
    .map((table) => config?.tableSpans.get(table))
    .find(Boolean);
  const inspect = workspace.commandLink(COMMANDS.inspect, addressOf(subject, workspace));
  const statistics = entry ? workspace.link(entry) : config && workspace.uriOf(config);
  return [
    ...(workspace.offers(COMMANDS.inspect) ? [markdownLink("Inspect", inspect)] : []),
    ...(statistics ? [markdownLink("Edit statistics", statistics)] : []),
  ].join(" · ");
}

/** The window whose function is called at the cursor. Its own place may be a `withColumn`, or its first function. */
function windowCalledAt(report: FileReport, cursor: Span): { subject: SubjectReport; at: Span } | undefined {
  for (const { program, sites } of analysesOf(report))
    for (const plan of program.roots.flatMap((root) => operatorsOfAction(root.plan))) {
      const calls = plan.kind === "window" ? (plan.written?.calls ?? []) : [];
      const at = calls.map((call) => sites.get(call).span).find((span) => touches(span, cursor));
      const [subject] = at ? report.stepsWhere((span) => placeKey(span) === placeKey(sites.get(plan.origin).span)) : [];
      if (at && subject) return { subject, at };
    }
  return undefined;
}

function subjectAt(report: FileReport, cursor: Span): { subject: SubjectReport; at: Span } | undefined {
  const subject =
    report.joins.find(({ span }) => touches(span, cursor)) ?? report.stepsWhere((span) => touches(span, cursor))[0];
  return subject ? { subject, at: subject.span } : windowCalledAt(report, cursor);
}

/** What was measured comes first. While the code is the run's, the simulated tasks and sides would only repeat it. */
function withRun(view: PlaceView, { measured, isPlan, basis, absence = [] }: RunAt, link: Linker): string {
  const repeats = measured?.tasks && !measured.changed && !measured.outcome;
  const simulated = placeMarkdown(repeats ? { ...view, histogram: [], sides: [] } : view, link);
  const lead = measured ? measuredMarkdown(measured, isPlan, link) : markdownText(absence, link);
  return `${lead}\n\n---\n\n*${markdownWords(basis)}:*  \n${simulated}`;
}

/** A stage of the run may start where no join or step stands, as at a read. */
function stageHover(cursor: Span, workspace: Workspace): Hover | undefined {
  const places = workspace.run.places();
  const place = places?.all().find(({ span }) => touches(span, cursor));
  const { measured, isPlan = false } = (place && places?.at(place.span)) ?? {};
  return place && measured && markdownHover(measuredMarkdown(measured, isPlan, workspace.link), place.span);
}

export const subjectHover: Feature = {
  hover({ report, span, workspace }) {
    if (!report) return undefined;
    const found = subjectAt(report, span);
    if (!found) return stageHover(span, workspace);
    const { subject, at } = found;
    const view = subjectView(subject, report, workspace.service, MAX_FIXES);
    const run = workspace.run.places()?.at(subject.span);
    const markdown = run ? withRun(view, run, workspace.link) : placeMarkdown(view, workspace.link);
    return markdownHover([markdown, links(subject, report, workspace)].filter(Boolean).join("\n\n"), at);
  },
};
