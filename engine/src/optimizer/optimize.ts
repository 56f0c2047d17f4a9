import { phrase } from "../base";
import { operatorsOf, type Plan } from "../logical";
import { runBatches } from "./batches";
import { contentsOf } from "./contents";
import { JoinNotes } from "./join-notes";
import type { Run } from "./operator-rules";
import type { Planning } from "./planning";
import type { Optimized } from "./results";
import { eliminateResolvedHint } from "./rules/eliminate-resolved-hint";
import { keepViewProjections } from "./rules/eliminate-view";
import { inlineCte } from "./rules/inline-cte";
import { CopyBudget, MAX_COPIES } from "./transform";

function removedJoins(written: readonly Plan[], optimized: Plan, notes: JoinNotes): Optimized["removedJoins"] {
  const removed = new Map(notes.removals);
  const reason = phrase`Spark removes this join: nothing reads its result`;
  for (const join of written)
    if (join.kind === "join" && !removed.has(join.origin)) removed.set(join.origin, { join, reason });
  for (const plan of operatorsOf(optimized)) if (plan.kind === "join") removed.delete(plan.origin);
  return [...removed.values()];
}

/** The plan as Spark's optimizer leaves it, as far as that bears on its joins. */
export function optimize(written: Plan, planning: Planning): Optimized {
  const { settings } = planning;
  const { operators, features } = contentsOf(written, planning);
  const viewed =
    features.has("constant-column") || features.has("sql-view")
      ? keepViewProjections(written, settings.profile)
      : written;
  const inlined = features.has("random") ? inlineCte(viewed) : viewed;
  const unhinted =
    features.has("hint") || features.has("subquery")
      ? eliminateResolvedHint(inlined, settings.get("spark.sql.optimizer.disableHints"))
      : undefined;
  const notes = new JoinNotes();

  const run: Run = {
    planning,
    notes,
    budget: new CopyBudget(),
    prepared: new Map(),
    features,
    dialect: settings.dialect,
    hints: unhinted?.subqueryHints,
    optimize: (plan) => runBatches(plan, run),
  };
  const plan = run.optimize(unhinted?.plan ?? inlined);
  if (run.budget.exhausted) {
    const limit = phrase`The plan reuses its inputs past the limit of ${MAX_COPIES} rewritten steps, so its sizes may be too high`;
    for (const { kind, origin } of operatorsOf(plan)) if (kind === "join") notes.note(origin, limit);
  }
  return {
    plan,
    removedJoins: removedJoins(operators, plan, notes),
    notes: notes.notes,
    hints: unhinted?.fates ?? [],
  };
}
