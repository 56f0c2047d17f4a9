import { type Interner, memoize } from "@joinlens/engine/base";
import type { Catalog } from "@joinlens/engine/catalog";
import { type DerivedTable, deriveTable } from "@joinlens/engine/lineage";
import { operatorsOfAction, type Root, type TableVersion } from "@joinlens/engine/logical";
import { type Simulation, simulate } from "@joinlens/engine/runtime";

const tablesOf = memoize((root: Root) => [
  ...new Set(operatorsOfAction(root.plan).flatMap((plan) => (plan.kind === "scan" ? plan.table : []))),
]);

/** All that a simulation takes from a catalog, but its tables. The interner compares a map by identity, and a list by content. */
const sparkOf = ({ contents, today }: Catalog) => ({ ...contents, conf: [...contents.conf], tables: undefined, today });

/** A root keeps its simulation while it, the config's Spark and the statistics of its own tables stay the same. */
export function simulateAll(
  roots: readonly Root[],
  catalog: Catalog,
  interner: Interner,
  onFault: (error: unknown) => void,
): Simulation[] {
  const spark = sparkOf(catalog);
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

/** A table that the script writes keeps its statistics in the same way. */
export function derivedOnce(
  version: TableVersion,
  catalog: Catalog,
  interner: Interner,
  onFault: (error: unknown) => void,
): DerivedTable | undefined {
  const queries = version.queries === "unknown" ? [] : version.queries;
  try {
    const tables = queries.flatMap((query) => query.tables.map((key) => catalog.stats(key)));
    const plans = queries.map(({ plan }) => plan);
    return interner.intern(version.origin, ["derived", ...plans], [sparkOf(catalog), tables, version], () =>
      deriveTable(version, catalog),
    );
  } catch (error) {
    onFault(error);
    return undefined;
  }
}
