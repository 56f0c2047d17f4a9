import { expect, test } from "vitest";
import type { ShownJoin, ShownStage } from "./command-line";
import { checksOf, judge } from "./verdict";

const KIND = { type: "inner", strategy: "SortMergeJoin", skewSplit: false };
const trueJoin = (line: number, outputRows: number) => ({
  ...KIND,
  outputRows,
  leftRows: 9,
  rightRows: 3,
  at: { file: "job.py", line },
  text: "",
});
const shownJoin = (line: number | null, outputRows: number): ShownJoin => ({
  ...KIND,
  outputRows,
  left: { rows: 9 },
  right: { rows: 3 },
  path: line === null ? null : "job.py",
  line,
  codeChanged: false,
});
const TRUE_STAGE = {
  id: 4,
  hasCache: false,
  rows: [1, 8, 3],
  milliseconds: [5, 70, 9],
  spillBytes: [0, 64, 0],
  diskSpillBytes: [0, 16, 0],
};
const STAGE: ShownStage = {
  ...shownJoin(null, 0),
  id: 4,
  tasks: 3,
  rows: 12,
  largestTask: { rows: 8 },
  medianTask: { rows: 3 },
  slowestTask: { seconds: 0.07 },
  spillBytes: 64,
  diskSpillBytes: 16,
};
const JOINS = [shownJoin(2, 7), shownJoin(1, 5)];

test.each<[string, ShownJoin[], ShownStage[], string[]]>([
  ["all is right", JOINS, [STAGE], []],
  ["two joins trade lines", [shownJoin(1, 7), shownJoin(2, 5)], [STAGE], ["on their line", "on no wrong line"]],
  ["no join is placed", [shownJoin(null, 7), shownJoin(null, 5)], [STAGE], ["on their line"]],
  ["a join's rows differ", [shownJoin(2, 8), shownJoin(1, 5)], [STAGE], ["with Spark's figures"]],
  ["a join is listed twice", [...JOINS, shownJoin(2, 7)], [STAGE], ["with Spark's figures"]],
  ["a median differs", JOINS, [{ ...STAGE, medianTask: { rows: 4 } }], ["stages with Spark's figures"]],
  ["a stage is missing", JOINS, [], ["stages with Spark's figures"]],
])("the judge of logs fails what it should where %s", (_, joins, stages, failed) => {
  const executions = [{ id: 0, joins: [trueJoin(1, 5), trueJoin(2, 7)], stages: [TRUE_STAGE] }];
  const shown = { executions: [{ id: 0, status: "succeeded", failure: null, joins, stages }] };
  const { figures } = judge(checksOf({ name: "job", files: {}, executions }, shown));
  expect(figures.filter(({ passes }) => !passes).map(({ measure }) => measure.replace("joins ", ""))).toEqual(failed);
});
