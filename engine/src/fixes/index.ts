export { type AddHint, addsHint, hintObstacle } from "./add-hint";
export type { AddKeyColumns } from "./add-key-columns";
export type { AggregateAndJoin } from "./aggregate-and-join";
export * from "./choose";
export { type CorrectHint, correctionOf, intendedName, intendedParameter, relationAt } from "./correct-hint";
export * from "./cures";
export type { ExistingSalt } from "./existing-salt";
export type { FixExpr, HotList, KeyReading } from "./expressions";
export * from "./fix";
export { type HotKeys, hotLists, withHotTests } from "./hot-keys";
export type { KeepParallel } from "./keep-parallel";
export { typeName } from "./legality";
export type { NullSafeEquals } from "./null-safe-equals";
export { type PruneColumns, simulatePruning } from "./prune-columns";
export type { Rebalance } from "./rebalance";
export { otherInputsOf, unrepeatable } from "./recomputation";
export {
  DEFINITIONS,
  FIX_IDS,
  type Fix,
  type FixId,
  isStepFix,
  isStepFixId,
  JOIN_FIX_IDS,
  type JoinFix,
  STEP_FIX_IDS,
  type StepFix,
  type StepFixId,
  TUNING_ORDER,
} from "./registry";
export { isIgnoredForGood, type RemoveHint, removalOf } from "./remove-hint";
export { type RemoveSalt, removalInRuns } from "./remove-salt";
export type { RepairSalt } from "./repair-salt";
export type { AddSalt } from "./salt";
export type { SaltSource } from "./salt-source";
export { type Salting, saltingOf } from "./salting";
export { harmOfSettings, partitionsKey, type SetConf, settingsTitle, THRESHOLD } from "./set-conf";
export type { SplitHotKeys } from "./split-hot-keys";
export type { SplitNullKeys } from "./split-null-keys";
export { simulateStepFix, stepFixInRun, stepRunsOf } from "./step-fixes";
