import { comparisonType, typedCall } from "../analyzer";
import { code, formatCount, formatRows, listOf, phrase } from "../base";
import { findPartialKey, likely, namedColumns, tableColumn } from "../detectors";
import { allOf, otherSide, splitAt } from "../logical";
import { type Fixer, isPhrase, predictWith, refusal, writtenJoin } from "./trial";

export const addKeyColumns: Fixer = (prediction, catalog) => {
  const id = "add-key-columns";
  const join = writtenJoin(prediction);
  if (isPhrase(join)) return refusal(id, join);
  const partial = findPartialKey(prediction, catalog);
  if (!partial) return refusal(id, phrase`The join leaves out no column of a declared key.`);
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
  if (keys.length < partial.lacking.length)
    return refusal(id, phrase`The two sides do not both have ${names} at the join.`);

  const added = keys.map(({ left, right }) => typedCall("=", [left.attribute, right.attribute], dialect));
  const after = predictWith(
    prediction,
    { ...join, condition: allOf([...splitAt("and", join.condition), ...added]) },
    catalog,
  );
  const [was, is] = [likely(prediction.outputRows), likely(after?.outputRows)];
  return {
    fix: { id, join, keys },
    title: phrase`Join on ${names} too (changes the result)`,
    outcome:
      was && is ? phrase`output ${formatCount(was)} → ${formatRows(is)}` : phrase`each row finds at most one match`,
    keeps: "nothing",
    after,
  };
};
