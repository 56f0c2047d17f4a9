import type { Origin } from "@joinlens/engine/base";
import type { Catalog } from "@joinlens/engine/catalog";
import { type Root, sameRoot } from "@joinlens/engine/logical";
import { type Simulation, simulate } from "@joinlens/engine/runtime";

/** Simulates each root, unless an earlier simulation on the same statistics has an equal one. */
export function simulateAll(
  roots: readonly Root[],
  catalog: Catalog,
  earlier: readonly Simulation[],
  onFault: (error: unknown) => void,
): Simulation[] {
  const unclaimed = new Map<Origin, Simulation[]>();
  for (const simulation of earlier) {
    const { origin } = simulation.root;
    unclaimed.set(origin, [...(unclaimed.get(origin) ?? []), simulation]);
  }
  return roots.flatMap((root) => {
    try {
      const candidates = unclaimed.get(root.origin) ?? [];
      const index = candidates.findIndex((candidate) => sameRoot(candidate.root, root));
      return index < 0 ? simulate(root, catalog) : candidates.splice(index, 1);
    } catch (error) {
      onFault(error);
      return [];
    }
  });
}
