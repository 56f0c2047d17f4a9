import type { WriteMode } from "@joinlens/engine/logical";
import { callWithUnknownArguments } from "../interpreter";
import { asFrame } from "../pyspark/as-frame";
import { DataFrame } from "../pyspark/dataframe";
import type { Platform } from "../pyspark/driver";
import { readPaths } from "../pyspark/readers";
import { targetOf, write } from "../pyspark/writer";
import type { Invocation } from "../values/invocation";
import { type FunctionHandler, functions, methods, type NativeType, native, stateOf } from "../values/native";
import { sourceOf } from "../values/place";
import { certainText, once } from "../values/text";
import { callable, foreign, NONE, type Value } from "../values/value";

/** An `Input` or an `Output`. */
interface Dataset {
  readonly path: Value;
  readonly read: () => Value;
  mode: WriteMode;
}

const writeTo = (frame: DataFrame, dataset: Dataset | undefined, call: Invocation): Value =>
  write(frame, call, undefined, dataset && targetOf(dataset.path, "path", dataset.mode));

const DATASET: NativeType<Dataset> = {
  name: "Dataset",
  methods: methods({
    "dataframe()": ({ read }) => read(),
    "set_mode(mode)": (dataset, call, mode) => {
      // A transform that picks its mode on a condition may leave either.
      const isCertain = call.evaluation.undoLog.conditionalSince === 0;
      dataset.mode = isCertain && certainText(mode) === "replace" ? "overwrite" : "change";
      return NONE;
    },
    "write_dataframe(df)": (dataset, call, value) => {
      const frame = asFrame(value, call);
      return frame ? writeTo(frame, dataset, call) : NONE;
    },
    "pandas polars arrow filesystem()": (_, call) => foreign(call.signature.api),
  }),
};

/** A decorator that runs its function with the datasets of its keywords, each as `hand` gives it. */
const transform =
  (hand: (dataset: Value, name: string) => Value): FunctionHandler =>
  (made) =>
    callable((call) => {
      const [body = NONE] = call.args;
      if (body.kind !== "function") return body;
      call.evaluation.scheduled.push(() => {
        const decorators = body.node.kind === "function" ? body.node.decorators : [];
        if (decorators.some((node) => /^(\w+\.)*incremental\b/.test(sourceOf(body.at, node)))) {
          for (const value of [...made.args, ...made.keywords.values()]) {
            const dataset = stateOf(value, DATASET);
            if (dataset) dataset.mode = "append";
          }
        }
        const known = new Map([...made.keywords].map(([name, dataset]) => [name, hand(dataset, name)]));
        const result = callWithUnknownArguments(body, known);
        if (result instanceof DataFrame) writeTo(result, stateOf(made.args[0], DATASET), made);
      });
      return body;
    });

const TRANSFORMS_API = functions("transforms.api", {
  "Input Output(alias)": (call, path = call.keywords.get("rid") ?? NONE) =>
    native(DATASET, { path, read: once(() => readPaths([path], {}, call)), mode: "overwrite" }),
  "transform()": transform((dataset) => dataset),
  "transform_df()": transform((dataset) => stateOf(dataset, DATASET)?.read() ?? dataset),
  "transform_pandas transform_polars()": transform((_, name) => foreign(name)),
});

export const FOUNDRY: Platform = {
  modules: /^transforms\.api$/,
  aliases: { "transforms.api.transform.spark.using": "transforms.api.transform" },
  functions: [TRANSFORMS_API],
  // A workbook imports nothing, and its `transform_pandas` passes Spark's DataFrames.
  globals: { transform_pandas: "transforms.api.transform_df", Input: "transforms.api.Input" },
};
