import { lineOf, type Missing, phrase } from "@joinlens/engine/reasons";
import { type Cure, type Refusal, type Remedy, refusalAt } from "@joinlens/engine/remedies";
import { writeBindingComment } from "../fixes/binding-comment";
import { writeComparisonCheck } from "../fixes/comparison-check";
import type { Written } from "../fixes/fix-context";
import { writeIgnoreComment } from "../fixes/ignore-comment";
import { anchorOf, writeRemedy } from "../fixes/write-remedy";
import type { Analysis, Diagnostic, Fix, Fixes, JoinReport, RefusedFix } from "./report";

/** One line of source can be many joins. The edit reaches them all, so it must be legal at each. */
function refusedElsewhere(remedy: Remedy, analysis: Analysis, join: JoinReport | undefined): RefusedFix | undefined {
  for (const plan of join?.plans ?? []) {
    const refusal = refusalAt(remedy, plan.prediction);
    if (!refusal) continue;
    // An origin can be named only beside its own analysis.
    const reason =
      plan.analysis === analysis
        ? refusal.refused
        : refusal.refused.map((part) => (typeof part === "object" && "at" in part ? "another line" : part));
    return {
      id: remedy.fix,
      refused: phrase`The join on ${lineOf(anchorOf(remedy))} runs in more than one way. ${reason}`,
    };
  }
  return undefined;
}

/** Writes a cure as edits in the language of its place, or says why that cannot be done. */
export function writeFix(cure: Cure | Refusal, analysis: Analysis, join: JoinReport | undefined): Fix | RefusedFix {
  if ("refused" in cure) return { id: cure.fix, refused: cure.refused };
  const { remedy } = cure;
  const elsewhere = refusedElsewhere(remedy, analysis, join);
  if (elsewhere) return elsewhere;
  const runs = join?.plans.flatMap(({ prediction: { written, origin }, analysis: { sites } }) =>
    written ? { join: written, site: sites.get(origin) } : [],
  );
  const written = writeRemedy(remedy, { sites: analysis.sites, program: analysis.program, runs });
  return "refused" in written
    ? { id: remedy.fix, refused: written.refused }
    : { id: remedy.fix, cure, edits: written.edits };
}

export function writeFixes(
  cures: readonly (Cure | Refusal)[],
  analysis: Analysis,
  join: JoinReport | undefined,
): Fixes {
  const results = cures.map((cure) => writeFix(cure, analysis, join));
  const offered = results.filter((result) => "edits" in result);
  const refused = results
    .filter((result) => "refused" in result)
    .filter(({ id }) => !offered.some((fix) => fix.id === id));
  return { offered, refused };
}

/** The comment that silences this diagnostic's rule, here only. */
export function ignoreFix(diagnostic: Diagnostic, all: readonly Diagnostic[]): Written {
  const { finding, analysis, span } = diagnostic;
  const siblings = all
    .filter((other) => other !== diagnostic && other.finding.rule === finding.rule)
    .map((other) => other.analysis.sites.get(other.finding.origin));
  // The statement may call a helper in another file, whose findings are not among `all`.
  const inHelpers = analysis.simulations
    .flatMap(({ joins }) => joins.map(({ origin }) => analysis.sites.get(origin)))
    .filter((site) => site.span.unit.path !== span.unit.path);
  const { rule, origin, prediction } = finding;
  return writeIgnoreComment(rule, origin, prediction?.origin === origin, analysis.sites, [...siblings, ...inHelpers]);
}

/** A PySpark cell that compares the join's result before and after a fix. */
export const comparisonCheck = ({ plans: [{ prediction, analysis }] }: JoinReport): string =>
  writeComparisonCheck(analysis.sites.get(prediction.origin));

/** The comment that ties a variable to a table. Nothing where none can be written. */
export const bindingEdit = ({ variable, origin }: Missing & { kind: "binding" }, { sites, catalog }: Analysis) =>
  writeBindingComment(variable, sites.get(origin), catalog);
