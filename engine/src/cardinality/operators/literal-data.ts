import { concatMap } from "../../base";
import { type Expr, evaluate, type LocalData, type Range } from "../../logical";
import { type Dataset, datasetOf, type IsLive, unknownData, untoldStep } from "../dataset";
import { type Group, merged } from "../distribution/cells";
import { lazyListing, listed } from "../distribution/number-line";
import { many, one, shapeless } from "../distribution/values";
import { exact } from "../estimate";

/** More different values than this are taken as even. */
const MAX_SPELT_VALUES = 256;

export function rangeData(range: Range): Dataset {
  const { bounds, column } = range;
  const uniqueKeys = [{ columns: [column.id], coverage: 1 }];
  if (!bounds || bounds.step === 0n) return unknownData(untoldStep(range, "range"), uniqueKeys);
  const { start, end, step } = bounds;
  const rows = Math.max(0, Math.ceil(Number(end - start) / Number(step)));
  const ends = [Number(start), Number(start) + (rows - 1) * Number(step)];
  const stepped = lazyListing(rows, () => Array.from({ length: rows }, (_, index) => start + BigInt(index) * step));
  const ids = many(column.type, rows, {
    span: { min: Math.min(...ends), max: Math.max(...ends), whole: true },
    listing: step === 1n ? undefined : stepped,
  });
  const cells = rows === 0 ? [] : [{ share: 1, values: [rows === 1 ? one(start) : ids] }];
  return datasetOf(exact(rows), [{ columns: [column.id], cells }], uniqueKeys);
}

export function localData(local: LocalData, isLive: IsLive): Dataset {
  const { rows, rowCount } = local;
  const gaps = untoldStep(local, local.source === "values" ? "VALUES" : "createDataFrame");
  if (rowCount === undefined) return unknownData(gaps);
  const columns = concatMap(local.columns, ({ id, type }, at) => {
    if (!isLive(id)) return [];
    const values = rows?.map((row) => evaluate(row[at] as Expr));
    const known = values?.every((value) => value !== undefined) ? values : undefined;
    return { id, type, known, among: new Set(known).size };
  });
  const groups = columns.map(({ id, type, known, among }): Group => {
    if (!known) return { columns: [id], cells: rowCount === 0 ? [] : [{ share: 1, values: [shapeless(type, gaps)] }] };
    if (among <= MAX_SPELT_VALUES)
      return { columns: [id], cells: merged(known.map((it) => ({ share: 1 / rowCount, values: [one(it, among)] }))) };
    const present = known.filter((value) => value !== null);
    return {
      columns: [id],
      cells: [{ share: 1, values: [listed(present, type, { rowsPerValue: rowCount / among })] }],
    };
  });
  const uniqueKeys = columns
    .filter(({ among }) => among === rowCount)
    .map(({ id }) => ({ columns: [id], coverage: 1 }));
  return datasetOf(exact(rowCount), groups, uniqueKeys);
}
