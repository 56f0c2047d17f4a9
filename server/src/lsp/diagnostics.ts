import { join } from "node:path";
import type { Severity } from "@joinlens/engine/rules";
import { DiagnosticSeverity, type Diagnostic as EditorDiagnostic, Range } from "vscode-languageserver";
import { URI } from "vscode-uri";
import type { Problem } from "../documents/document";
import { phraseLine, placeName, visible } from "../present";
import type { Diagnostic } from "../service/report";
import { rangeOf } from "./spans";
import type { Workspace } from "./workspace";

const SOURCE = "JoinLens";

const SEVERITY_CODES: Readonly<Record<Severity, DiagnosticSeverity>> = {
  error: DiagnosticSeverity.Error,
  warning: DiagnosticSeverity.Warning,
  info: DiagnosticSeverity.Information,
  hint: DiagnosticSeverity.Hint,
};

/** The build copies the rules' pages beside the bundle. */
const rulePage = (rule: string): string => URI.file(join(__dirname, "rules", `${rule}.md`)).toString();

export function editorDiagnostic(
  { span, severity, finding, analysis: { sites } }: Diagnostic,
  workspace: Workspace,
): EditorDiagnostic {
  const blamed = finding.related.map(({ origin, message }) => ({
    location: workspace.locationOf(sites.get(origin).span),
    message: phraseLine(message, sites, span.unit),
  }));
  const calls = sites.get(finding.origin).calls.map((call) => ({
    location: workspace.locationOf(call),
    message: `Reached from ${placeName(call, span.unit)}.`,
  }));
  return {
    range: rangeOf(span),
    severity: SEVERITY_CODES[severity],
    source: SOURCE,
    code: finding.rule,
    codeDescription: { href: rulePage(finding.rule) },
    message: phraseLine(finding.message, sites, span.unit),
    relatedInformation: [...blamed, ...calls],
  };
}

export const problemDiagnostic = ({ span, message, fatal }: Problem): EditorDiagnostic => ({
  range: span ? rangeOf(span) : Range.create(0, 0, 0, 0),
  severity: fatal ? DiagnosticSeverity.Error : DiagnosticSeverity.Warning,
  source: SOURCE,
  message: visible(message),
});
