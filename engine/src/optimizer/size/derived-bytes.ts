import { type Catalog, derivationOf } from "../../catalog";
import type { Scan } from "../../logical";
import type { PlannerBytes } from "../results";
import { type Fraction, scaled, unknownBytes } from "./bytes";

const PRECISION = 1000;

const fractionOf = (factor: number): Fraction => [Math.round(factor * PRECISION), PRECISION];

/** A scan's size, allowing for a table that is not measured: its bytes are an estimate, or wait on its writer's sources. */
export function asDerived(bytes: PlannerBytes, scan: Scan, catalog: Catalog): PlannerBytes {
  const size = derivationOf(catalog.stats(scan.table))?.size;
  if (!size || bytes.sizeless) return bytes;
  if ("missing" in size) return unknownBytes(size.missing);
  const [low, likely, high] = [fractionOf(size.low), fractionOf(size.likely), fractionOf(size.high)];
  // A choice that turns on the estimate is left open, and asks for this.
  const missing = [{ kind: "statistic", table: scan.table, field: "bytes", origin: scan.origin }] as const;
  const estimated = scaled(bytes, { low, likely, high, missing, assumptions: [size.assumption] });
  return size.isLowerBound ? { ...estimated, likely: undefined, high: undefined } : estimated;
}
