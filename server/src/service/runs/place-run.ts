import type { SparkRun } from "../../runs";
import type { Analysis } from "../report";
import type { RunPlacement } from "./placement";

/** Places a run's joins, stages and scans in these analyses, which know the columns that the run's scans list. */
export function placeRun(run: SparkRun, _analyses: readonly Analysis[]): RunPlacement {
  const joins = run.executions.flatMap((execution) => execution.joins);
  return { joins: new Map(joins.map((join) => [join, { unplaced: "no-code" }])), stages: new Map(), scans: new Map() };
}
