import { code, formatCount, listOf, type Phrase, phrase } from "../../base";
import { least, likely, notInOf, spelledOutNullSafe, upperBoundOf } from "../../detectors";
import { type FixId, simulateFix } from "../../fixes";
import {
  type Expr,
  exprText,
  isCall,
  type Join,
  referencesOf,
  SIDES,
  type Side,
  someExpr,
  splitAt,
} from "../../logical";
import type { JoinPrediction } from "../../runtime";
import { keyEqualities, lineageOf, sideRead } from "../../salting";
import { lastVersionWithout } from "../../spark";
import type { Rule } from "../rule";
import { unlessCopiesForSalt } from "../salts/salt-report";
import { nameOf } from "../wording";
import { groupKeysOf, relatesSides, severityWithoutSizes } from "./meant-products";

const MANY_PAIRS = 10_000_000_000;
const FEW_ROWS = 100;
const MAX_KEYS_NAMED = 3;

const isSpelledNullSafe = (join: Join): boolean =>
  splitAt("and", join.condition).some((part) => spelledOutNullSafe(join, part));

const isUnread = (expr: Expr): boolean =>
  someExpr(expr, (part) => part.kind === "opaque" && part.cause !== "python-udf");

/** An equality that lost its key to a placeholder, or to a name that was traced to the wrong side, most likely has one. */
function mayHaveKey(join: Join): boolean {
  const isUnreadOn = (side: Side, key: Expr): boolean =>
    lineageOf(join[side], [key]).some(({ exprs }) => exprs.some(isUnread));
  const isOneSided = (test: Expr): boolean =>
    isCall(test, "=") &&
    sideRead(join, test) !== undefined &&
    test.args.every((operand) => referencesOf(operand).length > 0);
  const isPartlyRead = (test: Expr): boolean =>
    isCall(test, "=") && someExpr(test, (part) => part.kind === "opaque" && part.cause === "unknown");
  if (keyEqualities(join).length === 0)
    return splitAt("and", join.condition).some((test) => isOneSided(test) || isPartlyRead(test));
  return keyEqualities(join).some((equality) => SIDES.some((side) => isUnreadOn(side, equality[side])));
}

/** "distinct `day`", for a side that is cut down to its groups and so is not its whole table. */
function groupsOf(prediction: JoinPrediction, side: Side): Phrase | undefined {
  const keys = groupKeysOf((prediction.written ?? prediction.join)[side]);
  if (!keys) return undefined;
  const areNamed = keys.length <= MAX_KEYS_NAMED && keys.every(({ type }) => type.kind !== "rest");
  return areNamed ? phrase`distinct ${listOf(keys.map((key) => code(exprText(key))))}` : undefined;
}

function workOf(prediction: JoinPrediction, rows: Readonly<Record<Side, number>> | undefined): Phrase {
  const [left, right] = SIDES.map((side) => {
    const [groups, name] = [groupsOf(prediction, side), nameOf(prediction, side)];
    if (!rows) return phrase`${groups ?? "row"} of ${name}`;
    return phrase`${formatCount(rows[side])} ${groups ? phrase`${groups} ` : ""}of ${name}`;
  }) as [Phrase, Phrase];
  if (!rows) return phrase`Every ${left} meets every ${right}`;
  const bound = upperBoundOf(prediction) ? "Up to " : "";
  return phrase`${bound}${formatCount(rows.left * rows.right)} pairs of rows are compared, ${left} by ${right}`;
}

const isHintedProduct = ({ keys, planned }: JoinPrediction): boolean =>
  keys.left.length > 0 && planned.choice?.strategy === "CartesianProduct" && planned.cause === "hint";

function fixFor(prediction: JoinPrediction): FixId | undefined {
  if (isHintedProduct(prediction)) return "remove-hint";
  if (notInOf(prediction)) return "not-exists";
  return isSpelledNullSafe(prediction.written ?? prediction.join) ? "null-safe-equals" : undefined;
}

function cause(prediction: JoinPrediction): Phrase {
  if (isHintedProduct(prediction)) return phrase`the hint asks for a cartesian product, though the join has a key`;
  const { written, join } = prediction;
  const condition = written?.condition ?? join.condition;
  if (notInOf(prediction)) return phrase`this ${code("NOT IN")} gives Spark no key`;
  if (!condition) return phrase`the join has no condition`;
  if (isSpelledNullSafe(written ?? join))
    return phrase`Spark ${lastVersionWithout(({ rules }) => rules.optimizeJoinCondition)} finds no key in an ${code("OR")} that tests for NULL, as it does in ${code("<=>")}`;
  if (someExpr(condition, (part) => part.kind === "opaque" && part.cause === "python-udf"))
    return phrase`Spark cannot see a key inside a UDF`;
  if (written?.condition && !relatesSides(written) && !relatesSides(join))
    return phrase`the condition does not compare one side with the other`;
  const hasEquality = (option: Expr): boolean => splitAt("and", option).some((test) => isCall(test, "="));
  const hasOr = splitAt("and", condition).some((part) => isCall(part, "or") && splitAt("or", part).every(hasEquality));
  return hasOr
    ? phrase`an ${code("OR")} of equalities gives Spark no key`
    : phrase`the condition has no equality between the two sides`;
}

export const nestedLoopJoin: Rule = {
  id: "nested-loop-join",
  severity: "warning",
  summary: "A join has no key, so Spark compares every pair of rows.",
  explanation: `Spark can hash a join only on an \`=\` or \`<=>\` between its two sides that stands at the top of the
condition. An \`OR\`, a range, a \`LIKE\` or a UDF leaves a nested loop or a cartesian product, and a
\`SHUFFLE_REPLICATE_NL\` hint asks for one.

Fires when there are 10 billion pairs or more with over 100 rows on each side. A cross join that copies a side for a salt
is not reported, nor is one that a later \`WHERE\` gives a key. Where the number of pairs is unknown, or only an upper
bound, the code decides. An upper bound of 10 billion or more is at least an info.

| The join | Gets |
| --- | --- |
| Picks a lookup's row by a constant, as \`ON s.name = 'HR' AND s.active = 'Y'\` does, or has the same constant as both keys | Nothing |
| Is an explicit cross join, has a hinted side, or is a self-join for all pairs, as \`ON a.id <> b.id\` is, between the rows of two tables | An info |
| Is such a join, where a side is distinct values, groups, or no table's rows | Nothing |
| Has a side that is a Python list, pandas or one column's distinct values, or has no condition and a filter by a constant | An info |
| Any other | A warning |

An \`OR\` of two equalities can be written as a union of two joins. A range can often gain an equality on a coarse
bucket, such as the day.`,
  example: {
    language: "sql",
    source: `SELECT e.event_id, c.name
FROM sales.events e
JOIN sales.customers c ON e.customer_id = c.customer_id OR e.payer_id = c.customer_id`,
    mended: {
      source: `SELECT e.event_id, c.name
FROM sales.events e
JOIN sales.customers c ON e.customer_id = c.customer_id
UNION ALL
SELECT e.event_id, c.name
FROM sales.events e
JOIN sales.customers c ON e.payer_id = c.customer_id
WHERE NOT (e.payer_id <=> e.customer_id)`,
    },
  },
  fixes: ["null-safe-equals", "not-exists", "remove-hint"],
  checkJoinInProgram(prediction, catalog) {
    const { keys, join, written } = prediction;
    if ((keys.left.length > 0 && !isHintedProduct(prediction)) || keys.uncertain || join.variant === "null-aware")
      return undefined;
    const [left, right] = SIDES.map((side) => likely(prediction[side].rows));
    const rows = left === undefined || right === undefined ? undefined : { left, right };
    const pairs = rows && rows.left * rows.right;
    if ([left, right].some((count) => count !== undefined && count <= FEW_ROWS)) return undefined;
    if (pairs !== undefined && pairs < MANY_PAIRS) return undefined;
    if (written && !isHintedProduct(prediction) && mayHaveKey(written)) return undefined;
    if (notInOf(prediction)?.values.some(isUnread)) return undefined;

    const surePairs = (least(prediction.left.rows) ?? 0) * (least(prediction.right.rows) ?? 0);
    const severity = surePairs >= MANY_PAIRS ? "warning" : (severityWithoutSizes(prediction) ?? (rows && "info"));
    if (!severity) return undefined;
    const id = fixFor(prediction);
    return unlessCopiesForSalt(prediction, {
      severity,
      message: phrase`${workOf(prediction, rows)}: ${cause(prediction)}.`,
      weight: pairs,
      fixes: () => (id ? [simulateFix(id, prediction, catalog)] : []),
    });
  },
};
