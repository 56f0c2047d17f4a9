import { assumed } from "../../base";
import type { SourceSize } from "../../catalog";
import type { LocalData, Opaque, Range, Scan } from "../../logical";
import { opaqueGap } from "../../logical";
import { rangeRows } from "../max-rows";
import type { Planning } from "../planning";
import type { PlannerBytes } from "../results";
import { exactBytes, unknownBytes } from "./bytes";

/** A source's size in bytes. One that counts rows has its bytes from `plannerBytes`. */
export function sourceBytes(
  size: Exclude<SourceSize, { kind: "rows" }>,
  { table, origin, assumption }: Scan,
): PlannerBytes {
  if (size.kind === "default") return { ...exactBytes(size.bytes), sizeless: { cause: size.cause, table, origin } };
  const bytes =
    size.kind === "bytes"
      ? exactBytes(size.bytes)
      : { ...unknownBytes([{ kind: "statistic", table, field: size.field, origin }]), low: size.atLeast || 1n };
  return assumption ? { ...bytes, assumptions: [assumed("guess", assumption)] } : bytes;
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

export const rddBytes = ({ origin }: LocalData, { settings }: Planning): PlannerBytes => ({
  ...exactBytes(settings.get("spark.sql.defaultSizeInBytes")),
  sizeless: { cause: "python-data", origin },
});

export const opaqueBytes = (plan: Opaque): PlannerBytes => unknownBytes([opaqueGap(plan)]);
