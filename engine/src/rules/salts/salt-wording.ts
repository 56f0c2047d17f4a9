import { type Phrase, phrase } from "../../base";
import { SIDES } from "../../logical";
import { OTHER, type Probe, type Salt, type SaltValues } from "../../salting";
import type { Finding } from "../finding";
import { valueText } from "../wording";

export function saltSteps(salt: Salt): Finding["related"] {
  return SIDES.flatMap((side) => {
    const origin = salt[side].definition?.step.origin;
    return origin === undefined ? [] : { origin, message: phrase`The ${side} side's salt` };
  });
}

export function rangeText({ min, max, listed, signed }: SaltValues): string {
  if (signed) return "negative numbers too";
  if (listed && listed.length <= 6) return listed.join(", ");
  if (max === undefined) return `${min} and up`;
  return min === max ? `only ${min}` : `${min} to ${max}${listed ? " with gaps" : ""}`;
}

export function rowsWith(key: Probe["value"]): Phrase {
  return key === OTHER ? phrase`keys that are not singled out` : phrase`the key ${valueText(key)}`;
}
