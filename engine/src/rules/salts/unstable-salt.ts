import { phrase } from "../../base";
import { broadcastSide, finalChoice, saltOf } from "../../detectors";
import { simulateFix } from "../../fixes";
import { saltFault } from "../../salting";
import { NO_SKEW_SPLIT, salesConfig, salesJob } from "../example-tables";
import type { Rule } from "../rule";
import { nameOf } from "../wording";
import { saltSteps, unlessShared } from "./salt-report";

export const unstableSalt: Rule = {
  id: "unstable-salt",
  severity: "info",
  summary: "A random salt can change the result when a task is retried.",
  explanation: `\`rand()\` follows the order of the rows in a partition, seeded or not, and that order can differ when a task
runs again. If shuffle files are lost in the middle of the join, a row may then go to another partition the second time,
and be lost or repeated with no error. \`monotonically_increasing_id()\` and a random UDF do the same.

A hash of the row is the same on every run. The fix hashes the row's id where one is known, and else all its columns.`,
  example: {
    language: "python",
    source: salesJob(`salted = events.withColumn("salt", (F.rand() * 32).cast("int"))
copies = customers.withColumn("salt", F.explode(F.sequence(F.lit(0), F.lit(31))))
result = salted.join(copies, ["customer_id", "salt"]).drop("salt")`),
    config: salesConfig({ key: "hot: [{ value: 17, share: 2% }]", customers: ["20M", "3GB"], conf: NO_SKEW_SPLIT }),
    mended: { fix: "repair-salt" },
  },
  fixes: ["repair-salt"],
  checkJoin(prediction, catalog) {
    const salt = saltOf(prediction);
    if (salt?.[salt.spread].varies !== "random") return undefined;
    if (broadcastSide(finalChoice(prediction)) || saltFault(salt, prediction.type)) return undefined;
    return {
      message: phrase`The salt of ${nameOf(prediction, salt.spread)} is random, so a retried task can lose or repeat rows. A hash of the row is the same on every run.`,
      related: saltSteps(salt),
      fixes: (context) => [
        unlessShared(simulateFix("repair-salt", prediction, catalog, { saltFactor: salt.factor }), context),
      ],
    };
  },
};
