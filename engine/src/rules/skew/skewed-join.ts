import { sureStraggler } from "../../detectors";
import { type Expr, isCall, operatorsAbove, type Side, someExpr } from "../../logical";
import type { JoinPrediction } from "../../runtime";
import { keyEqualities, lineageOf } from "../../salting";
import { NO_SKEW_SPLIT, salesConfig, salesJob } from "../example-tables";
import type { Rule } from "../rule";
import { isNullKey, stragglerReport } from "./straggler-report";

const isUnknownConstant = (expr: Expr): boolean => expr.kind === "opaque" && expr.cause === "constant";

/** The join is the "all the rest" part of a split whose hot keys are found at run time, so they most likely miss it. */
function hotKeysSetAside({ written, root }: JoinPrediction, side: Side): boolean {
  if (!written) return false;
  const leavesOut = (test: Expr): boolean =>
    someExpr(test, (part) => isCall(part, "not") && someExpr(part, isUnknownConstant));
  return (
    lineageOf(
      written[side],
      keyEqualities(written).map((equality) => equality[side]),
    ).some(({ filters }) => filters.some(leavesOut)) &&
    operatorsAbove(root.plan, [written]).some(({ kind }) => kind === "union")
  );
}

export const skewedJoin: Rule = {
  id: "skewed-join",
  severity: "warning",
  summary: "A hot key leaves one task far larger than the rest, and AQE does not split it.",
  explanation: `Fires when a straggler remains after AQE: a task with at least 5 times the median's rows, and at least 256 MB
of them in memory (or the configured skew threshold, if that is lower). Skew that AQE splits is not reported, nor
is the part of a split that leaves out hot keys which the job finds as it runs, nor a task whose size rests on a filter
whose share is not known.

The message says why AQE leaves it. AQE never splits:

- either side of a full outer join, or the optional side of a left or right join;
- a join whose partitioning a later \`groupBy\`, window or join reuses, unless \`forceOptimizeSkewedJoin\` is on;
- a join with a side that is bucketed, grouped or repartitioned on the keys;
- a partition under its thresholds, or one whose rows come from a single map task;
- skew that it cannot see, since above 2,000 partitions it gets only average sizes;
- a join that it has turned into a broadcast. The shuffle is written by then, and few keys leave few tasks to read it.

A task also straggles by the pairs that it compares: a billion or more, with 100 for each of its rows, and 25 times the
median's. That takes a key with many rows on both sides, as when 600M facts are each tested against 50,000 versions.
AQE's split does not end it, since every piece meets all the versions.

A fix is offered only if it keeps the rows, ends the join's straggler, and at least halves the largest task of the whole
action, alone or with up to two cures after it. One for a straggler by pairs must halve those. The fix that leaves the
smallest task comes first. Where a window after the join needs the same hot key in one task, the finding is
[skewed-shuffle](skewed-shuffle.md) at that window.

With [a run](../runs.md) open, the run's own tasks decide, whatever the config predicts. A smaller task then straggles too,
if it has 5 times the median's rows, took 5 times the median's time, and took over 30 seconds. See
[Cures from a run](../fixes.md#cures-from-a-run).`,
  example: {
    language: "python",
    source: salesJob(`result = events.join(customers, "customer_id")`),
    config: salesConfig({ key: "hot: [{ value: 17, share: 5% }]", customers: ["200M", "16GB"], conf: NO_SKEW_SPLIT }),
    mended: { fix: "salt-hot-keys" },
  },
  fixes: ["broadcast", "set-conf", "salt-hot-keys", "split-hot-keys", "salt"],
  // A hot key is fixed where it is first shuffled.
  pickInChain: ([first]) => first,
  checkJoin(prediction) {
    const slow = sureStraggler(prediction);
    if (slow && (isNullKey(slow) || hotKeysSetAside(prediction, slow.side))) return undefined;
    return stragglerReport(prediction, slow);
  },
};
