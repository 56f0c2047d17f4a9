// The whole order of the optimizer. It follows Catalyst's batches, and keeps the rules that bear on a join's sides, keys
// and sizes. Each subquery and each cached plan goes through all of it by itself.

import { memoize } from "../base";
import type { SparkProfile } from "../spark";
import type { Batch } from "./executor";
import type { Rule } from "./rule";
import { advanceTables } from "./rules/advance-tables";
import {
  pullOutGroupingExpressions,
  removeLiteralFromGroupExpressions,
  removeRedundantAggregates,
} from "./rules/aggregates";
import { booleanSimplification } from "./rules/boolean-simplification";
import { collapseProject, mergeProjectIntoAggregate, removeNoopOperators } from "./rules/collapse-project";
import { collapseRepartition } from "./rules/collapse-repartition";
import { columnPruning } from "./rules/column-pruning";
import { computeCurrentTime } from "./rules/compute-current-time";
import { constantFolding } from "./rules/constant-folding";
import { constantPropagation } from "./rules/constant-propagation";
import { convertToLocalRelation } from "./rules/convert-to-local-relation";
import { eliminateOuterJoin } from "./rules/eliminate-outer-join";
import { eliminateResolvedHint } from "./rules/eliminate-resolved-hint";
import { eliminateSorts } from "./rules/eliminate-sorts";
import { resolveGroupingAnalytics, rewriteDistinctAggregates } from "./rules/expand";
import { evaluatePythonUdfs, extractPythonUdfs, extractPythonUdfsFromJoins } from "./rules/extract-python-udfs";
import { foldablePropagation } from "./rules/foldable-propagation";
import { inferFiltersFromConstraints, inferFiltersFromGenerate } from "./rules/infer-filters";
import { inferWindowGroupLimit } from "./rules/infer-window-group-limit";
import { injectRuntimeFilter } from "./rules/inject-runtime-filter";
import {
  eliminateLimits,
  limitPushDown,
  limitPushDownThroughWindow,
  pushProjectionThroughLimit,
  pushProjectionToOffset,
} from "./rules/limits";
import { schemaPruning } from "./rules/nested-columns";
import { nullPropagation, recordNullability } from "./rules/null-propagation";
import { optimizeJoinCondition } from "./rules/optimize-join-condition";
import { propagateEmptyRelation } from "./rules/propagate-empty-relation";
import { pruneFilters } from "./rules/prune-filters";
import { pullupCorrelatedPredicates } from "./rules/pullup-correlated-predicates";
import { pushDownLeftSemiAntiJoin } from "./rules/push-down-left-semi-anti-join";
import {
  pushDownPredicates,
  pushDownPredicatesUntilMerged,
  pushPredicateThroughJoin,
} from "./rules/push-down-predicates";
import { pushExtraPredicateThroughJoin } from "./rules/push-extra-predicate-through-join";
import { reorderJoin } from "./rules/reorder-join";
import { replaceSetOperations } from "./rules/replace-set-operations";
import { rewriteCorrelatedScalarSubquery } from "./rules/rewrite-correlated-scalar-subquery";
import { rewriteLateralSubquery } from "./rules/rewrite-lateral-subquery";
import { extractNullAwareAntiJoin, rewritePredicateSubquery } from "./rules/rewrite-predicate-subquery";
import { transposeWindow } from "./rules/transpose-window";
import { combineUnions, pushProjectionThroughUnion, removeNoopUnion } from "./rules/unions";
import {
  eliminateSubqueryAliases,
  eliminateView,
  inlineCte,
  optimizeCachedPlans,
  pruneSharedCtes,
  replaceCteRefWithRepartition,
} from "./rules/views-and-ctes";

const once = (name: string, ...rules: (Rule | false)[]): Batch => ({
  name,
  strategy: "once",
  rules: rules.filter((rule) => rule !== false),
});

const fixedPoint = (name: string, ...rules: (Rule | false)[]): Batch => ({
  ...once(name, ...rules),
  strategy: "fixed-point",
});

export const batchesOf = memoize(({ rules: has }: SparkProfile): readonly Batch[] => {
  const operatorOptimization = (pushDown: Rule) => [
    reorderJoin,
    pushDown,
    pushDownLeftSemiAntiJoin,
    columnPruning,
    pruneSharedCtes,
    has.optimizeJoinCondition && optimizeJoinCondition,
    nullPropagation,
    constantPropagation,
    foldablePropagation,
    constantFolding,
    booleanSimplification,
    pruneFilters,
    collapseRepartition,
    transposeWindow,
    collapseProject,
    removeNoopOperators,
    pushProjectionThroughUnion,
    removeRedundantAggregates,
    eliminateOuterJoin,
    combineUnions,
    eliminateLimits,
    limitPushDown,
    rewriteCorrelatedScalarSubquery,
  ];
  return [
    once("Finish Analysis", eliminateView, inlineCte, eliminateResolvedHint, eliminateSubqueryAliases),
    once("Cached Plans", optimizeCachedPlans),
    once("Nullability", recordNullability),
    once("LocalRelation early", convertToLocalRelation, propagateEmptyRelation),
    once(
      "Projections",
      mergeProjectIntoAggregate,
      has.pushProjectionToOffset && pushProjectionToOffset,
      pushProjectionThroughLimit,
      removeNoopOperators,
    ),
    once("Pullup Correlated Expressions", pullupCorrelatedPredicates, rewriteLateralSubquery),
    once("Replace Operators", removeNoopUnion, replaceSetOperations),
    once("Aggregate", removeLiteralFromGroupExpressions, pullOutGroupingExpressions, resolveGroupingAnalytics),
    once("Operator Optimization, first round", ...operatorOptimization(pushDownPredicatesUntilMerged)),
    fixedPoint("Operator Optimization before Inferring Filters", ...operatorOptimization(pushDownPredicates)),
    once("Infer Filters", inferFiltersFromGenerate, inferFiltersFromConstraints),
    fixedPoint("Operator Optimization after Inferring Filters", ...operatorOptimization(pushDownPredicates)),
    once("Push extra predicate through join", pushExtraPredicateThroughJoin, pushDownPredicates),
    once("Eliminate Sorts", eliminateSorts),
    once("LocalRelation", convertToLocalRelation, propagateEmptyRelation),
    once("RewriteSubquery", rewritePredicateSubquery),
    // A new join may lie beneath the operator that held its subquery, where a shared walk would not meet it.
    once("Optimize Subquery Joins", pushPredicateThroughJoin, columnPruning),
    once("Python UDFs in Joins", extractPythonUdfsFromJoins, columnPruning),
    once("Replace CTE with Repartition", replaceCteRefWithRepartition),
    once("Schema Pruning", schemaPruning),
    once("Extract Python UDFs", extractPythonUdfs),
    once("Dates", computeCurrentTime, advanceTables),
    once("Join Variants", extractNullAwareAntiJoin, injectRuntimeFilter),
    once("Evaluate Python UDFs", evaluatePythonUdfs),
    once("Distinct Aggregate Rewrite", rewriteDistinctAggregates),
    once("Infer window group limit", inferWindowGroupLimit, limitPushDownThroughWindow),
  ];
});
