/** Glue's DynamicFrame. A transform that plainly keeps its rows is read as the DataFrame's own step. */

import { build, type Frame, type UnresolvedExpr, unknownExpr, unresolvedAlias } from "@joinlens/engine/analyzer";
import { type FrameHolder, frameArgument, frameValue } from "../pyspark/as-frame";
import type { DataFrame } from "../pyspark/dataframe";
import { driverOf, sessionOf } from "../pyspark/driver";
import { namedExpr } from "../pyspark/expressions";
import { dataTypeOf } from "../pyspark/types";
import { runOnWorkers } from "../pyspark/udfs";
import { itemsOf, list, spread } from "../values/collections";
import type { Invocation } from "../values/invocation";
import { apply, boundMethod, methods, type Native } from "../values/native";
import type { Fork } from "../values/place";
import { certainText, text } from "../values/text";
import { given, type Value } from "../values/value";

export const dynamic = (value: Value | undefined, call: Invocation): Value => new DynamicFrame(unwrapped(value, call));

export const unwrapped = (value: Value | undefined, call: Invocation): DataFrame =>
  value instanceof DynamicFrame ? value.held : frameArgument(value, "frame", call);

/** Nothing is known of what Glue's other transforms give. */
export function unknownStep(label: string, input: Value | undefined, call: Invocation): DataFrame {
  for (const body of [...call.args, ...call.keywords.values()]) runOnWorkers(body, call);
  return frameValue(build.opaque(sessionOf(call), { label, inputs: [unwrapped(input, call).frame] }, call.origin));
}

/** Glue's own join is listed, but has no prediction and no fix. */
export function join(left: Value | undefined, right: Value | undefined, made: Invocation): Value {
  const call = made.passing([]);
  const side = (value: Value | undefined): Frame => unknownStep("DynamicFrame", value, made.passing([])).frame;
  driverOf(call).joins++;
  const joined = build.join(side(left), side(right), { type: "inner", on: { kind: "unknown" } }, call.origin);
  return dynamic(frameValue(joined), call);
}

/** The strings of a list, where every one is certain. */
function textsIn(value: Value | undefined): string[] | undefined {
  const { items, open } = spread(value ? [value] : [], !value);
  const texts = items.flatMap((item) => certainText(item) ?? []);
  return open || texts.length < items.length ? undefined : texts;
}

/** The column that a path names. A path with a dot outside backticks names a field of one. */
const columnAt = (path: string): string | undefined => /^(?:`([^`]+)`|([^.`[]+))$/.exec(path)?.slice(1).join("");

function columnsAt(paths: readonly string[] | undefined): string[] | undefined {
  const names = paths?.flatMap((path) => columnAt(path) ?? []);
  return names?.length === paths?.length ? names : undefined;
}

const reference = (name: string): UnresolvedExpr => ({ kind: "name", parts: [name] });

function converted(child: UnresolvedExpr, typeName: string): UnresolvedExpr {
  const type = dataTypeOf(text(typeName));
  return type && type.kind !== "unknown" ? { kind: "cast", child, type } : child;
}

function rowsIn(table: Value | undefined): string[][] | undefined {
  const { items, open } = itemsOf(table);
  const rows = items.map(textsIn).filter((row) => row !== undefined);
  return open || rows.length < items.length ? undefined : rows;
}

/** A mapping is `(source, source type, target, target type)`. A shorter one lacks the source's type, or both types. */
function mapped(mapping: readonly string[]): UnresolvedExpr | undefined {
  const [source = "", from, path = "", to] = mapping.length === 4 ? mapping : mapping.toSpliced(1, 0, "");
  const target = columnAt(path);
  if (target === undefined) return undefined;
  return unresolvedAlias(to && to !== from ? converted(namedExpr(source), to) : namedExpr(source), target);
}

/** Gives nothing where its arguments cannot be read. */
type Transform = (frame: Frame, call: Invocation, ...args: (Value | undefined)[]) => Frame | undefined;

const TRANSFORMS: Readonly<Record<string, Transform>> = {
  "apply_mapping applyMapping(mappings)": (frame, call, mappings) => {
    const items = rowsIn(mappings)?.map(mapped);
    return items?.every((item) => item !== undefined) ? build.select(frame, { items }, call.origin) : undefined;
  },
  "select_fields(paths)": (frame, call, paths) => {
    const items = columnsAt(textsIn(paths))?.map(reference);
    return items && build.select(frame, { items }, call.origin);
  },
  "drop_fields(paths)": (frame, call, paths) => {
    const names = columnsAt(textsIn(paths));
    return names && build.dropColumns(frame, names, call.origin);
  },
  "rename_field(oldName, newName)": (frame, call, ...names) => {
    const [from = call.keywords.get("old_name"), to = call.keywords.get("new_name")] = names;
    const [before, after] = (from && to && columnsAt(textsIn(list([from, to])))) ?? [];
    return before && after ? build.renameColumns(frame, [[before, after]], call.origin) : undefined;
  },
  // Without `specs` it changes only the columns of mixed types, of which a table's statistics describe none.
  "resolveChoice(specs)": (frame, call, specs) => {
    if (!given(specs)) return frame;
    const casts = rowsIn(specs)?.map(([path = "", action = ""]) => {
      const [name, type] = [columnAt(path), /^cast:(.+)/.exec(action)?.[1]];
      return name && type ? ([name, converted(reference(name), type)] as const) : undefined;
    });
    return casts?.every((cast) => cast !== undefined) ? build.withColumns(frame, casts, call.origin) : undefined;
  },
  "drop_null_fields spigot()": (frame) => frame,
  "filter(f)": (frame, call, test) => {
    runOnWorkers(test, call);
    return build.filter(frame, unknownExpr("Filter"), call.origin);
  },
};

const METHODS = methods<DynamicFrame>({
  "toDF()": ({ held }) => held,
  "join(paths1, paths2, frame2)": (self, call, _, __, other) => join(self, other, call),
  "count show printSchema schema()": (_, call) => call.unfollowed(call.signature.api, "foreign"),
  "repartition coalesce(num_partitions)": ({ held }, call, count) =>
    dynamic(held.callMethod(call.signature.api, call.passing(count ? [count] : [])), call),
  ...Object.fromEntries(
    Object.entries(TRANSFORMS).map(([signature, transform]) => [
      signature,
      (self: DynamicFrame, call: Invocation, ...args: (Value | undefined)[]) => {
        // No fix may edit the call as if it were the DataFrame's.
        const result = transform(self.held.frame, call.passing([], call.keywords), ...args);
        return dynamic(
          result ? frameValue(result, self.held.guess) : unknownStep(call.signature.api, self, call),
          call,
        );
      },
    ]),
  ),
});

class DynamicFrame implements Native, FrameHolder {
  readonly kind = "native";
  readonly typeName = "DynamicFrame";
  readonly label = "frame";
  readonly tracked = true;

  constructor(readonly held: DataFrame) {}

  callMethod(name: string, call: Invocation): Value {
    const method = METHODS.get(name);
    return method ? apply(method, this, call) : dynamic(unknownStep(name, this, call), call);
  }

  attribute(name: string): Value {
    return boundMethod(this, name);
  }

  item(): undefined {
    return undefined;
  }

  merge(values: readonly Value[], fork: Fork): Value {
    const frames = values.map((value) => (value instanceof DynamicFrame ? value.held : value));
    return new DynamicFrame(frameArgument(this.held.merge(frames, fork), "frame", fork));
  }
}
