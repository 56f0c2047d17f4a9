// The text of `explain`: each join, each step with a finding, and each action's stages, in the order of the source.

import type { Span } from "../../documents/mapped-text";
import {
  type Assumptions,
  actionLines,
  actionView,
  commonAssumptionLines,
  diagnosticsAt,
  type PlaceView,
  painter,
  phraseLine,
  placeLines,
  plain,
  subjectView,
  type TerminalOptions,
  type Text,
} from "../../present";
import type { ActionReport, Diagnostic, FileReport } from "../../service/report";
import type { SubjectReport } from "../../service/subject";
import { bySourceOrder, inSameUnit, placeKey } from "../../sites/sites";
import type { AnalyzedPaths } from "../analyze-paths";
import { type BudgetedFixes, withinBudget } from "../fix-budget";
import { shownPlace, usesColour } from "../terminal";
import { summaryLines } from "./summary";
import { INDENT, MAX_COLUMNS, summaryOf } from "./text";

export const NOT_SIMULATED =
  "In an action this large, only the worst findings get their cures. joinlens fix works on any.";

const indented = (lines: readonly string[]): string[] => lines.map((line) => line && INDENT + line);

/** A text that names a line is the same only where that line is. */
const keyOf = (text: Text): string =>
  text.map((run) => (run.kind === "place" ? placeKey(run.span) : run.text)).join("");

/** Sees to it that a run states each assumption once. One that could change a finding is stated at each such finding. */
class AssumptionLedger {
  private readonly stated = new Set<string>();
  private readonly common = new Map<string, Text>();

  /** Those to state at this place. `messages` are the place's diagnostics, which may have stated one. */
  take({ decisive, own, common }: Assumptions, messages: string, inTrouble: boolean): Assumptions {
    for (const text of common) this.common.set(keyOf(text), text);
    const due = (texts: readonly Text[], again: boolean): Text[] =>
      texts.filter((text) => {
        const isNew = !this.stated.has(keyOf(text));
        this.stated.add(keyOf(text));
        return (isNew || again) && !messages.includes(plain(text));
      });
    return { decisive: due(decisive, inTrouble), own: due(own, false), common: [] };
  }

  remaining(): Text[] {
    return [...this.common].flatMap(([key, text]) => (this.stated.has(key) ? [] : [text]));
  }
}

/** One block of the output, and where in the file it belongs. */
interface Section {
  readonly at: Span;
  lines(): string[];
}

class Explanation {
  readonly ledger = new AssumptionLedger();
  /** What the file's joins and steps so far wait on, which their action need not repeat. */
  private readonly awaited = new Set<string>();
  private readonly paint = painter(usesColour());
  readonly options: TerminalOptions = {
    colour: usesColour(),
    width: Math.min(process.stdout.columns || MAX_COLUMNS, MAX_COLUMNS) - INDENT.length,
  };

  /** `inFull` is for a line that the user has asked about, where nothing is too healthy or too unknown to show. */
  constructor(
    private readonly fixes: BudgetedFixes,
    private readonly inFull: boolean,
  ) {}

  linesOf(report: FileReport): string[] {
    this.awaited.clear();
    const found = new Set(report.diagnostics.map(({ span }) => placeKey(span)));
    const joins = new Set(report.joins.map(({ span }) => placeKey(span)));
    const steps = report.stepsWhere((span) => !joins.has(placeKey(span)) && (this.inFull || found.has(placeKey(span))));
    const subjects = [...report.joins, ...steps];
    const explained = new Set(subjects.map(({ span }) => placeKey(span)));
    const sections: Section[] = [
      ...subjects.map((subject) => ({ at: subject.span, lines: () => this.subjectLines(subject, report) })),
      ...report.diagnostics
        .filter(({ span }) => !explained.has(placeKey(span)))
        .map((diagnostic) => ({ at: diagnostic.span, lines: () => [this.headline(diagnostic)] })),
      ...report.actions().map((action) => ({ at: endOf(action), lines: () => this.actionLines(action) })),
    ];
    return sections
      .sort((a, b) => bySourceOrder(a.at, b.at))
      .map((section) => section.lines())
      .flatMap((lines) => (lines.length > 0 ? [...lines, ""] : []));
  }

  private headline(diagnostic: Diagnostic): string {
    return `${this.paint("cyan", shownPlace(diagnostic.span))}: ${summaryOf(diagnostic, this.paint)}`;
  }

  private subjectLines(subject: SubjectReport, report: FileReport): string[] {
    const { fixes, paint } = this;
    const diagnostics = diagnosticsAt(subject, report);
    const whole = subjectView(subject, report, fixes);
    const messages = diagnostics
      .map(({ finding, analysis, span }) => phraseLine(finding.message, analysis.sites, span.unit))
      .join(" ");
    const view: PlaceView = {
      ...whole,
      causes: whole.causes.filter((cause) => !messages.includes(plain(cause))),
      assumptions: this.ledger.take(whole.assumptions, messages, whole.health === "trouble"),
    };
    for (const text of whole.waitsOn) this.awaited.add(keyOf(text));
    const headlines = diagnostics.map((diagnostic) => this.headline(diagnostic));
    return [
      ...(headlines.length > 0 ? headlines : [paint("cyan", shownPlace(subject.span))]),
      ...indented(placeLines(view, this.options)),
      ...(diagnostics.every(fixes.covers) ? [] : [paint("dim", INDENT + NOT_SIMULATED)]),
    ];
  }

  private actionLines({ span, plans: [{ action, analysis }] }: ActionReport): string[] {
    const whole = actionView(action, analysis.sites, span.unit);
    // With no table's size, the known stages are trifles, such as the one row of a count.
    const knowsTable = action.stages.some(({ tasks, inputs }) => tasks && inputs.some(({ kind }) => kind === "Scan"));
    if (!this.inFull && whole.health === "unknown" && !knowsTable) return [];
    const view = {
      ...whole,
      waitsOn: whole.waitsOn.filter((text) => !this.awaited.has(keyOf(text))),
      assumptions: this.ledger.take(whole.assumptions, "", false),
    };
    const [headline, ...body] = actionLines(view, this.options, this.inFull);
    return [`${this.paint("cyan", shownPlace(span))}: ${headline}`, ...indented(body)];
  }
}

/** An action's stages follow the joins and steps of its statement, although an `INSERT` is written before them. */
function endOf({ span, plans: [{ action, analysis }] }: ActionReport): Span {
  const { statement } = analysis.sites.get(action.root.origin);
  return inSameUnit(statement, span) ? { ...statement, start: statement.end } : span;
}

export function explainLines(found: AnalyzedPaths, inFull: boolean): string[] {
  const { service, reports } = found;
  const explanation = new Explanation(withinBudget(service, reports), inFull);
  const files = reports.flatMap((report) => explanation.linesOf(report));
  const common = commonAssumptionLines(explanation.ledger.remaining(), explanation.options);
  const lines = [...files, ...(common.length > 0 ? [...common, ""] : [])];
  return inFull ? lines.slice(0, -1) : [...lines, ...summaryLines(found)];
}
