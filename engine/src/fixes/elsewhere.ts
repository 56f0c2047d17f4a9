import { code, type Phrase, phrase } from "../base";
import type { KeyPair } from "../detectors";
import { broadcastExcess, fullCondition, keyPair, namedColumns, saltOf } from "../detectors";
import { type Join, SIDES, type Side, type VisibleColumn } from "../logical";
import type { JoinPrediction } from "../runtime";
import { columnsUsedAbove, keyEqualities, saltFault } from "../salting";
import { sameType } from "../spark";
import { hintObstacle, subqueryOf } from "./add-hint";
import { copyObstacle } from "./add-salt";
import type { Fix, Refusal } from "./fix";
import { shuffleableJoin } from "./hot-values";
import { pruneObstacle } from "./prune-columns";
import { saltRisk } from "./salt-columns";
import { hotSplitObstacle, nullSplitObstacle } from "./split";
import { isPhrase, refusal, writtenJoin } from "./trial";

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

function skewObstacle(fix: Fix, prediction: JoinPrediction): Phrase | undefined {
  const join = shuffleableJoin(prediction);
  if (isPhrase(join)) return join;
  const keys = "hot" in fix && fix.hot ? otherKeys(prediction, join, [fix.hot.key]) : undefined;
  if ("spread" in fix) return copyObstacle(join, fix.spread) ?? saltRisk(prediction, join[fix.spread], fix.by) ?? keys;
  if (fix.id === "split-hot-keys") return hotSplitObstacle(prediction, join, fix.hotSide) ?? keys;
  if (fix.id !== "split-null-keys") return undefined;
  return nullSplitObstacle(prediction, join, fix.side) ?? otherKeys(prediction, join, fix.keys, true);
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
  { id, side }: Extract<Fix, { replaces: unknown }>,
  prediction: JoinPrediction,
): Phrase | undefined {
  if (id === "shuffle-hash" && prediction.memory?.build[side].fits === false)
    return phrase`In one of them a partition of ${code(prediction[side].label)} would not fit in a hash table.`;
  if (id !== "broadcast" || !broadcastExcess(prediction, side)) return undefined;
  return phrase`In one of them ${code(prediction[side].label)} is too large to broadcast.`;
}

function obstacle(fix: Extract<Fix, { join: Join }>, prediction: JoinPrediction): Phrase | undefined {
  // A hint is harmless on any type of join.
  if ("replaces" in fix && prediction.written?.written?.typeUnknown) return sizeObstacle(fix, prediction);
  const join = "replaces" in fix && subqueryOf(prediction) ? prediction.join : writtenJoin(prediction);
  if (isPhrase(join)) return join;
  // The same join under another action differs only in what is done with its result.
  const isSameJoin = join.written ? join.written === fix.join.written : join === fix.join;
  switch (fix.id) {
    case "broadcast":
    case "shuffle-hash":
    case "merge-hint":
      return (isSameJoin ? undefined : sizeObstacle(fix, prediction)) ?? hintObstacle(fix.id, prediction, fix.side);
    case "prune-columns":
      return pruneObstacle(fix, prediction, join) ?? lacks(join, fix.side, fix.keep);
    case "remove-salt":
      return saltNeeded(prediction, join, fix.salt);
    case "null-safe-equals":
    case "add-key-columns": {
      const columnsOn = (side: Side): VisibleColumn[] => fix.keys.map((key) => key[side]);
      return lacks(join, "left", columnsOn("left")) ?? lacks(join, "right", columnsOn("right"));
    }
    default:
      return isSameJoin ? undefined : skewObstacle(fix, prediction);
  }
}

/** One line of source can be many joins. This says why a remedy made for one of them is not legal at another. */
export function refusalAt(fix: Fix, prediction: JoinPrediction): Refusal | undefined {
  // A join that Spark removes under one action is still edited, and must stay right.
  const asWritten = prediction.status === "removed" ? ({ ...prediction, status: "planned" } as const) : prediction;
  const reason = "join" in fix ? obstacle(fix, asWritten) : undefined;
  return reason && refusal(fix.id, reason);
}
