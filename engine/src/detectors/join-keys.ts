import { type Catalog, type ColumnStats, columnStats, type TableStats } from "../catalog";
import {
  type Attribute,
  allOf,
  type Expr,
  exprKey,
  type Join,
  outputOf,
  type Plan,
  referencesOf,
  type Side,
  splitAt,
  type VisibleColumn,
} from "../logical";
import type { JoinPrediction } from "../runtime";
import { hasColumn, type KeyEquality, keyEqualities, lineageOf } from "../salting";
import { type DataType, isKnown, UNKNOWN } from "../spark";

export const withoutImplicitCast = (expr: Expr): Expr => (expr.kind === "cast" && expr.implicit ? expr.child : expr);

/** The written condition, with the equalities that Spark pushes into it from a `WHERE`. */
export function fullCondition({ join, keys }: JoinPrediction, written: Join): Expr | undefined {
  const isInner = join.type === "inner" || join.type === "cross";
  if (!isInner || keys.left.length <= keyEqualities(written).length) return written.condition;
  const columnsOf = ({ left, right }: KeyEquality): string => `${referencesOf(left, right).map(exprKey)}`;
  const own = new Set(keyEqualities(written).map(columnsOf));
  const added = keyEqualities(written, join.condition).filter(
    (equality) =>
      !own.has(columnsOf(equality)) && referencesOf(equality.left).every((column) => hasColumn(written.left, column)),
  );
  return added.length === 0
    ? written.condition
    : allOf([...splitAt("and", written.condition), ...added.map(({ test }) => test)]);
}

/** A column of an open schema is not among those that the join lists. */
export function visibleColumn(join: Join, side: Side, attribute: Attribute): VisibleColumn {
  const columns = join.written?.[side] ?? [];
  const [rest, ...more] = columns.filter((column) => column.attribute.type.kind === "rest");
  const qualifier = rest && more.length === 0 ? rest.qualifier : [];
  return (
    columns.find((column) => column.attribute.id === attribute.id) ?? { name: attribute.name, qualifier, attribute }
  );
}

/** The columns whose names are unique. */
export function uniquelyNamed(columns: readonly VisibleColumn[]): VisibleColumn[] {
  const counts = new Map<string, number>();
  for (const { name } of columns) counts.set(name.toLowerCase(), (counts.get(name.toLowerCase()) ?? 0) + 1);
  return columns.filter(
    ({ name, attribute }) => counts.get(name.toLowerCase()) === 1 && attribute.type.kind !== "rest",
  );
}

export function namedColumns(join: Join, side: Side): VisibleColumn[] {
  const listed = join.written?.[side] ?? [];
  const isOpen = listed.some(({ attribute }) => attribute.type.kind === "rest");
  return uniquelyNamed(isOpen ? outputOf(join[side]).map((attribute) => visibleColumn(join, side, attribute)) : listed);
}

/** One equality of a join's condition between two plain columns, and the type that they are compared as. */
export interface KeyPair {
  readonly left: VisibleColumn;
  readonly right: VisibleColumn;
  readonly type: DataType;
}

/** The equality as a pair of plain columns, if it is one. */
export function keyPair(join: Join, equality: Pick<KeyEquality, Side>): KeyPair | undefined {
  const [left, right] = [withoutImplicitCast(equality.left), withoutImplicitCast(equality.right)];
  if (left.kind !== "attribute" || right.kind !== "attribute") return undefined;
  const type = isKnown(left.type) && isKnown(right.type) ? equality.left.type : UNKNOWN;
  return { left: visibleColumn(join, "left", left), right: visibleColumn(join, "right", right), type };
}

export interface TableColumn {
  readonly scan: Plan;
  readonly table: TableStats;
  readonly name: string;
  readonly stats: ColumnStats | undefined;
}

/** The declared column behind an attribute, if `source` is a scan of a declared table. */
export function columnAt(source: Plan | undefined, { name }: Attribute, catalog: Catalog): TableColumn | undefined {
  const table = source?.kind === "scan" ? catalog.stats(source.table) : undefined;
  return source && table && { scan: source, table, name: name.toLowerCase(), stats: columnStats(table, name) };
}

/** The column's NULLs, if the statistics give them. A share of an unknown number of rows counts as one row. */
export function declaredNulls(column: TableColumn | undefined): number | undefined {
  const nulls = column?.stats?.nulls;
  return nulls && ("rows" in nulls ? nulls.rows : Math.ceil(nulls.share * (column.table.rows ?? 1)));
}

/** Traces an expression over `plan` back to a declared column, if it is one unchanged. */
export function tableColumn(plan: Plan, expr: Expr, catalog: Catalog): TableColumn | undefined {
  const [route, ...more] = lineageOf(plan, [expr]);
  const column = route?.exprs[0] && withoutImplicitCast(route.exprs[0]);
  return column?.kind === "attribute" && more.length === 0
    ? columnAt(route?.sources.get(column.id), column, catalog)
    : undefined;
}
