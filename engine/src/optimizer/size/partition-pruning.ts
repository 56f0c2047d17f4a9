import { assumed, code, type Phrase, phrase } from "../../base";
import { columnStats } from "../../catalog";
import { type Attribute, type Expr, type Filter, isCall, isDeterministic, type Scan, splitAt } from "../../logical";
import { columnsRead, hasSubquery, impliedWithin, isPythonUdf, partsOf, readsColumns } from "../expressions";
import type { Planning } from "../planning";
import type { PlannerBytes } from "../results";
import { exactRatio, type Ratio, scaled } from "./bytes";
import { shareByHistogram, shareByValues } from "./counted-partitions";
import { asDerived } from "./derived-bytes";
import { sourceBytes } from "./leaf-bytes";
import { MAX_LISTED_PARTITIONS, testedValues, valuesNamed } from "./partition-values";

/** Stands for a condition that ties two partition columns together. */
const UNREAD: Expr = { kind: "opaque", cause: "unknown", label: "", args: [], type: { kind: "boolean" } };

function shareOfColumn(scan: Scan, column: Attribute, conditions: readonly Expr[], planning: Planning): Ratio {
  const { table, origin } = scan;
  const entry = planning.catalog.stats(table);
  const stats = columnStats(entry, column.name);
  const counted = entry && stats && shareByValues(entry, stats, conditions);
  if (counted) return counted;
  const tested = stats && testedValues(stats, conditions);
  const partitions = stats?.distinct ?? tested?.values;
  // A condition that no value meets more likely names partitions that are newer than the statistics.
  if (tested?.plausible && (tested.values === partitions || tested.matching === 0))
    return exactRatio(tested.matching, tested.values);

  const assuming = (ratio: Ratio, assumption: Phrase): Ratio => ({
    ...ratio,
    assumptions: [assumed("size", assumption)],
  });
  const named = Math.min(...conditions.map((condition) => valuesNamed(condition) ?? Infinity));
  if (partitions && named < Infinity)
    return assuming(
      exactRatio(Math.min(named, partitions), partitions),
      phrase`the partitions of ${code(table)} that the filter names exist`,
    );
  if (tested?.matching)
    return assuming(
      exactRatio(tested.matching, tested.values),
      phrase`the partitions of ${code(table)} are spread evenly over ${code(column.name)}`,
    );
  const missing = partitions
    ? ({ kind: "code", what: `how many partitions of ${table} the filter keeps`, origin } as const)
    : ({ kind: "statistic", table, column: column.name, field: "distinct", origin } as const);
  return {
    low: [1, partitions || MAX_LISTED_PARTITIONS],
    likely: undefined,
    high: [1, 1],
    missing: [missing],
    assumptions: [],
  };
}

/**
 * `PruneFileSourcePartitions`: the files of the partitions that a filter keeps. Gives nothing
 * where the filter leaves the size alone, as it does for a folder that is read by path.
 */
export function prunedBytes(filter: Filter, scan: Scan, planning: Planning): PlannerBytes | undefined {
  const prunable = planning.catalog.source(scan, planning.settings).prunable();
  if (!prunable) return undefined;
  const { columns } = prunable;
  const ids = new Set(columns.map(({ id }) => id));
  const conditions = splitAt("and", filter.condition)
    .filter((part) => isDeterministic(part) && !hasSubquery(part) && partsOf([part], isPythonUdf).length === 0)
    .flatMap((part) => splitAt("and", impliedWithin(part, ids)))
    .filter(readsColumns);
  if (conditions.length === 0) return undefined;
  const conditionsOn = (some: readonly Attribute[]): Expr[] => {
    const own = new Set(some.map(({ id }) => id));
    return conditions
      .filter((part) => !isCall(part, "isnotnull") && columnsRead(part).some(({ id }) => own.has(id)))
      .map((part) => impliedWithin(part, own) ?? UNREAD);
  };
  const table = planning.catalog.stats(scan.table);
  const uncounted = new Set(columns);
  const ratios: Ratio[] = [];
  for (const histogram of table?.histograms ?? []) {
    const own = columns.filter(({ name }) => histogram.columns.some((it) => it.toLowerCase() === name.toLowerCase()));
    const tests = conditionsOn(own);
    const ratio = table && tests.length > 0 ? shareByHistogram(table, histogram, tests) : undefined;
    if (!ratio) continue;
    ratios.push(ratio);
    for (const column of own) uncounted.delete(column);
  }
  for (const column of uncounted) {
    const tests = conditionsOn([column]);
    if (tests.length > 0) ratios.push(shareOfColumn(scan, column, tests, planning));
  }
  return asDerived(
    ratios.reduce(scaled, sourceBytes(prunable.size, { ...scan, assumption: undefined })),
    scan,
    planning.catalog,
  );
}
