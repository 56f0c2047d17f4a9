import { tableFormat } from "../../catalog";
import { type Expr, expressionsOf, isCall, type Plan, splitAt } from "../../logical";
import type { DataType } from "../../spark";
import { columnsRead, partsOf } from "../expressions";
import { isColumnPath } from "./nested-column-aliasing";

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

/** A scan of columnar files forgets the unread fields of the structs that it reads. Its bytes stay, so each field that is left counts for more. */
export function schemaPruning(plan: Plan): Plan {
  if (plan.kind !== "project") return plan;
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
