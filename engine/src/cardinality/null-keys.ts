import { concatMap } from "../base";
import { type Expr, referencesOf } from "../logical";
import type { Dataset } from "./dataset";
import { isMany, isNull } from "./distribution/values";
import { type Rows, resized, total, unknown } from "./estimate";
import type { KeyDistribution } from "./keys";

/** The rows with a NULL in one of the keys at `places`, with those that Spark's inferred filter has already dropped. */
export function nullRows(
  data: Dataset,
  keys: readonly Expr[],
  { rows, cells = [] }: KeyDistribution,
  places: readonly number[],
): Rows {
  if (!rows.known) return rows;
  const valuesIn = ({ values }: (typeof cells)[number]) => values.filter((_, at) => places.includes(at));
  const kept = total(cells, (cell) => (valuesIn(cell).some(isNull) ? cell.rows : 0));
  const columns = referencesOf(...keys.filter((_, at) => places.includes(at)));
  const before = columns.reduce((sofar, { id }) => sofar * (1 + (data.droppedNulls.get(id) ?? 0)), 1);
  const nulls = kept + rows.likely * (before - 1);
  const [unstated] = concatMap(cells, (cell) => valuesIn(cell).flatMap((it) => (isMany(it) && it.nullsMissing) || []));
  return nulls === 0 && unstated ? unknown([unstated]) : resized(rows, nulls);
}
