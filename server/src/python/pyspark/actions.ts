import { build } from "@joinlens/engine/analyzer";
import { parseName } from "../../sql";
import type { Invocation } from "../values/invocation";
import { methods, type NativeType, native } from "../values/native";
import { textOf } from "../values/text";
import { foreign, NONE, numberOf, unknown, type Value } from "../values/value";
import { runAsAction } from "./accumulators";
import { frameValue } from "./as-frame";
import type { DataFrame } from "./dataframe";
import { sessionOf } from "./driver";

const SHOWN_ROWS = 20;
const DISPLAYED_ROWS = 1000;

export function write({ frame }: DataFrame, call: Invocation): Value {
  build.action(frame, "write", call.origin);
  return unknown("result");
}

function take({ frame }: DataFrame, call: Invocation, rows: number | undefined): Value {
  build.take(frame, rows ?? "unknown", call.origin);
  return foreign("rows");
}

export const display = (self: DataFrame, call: Invocation): Value => take(self, call, DISPLAYED_ROWS + 1);

/** Every other method of a writer sets an option. */
const WRITER: NativeType<DataFrame> = {
  name: "DataFrameWriter",
  methods: methods({
    "save saveAsTable insertInto parquet csv json orc text xml jdbc synapsesql delta()": write,
    "create replace createOrReplace append overwrite overwritePartitions start toTable table()": write,
    "foreachBatch(func)": (stream, call, body = NONE) => {
      const batch = build.opaque(sessionOf(call), { label: "micro-batch", inputs: [stream.frame] }, call.origin);
      call.invoke(body, frameValue(batch), foreign("batch_id"));
      return native(WRITER, stream);
    },
  }),
  otherMethod: (self) => native(WRITER, self),
};

export const writerOf = (self: DataFrame): Value => native(WRITER, self);

export const ACTIONS = methods<DataFrame>({
  "count()": ({ frame }, call) => {
    build.count(frame, call.origin);
    return foreign("count");
  },
  "collect toPandas toArrow toLocalIterator toJSON tail foreach foreachPartition approxQuantile corr cov(f)": (
    self,
    call,
    body,
  ) => {
    runAsAction(body, call);
    build.action(self.frame, "collect", call.origin);
    return unknown("rows", { family: "foreign", given: [self] });
  },
  "explain()": ({ frame }, call) => {
    build.action(frame, "explain", call.origin);
    return NONE;
  },
  // One more row is fetched than is shown, to tell whether there are more.
  "show(n)": (self, call, rows) => {
    const shown = rows ? numberOf(rows) : SHOWN_ROWS;
    return take(self, call, shown === undefined ? undefined : shown + 1);
  },
  "display()": display,
  "take(num)": (self, call, rows) => take(self, call, numberOf(rows)),
  "head first(n)": (self, call, rows) => take(self, call, rows ? numberOf(rows) : 1),
  "isEmpty()": (self, call) => take(frameValue(build.select(self.frame, { items: [] }, call.origin)), call, 1),
  "writeTo()": writerOf,
  "createOrReplaceTempView createTempView registerTempTable(name)": ({ frame }, _, name = NONE) => {
    build.createView(frame, parseName(textOf(name).text));
    return NONE;
  },
  "createOrReplaceGlobalTempView createGlobalTempView(name)": ({ frame }, _, name = NONE) => {
    build.createView(frame, ["global_temp", ...parseName(textOf(name).text)]);
    return NONE;
  },
  "printSchema inputFiles isLocal pandas_api to_koalas to_pandas_on_spark()": (_, call) => foreign(call.signature.api),
});
