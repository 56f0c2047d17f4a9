import { groupBy, variableKey } from "@joinlens/engine/base";
import type { Config } from "../../config/config";
import {
  briefOf,
  diagnosticsAt,
  joinLabel,
  phraseLine,
  plain,
  type Resolve,
  resolver,
  stepLabel,
  stepPredictionView,
  visible,
} from "../../present";
import { coverageText } from "../../present/coverage";
import { largestTaskBrief, spreadOf } from "../../present/tasks";
import { counted } from "../../present/text";
import { headingOf, verdictOf } from "../../present/verdict";
import { coverageOfFiles, joinCoverage } from "../../service/coverage";
import type { FileReport, StepReport } from "../../service/report";
import { scansOf } from "../../service/scans";
import { isStep, isStepReport, type Subject, type SubjectReport, subjectOf } from "../../service/subject";
import { awaitedIn } from "../../setup/variable-reads";
import { placeKey } from "../../sites/sites";
import { measuringCell } from "../../stats/script/measuring-cell";
import { tablesToMeasure } from "../../stats/script/tables-to-measure";
import type { Requests, WorkspaceCoverage } from "../protocol";
import { JOIN_SEVERITIES, largestTaskOf, reportedSeverity } from "../severity";
import { rangeOf, shortPlace, shownSpan } from "../spans";
import { MAX_LISTED_FILES } from "./listing";
import type { ScannedJoin, ScannedJoins } from "./messages";

const MAX_ROWS = 1_000;

function wordsFor(subject: Subject, resolve: Resolve): { label: string; brief: string | undefined; summary: string } {
  if (!isStep(subject)) {
    const summary = `${plain(resolve(headingOf(subject)))} ${verdictOf(subject)}`;
    return { label: joinLabel(subject), brief: briefOf(subject), summary };
  }
  const { heading, verdict } = stepPredictionView(subject, resolve);
  const { tasks } = subject.stage;
  const brief = largestTaskBrief(tasks && spreadOf(tasks));
  return { label: stepLabel(subject), brief, summary: `${plain(heading)} ${verdict}` };
}

function summaryOf(subject: SubjectReport, report: FileReport): ScannedJoin {
  const { span, plans } = subject;
  const { path } = span.unit;
  const { label, brief, summary } = wordsFor(subjectOf(plans[0]), resolver(plans[0].analysis.sites, span.unit));
  const messages = diagnosticsAt(subject, report).map(({ finding, analysis }) =>
    phraseLine(finding.message, analysis.sites, span.unit),
  );
  return {
    unit: { path, cell: shownSpan(span).unit.cell },
    range: rangeOf(span),
    label,
    place: shortPlace(span),
    brief: brief ?? "unknown",
    detail: [summary, ...messages].join("\n"),
    severity: reportedSeverity(subject, report),
  };
}

/** The steps that have a finding. They come from the diagnostics, so a healthy file's stages are never predicted. */
function stepsInTrouble({ diagnostics }: FileReport): StepReport[] {
  const steps = diagnostics.flatMap(({ span, finding: { rule, origin, step }, analysis }): StepReport[] =>
    step?.origin === origin && rule !== "missing-stats" ? [{ span, plans: [{ step, analysis }] }] : [],
  );
  return groupBy(steps, ({ span }) => placeKey(span)).map(([first]) => first);
}

function workspaceCoverage(reports: readonly FileReport[]): WorkspaceCoverage | null {
  const coverage = coverageOfFiles(reports);
  if (coverage.joins === 0) return null;
  const waitsOn = [...coverage.waitsOn, ...coverage.upperBounds.waitsOn];
  return {
    text: visible(coverageText(coverage)),
    variables: new Set(awaitedIn(reports).map(({ name }) => variableKey(name))).size,
    lacksStatistics: waitsOn.some(({ kind }) => kind === "table"),
  };
}

/** Every join, and the steps in trouble. `listed` is how many files the search found. */
export function worstSubjects(reports: readonly FileReport[], listed: number, otherDatabases = 0): ScannedJoins {
  const rows = reports
    .flatMap((report) =>
      [...report.joins, ...stepsInTrouble(report)].map((subject) => {
        return { subject, report, rank: JOIN_SEVERITIES.indexOf(reportedSeverity(subject, report)) };
      }),
    )
    .sort((a, b) => a.rank - b.rank || largestTaskOf(b.subject) - largestTaskOf(a.subject));
  const noun = rows.some(({ subject }) => isStepReport(subject)) ? "joins and steps" : "joins";
  const notes = [
    rows.length > MAX_ROWS && `These are the worst ${MAX_ROWS} of ${rows.length} ${noun}.`,
    listed >= MAX_LISTED_FILES && `Only the first ${MAX_LISTED_FILES} files were searched.`,
    otherDatabases > 0 && `${counted(otherDatabases, "SQL file")} of another database passed over.`,
  ];
  return {
    joins: rows.slice(0, MAX_ROWS).map(({ subject, report }) => summaryOf(subject, report)),
    coverage: workspaceCoverage(reports),
    note: notes.filter(Boolean).join(" ") || null,
  };
}

export interface TableRead {
  /** The path of the reading file's config. */
  readonly config: string | undefined;
  /** Its key in the catalog, and its name as the code spells it. */
  readonly table: string;
  readonly name: string;
  readonly columns: readonly string[];
}

export const tableReads = (reports: readonly FileReport[]): TableRead[] =>
  reports.flatMap(({ config, analysis }) =>
    scansOf(analysis).map(({ table, reader, columns }) => ({
      config: config?.path,
      table,
      name: reader?.name ?? table,
      columns: columns.filter(({ type }) => type.kind !== "rest").map(({ name }) => name),
    })),
  );

/** One paste goes into one config, so the cell is for the one whose joins wait on statistics most. */
export function workspaceCell(
  reports: readonly FileReport[],
  configOf: (path: string) => Config,
): Requests["joinlens/cell"]["result"] {
  const waiting = (own: readonly FileReport[]): number =>
    own.flatMap(({ joins }) => joins).filter((join) => joinCoverage(join).needs.some(({ kind }) => kind === "table"))
      .length;
  const byConfig = groupBy(reports, ({ path }) => configOf(path).path).map((own) => ({ own, joins: waiting(own) }));
  for (const { own } of byConfig.sort((a, b) => b.joins - a.joins)) {
    const { tables } = tablesToMeasure(own.flatMap(({ analysis }) => analysis ?? []));
    if (tables.length > 0) return { text: measuringCell(tables), config: configOf(own[0].path).path };
  }
  const advice = awaitedIn(reports).length > 0 ? " Run Set Missing Variables, to give the tables their names." : "";
  return { refused: `This workspace joins or shuffles no table that can be measured.${advice}` };
}
