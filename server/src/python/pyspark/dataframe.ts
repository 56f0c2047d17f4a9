import { build, type Frame } from "@joinlens/engine/analyzer";
import { lineOf, type Phrase, phrase } from "@joinlens/engine/base";
import { callValue } from "../interpreter";
import { itemsOf, list, tuple } from "../values/collections";
import { callAt, type Invocation } from "../values/invocation";
import { apply, boundMethod, methods, type Native, type NativeType, native, words } from "../values/native";
import { type Context, type Fork, originAt, type Place } from "../values/place";
import { once, text, textOf } from "../values/text";
import { foreign, isForeign, NONE, numberOf, unknown, type Value } from "../values/value";
import { ACTIONS } from "./actions";
import { frameValue } from "./as-frame";
import { FROM_SPARK } from "./driver";
import { column, guessIn, namedExpr, possibleColumn, UNKNOWN_COLUMNS } from "./expressions";
import { GROUPING_METHODS } from "./grouping";
import { passed, passedToSpark } from "./guessed-sql";
import { JOIN_METHODS } from "./joins";
import { mergeFrames } from "./merge-frames";
import { MERGE_INTO } from "./merge-into";
import { SESSION } from "./session";
import { sparkUsageOf } from "./spark-usage";
import { COLUMN_STEPS, filter, MISSING_VALUE_STEPS, ROW_STEPS, select } from "./transformations";
import { schemaValue } from "./types";
import { writerOf } from "./writer";

const OTHER_METHODS = methods<DataFrame>({
  "transform(func)": (self, call, change = NONE) => {
    const keywords = new Map([...call.keywords].filter(([name]) => name !== "func"));
    const result = callValue(change, call.passing([self, ...call.args.slice(1)], keywords, call.open));
    return result instanceof DataFrame || result.kind === "unknown"
      ? result
      : call.unfollowed("transform", FROM_SPARK, self);
  },
  "randomSplit(weights)": (self, call, weights) => {
    const { items, open } = itemsOf(weights);
    const total = items.reduce((sum, weight) => sum + (numberOf(weight) ?? Number.NaN), 0);
    const part = (weight: Value): Value =>
      frameValue(build.sample(self.frame, (numberOf(weight) ?? 0) / total || undefined, call.origin), self.guess);
    return open ? call.unfollowed("randomSplit", FROM_SPARK, self) : list(items.map(part));
  },
  "metadataColumn(colName)": ({ frame }, _, name = NONE) => column(namedExpr(textOf(name).text, frame)),
  "colRegex()": () => column(UNKNOWN_COLUMNS),
  "exists scalar()": ({ frame }, { signature, origin }) =>
    column({ kind: "subquery", form: signature.api as "exists" | "scalar", values: [], query: () => frame, origin }),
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

/** PySpark's own methods, which are no helpers of the user's. */
const UNMODELLED = new Set(words("asTable repartitionById sameSemantics semanticHash zipWithIndex nearestByJoin"));

/** A method that is not modelled gives a value that, if it is a DataFrame, is an opaque step over this one. */
function callFrameMethod(self: DataFrame, name: string, call: Invocation): Value {
  const method = everyMethod().get(name);
  if (method) return apply(method, self, NAMES_NO_COLUMNS.test(name) ? call : passedToSpark(call));
  const added = addedMethod(name, call);
  if (added) return callValue(added, call.passing([self, ...call.args], call.keywords, call.open));
  const result = call.unfollowed(name, FROM_SPARK, self);
  if (!UNMODELLED.has(name)) result.callee = name;
  return result;
}

/** `df.na` and `df.stat`, whose methods the DataFrame has too. */
const NAMESPACE: NativeType<DataFrame> = {
  name: "DataFrameNaFunctions",
  methods: methods({}),
  otherMethod: (self, call, name) => self.callMethod(name === "fill" || name === "drop" ? `${name}na` : name, call),
};

function listedColumns({ frame }: DataFrame, each: (name: string) => Value): Value {
  const names = frame.columns.filter(({ open }) => !open).map(({ name }) => name);
  return list(names.map(each), names.length < frame.columns.length);
}

/** An attribute that is not a method. */
function frameAttribute(self: DataFrame, name: string, place: Place): Value | undefined {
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
      build.noteEscape(frame);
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
function frameItem({ frame, guess }: DataFrame, index: Value, call: Invocation): Value {
  if (index.kind === "list") return frameValue(select(frame, call), guess);
  if (possibleColumn(index)) return frameValue(filter(frame, call, index), guess);
  const position = numberOf(index);
  const name = position === undefined ? textOf(index).text : build.columnNames(frame)?.at(position);
  return column(namedExpr(name ?? "${column}", frame), guessIn(index));
}

export class DataFrame implements Native {
  readonly kind = "native";
  readonly tracked = true;

  constructor(
    readonly frame: Frame,
    /** Set where it is one branch's. Its joins state that as an assumption. */
    readonly guess?: Phrase,
  ) {}

  get typeName(): string {
    return "DataFrame";
  }

  get label(): string {
    return "frame";
  }

  get isPlaceholder(): boolean {
    return this.frame.inputs.length === 0 && this.frame.plan.kind === "opaque";
  }

  callMethod(name: string, call: Invocation): Value {
    return callFrameMethod(this, name, call);
  }

  attribute(name: string, place: Place): Value {
    return frameAttribute(this, name, place) ?? boundMethod(this, name);
  }

  item(index: Value, place: Place): Value {
    return frameItem(this, passed(place.at.evaluation, index), passedToSpark(callAt(place, index)));
  }

  merge(values: readonly Value[], fork: Fork): Value {
    return mergeFrames(values, fork);
  }

  guessed(guess: Phrase): Value {
    return new DataFrame(this.frame, guess);
  }

  inOpenLoop(loop: Place): Value {
    if (this.guess) return this;
    return this.guessed(phrase`The loop on ${lineOf(originAt(loop))} runs once for each DataFrame that the code shows`);
  }

  /** Code for several libraries hands one value to a function for each. */
  passedAs(type: () => Value | undefined, at: Context): Value {
    return sparkUsageOf(at.file) !== "spark" && isForeign(type()) ? foreign("DataFrame") : this;
  }

  isKeptAs(name: string): boolean {
    return /^_*(s?df|spark_?df|data_?frame|frame)$/i.test(name);
  }
}
