import { isSecretName, maskCredentials, type Origin, type Phrase, withoutCredentials } from "../base";
import {
  type Attribute,
  type Expr,
  exprText,
  type NamedExpression,
  newAttribute,
  type Plan,
  passed,
  type Scan,
} from "../logical";
import { BIGINT, type DataType, type Field, REST, UNKNOWN } from "../spark";
import type { Analyzer } from "./analyzer";
import { closedInput, columnWith, type Frame, type FrameColumn, frameColumn, isOpen } from "./frame";
import { ColumnList, restColumn } from "./open-columns";
import { projection, wholeRow } from "./projection";
import { resolve } from "./resolve";
import { coerce, commonType } from "./typing/coercion";
import type { BoundExpr, ReadOptions, Unresolved } from "./unresolved";

/** `attributes` is the operator's own list. */
function sourceColumns(
  analyzer: Analyzer,
  fields: readonly Field[],
  open: boolean,
  listsAllRead?: boolean,
): { attributes: Attribute[]; columns: FrameColumn[] } {
  if (!open) {
    const attributes = fields.map(({ name, type }) => newAttribute(name, type));
    return { attributes, columns: attributes.map((attribute) => frameColumn(attribute)) };
  }
  const list = new ColumnList<Attribute>(analyzer);
  const add = (name: string, type: DataType): Attribute => list.add(name, list.stable(name, newAttribute(name, type)));
  const columns = fields.map(({ name, type }) => frameColumn(add(name, type)));
  columns.push(restColumn(analyzer, add("*", REST), (name) => add(name, UNKNOWN), listsAllRead));
  return { attributes: list.seal().items, columns };
}

/** Every source passes here, so no plan holds a credential. */
export function readerOf(written: string, { format, options, schema }: ReadOptions): NonNullable<Scan["reader"]> {
  const name = withoutCredentials(written);
  const given = Object.entries(options ?? {});
  const kept = given.flatMap(([key, value]) => (isSecretName(key) ? [] : [[key, withoutCredentials(value)] as const]));
  return {
    name,
    format,
    options: options && Object.fromEntries(kept),
    schema,
    hadCredentials: name !== written || kept.length < given.length,
  };
}

export function relation(analyzer: Analyzer, operator: Unresolved<"relation">): Frame {
  const { reader, table, access, streaming, origin } = operator;
  const isListed = !reader.schema && table && !table.partial && table.columns.length > 0 && !operator.isPartial;
  const fields = reader.schema ?? table?.columns ?? [];
  const { attributes, columns } = sourceColumns(analyzer, fields, !reader.schema && !isListed, table?.listsAllRead);
  const plan: Scan = {
    kind: "scan",
    table: table?.key ?? reader.name,
    access,
    format: table?.format ?? reader.format,
    streaming,
    columns: attributes,
    assumption: table?.assumption ?? operator.assumption,
    reader,
    origin,
  };
  if (!isListed) return analyzer.frame(plan, columns, []);
  const { key } = table;
  for (const attribute of attributes) analyzer.columnSources.set(attribute, { table: key, name: attribute.name });
  if (table.partial === undefined) analyzer.record(({ listedTables }) => listedTables.read(key, attributes));
  return analyzer.frame(
    plan,
    columns.map((column) => columnWith(column, column.qualifier, key)),
    [],
  );
}

export function range(analyzer: Analyzer, { bounds, partitions, origin }: Unresolved<"range">): Frame {
  const column = analyzer.define("id", BIGINT);
  return analyzer.frame({ kind: "range", column, bounds, partitions, origin }, [frameColumn(column)], []);
}

export function localData({ input, options, origin }: Unresolved<"local">): Frame {
  const { source, fields, rows: written, rowCount } = options;
  const { analyzer } = input;
  const complete = fields && written?.every((row) => row.length === fields.length) ? written : undefined;
  const values = complete?.map((row) => row.map((unresolved) => resolve(input, unresolved)));
  const typed = (fields ?? []).map(({ name, type }, index) => {
    const types = type.kind === "unknown" ? values?.map((row) => row[index]?.type ?? UNKNOWN) : undefined;
    return { name, type: types ? commonType(types, input.session.dialect) : type };
  });
  const rows = values?.map((row) => row.map((expr, index) => coerce(expr, typed[index]?.type ?? UNKNOWN)));
  const { attributes, columns } = sourceColumns(analyzer, typed, !fields);
  return analyzer.frame(
    { kind: "local", columns: attributes, rowCount: written?.length ?? rowCount, rows, source, origin },
    columns,
    [],
  );
}

/** The whole rows of a grouped input, with a column for each key that is computed. */
function groupedRows(input: Frame, keys: readonly BoundExpr[], origin: Origin): { rows: Frame; keys: Attribute[] } {
  const exprs = keys.map((key) => resolve(input, key));
  const computed = exprs.filter((expr) => expr.kind !== "attribute");
  const extra = computed.map((expr) => ({ name: exprText(expr), expr }));
  const rows = wholeRow(extra.length > 0 ? projection(input, [...input.columns, ...extra], origin) : input, origin);
  const columnOf = (expr: Expr): Attribute =>
    expr.kind === "attribute"
      ? expr
      : (rows.columns[input.columns.length + computed.indexOf(expr)] as FrameColumn).attribute;
  return { rows, keys: exprs.map(columnOf) };
}

/** The input's rows. Where its columns are all known, one more stands for those that the step may add. */
function sameRows(input: Frame, assumption: Phrase, origin: Origin): Frame {
  const { analyzer } = input;
  const list = new ColumnList<NamedExpression>(analyzer);
  const carry = (attribute: Attribute): Attribute => list.findOrAdd(attribute.id, () => passed(attribute)).attribute;
  const add = (name: string, type: DataType): Attribute => {
    const expr: Expr = {
      kind: "opaque",
      cause: type === REST ? "constant" : "unknown",
      label: name,
      args: [],
      type,
      repeatable: true,
    };
    return list.add(name, { attribute: list.stable(name, newAttribute(name, type)), expr }).attribute;
  };
  if (isOpen(input)) return projection(input, input.columns, origin).assuming(assumption);
  for (const { attribute } of input.columns) carry(attribute);
  const columns = [...input.columns, restColumn(analyzer, add("*", REST), (name) => add(name, UNKNOWN))];
  const plan: Plan = { kind: "project", child: input.plan, columns: list.seal().items, origin };
  return analyzer.frame(plan, columns, [{ frame: input, carry, showsNames: true }]).assuming(assumption);
}

export function opaque(analyzer: Analyzer, { options, groupBy: written, origin }: Unresolved<"opaque">): Frame {
  const { label, helper, fullName, isParameter, inputs = [], schema, keepsPlannerBytes = false, keepsRows } = options;
  if (keepsRows && inputs[0]) return sameRows(inputs[0], keepsRows, origin);
  const { attributes, columns } = sourceColumns(analyzer, schema ?? [], !schema);
  const grouped = inputs.map((input, at) => groupedRows(input, written?.[at] ?? [], origin));
  const children = grouped.map(({ rows }) => rows.plan);
  const groupBy = written && grouped.map(({ keys }) => keys);
  return analyzer.frame(
    {
      kind: "opaque",
      label: maskCredentials(label),
      helper,
      fullName,
      isParameter,
      children,
      columns: attributes,
      keepsPlannerBytes,
      groupBy,
      origin,
    },
    columns,
    inputs.map(closedInput),
  );
}
