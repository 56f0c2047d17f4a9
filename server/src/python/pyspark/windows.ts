import type { Items } from "../values/collections";
import { functions, methods, type NativeType, native } from "../values/native";
import type { Value } from "../values/value";

interface WindowSpec {
  readonly partitionBy: Items;
  readonly orderBy: Items;
}

const NOTHING: Items = { items: [], open: false };
const windowOf = (spec: Partial<WindowSpec>): Value =>
  native(WINDOW, { partitionBy: NOTHING, orderBy: NOTHING, ...spec });

export const WINDOW: NativeType<WindowSpec> = {
  name: "WindowSpec",
  methods: methods({
    "partitionBy()": (spec, call) => windowOf({ ...spec, partitionBy: call.rest() }),
    "orderBy()": (spec, call) => windowOf({ ...spec, orderBy: call.rest() }),
    "rowsBetween rangeBetween()": (spec) => windowOf(spec),
  }),
};

export const WINDOWS = new Map([
  ...functions("pyspark.sql", { "Window()": () => windowOf({}) }),
  ...functions("pyspark.sql.Window", {
    "partitionBy()": (call) => windowOf({ partitionBy: call.rest() }),
    "orderBy()": (call) => windowOf({ orderBy: call.rest() }),
    "rowsBetween rangeBetween()": () => windowOf({}),
  }),
]);
