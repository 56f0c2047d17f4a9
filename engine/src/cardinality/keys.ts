import { concatMap, type Missing, type Origin, type Phrase } from "../base";
import type { Expr } from "../logical";
import { computedId, type Dataset, groupWith, uniqueKeyWithin } from "./dataset";
import { type Group, narrowed } from "./distribution/cells";
import { distinctCombinations } from "./distribution/distinct";
import { isMany, isNull, type Many, type Values } from "./distribution/values";
import { gathered, type KnownEstimate, type Rows, ranged, resized, total, unknown } from "./estimate";

/** Some values of a key that are all as frequent. */
export interface KeyCell {
  /** One for each of the key's expressions. */
  readonly values: readonly Values[];
  readonly rows: number;
  /** Absent where they are not counted. */
  readonly keys: number | undefined;
}

/** How rows fall on the values of some expressions. */
export interface KeyDistribution {
  readonly rows: Rows;
  /** Absent where the rows are unknown. */
  readonly cells: readonly KeyCell[] | undefined;
  readonly distinct: Rows;
  readonly unique: boolean | undefined;
  /** What hides whether some values are hot. With nothing here, `cells` can be relied on. */
  readonly missing: readonly Missing[];
  readonly assumptions: readonly Phrase[];
}

export const evenValuesOf = (cells: readonly { values: readonly Values[] }[]): Many[] =>
  concatMap(cells, ({ values }) => values.filter(isMany));

function distinctOf(cells: readonly KeyCell[], rows: KnownEstimate, even: readonly Many[]): Rows {
  if (cells.some(({ keys }) => keys === undefined)) return unknown(gathered(...even.map(({ missing }) => missing)));
  const likely = total(cells, ({ keys }) => keys as number);
  const { low, high } = resized(rows, likely);
  const most = total(cells, ({ values }) => values.reduce((a, it) => a * (isMany(it) ? (it.count ?? Infinity) : 1), 1));
  return ranged(low, likely, Math.min(high, rows.likely === 0 ? high : most), rows.assumptions);
}

/** `group` holds the keys' values as computed columns, as `groupWith` gives it. */
export function distributionIn(data: Dataset, keys: readonly Expr[], group: Group): KeyDistribution {
  const { rows } = data;
  const declared = uniqueKeyWithin(data, keys) !== undefined;
  if (!rows.known)
    return {
      rows,
      cells: undefined,
      distinct: rows,
      unique: declared || undefined,
      missing: rows.missing,
      assumptions: [],
    };
  const ids = keys.map((_, index) => computedId(index));
  const cells = narrowed(group, ids).cells.map(({ share, values }): KeyCell => {
    const own = share * rows.likely;
    return { values, rows: own, keys: declared ? own : distinctCombinations(values, own) };
  });
  const even = declared ? [] : [...new Set(evenValuesOf(cells))];
  const distinct = declared ? rows : distinctOf(cells, rows, even);
  const repeats = cells.some((cell) => cell.rows > 1.01 * (cell.keys ?? Infinity) && !cell.values.some(isNull));
  const neverRepeats = keys.length === 1 && distinct.known && rows.low === rows.high && rows.likely > 0;
  return {
    rows,
    cells,
    distinct,
    unique: declared || (repeats ? false : neverRepeats || undefined),
    missing: gathered(...even.map((values) => (values.shapeless ? values.missing : []))),
    assumptions: gathered(...even.map(({ assumptions }) => assumptions)),
  };
}

export const keyDistribution = (data: Dataset, keys: readonly Expr[], origin: Origin): KeyDistribution =>
  distributionIn(data, keys, groupWith(data, data.rows.known ? keys : [], origin));
