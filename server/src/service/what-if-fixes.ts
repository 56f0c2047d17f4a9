import type { SettingKey } from "@joinlens/engine/catalog";
import { code, listOf, phrase } from "@joinlens/engine/reasons";
import type { Cure, FixId } from "@joinlens/engine/remedies";
import type { Fix, JoinReport } from "./report";
import type { Service } from "./service";
import { settingsOf, whatIf } from "./what-if";
import type { Scenario } from "./what-if-scenario";

const HINT_FIXES: Readonly<Record<NonNullable<Scenario["hint"]>["strategy"], FixId>> = {
  broadcast: "broadcast",
  merge: "merge-hint",
  shuffle_hash: "shuffle-hash",
};

function settingsCure({ plans: [plan] }: JoinReport, { partitions, threshold, adaptive }: Scenario): Cure | undefined {
  const { origin, settings } = plan.prediction;
  const scenario = { partitions, threshold, adaptive };
  const written = (key: SettingKey, value: string) => ({ key, value, setAt: settings.describe(key).origin });
  const changes = [...settingsOf(scenario)].map(([key, value]) => written(key, value));
  if (changes.length === 0) return undefined;
  return {
    remedy: { fix: "set-conf", at: origin, settings: changes },
    title: phrase`Set ${listOf(changes.map(({ key, value }) => phrase`${code(key)} to ${value}`))}`,
    outcome: ["holds for every later action too"],
    keeps: "rows",
    after: whatIf(plan, scenario).prediction,
  };
}

/** The edits that would make each part of a scenario true, where they are legal. */
export function scenarioFixes(service: Service, join: JoinReport, scenario: Scenario): Fix[] {
  const { hint, saltFactor } = scenario;
  const settings = settingsCure(join, scenario);
  const isOtherSide = ({ cure: { remedy } }: Fix): boolean =>
    "replaces" in remedy && hint?.strategy !== "merge" && remedy.side !== hint?.side;
  return [
    hint && service.fixAt(join, HINT_FIXES[hint.strategy]),
    saltFactor === undefined ? undefined : service.fixAt(join, "salt", { saltFactor }),
    settings && service.write(settings, join.plans[0].analysis, join),
  ].filter((fix): fix is Fix => fix !== undefined && "edits" in fix && !isOtherSide(fix));
}
