import type { Plan } from "../logical";
import type { Feature } from "./contents";
import { finishOperator, prepareOperator, type Run, simplifyOperator } from "./operator-rules";
import { collapseProject, removeNoopProject } from "./rules/collapse-project";
import { columnPruning } from "./rules/column-pruning";
import { convertToLocalRelation } from "./rules/convert-to-local-relation";
import { eliminateSorts } from "./rules/eliminate-sorts";
import { extractJoinUdfs } from "./rules/extract-python-udfs";
import { inferFiltersFromConstraints, inferFiltersFromGenerate } from "./rules/infer-filters-from-constraints";
import { pruneSharedCtes, replaceCteWithRepartition } from "./rules/inline-cte";
import { propagateEmptyRelation } from "./rules/propagate-empty-relation";
import { pushDownLeftSemiAntiJoin } from "./rules/push-down-left-semi-anti-join";
import { pushDownPredicates } from "./rules/push-down-predicates";
import { pushExtraPredicateThroughJoin } from "./rules/push-extra-predicate-through-join";
import { rewritePredicateSubquery } from "./rules/rewrite-predicate-subquery";
import { transformUp } from "./transform";

/** Each round carries every change all the way down, so few plans need more than three. */
const MAX_ROUNDS = 12;

/** Catalyst's "Operator Optimization": its rules in turn, until one round leaves nothing new for the next. */
function operatorOptimization(start: Plan, run: Run, stage: "written" | "inferred"): Plan {
  const { planning, notes, budget, features } = run;
  const sinks = features.has("semi-join") || features.has("set-operation");
  let plan = start;
  for (let round = 0; round < MAX_ROUNDS; round++) {
    const pushed = pushDownPredicates(plan, notes, budget, stage === "written" && round === 0);
    const sunk = sinks
      ? transformUp(pushed.plan, (operator) => pushDownLeftSemiAntiJoin(operator, planning, notes))
      : pushed.plan;
    const unsettled = pushed.unsettled || sunk !== pushed.plan;
    // An inferred filter reads only columns that its join has kept.
    const prunedAlready = stage === "inferred" && round === 0 && !unsettled;
    const pruned = prunedAlready ? sunk : columnPruning(sunk, features.has("field"), budget);
    const simplified = transformUp(pruned, (operator) => simplifyOperator(operator, run));
    // A join without a condition may yet be reordered, and a semi join may pass an aggregate once its side is pruned.
    const watched = (features.has("bare-join") || sinks) && pruned !== plan;
    if ((simplified === pruned && !unsettled && !watched) || (budget.exhausted && round > 0)) return simplified;
    plan = simplified;
  }
  return plan;
}

/** Catalyst's "LocalRelation" batch. */
function settleLocalData(start: Plan, { planning, notes, budget, features }: Run): Plan {
  const plan = transformUp(start, (operator) =>
    propagateEmptyRelation(convertToLocalRelation(operator, planning), notes),
  );
  if (plan === start) return plan;
  const pruned = columnPruning(plan, features.has("field"), budget);
  return transformUp(pruned, (operator) => removeNoopProject(collapseProject(operator)));
}

function lateRewrites(start: Plan, { notes, budget, features }: Run): Plan {
  let plan = features.has("or") ? transformUp(start, pushExtraPredicateThroughJoin) : start;
  if (features.has("sort")) plan = transformUp(plan, eliminateSorts);
  if (features.has("subquery")) plan = transformUp(plan, (operator) => rewritePredicateSubquery(operator, notes));
  return plan === start
    ? plan
    : columnPruning(pushDownPredicates(plan, notes, budget).plan, features.has("field"), budget);
}

function withUdfsOutOfJoins(start: Plan, { budget, features }: Run): Plan {
  const plan = transformUp(start, extractJoinUdfs);
  return plan === start ? plan : columnPruning(plan, features.has("field"), budget);
}

/** What the last rules look for. */
const FINISHED: readonly Feature[] = ["runtime-filter", "field", "python-udf", "subquery", "semi-join"];

/** Catalyst's batches, in its order. Subqueries and cached plans each go through all of them by themselves. */
export function runBatches(written: Plan, run: Run): Plan {
  let plan = transformUp(written, (operator) => prepareOperator(operator, run), run.prepared);
  plan = operatorOptimization(plan, run, "written");
  const narrowed = run.features.has("random") ? pruneSharedCtes(plan) : plan;
  if (narrowed !== plan) plan = operatorOptimization(narrowed, run, "written");
  const infers = run.planning.settings.get("spark.sql.constraintPropagation.enabled");
  const inferred = transformUp(plan, infers ? inferFiltersFromConstraints : inferFiltersFromGenerate);
  if (inferred !== plan) plan = operatorOptimization(inferred, run, "inferred");
  plan = lateRewrites(settleLocalData(plan, run), run);
  if (run.features.has("python-udf")) plan = withUdfsOutOfJoins(plan, run);
  if (run.features.has("random")) plan = transformUp(plan, replaceCteWithRepartition);
  return FINISHED.some((feature) => run.features.has(feature))
    ? transformUp(plan, (operator) => finishOperator(operator, run))
    : plan;
}
