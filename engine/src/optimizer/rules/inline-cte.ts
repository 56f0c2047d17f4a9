import {
  expressionsOf,
  isDeterministic,
  operatorsOf,
  outputOf,
  type Plan,
  transformUpWithSubqueries,
} from "../../logical";
import { outputIds } from "../expressions";
import { projected } from "../rewriting";
import { CopyBudget, transformUp, withChildren } from "../transform";
import { columnPruning } from "./column-pruning";

/** What a use of a CTE reads, beneath the projection that gives that use its own column ids. */
const definitionOf = (plan: Plan): Plan | undefined =>
  plan.kind === "alias" && plan.of === "cte" && plan.child.kind === "project" ? plan.child.child : undefined;

const isRandom = (plan: Plan): boolean =>
  operatorsOf(plan).some((operator) => !expressionsOf(operator).every(isDeterministic));

/**
 * Plans share their inputs, so every CTE and view is inlined already, and each use is optimized by itself. The exception
 * is a random CTE that is used twice: all uses must see the same rows, so Spark computes it once, behind a shuffle.
 */
export function inlineCte(root: Plan): Plan {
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

/** `PushdownPredicatesAndPruneColumnsForCTEDef`: a shared CTE keeps the columns that any of its uses reads. */
export function pruneSharedCtes(root: Plan): Plan {
  const read = new Set<number>();
  columnPruning(root, false, new CopyBudget(), (plan, required) => {
    if ("sharesCte" in plan) for (const id of required ?? outputIds(plan)) read.add(id);
  });
  if (read.size === 0) return root;
  return transformUp(root, (plan) =>
    "sharesCte" in plan
      ? withChildren(plan, [
          projected(
            plan.child,
            outputOf(plan).filter(({ id }) => read.has(id)),
          ),
        ])
      : plan,
  );
}

/** `ReplaceCTERefWithRepartition`. Only from here on does Spark see through a shared CTE to its unique keys. */
export const replaceCteWithRepartition = (plan: Plan): Plan =>
  plan.kind === "repartition" && plan.sharesCte ? { ...plan, sharesCte: false } : plan;
