import { formatBytes, formatCount, phrase } from "../../base";
import { largerSide, likely, spills } from "../../detectors";
import { salesConfig, salesJob } from "../example-tables";
import type { Rule } from "../rule";

export const oversizedPartitions: Rule = {
  id: "oversized-partitions",
  severity: "warning",
  summary: "A join's ordinary partitions are too large to sort in memory.",
  explanation: `Fires when the median task of a sort-merge join has more rows to sort than its share of the executor's
memory, so that most tasks spill to disk. The executor's memory must be declared.

AQE merges small partitions and splits skewed ones, but never divides partitions that are evenly too large. The cure is
more of them: \`spark.sql.shuffle.partitions\`, or \`initialPartitionNum\` where that is set.`,
  example: {
    language: "python",
    source: salesJob(`result = events.join(customers, "customer_id")`),
    config: salesConfig({
      customers: ["200M", "16GB"],
      conf: { "spark.executor.memory": "8g", "spark.executor.cores": "4", "spark.sql.shuffle.partitions": "20" },
    }),
    mended: { fix: "set-conf" },
  },
  fixes: ["set-conf"],
  // The partitions must be small enough for the join with the widest rows.
  pickInChain: (chain) => chain.toSorted((a, b) => b.weight - a.weight)[0],
  checkJoin(prediction) {
    const { memory, tasksAfter } = prediction;
    const bytes = likely(tasksAfter?.median.bytes);
    if (!memory || !tasksAfter || !bytes || !spills(prediction)) return undefined;
    const values = likely(prediction[largerSide(prediction)].distinctKeys) ?? Infinity;
    const cause =
      values < (prediction.tasksBefore?.count ?? 0) ? ` The key has only ${formatCount(values)} values.` : "";
    return {
      message: phrase`About ${formatBytes(bytes)} of rows go to each of ${tasksAfter.count} tasks. With the sort's own pointers that is over the ${formatBytes(memory.available)} that a task gets, so they spill to disk.${cause}`,
      weight: bytes,
    };
  },
};
