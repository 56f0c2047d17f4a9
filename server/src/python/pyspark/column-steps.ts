import { aliasTerm, build, type Frame, nameTerm, type Term } from "@joinlens/engine/analyzer";
import { pairsOf } from "../values/collections";
import type { Invocation } from "../values/invocation";
import { holdsHole, textOf } from "../values/text";
import { NONE, type Value } from "../values/value";
import { sessionOf } from "./driver";
import { sqlColumn } from "./sql";
import { steps } from "./step";
import { conditionOf, selectList, termOf, UNKNOWN_COLUMNS } from "./terms";
import { schemaOf } from "./types";

const nameOf = (value: Value = NONE): string => textOf(value).text;

/** After a step on columns whose names are unknown, the schema is too. */
function opened(frame: Frame, isUnsure: boolean, call: Invocation): Frame {
  if (!isUnsure || !build.columnNames(frame)) return frame;
  return build.select(frame, { items: [{ kind: "star" }, UNKNOWN_COLUMNS] }, call.origin);
}

export function select(frame: Frame, call: Invocation): Frame {
  const { items, open } = call.rest();
  const terms = items.map((item) => termOf(item, "names"));
  return build.select(frame, { items: selectList(terms, open) }, call.origin);
}

function withColumns(
  frame: Frame,
  columns: readonly (readonly [string, Term])[],
  open: boolean,
  call: Invocation,
): Frame {
  return opened(
    build.withColumns(frame, columns, call.origin),
    open || columns.some(([name]) => holdsHole(name)),
    call,
  );
}

function renamed(
  frame: Frame,
  renames: readonly (readonly [string, string])[],
  open: boolean,
  call: Invocation,
): Frame {
  return opened(build.renameColumns(frame, renames, call.origin), open || renames.flat().some(holdsHole), call);
}

function entriesOf<Item>(mapping: Value | undefined, read: (value: Value) => Item): [[string, Item][], boolean] {
  if (mapping?.kind !== "dict") return [[], true];
  return [pairsOf(mapping).map(([key, value]) => [nameOf(key), read(value)]), mapping.open];
}

function drop(frame: Frame, call: Invocation): Frame {
  const { items, open } = call.rest();
  const dropped = items.map((item) => {
    if (item.kind === "text") return item.text;
    const term = termOf(item, "names");
    // Unlike a column that is read, one that is dropped need not exist.
    return term.kind === "name" && term.parts.length === 1 && !term.frame ? (term.parts[0] as string) : term;
  });
  const isUnsure =
    open || dropped.some((item) => (typeof item === "string" ? holdsHole(item) : item.kind === "opaque"));
  const result = build.dropColumns(frame, dropped, call.origin);
  return isUnsure && build.columnNames(result)
    ? build.select(result, { items: [UNKNOWN_COLUMNS] }, call.origin)
    : result;
}

/** The steps that choose, add or rename columns. */
export const COLUMN_STEPS = steps({
  "select()": select,
  "selectExpr()": (frame, call) => {
    const { items, open } = call.rest();
    const terms = items.map((item) => sqlColumn(item, call).term());
    return build.select(frame, { items: selectList(terms, open) }, call.origin);
  },
  "withColumn(colName, col)": (frame, call, name, value = NONE) =>
    withColumns(frame, [[nameOf(name), conditionOf(value)]], false, call),
  "withColumns(colsMap)": (frame, call, mapping) => withColumns(frame, ...entriesOf(mapping, conditionOf), call),
  "withColumnRenamed(existing, new)": (frame, call, from, to) =>
    renamed(frame, [[nameOf(from), nameOf(to)]], false, call),
  "withColumnsRenamed(colsMap)": (frame, call, mapping) => renamed(frame, ...entriesOf(mapping, nameOf), call),
  "drop()": drop,
  "toDF()": (frame, call) => {
    const { items, open } = call.rest();
    const names = items.map(nameOf);
    if (open || names.some(holdsHole))
      return build.opaque(sessionOf(call), { label: "toDF", inputs: [frame] }, call.origin);
    return names.length === 0 ? frame : build.nameColumns(frame, names, call.origin);
  },
  "to(schema)": (frame, call, schema) => {
    const items = schemaOf(schema)?.map(({ name, type }) =>
      aliasTerm({ kind: "cast", child: nameTerm(name), type }, name),
    );
    return build.select(frame, { items: items ?? [UNKNOWN_COLUMNS] }, call.origin);
  },
});
