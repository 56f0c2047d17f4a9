/** The methods that make one DataFrame from another, apart from joins and aggregates. */

import {
  build,
  type Frame,
  type OpaqueOptions,
  type UnresolvedExpr,
  unknownExpr,
  unresolvedAlias,
  unresolvedAttribute,
  unresolvedFunction,
} from "@joinlens/engine/analyzer";
import { hasHole } from "@joinlens/engine/base";
import { literal, type Repartition, type SetOperation } from "@joinlens/engine/logical";
import { type DataType, isNumeric } from "@joinlens/engine/spark";
import { pairsOf, spread } from "../values/collections";
import type { Invocation } from "../values/invocation";
import { type Handler, type Methods, methods } from "../values/native";
import { textOf } from "../values/text";
import { given, NONE, numberOf, truthOf, type Value } from "../values/value";
import { frameArgument, frameValue } from "./as-frame";
import { heldKeys, siteOf } from "./call-site";
import { DataFrame } from "./dataframe";
import { sessionOf } from "./driver";
import { conditionOf, exprOf, exprsOf, isColumn, selectList, UNKNOWN_COLUMNS } from "./expressions";
import { sqlColumn } from "./sql";
import { schemaOf } from "./types";
import { runOnWorkers } from "./udfs";

type Step = (frame: Frame, call: Invocation, ...args: (Value | undefined)[]) => Frame;

/** Makes methods of steps on frames. A result is a guess if an input is. */
function steps(table: Readonly<Record<string, Step>>): Methods<DataFrame> {
  const handlers = Object.entries(table).map(([signature, step]): [string, Handler<DataFrame>] => [
    signature,
    (self, call, ...args) => {
      const other = args[0] instanceof DataFrame ? args[0] : undefined;
      return frameValue(step(self.frame, call, ...args), self.guess ?? other?.guess);
    },
  ]);
  return methods(Object.fromEntries(handlers));
}

const nameOf = (value: Value = NONE): string => textOf(value).text;

/** After a step on columns whose names are unknown, the schema is too. */
function opened(frame: Frame, isUnsure: boolean, call: Invocation): Frame {
  if (!isUnsure || !build.columnNames(frame)) return frame;
  return build.select(frame, { items: [{ kind: "star" }, UNKNOWN_COLUMNS] }, call.origin);
}

export function select(frame: Frame, call: Invocation): Frame {
  const { items, open } = call.rest();
  const exprs = items.map((item) => exprOf(item, "names"));
  return build.select(frame, { items: selectList(exprs, open) }, call.origin);
}

function withColumns(
  frame: Frame,
  columns: readonly (readonly [string, UnresolvedExpr])[],
  open: boolean,
  call: Invocation,
): Frame {
  return opened(build.withColumns(frame, columns, call.origin), open || columns.some(([name]) => hasHole(name)), call);
}

function renamed(
  frame: Frame,
  renames: readonly (readonly [string, string])[],
  open: boolean,
  call: Invocation,
): Frame {
  return opened(build.renameColumns(frame, renames, call.origin), open || renames.flat().some(hasHole), call);
}

function entriesOf<Item>(mapping: Value | undefined, read: (value: Value) => Item): [[string, Item][], boolean] {
  if (mapping?.kind !== "dict") return [[], true];
  return [pairsOf(mapping).map(([key, value]) => [nameOf(key), read(value)]), mapping.open];
}

function drop(frame: Frame, call: Invocation): Frame {
  const { items, open } = call.rest();
  const dropped = items.map((item) => {
    if (item.kind === "text") return item.text;
    const expr = exprOf(item, "names");
    // Unlike a column that is read, one that is dropped need not exist.
    return expr.kind === "name" && expr.parts.length === 1 && !expr.frame ? (expr.parts[0] as string) : expr;
  });
  const isUnsure = open || dropped.some((item) => (typeof item === "string" ? hasHole(item) : item.kind === "opaque"));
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
    const exprs = items.map((item) => sqlColumn(item, call).expr());
    return build.select(frame, { items: selectList(exprs, open) }, call.origin);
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
    if (open || names.some(hasHole))
      return build.opaque(sessionOf(call), { label: "toDF", inputs: [frame] }, call.origin);
    return names.length === 0 ? frame : build.nameColumns(frame, names, call.origin);
  },
  "to(schema)": (frame, call, schema) => {
    const items = schemaOf(schema)?.map(({ name, type }) =>
      unresolvedAlias({ kind: "cast", child: unresolvedAttribute(name), type }, name),
    );
    return build.select(frame, { items: items ?? [UNKNOWN_COLUMNS] }, call.origin);
  },
});

export const filter: Step = (frame, call, condition = NONE) =>
  build.filter(frame, sqlColumn(condition, call).expr(), call.origin);

const repartition =
  (how: Repartition["how"]): Step =>
  (frame, call, first) => {
    const isCount = first?.kind === "constant" || (first?.kind === "unknown" && !isColumn(first));
    const by = exprsOf(call.rest(isCount ? 1 : 0));
    call.site = siteOf(call, { keys: heldKeys(call, isCount ? 1 : 0) });
    const count = isCount ? (numberOf(first) ?? "unknown") : undefined;
    return build.repartition(frame, by.length === 0 && how === "hash" ? "round-robin" : how, count, by, call.origin);
  };

const naming: Step = (frame, call, name = NONE) => build.mention(frame, [exprOf(name, "names")], call.origin);

const otherFrame = (other: Value | undefined, call: Invocation): Frame => frameArgument(other, "other", call).frame;

const setOperation =
  (operation: SetOperation["operation"], all: boolean): Step =>
  (frame, call, other) =>
    build.setOperation(frame, otherFrame(other, call), operation, all, call.origin);

/** A step that runs a Python function over the rows. */
export function mappedOnWorkers(
  rows: Pick<OpaqueOptions, "inputs" | "groupBy">,
  call: Invocation,
  body: Value | undefined,
  schema: Value | undefined,
): Frame {
  runOnWorkers(body, call);
  const options = { ...rows, label: call.signature.api, schema: schemaOf(schema), keepsPlannerBytes: true };
  return build.opaque(sessionOf(call), options, call.origin);
}

/** The steps that choose, order, move or combine rows. */
export const ROW_STEPS = steps({
  "filter where(condition)": filter,
  "alias(alias)": (frame, call, name = NONE) => build.alias(frame, textOf(name).text, call.origin),
  "distinct()": (frame, call) => build.distinct(frame, undefined, call.origin),
  "dropDuplicates drop_duplicates dropDuplicatesWithinWatermark(subset)": (frame, call, subset) => {
    const keys = given(subset) && exprsOf(spread([subset as Value, ...call.args.slice(1)], call.open === "*"));
    return build.distinct(frame, keys, call.origin);
  },
  "limit(num)": (frame, call, rows) => build.limit(frame, numberOf(rows) ?? "unknown", 0, call.origin),
  "offset(num)": (frame, call, rows) => build.limit(frame, undefined, numberOf(rows) ?? 0, call.origin),
  "sort orderBy()": (frame, call) => build.sort(frame, exprsOf(call.rest()), true, call.origin),
  "sortWithinPartitions()": (frame, call) => build.sort(frame, exprsOf(call.rest()), false, call.origin),
  "repartition(numPartitions)": repartition("hash"),
  "repartitionByRange(numPartitions)": repartition("range"),
  "coalesce(numPartitions)": repartition("coalesce"),
  "sample()": (frame, { args, keywords, origin }) => {
    const isFraction = (arg: Value): boolean => arg.kind !== "constant" || typeof arg.value === "number";
    return build.sample(frame, numberOf(keywords.get("fraction") ?? args.find(isFraction)), origin);
  },
  "sampleBy(col)": (frame, call, by = NONE) =>
    build.sample(build.mention(frame, [exprOf(by, "names")], call.origin), undefined, call.origin),
  "checkpoint localCheckpoint(eager)": (frame, call, eager) =>
    build.checkpoint(frame, call.origin, !eager || (eager.kind === "constant" && eager.value === true)),
  "cache persist()": (frame, call) => {
    build.cache(frame, call.origin);
    return frame;
  },
  "unpersist()": (frame) => {
    build.uncache(frame);
    return frame;
  },
  "withWatermark(eventTime)": naming,
  "withMetadata(columnName)": naming,
  "observe(observation)": (frame, call) => build.mention(frame, exprsOf(call.rest(1)), call.origin),
  "union unionAll(other)": (frame, call, other) => build.union([frame, otherFrame(other, call)], {}, call.origin),
  "unionByName(other, allowMissingColumns)": (frame, call, other, allowMissing) => {
    const options = { byName: true, allowMissingColumns: allowMissing && truthOf(allowMissing) !== false };
    return build.union([frame, otherFrame(other, call)], options, call.origin);
  },
  "intersect(other)": setOperation("intersect", false),
  "intersectAll(other)": setOperation("intersect", true),
  "subtract(other)": setOperation("except", false),
  "exceptAll(other)": setOperation("except", true),
  "mapInPandas mapInArrow(func, schema)": (frame, call, body, schema) =>
    mappedOnWorkers({ inputs: [frame] }, call, body, schema),
  "describe summary unpivot melt crosstab freqItems transpose()": (frame, call) =>
    build.opaque(sessionOf(call), { label: call.signature.api, inputs: [frame] }, call.origin),
});

/** The known names among those that `subset` picks, and whether there may be others. */
function subsetOf(frame: Frame, subset: Value | undefined): { names: string[]; open: boolean } {
  const chosen = given(subset) && spread([subset as Value]);
  const all = chosen
    ? chosen.items.map((item) => textOf(item).text)
    : frame.columns.map(({ name, open }) => (open ? "${}" : name));
  const names = all.filter((name) => !hasHole(name));
  return { names, open: names.length < all.length || (chosen?.open ?? false) };
}

function typeOf(frame: Frame, name: string): DataType | undefined {
  const type = frame.columns.find(({ key }) => key === name.toLowerCase())?.attribute.type;
  return type?.kind === "unknown" ? undefined : type;
}

/** A value applies only to the columns of its own kind. */
function appliesTo(type: DataType | undefined, value: Value): boolean {
  if (!type || (value.kind !== "constant" && value.kind !== "text")) return true;
  if (value.kind === "text") return type.kind === "string";
  return typeof value.value === "boolean" ? type.kind === "boolean" : isNumeric(type);
}

export const MISSING_VALUE_STEPS = steps({
  "fillna(value, subset)": (frame, call, value = NONE, subset) => {
    const fills =
      value.kind === "dict"
        ? pairsOf(value).map(([name, fill]) => [textOf(name).text, fill] as const)
        : subsetOf(frame, subset).names.flatMap((name) =>
            appliesTo(typeOf(frame, name), value) ? [[name, value] as const] : [],
          );
    const columns = fills.map(([name, fill]): [string, UnresolvedExpr] => {
      const [type, child] = [typeOf(frame, name), exprOf(fill, "literals")];
      return [
        name,
        unresolvedFunction("coalesce", unresolvedAttribute(name), type ? { kind: "cast", child, type } : child),
      ];
    });
    return build.withColumns(
      frame,
      columns.filter(([name]) => !hasHole(name)),
      call.origin,
    );
  },
  "dropna(how, thresh, subset)": (frame, call, how, thresh, subset) => {
    const { names, open } = subsetOf(frame, subset);
    const isAny = !given(thresh) && (!given(how) || textOf(how as Value).text === "any");
    const tests = isAny ? names.map((name) => unresolvedFunction("isnotnull", unresolvedAttribute(name))) : [];
    const [first = literal(true), ...others] = isAny && !open ? tests : [...tests, unknownExpr("dropna")];
    return build.filter(
      frame,
      others.reduce((a, b) => unresolvedFunction("and", a, b), first),
      call.origin,
    );
  },
  "replace(to_replace, value, subset)": (frame, call, old = NONE, _, subset) => {
    const names = subsetOf(frame, subset).names.filter((name) => appliesTo(typeOf(frame, name), old));
    const changed = (name: string): UnresolvedExpr => ({
      kind: "opaque",
      cause: "unknown",
      label: "replace",
      args: [unresolvedAttribute(name)],
      type: typeOf(frame, name),
    });
    return build.withColumns(
      frame,
      names.map((name) => [name, changed(name)]),
      call.origin,
    );
  },
});
