import type { LocalData, Opaque, Range, Scan } from "../../logical";
import type { Planning } from "../planning";
import type { PlannerBytes } from "../results";
import { exactBytes, unknownBytes } from "./bytes";

/** Spark's own "unknown", which is a number like any other. */
function sizeless(source: NonNullable<PlannerBytes["sizeless"]>, planning: Planning): PlannerBytes {
  const bytes = BigInt(planning.settings.get("spark.sql.defaultSizeInBytes"));
  return { ...exactBytes(source.cause === "not-analyzed" ? decompressed(bytes, planning) : bytes), sizeless: source };
}

const MAX_LONG = 2n ** 63n - 1n;

function decompressed(bytes: bigint, { settings }: Planning): bigint {
  const factor = settings.get("spark.sql.sources.fileCompressionFactor");
  const result = factor === 1 ? bytes : BigInt(Math.floor(Math.min(Number(bytes) * factor, Number(MAX_LONG))));
  return result < MAX_LONG ? result : MAX_LONG;
}

/** The size of all its files, as Spark counts them. */
export function fileBytes({ table, origin }: Scan, planning: Planning): PlannerBytes {
  const stats = planning.catalog.stats(table);
  if (stats?.bytes === undefined)
    return unknownBytes([{ kind: "statistic", table, field: stats ? "bytes" : "table", origin }]);
  return exactBytes(decompressed(stats.bytes, planning));
}

/** Such tables list their own files, so Spark's catalog need not hold their size. */
const SELF_DESCRIBING = new Set(["delta", "iceberg", "hudi"]);

export const listsOwnFiles = (scan: Scan): boolean => SELF_DESCRIBING.has(scan.format?.toLowerCase() ?? "");

export function scanBytes(scan: Scan, planning: Planning): PlannerBytes {
  const { table, origin } = scan;
  if (scan.access === "jdbc" || scan.format?.toLowerCase() === "jdbc")
    return sizeless({ cause: "jdbc", table, origin }, planning);
  const stats = planning.catalog.stats(table);
  const inCatalog = scan.access === "catalog" && !listsOwnFiles(scan);
  const partitioned = inCatalog && (stats?.partitionedBy?.length ?? 0) > 0;
  if (partitioned && stats?.analyzed === false) return sizeless({ cause: "not-analyzed", table, origin }, planning);
  const stored = partitioned || (inCatalog && stats?.analyzed) ? stats?.bytes : undefined;
  const bytes = stored === undefined ? fileBytes(scan, planning) : exactBytes(stored);
  return scan.assumption ? { ...bytes, assumptions: [scan.assumption] } : bytes;
}

export function rangeRows({ bounds }: Range): bigint | undefined {
  if (!bounds || bounds.step === 0n) return undefined;
  const [span, step] =
    bounds.step > 0n ? [bounds.end - bounds.start, bounds.step] : [bounds.start - bounds.end, -bounds.step];
  return span <= 0n ? 0n : (span + step - 1n) / step;
}

export function rangeBytes(range: Range): PlannerBytes {
  const rows = rangeRows(range);
  return rows === undefined
    ? unknownBytes([{ kind: "code", what: "the size of the range", origin: range.origin }])
    : exactBytes(8n * rows);
}

/** Whether the rows are part of the plan, so that Spark can count them. Otherwise they are an RDD. */
export const isLocalRelation = ({ source }: LocalData, { settings }: Planning): boolean =>
  source === "values" || (source === "pandas" && settings.get("spark.sql.execution.arrow.pyspark.enabled"));

export const rddBytes = ({ origin }: LocalData, planning: Planning): PlannerBytes =>
  sizeless({ cause: "python-data", origin }, planning);

export function opaqueBytes({ children, label, origin }: Opaque): PlannerBytes {
  return unknownBytes([
    children.length === 0 ? { kind: "binding", variable: label, origin } : { kind: "code", what: label, origin },
  ]);
}
