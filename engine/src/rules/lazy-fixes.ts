import { type FixId, isSimulated, type Refusal, type SimulatedFix } from "../fixes";
import type { Finding } from "./finding";

type Fixes = ReturnType<Finding["fixes"]>;

function* firstOfEachFix(results: Iterable<SimulatedFix | Refusal>): Generator<SimulatedFix> {
  const seen = new Set<FixId>();
  for (const result of results) {
    if (!isSimulated(result) || seen.has(result.fix.id)) continue;
    seen.add(result.fix.id);
    yield result;
  }
}

function sorted(results: readonly (SimulatedFix | Refusal)[]): Fixes {
  const offered = [...firstOfEachFix(results)];
  const refusals = results.flatMap((result) => (isSimulated(result) ? [] : [[result.id, result] as const]));
  const refused = new Map(refusals.reverse());
  for (const { fix } of offered) refused.delete(fix.id);
  return { offered, refused: [...refused.values()].reverse() };
}

/** One of each fix, in the order given. A fix that is offered is not also refused. */
export function lazyFixes(results: () => Iterable<SimulatedFix | Refusal>): Pick<Finding, "fixes" | "eachFix"> {
  let fixes: Fixes | undefined;
  return {
    fixes() {
      fixes ??= sorted([...results()]);
      return fixes;
    },
    eachFix: () => fixes?.offered ?? firstOfEachFix(results()),
  };
}
