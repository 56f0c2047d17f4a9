// Pruning the fields of structs: first out of the operators that carry them, then out of the scan.

import { tableFormat } from "../../catalog";
import {
  type Aggregate,
  type Expr,
  expressionsOf,
  isCall,
  mapChildren,
  type NamedExpression,
  type Plan,
  type Project,
  splitAt,
} from "../../logical";
import type { DataType } from "../../spark";
import { columnsRead, keyOf, outputIds, partsOf, readsOnly, replaceParts, withoutRepeats } from "../expressions";
import { defined, extended, mapExpressions } from "../rewriting";
import { operatorRule } from "../rule";
import { rewritableInputs } from "../transform";

/** A column, or a field of one at any depth. A map's entries are not fields. */
const isColumnPath = (expr: Expr): boolean =>
  expr.kind === "field" ? expr.child.type.kind !== "map" && isColumnPath(expr.child) : expr.kind === "attribute";

const isNested = (type: DataType): boolean => (type.kind === "array" ? isNested(type.element) : type.kind === "struct");

function leafCount(type: DataType): number {
  if (type.kind === "array") return leafCount(type.element);
  return type.kind === "struct" ? type.fields.reduce((count, field) => count + leafCount(field.type), 0) : 1;
}

/** The fields that are worth taking out of their structs: those of a column that is not read whole. */
function fieldsToAlias(exprs: readonly Expr[]): Expr[] {
  const paths = withoutRepeats(
    partsOf(exprs, isColumnPath).filter((path) => columnsRead(path).every(({ type }) => isNested(type))),
  );
  const read = new Set(paths.map(keyOf));
  const isCovered = (path: Expr): boolean =>
    path.kind === "field" && (read.has(keyOf(path.child)) || isCovered(path.child));
  const fields = paths.filter((path) => path.kind === "field" && !isCovered(path));
  const leavesRead = new Map<number | undefined, number>();
  const root = (path: Expr) => columnsRead(path)[0];
  for (const field of fields)
    leavesRead.set(root(field)?.id, (leavesRead.get(root(field)?.id) ?? 0) + leafCount(field.type));
  return fields.filter((field) => (leavesRead.get(root(field)?.id) ?? 0) < leafCount((root(field) ?? field).type));
}

const LETS_FIELDS_THROUGH = new Set<Plan["kind"]>([
  "join",
  "limit",
  "sample",
  "repartition",
  "sort",
  "window",
  "generate",
]);

/** The operators from `top` down to the one beneath which the fields are taken out. */
function operatorsDownFrom(top: Project | Aggregate): readonly Plan[] {
  if (top.kind === "aggregate") return [top];
  const { child } = top;
  if (child.kind === "filter") return LETS_FIELDS_THROUGH.has(child.child.kind) ? [top, child, child.child] : [];
  return LETS_FIELDS_THROUGH.has(child.kind) ? [top, child] : [];
}

/**
 * Spark's `NestedColumnAliasing`, a part of `ColumnPruning`. It takes the fields that are read out of their structs one
 * operator further down, so that the structs can be pruned.
 */
export function aliasNestedColumns<Top extends Project | Aggregate>(top: Top): Top {
  const operators = operatorsDownFrom(top);
  const lowest = operators.at(-1);
  const exprs = operators.flatMap(expressionsOf);
  if (
    !lowest ||
    !exprs.some((expr) => expr.kind !== "attribute" && columnsRead(expr).some(({ type }) => isNested(type)))
  )
    return top;
  const inputs = rewritableInputs(lowest);
  const fields = fieldsToAlias(exprs).filter((field) => inputs.some((input) => readsOnly(field, outputIds(input))));
  if (fields.length === 0) return top;
  const aliases = new Map<string, NamedExpression>(
    fields.map((field) => [keyOf(field), defined(field.kind === "field" ? field.name : "", field)]),
  );
  const withAliases = (input: Plan): Plan => {
    const own = [...aliases.values()].filter(({ expr }) => readsOnly(expr, outputIds(input)));
    return own.length === 0 ? input : extended(input, own);
  };
  const rewrite = (plan: Plan): Plan =>
    mapExpressions(mapChildren(plan, plan === lowest ? withAliases : rewrite), (expr) =>
      replaceParts(expr, (part) => (part.kind === "field" ? aliases.get(keyOf(part))?.attribute : undefined)),
    );
  return rewrite(top) as Top;
}

const namesOf = (path: Expr): string[] =>
  path.kind === "field" ? [...namesOf(path.child), path.name.toLowerCase()] : [];

function narrowed(type: DataType, paths: readonly (readonly string[])[]): DataType {
  if (paths.length === 0 || paths.some((path) => path.length === 0)) return type;
  if (type.kind === "array") return { ...type, element: narrowed(type.element, paths) };
  if (type.kind !== "struct") return type;
  const fields = type.fields.flatMap(({ name, type: inner }) => {
    const below = paths.filter(([first]) => first === name.toLowerCase()).map((path) => path.slice(1));
    return below.length === 0 ? [] : { name, type: narrowed(inner, below) };
  });
  return { ...type, fields };
}

const onlyTestsNull = (part: Expr): boolean =>
  (isCall(part, "isnotnull") || isCall(part, "isnull")) && part.args[0]?.kind === "attribute";

function withPrunedScan(plan: Project): Plan {
  const filter = plan.child.kind === "filter" ? plan.child : undefined;
  const scan = filter?.child ?? plan.child;
  if (scan.kind !== "scan" || !tableFormat(scan.format).prunesFields) return plan;
  if (!scan.columns.some(({ type }) => type.kind === "struct" || type.kind === "array")) return plan;
  const paths = partsOf(
    [...expressionsOf(plan), ...splitAt("and", filter?.condition).filter((part) => !onlyTestsNull(part))],
    isColumnPath,
  );
  if (!paths.some(({ kind }) => kind === "field")) return plan;
  const columns = scan.columns.map((column) => {
    const own = paths.filter((path) => columnsRead(path)[0]?.id === column.id);
    return { ...column, type: narrowed(column.type, own.map(namesOf)) };
  });
  const pruned = { ...scan, columns };
  return { ...plan, child: filter ? { ...filter, child: pruned } : pruned };
}

/**
 * A scan of columnar files forgets the unread fields of the structs that it reads. Its bytes stay, so each field that is
 * left counts for more.
 *
 *     Project [s.x AS x]                                Project [s.x AS x]
 *     +- Relation t[s], s: struct<x:int,y:int>    =>    +- Relation t[s], s: struct<x:int>
 */
export const schemaPruning = operatorRule({
  name: "SchemaPruning",
  on: ["project"],
  needs: ["field"],
  apply: withPrunedScan,
});
