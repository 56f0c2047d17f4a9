import { formatBytes, formatCount, formatRows, type Phrase, phrase } from "../base";
import type { Catalog } from "../catalog";
import { broadcastSide, isShuffled, largestRows, likely, strategyName } from "../detectors";
import type { Join, Plan, Root, Side } from "../logical";
import { transformUpWithSubqueries } from "../logical";
import { type JoinPrediction, simulate } from "../runtime";
import type { SettingKey } from "../spark";
import type { FixId, Refusal, SimulatedFix } from "./fix";

export interface FixOptions {
  /** In place of the factor that the simulation picks. */
  readonly saltFactor?: number;
  /** The side to put a hint on, in place of the smaller one. */
  readonly side?: Side;
  /** In place of the settings that the join's trouble asks for. */
  readonly settings?: Readonly<Partial<Record<SettingKey, string>>>;
}

/** One fix: what it would do to this join, or why it cannot. */
export type Fixer = (prediction: JoinPrediction, catalog: Catalog, options: FixOptions) => SimulatedFix | Refusal;

export const refusal = (id: FixId, refused: Phrase): Refusal => ({ id, refused });
export const isSimulated = (result: SimulatedFix | Refusal): result is SimulatedFix => "fix" in result;

export const withPlan = (root: Root, change: (plan: Plan, original: Plan) => Plan): Root => ({
  ...root,
  plan: transformUpWithSubqueries(root.plan, change),
});

/** Of several plannings of the same join, the worst. */
function sameJoin(joins: readonly JoinPrediction[], before: JoinPrediction): JoinPrediction | undefined {
  const { written } = before.join;
  const same = joins.filter((after) => (written ? after.join.written === written : after.origin === before.origin));
  return same.sort((a, b) => largestRows(b) - largestRows(a))[0];
}

const neighbours = new WeakMap<JoinPrediction, readonly JoinPrediction[]>();

function trial(root: Root, catalog: Catalog): readonly JoinPrediction[] {
  const { joins } = simulate(root, catalog);
  for (const join of joins) neighbours.set(join, joins);
  return joins;
}

/** All the joins of a prediction's action. */
export function joinsAround(prediction: JoinPrediction, catalog: Catalog): readonly JoinPrediction[] {
  const joins = neighbours.get(prediction) ?? trial(prediction.root, catalog);
  neighbours.set(prediction, joins);
  return joins;
}

/** The same join once its root is changed. */
export const predictIn = (root: Root, before: JoinPrediction, catalog: Catalog): JoinPrediction | undefined =>
  sameJoin(trial(root, catalog), before);

/** Simulates the root with `replacement` where the join stands. `beside` are all the joins at its place. */
export function predictAll(
  before: JoinPrediction,
  replacement: Plan,
  catalog: Catalog,
): { after: JoinPrediction | undefined; beside: JoinPrediction[] } {
  const root = withPlan(before.root, (plan, original) => (original === before.written ? replacement : plan));
  const beside = trial(root, catalog).filter(({ origin }) => origin === before.origin);
  return { after: sameJoin(beside, before), beside };
}

export const predictWith = (before: JoinPrediction, replacement: Plan, catalog: Catalog): JoinPrediction | undefined =>
  predictAll(before, replacement, catalog).after;

/** The join as written, or why no fix can rewrite it. */
export function writtenJoin({ written, status }: JoinPrediction): Join | Phrase {
  if (!written?.written)
    return phrase`Spark makes this join from a subquery or a set operation. Write it as a join first.`;
  if (written.written.typeUnknown) return phrase`The join's type is chosen when the job runs.`;
  if (written.written.form === "lateral")
    return phrase`The right side of a lateral join reads the left, so it cannot be changed by itself.`;
  return status === "removed" ? phrase`Spark removes this join.` : written;
}

export const isPhrase = (value: object): value is Phrase => Array.isArray(value);

/** What a change brings: the new strategy, if it is one, and the largest task before and after. */
export function outcomeOf(before: JoinPrediction, after: JoinPrediction | undefined): Phrase {
  if (!after) return phrase`its effect cannot be predicted`;
  const [was, is] = [largestRows(before), largestRows(after)];
  const side = broadcastSide(after.planned.choice);
  const memory = side && likely(after[side].relationBytes);
  const parts = [
    side && isShuffled(before.planned.choice) && "no shuffle",
    !side && strategyName(after) !== strategyName(before) && strategyName(after),
    memory && `about ${formatBytes(memory)} broadcast`,
    was && is && formatCount(was) !== formatCount(is) && `largest task ${formatCount(was)} → ${formatRows(is)}`,
    is && (!was || formatCount(was) === formatCount(is)) && `largest task ${formatRows(is)}`,
  ].filter(Boolean);
  return [parts.length > 0 ? parts.join(", ") : "its effect waits on statistics"];
}
