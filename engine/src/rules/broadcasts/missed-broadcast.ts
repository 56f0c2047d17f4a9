import { code, formatBytes, lineOf, type Phrase, phrase } from "../../base";
import { broadcastSide, likely, surelyMissedBroadcast } from "../../detectors";
import { THRESHOLD } from "../../fixes";
import { otherSide, SIDES, type Side } from "../../logical";
import type { JoinPrediction } from "../../runtime";
import { salesConfig, salesJob } from "../example-tables";
import type { Rule } from "../rule";
import { hintOn, nameOf } from "../wording";

function cause(prediction: JoinPrediction, side: Side): Phrase {
  const { join, planned, settings, adaptive } = prediction;
  const { sizeless, multiplied, likely: estimate } = prediction[side].plannerBytes;
  const hint = planned.cause === "hint" ? (join.hints?.[side] ?? join.hints?.[otherSide(side)]) : undefined;
  const threshold = settings.get(THRESHOLD);
  if (hint) return phrase`The hint on ${lineOf(hint.origin)} asks for the shuffle.`;
  if (sizeless?.cause === "not-analyzed")
    return phrase`Spark has no size for ${code(sizeless.table ?? "")} until ${code("ANALYZE TABLE")} is run.`;
  if (sizeless)
    return phrase`Spark has no size for ${sizeless.cause === "jdbc" ? "a JDBC table" : "a DataFrame made from Python data"}, and ${code("ANALYZE TABLE")} cannot give it one.`;
  if (broadcastSide(adaptive)) return phrase`AQE switches to a broadcast only once the shuffle is written.`;
  if (threshold < 0) return phrase`Automatic broadcasts are off.`;
  if (multiplied)
    return phrase`Spark estimates a join at the product of its sides, which is over the ${formatBytes(threshold)} threshold.`;
  const size = estimate === undefined ? "Spark's estimate is" : `Spark estimates it at ${formatBytes(estimate)},`;
  return phrase`${size} over the ${formatBytes(threshold)} threshold.`;
}

export const missedBroadcast: Rule = {
  id: "missed-broadcast",
  severity: "warning",
  summary: "A large side is shuffled to meet one that would fit easily in a broadcast.",
  explanation: `Fires when a side of 1 GB or more is shuffled, and the other side's hash table would take at most 256 MB
and at most an eighth of any declared driver memory. The join's type must allow that side to be broadcast.

Spark decides by its own estimate, which scales file sizes by column widths and takes no account of filters. It has no
estimate at all for a JDBC table, a DataFrame made from Python data, or a partitioned table that was never analysed.
AQE can switch to a broadcast later, but by then the large side's shuffle has been written.`,
  example: {
    language: "python",
    source: salesJob(`result = events.join(customers, "customer_id", "left")`),
    config: salesConfig({ customers: ["300k", "40MB"] }),
    mended: { fix: "broadcast" },
  },
  fixes: ["broadcast"],
  checkJoin(prediction) {
    const side = surelyMissedBroadcast(prediction);
    if (!side) return undefined;
    const [shuffled = 0, table = 0] = [
      likely(prediction[otherSide(side)].rowBytes),
      likely(prediction[side].relationBytes),
    ];
    return {
      message: phrase`${formatBytes(shuffled)} of ${nameOf(prediction, otherSide(side))} is shuffled to meet ${nameOf(prediction, side)}, which would take about ${formatBytes(table)} as a broadcast. ${cause(prediction, side)}`,
      related: SIDES.flatMap((hinted) => hintOn(prediction, hinted)),
      weight: shuffled,
    };
  },
};
