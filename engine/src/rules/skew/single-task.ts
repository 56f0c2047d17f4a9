import { code, type Phrase, phrase } from "../../base";
import { givesOnlyTotals, stepStraggler } from "../../detectors";
import type { StepPrediction } from "../../runtime";
import { eventsConfig, eventsJob } from "../example-tables";
import type { Rule } from "../rule";
import { stepReport, taskText } from "./straggler-report";

/** Says why the step has so few tasks, and what could be changed. */
function causeOf(step: StepPrediction): Phrase {
  const { logical } = step.operator;
  if (logical.kind === "window") {
    return givesOnlyTotals(step)
      ? phrase`a window with no partition takes every row. Aggregate and join the result back.`
      : phrase`a window with no partition takes every row, and no fix can spread them. Give it a partition, or cut the rows down first.`;
  }
  if (logical.kind !== "repartition") return phrase`with no keys, all the rows are one group. Group by a column.`;
  const { how, count } = logical;
  return how === "coalesce"
    ? phrase`${code(`coalesce(${count})`)} adds no shuffle, so it holds for the whole stage before it. Keep more partitions, or repartition if the result is small.`
    : phrase`the code asks for ${count === 1 ? "one partition" : `only ${count} partitions`}. Ask for more.`;
}

export const singleTask: Rule = {
  id: "single-task",
  severity: "warning",
  summary: "The code puts a large stage into one task, or a few.",
  explanation: `Fires where \`coalesce(1)\`, \`repartition(1)\` or a window with no partition gives one task a straggler's worth of data: at
least 256 MB in memory (or the configured skew threshold, if that is lower). Below 1 GB, the task must also have 5 times
the rows of one that reads a table. A \`coalesce\` or a \`repartition\` to as many as 8 partitions counts too.

\`coalesce\` adds no shuffle. The reads, joins and filters since the last shuffle all run in its tasks, however small their
result is. \`repartition(1)\` leaves them their own tasks, which helps only where they drop most of the rows.

It is silent on a small result that is written as one file, on a stage that a limit or \`show\` ends early, and where the
task's size rests on a filter whose share is not known.`,
  example: {
    language: "python",
    source: eventsJob(`result = events.where("customer_id = 42").coalesce(1)`),
    config: eventsConfig("distinct: 200M, hot: []"),
    mended: { fix: "keep-parallel" },
  },
  fixes: ["keep-parallel", "aggregate-and-join"],
  checkStep(step) {
    const slow = stepStraggler(step);
    if (!slow || slow.cause === "skew") return undefined;
    return stepReport(slow, phrase`${taskText(slow, step.stage.observed)}:`, causeOf(step));
  },
};
