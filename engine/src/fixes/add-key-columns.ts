import { comparisonType, typedCall } from "../analyzer";
import type { Phrase } from "../base";
import { code, formatCount, formatRows, isPhrase, listOf, phrase } from "../base";
import type { Catalog } from "../catalog";
import type { KeyPair } from "../detectors";
import { findPartialKey, likely, namedColumns, tableColumn } from "../detectors";
import type { Join } from "../logical";
import { allOf, otherSide, splitAt } from "../logical";
import type { JoinPrediction } from "../runtime";
import type { FixDefinition, SimulatedFix } from "./fix";
import { checkingJoin, columnsOfPairs, lacksPairs, writtenJoin } from "./legality";
import { predictWith } from "./simulation";

export interface AddKeyColumns {
  readonly id: "add-key-columns";
  readonly join: Join;
  /** The keys to add. */
  readonly keys: readonly KeyPair[];
}

function simulate(prediction: JoinPrediction, catalog: Catalog): SimulatedFix<AddKeyColumns> | Phrase {
  const join = writtenJoin(prediction);
  if (isPhrase(join)) return join;
  const partial = findPartialKey(prediction, catalog);
  if (!partial) return phrase`The join leaves out no column of a declared key.`;
  const { dialect } = prediction.settings;
  const keys = partial.lacking.flatMap((name) => {
    const own = namedColumns(join, partial.side).find(
      ({ attribute }) => tableColumn(join[partial.side], attribute, catalog)?.name === name.toLowerCase(),
    );
    const other = namedColumns(join, otherSide(partial.side)).find(
      (column) => column.name.toLowerCase() === name.toLowerCase(),
    );
    const [left, right] = partial.side === "left" ? [own, other] : [other, own];
    return left && right
      ? { left, right, type: comparisonType(left.attribute.type, right.attribute.type, dialect) }
      : [];
  });
  const names = listOf(partial.lacking.map(code));
  if (keys.length < partial.lacking.length) return phrase`The two sides do not both have ${names} at the join.`;

  const added = keys.map(({ left, right }) => typedCall("=", [left.attribute, right.attribute], dialect));
  const after = predictWith(
    prediction,
    { ...join, condition: allOf([...splitAt("and", join.condition), ...added]) },
    catalog,
  );
  const [was, is] = [likely(prediction.outputRows), likely(after?.outputRows)];
  return {
    fix: { id: "add-key-columns", join, keys },
    title: phrase`Join on ${names} too (changes the result)`,
    outcome:
      was && is ? phrase`output ${formatCount(was)} → ${formatRows(is)}` : phrase`each row finds at most one match`,
    keeps: "nothing",
    after,
  };
}

export const addKeyColumns: FixDefinition<AddKeyColumns> = {
  action: "join on the whole key",
  purpose: "mend",
  dependsOnSchemas: true,
  changesReads: false,
  simulate,
  obstacleInRun: checkingJoin(({ keys }, _, join) => lacksPairs(join, keys)),
  columnsNamed: ({ keys }) => columnsOfPairs(keys),
  comment: () => "Join on the whole key, so that rows are not multiplied.",
};
