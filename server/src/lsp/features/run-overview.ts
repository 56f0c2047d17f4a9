// The open run as a whole: what is said once it has opened, and the rows of the view.
import { groupBy } from "@joinlens/engine/base";
import type { Span } from "../../documents/mapped-text";
import { bare, capitalized, diagnosticsAt, fileName, type Health, joinLabel, visible } from "../../present";
import { counted } from "../../present/histogram";
import { measuredLines } from "../../present/measured";
import { type MeasuredView, measuredJoinView, measuredStageView } from "../../present/run";
import { FAILURES } from "../../present/run/cause";
import { formatSeconds, joinName, stageName } from "../../present/run/names";
import { largestTaskBrief } from "../../present/tasks";
import type { Execution } from "../../runs";
import { causeOf, failuresOf } from "../../runs/causes";
import type { FileReport } from "../../service/report";
import type { ReportedJoin, ReportedStage, RunReport } from "../../service/runs/run-report";
import { placeKey } from "../../sites/sites";
import type { JoinSeverity, OpenedRun, RunOverview, RunRow } from "../protocol";
import { placesOf } from "../runs/run-places";
import { JOIN_SEVERITIES } from "../severity";
import { shortPlace } from "../spans";
import type { Workspace } from "../workspace";

/** The view lists so many of the slowest stages, and then those others that are in trouble. */
const SLOWEST_STAGES = 5;
const MAX_FAILURES = 5;
const MAX_ROWS_IN_A_GROUP = 200;
const MAX_NAMED_FILES = 3;

const SEVERITIES: Readonly<Record<Health, JoinSeverity>> = {
  trouble: "warning",
  unknown: "unknown",
  healthy: "healthy",
};

const rank = (severity: JoinSeverity | undefined): number => JOIN_SEVERITIES.indexOf(severity ?? "healthy");

const detailOf = (view: MeasuredView): string => measuredLines(view).join("\n");

const placeOfFailure = ({ failure }: Execution, { joins, stages }: RunReport): Span | undefined =>
  (
    joins.find(({ executed }) => executed === failure?.join)?.place ??
    stages.find(({ executed }) => executed === failure?.stage)?.place
  )?.span;

const secondsOf = ({ executed }: ReportedJoin): number => executed.stage?.seconds ?? 0;

const hasFailed = ({ execution, executed }: ReportedJoin): boolean => execution.failure?.join === executed;

const slowestFirst = ({ stages }: RunReport): ReportedStage[] =>
  stages.toSorted((a, b) => b.executed.seconds - a.executed.seconds);

const isInTrouble = ({ executed, execution }: ReportedStage, { run }: RunReport): boolean =>
  causeOf(executed, execution, run).isTrouble;

/** "Placed 3 of 4 joins and 6 of 7 stages, in job.py." */
function placedText({ joins, stages }: RunReport): string {
  const kinds = [[joins, "join"] as const, [stages, "stage"] as const].filter(([parts]) => parts.length > 0);
  if (kinds.length === 0) return "It has no join and no stage.";
  const paths = new Set([...joins, ...stages].flatMap(({ place }) => place?.span.unit.path ?? []));
  const tied = joins.filter(({ ties }) => ties.length > 0).length;
  const ties = tied > 0 ? ` ${counted(tied, "join")} ${tied === 1 ? "fits" : "fit"} several lines equally well.` : "";
  if (paths.size === 0) {
    const all = kinds.map(([parts, noun]) => counted(parts.length, noun)).join(" and ");
    return `It has ${all}, but no line was found.${ties || " Open the job's file or folder to place them."}`;
  }
  const shares = kinds.map(([parts, noun]) => {
    const placed = parts.reduce((count, { place }) => count + Number(place !== undefined), 0);
    return `${placed.toLocaleString("en-US")} of ${counted(parts.length, noun)}`;
  });
  const files =
    paths.size > MAX_NAMED_FILES ? counted(paths.size, "file") : visible([...paths].map(fileName).join(", "));
  return `Placed ${shares.join(" and ")}, in ${files}.${ties}`;
}

function remarksOn({ run, joins, stages }: RunReport): string[] {
  const hasChanged = [...joins, ...stages].some(({ place }) => place?.changed);
  return [...(hasChanged ? ["Some of the code has changed since."] : []), ...run.notes];
}

/** The failure's line, or that of the slowest stage in trouble, of the first finding, or of the slowest stage. */
function worstPlace(report: RunReport, files: readonly FileReport[]): Span | undefined {
  const stages = slowestFirst(report).filter(({ place }) => place);
  const places = placesOf(report);
  const found = files.flatMap(({ diagnostics }) => diagnostics).filter(({ span }) => places.measuredAt(span));
  return (
    failuresOf(report.run)
      .map((execution) => placeOfFailure(execution, report))
      .find(Boolean) ??
    stages.find((stage) => isInTrouble(stage, report))?.place?.span ??
    found.find(({ severity }) => severity === "error" || severity === "warning")?.span ??
    stages[0]?.place?.span ??
    report.joins.find(({ place }) => place)?.place?.span
  );
}

export function openedRun(report: RunReport, workspace: Workspace): OpenedRun {
  const { failure } = failuresOf(report.run)[0] ?? {};
  const worst = worstPlace(report, workspace.run.fileReports());
  const failed = failure ? [`The run failed: ${FAILURES[failure.kind]}.`] : [];
  return {
    summary: [...failed, placedText(report), ...remarksOn(report)].join(" "),
    worst: worst && workspace.locationOf(worst),
  };
}

function group(id: string, label: string, rows: readonly RunRow[], of = rows.length): RunRow[] {
  const children = rows.slice(0, MAX_ROWS_IN_A_GROUP);
  const description = children.length < of ? `${children.length} of ${of.toLocaleString("en-US")}` : `${of}`;
  return rows.length > 0 ? [{ id, label, description, detail: label, children }] : [];
}

class Rows {
  private readonly files: ReadonlyMap<string, FileReport>;

  constructor(
    private readonly report: RunReport,
    private readonly workspace: Workspace,
  ) {
    this.files = new Map(workspace.run.fileReports().map((file) => [file.path, file]));
  }

  failures(): RunRow[] {
    return failuresOf(this.report.run)
      .slice(0, MAX_FAILURES)
      .map((execution, index) => {
        const { kind = "other", join, stage } = execution.failure ?? {};
        const span = placeOfFailure(execution, this.report);
        const subject = join ? bare(joinName(join.operator)) : stage && `Stage ${stage.id}`;
        return {
          id: `failure ${index}`,
          label: span ? `Failed at ${shortPlace(span)}` : "Failed",
          description: [FAILURES[kind], subject].filter(Boolean).join(" · "),
          detail: [subject, `${capitalized(FAILURES[kind])}.`].filter(Boolean).join("\n"),
          severity: "error",
          location: span && this.workspace.locationOf(span),
        };
      });
  }

  stages(): RunRow[] {
    const { report } = this;
    const listed = slowestFirst(report).filter((stage, at) => at < SLOWEST_STAGES || isInTrouble(stage, report));
    const rows = listed.slice(0, MAX_ROWS_IN_A_GROUP).map((stage, index): RunRow => {
      const { execution, executed, place } = stage;
      const view = measuredStageView(stage, report.run);
      const name = bare(stageName(executed, execution));
      return {
        id: `stage ${index}`,
        label: place ? shortPlace(place.span) : `Stage ${executed.id}`,
        description: [formatSeconds(executed.seconds), name, largestTaskBrief(view.tasks)].filter(Boolean).join(" · "),
        detail: detailOf(view),
        severity: executed.status === "failed" && view.health === "trouble" ? "error" : SEVERITIES[view.health],
        location: place && this.workspace.locationOf(place.span),
        canInspect: place && this.isSubject(place.span, place.steps),
      };
    });
    return group("stages", "Slowest stages", rows, report.stages.length);
  }

  /** One row for each line, the gravest first, and of those the slowest. */
  joins(): RunRow[] {
    const places = placesOf(this.report);
    const rows = places.all().flatMap(({ span, joins }) => {
      const [prediction, view] = [joins[0]?.place?.predicted.prediction, joins[0] && places.measuredAt(span)];
      if (!prediction || !view) return [];
      const row: RunRow = {
        id: `join ${placeKey(span)}`,
        label: shortPlace(span),
        description: `${view.brief} · ${joinLabel(prediction)}`,
        detail: `${joinLabel(prediction)}\n${detailOf(view)}`,
        severity: joins.some(hasFailed) ? "error" : this.severityAt(span, view),
        location: this.workspace.locationOf(span),
        canInspect: true,
      };
      return { row, seconds: view.seconds ?? 0 };
    });
    rows.sort((a, b) => rank(a.row.severity) - rank(b.row.severity) || b.seconds - a.seconds);
    return group(
      "joins",
      "Joins",
      rows.map(({ row }) => row),
    );
  }

  /** Joins that read alike share a row, which opens on the lines that they fit. */
  unplacedJoins(): RunRow[] {
    const unplaced = this.report.joins.filter(({ place }) => !place).sort((a, b) => secondsOf(b) - secondsOf(a));
    const nameOf = ({ executed }: ReportedJoin): string => bare(joinName(executed.operator));
    const alike = groupBy(unplaced, (join) => [nameOf(join), ...join.ties.map(placeKey)].join("\n"));
    const rows = alike.slice(0, MAX_ROWS_IN_A_GROUP).map(([join, ...others], index): RunRow => {
      const view = measuredJoinView(join, this.report.run);
      const why = join.ties.length > 0 ? "It fits several lines equally well." : "No join of this workspace fits it.";
      const times = others.length > 0 ? [`It ran ${others.length + 1} times. This is the slowest.`] : [];
      const children = join.ties.map((span, tie) => ({
        id: `unplaced ${index} ${tie}`,
        label: shortPlace(span),
        description: "fits it",
        detail: visible(span.unit.path),
        location: this.workspace.locationOf(span),
      }));
      return {
        id: `unplaced ${index}`,
        label: nameOf(join),
        description: view.brief,
        detail: [detailOf(view), ...times, why].join("\n"),
        severity: hasFailed(join) ? "error" : view.health === "trouble" ? "warning" : "unknown",
        children,
      };
    });
    return group("unplaced", "Joins with no line", rows, alike.length);
  }

  private isSubject(span: Span, steps: readonly Span[]): boolean {
    const joins = this.files.get(span.unit.path)?.joins.map((join) => join.span) ?? [];
    return [...joins, ...steps].some((other) => placeKey(other) === placeKey(span));
  }

  /** A join is as grave as its underline, or as what happened to it. */
  private severityAt(span: Span, { health }: MeasuredView): JoinSeverity {
    const file = this.files.get(span.unit.path);
    const found = (file ? diagnosticsAt({ span }, file) : []).map(({ severity }) => severity);
    return (["error", "warning"] as const).find((severe) => found.includes(severe)) ?? SEVERITIES[health];
  }
}

export function runOverview(report: RunReport, workspace: Workspace): RunOverview {
  const rows = new Rows(report, workspace);
  const { source, spark, date } = report.run;
  const title =
    source === "plan" ? "Spark's plan." : `A run${date ? ` of ${date}` : ""}${spark ? `, on Spark ${spark}` : ""}.`;
  return {
    message: [title, placedText(report), ...remarksOn(report)].join(" "),
    rows: [...rows.failures(), ...rows.stages(), ...rows.joins(), ...rows.unplacedJoins()],
  };
}
