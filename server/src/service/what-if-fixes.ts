import type { Phrase } from "@joinlens/engine/base";
import type { Refusal } from "@joinlens/engine/fixes";
import { type FixId, type FixOptions, isSimulated, refusal, simulateFix, whyPointless } from "@joinlens/engine/fixes";
import type { FixWithEdits, JoinReport } from "./report";
import type { Service } from "./service";
import { HINT_FIXES, hasPlaceFor, settingsOf } from "./what-if";
import type { Scenario } from "./what-if-scenario";

const NO_PLACE: Phrase = ["Spark makes this join itself, so that side has no place for a hint."];

/** For each part of a scenario, the edit that would make it true, or why there is none. */
export function scenarioFixes(service: Service, join: JoinReport, scenario: Scenario): (FixWithEdits | Refusal)[] {
  const { hint, saltFactor } = scenario;
  const [plan] = join.plans;
  const { prediction, analysis } = plan;
  const tried = (id: FixId, options: FixOptions): FixWithEdits | Refusal => {
    const simulated = simulateFix(id, prediction, analysis.catalog, options);
    const pointless = isSimulated(simulated) && whyPointless(simulated, prediction);
    return service.write(pointless ? refusal(id, pointless) : simulated, analysis, join);
  };
  const fixes: (FixWithEdits | Refusal)[] = [];
  if (hint) {
    const id = HINT_FIXES[hint.strategy];
    fixes.push(hasPlaceFor(prediction, hint) ? tried(id, { side: hint.side }) : { id, refused: NO_PLACE });
  }
  if (saltFactor !== undefined) fixes.push(tried("salt", { saltFactor }));
  const settings = settingsOf(plan, scenario);
  if (settings.size > 0) fixes.push(tried("set-conf", { settings: Object.fromEntries(settings) }));
  return fixes;
}
