import { phrase } from "../base";
import type { Join, Plan } from "../logical";
import { batchesOf } from "./batches";
import { type Batch, type ExecutorOptions, RuleExecutor } from "./executor";
import { transformUpWhere } from "./patterns";
import type { Planning } from "./planning";
import type { Optimized } from "./results";
import type { JoinNotes } from "./rule";
import { resolveGroupingAnalytics, rewriteDistinctAggregates } from "./rules/expand";
import { evaluatePythonUdfs } from "./rules/extract-python-udfs";
import { MAX_COPIES } from "./transform";

/** A removed join is reported over its sides as they were written. These rules give those the operators that Spark has. */
const LOWERING: readonly Batch[] = [resolveGroupingAnalytics, evaluatePythonUdfs, rewriteDistinctAggregates].map(
  (rule) => ({ name: rule.name, strategy: "once", rules: [rule] }),
);

function removedJoins(
  written: Plan,
  optimized: readonly Join[],
  notes: JoinNotes,
  planning: Planning,
): Optimized["removedJoins"] {
  const removed = new Map(notes.removals);
  const reason = phrase`Spark removes this join: nothing reads its result`;
  for (const join of joinsOf(written)) if (!removed.has(join.origin)) removed.set(join.origin, { join, reason });
  for (const { origin } of optimized) removed.delete(origin);
  if (removed.size === 0) return [];
  const lowering = new RuleExecutor(LOWERING, planning);
  return [...removed.values()].map(({ join, reason }) => ({ join: lowering.execute(join) as Join, reason }));
}

function joinsOf(root: Plan): Join[] {
  const joins: Join[] = [];
  transformUpWhere(root, "join", (plan) => {
    if (plan.kind === "join") joins.push(plan);
    return plan;
  });
  return joins;
}

/** The plan as Spark's optimizer leaves it, as far as that bears on its joins. */
export function optimize(written: Plan, planning: Planning, options?: ExecutorOptions): Optimized {
  const executor = new RuleExecutor(batchesOf(planning.settings.profile), planning, options);
  const plan = executor.execute(written);
  const { notes, budget, hintFates } = executor.context;
  const joins = joinsOf(plan);
  if (budget.exhausted) {
    const limit = phrase`The plan reuses its inputs past the limit of ${MAX_COPIES} rewritten steps, so its sizes may be too high`;
    for (const { origin } of joins) notes.note(origin, limit);
  }
  return { plan, removedJoins: removedJoins(written, joins, notes, planning), notes: notes.byJoin, hints: hintFates };
}
