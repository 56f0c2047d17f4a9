import { code, formatBytes, type Phrase, phrase } from "../base";
import type { Catalog } from "../catalog";
import { finalChoice, fitsEasily, hasTrouble, helps, newFailure, straggler } from "../detectors";
import type { VisibleColumn } from "../logical";
import type { JoinPrediction } from "../runtime";
import { broadcast, hintObstacle, mergeHint, shuffleHash, sideToHint } from "./add-hint";
import { addKeyColumns } from "./add-key-columns";
import { salt, saltHotKeys } from "./add-salt";
import type { Fix, FixId, Refusal, SimulatedFix } from "./fix";
import { correctHint, removeHint } from "./mend-hint";
import { notExists } from "./not-exists";
import { nullSafeEquals } from "./null-safe-equals";
import { SPREADING } from "./pointless";
import { pruneColumns } from "./prune-columns";
import { removeSalt } from "./remove-salt";
import { repairSalt } from "./repair-salt";
import { MAX_SALT_FACTOR } from "./salted-join";
import { setConf } from "./set-conf";
import { harmToOthers } from "./side-effects";
import { splitHotKeys, splitNullKeys } from "./split";
import { type Fixer, type FixOptions, isSimulated, refusal } from "./trial";

const FIXERS: Readonly<Record<FixId, Fixer>> = {
  "repair-salt": repairSalt,
  "correct-hint": correctHint,
  "not-exists": notExists,
  "null-safe-equals": nullSafeEquals,
  "add-key-columns": addKeyColumns,
  "remove-salt": removeSalt,
  broadcast,
  "remove-hint": removeHint,
  "prune-columns": (prediction, catalog) => pruneColumns(prediction, catalog),
  "merge-hint": mergeHint,
  "set-conf": setConf,
  "split-null-keys": splitNullKeys,
  "salt-hot-keys": saltHotKeys,
  "split-hot-keys": splitHotKeys,
  salt,
  "shuffle-hash": shuffleHash,
};

/** The fixes that keep the rows and change how a join runs. The less one changes and costs, the earlier it stands. */
const TUNING: readonly FixId[] = ["broadcast", "remove-hint", "merge-hint", "set-conf", ...SPREADING];

/** The columns whose names a remedy's edit has to write. */
function columnsNamedBy(fix: Fix): readonly VisibleColumn[] {
  const pairs = [
    ...("keys" in fix ? fix.keys : []),
    ...("salt" in fix ? [fix.salt] : []),
    ...("hot" in fix && fix.hot ? [fix.hot.key] : []),
  ];
  return [
    ...pairs.flatMap(({ left, right }) => [left, right]),
    ...("by" in fix ? [...fix.by.columns, ...fix.by.read] : []),
    ...("keep" in fix ? fix.keep : []),
  ];
}

function attempt(id: FixId, prediction: JoinPrediction, catalog: Catalog, options: FixOptions): SimulatedFix | Refusal {
  const result = FIXERS[id](prediction, catalog, options);
  const failure = isSimulated(result) && newFailure(prediction, result.after, "replaces" in result.fix);
  if (failure) return refusal(id, failure);
  const unspelt = isSimulated(result) && columnsNamedBy(result.fix).find(({ name }) => name.includes("${"));
  return unspelt
    ? refusal(id, phrase`The name of the column ${code(unspelt.name)} cannot be told from the code.`)
    : result;
}

const tried = new WeakMap<JoinPrediction, Map<FixId, SimulatedFix | Refusal>>();

/** What one fix would do to a join, whether or not that helps, or why it is not legal there. */
export function simulateFix(
  id: FixId,
  prediction: JoinPrediction,
  catalog: Catalog,
  options: FixOptions = {},
): SimulatedFix | Refusal {
  const { saltFactor } = options;
  if (saltFactor !== undefined) {
    if (Number.isInteger(saltFactor) && saltFactor >= 2 && saltFactor <= MAX_SALT_FACTOR)
      return attempt(id, prediction, catalog, options);
    return refusal(id, phrase`A salt's factor is a whole number from 2 to ${MAX_SALT_FACTOR}.`);
  }
  if (options.side || options.settings) return attempt(id, prediction, catalog, options);
  const known = tried.get(prediction) ?? new Map<FixId, SimulatedFix | Refusal>();
  const result = known.get(id) ?? attempt(id, prediction, catalog, options);
  tried.set(prediction, known.set(id, result));
  return result;
}

/** Why a fix cannot help, where that shows without a simulation. */
function futility(id: FixId, prediction: JoinPrediction): Phrase | undefined {
  if (id === "broadcast") {
    const side = sideToHint("broadcast", prediction);
    if (fitsEasily(prediction, side)) return undefined;
    const { label, relationBytes } = prediction[side];
    const size = relationBytes.known
      ? phrase`At about ${formatBytes(relationBytes.likely)},`
      : phrase`With no known size,`;
    return (
      hintObstacle("broadcast", prediction, side) ?? phrase`${size} ${code(label)} would not fit easily in a broadcast.`
    );
  }
  if (id === "merge-hint" && finalChoice(prediction)?.strategy === "SortMergeJoin")
    return phrase`It is a sort-merge join already.`;
  return SPREADING.includes(id) && !straggler(prediction) ? phrase`The join has no straggler.` : undefined;
}

/** The cure, if its simulation shows that it ends the join's trouble. */
export function helpfulFix(id: FixId, prediction: JoinPrediction, catalog: Catalog): SimulatedFix | Refusal {
  const futile = futility(id, prediction);
  const result = futile ? refusal(id, futile) : simulateFix(id, prediction, catalog);
  if (!isSimulated(result)) return result;
  if (!helps(prediction, result.after)) return refusal(id, phrase`It would not cure this join: ${result.outcome}.`);
  const harm = result.after && harmToOthers(prediction, result.after, catalog);
  return harm ? refusal(id, harm) : result;
}

/** The fixes that keep the rows and would help, best first. */
export const rankedFixes = (prediction: JoinPrediction, catalog: Catalog): SimulatedFix[] =>
  hasTrouble(prediction) ? TUNING.map((id) => helpfulFix(id, prediction, catalog)).filter(isSimulated) : [];
