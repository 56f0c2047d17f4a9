import { formatBytes, GB, phrase } from "../../base";
import { finalChoice, hasTrouble, largerSide, least, likely, saltOf } from "../../detectors";
import { simulateFix } from "../../fixes";
import { otherSide, SIDES } from "../../logical";
import { canBuild } from "../../physical";
import { salesConfig, salesJob } from "../example-tables";
import type { Rule } from "../rule";
import { nameOf } from "../wording";

const LARGE_SORT = 32 * GB;
const SIZE_RATIO = 10;
/** The data can grow this many times before the build fails. */
const MEMORY_MARGIN = 8;

export const preferShuffleHash: Rule = {
  id: "prefer-shuffle-hash",
  severity: "info",
  summary: "The sort of a large side could be skipped safely.",
  explanation: `A sort-merge join sorts both sides. A shuffled hash join only builds a table from the smaller one, but it
fails where that table outgrows a task's memory, and so Spark does not choose it by default.

Fires on an unhinted sort-merge join with no hot key and no other trouble, where a side of 32 GB or more meets one at most a tenth
of its size, and the largest build partition takes at most an eighth of a task's declared memory.`,
  example: {
    language: "python",
    source: salesJob(`result = events.join(customers, "customer_id")`),
    config: salesConfig({
      customers: ["20M", "3GB"],
      conf: { "spark.executor.memory": "16g", "spark.executor.cores": "4", "spark.sql.shuffle.partitions": "1000" },
    }),
    mended: { fix: "shuffle-hash" },
  },
  fixes: ["shuffle-hash"],
  checkJoin(prediction, catalog) {
    const { memory, planned, written, type } = prediction;
    if (!memory || !written || written.written?.form === "merge" || planned.cause === "hint") return undefined;
    if (
      finalChoice(prediction)?.strategy !== "SortMergeJoin" ||
      SIDES.some((side) => prediction[side].moves !== "shuffle")
    )
      return undefined;
    if (SIDES.some((side) => prediction[side].hotKeys.length > 0)) return undefined;
    const large = largerSide(prediction);
    const small = otherSide(large);
    const [sorted = 0, other = Infinity] = [large, small].map((side) => likely(prediction[side].rowBytes));
    const build = likely(memory.build[small].bytes) ?? Infinity;
    const isSafe =
      memory.build[small].fits &&
      build * MEMORY_MARGIN <= memory.available &&
      canBuild("ShuffledHashJoin", type, small);
    const isLarge = (least(prediction[large].rowBytes) ?? 0) >= LARGE_SORT;
    if (!isLarge || other * SIZE_RATIO > sorted || !isSafe || hasTrouble(prediction) || saltOf(prediction))
      return undefined;
    return {
      message: phrase`${formatBytes(sorted)} of ${nameOf(prediction, large)} is sorted to meet partitions of ${nameOf(prediction, small)} that would each hash into about ${formatBytes(build)}, of the ${formatBytes(memory.available)} that a task gets.`,
      weight: sorted,
      fixes: () => [simulateFix("shuffle-hash", prediction, catalog)],
    };
  },
};
