import { assumptionsOf, bySide, keyPairs } from "../cardinality";
import type { Join, Plan, Root } from "../logical";
import { equiKeys, type Optimized } from "../optimizer";
import { isShuffled } from "../physical";
import { arrivalAt, measureOf } from "./arrivals";
import { exchangesOf } from "./layout/exchanges";
import type { Layout } from "./layout/layout";
import { taskMemory } from "./memory";
import { tasksOf } from "./partitions/tasks";
import type { PlannedJoin } from "./planned-joins";
import type { JoinPrediction } from "./prediction";
import { hashTableOf } from "./relation-bytes";
import { assumptionsAt, missingAt, movementReasons, timeoutReasons, withoutRepeats } from "./remarks";
import { courseOf } from "./run-join";
import { type RunningJoin, shuffledJoin } from "./shuffled-join";
import { sidePrediction } from "./side-prediction";
import type { Source } from "./sources";
import type { World } from "./world";

/** What ties a join's prediction to the plan around it. */
export interface Surroundings {
  readonly root: Root;
  /** What the optimizer did to each join. */
  readonly notes: Optimized["notes"];
  writtenOf(join: Join): Join | undefined;
  layoutOf(plan: Plan): Layout;
  sourceOf(plan: Plan): Source;
}

export function predictJoin(
  planned: PlannedJoin,
  around: Surroundings,
  world: World,
): { prediction: JoinPrediction; layout: Layout } {
  const { join, selection } = planned;
  const { settings, data } = world;
  const pairs = keyPairs(join);
  const arrivals = bySide((side) => arrivalAt(join, side, pairs, around.sourceOf(join[side]), world));
  const layouts = bySide((side) => around.layoutOf(join[side]));
  const running: RunningJoin = { join, pairs, arrivals, layouts };
  // An earlier join that AQE was forced to split no longer has the partitioning that the plan relied on.
  const shuffled = planned.exchanges && shuffledJoin(running, exchangesOf(join, layouts, world));
  const course = courseOf(planned, running, shuffled, settings);

  const { choice, runs } = course;
  const isPartitioned = isShuffled(choice);
  const tables = bySide((side) => hashTableOf(arrivals[side], pairs, world));
  const measures = bySide((side) => measureOf(arrivals[side]));
  const outputRows = data.of(join).rows;
  const prediction: JoinPrediction = {
    origin: join.origin,
    root: around.root,
    settings,
    written: around.writtenOf(join),
    join,
    status: "planned",
    type: join.type,
    keys: equiKeys(join),
    planned: selection,
    adaptive: course.adaptive,
    left: sidePrediction("left", planned, shuffled ?? running, tables.left),
    right: sidePrediction("right", planned, shuffled ?? running, tables.right),
    outputRows,
    tasksBefore: shuffled?.runs && tasksOf(shuffled.runs, measures),
    tasksAfter: runs && tasksOf(runs, measures),
    skew: course.skew,
    memory: choice && isPartitioned && runs ? taskMemory(runs, choice, arrivals, tables, settings) : undefined,
    // Only a hover or a report reads these.
    get reasons() {
      return [
        ...(around.notes.get(join.origin) ?? []),
        ...selection.reasons,
        ...movementReasons(planned, running),
        ...timeoutReasons(planned, running, settings),
        ...course.reasons,
      ];
    },
    get assumptions() {
      const { versionAssumption } = world.catalog.contents;
      return withoutRepeats([
        ...(versionAssumption ? [versionAssumption] : []),
        ...selection.assumptions,
        ...assumptionsAt(running, shuffled, course, settings),
        ...assumptionsOf(outputRows),
      ]);
    },
    missing: withoutRepeats([...selection.missing, ...course.missing, ...missingAt(running, course, isPartitioned)]),
  };
  return { prediction, layout: course.layout };
}
