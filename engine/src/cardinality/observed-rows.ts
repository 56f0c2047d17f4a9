// Puts what a run has measured in place of the estimates. The operators above go on from there as from any estimate, so a
// hot key that the run has shown reaches every later step, and a salt spreads it.
import { assumed, concatMap, phrase } from "../base";
import type { ObservedKeys, ObservedRows, ObservedSpread } from "../catalog";
import {
  type Attribute,
  childrenOf,
  hasPassed,
  outputOf,
  type Plan,
  type RowTest,
  referencesOf,
  rowSourceOf,
  testsBeyond,
} from "../logical";
import { FULL, LEAST_BYTES, type Thinning } from "./column-widths";
import { byColumn, type Dataset, groupOver, groupsOf } from "./dataset";
import { type Cell, type ColumnGroup, distinctCombinations, marginal, normalised, shareOf } from "./distribution/cells";
import { isNull, isUniform, NULL, uniformValues, unknownValue, type Values } from "./distribution/values";
import { exact, gathered, ranged, total } from "./estimate";
import { COUNT_IS_GUESSED } from "./keys";
import { filtered, quoted } from "./operators/filter";
import type { Widths } from "./row-widths";

const AS_MEASURED = assumed("background", phrase`the data is as the run measured it`);

/** Stated statistics stand while their hottest key is within this factor of the run's. */
const AGREES = 1.1;
/** A stated hot value lends its name to a measured key whose rows are within this factor of its own. */
const MAY_BE_SAME = 3;

const isWithin = (factor: number, a: number, b: number): boolean => a <= factor * b && b <= factor * a;
const isOneKey = ({ values }: Cell): boolean => !values.some(isUniform);
const mayHideHotKey = ({ values }: Cell): boolean => values.some((it) => isUniform(it) && it.unknownShape);
const isCounted = ({ values }: Cell): boolean => values.every((it) => !isUniform(it) || it.count !== undefined);

/** Keys that differ in their first column. The others follow from it, so that they add no combinations. */
function evenValues(columns: readonly Attribute[], rows: number, distinct = rows): Values[] {
  const count = Math.max(1, Math.min(rows, distinct));
  const details = { rowsPerValue: Math.max(1, rows / count), sources: [Symbol()], assumptions: [COUNT_IS_GUESSED] };
  return columns.map(({ type }) => uniformValues(type, count, details));
}

/** Where the run does not show how the keys fall, they still get a count, so that a join can match them up. */
function countedCells(cells: readonly Cell[], { columns, distinct }: ObservedKeys, rows: number): readonly Cell[] {
  if (distinct === undefined) return cells;
  return cells.map((cell) => {
    if (isCounted(cell)) return cell;
    const even = evenValues(columns, cell.share * rows, distinct);
    const counted = (it: Values, at: number): Values => {
      const guessed = even[at] as Values;
      if (!isUniform(it) || !isUniform(guessed)) return it;
      return { ...guessed, unknownShape: it.unknownShape, missing: it.missing, nullsMissing: it.nullsMissing };
    };
    return { ...cell, values: cell.values.map(counted) };
  });
}

function agrees(cells: readonly Cell[], { hot: [hottest], ceiling }: ObservedSpread, rows: number): boolean {
  if (cells.some(mayHideHotKey) || !cells.every(isCounted)) return false;
  const eachKey = ({ share, values }: Cell): number =>
    (share * rows) / Math.max(1, distinctCombinations(values, share * rows) ?? Infinity);
  const stated = cells.reduce((a, b) => (eachKey(b) > eachKey(a) ? b : a));
  return hottest
    ? isWithin(AGREES, eachKey(stated), hottest.rows) && stated.values.some(isNull) === hottest.isNull
    : eachKey(stated) <= ceiling;
}

/** The run's hot keys and an even rest. What the statistics say of the values is kept where the run does not deny it. */
function spreadCells(stated: readonly Cell[], keys: ObservedKeys, spread: ObservedSpread, rows: number): Cell[] {
  const { columns } = keys;
  const unclaimed = stated.filter(isOneKey).sort((a, b) => b.share - a.share);
  const restRows = Math.max(0, rows - total(spread.hot, (key) => key.rows));
  const others = stated.filter((cell) => !isOneKey(cell));
  const statedCount = total(others, ({ share, values }) => distinctCombinations(values, share * rows) ?? Infinity);
  const isUsable = statedCount < Infinity && statedCount * spread.ceiling >= restRows;
  const distinct = Math.max(keys.distinct ?? restRows, restRows / spread.ceiling);
  const count = (isUsable ? statedCount : Math.min(distinct, restRows)) + spread.hot.length;

  const hot = spread.hot.map((key): Cell => {
    const at = unclaimed.findIndex(
      ({ share, values }) => values.some(isNull) === key.isNull && isWithin(MAY_BE_SAME, share * rows, key.rows),
    );
    const [named] = at < 0 ? [] : unclaimed.splice(at, 1);
    const unnamed = (_: Attribute, place: number): Values =>
      key.isNull ? NULL : unknownValue(`${place} ${key.label}`, count);
    return { share: key.rows / rows, values: named?.values ?? columns.map(unnamed) };
  });
  if (restRows < 1) return normalised(hot);
  const rest = isUsable
    ? [...others, ...unclaimed.filter(({ share }) => share * rows <= spread.ceiling)]
    : [{ share: 1, values: evenValues(columns, restRows, distinct) }];
  const settled = (it: Values): Values => (isUniform(it) && it.unknownShape ? { ...it, unknownShape: false } : it);
  const scale = restRows / rows / shareOf(rest);
  return normalised([
    ...hot,
    ...rest.map(({ share, values }) => ({ share: share * scale, values: values.map(settled) })),
  ]);
}

function withKeys(data: Dataset, keys: ObservedKeys, rows: number): Dataset {
  const { columns, spread } = keys;
  const ids = columns.map(({ id }) => id);
  const stated = marginal(groupOver(data, columns), ids).cells;
  if (spread ? agrees(stated, spread, rows) : stated.every(isCounted)) return data;
  const cells = spread ? spreadCells(stated, keys, spread, rows) : countedCells(stated, keys, rows);
  const beside = concatMap(groupsOf(data), (group): ColumnGroup[] => {
    const left = group.columns.filter((id) => !ids.includes(id));
    return left.length > 0 ? [marginal(group, left)] : [];
  });
  const repeats = ({ columns: unique }: Dataset["uniqueKeys"][number]): boolean =>
    !!spread?.hot.some((key) => !key.isNull) && unique.every((id) => ids.includes(id));
  return {
    ...data,
    groups: byColumn([...beside, { columns: ids, cells }]),
    uniqueKeys: data.uniqueKeys.filter((key) => !repeats(key)),
  };
}

/** Scales the columns, so that a row has its measured size, and a hot key's row saves what it saved in the run. */
function withWidth(data: Dataset, { width, keys, rows }: ObservedRows, widths: Widths): Dataset {
  if (!width) return data;
  const { columns } = width;
  const filled = widths.fit(columns, width.bytes);
  const thinning = new Map(data.thinning);
  const compressedOf = (column: Attribute): number => Math.max(LEAST_BYTES, widths.of(column).compressed);
  const isKey = ({ id }: Attribute): boolean => keys?.columns.some((key) => key.id === id) ?? false;
  const [ofKeys, ofOthers] = [columns.filter(isKey), columns.filter((column) => !isKey(column))].map((some) =>
    total(some, compressedOf),
  ) as [number, number];
  const mean = width.compressed ?? ofKeys + ofOthers;
  const hotShare = Math.min(0.99, total(keys?.spread?.hot ?? [], (key) => key.rows) / rows);
  const hotRow = Math.min(mean, keys?.spread?.hotRowBytes ?? (mean * ofOthers) / (ofKeys + ofOthers));
  // The mean is that of the hot rows and the ordinary ones together.
  const saved = (mean - hotRow) / (1 - hotShare);
  const variedOf = (column: Attribute): Thinning["varied"] =>
    ofKeys === 0 || ofOthers === 0 ? mean / (ofKeys + ofOthers) : isKey(column) ? saved / ofKeys : hotRow / ofOthers;
  for (const column of columns) thinning.set(column.id, { ...FULL, filled, varied: variedOf(column) });
  return { ...data, thinning };
}

/** The measured rows after tests that the run did not make. `estimate` is what the operators beneath have given. */
function withTests(measured: Dataset, tests: readonly RowTest[], estimate: Dataset, plan: Plan): Dataset {
  const shown = new Set(outputOf(plan).map(({ id }) => id));
  const isShown = ({ expr }: RowTest): boolean => referencesOf(expr).every(({ id }) => shown.has(id));
  const [unseen] = tests.filter((test) => !test.inferred && !isShown(test));
  const kept = filtered(
    measured,
    tests.filter(isShown).map(({ expr }) => expr),
    plan.origin,
    plan,
  );
  if (!unseen || !kept.rows.known) return kept;
  if (estimate.rows.known && estimate.rows.likely < kept.rows.likely) return { ...kept, rows: estimate.rows };
  const keepsAll = assumed("share", phrase`${quoted(unseen.expr)} keeps every row, as the run did not test it`);
  const { likely, high, assumptions } = kept.rows;
  return { ...kept, rows: ranged(0, likely, high, gathered(assumptions, [keepsAll]), { least: 0, settledBy: [] }) };
}

/** What the run has measured of an operator's rows. */
interface Measured {
  /** Those that are in its data by now. The others wait for a column that is computed later. */
  readonly applied: ReadonlySet<ObservedRows>;
  /** No test has been added since the run. */
  readonly isExact: boolean;
  readonly tasks: number | undefined;
}

/** Finds the operators of one optimized plan that give rows which were measured. */
export class RowObserver {
  private readonly bySource = new Map<string, ObservedRows[]>();
  private readonly measured = new Map<Plan, Measured>();
  private readonly ids: ReadonlySet<number>;

  constructor(
    observed: readonly ObservedRows[],
    operators: readonly Plan[],
    private readonly widths: Widths,
  ) {
    // Of two that describe the same keys, the one that shows their spread has the last word.
    for (const rows of observed.toSorted((a, b) => Number(!!a.keys?.spread) - Number(!!b.keys?.spread)))
      this.bySource.set(rows.source, [...(this.bySource.get(rows.source) ?? []), rows]);
    this.ids = new Set(concatMap(operators, outputOf).map(({ id }) => id));
  }

  at(plan: Plan): Omit<Measured, "applied"> | undefined {
    return this.measured.get(plan);
  }

  /** The operator's estimated data, with what was measured of it. Its inputs have been here before. */
  correct(plan: Plan, estimate: Dataset): Dataset {
    const source = rowSourceOf(plan);
    const fitting = (this.bySource.get(source.id) ?? [])
      .filter(({ tests }) => tests.every((key) => hasPassed(source, key)))
      .map((observed) => ({ observed, added: testsBeyond(source, observed.tests) }));
    const fewest = Math.min(...fitting.map(({ added }) => added.length));
    const closest = fitting.filter(({ added }) => added.length === fewest);
    const [first] = closest;
    if (!first) return estimate;

    const [child, another] = childrenOf(plan);
    const before = child && !another && rowSourceOf(child).id === source.id ? this.measured.get(child) : undefined;
    const applied = new Set(before?.applied);
    const due = closest.flatMap(({ observed }) => {
      const own = applied.has(observed) ? undefined : this.inColumnsOf(plan, observed);
      if (own) applied.add(observed);
      return own ?? [];
    });
    const tasks = closest.find(({ observed }) => observed.tasks)?.observed.tasks;
    this.measured.set(plan, { applied, tasks, isExact: first.added.every(({ inferred }) => inferred) });
    if (due.length === 0 && closest.some(({ observed }) => applied.has(observed))) return estimate;

    const { rows } = first.observed;
    const groups = byColumn(groupsOf(estimate).filter(({ cells }) => cells.length > 0));
    let data: Dataset = { ...estimate, groups, rows: exact(rows, [AS_MEASURED]) };
    for (const observed of rows > 0 ? due : [])
      data = withWidth(observed.keys ? withKeys(data, observed.keys, rows) : data, observed, this.widths);
    return first.added.length > 0 ? withTests(data, first.added, estimate, plan) : data;
  }

  /** The observation in terms of the operator's columns, if it has them all. The optimizer gives some columns new ids. */
  private inColumnsOf(plan: Plan, observed: ObservedRows): ObservedRows | undefined {
    const output = outputOf(plan);
    const find = (wanted: readonly Attribute[] = []): Attribute[] | undefined => {
      const found = wanted.flatMap(
        ({ id, name }) => output.find((own) => (this.ids.has(id) ? own.id === id : own.name === name)) ?? [],
      );
      return found.length === wanted.length ? found : undefined;
    };
    const { keys, width } = observed;
    const keyColumns = find(keys?.columns);
    const columns = find(width?.columns.filter(({ id }) => this.ids.has(id)));
    if (!keyColumns || !columns) return undefined;
    const all = find(width?.columns);
    return {
      ...observed,
      keys: keys && { ...keys, columns: keyColumns },
      width: width && all && { ...width, columns: all },
    };
  }
}
