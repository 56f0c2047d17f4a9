// Where a run has shown what Spark's planner picked for a join, that stands in place of the model's choice.
import { assumed, phrase } from "../base";
import { type Join, rowSourceOf, rowsKey, SIDES } from "../logical";
import type { Planning } from "../optimizer";
import type { SettingKey, Settings } from "../spark";
import type { Selection } from "./join-selection";

const PLANNER_SETTINGS: readonly SettingKey[] = [
  "spark.sql.autoBroadcastJoinThreshold",
  "spark.sql.join.preferSortMergeJoin",
  "spark.sql.shuffledHashJoinFactor",
];

export const settingValues = (keys: readonly SettingKey[], settings: Settings): string[] =>
  keys.map((key) => String(settings.get(key)));

/** What a fix can change of the planner's choice. A salt leaves it as it is. */
export const planningCircumstances = ({ type, hints }: Join, settings: Settings): string =>
  [type, ...SIDES.map((side) => hints?.[side]?.strategy), ...settingValues(PLANNER_SETTINGS, settings)].join();

/** A cure's own join must be judged even where the tables have no known size. A shuffle is the worse case. */
const SHUFFLED: Selection = {
  choice: { strategy: "SortMergeJoin", buildSide: undefined },
  cause: "default",
  reasons: [],
  ignoredHints: [],
  missing: [],
  assumptions: [assumed("size", phrase`Spark takes the totals to be too large to broadcast`)],
};

export function asObserved(modelled: Selection, join: Join, { observed, settings }: Planning): Selection {
  if (!observed) return modelled;
  if (!modelled.choice && join.type === "inner" && rowSourceOf(join).step !== join) return SHUFFLED;
  const own = observed.plannings.filter(({ origin }) => origin === join.origin);
  const seen = own.find(({ sides }) => SIDES.every((side, at) => sides[at] === rowsKey(join[side]))) ?? own[0];
  if (seen?.circumstances !== planningCircumstances(join, settings)) return modelled;
  const { choice } = seen;
  const isSame = modelled.choice?.strategy === choice.strategy && modelled.choice.buildSide === choice.buildSide;
  if (isSame) return { ...modelled, missing: [], assumptions: [] };
  return {
    choice,
    cause: choice.strategy.startsWith("Broadcast") ? "size" : "default",
    reasons: [phrase`Spark planned it so in the run`],
    ignoredHints: modelled.ignoredHints,
    missing: [],
    assumptions: [],
  };
}
