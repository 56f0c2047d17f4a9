import { code, MB, phrase } from "../../base";
import type { TableStats } from "../../catalog";
import type { Scan } from "../../logical";
import type { Settings } from "../../spark";
import type { Layout } from "./layout";

const ASSUMED_CORES = 8;
/** Columnar files are split only between row groups, which writers make this large. */
const ROW_GROUP_BYTES = 128 * MB;
const SPLITS_ANYWHERE = new Set(["csv", "json", "text"]);

export function parallelismOf(settings: Settings): number {
  const [executors, cores] = [settings.get("spark.executor.instances"), settings.get("spark.executor.cores")];
  return settings.get("spark.default.parallelism") ?? (executors ? executors * (cores ?? 1) : ASSUMED_CORES);
}

/** The number of partitions of a shuffle that is given none. */
export function shufflePartitions(settings: Settings): number {
  const coalesces =
    settings.get("spark.sql.adaptive.enabled") && settings.get("spark.sql.adaptive.coalescePartitions.enabled");
  const initial = coalesces ? settings.get("spark.sql.adaptive.coalescePartitions.initialPartitionNum") : undefined;
  return initial ?? settings.get("spark.sql.shuffle.partitions");
}

/** The tasks of a scan that get rows, as Spark's `FilePartition` packs them. */
export function scanTasks(scan: Scan, table: TableStats | undefined, settings: Settings): Layout {
  if (scan.access === "jdbc" || table?.bytes === undefined) return { tasks: undefined };
  const bytes = Number(table.bytes);
  const { files } = table;
  const openCost = Number(settings.get("spark.sql.files.openCostInBytes"));
  const perCore = (bytes + (files ?? 1) * openCost) / parallelismOf(settings);
  const split = Math.max(
    1,
    Math.min(Number(settings.get("spark.sql.files.maxPartitionBytes")), Math.max(openCost, perCore)),
  );
  if (!files) {
    const assumptions = bytes < 2 * ROW_GROUP_BYTES ? [phrase`${code(scan.table)} is in several files`] : [];
    return { tasks: Math.max(1, Math.ceil(bytes / split)), assumptions };
  }
  const size = bytes / files;
  if (size <= split) return { tasks: Math.ceil(files / (1 + Math.floor((split - size) / (size + openCost || 1)))) };
  const piece = SPLITS_ANYWHERE.has(scan.format ?? "") ? split : Math.max(split, ROW_GROUP_BYTES);
  return { tasks: files * Math.ceil(size / piece) };
}
