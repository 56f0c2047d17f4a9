// A join repeats rows, but makes no new combinations of one side's columns. So grouping orders by their customers' names and
// cities gives no more groups than there are customers, though the two columns' values could combine in far more ways.
import {
  type Expr,
  isDeterministic,
  type Join,
  otherSide,
  outputOf,
  type Plan,
  referencesOf,
  SIDES,
  type Side,
} from "../../logical";
import { type Dataset, uniqueKeyWithin } from "../dataset";
import { ranged } from "../estimate";
import { keyDistribution } from "../keys";
import { bySide, keepsUnmatched, keyPairs } from "./key-pairs";

type DataOf = (plan: Plan) => Dataset;

/** Expressions over `plan` whose values decide those of the keys above it. */
interface Deciders {
  readonly plan: Plan;
  readonly keys: readonly Expr[];
}

/** The side that holds all the keys, or else the one whose join keys pick the other side's row. */
function decidingSide(join: Join, keys: readonly Expr[], dataOf: DataOf): (Deciders & { side: Side }) | undefined {
  const named = referencesOf(...keys);
  const own = bySide((side) => {
    const ids = new Set(outputOf(join[side]).map(({ id }) => id));
    return named.filter(({ id }) => ids.has(id));
  });
  if (own.left.length + own.right.length < named.length) return undefined;
  const whole = SIDES.find((side) => own[side].length === named.length);
  if (whole) return { side: whole, plan: join[whole], keys: named };
  const joinKeys = bySide((side) => keyPairs(join).map((pair) => pair[side]));
  const side = SIDES.find((it) => uniqueKeyWithin(dataOf(join[otherSide(it)]), joinKeys[otherSide(it)]));
  // The other side's rows that find no match each have values of their own.
  if (!side || keepsUnmatched(join.type, otherSide(side))) return undefined;
  return { side, plan: join[side], keys: referencesOf(...own[side], ...joinKeys[side]) };
}

/** How many groups the keys can make at most, where the rows beneath a join tell that. */
function mostGroups(top: Deciders, dataOf: DataOf): number | undefined {
  let { plan, keys } = top;
  let beneathJoin: Deciders | undefined;
  let paddings = 0;
  while (keys.every(isDeterministic)) {
    if (plan.kind === "join") {
      const next = decidingSide(plan, keys, dataOf);
      if (!next) break;
      paddings += Number(keepsUnmatched(plan.type, otherSide(next.side)));
      ({ plan, keys } = beneathJoin = next);
    } else if (plan.kind === "project") {
      const exprs = new Map(plan.columns.map(({ attribute, expr }) => [attribute.id, expr]));
      keys = referencesOf(...keys).map((key) => exprs.get(key.id) ?? key);
      plan = plan.child;
    } else if (plan.kind === "filter") plan = plan.child;
    else break;
  }
  if (!beneathJoin) return undefined;
  const { distinct, rows } = keyDistribution(dataOf(beneathJoin.plan), beneathJoin.keys, top.plan.origin);
  const most = distinct.known ? distinct : rows;
  return most.known ? most.likely + paddings : undefined;
}

/** `groups` has a row for each value of `keys` among the rows of `input`. */
export function withMostGroups(groups: Dataset, input: Plan, keys: readonly Expr[], dataOf: DataOf): Dataset {
  const { rows } = groups;
  if (!rows.known || keys.length < 2) return groups;
  const most = mostGroups({ plan: input, keys }, dataOf) ?? Infinity;
  return most < rows.likely
    ? { ...groups, rows: ranged(rows.low, most, rows.high, rows.assumptions, rows.bound) }
    : groups;
}
