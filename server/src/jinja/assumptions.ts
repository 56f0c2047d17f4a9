import { listOf, type Phrase } from "@joinlens/engine/base";

/** Past this many, a sentence stops being read. */
const MAX_STATED_ASSUMPTIONS = 3;

/** Several assumptions as one, each stated once. */
export function allOf(assumptions: readonly (Phrase | undefined)[]): Phrase | undefined {
  const distinct = new Map(assumptions.flatMap((each) => (each ? [[JSON.stringify(each), each] as const] : [])));
  return distinct.size > 0 ? listOf([...distinct.values()].slice(0, MAX_STATED_ASSUMPTIONS)) : undefined;
}
