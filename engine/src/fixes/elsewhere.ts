import { code, type Phrase, phrase } from "../base";
import { type Join, SIDES, type Side, type VisibleColumn } from "../logical";
import type { JoinPrediction } from "../runtime";
import { columnsUsedAbove, keyEqualities, saltFault } from "../salting";
import { sameType } from "../spark";
import { hintObstacle, subqueryOf } from "./add-hint";
import { copyObstacle } from "./add-salt";
import { shuffleableJoin } from "./hot-values";
import { fullCondition, keyPair, namedColumns, saltOf } from "./join-keys";
import { pruneObstacle } from "./prune-columns";
import type { KeyPair, Refusal, Remedy } from "./remedy";
import { saltRisk } from "./salt-columns";
import { hotSplitObstacle, nullSplitObstacle } from "./split";
import { broadcastExcess } from "./symptoms";
import { isPhrase, refuse, writtenJoin } from "./trial";

const sameColumn = (a: VisibleColumn, b: VisibleColumn): boolean =>
  a.name.toLowerCase() === b.name.toLowerCase() && sameType(a.attribute.type, b.attribute.type);

function lacks(join: Join, side: Side, columns: readonly VisibleColumn[]): Phrase | undefined {
  const named = namedColumns(join, side);
  const listed = [...named, ...(join.written?.[side] ?? [])];
  const absent = columns.find((column) => !listed.some((other) => sameColumn(column, other)));
  return absent && phrase`One of them has no column ${code(absent.name)} of the same type on its ${side} side.`;
}

/** The edit names its keys, so each must be a key of this planning too. */
function otherKeys(
  prediction: JoinPrediction,
  join: Join,
  keys: readonly KeyPair[],
  strict = false,
): Phrase | undefined {
  const own = keyEqualities(join, fullCondition(prediction, join)).flatMap((equality) =>
    strict && equality.nullSafe ? [] : (keyPair(join, equality) ?? []),
  );
  const absent = keys.find((key) => !own.some((other) => SIDES.every((side) => sameColumn(key[side], other[side]))));
  return absent && phrase`One of them does not join on ${code(absent.left.name)} in the same way.`;
}

function skewObstacle(remedy: Remedy, prediction: JoinPrediction): Phrase | undefined {
  const join = shuffleableJoin(prediction);
  if (isPhrase(join)) return join;
  const keys = "hot" in remedy && remedy.hot ? otherKeys(prediction, join, [remedy.hot.key]) : undefined;
  if ("spread" in remedy)
    return copyObstacle(join, remedy.spread) ?? saltRisk(prediction, join[remedy.spread], remedy.by) ?? keys;
  if (remedy.fix === "split-hot-keys") return hotSplitObstacle(prediction, join, remedy.hotSide) ?? keys;
  if (remedy.fix !== "split-null-keys") return undefined;
  return nullSplitObstacle(prediction, join, remedy.side) ?? otherKeys(prediction, join, remedy.keys, true);
}

function saltNeeded(prediction: JoinPrediction, join: Join, removed: KeyPair): Phrase | undefined {
  const used = columnsUsedAbove(prediction.root.plan, join, "named");
  const salt = saltOf(prediction);
  const fault = salt && saltFault(salt, prediction.type);
  if (fault && fault.kind !== "spreads-nothing") return phrase`In one of them the salt changes the rows.`;
  const pair = salt && keyPair(join, salt.equality);
  const isUnused =
    pair && SIDES.every((side) => pair[side].name === removed[side].name && !used.has(pair[side].attribute.id));
  return isUnused ? undefined : phrase`One of them needs ${code(removed.left.name)}.`;
}

function sizeObstacle(
  { fix, side }: Extract<Remedy, { replaces: unknown }>,
  prediction: JoinPrediction,
): Phrase | undefined {
  if (fix === "shuffle-hash" && prediction.memory?.build[side].fits === false)
    return phrase`In one of them a partition of ${code(prediction[side].label)} would not fit in a hash table.`;
  if (fix !== "broadcast" || !broadcastExcess(prediction, side)) return undefined;
  return phrase`In one of them ${code(prediction[side].label)} is too large to broadcast.`;
}

function obstacle(remedy: Extract<Remedy, { join: Join }>, prediction: JoinPrediction): Phrase | undefined {
  // A hint is harmless on any type of join.
  if ("replaces" in remedy && prediction.written?.written?.typeUnknown) return sizeObstacle(remedy, prediction);
  const join = "replaces" in remedy && subqueryOf(prediction) ? prediction.join : writtenJoin(prediction);
  if (isPhrase(join)) return join;
  // The same join under another action differs only in what is done with its result.
  const isSameJoin = join.written ? join.written === remedy.join.written : join === remedy.join;
  switch (remedy.fix) {
    case "broadcast":
    case "shuffle-hash":
    case "merge-hint":
      return (
        (isSameJoin ? undefined : sizeObstacle(remedy, prediction)) ?? hintObstacle(remedy.fix, prediction, remedy.side)
      );
    case "prune-columns":
      return pruneObstacle(remedy, prediction, join) ?? lacks(join, remedy.side, remedy.keep);
    case "remove-salt":
      return saltNeeded(prediction, join, remedy.salt);
    case "null-safe-equals":
    case "add-key-columns": {
      const columnsOn = (side: Side): VisibleColumn[] => remedy.keys.map((key) => key[side]);
      return lacks(join, "left", columnsOn("left")) ?? lacks(join, "right", columnsOn("right"));
    }
    default:
      return isSameJoin ? undefined : skewObstacle(remedy, prediction);
  }
}

/** One line of source can be many joins. This says why a remedy made for one of them is not legal at another. */
export function refusalAt(remedy: Remedy, prediction: JoinPrediction): Refusal | undefined {
  // A join that Spark removes under one action is still edited, and must stay right.
  const asWritten = prediction.status === "removed" ? ({ ...prediction, status: "planned" } as const) : prediction;
  const reason = "join" in remedy ? obstacle(remedy, asWritten) : undefined;
  return reason && refuse(remedy.fix, reason);
}
