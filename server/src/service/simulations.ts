import { type Interner, memoize } from "@joinlens/engine/base";
import type { Catalog } from "@joinlens/engine/catalog";
import { operatorsOfAction, type Root } from "@joinlens/engine/logical";
import { type Simulation, simulate } from "@joinlens/engine/runtime";

const tablesOf = memoize((root: Root) => [
  ...new Set(operatorsOfAction(root.plan).flatMap((plan) => (plan.kind === "scan" ? plan.table : []))),
]);

/** A root keeps its simulation while it, the config's Spark and the statistics of its own tables stay the same. */
export function simulateAll(
  roots: readonly Root[],
  catalog: Catalog,
  interner: Interner,
  onFault: (error: unknown) => void,
): Simulation[] {
  // The interner compares a map by identity, and a list by content.
  const spark = { ...catalog.contents, conf: [...catalog.contents.conf], tables: undefined, today: catalog.today };
  return roots.flatMap((root) => {
    try {
      if (!interner.keeps) return simulate(root, catalog);
      const tables = tablesOf(root).map((key) => catalog.stats(key));
      return interner.intern(root.origin, ["simulation", root], [spark, tables], () => simulate(root, catalog));
    } catch (error) {
      onFault(error);
      return [];
    }
  });
}
