import { sureStraggler } from "../../detectors";
import { NO_SKEW_SPLIT, salesConfig, salesJob } from "../example-tables";
import type { Rule } from "../rule";
import { isNullKey, stragglerReport } from "./straggler-report";

export const nullKeySkew: Rule = {
  id: "null-key-skew",
  severity: "warning",
  summary: "NULL keys all go to one task, and AQE does not split it.",
  explanation: `The same as [skewed-join](skewed-join.md), where the hot key is NULL.

NULL keys reach the shuffle only on the kept side of an outer or anti join, or under \`<=>\`. For an inner join Spark
filters them out first, so that they cannot skew it and filtering them yourself changes nothing.`,
  example: {
    language: "python",
    source: salesJob(`result = events.join(customers, "customer_id", "left")`),
    config: salesConfig({ key: "nulls: 45%, hot: []", customers: ["200M", "16GB"], conf: NO_SKEW_SPLIT }),
    mended: { fix: "split-null-keys" },
  },
  fixes: ["broadcast", "set-conf", "split-null-keys", "salt-hot-keys", "salt"],
  // A hot key is fixed where it is first shuffled.
  pickInChain: ([first]) => first,
  checkJoin(prediction) {
    const slow = sureStraggler(prediction);
    return slow && isNullKey(slow) ? stragglerReport(prediction, slow) : undefined;
  },
};
