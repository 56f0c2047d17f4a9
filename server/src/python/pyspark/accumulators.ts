import type { Invocation } from "../interpreter/invocation";
import { methods, type NativeType } from "../stdlib/native";
import { NONE, unknown, type Value } from "../values/value";
import { runOnWorkers } from "./udfs";

type Run = Invocation["run"];

export interface Accumulator {
  addedByAction?: boolean;
  addedElsewhere?: boolean;
}

const runsInAction = new WeakSet<Run>();

/** Evaluates the function of a `foreach`, whose additions Spark counts once even when a task is retried. */
export function runAsAction(body: Value | undefined, call: Invocation): void {
  runsInAction.add(call.run);
  runOnWorkers(body, call);
  runsInAction.delete(call.run);
}

export function addTo(accumulator: Accumulator, run: Run): void {
  accumulator[runsInAction.has(run) ? "addedByAction" : "addedElsewhere"] = true;
}

export const ACCUMULATOR: NativeType<Accumulator> = {
  name: "Accumulator",
  methods: methods({
    "add(term)": (accumulator, call) => {
      addTo(accumulator, call.run);
      return NONE;
    },
  }),
  attribute: ({ addedByAction, addedElsewhere }, name) =>
    name === "value" ? unknown("accumulator", { fromAccumulator: addedElsewhere || !addedByAction }) : undefined,
};
