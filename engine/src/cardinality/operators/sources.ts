import { assumed, code, concatMap, formatRows, type Missing, phrase } from "../../base";
import {
  type ColumnStats,
  describedRows,
  type Histogram,
  type Portion,
  portionRows,
  rowsIn,
  seriesOf,
  statsByName,
  type TableStats,
} from "../../catalog";
import { type Attribute, type Expr, evaluate, type LocalData, type Range, type Scan } from "../../logical";
import { calendarSpan, isDatetime, isHashedText, type KnownValue } from "../../spark";
import { type Dataset, datasetOf, type IsLive, type UniqueKey, unknownData, unmodelled } from "../dataset";
import { type Cell, type ColumnGroup, coarsened, merged, normalised, shareOf } from "../distribution/cells";
import { groupOfFineRows } from "../distribution/histograms";
import { longTailOf } from "../distribution/long-tail";
import {
  FEW_VALUES,
  intervalOf,
  isUniform,
  lazyEnumeration,
  listed,
  NULL,
  type SingleValue,
  singleValue,
  type UniformValues,
  uniformValues,
  unknownValue,
  unknownValues,
  widthOf,
} from "../distribution/values";
import { atLeast, exact, total } from "../estimate";

type Field = Extract<Missing, { kind: "statistic" }>["field"];

interface ScannedColumn {
  readonly scan: Scan;
  readonly attribute: Attribute;
  readonly stats: Partial<ColumnStats>;
  readonly rows: number;
  readonly isUnique: boolean;
}

const lacking = ({ table, origin }: Scan, field: Field, column?: string): Missing => ({
  kind: "statistic",
  table,
  column,
  field,
  origin,
});

/** The values that are neither hot nor NULL. */
function tailOf({ scan, attribute, stats, isUnique, rows: allRows }: ScannedColumn, rows: number): UniformValues {
  const { name, type } = attribute;
  const { distinct = type.kind === "boolean" ? 2 : undefined, hot = [], min, max, nulls } = stats;
  const interval = intervalOf([min, max], type);
  const stated = isUnique ? rows : distinct === undefined ? undefined : Math.min(distinct - hot.length, rows);
  const count =
    stated === undefined ? undefined : Math.max(1, Math.min(stated, interval?.whole ? widthOf(interval) : stated));
  const column = code(`${scan.table}.${name}`);
  const isTakenAsEven = count !== undefined && !isUnique && !stats.hot;
  return uniformValues(type, count, {
    interval,
    span: isDatetime(type) ? undefined : calendarSpan(name, type, min, max),
    rowsPerValue: count ? Math.max(1, rows / count) : 1,
    tail: count
      ? longTailOf(
          // A value that is listed only because a filter names it says nothing of the trend.
          hot
            .map(({ portion }) => portionRows(portion, allRows))
            .filter((own) => own > rows / count)
            .sort((a, b) => b - a)
            .slice(0, FEW_VALUES),
          rows / count,
        )
      : undefined,
    patterns: stats.patterns && new Map(stats.patterns.map(({ hash, others }) => [hash, others])),
    excluded: new Set(concatMap(hot, ({ value }) => value ?? [])),
    unknownShape: count === undefined && !stats.hot,
    missing: count === undefined ? [lacking(scan, "distinct", name)] : [],
    nullsMissing: nulls ? undefined : lacking(scan, "nulls", name),
    uncounted: isTakenAsEven && count > 1 && count <= FEW_VALUES ? lacking(scan, "hot", name) : undefined,
    assumptions: [
      ...(isTakenAsEven ? [assumed("keys", phrase`${column} is even, as it lists no hot values`)] : []),
      ...(count === undefined && stats.hot
        ? [assumed("keys", phrase`${column} has many values, as it states no ${code("distinct")}`)]
        : []),
    ],
  });
}

function hotValue(value: KnownValue, { distinct, patterns }: Partial<ColumnStats>): SingleValue {
  const single = singleValue(value, distinct);
  if (!patterns || !isHashedText(value)) return single;
  return { ...single, patterns: new Map(patterns.map(({ hash, hot }) => [hash, Number(hot.includes(value.hash))])) };
}

function columnGroup(column: ScannedColumn): ColumnGroup {
  const { scan, attribute, stats, rows } = column;
  const { distinct, hot = [], nulls } = stats;
  if (rows === 0) return { columns: [attribute.id], cells: [] };
  const share = (portion: Portion): number => portionRows(portion, rows) / rows;
  const cells: Cell[] = hot.map(({ value, portion }, index) => ({
    share: share(portion),
    values: [
      value === undefined ? unknownValue(`${scan.table}.${attribute.name}#${index}`, distinct) : hotValue(value, stats),
    ],
  }));
  if (nulls) cells.push({ share: share(nulls), values: [NULL] });
  const rest = 1 - shareOf(cells);
  const listsAll = distinct !== undefined && hot.length >= distinct && rest < 1;
  if (rest * rows >= 0.5 && !listsAll) cells.push({ share: rest, values: [tailOf(column, rest * rows)] });
  return { columns: [attribute.id], cells: coarsened(normalised(cells)) };
}

/** The values that are neither hot nor NULL, bucket by bucket. The cells' shares are numbers of rows. */
function bucketCells(tail: UniformValues, { buckets }: Histogram, rows: number): Cell[] {
  const scale = rows / rowsIn(buckets);
  const parts = buckets.map((bucket) => {
    const interval = intervalOf([bucket.from, bucket.to], tail.type);
    const own = bucket.rows * scale;
    return { interval, own, most: bucket.distinct ?? Math.min(own, interval?.whole ? widthOf(interval) : own) };
  });
  const filled = Math.min(1, (tail.count ?? Infinity) / total(parts, ({ most }) => most));
  const assumptions = tail.assumptions.filter(({ about }) => about !== "keys");
  return parts.map(({ interval, own, most }) => {
    const count = tail.count && Math.max(1, most * filled);
    return { share: own, values: [{ ...tail, interval, count, span: undefined, uncounted: undefined, assumptions }] };
  });
}

/** One group for those of a histogram's columns that are live. */
function histogramGroup(
  scanned: readonly ScannedColumn[],
  histogram: Histogram,
  table: TableStats,
): ColumnGroup | undefined {
  const names = histogram.columns.map((name) => name.toLowerCase());
  const own = scanned.filter(({ attribute }) => names.includes(attribute.name.toLowerCase()));
  const [first] = own;
  const described = describedRows(table, histogram);
  if (!first || described === 0) return undefined;
  const ids = own.map(({ attribute }) => attribute.id);
  const columns = own.map(({ attribute: { name, type } }) => ({
    name,
    type,
    place: names.indexOf(name.toLowerCase()),
    source: Symbol(),
  }));
  const series = seriesOf(table, histogram);
  const fine = { table: table.key, columns, series, points: series?.points ?? [] };
  if (names.length > 1) {
    const others = described < first.rows ? [{ share: first.rows - described, values: own.map(() => NULL) }] : [];
    return series && groupOfFineRows(ids, { ...fine, others });
  }
  const plain = columnGroup(first);
  const cells = plain.cells.map(({ share, values }) => ({ share: share * first.rows, values }));
  const named = cells.filter(({ values }) => !values.some(isUniform));
  if (series) return groupOfFineRows(ids, { ...fine, others: named });
  const [tail] = concatMap(cells, ({ values }) => values.filter(isUniform));
  if (!tail || first.attribute.type.kind === "string") return undefined;
  return { ...plain, fine: { ...fine, others: [...named, ...bucketCells(tail, histogram, described)] } };
}

/** A table has no fewer rows than any of its columns has values. */
const leastRows = ({ atLeast, columns }: TableStats): number | undefined =>
  atLeast?.rows ? columns.reduce((most, { distinct = 0 }) => Math.max(most, distinct), atLeast.rows) : undefined;

export function scannedData(scan: Scan, table: TableStats | undefined, isLive: IsLive): Dataset {
  if (!table) return unknownData([lacking(scan, "table")]);
  const { columns } = scan;
  const { rows, measured } = table;
  const declared = statsByName(table);
  const statsOf = ({ name }: Attribute): Partial<ColumnStats> => declared.get(name.toLowerCase()) ?? {};
  const nullsIn = (attribute: Attribute): number => portionRows(statsOf(attribute).nulls ?? { rows: 0 }, rows ?? 1);
  const keyNames = table.primaryKey?.map((name) => name.toLowerCase()) ?? [];
  const primary = keyNames.length > 0 ? columns.filter(({ name }) => keyNames.includes(name.toLowerCase())) : [];
  const isUnique = (attribute: Attribute): boolean =>
    (keyNames.length === 1 && attribute === primary[0]) ||
    (rows !== undefined &&
      !statsOf(attribute).hot?.some(({ portion }) => portionRows(portion, rows) > 1) &&
      (statsOf(attribute).distinct ?? -1) >= rows - nullsIn(attribute));
  const keys = columns.filter((it) => isUnique(it) && nullsIn(it) <= 1).map((attribute) => [attribute]);
  if (keyNames.length > 1 && primary.length === keyNames.length) keys.push(primary);
  const uniqueKeys = keys.map((key): UniqueKey => ({ columns: key.map(({ id }) => id), coverage: 1 }));
  const least = rows ?? leastRows(table);
  if (least === undefined) return unknownData([lacking(scan, "rows")], uniqueKeys);

  const scanned = columns
    .filter(({ id }) => isLive(id))
    .map((attribute) => {
      const stated = statsOf(attribute);
      const stats = primary.includes(attribute) && !stated.nulls ? { ...stated, nulls: { rows: 0 } } : stated;
      // A lower bound does not tell how many values a key has.
      return { scan, attribute, stats, rows: least, isUnique: rows !== undefined && isUnique(attribute) };
    });
  const counted = concatMap(table.histograms ?? [], (histogram) => histogramGroup(scanned, histogram, table) ?? []);
  const others = scanned.filter(({ attribute }) => !counted.some((group) => group.columns.includes(attribute.id)));
  const groups = [...counted, ...others.map(columnGroup)];
  const sample = measured?.sample ?? 1;
  const sampled =
    sample < 1
      ? [
          assumed(
            "background",
            phrase`${code(scan.table)} is like the ${Number((sample * 100).toPrecision(2))}% of it that was measured`,
          ),
        ]
      : [];
  const assumptions = [...(scan.assumption ? [assumed("guess", scan.assumption)] : []), ...sampled];
  if (rows !== undefined) return datasetOf(exact(rows, assumptions), groups, uniqueKeys);
  const noMore = phrase`${code(scan.table)} has only ${formatRows(least)}, which is a lower bound`;
  return datasetOf(atLeast(least, [...assumptions, assumed("share", noMore)]), groups, uniqueKeys);
}

/** A column of literal rows with more distinct values than this is taken as uniform. */
const MAX_SPELT_VALUES = 256;

export function rangeData(range: Range): Dataset {
  const { bounds, column } = range;
  const uniqueKeys = [{ columns: [column.id], coverage: 1 }];
  if (!bounds || bounds.step === 0n) return unknownData(unmodelled(range, "range"), uniqueKeys);
  const { start, end, step } = bounds;
  const rows = Math.max(0, Math.ceil(Number(end - start) / Number(step)));
  const ends = [Number(start), Number(start) + (rows - 1) * Number(step)];
  const stepped = lazyEnumeration(rows, () => Array.from({ length: rows }, (_, index) => start + BigInt(index) * step));
  const ids = uniformValues(column.type, rows, {
    interval: { min: Math.min(...ends), max: Math.max(...ends), whole: true },
    enumeration: step === 1n ? undefined : stepped,
  });
  const cells = rows === 0 ? [] : [{ share: 1, values: [rows === 1 ? singleValue(start) : ids] }];
  return datasetOf(exact(rows), [{ columns: [column.id], cells }], uniqueKeys);
}

export function localData(local: LocalData, isLive: IsLive): Dataset {
  const { rows, rowCount } = local;
  const gaps = unmodelled(local, local.source === "values" ? "VALUES" : "createDataFrame");
  if (rowCount === undefined) return unknownData(gaps);
  const columns = concatMap(local.columns, ({ id, type }, at) => {
    if (!isLive(id)) return [];
    const values = rows?.map((row) => evaluate(row[at] as Expr));
    const known = values?.every((value) => value !== undefined) ? values : undefined;
    return { id, type, known, columnCount: new Set(known).size };
  });
  const groups = columns.map(({ id, type, known, columnCount }): ColumnGroup => {
    if (!known)
      return { columns: [id], cells: rowCount === 0 ? [] : [{ share: 1, values: [unknownValues(type, gaps)] }] };
    if (columnCount <= MAX_SPELT_VALUES)
      return {
        columns: [id],
        cells: merged(known.map((it) => ({ share: 1 / rowCount, values: [singleValue(it, columnCount)] }))),
      };
    const present = known.filter((value) => value !== null);
    return {
      columns: [id],
      cells: [{ share: 1, values: [listed(present, type, { rowsPerValue: rowCount / columnCount })] }],
    };
  });
  const uniqueKeys = columns
    .filter(({ columnCount }) => columnCount === rowCount)
    .map(({ id }) => ({ columns: [id], coverage: 1 }));
  return datasetOf(exact(rowCount), groups, uniqueKeys);
}
