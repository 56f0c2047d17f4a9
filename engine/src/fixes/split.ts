import { code, type Phrase, phrase } from "../base";
import { broadcastExcess, fullCondition, hasNoNulls, keyPair, likely, saltOf } from "../detectors";
import {
  allOf,
  type Expr,
  type Join,
  literal,
  newAttribute,
  otherSide,
  outputOf,
  type Plan,
  predicate,
  type Side,
} from "../logical";
import { canBuild } from "../physical";
import type { JoinPrediction } from "../runtime";
import { keepsUnmatched, keyEqualities } from "../salting";
import { typeName } from "./add-hint";
import { hotKeysName } from "./add-salt";
import { unguardedKey } from "./fallible";
import { hotTest } from "./hot-test";
import { hotSide, hotValues, shuffleableJoin } from "./hot-values";
import { unrepeatable } from "./repeatable";
import { type Fixer, isPhrase, outcomeOf, predictAll, refusal } from "./trial";

const filtered = (child: Plan, condition: Expr): Plan => ({ kind: "filter", child, condition, origin: child.origin });

/** The second part is a join of its own, so that the first can be told from it. */
function union(main: Join, other: Join): Plan {
  const { origin } = main;
  const output = outputOf(main);
  const renamed = (child: Plan): Plan => ({
    kind: "project",
    child,
    columns: output.map((expr) => ({ attribute: newAttribute(expr.name, expr.type), expr })),
    origin,
  });
  const children = [main, { ...other, written: other.written && { ...other.written } }].map(renamed);
  const columns = output.map(({ name, type }) => newAttribute(name, type));
  const restored = output.map((attribute, index) => ({ attribute, expr: columns[index] as Expr }));
  return { kind: "project", child: { kind: "union", children, columns, origin }, columns: restored, origin };
}

export function hotSplitObstacle(prediction: JoinPrediction, join: Join, hot: Side): Phrase | undefined {
  if (canBuild("BroadcastHashJoin", join.type, otherSide(hot)))
    return unrepeatable(join.left) ?? unrepeatable(join.right) ?? unguardedKey(prediction, join, hot);
  return phrase`The hot keys gain only from a broadcast, and Spark cannot broadcast the ${otherSide(hot)} side of a ${typeName(join.type)} join.`;
}

function splittable(prediction: JoinPrediction): Join | Phrase {
  const join = shuffleableJoin(prediction);
  return !isPhrase(join) && saltOf(prediction) ? phrase`The join is salted already.` : join;
}

export const splitHotKeys: Fixer = (prediction, catalog) => {
  const id = "split-hot-keys";
  const join = splittable(prediction);
  if (isPhrase(join)) return refusal(id, join);
  const side = hotSide(prediction, join);
  if (prediction.join.hints?.[otherSide(side)]?.strategy === "broadcast")
    return refusal(id, phrase`The join is a broadcast already.`);
  const found = hotSplitObstacle(prediction, join, side) ?? hotValues(prediction, join, side, catalog);
  if (isPhrase(found)) return refusal(id, found);
  if (found.values.length === 0) return refusal(id, phrase`Only NULL is hot. Set the NULL keys aside instead.`);

  const hot = { ...found, nulls: false };
  const isHot = (one: Side): Expr => hotTest(hot, one, one === side, prediction.settings.dialect);
  const rest = filtered(join[side], predicate("not", predicate("coalesce", isHot(side), literal(false))));
  const small: Plan = {
    kind: "hint",
    child: filtered(join[otherSide(side)], isHot(otherSide(side))),
    strategy: "broadcast",
    origin: join.origin,
  };
  const hotPart = { ...join, [side]: filtered(join[side], isHot(side)), [otherSide(side)]: small };
  const { after, beside } = predictAll(prediction, union({ ...join, [side]: rest }, hotPart), catalog);
  if (beside.some((other) => broadcastExcess(other))) {
    return refusal(
      id,
      phrase`The hot keys have too many rows in ${code(prediction[otherSide(side)].label)} to broadcast.`,
    );
  }
  return {
    fix: { id, join, hotSide: side, hot },
    title: phrase`Join ${hotKeysName(hot)} apart, by a broadcast`,
    outcome: outcomeOf(prediction, after),
    caveat: phrase`Both sides are read twice.`,
    keeps: "rows",
    after,
  };
};

export function nullSplitObstacle(prediction: JoinPrediction, join: Join, side: Side): Phrase | undefined {
  if (!keepsUnmatched(join, side))
    return phrase`Spark drops the ${side} side's NULL keys before the shuffle of this ${typeName(join.type)} join.`;
  const nullSafe = keyEqualities(join, fullCondition(prediction, join)).every((equality) => equality.nullSafe);
  return nullSafe
    ? phrase`The join matches NULL keys with ${code("<=>")}, so they cannot go around it.`
    : (unrepeatable(join[side]) ?? unguardedKey(prediction, join, side));
}

export const splitNullKeys: Fixer = (prediction, catalog) => {
  const id = "split-null-keys";
  const join = splittable(prediction);
  if (isPhrase(join)) return refusal(id, join);
  const nulls = (one: Side): number => (keepsUnmatched(join, one) ? (likely(prediction[one].nullKeys) ?? 0) : -1);
  const side = nulls("right") > nulls("left") ? "right" : "left";
  const keys = keyEqualities(join).flatMap((equality) => (equality.nullSafe ? [] : (keyPair(join, equality) ?? [])));
  const known = allOf(keys.map((key) => predicate("isnotnull", key[side].attribute)));
  const obstacle =
    keyEqualities(join).length > 0 || !keepsUnmatched(join, side)
      ? nullSplitObstacle(prediction, join, side)
      : undefined;
  if (obstacle || !known) return refusal(id, obstacle ?? phrase`No key of the join is a plain column.`);

  if (hasNoNulls(prediction, side)) return refusal(id, phrase`${code(prediction[side].label)} has no NULL keys.`);

  const none: Plan = { kind: "limit", child: join[otherSide(side)], count: 0, offset: 0, origin: join.origin };
  const around = { ...join, [side]: filtered(join[side], predicate("not", known)), [otherSide(side)]: none };
  const { after } = predictAll(prediction, union({ ...join, [side]: filtered(join[side], known) }, around), catalog);
  return {
    fix: { id, join, side, keys },
    title: phrase`Set the NULL keys of ${code(prediction[side].label)} aside, and add them back`,
    outcome: outcomeOf(prediction, after),
    caveat: phrase`${code(prediction[side].label)} is read twice.`,
    keeps: "rows",
    after,
  };
};
