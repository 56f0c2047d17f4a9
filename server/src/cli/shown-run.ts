import type { Origin } from "@joinlens/engine/base";
import type { Problem } from "../documents/document";
import { bySeverity } from "../service/merge-outcomes";
import type { Diagnostic } from "../service/report";
import type { RunReport } from "../service/runs/run-report";
import { placeKey } from "../sites/sites";
import type { AnalyzedPaths } from "./analyze-paths";
import { type BudgetedFixes, withinBudget } from "./fix-budget";

/** What `log` prints. */
export interface ShownRun {
  readonly report: RunReport;
  /** Absent where the command names no code. */
  readonly code:
    | {
        /** Of the joins and steps that ran. The most severe comes first. */
        readonly diagnostics: readonly Diagnostic[];
        readonly fixes: BudgetedFixes;
        readonly problems: readonly Problem[];
      }
    | undefined;
}

/** Findings in code that did not run are left to `check`, as are the hints that ask for statistics. */
export function shownRun(report: RunReport, { service, reports, problems }: AnalyzedPaths): ShownRun {
  const ran = [
    ...report.joins.flatMap(({ place, ties }) => (place ? place.span : ties)),
    ...report.stages.flatMap(({ place }) => (place ? [place.span, ...place.steps] : [])),
  ];
  const places = new Set(ran.map(placeKey));
  const hasRun = ({ finding, analysis, severity }: Diagnostic): boolean => {
    const isPlaced = (origin: Origin | undefined): boolean =>
      origin !== undefined && places.has(placeKey(analysis.sites.get(origin).span));
    return severity !== "hint" && [finding.origin, finding.prediction?.origin, finding.step?.origin].some(isPlaced);
  };
  const narrowed = reports.map((file) => ({ ...file, diagnostics: file.diagnostics.filter(hasRun) }));
  const diagnostics = narrowed.flatMap((file) => file.diagnostics).sort(bySeverity);
  return { report, code: { diagnostics, fixes: withinBudget(service, narrowed), problems } };
}
