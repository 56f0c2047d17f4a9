import { code, type Phrase, phrase } from "../base";
import type { Catalog } from "../catalog";
import { fullCondition, likely, namedColumns, saltOf, withoutImplicitCast } from "../detectors";
import { type Join, otherSide, type Side, scalarText } from "../logical";
import type { JoinPrediction } from "../runtime";
import { isKept, keyEqualities } from "../salting";
import { isHashedText } from "../spark";
import { typeName } from "./add-hint";
import type { HotValues, Refusal, SimulatedFix } from "./fix";
import { hotSide, hotValues, shuffleableJoin } from "./hot-values";
import { hashedInCondition, saltSource } from "./salt-columns";
import { firstFactor, saltedJoin, settleFactor } from "./salted-join";
import { type Fixer, type FixOptions, isPhrase, outcomeOf, predictWith, refusal } from "./trial";

/** A salt copies the side that it does not spread, so that side's rows may be output only with a match. */
export function copyObstacle(join: Join, spread: Side): Phrase | undefined {
  const copied = otherSide(spread);
  if (!isKept(join, copied)) return undefined;
  return phrase`A salt would copy the ${copied} side, and a ${typeName(join.type)} join would then repeat its rows.`;
}

export function hotKeysName({ values, nulls }: HotValues): Phrase {
  const [only, ...more] = [...values, ...(nulls ? [null] : [])];
  if (only === null) return phrase`the NULL keys`;
  if (only === undefined || more.length > 0) return phrase`the ${more.length + 1} hot keys`;
  return isHashedText(only) ? phrase`the hot key` : phrase`the hot key ${code(scalarText(only))}`;
}

function addSalt(
  id: "salt" | "salt-hot-keys",
  prediction: JoinPrediction,
  catalog: Catalog,
  options: FixOptions,
): SimulatedFix | Refusal {
  const join = shuffleableJoin(prediction);
  if (isPhrase(join)) return refusal(id, join);
  if (saltOf(prediction)) return refusal(id, phrase`The join is salted already.`);
  const spread = hotSide(prediction, join);
  const obstacle = copyObstacle(join, spread);
  if (obstacle) return refusal(id, obstacle);
  const hot = id === "salt-hot-keys" ? hotValues(prediction, join, spread, catalog) : undefined;
  if (hot && isPhrase(hot)) return refusal(id, hot);

  const keys = keyEqualities(join, fullCondition(prediction, join)).map((equality) => equality[spread]);
  const by = saltSource(prediction, join[spread], namedColumns(join, spread), keys.map(withoutImplicitCast), catalog);
  if (isPhrase(by)) return refusal(id, by);
  const inCondition = hashedInCondition(prediction.root.plan, join, spread, by);
  const predict = (factor: number): JoinPrediction | undefined =>
    predictWith(
      prediction,
      saltedJoin(join, { spread, factor, by }, hot, prediction.settings.dialect, inCondition),
      catalog,
    );
  const copiedRows = hot ? 0 : (likely(prediction[otherSide(spread)].rows) ?? 0);
  const { factor, after } = options.saltFactor
    ? { factor: options.saltFactor, after: predict(options.saltFactor) }
    : settleFactor(firstFactor(prediction[spread].hotKeys[0]?.rows, prediction, copiedRows), predict);
  const salting = { join, spread, factor, by };
  const label = code(prediction[spread].label);
  return {
    fix: hot ? { id: "salt-hot-keys", hot, ...salting } : { id: "salt", ...salting },
    title: hot ? phrase`Salt ${hotKeysName(hot)} of ${label} ${factor} ways` : phrase`Salt ${label} ${factor} ways`,
    outcome: outcomeOf(prediction, after),
    keeps: "rows",
    after,
  };
}

export const salt: Fixer = (...args) => addSalt("salt", ...args);
export const saltHotKeys: Fixer = (...args) => addSalt("salt-hot-keys", ...args);
