import { SIDES } from "../logical";
import type { JoinPrediction } from "../runtime";
import { least, likely } from "./figures";

const GROWTH = 5;
const MANY_ROWS = 10_000_000;

export interface Explosion {
  readonly rows: number;
  /** The rows of the larger input. */
  readonly larger: number;
  /** It is one whatever the unknown shares of filters are. */
  readonly isSure: boolean;
}

/** A join on keys that gives many times the rows of its larger input. */
export function explosionOf(prediction: JoinPrediction): Explosion | undefined {
  const { keys, outputRows } = prediction;
  if (keys.left.length === 0 || keys.uncertain || !outputRows.known) return undefined;
  const rows = keys.residual.length > 0 ? outputRows.low : outputRows.likely;
  const largerBy = (amount: typeof likely): number =>
    Math.max(...SIDES.map((side) => amount(prediction[side].rows) ?? Infinity));
  const explodes = (output: number, input: number): boolean => output >= MANY_ROWS && output >= GROWTH * input;
  const larger = largerBy(likely);
  if (!explodes(rows, larger)) return undefined;
  return { rows, larger, isSure: explodes(Math.min(rows, least(outputRows) ?? 0), largerBy(least)) };
}
