import { methods, type NativeType, native } from "../values/native";
import { foreign, NONE, type Value } from "../values/value";
import { ACCUMULATOR } from "./accumulators";
import { knownFrame } from "./as-frame";
import { sessionOf } from "./driver";

const BROADCAST: NativeType<Value> = {
  name: "Broadcast",
  methods: methods({}),
  attribute: (value, name) => (name === "value" ? value : undefined),
};

/** Its other methods give RDDs. */
const CONTEXT: NativeType<undefined> = {
  name: "SparkContext",
  methods: methods({
    "broadcast(value)": (_, call, value = NONE) => {
      if (knownFrame(value))
        sessionOf(call).facts.sharedVariables.push({ kind: "broadcast-of-dataframe", origin: call.origin });
      return native(BROADCAST, value);
    },
    "accumulator()": () => native(ACCUMULATOR, {}),
  }),
  otherMethod: (_, __, name) => foreign(name),
};

export const SPARK_CONTEXT: Value = native(CONTEXT, undefined);
