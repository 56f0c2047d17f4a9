import type { Origin } from "../base";
import { type Frame, isOpen } from "./frame";
import { findVisible, unknownOver } from "./names";
import { type Projected, projection } from "./projection";
import { resolve } from "./resolve";
import { selectResolved } from "./select";
import type { Selected } from "./select-list";
import type { Term } from "./unresolved";

/** `withColumn` and `withColumns`: replaces a column in place, or adds it at the end. */
export function withColumns(
  input: Frame,
  columns: readonly (readonly [name: string, term: Term])[],
  origin: Origin,
): Frame {
  const defined = new Map(
    columns.map(([name, term]) => [name.toLowerCase(), { name, expr: resolve(input, term), aliases: [name] }]),
  );
  const existing = new Set(input.columns.map((column) => column.key));
  const selected: Selected[] = [
    ...input.columns.map((column) => defined.get(column.key) ?? column),
    ...[...defined].flatMap(([key, item]) => (existing.has(key) ? [] : item)),
  ];
  return selectResolved(input, selected, { removed: [...defined.keys()] }, origin);
}

/** A string drops every column of that name, and a term only the one that it resolves to. */
export function dropColumns(input: Frame, dropped: readonly (string | Term)[], origin: Origin): Frame {
  const names = dropped.filter((item) => typeof item === "string").map((name) => name.toLowerCase());
  const exprs = dropped.filter((item) => typeof item !== "string").map((term) => resolve(input, term));
  const attributes = exprs.filter((expr) => expr.kind === "attribute");
  const ids = new Set(attributes.map((attribute) => attribute.id));
  const kept = input.columns.filter(({ key, attribute }) => !names.includes(key) && !ids.has(attribute.id));
  // Of several open sides, only the one that the dropped column came from loses its name.
  const items = kept.map((column) => {
    const { open } = column;
    const lost = attributes.filter(({ name, id }) => open?.seen.has(name.toLowerCase()) && open.take(name).id === id);
    if (!open || lost.length === 0) return column;
    return {
      ...column,
      open: { ...open, removed: new Set([...open.removed, ...lost.map(({ name }) => name.toLowerCase())]) },
    };
  });
  return projection(input, items, origin, { removed: names });
}

/** `withColumnRenamed`. Like Spark, it passes over a name that the input lacks. */
export function renameColumns(
  input: Frame,
  renames: readonly (readonly [from: string, to: string])[],
  origin: Origin,
): Frame {
  const newNames = new Map(renames.map(([from, to]) => [from.toLowerCase(), to]));
  const listed = input.columns.map((column): Projected => {
    const name = newNames.get(column.key);
    return name === undefined ? column : { name, expr: column.attribute };
  });
  const unlisted = renames.flatMap(([from, name]) => {
    if (input.columns.some((column) => column.key === from.toLowerCase())) return [];
    const match = findVisible(input, [from], "columns");
    return match ? { name, expr: match.expr } : [];
  });
  return projection(input, [...listed, ...unlisted], origin, { removed: renames.flat() });
}

/** `toDF` and the column list of a SQL alias: names the columns by position. */
export function nameColumns(input: Frame, names: readonly string[], origin: Origin): Frame {
  const aligned = !isOpen(input) && names.length === input.columns.length;
  const items = names.map((name, index) => ({
    name,
    expr: (aligned ? input.columns[index]?.attribute : undefined) ?? unknownOver(name, input.columns),
  }));
  return projection(input, items, origin);
}
