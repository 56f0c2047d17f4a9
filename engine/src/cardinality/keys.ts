import { type Assumption, assumed, concatMap, type Missing, type Origin, phrase } from "../base";
import { type Expr, referencesOf } from "../logical";
import { computedId, type Dataset, groupWith, uniqueKeyWithin } from "./dataset";
import { type ColumnGroup, distinctCombinations, marginal } from "./distribution/cells";
import { byFrequency } from "./distribution/long-tail";
import { type Guess, isNull, isUniform, type UniformValues, type Values } from "./distribution/values";
import { boundedLike, gathered, type KnownEstimate, type Rows, ranged, resized, total, unknown } from "./estimate";

/** Marks a count of values that only follows from a run's totals, and so shows no key to be unique. */
export const COUNT_IS_GUESSED = assumed(
  "background",
  phrase`the keys that are not hot are even, as the run counts none`,
);

/** Some values of a key that are equally frequent. */
export interface KeyCell {
  /** One for each of the key's expressions. */
  readonly values: readonly Values[];
  readonly rows: number;
  /** Absent where they are not counted. */
  readonly keys: number | undefined;
}

export const rowsOfEachKey = ({ rows, keys = Infinity }: KeyCell): number => rows / Math.max(1, keys);

export const rowsOfHottestKey = (cells: readonly KeyCell[]): number =>
  cells.reduce((most, cell) => Math.max(most, rowsOfEachKey(cell)), 0);

/** How rows fall on the values of some expressions. */
export interface KeyDistribution {
  readonly rows: Rows;
  /** Absent where the rows are unknown. */
  readonly cells: readonly KeyCell[] | undefined;
  readonly distinct: Rows;
  readonly unique: boolean | undefined;
  /** The missing statistics that could hide a hot value. If it is empty, `cells` can be relied on. */
  readonly missing: readonly Missing[];
  readonly assumptions: readonly Assumption[];
}

export const uniformValuesOf = (cells: readonly { values: readonly Values[] }[]): UniformValues[] =>
  concatMap(cells, ({ values }) => values.filter(isUniform));

/** Cuts a cell into parts whose keys really are about equally frequent. */
export function evenParts(cell: KeyCell): KeyCell[] {
  const parts = byFrequency(cell.values, cell.rows);
  if (parts.length === 1 || cell.keys === undefined || cell.keys >= cell.rows) return [cell];
  return parts.map(({ values, rows }) => ({ values, rows, keys: distinctCombinations(values, rows) }));
}

export function guessesIn(cells: readonly KeyCell[]): Guess[] {
  const guesses: Guess[] = [];
  for (const { values } of cells)
    for (const it of values) if (!isUniform(it) && it.guess && !guesses.includes(it.guess)) guesses.push(it.guess);
  return guesses;
}

function distinctOf(cells: readonly KeyCell[], rows: KnownEstimate, uniform: readonly UniformValues[]): Rows {
  if (cells.some(({ keys }) => keys === undefined)) return unknown(gathered(...uniform.map(({ missing }) => missing)));
  const likely = total(cells, ({ keys }) => keys as number);
  const { low, high } = resized(rows, likely);
  const most = total(cells, ({ values }) =>
    values.reduce((a, it) => a * (isUniform(it) ? (it.count ?? Infinity) : 1), 1),
  );
  return boundedLike(ranged(low, likely, Math.min(high, rows.likely === 0 ? high : most), rows.assumptions), rows);
}

/** `group` holds the keys' values as computed columns, as `groupWith` gives it. */
export function distributionIn(data: Dataset, keys: readonly Expr[], group: ColumnGroup): KeyDistribution {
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
  const cells = marginal(group, ids).cells.map(({ share, values }): KeyCell => {
    const own = share * rows.likely;
    return { values, rows: own, keys: declared ? own : distinctCombinations(values, own) };
  });
  const uniform = declared ? [] : [...new Set(uniformValuesOf(cells))];
  const distinct = declared ? rows : distinctOf(cells, rows, uniform);
  const repeats = cells.some((cell) => cell.rows > 1.01 * (cell.keys ?? Infinity) && !cell.values.some(isNull));
  const isCounted = distinct.known && !uniform.some(({ assumptions }) => assumptions.includes(COUNT_IS_GUESSED));
  const neverRepeats = keys.length === 1 && isCounted && rows.low === rows.high && rows.likely > 0;
  return {
    rows,
    cells,
    distinct,
    unique: declared || (repeats ? false : neverRepeats || undefined),
    missing: gathered(...uniform.map((values) => (values.unknownShape ? values.missing : []))),
    assumptions: gathered(
      ...uniform.map(({ assumptions }) => assumptions),
      guessesIn(cells).map(({ assumption }) => assumption),
    ),
  };
}

export const keyDistribution = (data: Dataset, keys: readonly Expr[], origin: Origin): KeyDistribution =>
  distributionIn(data, keys, groupWith(data, data.rows.known ? keys : [], origin));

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
  const [unstated] = concatMap(cells, (cell) =>
    valuesIn(cell).flatMap((it) => (isUniform(it) && it.nullsMissing) || []),
  );
  return nulls === 0 && unstated ? unknown([unstated]) : resized(rows, nulls);
}
