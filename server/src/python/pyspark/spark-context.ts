import type { Invocation } from "../values/invocation";
import { methods, type NativeType, native } from "../values/native";
import { originAt, type Place } from "../values/place";
import { foreign, NONE, unknown, type Value } from "../values/value";
import { knownFrame } from "./as-frame";
import { driverOf, sessionOf } from "./driver";
import { runOnWorkers } from "./udfs";

interface Accumulator {
  addedByAction?: boolean;
  addedElsewhere?: boolean;
}

/** Evaluates the function of a `foreach`, whose additions Spark counts once even when a task is retried. */
export function runAsAction(body: Value | undefined, call: Invocation): void {
  const driver = driverOf(call);
  driver.runsInAction = true;
  runOnWorkers(body, call);
  driver.runsInAction = false;
}

/** A retried task adds again, so code must not depend on a value that was added to outside an action. */
function noteDecision(place: Place): void {
  sessionOf(place).facts.sharedVariables.push({ kind: "accumulator-decides", origin: originAt(place) });
}

const ACCUMULATOR: NativeType<Accumulator> = {
  name: "Accumulator",
  methods: methods({
    "add __iadd__(term)": (accumulator, call) => {
      accumulator[driverOf(call).runsInAction ? "addedByAction" : "addedElsewhere"] = true;
      return NONE;
    },
  }),
  attribute: ({ addedByAction, addedElsewhere }, name) =>
    name === "value"
      ? unknown("accumulator", { onDecision: addedElsewhere || !addedByAction ? noteDecision : undefined })
      : undefined,
};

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
