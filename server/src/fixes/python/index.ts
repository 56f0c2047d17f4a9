import { phrase } from "@joinlens/engine/base";
import type { Remedy } from "@joinlens/engine/fixes";
import type { TextEdit } from "../../documents/mapped-text";
import type { FixContext, Written } from "../fix-context";
import { attempt, refuse } from "../refusal";
import { addHint, correctHint, removeHint } from "./hints";
import { addKeyColumns } from "./key-columns";
import { nullSafeEquals } from "./null-safe";
import { pruneColumns } from "./prune";
import { removeSalt } from "./remove-salt";
import { repairSalt } from "./repair-salt";
import { salt } from "./salt";
import { setConf } from "./settings";
import { splitHotKeys, splitNullKeys } from "./split";

function editsFor(remedy: Remedy, context: FixContext): TextEdit[] {
  switch (remedy.fix) {
    case "broadcast":
    case "shuffle-hash":
    case "merge-hint":
      return addHint(remedy, context);
    case "remove-hint":
      return removeHint(remedy.hint, context);
    case "correct-hint":
      return correctHint(remedy, context);
    case "salt":
    case "salt-hot-keys":
      return salt(remedy, context);
    case "split-hot-keys":
      return splitHotKeys(remedy, context);
    case "split-null-keys":
      return splitNullKeys(remedy, context);
    case "repair-salt":
      return repairSalt(remedy, context);
    case "remove-salt":
      return removeSalt(remedy, context);
    case "prune-columns":
      return pruneColumns(remedy, context);
    case "set-conf":
      return setConf(remedy, context);
    case "null-safe-equals":
      return nullSafeEquals(remedy, context);
    case "add-key-columns":
      return addKeyColumns(remedy, context);
    case "not-exists":
      return refuse(phrase`Only a NOT IN that is written in SQL can be rewritten.`);
  }
}

export const writePythonFix = (remedy: Remedy, context: FixContext): Written =>
  attempt(() => editsFor(remedy, context));
