import { code, lineOf, listOf, type Origin, phrase } from "../../base";
import { type Expr, exprText } from "../../logical";
import { byColumn, computedId, type Dataset, groupsBeside, groupWith, thinned } from "../dataset";
import { normalised } from "../distribution/cells";
import { plainColumn } from "../distribution/comparisons";
import { distinctCombinations } from "../distribution/distinct";
import { isMany, type Many, settled, type Values } from "../distribution/values";
import { gathered, type KnownEstimate, mapped, type Rows, ranged } from "../estimate";
import { distributionIn } from "../keys";

const MAX_NAMED_KEYS = 3;

function rowsLeft(
  rows: KnownEstimate,
  distinct: Rows,
  each: number,
  keys: readonly Expr[],
  origin: Origin,
): KnownEstimate {
  if (distinct.known) {
    const upTo = (end: "likely" | "high"): number => Math.min(rows[end], distinct[end] * each);
    return ranged(distinct.low, upTo("likely"), upTo("high"), rows.assumptions);
  }
  const names = keys.slice(0, MAX_NAMED_KEYS).map((key) => code(exprText(key)));
  const named = listOf(keys.length > MAX_NAMED_KEYS ? [...names, "more"] : names);
  const assumption = phrase`no two rows have the same ${named} (${lineOf(origin)}), as the statistics do not count the values`;
  return ranged(0, rows.likely, rows.high, gathered(rows.assumptions, [assumption]));
}

/** Up to `each` rows for each value of the keys, which are added as computed columns. */
export function firstRowsOfEach(input: Dataset, keys: readonly Expr[], each: number, origin: Origin): Dataset {
  const { rows } = input;
  if (keys.length === 0)
    return { ...input, rows: rows.known ? mapped(rows, (amount) => Math.min(amount, each)) : ranged(0, each, each) };
  if (!rows.known) return input;
  const group = groupWith(input, keys, origin);
  const { distinct, unique } = distributionIn(input, keys, group);
  // A hot value is no longer hot: each cell is left with as many rows as it has keys.
  const cells = group.cells.map(({ share, values }) => {
    const own = share * rows.likely;
    const counted = unique ? own : (distinctCombinations(values.slice(-keys.length), own) ?? own);
    const evened = (it: Values): Values =>
      isMany(it) ? { ...(settled(it, own) as Many), rowsPerValue: 1, assumptions: [] } : it;
    return { share: Math.min(own, counted * each), values: values.map(evened) };
  });
  const groups = byColumn([...groupsBeside(input, group), { ...group, cells: normalised(cells) }]);
  return { ...input, rows: rowsLeft(rows, distinct, each, keys, origin), groups };
}

/** The ids under which `deduplicated` holds its keys. */
export const keyIdsOf = (keys: readonly Expr[]): number[] =>
  keys.map((key, index) => (key.kind === "attribute" ? key.id : computedId(index)));

/** One row for each value of the keys. Other columns keep the values that they had. */
export function deduplicated(input: Dataset, keys: readonly Expr[], origin: Origin): Dataset {
  const data = firstRowsOfEach(input, keys, 1, origin);
  const left = (data.rows.known && data.rows.likely) || 1;
  const share = Math.min(1, left / ((input.rows.known && input.rows.likely) || 1));
  // The rows with a NULL key would have made one group.
  const dropped = [...input.droppedNulls].map(([id, ratio]): [number, number] => [
    id,
    keys.length === 1 && plainColumn(keys[0] as Expr)?.id === id ? 1 / left : ratio,
  ]);
  const uniqueKeys = [{ columns: keyIdsOf(keys), coverage: 1 }, ...thinned(input.uniqueKeys, share)];
  return { ...data, uniqueKeys, droppedNulls: new Map(dropped) };
}
