import type { Severity } from "@joinlens/engine/rules";
import type { Span } from "../../documents/mapped-text";
import { positionOf } from "../../documents/mapping";
import { phraseLine, visible } from "../../present";
import type { AnalyzedPaths } from "../analyze-paths";
import { shownPath } from "../terminal";
import { coverageNote } from "./summary";

const COMMANDS: Readonly<Record<Severity, string>> = {
  error: "error",
  warning: "warning",
  info: "notice",
  hint: "notice",
};

const escapedMessage = (text: string): string => visible(text).replaceAll("%", "%25");
const escapedProperty = (text: string): string => escapedMessage(text).replaceAll(":", "%3A").replaceAll(",", "%2C");

/** A notebook's lines are not its file's, so the place goes into the message. */
export function cellPrefix(span: Span | undefined): string {
  return span?.unit.cell === undefined
    ? ""
    : `Cell ${span.unit.cell}, line ${positionOf(span.unit, span.start).line}: `;
}

function annotation(severity: Severity, title: string, path: string, span: Span | undefined, message: string): string {
  const properties = [`title=${escapedProperty(title)}`, `file=${escapedProperty(shownPath(path))}`];
  if (span && span.unit.cell === undefined) {
    const [start, end] = [positionOf(span.unit, span.start), positionOf(span.unit, span.end)];
    properties.push(`line=${start.line}`, `endLine=${end.line}`);
    if (start.line === end.line) properties.push(`col=${start.column}`, `endColumn=${end.column}`);
  }
  return `::${COMMANDS[severity]} ${properties.join(",")}::${escapedMessage(cellPrefix(span) + message)}`;
}

/** GitHub Actions' workflow commands. */
export function githubLines(analyzed: AnalyzedPaths): string[] {
  const { reports, problems } = analyzed;
  const gaps = coverageNote(analyzed);
  const found = reports.flatMap(({ path, diagnostics }) =>
    diagnostics.map(({ span, severity, finding, analysis }) =>
      annotation(
        severity,
        `JoinLens (${finding.rule})`,
        path,
        span,
        phraseLine(finding.message, analysis.sites, span.unit),
      ),
    ),
  );
  return [
    ...problems.map(({ path, span, message, fatal }) =>
      annotation(fatal ? "error" : "warning", "JoinLens", path, span, message),
    ),
    ...found,
    ...(gaps ? [`::notice title=JoinLens::${escapedMessage(gaps)}`] : []),
  ];
}
