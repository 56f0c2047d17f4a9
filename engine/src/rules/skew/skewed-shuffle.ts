import { code, type Phrase, phrase } from "../../base";
import { stepStraggler } from "../../detectors";
import { aggregationOf, exprText, isGroupTotal } from "../../logical";
import type { StepPrediction } from "../../runtime";
import { eventsConfig, eventsJob } from "../example-tables";
import type { Rule } from "../rule";
import { hotKeyText, stepReport, stragglerText } from "./straggler-report";

/** Says why the step keeps the rows together, and what could be changed. */
function adviceOn({ operator: { logical } }: StepPrediction, value: string): Phrase {
  const noFix = (reason: Phrase, change: string): Phrase =>
    phrase`${reason}, so no fix can spread them. Leave ${value} out, or ${change}.`;
  switch (logical.kind) {
    case "window": {
      const ordered = logical.added.find((column) => !isGroupTotal(column, logical))?.expr;
      if (!ordered)
        return phrase`A window takes a partition whole. Aggregate and join the result back, or leave ${value} out.`;
      const name = code(ordered.kind === "call" ? ordered.name : exprText(ordered));
      return noFix(phrase`This ${name} needs a partition's rows together`, "add a column to the partition");
    }
    case "aggregate": {
      const { collector } = aggregationOf(logical);
      const reason = collector ? phrase`${code(collector.name)} keeps a group's values` : undefined;
      return noFix(reason ?? phrase`Python takes a group whole`, "group by one more column");
    }
    case "opaque":
      return noFix(phrase`Python takes a group whole`, "group by one more column");
    case "sort":
      return phrase`A sort keeps equal keys in one task. Add a column to the order.`;
    default:
      return logical.kind === "repartition" && logical.how !== "rebalance"
        ? phrase`AQE never splits a ${code("repartition")}. Rebalance instead, or add a column to it.`
        : phrase`AQE does not split it. Add a column to its keys.`;
  }
}

export const skewedShuffle: Rule = {
  id: "skewed-shuffle",
  severity: "warning",
  summary: "A hot key makes a straggler in a window, an aggregate, a sort or a repartition.",
  explanation: `Fires on a straggler, as [skewed-join](skewed-join.md) defines it, that no fix of a join can end. AQE splits only joins
and rebalances, so each of these keeps a key's rows in one task:

| Step | What to change |
| --- | --- |
| A window over whole partitions, such as a group's total | Aggregate, and join the result back. |
| A window that needs an order: \`lag\`, \`row_number\`, a running total | No fix keeps the result. Leave the value out, or add a column to the partition. |
| \`collect_list\` and its like, \`applyInPandas\`, a pandas aggregate | No fix keeps the result. Leave the value out, or group by one more column. |
| \`repartition\` by a column, as before a partitioned write | Rebalance, which AQE splits. |
| A global sort | Add a column to the order. |

A task's rows are those that it holds, so each value of a collected list counts. The median is that of the tasks that
get rows, and the task must also have 5 times the mean of the other partitions. Where most partitions are empty, a task
with a tenth of all the rows straggles whatever the median is: three countries in 400 partitions do, and 365 even days
do not.

A stage has one finding. Where a join or a \`repartition\` shuffles the hot key and a window after it needs the same rows
together, the window is to blame, since curing the join would only move the straggler there.

It is silent on an aggregate that shrinks its input before the shuffle, on a rank filter that Spark applies early, on a
rebalance that AQE splits, and where the task's size rests on a filter whose share is not known.`,
  example: {
    language: "python",
    source: eventsJob(`result = events.withColumn("visits", F.count("*").over(Window.partitionBy("customer_id")))`),
    config: eventsConfig("distinct: 200M, hot: [{ value: 17, share: 5% }]"),
    mended: { fix: "aggregate-and-join" },
  },
  fixes: ["aggregate-and-join", "rebalance"],
  checkStep(step) {
    const slow = stepStraggler(step);
    if (slow?.cause !== "skew") return undefined;
    const { start, hotKeys } = slow.task;
    const keys = start.keys.map(exprText);
    const advice = adviceOn(step, hotKeys.length > 0 ? "that value" : "the largest values");
    return stepReport(
      slow,
      phrase`${stragglerText(slow, step.stage.observed)}, ${hotKeyText(keys, hotKeys, step.stage.observed)}.`,
      advice,
    );
  },
};
