// npm run plans -- FILE [--trace]
// Prints each action of a job at every layer of the engine, as Spark's `explain(true)` does.
import { parseArgs } from "node:util";
import { formatRows } from "@joinlens/engine/base";
import { printPlan } from "@joinlens/engine/logical";
import type { RuleChange } from "@joinlens/engine/optimizer";
import { printPhysicalPlan } from "@joinlens/engine/physical";
import { type StagePrediction, type StageTask, simulate } from "@joinlens/engine/runtime";
import { analyzePaths } from "../server/src/cli/analyze-paths";
import { positionOf } from "../server/src/documents/mapping";

const show = (title: string, text: string): void => console.log(`== ${title} ==\n${text.trimEnd()}\n`);

function showChange({ batch, rule, before, after }: RuleChange): void {
  show(`${batch}: ${rule}`, `${printPlan(before).trimEnd()}\n=>\n${printPlan(after)}`);
}

function stageLine({ operators, tasks }: StagePrediction): string {
  const rows = ({ rows }: StageTask): string => (rows.known ? formatRows(rows.likely) : "unknown");
  const sizes = tasks && `${tasks.count} tasks, largest ${rows(tasks.longestRead)}, median ${rows(tasks.median)}`;
  return `${operators.map(({ kind }) => kind).join(" > ")}: ${sizes ?? "unknown tasks"}`;
}

async function main(): Promise<void> {
  const { values, positionals } = parseArgs({ options: { trace: { type: "boolean" } }, allowPositionals: true });
  const { reports, problems } = await analyzePaths(positionals, {});
  for (const { path, message } of problems) console.error(`${path}: ${message}`);
  for (const { catalog, program, sites } of reports.flatMap((report) => report.analysis ?? [])) {
    for (const root of program.roots) {
      const { unit, start } = sites.get(root.origin).span;
      console.log(`${unit.path}:${positionOf(unit, start).line}\n`);
      show("Analyzed Logical Plan", printPlan(root.plan));
      const { optimized, physical, finalPlan, stages } = simulate(root, catalog, values.trace ? showChange : undefined);
      show("Optimized Logical Plan", printPlan(optimized));
      show("Physical Plan", printPhysicalPlan(physical));
      show("Final Plan", printPhysicalPlan(finalPlan));
      show("Stages", stages.map(stageLine).join("\n"));
    }
  }
}

void main();
