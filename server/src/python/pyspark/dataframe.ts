import { build } from "@joinlens/engine/analyzer";
import { MERGE_INTO } from "../platforms/delta";
import { itemsOf, list, tuple } from "../values/collections";
import type { Invocation } from "../values/invocation";
import { apply, methods, type NativeType, native } from "../values/native";
import type { Place } from "../values/place";
import { once, text, textOf } from "../values/text";
import { type DataFrame, foreign, NONE, numberOf, unknown, type Value } from "../values/value";
import { ACTIONS, writerOf } from "./actions";
import { frameValue } from "./as-frame";
import { COLUMN_STEPS, select } from "./column-steps";
import { GROUPING_METHODS } from "./grouping";
import { JOIN_METHODS } from "./joins";
import { MISSING_VALUE_STEPS } from "./missing-values";
import { filter, ROW_STEPS } from "./row-steps";
import { SESSION } from "./session";
import { column, guessIn, namedTerm, UNKNOWN_COLUMNS } from "./terms";
import { schemaValue } from "./types";

const OTHER_METHODS = methods<DataFrame>({
  "transform(func)": (self, call, change = NONE) => {
    const keywords = new Map([...call.keywords].filter(([name]) => name !== "func"));
    const result = call.evaluation.evaluator.call(
      change,
      call.passing([self, ...call.args.slice(1)], keywords, call.open),
    );
    return result.kind === "frame" || result.kind === "unknown" ? result : call.unfollowed("transform", "spark", self);
  },
  "randomSplit(weights)": (self, call, weights) => {
    const { items, open } = itemsOf(weights);
    const total = items.reduce((sum, weight) => sum + (numberOf(weight) ?? Number.NaN), 0);
    const part = (weight: Value): Value =>
      frameValue(build.sample(self.frame, (numberOf(weight) ?? 0) / total || undefined, call.origin), self.guess);
    return open ? call.unfollowed("randomSplit", "spark", self) : list(items.map(part));
  },
  "metadataColumn(colName)": ({ frame }, _, name = NONE) => column(namedTerm(textOf(name).text, frame)),
  "colRegex()": () => column(UNKNOWN_COLUMNS),
  "exists scalar()": ({ frame }, { signature, origin }) =>
    column({ kind: "subquery", form: signature.api as "exists" | "scalar", values: [], build: () => frame, origin }),
});

const everyMethod = once(() => {
  const tables = [
    JOIN_METHODS,
    COLUMN_STEPS,
    ROW_STEPS,
    MISSING_VALUE_STEPS,
    GROUPING_METHODS,
    ACTIONS,
    MERGE_INTO,
    OTHER_METHODS,
  ];
  return new Map(tables.flatMap((table) => [...table]));
});

export const isFrameMethod = (name: string): boolean => everyMethod().has(name);

/** A method that the project has added to `DataFrame`. */
const addedMethod = (name: string, { at }: Place): Value | undefined =>
  at.evaluation.patches.get(`pyspark.sql.DataFrame.${name}`);

const NAMES_NO_COLUMNS = /^(transform|alias|hint|writeTo|mergeInto|create\w*View|registerTempTable)$/;

/** A method that is not modelled gives a value that, if it is a DataFrame, is an opaque step over this one. */
export function callFrameMethod(self: DataFrame, name: string, call: Invocation): Value {
  const method = everyMethod().get(name);
  if (method) return apply(method, self, NAMES_NO_COLUMNS.test(name) ? call : call.passedToSpark());
  const added = addedMethod(name, call);
  if (added) return call.evaluation.evaluator.call(added, call.passing([self, ...call.args], call.keywords, call.open));
  return call.unfollowed(name, "spark", self);
}

/** `df.na` and `df.stat`, whose methods the DataFrame has too. */
const NAMESPACE: NativeType<DataFrame> = {
  name: "DataFrameNaFunctions",
  methods: methods({}),
  otherMethod: (self, call, name) =>
    callFrameMethod(self, name === "fill" || name === "drop" ? `${name}na` : name, call),
};

function listedColumns({ frame }: DataFrame, each: (name: string) => Value): Value {
  const names = frame.columns.filter(({ open }) => !open).map(({ name }) => name);
  return list(names.map(each), names.length < frame.columns.length);
}

/** An attribute that is not a method. */
export function frameAttribute(self: DataFrame, name: string, place: Place): Value | undefined {
  const { frame } = self;
  switch (name) {
    case "write":
    case "writeStream":
      return writerOf(self);
    case "na":
    case "stat":
      return native(NAMESPACE, self);
    case "columns":
      return listedColumns(self, text);
    case "dtypes":
      return listedColumns(self, (listed) => tuple([text(listed), unknown("type")]));
    case "schema":
      return schemaValue(
        build.columnNames(frame) && frame.columns.map((one) => ({ name: one.name, type: one.attribute.type })),
      );
    case "sparkSession":
    case "sql_ctx":
      return SESSION;
    case "rdd":
      return unknown(name, { family: "foreign", given: [self] });
    case "isStreaming":
    case "is_cached":
    case "storageLevel":
      return foreign(name);
    default:
      return isFrameMethod(name) || addedMethod(name, place)
        ? undefined
        : column({ kind: "name", parts: [name], frame });
  }
}

/** `df["k"]`, `df[0]`, `df[["a", "b"]]` and `df[condition]`. */
export function frameItem({ frame, guess }: DataFrame, index: Value, call: Invocation): Value {
  if (index.kind === "list") return frameValue(select(frame, call), guess);
  if (index.kind === "column" || (index.kind === "unknown" && index.column))
    return frameValue(filter(frame, call, index), guess);
  const position = numberOf(index);
  const name = position === undefined ? textOf(index).text : build.columnNames(frame)?.at(position);
  return column(namedTerm(name ?? "${column}", frame), guessIn(index));
}
