import { code, listOf, type Phrase, type PhrasePart, phrase } from "../base";
import { hashedTextName, type Side, scalarText } from "../logical";
import type { JoinPrediction } from "../runtime";
import { isHashedText, type KnownValue } from "../spark";
import type { Finding } from "./finding";

export const nameOf = (prediction: JoinPrediction, side: Side): PhrasePart => code(prediction[side].label);

export const keysOf = (prediction: JoinPrediction, side: Side): Phrase => listOf(prediction[side].keys.map(code));

export function valueText(value: KnownValue): PhrasePart {
  if (isHashedText(value)) return hashedTextName(value);
  return value === null ? "NULL" : code(scalarText(value));
}

export const percent = (share: number): string =>
  share < 0.01 ? "under 1%" : `${Math.min(Math.round(share * 100), share < 1 ? 99 : 100)}%`;

/** The hint on a side, as a related location. */
export function hintOn({ join }: JoinPrediction, side: Side): Finding["related"] {
  const origin = join.hints?.[side]?.origin;
  return origin === undefined ? [] : [{ origin, message: phrase`The hint` }];
}
