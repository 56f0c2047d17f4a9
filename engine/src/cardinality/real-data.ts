import type { Catalog } from "../catalog";
import { type Join, keepsData, otherSide, outputOf, type Plan, type Side } from "../logical";
import { type Dataset, type IsLive, opaqueGap, unknownData, untoldStep, withLiveColumns } from "./dataset";
import { gathered, missingOf } from "./estimate";
import { joinedData } from "./joins/joined-data";
import { afterRuntimeFilter } from "./joins/runtime-filter";
import { liveColumns } from "./live-columns";
import { aggregatedData, oneRowData } from "./operators/aggregate";
import { deduplicated } from "./operators/deduplicate";
import { generatedData } from "./operators/generate";
import { localData, rangeData } from "./operators/literal-data";
import { projected } from "./operators/project";
import { filterData } from "./operators/ranking";
import { scannedData } from "./operators/scan";
import { limitedData, sampledData } from "./operators/subset";
import { unionOf } from "./operators/union";
import { type RowWidth, Widths } from "./sizes/widths";

/** What really leaves each operator of an optimized plan, whatever Spark believes. */
export class RealData {
  readonly widths: Widths;
  private readonly datasets = new Map<Plan, Dataset>();

  /** `operators` has each after its inputs. */
  constructor(
    operators: readonly Plan[],
    private readonly catalog: Catalog,
  ) {
    this.widths = new Widths(catalog);
    const liveAfter = liveColumns(operators);
    for (const [position, plan] of operators.entries()) {
      const data = this.compute(plan, liveAfter(position));
      this.datasets.set(plan, data);
      const input = plan.kind === "aggregate" ? this.of(plan.child).rows : data.rows;
      this.widths.define(plan, input.known && data.rows.known ? input.likely / (data.rows.likely || 1) : 1);
    }
  }

  of(plan: Plan): Dataset {
    return this.datasets.get(plan) as Dataset;
  }

  /** What reaches one side of a join. */
  arriving(join: Join, side: Side): Dataset {
    const data = this.of(join[side]);
    return join.runtimeFilter?.side === side
      ? afterRuntimeFilter(data, this.of(join[otherSide(side)]), join, side)
      : data;
  }

  rowWidth(plan: Plan): RowWidth {
    return this.widths.row(outputOf(plan), this.of(plan).thinning);
  }

  private compute(plan: Plan, isLive: IsLive): Dataset {
    if (keepsData(plan)) return this.of(plan.child);
    const live = (data: Dataset): Dataset => withLiveColumns(data, isLive);
    switch (plan.kind) {
      case "scan":
        return plan.streaming ? unknownData([]) : scannedData(plan, this.catalog.stats(plan.table), isLive);
      case "local":
        return localData(plan, isLive);
      case "range":
        return rangeData(plan);
      case "one-row":
        return oneRowData();
      case "project":
        return projected(this.of(plan.child), plan.columns, plan.origin, isLive);
      case "filter":
        return live(filterData(this.of(plan.child), plan));
      case "aggregate":
        return aggregatedData(this.of(plan.child), plan, isLive);
      case "distinct":
        return live(deduplicated(this.of(plan.child), plan.keys, plan.origin));
      case "window": {
        const input = this.of(plan.child);
        return input.rows.known
          ? { ...input, gaps: gathered(input.gaps, untoldStep(plan, "a window's values")) }
          : input;
      }
      case "generate":
        return live(generatedData(this.of(plan.child), plan));
      case "limit":
        return limitedData(this.of(plan.child), plan);
      case "sample":
        return sampledData(this.of(plan.child), plan);
      case "union":
        return unionOf(
          plan.children.map((child) => ({ data: this.of(child), columns: outputOf(child) })),
          plan.columns,
          isLive,
        );
      case "join":
        return joinedData({ left: this.of(plan.left), right: this.of(plan.right) }, plan, isLive);
      case "opaque": {
        const before = plan.children.map((child) => missingOf(this.of(child).rows));
        return unknownData(gathered(...before, [opaqueGap(plan)]));
      }
      case "set-operation":
        return this.of(plan.left);
    }
  }
}
