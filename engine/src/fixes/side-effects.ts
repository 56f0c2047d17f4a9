import { formatRows, lineOf, type Phrase, phrase } from "../base";
import type { Catalog } from "../catalog";
import { broadcastExcess, failureOf, largestRows, spills, straggler, unfitBuild } from "../detectors";
import { type JoinPrediction, type Simulation, simulate } from "../runtime";
import type { SettingKey } from "../spark";
import type { Fix } from "./fix";
import { settingsTitle } from "./set-conf";
import { joinsAround } from "./trial";

const MUCH_LARGER = 2;

/**
 * A cure can make another join of the action straggle. A broadcast, for one, removes the shuffle that let AQE split the
 * join beneath it. That counts only where the action's largest task grows, and the cured join would not have failed.
 */
export function harmToOthers(before: JoinPrediction, after: JoinPrediction, catalog: Catalog): Phrase | undefined {
  if (broadcastExcess(before) || unfitBuild(before)) return undefined;
  const stragglers = joinsAround(after, catalog).filter((other) => other.origin !== before.origin && straggler(other));
  if (stragglers.length === 0) return undefined;
  const largest = Math.max(...joinsAround(before, catalog).map(largestRows));
  const harmed = stragglers.find((other) => largestRows(other) > MUCH_LARGER * largest);
  return (
    harmed &&
    phrase`It would give one task of the join on ${lineOf(harmed.origin)} ${formatRows(largestRows(harmed))}. Cure that join's skew first.`
  );
}

type SetConf = Fix & { readonly id: "set-conf" };

interface Harm {
  readonly join: JoinPrediction;
  readonly effect: Phrase;
  readonly fails: boolean;
}

const harms = new WeakMap<Simulation, Map<string, readonly Harm[]>>();

function harmsIn(simulation: Simulation, { settings, at }: SetConf, catalog: Catalog): readonly Harm[] {
  const { root, joins } = simulation;
  const sized = joins.find(({ left, right }) => left.rows.known || right.rows.known);
  // A later line that sets the same key shields the action.
  const reaching = settings.filter(
    ({ key, setAt }) => sized && sized.settings.describe(key as SettingKey).origin === setAt,
  );
  if (reaching.length === 0) return [];
  const added = reaching.map(({ key, value }) => ({ key, value, phase: "runtime", origin: at }) as const);
  const id = added.map(({ key, value }) => `${key}=${value}`).join();
  const known = harms.get(simulation) ?? new Map<string, readonly Harm[]>();
  const found =
    known.get(id) ??
    simulate({ ...root, settings: [...root.settings, ...added] }, catalog).joins.flatMap((join): Harm[] => {
      const before = joins.filter(({ origin }) => origin === join.origin);
      const isNew = (symptom: (prediction: JoinPrediction) => unknown): boolean =>
        Boolean(symptom(join)) && !before.some(symptom);
      if (isNew(failureOf)) return [{ join, effect: phrase`fail: ${failureOf(join) as Phrase}`, fails: true }];
      if (isNew(spills)) return [{ join, effect: phrase`spill`, fails: false }];
      const grows = largestRows(join) > MUCH_LARGER * Math.max(...before.map(largestRows));
      return grows && isNew(straggler) ? [{ join, effect: phrase`straggle`, fails: false }] : [];
    });
  harms.set(simulation, known.set(id, found));
  return found;
}

/** A setting reaches every action of the session, and what cures one join can hurt another. Ending a failure outweighs a delay. */
export function harmOfSettings(
  fix: SetConf,
  cured: JoinPrediction,
  simulations: readonly Simulation[],
  catalog: Catalog,
): Phrase | undefined {
  for (const simulation of simulations) {
    const harm = harmsIn(simulation, fix, catalog).find(
      ({ join, fails }) => join.origin !== fix.at && (fails || !failureOf(cured)),
    );
    if (harm)
      return phrase`${settingsTitle(fix.settings)}, and the join on ${lineOf(harm.join.origin)} would ${harm.effect}.`;
  }
  return undefined;
}
