import type { Plan } from "../logical";
import type { Feature } from "./contents";
import type { JoinNotes } from "./join-notes";
import type { Planning } from "./planning";
import { mapExpressions, updated } from "./rewriting";
import { withoutContradictions } from "./rules/boolean-simplification";
import { collapseProject, mergeIntoAggregate, removeNoopProject } from "./rules/collapse-project";
import { simplify } from "./rules/constant-folding";
import { constantPropagation } from "./rules/constant-propagation";
import { convertToLocalRelation, evaluateLocalProjection } from "./rules/convert-to-local-relation";
import { eliminateLimits } from "./rules/eliminate-limits";
import { removeOuterJoin } from "./rules/eliminate-outer-join";
import { extractPythonUdfs } from "./rules/extract-python-udfs";
import { foldablePropagation } from "./rules/foldable-propagation";
import { injectRuntimeFilter } from "./rules/inject-runtime-filter";
import { limitPushDown } from "./rules/limit-push-down";
import { noteNullableTests, nullPropagation } from "./rules/null-propagation";
import { optimizeJoinCondition } from "./rules/optimize-join-condition";
import { propagateEmptyRelation, pruneFilters } from "./rules/propagate-empty-relation";
import { pullOutGroupingExpressions } from "./rules/pull-out-grouping-expressions";
import { pullupCorrelatedPredicates, type SubqueryContext } from "./rules/pullup-correlated-predicates";
import { pushProjectionThroughLimit, pushProjectionToOffset } from "./rules/push-projection-through-limit";
import { combineUnions, pushProjectionThroughUnion } from "./rules/push-projection-through-union";
import { removeNoopUnion } from "./rules/remove-noop-union";
import { removeRedundantAggregates, withPlainKeys } from "./rules/remove-redundant-aggregates";
import { replaceSetOperation } from "./rules/replace-set-operations";
import { rewriteCorrelatedScalarSubquery } from "./rules/rewrite-correlated-scalar-subquery";
import { rewriteLateralSubquery } from "./rules/rewrite-lateral-subquery";
import { markNullAware } from "./rules/rewrite-predicate-subquery";
import { schemaPruning } from "./rules/schema-pruning";
import type { CopyBudget } from "./transform";

/** One optimization of one action. */
export interface Run extends SubqueryContext {
  readonly planning: Planning;
  readonly notes: JoinNotes;
  readonly budget: CopyBudget;
  /** A subquery or a cached plan may share operators with the plan around it, and each is prepared once. */
  readonly prepared: Map<Plan, Plan>;
  readonly features: ReadonlySet<Feature>;
}

/** The rules that meet each operator once, before the rounds. */
export function prepareOperator(written: Plan, run: Run): Plan {
  const { planning, notes, features } = run;
  if (written.kind === "project" && written.inSparkPlan && written.child.kind !== "local") return written;
  const nested = features.has("subquery");
  let plan = nested ? pullupCorrelatedPredicates(written, run) : written;
  // Folding early saves a round. An OR must wait, as Spark orders the joins before it finds a key in there.
  if (!features.has("or")) plan = mapExpressions(plan, simplify);
  if (features.has("null-test")) noteNullableTests(plan);
  if (features.has("local")) plan = propagateEmptyRelation(convertToLocalRelation(plan, planning), notes);
  switch (plan.kind) {
    case "distinct":
      return removeNoopUnion(plan);
    case "alias":
      return plan.child;
    case "cache":
      return updated(plan, { child: run.optimize(plan.child) });
    case "join":
      return rewriteLateralSubquery(plan, notes);
    case "aggregate":
      return pullOutGroupingExpressions(plan.groupingSets ? plan : withPlainKeys(plan));
    case "set-operation":
      return replaceSetOperation(plan, notes);
    case "project":
      plan = mergeIntoAggregate(evaluateLocalProjection(plan, planning));
      if (planning.settings.profile.rules.pushProjectionToOffset) plan = pushProjectionToOffset(plan);
      return removeNoopProject(nested || features.has("python-udf") ? pushProjectionThroughLimit(plan) : plan);
    default:
      return plan;
  }
}

function simplifyExpressions(written: Plan, { planning, notes, features }: Run): Plan {
  const mergesNullTests = features.has("or") && planning.settings.profile.rules.optimizeJoinCondition;
  let plan = mergesNullTests ? optimizeJoinCondition(written) : written;
  if (features.has("null-test")) plan = nullPropagation(plan);
  plan = constantPropagation(plan, planning.settings.profile);
  // An outer join that is removed can leave columns of NULLs.
  if (features.has("constant-column") || features.has("subquery") || notes.removals.size > 0)
    plan = foldablePropagation(plan);
  plan = mapExpressions(plan, simplify);
  if (plan.kind === "filter" || plan.kind === "join") plan = mapExpressions(plan, withoutContradictions);
  return mergesNullTests ? optimizeJoinCondition(plan) : plan;
}

function simplifyShape(plan: Plan, { notes }: Run): Plan {
  switch (plan.kind) {
    case "project":
      return removeOuterJoin(pushProjectionThroughUnion(removeNoopProject(collapseProject(plan))), notes);
    case "aggregate":
    case "distinct":
      return removeOuterJoin(removeRedundantAggregates(plan), notes);
    case "union":
      return combineUnions(plan);
    case "limit":
      return limitPushDown(eliminateLimits(plan));
    default:
      return plan;
  }
}

/** The rules of each round that look at one operator and its inputs. */
export function simplifyOperator(written: Plan, run: Run): Plan {
  if (written.kind === "scan") return written;
  const plan = simplifyShape(pruneFilters(simplifyExpressions(written, run)), run);
  return run.features.has("subquery") ? rewriteCorrelatedScalarSubquery(plan, run.notes) : plan;
}

/** The rules that meet each operator once, when the plan's shape is settled. */
export function finishOperator(plan: Plan, { planning, notes, features }: Run): Plan {
  if (plan.kind === "join") {
    const join = planning.settings.get("spark.sql.optimizeNullAwareAntiJoin") ? markNullAware(plan) : plan;
    return features.has("runtime-filter") ? injectRuntimeFilter(join, planning, notes) : join;
  }
  const pruned = features.has("field") ? schemaPruning(plan) : plan;
  return features.has("python-udf") ? extractPythonUdfs(pruned) : pruned;
}
