import { code, formatBytes, formatRows, type Phrase, phrase } from "@joinlens/engine/base";
import type { JoinPrediction } from "@joinlens/engine/runtime";
import { finalChoice } from "./names";

/** What a shuffled hash join's fullest task must hold in memory, beside what it gets. */
export function hashTableOf(prediction: JoinPrediction): Phrase | undefined {
  const { strategy, buildSide } = finalChoice(prediction) ?? {};
  if (strategy !== "ShuffledHashJoin" || !buildSide) return undefined;
  const { memory, tasksAfter } = prediction;
  const name = code(prediction[buildSide].label);
  const build = memory?.build[buildSide];
  if (memory && build?.bytes.known) {
    const fate = build.fits === undefined ? ", so it fits only while the executor's other tasks leave it room" : "";
    return phrase`The largest hash table of ${name} takes about ${formatBytes(build.bytes.likely)} and cannot spill. A task gets ${formatBytes(memory.available)}${fate}.`;
  }
  const { rows, relationBytes } = prediction[buildSide];
  const held = tasksAfter?.largest.sideRows[buildSide];
  if (!held || !rows.known || !relationBytes.known) return undefined;
  const bytes = formatBytes((relationBytes.likely * held) / rows.likely);
  return phrase`The largest task's hash table takes about ${bytes} for ${formatRows(held)} of ${name}, and cannot spill. Declare ${code("spark.executor.memory")} to see whether it fits.`;
}
