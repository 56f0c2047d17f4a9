import { memoize } from "@joinlens/engine/base";
import { operatorsOf, type Scan } from "@joinlens/engine/logical";
import { positionOf } from "../../documents/mapping";
import { briefOf, diagnosticsAt, fileName, joinLabel, phraseLine, visible } from "../../present";
import { headingOf, largestRows, verdictOf } from "../../present/verdict";
import type { Analysis, FileReport, JoinReport } from "../../service/report";
import { JOIN_SEVERITIES, joinSeverity } from "../severity";
import { rangeOf, shownSpan } from "../spans";
import { MAX_LISTED_FILES } from "./listing";
import type { ScannedJoin, ScannedJoins } from "./messages";

const MAX_LISTED_JOINS = 1_000;

function summaryOf(join: JoinReport, report: FileReport): ScannedJoin {
  const { span, plans } = join;
  const { path, cell } = span.unit;
  const [{ prediction, analysis }] = plans;
  const lines = [
    `${phraseLine(headingOf(prediction), analysis.sites, span.unit)} ${verdictOf(prediction)}`,
    ...diagnosticsAt(join, report).map((each) => phraseLine(each.finding.message, each.analysis.sites, span.unit)),
  ];
  const inCell = cell === undefined ? "" : `cell ${cell}:`;
  return {
    unit: { path, cell: shownSpan(span).unit.cell },
    range: rangeOf(span),
    label: joinLabel(prediction),
    place: `${visible(fileName(path))}:${inCell}${positionOf(span.unit, span.start).line}`,
    brief: briefOf(prediction) ?? "unknown",
    detail: lines.join("\n"),
    severity: joinSeverity(join, report),
  };
}

const largestTask = ({ plans }: JoinReport): number => largestRows(plans[0].prediction) ?? 0;

/** `listed` is how many files the search found. */
export function worstJoins(reports: readonly FileReport[], listed: number): ScannedJoins {
  const joins = reports
    .flatMap((report) =>
      report.joins.map((join) => ({ join, report, rank: JOIN_SEVERITIES.indexOf(joinSeverity(join, report)) })),
    )
    .sort((a, b) => a.rank - b.rank || largestTask(b.join) - largestTask(a.join));
  const notes = [
    joins.length > MAX_LISTED_JOINS && `These are the worst ${MAX_LISTED_JOINS} of ${joins.length} joins.`,
    listed >= MAX_LISTED_FILES && `Only the first ${MAX_LISTED_FILES} files were searched.`,
  ];
  return {
    joins: joins.slice(0, MAX_LISTED_JOINS).map(({ join, report }) => summaryOf(join, report)),
    note: notes.filter(Boolean).join(" ") || null,
  };
}

const scansIn = memoize(({ program }: Analysis): Scan[] =>
  [...new Set(program.roots.flatMap(({ plan }) => operatorsOf(plan)))].filter((plan) => plan.kind === "scan"),
);

export const scansOf = (analysis: Analysis | undefined): Scan[] => (analysis ? scansIn(analysis) : []);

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
