import type { CodeLens, InlayHint } from "vscode-languageserver";
import type { Span } from "../../documents/mapped-text";
import { dealsOutRows, placeLines, subjectBrief, subjectLabel, subjectView } from "../../present";
import { measuredHint, measuredLines } from "../../present/measured";
import type { FileReport } from "../../service/report";
import { isStepReport, type SubjectReport, subjectOf } from "../../service/subject";
import { bySourceOrder, placeKey } from "../../sites/sites";
import type { Feature } from "../feature";
import { findSubject } from "../find-subject";
import { COMMANDS, EXPLAIN, type SubjectAddress } from "../protocol";
import type { RunAt, RunPlaces } from "../runs/run-places";
import { largestTaskOf, reportedSeverity } from "../severity";
import { positionAt, rangeOf, touches, wholeLines } from "../spans";
import type { Workspace } from "../workspace";
import { addressOf } from "./subject-hover";

/** The joins on the lines of `range`, and the wanted steps. These requests follow each edit, so no other step is predicted. */
function subjectsIn(report: FileReport, range: Span, isWanted: (step: Span) => boolean = () => true): SubjectReport[] {
  const lines = wholeLines(range);
  return [
    ...report.joins.filter(({ span }) => touches(span, lines)),
    ...report.stepsWhere((span) => isWanted(span) && touches(span, lines)),
  ].sort((a, b) => bySourceOrder(a.span, b.span));
}

function hasFindingIn({ diagnostics }: FileReport): (span: Span) => boolean {
  const places = new Set(diagnostics.map(({ span }) => placeKey(span)));
  return (span) => places.has(placeKey(span));
}

/** What the lens says in an editor that has no inspector. */
export function explain(workspace: Workspace, address: SubjectAddress): string | undefined {
  const found = findSubject(workspace, address);
  if (!found) return undefined;
  const run = workspace.run.places()?.at(found.subject.span);
  const lead = run ? [...(run.measured ? measuredLines(run.measured) : []), `${run.basis}:`] : [];
  return [...lead, ...placeLines(subjectView(found.subject, found.report, workspace.service))].join("\n");
}

function hintAt(span: Span, label: string | undefined, tooltip: string): InlayHint[] {
  const position = positionAt(span.unit, wholeLines({ ...span, end: span.start }).end);
  return label ? [{ label, position, paddingLeft: true, tooltip }] : [];
}

const measuredHintAt = (span: Span, { measured, isPlan }: RunAt, simulatedRows?: number): InlayHint[] =>
  measured ? hintAt(span, measuredHint(measured, isPlan, simulatedRows), measuredLines(measured).join(" ")) : [];

/** In a file that the open run is placed in, a hint says whether it is of the run or simulated. */
function subjectHint(subject: SubjectReport, run: RunAt | undefined): InlayHint[] {
  if (run?.measured) return measuredHintAt(subject.span, run, largestTaskOf(subject) || undefined);
  const worst = subjectOf(subject.plans[0]);
  const brief = subjectBrief(worst);
  return hintAt(subject.span, run && brief ? `simulated: ${brief}` : brief, subjectLabel(worst));
}

/** Hints for the stages that were in trouble and start at no hinted join or step, as at a read. */
function stageHints(places: RunPlaces, range: Span, hinted: readonly SubjectReport[]): InlayHint[] {
  const [lines, taken] = [wholeLines(range), new Set(hinted.map(({ span }) => placeKey(span)))];
  return places.all().flatMap(({ span, stages }) => {
    const startsHere = [...stages].some(({ place }) => place && placeKey(place.span) === placeKey(span));
    const run = startsHere && !taken.has(placeKey(span)) && touches(span, lines) ? places.at(span) : undefined;
    return run?.measured?.health === "trouble" ? measuredHintAt(span, run) : [];
  });
}

/** An inlay hint follows each predicted join and each step that shuffles. A code lens stands above each that is in trouble. */
export const inlayHintsAndLenses: Feature = {
  inlayHints(focus) {
    const report = focus.workspace.client.settings.inlayHints?.enabled === false ? undefined : focus.report;
    if (!report) return [];
    const hasFinding = hasFindingIn(report);
    const isHinted = (subject: SubjectReport): boolean =>
      !isStepReport(subject) || hasFinding(subject.span) || subject.plans.some(({ step }) => dealsOutRows(step));
    const hinted = subjectsIn(report, focus.span).filter(isHinted);
    const places = focus.workspace.run.places();
    const hints = hinted.flatMap((subject) => subjectHint(subject, places?.at(subject.span)));
    return places ? [...hints, ...stageHints(places, focus.span, hinted)] : hints;
  },

  codeLenses(focus) {
    const { workspace } = focus;
    const report = workspace.client.settings.codeLens?.enabled === false ? undefined : focus.report;
    if (!report) return [];
    const inTrouble = subjectsIn(report, focus.span, hasFindingIn(report)).filter((subject) =>
      ["error", "warning"].includes(reportedSeverity(subject, report)),
    );
    const [verb, command] = workspace.offers(COMMANDS.inspect) ? ["Inspect", COMMANDS.inspect] : ["Explain", EXPLAIN];
    return inTrouble.map((subject): CodeLens => {
      // Editors draw `$(name)` in a title as an icon.
      const title = `${verb} ${subjectLabel(subjectOf(subject.plans[0])).replaceAll("$(", "$\u200b(")}`;
      return { range: rangeOf(subject.span), command: { title, command, arguments: [addressOf(subject, workspace)] } };
    });
  },
};
