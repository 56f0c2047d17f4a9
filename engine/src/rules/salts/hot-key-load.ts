import type { Catalog, Portion } from "../../catalog";
import { columnAt, likely, STRAGGLER_FACTOR, stragglerBytes } from "../../detectors";
import { otherSide, referencesOf } from "../../logical";
import type { JoinPrediction } from "../../runtime";
import { keepsUnmatched, keyEqualities, type Salt } from "../../salting";

/** What the declared statistics say of a salted join's key, salt aside. */
export interface KeyLoad {
  readonly hotRows: number;
  readonly spreadRows: number;
  /** As they reach the join, copies included. */
  readonly copiedRows: number;
  /** Whether the hottest key would make a straggler with this many salts on every key. 1 is no salt. */
  straggles(factor: number): boolean;
}

/** Two salts of a key often hash to one partition. */
const COLLISIONS = 2;

/** Nothing unless a key column of the spread side declares its `hot` values, if only as none. */
export function keyLoad(prediction: JoinPrediction, salt: Salt, catalog: Catalog): KeyLoad | undefined {
  const { spread, factor } = salt;
  const [spreadRows, copiedRows] = [spread, otherSide(spread)].map((side) => likely(prediction[side].rows));
  const [bytes, partitions] = [likely(prediction[spread].rowBytes), prediction[spread].shuffle?.partitions];
  const [branch] = salt[spread].branches;
  if (!spreadRows || copiedRows === undefined || !bytes || !partitions || !factor || !branch) return undefined;

  const columns = referencesOf(...branch.realKeys).flatMap(
    (key) => columnAt(branch.route.sources.get(key.id), key, catalog) ?? [],
  );
  const shufflesNulls =
    keepsUnmatched(prediction, spread) ||
    salt.combined ||
    keyEqualities(prediction.join).some(({ nullSafe }) => nullSafe);
  const bounds = columns.flatMap(({ table: { rows }, stats }) => {
    if (!rows || !stats?.hot) return [];
    const nulls = stats.nulls && shufflesNulls ? [stats.nulls] : [];
    const count = (portion: Portion): number => ("rows" in portion ? portion.rows : portion.share * rows);
    const largest = Math.max(
      rows / (stats.distinct ?? rows),
      ...[...stats.hot.map(({ portion }) => portion), ...nulls].map(count),
    );
    // A filter may spare the hot key, and an earlier join multiplies it with the rest.
    return Math.min(spreadRows, largest * Math.max(1, spreadRows / rows));
  });
  if (bounds.length === 0) return undefined;

  const hotRows = Math.min(...bounds);
  const keys = columns.reduce((product, { stats }) => product * (stats?.distinct ?? Infinity), 1);
  const straggles = (salts: number): boolean => {
    const ordinary =
      keys * salts < partitions ? 0 : (spreadRows - hotRows + (copiedRows / factor) * salts) / partitions;
    const largest = ordinary + (hotRows / salts) * Math.min(salts, COLLISIONS);
    return (
      largest >= STRAGGLER_FACTOR * ordinary && (largest * bytes) / spreadRows >= stragglerBytes(prediction.settings)
    );
  };
  return { hotRows, spreadRows, copiedRows, straggles };
}
