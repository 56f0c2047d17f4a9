import { code, type Phrase, phrase } from "../../base";
import { type SimulatedFix, settingsTitle } from "../../fixes";
import type { WrittenSetting } from "../../spark";
import { isSettingKey, SETTING_SPECS, type SettingKey, type SettingSpec } from "../../spark";
import type { Report, Rule } from "../rule";
import { intendedSetting, respelledValue } from "./setting-spelling";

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

function checkSetting(setting: WrittenSetting): Report[] {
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
}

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
