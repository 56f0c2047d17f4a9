import { editDistance } from "../../base";
import { SETTING_SPECS, type SettingKey } from "../../spark";

/** Real settings, past or present, that are spelt almost like one that bears on joins. */
const LOOKALIKES = new Set([
  "spark.sql.execution.arrow.enabled",
  "spark.sql.sources.v2.bucketing.enabled",
  "spark.sql.adaptive.coalescePartitions.minPartitionNum",
  "spark.task.gpus",
  "spark.files.maxPartitionBytes",
  "spark.files.openCostInBytes",
]);

/** Names from Spark's 3.0 previews and from common lore, which no release reads. */
const OLD_NAMES: Readonly<Record<string, SettingKey>> = {
  "spark.sql.adaptive.skewedjoin.enabled": "spark.sql.adaptive.skewJoin.enabled",
  "spark.sql.adaptive.skewjoin": "spark.sql.adaptive.skewJoin.enabled",
  "spark.sql.adaptive.optimizeskewedjoin.enabled": "spark.sql.adaptive.skewJoin.enabled",
  "spark.sql.adaptive.skewjoin.skewedpartitionthreshold": "spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes",
  "spark.sql.adaptive.advisorypartitionsize": "spark.sql.adaptive.advisoryPartitionSizeInBytes",
  "spark.sql.broadcastjointhreshold": "spark.sql.autoBroadcastJoinThreshold",
  "spark.sql.autobroadcastthreshold": "spark.sql.autoBroadcastJoinThreshold",
};

/** A last word this long belongs to one setting, whatever stands before it. */
const DISTINCTIVE_LENGTH = 10;

const lettersOf = (text: string): string => text.toLowerCase().replace(/[^a-z0-9]/g, "");
const sorted = (word: string): string => [...word].sort().join("");

/** A short word is one slip from many real ones, so it may only have two letters swapped or one more or less at its end. */
function isMisspelling(written: string, word: string): boolean {
  const isSlight = sorted(written) === sorted(word) || word.startsWith(written) || written.startsWith(word);
  const allowed = word.length < 6 ? Number(isSlight) : word.length < 12 ? 2 : 3;
  return editDistance(written, word) <= allowed;
}

/** The place of the one word that `longer` has and `shorter` lacks, or -1. */
const extraWord = (longer: readonly string[], shorter: readonly string[]): number =>
  longer.findIndex((_, at) => longer.toSpliced(at, 1).join(".") === shorter.join("."));

/** One word is misspelt, left out or added, or only the dots, letter case or spaces differ. */
function isNearMiss(written: string, key: string): boolean {
  if (lettersOf(written) === lettersOf(key)) return true;
  const [own, real] = [written, key].map((text) => text.trim().toLowerCase().split(".")) as [string[], string[]];
  const isDistinctive = (real.at(-1)?.length ?? 0) >= DISTINCTIVE_LENGTH;
  if (own.length === real.length - 1) {
    const at = extraWord(real, own);
    return at >= 0 && at < real.length - (isDistinctive ? 1 : 2);
  }
  if (own.length === real.length + 1)
    return (
      isDistinctive && ["sql", "adaptive", "join", "skewjoin", "optimizer"].includes(own[extraWord(own, real)] ?? "")
    );
  const differing = real.flatMap((word, at) => (word === own[at] ? [] : at));
  return (
    own.length === real.length &&
    differing.length === 1 &&
    differing.every((at) => isMisspelling(own[at] ?? "", real[at] ?? ""))
  );
}

/** The join setting that a key which Spark does not know most likely means. */
export function intendedSetting(written: string): SettingKey | undefined {
  if (LOOKALIKES.has(written)) return undefined;
  const lower = written.toLowerCase();
  return Object.hasOwn(OLD_NAMES, lower)
    ? OLD_NAMES[lower]
    : (Object.keys(SETTING_SPECS) as SettingKey[]).find((key) => isNearMiss(written, key));
}

const UNITS = "kmgt";

/** A size as Spark takes it, for one written as `1.5g`, `10 MB` or `10MiB`, and a count for `200.0`. */
export function respelledValue(value: string): string | undefined {
  const [, amount, unit] = /^(\d+(?:\.\d+)?)\s*(?:([kmgt])i?b?)?$/i.exec(value.trim()) ?? [];
  if (!amount) return undefined;
  if (Number.isInteger(Number(amount))) return `${Number(amount)}${unit?.toLowerCase() ?? ""}`;
  const smaller = unit && UNITS[UNITS.indexOf(unit.toLowerCase()) - 1];
  return smaller ? `${Math.round(Number(amount) * 1024)}${smaller}` : undefined;
}
