import { isCall, isDeterministic, SIDES, splitAt } from "../../logical";
import { impliedWithin, outputIds } from "../expressions";
import { needsMatch } from "../join-types";
import { filtered, updated } from "../rewriting";
import { operatorRule } from "../rule";

/**
 * An `OR` over both sides of a join cannot go down, but what it implies for one side can.
 *
 *     Join Inner, (((a = 1) AND (c = 2)) OR ((a = 3) AND (c = 4)))          Join Inner, the same condition
 *     :- Relation t[a]                                                =>    :- Filter ((a = 1) OR (a = 3))
 *     +- Relation u[c]                                                      +- Filter ((c = 2) OR (c = 4))
 */
export const pushExtraPredicateThroughJoin = operatorRule({
  name: "PushExtraPredicateThroughJoin",
  on: ["join"],
  needs: ["or"],
  apply(join) {
    const alternatives = splitAt("and", join.condition).filter((part) => isCall(part, "or") && isDeterministic(part));
    const [left, right] = SIDES.map((side) => {
      const extra = needsMatch(join.type, side)
        ? alternatives.flatMap((part) => impliedWithin(part, outputIds(join[side])) ?? [])
        : [];
      return filtered(join[side], extra, join.origin);
    });
    return updated(join, { left, right });
  },
});
