// Puts what a run has measured in place of the estimates. The operators above go on from there as from any estimate, so a
// hot key that the run has shown reaches every later step, and a salt spreads it.
import { assumed, concatMap, phrase } from "../base";
import type { ObservedKeys, ObservedRows, ObservedSpread } from "../catalog";
import {
  type Attribute,
  childrenOf,
  type Expr,
  hasPassed,
  outputOf,
  type Plan,
  type RowTest,
  referencesOf,
  rowSourceOf,
  splitAt,
  testsBeyond,
} from "../logical";
import { FULL, LEAST_BYTES, type Thinning } from "./column-widths";
import { byColumn, type Dataset, groupOver, groupsOf } from "./dataset";
import { type Cell, type ColumnGroup, distinctCombinations, marginal, normalised, shareOf } from "./distribution/cells";
import { isNull, isUniform, NULL, uniformValues, unknownValue, type Values } from "./distribution/values";
import { exact, total } from "./estimate";
import { COUNT_IS_GUESSED } from "./keys";
import { filtered } from "./operators/filter";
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
      key.isNull ? NULL : { ...unknownValue(`${place} ${key.label}`, count), observed: true };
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

/** What the run has measured of an operator's rows. */
interface Measured {
  /** The observations, and their keys and widths, that are in its data by now. The others wait for a computed column. */
  readonly applied: ReadonlySet<object>;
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
    private readonly dataOf: (plan: Plan) => Dataset,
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
    const nearest = fitting.filter(({ added }) => added.length === fewest);
    const [first] = nearest;
    if (!first) return estimate;

    const [child, another] = childrenOf(plan);
    const before = child && !another && rowSourceOf(child).id === source.id ? this.measured.get(child) : undefined;
    const applied = new Set(before?.applied);
    const isNew = !applied.has(first.observed);
    const keys: ObservedKeys[] = [];
    const sized: ObservedRows[] = [];
    for (const { observed } of nearest) {
      const own = this.inColumnsOf(plan, observed);
      if (observed.keys && own.keys && !applied.has(observed.keys)) keys.push(own.keys);
      if (observed.width && own.width && !applied.has(observed.width)) sized.push(own);
      for (const part of [observed, own.keys && observed.keys, own.width && observed.width])
        if (part) applied.add(part);
    }
    const tasks = nearest.find(({ observed }) => observed.tasks)?.observed.tasks;
    this.measured.set(plan, { applied, tasks, isExact: first.added.every(({ inferred }) => inferred) });
    const counted =
      isNew || keys.length > 0 ? this.withRows(plan, estimate, first.observed.rows, keys, first.added) : estimate;
    return sized.reduce((data, observed) => withWidth(data, observed, this.widths), counted);
  }

  /** The measured rows and keys, after the tests that have been `added` since the run. */
  private withRows(plan: Plan, estimate: Dataset, rows: number, keys: ObservedKeys[], added: RowTest[]): Dataset {
    const isOfKeys = ({ lifted }: RowTest): boolean =>
      referencesOf(lifted).every(({ id }) => keys.some(({ columns }) => columns.some((key) => key.id === id)));
    const late = added.filter((test) => test.filter === plan || isOfKeys(test));
    const isEarly = (expr: Expr): boolean => !late.some((test) => test.expr === expr);
    const base =
      plan.kind === "filter" && late.length > 0
        ? filtered(this.dataOf(plan.child), splitAt("and", plan.condition).filter(isEarly), plan.origin, plan.child)
        : estimate;
    const groups = byColumn(groupsOf(base).filter(({ cells }) => cells.length > 0));
    let data: Dataset = { ...base, groups, rows: exact(rows, [AS_MEASURED]) };
    for (const each of rows > 0 ? keys : []) data = withKeys(data, each, rows);
    // A test further down has left its mark on the columns already, so its share is taken from the rows that it met.
    for (const { expr, filter } of added.filter((test) => !late.includes(test))) {
      const met = { ...this.dataOf(filter.child), rows: data.rows, uniqueKeys: [] };
      data = { ...data, rows: filtered(met, [expr], filter.origin, filter.child).rows };
    }
    return filtered(
      data,
      late.map(({ lifted }) => lifted),
      plan.origin,
      plan,
    );
  }

  /** The parts of an observation whose columns the operator has. The optimizer gives some columns new ids. */
  private inColumnsOf(plan: Plan, observed: ObservedRows): ObservedRows {
    const output = outputOf(plan);
    const inOutput = <Part extends { readonly columns: readonly Attribute[] }>(part: Part | undefined) => {
      const columns = part?.columns.flatMap(
        ({ id, name }) => output.find((own) => (this.ids.has(id) ? own.id === id : own.name === name)) ?? [],
      );
      return part && columns?.length === part.columns.length ? { ...part, columns } : undefined;
    };
    return { ...observed, keys: inOutput(observed.keys), width: inOutput(observed.width) };
  }
}
