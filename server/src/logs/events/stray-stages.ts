import type { StageLog } from "./stage-log";

/**
 * The stages that updated accumulators of no plan of their own execution, by those accumulators. A lazy checkpoint and
 * a batch of `foreachBatch` are planned in one execution, and computed by the jobs of a later one.
 */
export class StrayStages {
  private readonly byAccumulator = new Map<number, StageLog[]>();

  add(stages: readonly StageLog[], ownIds: ReadonlySet<number> = new Set()): void {
    for (const stage of stages)
      for (const id of stage.metrics.keys()) {
        if (ownIds.has(id)) continue;
        const others = this.byAccumulator.get(id);
        if (others) others.push(stage);
        else this.byAccumulator.set(id, [stage]);
      }
  }

  take(ids: ReadonlySet<number>): StageLog[] {
    const stages = new Set([...ids].flatMap((id) => this.byAccumulator.get(id) ?? []));
    for (const id of ids) this.byAccumulator.delete(id);
    return [...stages];
  }
}
