import { code, editDistance, memoize, type Phrase, phrase } from "../../base";
import { type SimulatedFix, settingsTitle } from "../../fixes";
import type { WrittenSetting } from "../../spark";
import { isSettingKey, SETTING_SPECS, type SettingKey, type SettingSpec } from "../../spark";
import type { Report, Rule } from "../rule";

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
function respelledValue(value: string): string | undefined {
  const [, amount, unit] = /^(\d+(?:\.\d+)?)\s*(?:([kmgt])i?b?)?$/i.exec(value.trim()) ?? [];
  if (!amount) return undefined;
  if (Number.isInteger(Number(amount))) return `${Number(amount)}${unit?.toLowerCase() ?? ""}`;
  const smaller = unit && UNITS[UNITS.indexOf(unit.toLowerCase()) - 1];
  return smaller ? `${Math.round(Number(amount) * 1024)}${smaller}` : undefined;
}

/** Databricks takes `auto` for a number of partitions, and 0 executors is how dynamic allocation starts. */
const isAccepted = (key: SettingKey, value: string): boolean =>
  value.trim().toLowerCase() === "auto" ||
  (key === "spark.executor.instances" && value.trim() === "0") ||
  SETTING_SPECS[key].kind.parse(value) !== undefined;

function rewritten({ origin, phase }: WrittenSetting, key: SettingKey, value: string | undefined): SimulatedFix[] {
  const { startup }: SettingSpec = SETTING_SPECS[key];
  if (value === undefined || !isAccepted(key, value) || (startup && phase === "runtime")) return [];
  const settings = [{ key, value, setAt: origin }];
  const outcome = phrase`Spark then reads the setting`;
  // ANSI mode, the time zone and case sensitivity decide which rows match.
  const keeps = /ansi|timeZone|caseSensitive/.test(key) ? "nothing" : "rows";
  const title = keeps === "rows" ? settingsTitle(settings) : phrase`${settingsTitle(settings)} (may change the result)`;
  return [{ fix: { id: "set-conf", at: origin, settings }, title, outcome, keeps, after: undefined }];
}

const checkSetting = memoize((setting: WrittenSetting): Report[] => {
  const { key, value, phase, origin } = setting;
  const report = (message: Phrase, fixes: () => SimulatedFix[] = () => []): Report[] => [{ origin, message, fixes }];
  if (!isSettingKey(key)) {
    const meant = intendedSetting(key);
    if (!meant) return [];
    return report(phrase`Spark stores ${code(key)} and never reads it. The setting is ${code(meant)}.`, () =>
      rewritten(setting, meant, value),
    );
  }
  const { kind, startup }: SettingSpec = SETTING_SPECS[key];
  if (startup && phase === "runtime") {
    return report(
      phrase`${code(key)} is read only when Spark starts, and a running session refuses it or takes no notice. Set it on the session's builder or the cluster.`,
    );
  }
  if (value === undefined || isAccepted(key, value)) return [];
  return report(phrase`Spark rejects ${code(value)} for ${code(key)}: it expects ${kind.expects}.`, () =>
    rewritten(setting, key, respelledValue(value)),
  );
});

export const invalidConf: Rule = {
  id: "invalid-conf",
  severity: "warning",
  summary: "A join setting is misspelt, has a value that Spark rejects, or is set too late.",
  explanation: `Fires on the line that sets it, and needs no statistics:

- The key is a near miss of a setting that bears on joins. Spark stores any key without complaint, and never reads it.
- The value is one that Spark rejects. A size is a whole number with an optional unit: \`1.5g\`, \`10MiB\` and \`10 MB\` are
  all errors.
- The setting belongs to start-up, such as \`spark.driver.maxResultSize\`, and is set on a running session.

Other keys, and a vendor's value such as \`auto\`, are left alone.`,
  example: {
    language: "python",
    source: `spark.conf.set("spark.sql.adaptive.skewedJoin.enabled", "true")`,
    mended: { fix: "set-conf" },
  },
  fixes: ["set-conf"],
  checkProgram: ({ program }) => program.settings.flatMap(checkSetting),
};
