import type { Settings } from "../../spark";

const ASSUMED_CORES = 8;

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
