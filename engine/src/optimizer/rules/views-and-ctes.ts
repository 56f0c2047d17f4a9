// The rules for plans that have a name or several uses: views, CTEs, aliases and caches.

import {
  type Expr,
  expressionsOf,
  isDeterministic,
  operatorsOf,
  outputOf,
  type Plan,
  type Project,
  type Repartition,
  transformUpWithSubqueries,
} from "../../logical";
import { isKnown } from "../../spark";
import { outputIds } from "../expressions";
import { transformUpWhere } from "../patterns";
import { mapColumns, projected, updated } from "../rewriting";
import { operatorRule, type Rule } from "../rule";
import { CopyBudget, transformUp } from "../transform";
import { pruneColumns } from "./column-pruning";

const castToItself = (child: Expr): Expr =>
  isKnown(child.type) ? { kind: "cast", child, type: child.type, implicit: true } : child;

/** The casts are gone after one round. Until then they hold back semi joins, and hide constants in the filters that pass. */
const overSqlView = (project: Project): Project => ({
  ...project,
  columns: mapColumns(project.columns, castToItself),
  inSparkPlan: true,
});

/**
 * Spark leaves a projection over a view that SQL defined, and in newer versions over a CTE. Constants rise only as far as
 * that projection. Ours has one there to give new ids, and this marks it as being in Spark's plan too.
 *
 *     View v                          View v
 *     +- Project [a#1 AS a#2]   =>    +- Project [cast(a#1 as int) AS a#2]
 */
export const eliminateView: Rule = {
  name: "EliminateView",
  needs: ["view"],
  apply: (root, { planning }) =>
    transformUpWhere(root, "view", (plan) => {
      if (plan.kind !== "alias" || plan.child.kind !== "project") return plan;
      if (plan.of === "sql-view") return { ...plan, child: overSqlView(plan.child) };
      return plan.of === "cte" && planning.settings.profile.behaviours.cteKeepsProjection
        ? { ...plan, child: { ...plan.child, inSparkPlan: true } }
        : plan;
    }),
};

/**
 * Removes the aliases, which have done their work once names and hints are resolved.
 *
 *     SubqueryAlias x
 *     +- Relation t      =>    Relation t
 */
export const eliminateSubqueryAliases: Rule = {
  name: "EliminateSubqueryAliases",
  needs: ["alias"],
  apply: (root) => transformUpWhere(root, "alias", (plan) => (plan.kind === "alias" ? plan.child : plan)),
};

/**
 * Spark's `CacheManager` plans a cached query by itself, so the query that reads it pushes nothing into it.
 *
 *     InMemoryRelation          InMemoryRelation
 *     +- any plan         =>    +- that plan, after all the batches
 */
export const optimizeCachedPlans = operatorRule({
  name: "OptimizeCachedPlans",
  on: ["cache"],
  needs: ["cache"],
  apply: (cache, context) => updated(cache, { child: context.optimize(cache.child) }),
});

/** What a use of a CTE reads, beneath the projection that gives that use its own column ids. */
const definitionOf = (plan: Plan): Plan | undefined =>
  plan.kind === "alias" && plan.of === "cte" && plan.child.kind === "project" ? plan.child.child : undefined;

const isRandom = (plan: Plan): boolean =>
  operatorsOf(plan).some((operator) => !expressionsOf(operator).every(isDeterministic));

function withSharedCtes(root: Plan): Plan {
  const seen = new Set<Plan>();
  const reused = operatorsOf(root)
    .flatMap((plan) => definitionOf(plan) ?? [])
    .filter((definition) => seen.size === seen.add(definition).size);
  const shared = new Set([...new Set(reused)].filter(isRandom));
  if (shared.size === 0) return root;
  return transformUpWithSubqueries(root, (child, original) =>
    shared.has(original)
      ? {
          kind: "repartition",
          child,
          how: "round-robin",
          count: undefined,
          by: [],
          sharesCte: true,
          origin: child.origin,
        }
      : child,
  );
}

/**
 * Plans share their inputs, so every CTE and view is inlined already, and each use is optimized by itself. The exception
 * is a random CTE that is used twice: all uses must see the same rows, so Spark computes it once, behind a shuffle.
 *
 *     CTERelationRef c                    CTERelationRef c
 *     +- Project                    =>    +- Project
 *        +- Project [rand() AS r]            +- CTERelationDef
 *                                               +- Project [rand() AS r]
 */
export const inlineCte: Rule = { name: "InlineCTE", needs: ["view", "nondeterministic"], apply: withSharedCtes };

const isSharedCte = (plan: Plan): plan is Repartition => plan.kind === "repartition" && plan.sharesCte === true;

/**
 * A CTE that is computed once keeps the columns that any of its uses reads.
 *
 *     Project [a]                     Project [a]
 *     +- CTERelationDef         =>    +- CTERelationDef
 *        +- Relation t[a,b]              +- Project [a]
 *                                           +- Relation t[a,b]
 */
export const pruneSharedCtes: Rule = {
  name: "PushdownPredicatesAndPruneColumnsForCTEDef",
  needs: ["shared-cte"],
  apply(root, context) {
    const read = new Set<number>();
    // This pruning is only watched and then thrown away, so it must not spend the budget.
    pruneColumns(root, { ...context, budget: new CopyBudget() }, (plan, required) => {
      if (isSharedCte(plan)) for (const id of required ?? outputIds(plan)) read.add(id);
    });
    if (read.size === 0) return root;
    return transformUp(root, (plan) => {
      if (!isSharedCte(plan)) return plan;
      const kept = outputOf(plan).filter(({ id }) => read.has(id));
      return kept.length === outputOf(plan).length ? plan : { ...plan, child: projected(plan.child, kept) };
    });
  },
};

/**
 * Makes a shared CTE the plain shuffle that it runs as. Only from here on does Spark see through it to its unique keys.
 *
 *     CTERelationDef    =>    Repartition true
 */
export const replaceCteRefWithRepartition = operatorRule({
  name: "ReplaceCTERefWithRepartition",
  on: ["repartition"],
  needs: ["shared-cte"],
  apply: (plan) => (plan.sharesCte ? { ...plan, sharesCte: false } : plan),
});
