import { broadcast, mergeHint, shuffleHash } from "./add-hint";
import { addKeyColumns } from "./add-key-columns";
import { correctHint } from "./correct-hint";
import type { FixDefinition } from "./fix";
import { notExists } from "./not-exists";
import { nullSafeEquals } from "./null-safe-equals";
import { pruneColumns } from "./prune-columns";
import { removeHint } from "./remove-hint";
import { removeSalt } from "./remove-salt";
import { repairSalt } from "./repair-salt";
import { salt, saltHotKeys } from "./salt";
import { setConf } from "./set-conf";
import { splitHotKeys } from "./split-hot-keys";
import { splitNullKeys } from "./split-null-keys";

/** Every fix by its id, in the order of the command line's help. */
const FIXES = {
  broadcast,
  "remove-hint": removeHint,
  "correct-hint": correctHint,
  "shuffle-hash": shuffleHash,
  "merge-hint": mergeHint,
  salt,
  "salt-hot-keys": saltHotKeys,
  "split-hot-keys": splitHotKeys,
  "split-null-keys": splitNullKeys,
  "repair-salt": repairSalt,
  "remove-salt": removeSalt,
  "prune-columns": pruneColumns,
  "set-conf": setConf,
  "not-exists": notExists,
  "null-safe-equals": nullSafeEquals,
  "add-key-columns": addKeyColumns,
};

export type FixId = keyof typeof FIXES;
export const FIX_IDS = Object.keys(FIXES) as readonly FixId[];

/** The data of any fix. Its sides are those of the join as written. */
export type Fix = Parameters<(typeof FIXES)[FixId]["columnsNamed"]>[0];

/** A definition whose data has another id than its key does not compile. */
export const DEFINITIONS: Readonly<Record<FixId, FixDefinition<Fix>>> = FIXES satisfies {
  [Id in FixId]: FixDefinition<Fix & { id: Id }>;
};

/** The fixes that are tried on any join in trouble. All keep the rows. The less one changes and costs, the earlier it stands. */
export const TUNING_ORDER: readonly FixId[] = [
  "broadcast",
  "remove-hint",
  "merge-hint",
  "set-conf",
  "split-null-keys",
  "salt-hot-keys",
  "split-hot-keys",
  "salt",
];
