import type { Evaluation } from "../values/evaluation";
import type { Invocation } from "../values/invocation";
import { methods, type NativeType } from "../values/native";
import { NONE, unknown, type Value } from "../values/value";
import { runOnWorkers } from "./udfs";

export interface Accumulator {
  addedByAction?: boolean;
  addedElsewhere?: boolean;
}

const runsInAction = new WeakSet<Evaluation>();

/** Evaluates the function of a `foreach`, whose additions Spark counts once even when a task is retried. */
export function runAsAction(body: Value | undefined, call: Invocation): void {
  runsInAction.add(call.evaluation);
  runOnWorkers(body, call);
  runsInAction.delete(call.evaluation);
}

export function addTo(accumulator: Accumulator, evaluation: Evaluation): void {
  accumulator[runsInAction.has(evaluation) ? "addedByAction" : "addedElsewhere"] = true;
}

export const ACCUMULATOR: NativeType<Accumulator> = {
  name: "Accumulator",
  methods: methods({
    "add(term)": (accumulator, call) => {
      addTo(accumulator, call.evaluation);
      return NONE;
    },
  }),
  attribute: ({ addedByAction, addedElsewhere }, name) =>
    name === "value" ? unknown("accumulator", { fromAccumulator: addedElsewhere || !addedByAction }) : undefined,
};
