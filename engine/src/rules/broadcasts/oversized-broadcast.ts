import { code, formatBytes, formatCount, formatRows, type Phrase, phrase } from "../../base";
import { type BroadcastExcess, broadcastExcess, notInOf } from "../../detectors";
import { helpfulFix, isSimulated, type Refusal, type SimulatedFix } from "../../fixes";
import type { JoinPrediction } from "../../runtime";
import { salesConfig, salesJob } from "../example-tables";
import type { Rule } from "../rule";
import { hintOn, nameOf } from "../wording";

function limitText({ limit, allowed }: BroadcastExcess): Phrase {
  if (limit === "driver") return phrase`over half of the driver's ${formatBytes(2 * allowed)}`;
  if (limit === "result-size")
    return phrase`compressed, past the ${formatBytes(allowed)} of ${code("spark.driver.maxResultSize")}`;
  return phrase`past Spark's limit of ${limit === "rows" ? formatCount(allowed) : formatBytes(allowed)}`;
}

function cause(prediction: JoinPrediction, { side, inRun }: BroadcastExcess): Phrase {
  const { likely: estimate } = prediction[side].plannerBytes;
  if (prediction.planned.cause === "hint") return phrase`Spark follows the hint at any size.`;
  if (notInOf(prediction)) return phrase`${code("NOT IN")} always broadcasts its subquery.`;
  if (prediction.planned.cause !== "size") return phrase`Spark has no other way to run this join.`;
  if (estimate === undefined || inRun) return phrase`Spark broadcasts it unasked.`;
  return phrase`Spark broadcasts it unasked, since it estimates only ${formatBytes(estimate)}.`;
}

const FAILURES: Readonly<Record<NonNullable<BroadcastExcess["inRun"]>, Phrase>> = {
  "table-size": phrase`it was past Spark's limit`,
  memory: phrase`the driver ran out of memory`,
  timeout: phrase`it took longer than ${code("spark.sql.broadcastTimeout")}`,
  "result-size": phrase`it was past ${code("spark.driver.maxResultSize")}`,
};

function excessText(prediction: JoinPrediction, excess: BroadcastExcess): Phrase {
  const { side, amount, limit, inRun } = excess;
  const name = nameOf(prediction, side);
  if (inRun) {
    const { rows, isMeasured } = prediction[side];
    const size = isMeasured && rows.known ? phrase`, at a measured ${formatRows(rows.likely)}` : [];
    return phrase`The broadcast of ${name} failed in the run${size}: ${FAILURES[inRun]}`;
  }
  const size = limit === "rows" ? formatRows(amount) : formatBytes(amount);
  return phrase`About ${size} of ${name} ${limit === "rows" ? "are" : "is"} broadcast, ${limitText(excess)}`;
}

/** A failed run may leave a side's size unknown, and so what Spark would plan without a hint. */
const mayBroadcastAgain = (fix: SimulatedFix | Refusal): boolean => isSimulated(fix) && !fix.after?.planned.choice;

export const oversizedBroadcast: Rule = {
  id: "oversized-broadcast",
  severity: "warning",
  summary: "A broadcast is too large for the driver, or for Spark's own limits.",
  explanation: `Fires when a hinted or automatic broadcast takes over half of the declared driver memory, or when its
compressed rows pass \`spark.driver.maxResultSize\` (1 GB unless stated). It is an error where even the lowest estimate
is past Spark's limit of 8 GB, or its limit on rows.

The size comes from the rows and their widths, not from the files: 50 MB of well-compressed Parquet can be several GB in
memory. The driver holds the collected rows and the hash table together, and AQE never undoes a planned broadcast.

With [a run](../runs.md) open, it is an error at a broadcast that failed in that run, and silent on one that succeeded.`,
  example: {
    language: "python",
    source: salesJob(`result = events.join(F.broadcast(customers), "customer_id")`),
    config: salesConfig({ customers: ["20M", "3GB"], conf: { "spark.driver.memory": "4g" } }),
    mended: { fix: "remove-hint" },
  },
  fixes: ["not-exists", "broadcast", "remove-hint", "merge-hint", "set-conf"],
  checkJoin(prediction, catalog) {
    const excess = broadcastExcess(prediction);
    if (!excess) return undefined;
    const { side, amount, fails } = excess;
    return {
      severity: fails ? "error" : "warning",
      message: phrase`${excessText(prediction, excess)}. ${cause(prediction, excess)}`,
      related: hintOn(prediction, side),
      weight: amount,
      fixes: () =>
        this.fixes
          .filter((id) => (id === "not-exists") === Boolean(notInOf(prediction)))
          .map((id) => helpfulFix(id, prediction, catalog))
          .sort((a, b) => (excess.inRun ? Number(mayBroadcastAgain(a)) - Number(mayBroadcastAgain(b)) : 0)),
    };
  },
};
