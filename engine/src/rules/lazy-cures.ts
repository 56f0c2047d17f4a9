import { type Cure, type FixId, isCure, type Refusal } from "../fixes";
import type { Finding } from "./finding";

type Cures = ReturnType<Finding["cures"]>;

function* firstOfEachFix(results: Iterable<Cure | Refusal>): Generator<Cure> {
  const seen = new Set<FixId>();
  for (const result of results) {
    if (!isCure(result) || seen.has(result.remedy.fix)) continue;
    seen.add(result.remedy.fix);
    yield result;
  }
}

function sorted(results: readonly (Cure | Refusal)[]): Cures {
  const offered = [...firstOfEachFix(results)];
  const refusals = results.flatMap((result) => (isCure(result) ? [] : [[result.fix, result] as const]));
  const refused = new Map(refusals.reverse());
  for (const { remedy } of offered) refused.delete(remedy.fix);
  return { offered, refused: [...refused.values()].reverse() };
}

/** One of each fix, in the order given. A fix that is offered is not also refused. */
export function lazyCures(results: () => Iterable<Cure | Refusal>): Pick<Finding, "cures" | "offers"> {
  let cures: Cures | undefined;
  return {
    cures() {
      cures ??= sorted([...results()]);
      return cures;
    },
    offers: () => cures?.offered ?? firstOfEachFix(results()),
  };
}
