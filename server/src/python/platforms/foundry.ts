import { callWithUnknownArguments } from "../interpreter";
import { asFrame } from "../pyspark/as-frame";
import { DataFrame } from "../pyspark/dataframe";
import type { Platform } from "../pyspark/driver";
import { readPaths } from "../pyspark/readers";
import { write } from "../pyspark/writer";
import { type FunctionHandler, functions, methods, type NativeType, native, stateOf } from "../values/native";
import { once } from "../values/text";
import { callable, foreign, NONE, type Value } from "../values/value";

/** An `Input` or an `Output`, whose state is a function that reads it. */
const DATASET: NativeType<() => Value> = {
  name: "Dataset",
  methods: methods({
    "dataframe()": (read) => read(),
    "write_dataframe(df)": (_, call, value) => {
      const frame = asFrame(value, call);
      return frame ? write(frame, call) : NONE;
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
        const known = new Map([...made.keywords].map(([name, dataset]) => [name, hand(dataset, name)]));
        const result = callWithUnknownArguments(body, known);
        if (result instanceof DataFrame) write(result, made);
      });
      return body;
    });

const TRANSFORMS_API = functions("transforms.api", {
  "Input Output(alias)": (call, path = call.keywords.get("rid") ?? NONE) =>
    native(
      DATASET,
      once(() => readPaths([path], {}, call)),
    ),
  "transform()": transform((dataset) => dataset),
  "transform_df()": transform((dataset) => stateOf(dataset, DATASET)?.() ?? dataset),
  "transform_pandas transform_polars()": transform((_, name) => foreign(name)),
});

export const FOUNDRY: Platform = {
  modules: /^transforms\.api$/,
  aliases: { "transforms.api.transform.spark.using": "transforms.api.transform" },
  functions: [TRANSFORMS_API],
  // A workbook imports nothing, and its `transform_pandas` passes Spark's DataFrames.
  globals: { transform_pandas: "transforms.api.transform_df", Input: "transforms.api.Input" },
};
