import { code, lineOf, type Origin, type Phrase, phrase } from "../../base";
import {
  childrenOf,
  type Hint,
  type JoinHint,
  type Plan,
  SIDES,
  type Side,
  type Subquery,
  subqueriesOf,
  transformUpWithSubqueries,
} from "../../logical";
import type { HintFate } from "../results";
import type { OptimizerContext, Rule } from "../rule";
import { derived } from "../transform";

/** A hint on its way up. Once it is `stopped`, it travels on only to find the join that it was meant for. */
interface RisingHint {
  readonly hint: Hint;
  readonly stopped?: Phrase;
}

function barrier(plan: Plan, child: Plan): Phrase | undefined {
  const line = lineOf(plan.origin);
  if (plan.kind === "union") return phrase`a hint does not pass the union on ${line}`;
  if (plan.kind === "set-operation" && child === plan.right)
    return phrase`a hint does not pass the right side of the ${code(plan.operation.toUpperCase())} on ${line}`;
  if (plan.kind === "alias" && plan.of === "cte")
    return phrase`a hint does not leave the CTE ${code(plan.name.join("."))}`;
  if (plan.kind === "cache" && plan.how === "checkpoint") return phrase`a hint does not pass the checkpoint on ${line}`;
  return undefined;
}

/** The hints that arrive at the top of an operator, the outermost first. */
const arriving = derived<readonly RisingHint[]>((plan, of) => {
  if (plan.kind === "join") return [];
  if (plan.kind === "project" || plan.kind === "filter") return of(plan.child);
  if (plan.kind === "hint") return [{ hint: plan }, ...of(plan.child)];
  const all = childrenOf(plan).flatMap((child) =>
    of(child).map(({ hint, stopped }) => ({ hint, stopped: stopped ?? barrier(plan, child) })),
  );
  return all.length < 2 ? all : [...new Map(all.map((item) => [item.hint, item])).values()];
});

const becomesJoin = ({ form, correlated }: Subquery): boolean => form === "in" || correlated.length > 0;

function withoutHints(root: Plan, { planning, hintFates, subqueryHints }: OptimizerContext): Plan {
  const disabled = planning.settings.get("spark.sql.optimizer.disableHints");
  const fates = new Map<string, HintFate>();

  const settle = (top: Plan, target?: { join: Origin; side: Side }): JoinHint | undefined => {
    let winner: JoinHint | undefined;
    for (const { hint, stopped } of arriving(top)) {
      const { strategy, origin } = hint;
      const fate = (kind: Exclude<HintFate["kind"], "reached">, reason: Phrase): HintFate => ({
        kind,
        hint: origin,
        ...target,
        reason,
      });
      let result: HintFate;
      if (!strategy) result = fate("unknown-name", phrase`Spark knows no hint of that name`);
      else if (disabled) result = fate("disabled", phrase`${code("spark.sql.optimizer.disableHints")} is on`);
      else if (!target) result = fate("no-join", phrase`no join reads what it marks`);
      else if (stopped) result = fate("lost", stopped);
      else if (winner && winner.strategy !== strategy)
        result = fate("overridden", phrase`the hint on ${lineOf(winner.origin)} marks the same side, and wins`);
      else {
        winner ??= { strategy, origin };
        result = { kind: "reached", hint: origin, ...target };
      }
      fates.set(`${origin} ${result.kind} ${target?.join} ${target?.side}`, result);
    }
    return winner;
  };

  const plan = transformUpWithSubqueries(root, (operator, original) => {
    if (operator.kind === "hint") return operator.child;
    for (const subquery of subqueriesOf(original)) {
      const hint = settle(subquery.plan, becomesJoin(subquery) ? { join: subquery.origin, side: "right" } : undefined);
      if (hint) subqueryHints.set(subquery.origin, hint);
    }
    if (operator.kind !== "join" || original.kind !== "join") return operator;
    const [left, right] = SIDES.map((side) => settle(original[side], { join: original.origin, side }));
    return left || right ? { ...operator, hints: { left, right } } : operator;
  });
  settle(root);
  hintFates.push(...fates.values());
  return plan;
}

/**
 * Hands each hint to the nearest join above it, and records how far each one got. A hint does not pass a union or leave a
 * CTE, so this must run while the aliases are still there.
 *
 *     Join Inner                                     Join Inner, rightHint=(strategy=broadcast)
 *     :- Relation t                            =>    :- Relation t
 *     +- ResolvedHint (strategy=broadcast)           +- Relation u
 *        +- Relation u
 */
export const eliminateResolvedHint: Rule = { name: "EliminateResolvedHint", needs: ["hint"], apply: withoutHints };
