import { concatMap } from "../base";
import type { Catalog, ObservedRows } from "../catalog";
import {
  type Aggregate,
  type Attribute,
  aggregationOf,
  childrenOf,
  type Expr,
  expressionsOf,
  isGroupingId,
  type Join,
  keepsData,
  type OperatorKind,
  otherSide,
  outputOf,
  type Plan,
  passed,
  referencesOf,
  type Side,
  splitAt,
} from "../logical";
import { LEAST_BYTES } from "./column-widths";
import { type Dataset, type IsLive, opaqueGap, unknownData, withLiveColumns } from "./dataset";
import { gathered, missingOf, total } from "./estimate";
import { afterRuntimeFilter, joinedData } from "./joins/joined-data";
import { withMostGroups } from "./joins/most-groups";
import { type KeyCell, rowsOfHottestKey } from "./keys";
import { RowObserver } from "./observed-rows";
import {
  aggregatedData,
  collectedLength,
  deduplicated,
  droppingKey,
  endsAskedBy,
  oneRowData,
  type Slice,
  slicesOf,
  together,
} from "./operators/aggregate";
import { tableData, withBoundOfSources } from "./operators/derived-scan";
import { filterData, filtered, limitedData, sampledData } from "./operators/filter";
import { generatedData } from "./operators/generate";
import { projected } from "./operators/project";
import { localData, rangeData } from "./operators/sources";
import { unionOf } from "./operators/union";
import { windowedData } from "./operators/window";
import { type RowWidth, Widths } from "./row-widths";

/** The expressions whose values decide an operator's rows, or its live columns. */
function deciding(plan: Plan, isLive: IsLive): readonly Expr[] {
  switch (plan.kind) {
    case "eval-python":
      return plan.added.filter(({ attribute }) => isLive(attribute.id)).map(({ expr }) => expr);
    case "expand":
      return concatMap(plan.projections, (copy) => copy.filter((_, at) => isLive(plan.columns[at]?.id ?? 0)));
    case "project":
      return plan.columns.filter(({ attribute }) => isLive(attribute.id)).map(({ expr }) => expr);
    case "aggregate": {
      const { distinctInputs, gathered } = aggregationOf(plan);
      return [...plan.groupBy, ...distinctInputs, ...gathered, ...endsAskedBy(plan)];
    }
    case "filter":
      return plan.child.kind === "window" ? [plan.condition, ...plan.child.partitionBy] : [plan.condition];
    case "union":
      return concatMap(plan.children, (child) => outputOf(child).filter((_, at) => isLive(plan.columns[at]?.id ?? 0)));
    case "window":
      return plan.partitionBy;
    case "sort":
      return plan.global ? plan.by : [];
    case "write":
      return [];
    case "scan":
    case "local":
    case "range":
    case "one-row":
    case "opaque":
    case "distinct":
    case "generate":
    case "limit":
    case "repartition":
    case "sample":
    case "alias":
    case "hint":
    case "cache":
    case "set-operation":
    case "join":
      return expressionsOf(plan);
  }
}

/**
 * Which columns are still needed after each operator, so that the values of the others are never worked out.
 * `operators` has each after its inputs.
 */
function liveColumns(operators: readonly Plan[]): (position: number) => IsLive {
  const lastRead = new Map<number, number>();
  const liveAfter =
    (position: number): IsLive =>
    (id) =>
      (lastRead.get(id) ?? -1) > position;
  for (let position = operators.length - 1; position >= 0; position--) {
    for (const { id } of referencesOf(...deciding(operators[position] as Plan, liveAfter(position))))
      if (!lastRead.has(id)) lastRead.set(id, position);
  }
  return liveAfter;
}

/** Copying the rows and pre-aggregating them leaves the groups as they were, so those are counted from before. */
function groupedInput({ child }: Aggregate): Plan {
  return child.kind === "aggregate" && child.preAggregates && child.child.kind === "expand" ? child.child.child : child;
}

/** Slices are followed through these operators, which are all that come between an `Expand` and its aggregate. */
const SLICED = new Set<OperatorKind>(["filter", "project", "eval-python", "join"]);

const NO_COLUMNS: ReadonlySet<number> = new Set();

/** What really leaves each operator of an optimized plan, whatever Spark believes. */
export class RealData {
  /** It knows the columns of the operators that have been asked for. */
  readonly widths: Widths;
  /** Set where a run has measured some of the rows. */
  readonly observer: RowObserver | undefined;
  private readonly datasets = new Map<Plan, Dataset>();
  /** For an `Expand`, and for the operators between it and its aggregate. */
  private readonly slices = new Map<Plan, readonly Slice[]>();
  private readonly liveAfter: (position: number) => IsLive;
  private computed = 0;

  /** `operators` has each after its inputs. They are worked out in that order, as far as the last that is asked for. */
  constructor(
    private readonly operators: readonly Plan[],
    private readonly catalog: Catalog,
    observed?: readonly ObservedRows[],
  ) {
    this.widths = new Widths(catalog);
    this.observer = observed && new RowObserver(observed, operators, this.widths, (plan) => this.of(plan));
    this.liveAfter = liveColumns(operators);
  }

  of(plan: Plan): Dataset {
    while (!this.datasets.has(plan) && this.computed < this.operators.length) this.add(this.computed++);
    return this.datasets.get(plan) as Dataset;
  }

  /** What reaches one side of a join. A run counts the rows that are left after a runtime filter. */
  arriving(join: Join, side: Side): Dataset {
    const data = this.of(join[side]);
    return join.runtimeFilter?.side === side && !this.observer?.at(join[side])
      ? afterRuntimeFilter(data, this.of(join[otherSide(side)]), join, side)
      : data;
  }

  rowWidth(plan: Plan): RowWidth {
    return this.widths.row(outputOf(plan), this.of(plan).thinning);
  }

  /**
   * The compressed bytes of a row that a hot value of `keys` saves by repeating. Where the value is hot because a join has
   * repeated one row, that row's other columns repeat with it.
   */
  savedByHotKey(plan: Plan, keys: readonly Expr[], cells: readonly KeyCell[] = []): number {
    const { thinning } = this.of(plan);
    const read = referencesOf(...keys);
    const saved = (column: Attribute): number =>
      Math.max(0, this.widths.of(column).compressed * (thinning.get(column.id)?.varied ?? 1) - LEAST_BYTES);
    const [repeated] = concatMap(read, ({ id }) => thinning.get(id)?.repeated ?? []);
    if (!repeated) return total(read, saved);
    const beside = outputOf(plan).filter(
      ({ id }) => thinning.get(id)?.repeated?.side === repeated.side && !read.some((key) => key.id === id),
    );
    const hottest = rowsOfHottestKey(cells);
    const fromOneRow = Math.min(1, (repeated.share * total(cells, ({ rows }) => rows)) / hottest || 0);
    return total(read, saved) + fromOneRow * total(beside, saved);
  }

  private add(position: number): void {
    const plan = this.operators[position] as Plan;
    const isLive = this.liveAfter(position);
    this.slice(plan, isLive);
    const data = this.compute(plan, isLive);
    this.defineWidths(plan, data);
    this.datasets.set(plan, this.observer?.correct(plan, data) ?? data);
  }

  private defineWidths(plan: Plan, data: Dataset): void {
    if (plan.kind !== "aggregate") {
      this.widths.define(plan);
      return;
    }
    const input = groupedInput(plan);
    const lengthOf = collectedLength(this.of(input), data, plan);
    // A list that the lower aggregate collects is as long as a group of the upper one.
    if (input !== plan.child) this.widths.define(plan.child, lengthOf);
    this.widths.define(plan, lengthOf);
  }

  /** A slice is the rows of one grouping set. They stay apart only in an aggregate that groups by the grouping id. */
  private slicesFor(plan: Aggregate): readonly Slice[] {
    const input = groupedInput(plan);
    const slices = plan.groupBy.some(isGroupingId) ? this.slices.get(input) : undefined;
    return slices ?? [{ data: this.of(input), unset: NO_COLUMNS }];
  }

  private slice(plan: Plan, isLive: IsLive): void {
    if (plan.kind === "expand") this.slices.set(plan, slicesOf(this.of(plan.child), plan, isLive));
    else if (this.slices.size > 0 && SLICED.has(plan.kind)) {
      const [input] = childrenOf(plan);
      const slices = input && this.slices.get(input)?.map((slice) => this.sliceAfter(slice, plan, isLive));
      if (slices) this.slices.set(plan, slices);
    }
  }

  private sliceAfter(slice: Slice, plan: Plan, isLive: IsLive): Slice {
    const data = this.compute(plan, isLive, slice.data);
    const key = plan.kind === "filter" && !slice.dropped ? droppingKey(slice, plan) : undefined;
    if (plan.kind !== "filter" || key === undefined) return { ...slice, data };
    const written = splitAt("and", plan.condition).filter((test) => test.kind !== "call" || !test.inferred);
    return { ...slice, data, dropped: { key, data: filtered(slice.data, written, plan.origin) } };
  }

  /** `slice` stands in for the operator's first input. */
  private compute(plan: Plan, isLive: IsLive, slice?: Dataset): Dataset {
    if (keepsData(plan)) return this.of(plan.child);
    const live = (data: Dataset): Dataset => withLiveColumns(data, isLive);
    const atMost = (groups: Dataset, input: Plan, keys: readonly Expr[]): Dataset =>
      withMostGroups(groups, input, keys, (beneath) => this.of(beneath));
    switch (plan.kind) {
      case "scan":
        return plan.streaming ? unknownData([]) : tableData(plan, this.catalog, isLive);
      case "local":
        return localData(plan, isLive);
      case "range":
        return rangeData(plan);
      case "one-row":
        return oneRowData();
      case "project":
        return projected(slice ?? this.of(plan.child), plan.columns, plan.origin, isLive);
      case "eval-python":
        return projected(
          slice ?? this.of(plan.child),
          [...outputOf(plan.child).map(passed), ...plan.added],
          plan.origin,
          isLive,
        );
      case "filter":
        return withBoundOfSources(live(filterData(slice ?? this.of(plan.child), plan)), this.catalog);
      case "aggregate": {
        const groups = aggregatedData(this.slicesFor(plan), plan, isLive);
        const hasSubtotals = plan.groupingSets || plan.groupBy.some(isGroupingId);
        return hasSubtotals ? groups : atMost(groups, groupedInput(plan), plan.groupBy);
      }
      case "expand":
        return together(
          (this.slices.get(plan) ?? []).map(({ data }) => data),
          plan,
          isLive,
        );
      case "distinct":
        return atMost(live(deduplicated(this.of(plan.child), plan.keys, plan.origin)), plan.child, plan.keys);
      case "window":
        return windowedData(this.of(plan.child), plan, isLive);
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
        return joinedData({ left: slice ?? this.of(plan.left), right: this.of(plan.right) }, plan, isLive);
      case "opaque": {
        const before = plan.children.map((child) => missingOf(this.of(child).rows));
        return unknownData(gathered(...before, [opaqueGap(plan)]));
      }
      case "set-operation":
        return this.of(plan.left);
    }
  }
}
