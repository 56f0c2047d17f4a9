import { expect, test } from "vitest";
import type { Execution } from "../../runs";
import {
  EventLog,
  exchange,
  join,
  node,
  type PlanNode,
  ROWS,
  scan,
  shuffleJoinLog,
  shuffling,
  type Update,
} from "../testing/event-log";

const READ = "records read";
const [left, right] = [exchange("a#1L", scan("shop.a", "a#1L")), exchange("b#2L", scan("shop.b", "b#2L"))];
const merging = (a: PlanNode, b: PlanNode, name = "SortMergeJoin") => join(`${name} [a#1L], [b#2L], Inner`, a, b);
const stage = (id: number, execution: number, ...tasks: Update[][]) => ({
  id,
  execution,
  tasks: tasks.map((updates) => ({ updates })),
});

/** The left side has 900 rows, and the right 10. */
const shuffled = (log: EventLog, execution = 0): EventLog =>
  log
    .stage({ id: 0, execution, tasks: [shuffling(left, 900)] })
    .stage({ id: 1, execution, tasks: [shuffling(right, 10)] });

const rowsOf = ({ joins }: Execution) =>
  joins.map((join) => [join.left.rows, join.right.rows, join.outputRows, join.stage?.id]);

test("a join has its sides' rows and bytes, and each task's share of them", () => {
  const [{ joins, stages }] = shuffleJoinLog([100, 9000]).read().executions;
  expect(joins).toMatchObject([
    {
      outputRows: 9100,
      stage: { id: 2, tasks: { rows: [110, 9010] } },
      left: { rows: 9100, rowBytes: 910_000, broadcastBytes: undefined, input: { rows: [100, 9000] } },
      right: { rows: 20, input: { rows: [10, 10] } },
    },
  ]);
  expect(stages.map(({ operators }) => operators.map(({ kind }) => kind))).toEqual([
    ["scan", "exchange"],
    ["scan", "exchange"],
    ["join"],
  ]);
});

test("the last plan has the metrics, and a side's rows leave out a split's copies", () => {
  const split = merging(left, right, "SortMergeJoin(skew=true)");
  const task: Update[] = [
    [left, READ, 450],
    [right, READ, 10],
    [split, ROWS, 450],
  ];
  const log = shuffled(new EventLog().start(0, merging(left, right)))
    .replan(0, split)
    .stage(stage(2, 0, task, task));
  const [execution] = log.end(0).read().executions;
  expect(rowsOf(execution)).toEqual([[900, 10, 900, 2]]);
  expect(execution.joins[0]).toMatchObject({
    operator: { skewSplit: true },
    initial: { skewSplit: false },
    right: { input: { rows: [10, 10] } },
  });
});

test("the sides of a split self-join have no shares, as they add into one metric", () => {
  const self = merging(
    left,
    node("ReusedExchange [b#2L], Exchange hashpartitioning(a#1L, 200)", [left]),
    "SortMergeJoin(skew=true)",
  );
  const log = new EventLog().start(0, self).stage({ id: 0, execution: 0, tasks: [shuffling(left, 900)] });
  const [{ joins }] = log
    .stage(
      stage(1, 0, [
        [left, READ, 1800],
        [self, ROWS, 5],
      ]),
    )
    .end(0)
    .read().executions;
  expect(joins).toMatchObject([
    {
      left: { rows: 900, input: undefined },
      right: { rows: 900, input: undefined },
      stage: { inputs: [{ rows: [1800] }] },
    },
  ]);
});

test("a join is listed in the nested execution that ran it", () => {
  const plan = merging(left, right);
  const log = shuffled(new EventLog().start(0, merging(left, right)).start(1, plan, { root: 0 }), 1);
  const { executions } = log
    .stage(stage(2, 1, [[plan, ROWS, 7]]))
    .end(1)
    .end(0)
    .read();
  expect(executions.map((execution) => [execution.parent, rowsOf(execution)])).toEqual([
    [undefined, []],
    [0, [[900, 10, 7, 2]]],
  ]);
});

test("a plan that is run again has its sides' rows from their readers", () => {
  const plan = merging(left, right);
  const task: Update[] = [
    [left, READ, 900],
    [right, READ, 10],
    [plan, ROWS, 7],
  ];
  const log = shuffled(new EventLog().start(0, plan))
    .stage(stage(2, 0, task))
    .end(0);
  expect(
    log
      .start(1, plan)
      .stage(stage(3, 1, task))
      .end(1)
      .read()
      .executions.map(rowsOf),
  ).toEqual([[[900, 10, 7, 2]], [[900, 10, 7, 3]]]);
});

test("a lazy checkpoint's join has the rows of the later execution that computes it, or is not listed", () => {
  const plan = merging(left, right);
  const log = shuffled(new EventLog().start(0, plan)).end(0);
  expect(log.read().executions.map(rowsOf)).toEqual([[]]);
  log.start(1, node("Scan ExistingRDD[a#1L,b#2L]", [], [ROWS])).stage(stage(2, 1, [[plan, ROWS, 7]]));
  expect(log.end(1).read().executions.map(rowsOf)).toEqual([[[900, 10, 7, undefined]], []]);
});

test("the stages of a take add up, and a checkpoint's second pass does not", () => {
  const plan = merging(left, right);
  const outputRows = (rddPartitions: number) => {
    const log = shuffled(new EventLog().start(0, plan));
    for (const id of [2, 3]) log.stage({ ...stage(id, 0, [[plan, ROWS, 7]]), rdd: 2, rddPartitions });
    return log.end(0).read().executions[0].joins[0].outputRows;
  };
  expect([outputRows(200), outputRows(1)]).toEqual([14, 7]);
});

test("a join that the log ends before is not listed", () => {
  expect(shuffled(new EventLog().start(0, merging(left, right))).read().executions[0].joins).toEqual([]);
});

test("Photon's broadcast has its own rows, and is no part of a task's", () => {
  const sink = (partitioning: string, child: PlanNode) =>
    node(`PhotonShuffleExchangeSink ${partitioning}`, [child], [ROWS]);
  const source = (input: PlanNode) =>
    node("PhotonShuffleExchangeSource", [node("PhotonShuffleMapStage", [input])], [ROWS]);
  const [big, small] = [
    sink("hashpartitioning(a#1L, 2)", scan("shop.a", "a#1L")),
    sink("SinglePartition", scan("shop.b", "b#2L")),
  ];
  const [streamed, built] = [source(big), source(small)];
  const plan = join("PhotonBroadcastHashJoin [a#1L], [b#2L], Inner, BuildRight, false", streamed, built);
  const task = (rows: number): Update[] => [
    [streamed, ROWS, rows],
    [built, ROWS, 10],
    [plan, ROWS, 1],
  ];
  const log = new EventLog()
    .start(0, plan)
    .stage(stage(0, 0, [[big, ROWS, 900]]))
    .stage(stage(1, 0, [[small, ROWS, 10]]));
  const [execution] = log
    .stage(stage(2, 0, task(100), task(800)))
    .end(0)
    .read().executions;
  expect(rowsOf(execution)).toEqual([[900, 10, 2, 2]]);
  expect(execution.joins[0]).toMatchObject({
    left: { input: { rows: [100, 800] } },
    stage: { tasks: { rows: [100, 800] } },
  });
});

test("the batches of a RAPIDS shuffle are not taken for its rows", () => {
  const table = scan("shop.a", "a#1L");
  const shuffle = node(
    "GpuColumnarExchange gpuhashpartitioning(a#1L, 200)",
    [table],
    ["shuffle records written", READ],
  );
  const plan = join("GpuShuffledHashJoin [a#1L], [b#2L], Inner, GpuBuildRight", shuffle, right);
  const log = new EventLog().start(0, plan).stage(
    stage(0, 0, [
      [table, ROWS, 900],
      [shuffle, "shuffle records written", 3],
    ]),
  );
  const { executions, notes } = log
    .stage(
      stage(1, 0, [
        [shuffle, READ, 3],
        [plan, ROWS, 7],
      ]),
    )
    .end(0)
    .stop()
    .read();
  expect(executions[0].joins[0].left).toMatchObject({ rows: 900, input: undefined });
  expect(notes).toEqual([expect.stringContaining("RAPIDS")]);
});
