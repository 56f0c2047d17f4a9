import type { FixId, Refusal } from "@joinlens/engine/fixes";
import type { Span } from "../documents/mapped-text";
import { positionOf } from "../documents/mapping";
import type { Analysis, FileReport, FixWithEdits } from "../service/report";
import type { Service } from "../service/service";
import { placeKey } from "../sites/sites";
import { shownPlace } from "./terminal";
import { Failure } from "./usage";

export interface FixRequest {
  readonly id: FixId;
  readonly line: number;
  readonly column: number | undefined;
  readonly cell: number | undefined;
  readonly saltFactor: number | undefined;
}

export interface Attempt {
  readonly span: Span;
  readonly analysis: Analysis;
  readonly result: FixWithEdits | Refusal;
  /** A diagnostic there offers it. */
  readonly asked: boolean;
}

/** The joins and diagnostics on the line. A column keeps the last that starts at or before it. */
function placesOn(report: FileReport, { line, column, cell }: FixRequest): Span[] {
  const spans = [...report.joins, ...report.diagnostics].map((item) => item.span);
  const onLine = [...new Map(spans.map((span) => [placeKey(span), span])).values()]
    .filter(({ unit, start }) => positionOf(unit, start).line === line && (cell === undefined || unit.cell === cell))
    .sort((a, b) => a.start - b.start);
  if (column === undefined) return onLine;
  const nearest = onLine.findLast(({ unit, start }) => positionOf(unit, start).column <= column) ?? onLine[0];
  const columnOf = ({ unit, start }: Span): number => positionOf(unit, start).column;
  return onLine.filter((span) => nearest && columnOf(span) === columnOf(nearest));
}

function attemptAt(
  span: Span,
  report: FileReport,
  service: Service,
  { id, saltFactor }: FixRequest,
): Attempt | undefined {
  const isHere = (item: { span: Span }): boolean => placeKey(item.span) === placeKey(span);
  const join = report.joins.find(isHere);
  for (const diagnostic of report.diagnostics.filter(isHere)) {
    const { offered, refused } = service.fixesFor(diagnostic);
    const fix = offered.find((candidate) => candidate.id === id);
    if (fix && join && saltFactor !== undefined) {
      return { span, analysis: join.plans[0].analysis, result: service.fixAt(join, id, { saltFactor }), asked: true };
    }
    const result = fix ?? (join ? undefined : refused.find((candidate) => candidate.id === id));
    if (result) return { span, analysis: diagnostic.analysis, result, asked: fix !== undefined };
  }
  return (
    join && { span, analysis: join.plans[0].analysis, result: service.fixAt(join, id, { saltFactor }), asked: false }
  );
}

/** The fix that the request means, or the refusal of it. Where it could mean several, it fails and lists them. */
function findFix(report: FileReport, service: Service, request: FixRequest): Attempt {
  const places = placesOn(report, request);
  if (places.length === 0) {
    const lines = [...new Set(report.joins.map(({ span }) => positionOf(span.unit, span.start).line))];
    const near = lines.sort((a, b) => Math.abs(a - request.line) - Math.abs(b - request.line))[0];
    const help = near === undefined || request.cell !== undefined ? "" : ` The nearest join is on line ${near}.`;
    throw new Failure(`There is no join or diagnostic on line ${request.line}.${help}`, 1);
  }
  const attempts = places.flatMap((span) => attemptAt(span, report, service, request) ?? []);
  const legal = attempts.filter(({ result }) => "edits" in result);
  const asked = legal.filter((attempt) => attempt.asked);
  const candidates = asked.length > 0 ? asked : legal;
  if (candidates.length > 1) {
    const choices = candidates.map(({ span }) => shownPlace(span)).join(", ");
    throw new Failure(`${request.id} applies in several places: ${choices}. Choose one with --column or --cell.`, 1);
  }
  const attempt = candidates[0] ?? attempts[0];
  if (!attempt) throw new Failure(`${request.id} does not apply to the diagnostic on line ${request.line}.`, 1);
  return attempt;
}

/**
 * The file's users may bring the tables that its own code lacks, so they are analysed too, unless a diagnostic of the
 * file itself offers the fix. Either way the service holds the edit against them.
 */
export function findFixWithUsers(alone: FileReport, service: Service, request: FixRequest): Attempt {
  const own = placesOn(alone, request).length > 0 ? findFix(alone, service, request) : undefined;
  if (own?.asked) return own;
  service.reportAll(service.usersOf(alone.path));
  const attempt = findFix(service.report(alone.path), service, request);
  const isBetter = attempt.asked || ("edits" in attempt.result && attempt.result.simulated.after?.planned.choice);
  return own && !isBetter && ("edits" in own.result || "refused" in attempt.result) ? own : attempt;
}
