import { isAbsolute } from "node:path";
import { pathToFileURL } from "node:url";
import type { Phrase } from "@joinlens/engine/base";
import { RULES, type Severity } from "@joinlens/engine/rules";
import { version } from "../../../../package.json";
import type { Span } from "../../documents/mapped-text";
import { positionOf } from "../../documents/mapping";
import { phraseLine } from "../../present";
import type { Diagnostic } from "../../service/report";
import { type AnalyzedPaths, couldNotReadAll } from "../analyze-paths";
import { shownPath } from "../terminal";
import { cellPrefix } from "./github";
import { coverageJson } from "./json";
import { coverageNote } from "./summary";

const LEVELS: Readonly<Record<Severity, string>> = { error: "error", warning: "warning", info: "note", hint: "note" };

/** In SARIF, brackets make a link and braces a placeholder. */
const message = (text: string): object => ({ text: text.replace(/[\\[\]]/g, "\\$&").replace(/[{}]/g, "$&$&") });

function location(path: string, span: Span | undefined): object {
  const shown = shownPath(path);
  const uri = isAbsolute(shown) ? pathToFileURL(path).href : shown.split("/").map(encodeURIComponent).join("/");
  if (!span || span.unit.cell !== undefined)
    return { physicalLocation: { artifactLocation: { uri }, region: { startLine: 1 } } };
  const [start, end] = [positionOf(span.unit, span.start), positionOf(span.unit, span.end)];
  const region = { startLine: start.line, startColumn: start.column, endLine: end.line, endColumn: end.column };
  return { physicalLocation: { artifactLocation: { uri }, region } };
}

function result({ span, severity, finding, analysis: { sites } }: Diagnostic): object {
  const said = (phrase: Phrase, at: Span): object => message(cellPrefix(at) + phraseLine(phrase, sites, span.unit));
  return {
    ruleId: finding.rule,
    level: LEVELS[severity],
    message: said(finding.message, span),
    locations: [location(span.unit.path, span)],
    relatedLocations: finding.related.map((related, id) => {
      const at = sites.get(related.origin).span;
      return { id, ...location(at.unit.path, at), message: said(related.message, at) };
    }),
  };
}

export function sarifReport(analyzed: AnalyzedPaths): string {
  const rules = RULES.map((rule) => ({
    id: rule.id,
    shortDescription: message(rule.summary),
    defaultConfiguration: { level: LEVELS[rule.severity] },
  }));
  const problems = analyzed.problems.map((problem) => ({
    level: problem.fatal ? "error" : "warning",
    message: message(cellPrefix(problem.span) + problem.message),
    locations: [location(problem.path, problem.span)],
  }));
  const gaps = coverageNote(analyzed);
  const toolExecutionNotifications = [...problems, ...(gaps ? [{ level: "note", message: message(gaps) }] : [])];
  const run = {
    tool: { driver: { name: "JoinLens", version, rules } },
    invocations: [{ executionSuccessful: !couldNotReadAll(analyzed), toolExecutionNotifications }],
    properties: { coverage: coverageJson(analyzed.coverage()) },
    columnKind: "utf16CodeUnits",
    results: analyzed.reports.flatMap((report) => report.diagnostics.map(result)),
  };
  return JSON.stringify(
    { $schema: "https://json.schemastore.org/sarif-2.1.0.json", version: "2.1.0", runs: [run] },
    null,
    2,
  );
}
