import { groupBy, maskCredentials } from "@joinlens/engine/base";
import type { Severity } from "@joinlens/engine/rules";
import type { Span } from "../../documents/mapped-text";
import { lineText, positionOf } from "../../documents/mapping";
import { type Paint, painter, phraseLine, type Style, visible } from "../../present";
import type { Diagnostic } from "../../service/report";
import { placeKey } from "../../sites/sites";
import type { AnalyzedPaths } from "../analyze-paths";
import { shellWord, shownPath, shownPlace, usesColour } from "../terminal";
import { summaryLines } from "./summary";

export const MAX_COLUMNS = 120;
/** How far around an excerpt the rest of a credential is looked for. */
const MASK_MARGIN = 4000;
export const INDENT = "  ";
const STYLES: Readonly<Record<Severity, Style>> = { error: "red", warning: "yellow", info: "blue", hint: "dim" };

/** The span's line, cut down to the part around it, with a mark beneath. */
function excerpt(span: Span, style: Style, paint: Paint): string[] {
  const { line, column } = positionOf(span.unit, span.start);
  const text = lineText(span.unit, line);
  const from = text.length > MAX_COLUMNS ? Math.max(0, column - 1 - MAX_COLUMNS / 2) : 0;
  const to = from + MAX_COLUMNS;
  const offset = Math.max(0, from - MASK_MARGIN);
  const masked = maskCredentials(text.slice(offset, to + MASK_MARGIN), true);
  const shown = (start: number, end: number): string =>
    visible(masked.slice(start - offset, end - offset).replaceAll("\t", "    "));
  const lead = from > 0 ? "…" : "";
  const marked = shown(column - 1, Math.min(column - 1 + span.end - span.start, to));
  const gutter = (label: string): string => paint("dim", `${INDENT}${label.padStart(String(line).length)} | `);
  return [
    `${gutter(String(line))}${lead}${shown(from, to)}${to < text.length ? "…" : ""}`,
    `${gutter("")}${" ".repeat([...(lead + shown(from, column - 1))].length)}${paint(style, "^".repeat(marked.length || 1))}`,
  ];
}

export function summaryOf({ span, severity, finding, analysis }: Diagnostic, paint: Paint): string {
  return `${paint(STYLES[severity], `${severity}[${finding.rule}]`)} ${phraseLine(finding.message, analysis.sites, span.unit)}`;
}

/** Notes in the same words are shown once, with the other places beneath. */
function repeatsOf(diagnostics: readonly Diagnostic[], paint: Paint): [Diagnostic, ...Diagnostic[]][] {
  return groupBy(diagnostics, (diagnostic) =>
    diagnostic.severity === "info"
      ? summaryOf(diagnostic, paint)
      : `${diagnostic.finding.rule} ${placeKey(diagnostic.span)}`,
  );
}

function diagnosticLines([diagnostic, ...repeats]: [Diagnostic, ...Diagnostic[]], paint: Paint): string[] {
  const { span, severity, finding, analysis } = diagnostic;
  const headline = `${paint("bold", shownPlace(span))}: ${summaryOf(diagnostic, paint)}`;
  if (severity === "hint") return [headline];
  const { sites } = analysis;
  const notes = [
    ...sites.get(finding.origin).calls.map((call) => `${shownPlace(call)}: called from here`),
    ...finding.related.map(
      ({ origin, message }) => `${shownPlace(sites.get(origin).span)}: ${phraseLine(message, sites, span.unit)}`,
    ),
    ...repeats.map((repeat) => `${shownPlace(repeat.span)}: the same here`),
  ];
  return [headline, ...excerpt(span, STYLES[severity], paint), ...notes.map((note) => paint("dim", INDENT + note)), ""];
}

/** Fixes take most of the time to simulate, so they are left to `explain`. */
export function checkLines(found: AnalyzedPaths, folded: number): string[] {
  const paint = painter(usesColour());
  const diagnostics = found.reports.flatMap((report) => report.diagnostics);
  const warning = diagnostics.find(({ severity }) => severity === "warning" || severity === "error");
  const next = warning && `For the cures, run: joinlens explain ${shellWord(shownPath(warning.analysis.entry))}`;
  return [
    ...repeatsOf(diagnostics, paint).flatMap((same) => diagnosticLines(same, paint)),
    ...summaryLines(found, folded),
    ...(next ? [paint("dim", next)] : []),
  ];
}
