import { formatBytes, phrase } from "../../base";
import { likely, unfitBuild } from "../../detectors";
import { salesConfig, salesJob } from "../example-tables";
import type { Rule } from "../rule";
import { hintOn, nameOf } from "../wording";

export const shuffleHashMemory: Rule = {
  id: "shuffle-hash-memory",
  severity: "warning",
  summary: "A shuffled hash join's build partition will not fit in a task's memory.",
  explanation: `A shuffled hash join builds a hash table from each partition of one side. Unlike a sort, that table cannot
spill: the task fails with \`Can't acquire … bytes memory to build hash relation\`.

Fires when the largest build partition, after any split by AQE, needs more than a task gets. The executor's memory must
be declared. The join may come from a \`SHUFFLE_HASH\` hint or from \`spark.sql.join.preferSortMergeJoin=false\`.
With AQE on, Spark tests that setting again on the real sizes, and goes back to a sort-merge join where they are too
large. Only a hint then forces the hash table.`,
  example: {
    language: "python",
    source: salesJob(`result = events.join(customers.hint("shuffle_hash"), "customer_id")`),
    config: salesConfig({
      customers: ["600M", "80GB"],
      conf: { "spark.executor.memory": "4g", "spark.executor.cores": "4" },
    }),
    mended: { fix: "set-conf" },
  },
  fixes: ["broadcast", "remove-hint", "merge-hint", "set-conf"],
  checkJoin(prediction) {
    const side = unfitBuild(prediction);
    const { memory } = prediction;
    if (!side || !memory) return undefined;
    const bytes = likely(memory.build[side].bytes) ?? 0;
    return {
      message: phrase`About ${formatBytes(bytes)} of ${nameOf(prediction, side)} goes into one task's hash table, which cannot spill, and a task gets ${formatBytes(memory.available)}.`,
      related: hintOn(prediction, side),
      weight: bytes,
    };
  },
};
