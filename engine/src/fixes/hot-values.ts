import { code, type Phrase, phrase } from "../base";
import type { Catalog } from "../catalog";
import { fullCondition, keyPair, largerSide, likely, straggler, tableColumn } from "../detectors";
import { exprKey, type Join, SIDES, type Side } from "../logical";
import type { JoinPrediction } from "../runtime";
import { isKept, keepsUnmatched, keyEqualities } from "../salting";
import { isKnown } from "../spark";
import type { HotValues } from "./fix";
import { hotLists } from "./hot-test";
import { isPhrase, writtenJoin } from "./trial";

/** More literals than this no longer read as code that somebody would commit. */
const MAX_HOT_VALUES = 100;

/** A join whose rows can be dealt out by key, or why this one's cannot. */
export function shuffleableJoin(prediction: JoinPrediction): Join | Phrase {
  const join = writtenJoin(prediction);
  if (isPhrase(join)) return join;
  if (prediction.status === "streaming") return phrase`A streaming join keeps state by key, which this would change.`;
  if (join.written?.form === "merge") return phrase`The joins of a ${code("MERGE")} are made by the table's format.`;
  const keyless = prediction.keys.left.length === 0 && !prediction.keys.uncertain;
  return keyless ? phrase`The join has no equality between its sides, so it has no key to spread.` : join;
}

/** The side with the hot keys. Where none is known, the one that the join keeps, else the larger. */
export function hotSide(prediction: JoinPrediction, join: Join): Side {
  const [left = 0, right = 0] = SIDES.map((side) => prediction[side].hotKeys[0]?.rows);
  const bySkew = straggler(prediction)?.side ?? (left === right ? undefined : left > right ? "left" : "right");
  return bySkew ?? SIDES.find((side) => isKept(join, side)) ?? largerSide(prediction);
}

/** The hot values that stand out from an ordinary partition, in the one key column that names them all. */
export function hotValues(prediction: JoinPrediction, join: Join, side: Side, catalog: Catalog): HotValues | Phrase {
  const { hotKeys, keys, label } = prediction[side];
  const ordinary = likely(prediction.tasksBefore?.median.rows) ?? 0;
  const standing = hotKeys.filter(({ rows }) => rows > ordinary);
  const hot = standing.length > 0 ? standing : hotKeys;
  if (hot.length === 0) return phrase`No hot key of ${code(label)} is declared.`;

  const equalities = keyEqualities(join, fullCondition(prediction, join));
  const candidates = keyEqualities(prediction.join).flatMap((planned, index, all) => {
    const values = [...new Set(hot.map((key) => key.values[index]))];
    const known = values.filter((value) => value !== undefined);
    const written = equalities.find((one) => exprKey(one[side]) === exprKey(planned[side]));
    return all.length === keys.length && known.length === values.length ? { written, known } : [];
  });
  // Of a composite key, the column with the most values picks out the fewest other rows.
  const distinct = ({ written }: (typeof candidates)[number]): number =>
    written && keyPair(join, written) ? (tableColumn(join[side], written[side], catalog)?.stats?.distinct ?? 0) : -1;
  const [best] = candidates.sort((a, b) => distinct(b) - distinct(a));
  const key = best?.written && keyPair(join, best.written);
  if (!best) return phrase`The hot keys' values are not declared, only their shares.`;
  if (!key) return phrase`The hot key is computed in the condition. Give it a column of its own first.`;
  if (!isKnown(key.type))
    return phrase`Declare the type of ${code(key[side].name)} on both sides, which decides what its hot values are.`;
  const values = best.known.filter((value) => value !== null);
  if (values.length > MAX_HOT_VALUES)
    return phrase`More than ${MAX_HOT_VALUES} keys are hot, which is too many to list in code.`;
  const lists = hotLists(values, key.type);
  if ("refused" in lists) return lists.refused;
  const nulls = best.known.includes(null) && (keepsUnmatched(join, side) || best.written?.nullSafe === true);
  if (values.length === 0 && !nulls) return phrase`Only NULL is hot, and Spark drops those rows before the shuffle.`;
  return {
    key,
    values,
    lists,
    nulls,
    measured: tableColumn(join[side], key[side].attribute, catalog)?.table.measured?.date,
  };
}
