import { code, concatMap, type Missing, phrase } from "../../base";
import type { ColumnStats, Portion, TableStats } from "../../catalog";
import type { Attribute, Scan } from "../../logical";
import { type Dataset, datasetOf, type IsLive, type UniqueKey, unknownData } from "../dataset";
import { type Cell, coarsened, type Group, normalised, shareOf } from "../distribution/cells";
import { spanOf } from "../distribution/number-line";
import { type Many, many, NULL, one, unnamed, widthOf } from "../distribution/values";
import { exact } from "../estimate";
import { rowsIn, statsByName } from "../table-columns";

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
function tailOf({ scan, attribute, stats, isUnique }: ScannedColumn, rows: number): Many {
  const { name, type } = attribute;
  const { distinct = type.kind === "boolean" ? 2 : undefined, hot = [], min, max, nulls } = stats;
  const span = spanOf([min, max], type);
  const stated = isUnique ? rows : distinct === undefined ? undefined : Math.min(distinct - hot.length, rows);
  const count = stated === undefined ? undefined : Math.max(1, Math.min(stated, span?.whole ? widthOf(span) : stated));
  const column = code(`${scan.table}.${name}`);
  const isTakenAsEven = count !== undefined && !isUnique && !stats.hot;
  return many(type, count, {
    span,
    rowsPerValue: count ? Math.max(1, rows / count) : 1,
    excluded: new Set(concatMap(hot, ({ value }) => value ?? [])),
    shapeless: count === undefined && !stats.hot,
    missing: count === undefined ? [lacking(scan, "distinct", name)] : [],
    nullsMissing: nulls ? undefined : lacking(scan, "nulls", name),
    assumptions: [
      ...(isTakenAsEven ? [phrase`${column} is even, as it lists no hot values`] : []),
      ...(count === undefined && stats.hot
        ? [phrase`${column} has many values, as it states no ${code("distinct")}`]
        : []),
    ],
  });
}

function columnGroup(column: ScannedColumn): Group {
  const { scan, attribute, stats, rows } = column;
  const { distinct, hot = [], nulls } = stats;
  if (rows === 0) return { columns: [attribute.id], cells: [] };
  const share = (portion: Portion): number => rowsIn(portion, rows) / rows;
  const cells: Cell[] = hot.map(({ value, portion }, index) => ({
    share: share(portion),
    values: [
      value === undefined ? unnamed(`${scan.table}.${attribute.name}#${index}`, distinct) : one(value, distinct),
    ],
  }));
  if (nulls) cells.push({ share: share(nulls), values: [NULL] });
  const rest = 1 - shareOf(cells);
  const listsAll = distinct !== undefined && hot.length >= distinct && rest < 1;
  if (rest * rows >= 0.5 && !listsAll) cells.push({ share: rest, values: [tailOf(column, rest * rows)] });
  return { columns: [attribute.id], cells: coarsened(normalised(cells)) };
}

export function scannedData(scan: Scan, table: TableStats | undefined, isLive: IsLive): Dataset {
  if (!table) return unknownData([lacking(scan, "table")]);
  const { columns } = scan;
  const { rows, measured } = table;
  const declared = statsByName(table);
  const statsOf = ({ name }: Attribute): Partial<ColumnStats> => declared.get(name.toLowerCase()) ?? {};
  const nullsIn = (attribute: Attribute): number => rowsIn(statsOf(attribute).nulls ?? { rows: 0 }, rows ?? 1);
  const keyNames = table.primaryKey?.map((name) => name.toLowerCase()) ?? [];
  const primary = keyNames.length > 0 ? columns.filter(({ name }) => keyNames.includes(name.toLowerCase())) : [];
  const isUnique = (attribute: Attribute): boolean =>
    (keyNames.length === 1 && attribute === primary[0]) ||
    (rows !== undefined &&
      !statsOf(attribute).hot?.some(({ portion }) => rowsIn(portion, rows) > 1) &&
      (statsOf(attribute).distinct ?? -1) >= rows - nullsIn(attribute));
  const keys = columns.filter((it) => isUnique(it) && nullsIn(it) <= 1).map((attribute) => [attribute]);
  if (keyNames.length > 1 && primary.length === keyNames.length) keys.push(primary);
  const uniqueKeys = keys.map((key): UniqueKey => ({ columns: key.map(({ id }) => id), coverage: 1 }));
  if (rows === undefined) return unknownData([lacking(scan, "rows")], uniqueKeys);

  const groups = columns
    .filter(({ id }) => isLive(id))
    .map((attribute) => {
      const stated = statsOf(attribute);
      const stats = primary.includes(attribute) && !stated.nulls ? { ...stated, nulls: { rows: 0 } } : stated;
      return columnGroup({ scan, attribute, stats, rows, isUnique: isUnique(attribute) });
    });
  const sample = measured?.sample ?? 1;
  const sampled =
    sample < 1
      ? [phrase`${code(scan.table)} is like the ${Number((sample * 100).toPrecision(2))}% of it that was measured`]
      : [];
  return datasetOf(exact(rows, [...(scan.assumption ? [scan.assumption] : []), ...sampled]), groups, uniqueKeys);
}
