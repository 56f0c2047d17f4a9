import type { JoinPrediction } from "../execution";
import { code, formatBytes, formatRows, type Phrase, phrase } from "../reasons";
import { broadcastExcess, likely, unfitBuild } from "./symptoms";

/**
 * Why Spark would fail to run the join. A limit of the driver counts only where the config or the code states it, since
 * clusters commonly raise the defaults.
 */
export function failureOf(prediction: JoinPrediction): Phrase | undefined {
  const built = unfitBuild(prediction);
  if (built) {
    const bytes = formatBytes(likely(prediction.memory?.build[built].bytes) ?? 0);
    return phrase`a hash table of about ${bytes} from ${code(prediction[built].label)} does not fit in a task's memory`;
  }
  const excess = broadcastExcess(prediction);
  if (!excess) return undefined;
  const { side, limit, amount, allowed } = excess;
  const broadcast = phrase`a broadcast of ${code(prediction[side].label)}`;
  const size = phrase`${broadcast}, at about ${formatBytes(amount)},`;
  switch (limit) {
    case "rows":
      return phrase`${broadcast}, at ${formatRows(amount)}, is past Spark's limit of ${formatRows(allowed)}`;
    case "table-size":
      return phrase`${size} is past Spark's limit of ${formatBytes(allowed)}`;
    // The excess starts at half of the driver's memory.
    case "driver":
      return amount >= 2 * allowed ? phrase`${size} is more than the driver's ${formatBytes(2 * allowed)}` : undefined;
    case "result-size":
      return prediction.settings.describe("spark.driver.maxResultSize").source === "default"
        ? undefined
        : phrase`${size} is past ${code("spark.driver.maxResultSize")}`;
  }
}

/** Why a change would make a job fail. With `always`, it counts even if the join fails as it is. */
export function newFailure(
  before: JoinPrediction,
  after: JoinPrediction | undefined,
  always = false,
): Phrase | undefined {
  const failure = after && (always || !failureOf(before)) ? failureOf(after) : undefined;
  return failure && phrase`The job would fail: ${failure}.`;
}
