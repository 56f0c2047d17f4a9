import { type Phrase, phrase } from "../base";
import type { Catalog } from "../catalog";
import { fullCondition, keyPair, likely, namedColumns, uniquelyNamed, withoutImplicitCast } from "../detectors";
import { exprKey, type Join, literal, otherSide, outputOf, SIDES, type Side } from "../logical";
import type { JoinPrediction } from "../runtime";
import {
  countOf,
  hasColumn,
  isKept,
  keyEqualities,
  namedValues,
  type Salt,
  type SaltBranch,
  saltFault,
  testedKey,
  testsOf,
} from "../salting";
import { castScalar, isKnown } from "../spark";
import { copyObstacle } from "./add-salt";
import { inputOf, type Mendable, mendable, unsalted } from "./existing-salt";
import type { HotValues, Refusal, SaltSource, SimulatedFix } from "./fix";
import { hotLists } from "./hot-test";
import { saltSource } from "./salt-columns";
import { firstFactor, MAX_SALT_FACTOR, saltedJoin, settleFactor } from "./salted-join";
import { type FixOptions, isPhrase, outcomeOf, predictWith, refusal } from "./trial";

/** The keys that a salt for hot keys only names on either side. Nothing for a salt on every key. */
function testedValues({ join, found }: Mendable, prediction: JoinPrediction): HotValues | Phrase | undefined {
  const index = testedKey(found);
  const tests = SIDES.flatMap((side) => testsOf(found[side], index)).flatMap(({ cases }) =>
    cases.flatMap((one) => one.tests),
  );
  if (tests.length === 0) return undefined;
  const equality = keyEqualities(join, fullCondition(prediction, join)).filter(
    ({ test }) => exprKey(test) !== exprKey(found.equality.test),
  )[index];
  const key = equality && !found.combined ? keyPair(join, equality) : undefined;
  const values = namedValues(tests).map((value) => key && castScalar(value, literal(value).type, key.type));
  const known = values.filter((value) => value !== undefined && value !== null);
  if (!key || !isKnown(key.type) || known.length === 0 || known.length < values.length)
    return phrase`The salt is for some keys only, and their values or types cannot be told.`;
  const lists = hotLists(known, key.type);
  return "refused" in lists ? lists.refused : { key, values: [...new Set(known)], lists, nulls: false };
}

/** The columns to hash, as the step that defines the salt sees them. */
function hashedColumns(
  prediction: JoinPrediction,
  join: Join,
  found: Salt,
  spread: Side,
  catalog: Catalog,
): SaltSource | Phrase {
  const { definition, branches } = found[spread];
  const keys = (branches[0]?.realKeys ?? keyEqualities(join).map((equality) => equality[spread])).map(
    withoutImplicitCast,
  );
  const input = definition && inputOf(definition.step);
  // A lateral subquery has no input of its own, and reads the rows beside it.
  if (!input || input.kind === "one-row")
    return saltSource(prediction, join[spread], namedColumns(join, spread), keys, catalog);
  const columns = outputOf(input).map((attribute) => ({ name: attribute.name, qualifier: [], attribute }));
  return saltSource(prediction, input, uniquelyNamed(columns), keys, catalog);
}

/** The number of copies, else of picked values. `hash(x) % 32` can take 63 values, but means 32. */
function intendedFactor(found: Salt): number | undefined {
  const counts = [otherSide(found.spread), found.spread].flatMap((side) =>
    found[side].cases.map(({ values }) =>
      (values.min ?? 0) < 0 && values.max ? values.max + 1 : (countOf(values) ?? 0),
    ),
  );
  return counts.find((count) => Number.isInteger(count) && count > 1 && count <= MAX_SALT_FACTOR);
}

/** A sum, or text with no separator, keeps keys apart only for some numbers of salts. */
const dependsOnFactor = ({ combination }: SaltBranch): boolean =>
  combination?.kind === "sum" || (combination?.kind === "text" && /^\d*$/.test(combination.separator));

export function repairSalt(prediction: JoinPrediction, catalog: Catalog, options: FixOptions): SimulatedFix | Refusal {
  const parts = mendable(prediction);
  if (isPhrase(parts)) return refusal("repair-salt", parts);
  const { join, found, salt, definitions } = parts;
  const fault = saltFault(found, prediction.type);
  if (fault?.kind === "separators-differ" || SIDES.some((side) => found[side].branches.some(dependsOnFactor))) {
    return refusal(
      "repair-salt",
      phrase`The key and the salt are combined in a way that can confuse keys. Join on them as two columns.`,
    );
  }
  const hot = testedValues(parts, prediction);
  if (hot && isPhrase(hot)) return refusal("repair-salt", hot);

  const plain = unsalted(join, found);
  const before = predictWith(prediction, plain, catalog);
  const [left = 0, right = 0] = SIDES.map((side) => before?.[side].hotKeys[0]?.rows);
  const spread =
    SIDES.find((side) => isKept(join, side)) ?? (left === right ? found.spread : left > right ? "left" : "right");
  const obstacle = copyObstacle(join, spread);
  if (obstacle) return refusal("repair-salt", obstacle);

  const by = hashedColumns(prediction, join, found, spread, catalog);
  if (isPhrase(by)) return refusal("repair-salt", by);
  // The columns may go by other ids at the join, or not reach it. Any even salt gives the same partitions.
  const reaches = by.columns.length > 0 && by.columns.every(({ attribute }) => hasColumn(plain[spread], attribute));
  const predict = (factor: number): JoinPrediction | undefined =>
    predictWith(
      prediction,
      saltedJoin(plain, { spread, factor, by: reaches ? by : undefined }, hot, prediction.settings.dialect),
      catalog,
    );
  const hotRows = before?.[spread].hotKeys[0]?.rows;
  const copiedRows = hot ? 0 : (likely(before?.[otherSide(spread)].rows) ?? 0);
  const simulated = before && hotRows ? firstFactor(hotRows, before, copiedRows) : undefined;
  const written = intendedFactor(found);
  const first = (fault ? (written ?? simulated) : (simulated ?? written)) ?? firstFactor(undefined, prediction, 0);
  const { factor, after } = options.saltFactor
    ? { factor: options.saltFactor, after: predict(options.saltFactor) }
    : settleFactor(first, predict);

  const fix = { id: "repair-salt", join, salt, definitions, hot, spread, factor, by } as const;
  const changesRows = fault !== undefined && fault.kind !== "spreads-nothing";
  return {
    fix,
    title: changesRows
      ? phrase`Repair the salt, ${factor} ways (changes the result)`
      : phrase`Repair the salt: ${factor} ways, by a hash of the row (changes the salt's values)`,
    outcome: changesRows
      ? phrase`the rows of the plain join, ${outcomeOf(prediction, after)}`
      : outcomeOf(prediction, after),
    keeps: "nothing",
    after,
  };
}
