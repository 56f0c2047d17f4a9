import { type Cache, operatorsOf, outputOf } from "../logical";
import { nominalWidth, type PlannerBytes, type Planning, plannerBytes } from "../optimizer";
import { hasVariableLength } from "./column-widths";
import { exact, isLowerBound, product, sum } from "./estimate";
import { RealData } from "./real-data";

/** A cached column keeps a length before each value whose length varies. */
const LENGTH_BYTES = 4;

/** The size that Spark measures as it fills a cache. Where the rows are not known, that of the plan beneath stands in. */
export function filledCacheBytes({ child }: Cache, planning: Planning): PlannerBytes {
  const data = new RealData(operatorsOf(child), planning.catalog, planning.observed?.rows);
  const { rows } = data.of(child);
  const row = outputOf(child)
    .map((column) =>
      hasVariableLength(column.type)
        ? sum(data.widths.of(column).extra, exact(LENGTH_BYTES))
        : exact(nominalWidth(column.type)),
    )
    .reduce(sum, exact(0));
  const bytes = product(rows, row);
  if (!bytes.known || isLowerBound(bytes)) return plannerBytes(child, planning);
  const [low, likely, high] = [bytes.low, bytes.likely, bytes.high].map((amount) => BigInt(Math.round(amount)));
  return { low: low as bigint, likely, high, missing: [], assumptions: bytes.assumptions };
}
