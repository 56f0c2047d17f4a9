import type { Phrase } from "../../base";
import { formatBytes, isPhrase, lineOf, MB, phrase } from "../../base";
import { broadcastSide, finalChoice, least, likely } from "../../detectors";
import type { SimulatedFix } from "../../fixes";
import { simulatePruning } from "../../fixes";
import type { Plan, Side } from "../../logical";
import { operatorsAbove } from "../../logical";
import type { JoinPrediction } from "../../runtime";
import { salesJob } from "../example-tables";
import type { Report, Rule } from "../rule";
import { nameOf } from "../wording";

const WORTH_SAVING = 16 * MB;

const cacheAbove = (root: Plan, join: Plan): Plan | undefined =>
  operatorsAbove(root, [join]).find(({ kind }) => kind === "cache");

function savingReport(
  prediction: JoinPrediction,
  side: Side,
  cache: Plan,
  pruning: SimulatedFix | Phrase,
): Report | undefined {
  const bytes = likely(prediction[side].relationBytes) ?? 0;
  if (isPhrase(pruning)) return undefined;
  const pruned = likely(pruning.after?.[side].relationBytes);
  if (pruned === undefined || pruned > bytes / 2 || bytes - pruned < WORTH_SAVING) return undefined;
  return {
    message: phrase`${formatBytes(bytes)} of ${nameOf(prediction, side)} is broadcast where ${formatBytes(pruned)} is used: the cache on ${lineOf(cache.origin)} keeps Spark from dropping the other columns.`,
    related: [{ origin: cache.origin, message: phrase`Every column is kept here` }],
    weight: bytes,
    fixes: () => [pruning],
  };
}

export const unprunedBroadcast: Rule = {
  id: "unpruned-broadcast",
  severity: "info",
  summary: "A cache keeps columns in a broadcast that nothing uses.",
  explanation: `Spark normally drops unused columns before a join, so selecting them early changes nothing. A \`cache()\`,
\`persist()\` or checkpoint above the join stops that: it stores every column, so every column is broadcast.

Fires when the columns that any action uses would make the broadcast at most half as large, and at least 16 MB smaller.`,
  example: {
    language: "python",
    source: salesJob(`enriched = events.join(F.broadcast(customers), "customer_id").cache()
result = enriched.select("event_id", "tier")`),
    config: `tables:
  sales.events:
    rows: 1B
    bytes: 20GB
    columns: { event_id: bigint, customer_id: { type: bigint, distinct: 100k } }
  sales.customers:
    rows: 100k
    bytes: 150MB
    primaryKey: [customer_id]
    columns: { customer_id: bigint, tier: int, notes: { type: string, avgLength: 2000 } }`,
    mended: { fix: "prune-columns" },
  },
  fixes: ["prune-columns"],
  checkJoinInProgram(prediction, catalog) {
    const side = broadcastSide(finalChoice(prediction));
    const bytes = (side && least(prediction[side].relationBytes)) ?? 0;
    const cache =
      bytes > WORTH_SAVING && prediction.written ? cacheAbove(prediction.root.plan, prediction.written) : undefined;
    if (!side || !cache) return undefined;
    // Pruning is simulated again only when one of the join's runs has changed.
    let last: { runs: readonly JoinPrediction[]; report: Report | undefined } | undefined;
    return ({ joins }) => {
      const runs = joins.filter(({ origin }) => origin === prediction.origin);
      if (last?.runs.length !== runs.length || last.runs.some((run, index) => run !== runs[index]))
        last = { runs, report: savingReport(prediction, side, cache, simulatePruning(prediction, catalog, runs)) };
      return last.report;
    };
  },
};
