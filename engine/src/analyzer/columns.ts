import { type Expr, referencesOf } from "../logical";
import { UNKNOWN } from "../spark";
import { type Frame, isOpen } from "./frame";
import { findVisible, firstToHaveSeen, unknownOver } from "./names";
import { type Projected, projection } from "./projection";
import { resolve } from "./resolve";
import { type Selected, selectResolved } from "./select";
import type { Unresolved } from "./unresolved";

export function withColumns({ input, columns, origin }: Unresolved<"with-columns">): Frame {
  const defined = new Map(
    columns.map(([name, unresolved]) => [
      name.toLowerCase(),
      { name, expr: resolve(input, unresolved), aliases: [name] },
    ]),
  );
  const existing = new Set(input.columns.map((column) => column.key));
  const selected: Selected[] = [
    ...input.columns.map((column) => defined.get(column.key) ?? column),
    ...[...defined].flatMap(([key, item]) => (existing.has(key) ? [] : item)),
  ];
  return selectResolved(input, selected, { removed: [...defined.keys()] }, origin);
}

export function dropColumns({ input, names: writtenNames, exprs: written, origin }: Unresolved<"drop-columns">): Frame {
  const names = writtenNames.map((name) => name.toLowerCase());
  const exprs = written.map((unresolved) => resolve(input, unresolved));
  const attributes = exprs.filter((expr) => expr.kind === "attribute");
  const ids = new Set(attributes.map((attribute) => attribute.id));
  const kept = input.columns.filter(({ key, attribute }) => !names.includes(key) && !ids.has(attribute.id));
  // Of several open sides, only the one that the dropped column came from loses its name.
  const items = kept.map((column) => {
    const { open } = column;
    if (!open) return column;
    const lost = attributes.filter(
      ({ name, id }) => firstToHaveSeen(input, [column], name.toLowerCase()) && open.take(name).id === id,
    );
    if (lost.length === 0) return column;
    const names = lost.map(({ name }) => name);
    return { ...column, open: open.above((attribute) => attribute, names) };
  });
  return projection(input, items, origin, { removed: names });
}

export function renameColumns({ input, renames, origin }: Unresolved<"rename-columns">): Frame {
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

export function nameColumns({ input, names, origin }: Unresolved<"name-columns">): Frame {
  const aligned = !isOpen(input) && names.length === input.columns.length;
  const items = names.map((name, index) => ({
    name,
    expr: (aligned ? input.columns[index]?.attribute : undefined) ?? unknownOver(name, input.columns),
  }));
  return projection(input, items, origin);
}

export function mention({ input, exprs: written, origin }: Unresolved<"mention">): Frame {
  const args = referencesOf(...written.map((unresolved) => resolve(input, unresolved)));
  const expr: Expr = { kind: "opaque", cause: "unknown", label: "", args, type: UNKNOWN, repeatable: true };
  const wider = projection(input, [...input.columns, { name: "", expr }], origin);
  return projection(wider, wider.columns.slice(0, -1), origin);
}
