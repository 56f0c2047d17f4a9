// A filter whose share is unknown is taken to keep every row. No warning rests on that alone, so each trouble has a likely
// form and a sure one. This tells the user what the likely form would have been, and what would settle it.
import { code, formatBytes, formatCount, formatRows, type Missing, type Phrase, phrase } from "../base";
import { type Estimate, gathered } from "../cardinality";
import { otherSide, SIDES } from "../logical";
import type { JoinPrediction, StepPrediction } from "../runtime";
import { broadcastExcess, likelyBroadcastExcess, missedBroadcast, surelyMissedBroadcast } from "./broadcasts";
import { explosionOf } from "./explosions";
import { isUpperBound, likely } from "./figures";
import { likelyPairStraggler, pairStraggler } from "./pairs";
import { likelyStepStragglerIn, stepStraggler } from "./step-stragglers";
import { type StragglerSize, straggler, sureStraggler } from "./stragglers";
import { likelySpills, likelyUnfitBuild, spills, unfitBuild } from "./trouble";

export interface UpperBound {
  /** What would tell the filters' shares. It is empty where nothing that the user can state would. */
  readonly settledBy: readonly Missing[];
  /** Set where the figures would draw a warning if they were sure: "at most 604M rows (34 GB) go to one task". */
  readonly withheld?: Phrase;
}

const settlersOf = (estimate: Estimate): readonly Missing[] => (estimate.known && estimate.bound?.settledBy) || [];

const taskText = ({ rows, bytes }: StragglerSize): Phrase =>
  phrase`at most ${formatRows(rows)} (${formatBytes(bytes)}) go to one task`;

const bytesText = (bytes: Estimate | undefined): string => formatBytes(likely(bytes) ?? 0);

/** The gravest comes first. */
const WITHHELD: readonly ((join: JoinPrediction) => Phrase | false | undefined)[] = [
  (join) => {
    const excess = !broadcastExcess(join) && likelyBroadcastExcess(join);
    const side = excess && join[excess.side];
    return side && phrase`at most ${bytesText(side.relationBytes)} of ${code(side.label)} is broadcast`;
  },
  (join) => {
    const explosion = explosionOf(join);
    return explosion && !explosion.isSure && phrase`at most ${formatRows(explosion.rows)} come out`;
  },
  (join) => {
    const side = !unfitBuild(join) && likelyUnfitBuild(join);
    return side && phrase`at most ${bytesText(join.memory?.build[side].bytes)} goes into one task's hash table`;
  },
  (join) => {
    const slow = !sureStraggler(join) && straggler(join);
    // A step that is to blame for the same task speaks for it.
    const stage = slow && join.action.stageOf(join);
    return slow && !(stage && likelyStepStragglerIn(stage, join.action)) && taskText(slow);
  },
  (join) => {
    const slow = !pairStraggler(join) && likelyPairStraggler(join);
    return slow && phrase`at most ${formatCount(slow.pairs)} pairs of rows are compared in one task`;
  },
  (join) => {
    const side = !surelyMissedBroadcast(join) && missedBroadcast(join);
    if (!side) return undefined;
    const { rowBytes, label } = join[otherSide(side)];
    return phrase`at most ${bytesText(rowBytes)} of ${code(label)} is shuffled to meet ${code(join[side].label)}, which would fit in a broadcast`;
  },
  (join) =>
    !spills(join) &&
    likelySpills(join) &&
    phrase`at most ${bytesText(join.tasksAfter?.median.bytes)} goes to each task, which would spill to disk`,
];

/** Set where a filter whose share is unknown makes a join's figures an upper bound. */
export function upperBoundOf(prediction: JoinPrediction): UpperBound | undefined {
  const bounded = SIDES.map((side) => prediction[side].rows).filter(isUpperBound);
  if (bounded.length === 0 || prediction.status !== "planned") return undefined;
  return {
    settledBy: gathered(...bounded.map(settlersOf)),
    get withheld() {
      return WITHHELD.map((trouble) => trouble(prediction)).find((text) => !!text) as Phrase | undefined;
    },
  };
}

export function upperBoundOfStep(step: StepPrediction): UpperBound | undefined {
  const rows = step.stage.tasks?.largest.heldRows;
  if (!rows || !isUpperBound(rows)) return undefined;
  const slow = likelyStepStragglerIn(step.stage, step.action);
  return {
    settledBy: settlersOf(rows),
    withheld: slow?.step === step && !stepStraggler(step) ? taskText(slow) : undefined,
  };
}
