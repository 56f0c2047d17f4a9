import { printPlan } from "@joinlens/engine/logical";
import { printPhysicalPlan } from "@joinlens/engine/physical";
import type { Simulation } from "@joinlens/engine/runtime";

/** A broken rule fails hundreds of jobs, and the first few are enough to read. */
export const MAX_SHOWN = 3;

/** Headed and indented blocks of text. One with no text is left out. */
export const sections = (title: string, parts: Record<string, string | undefined>): string =>
  [
    `=== ${title} ===`,
    ...Object.entries(parts).flatMap(([name, text]) =>
      text === undefined ? [] : `${name}:\n${text.trimEnd().replace(/^/gm, "  ")}`,
    ),
  ].join("\n\n");

/** All that both Spark and JoinLens were given. */
export const jobSections = ({ source, conf, tables }) => ({
  Source: source,
  Settings: JSON.stringify(conf),
  Tables: Object.entries(tables)
    .map(([name, entry]) => `${name}: ${JSON.stringify(entry)}`)
    .join("\n"),
});

export const ourPlans = (simulations: readonly Simulation[], which: "optimized" | "physical" | "finalPlan"): string =>
  simulations
    .map((simulation) => (which === "optimized" ? printPlan(simulation[which]) : printPhysicalPlan(simulation[which])))
    .join("\n\n");
