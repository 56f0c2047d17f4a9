import { build } from "@joinlens/engine/analyzer";
import { parseName } from "../../sql";
import { list } from "../values/collections";
import type { Invocation } from "../values/invocation";
import { methods } from "../values/native";
import { textOf } from "../values/text";
import { foreign, NONE, numberOf, unknown, type Value } from "../values/value";
import { frameValue } from "./as-frame";
import { collectedRow } from "./collected-row";
import type { DataFrame } from "./dataframe";
import { runAsAction } from "./spark-context";
import { writerOf } from "./writer";

const SHOWN_ROWS = 20;
const DISPLAYED_ROWS = 1000;

function take({ frame }: DataFrame, call: Invocation, rows: number | undefined): Value {
  build.take(frame, rows ?? "unknown", call.origin);
  return foreign("rows");
}

/** Without a number of rows, it gives the first row itself. */
function fetched(self: DataFrame, call: Invocation, count: Value | undefined): Value {
  const rows = count ? numberOf(count) : 1;
  const taken = take(self, call, rows);
  const row = rows ? collectedRow(self.frame, call.evaluation) : undefined;
  return row ? (count ? list([row]) : row) : taken;
}

export const display = (self: DataFrame, call: Invocation): Value => take(self, call, DISPLAYED_ROWS + 1);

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
    if (call.signature.api === "foreachPartition") build.noteEscape(self.frame);
    build.action(self.frame, "collect", call.origin);
    const row = call.signature.api === "collect" ? collectedRow(self.frame, call.evaluation) : undefined;
    return row ? list([row]) : unknown("rows", { family: "foreign", given: [self] });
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
  "take(num)": fetched,
  "head first(n)": fetched,
  "isEmpty()": (self, call) => take(frameValue(build.select(self.frame, { items: [] }, call.origin)), call, 1),
  "writeTo()": writerOf,
  "createOrReplaceTempView createTempView registerTempTable(name)": ({ frame }, _, name = NONE) => {
    build.createView(frame, parseName(textOf(name).text));
    return NONE;
  },
  "createOrReplaceGlobalTempView createGlobalTempView(name)": ({ frame }, call, name = NONE) => {
    build.createGlobalView(frame, parseName(textOf(name).text), call.origin);
    return NONE;
  },
  "printSchema inputFiles isLocal pandas_api to_koalas to_pandas_on_spark()": (_, call) => foreign(call.signature.api),
});
