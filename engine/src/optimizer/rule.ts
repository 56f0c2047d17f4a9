// What a rule is, and what it may use while it rewrites a plan.

import type { Origin, Phrase } from "../base";
import type { Join, JoinHint, OperatorKind, Plan } from "../logical";
import type { Pattern } from "./patterns";
import type { Planning } from "./planning";
import type { HintFate } from "./results";
import type { CopyBudget } from "./transform";

/** What the rules did to each join, in words for the user. */
export class JoinNotes {
  readonly byJoin = new Map<Origin, Phrase[]>();
  readonly removals = new Map<Origin, { readonly join: Join; readonly reason: Phrase }>();
  private readonly written = new Set<string>();

  /** A join that is planned several times gets each note once. */
  note(join: Origin, text: Phrase): void {
    if (this.written.size === this.written.add(JSON.stringify([join, text])).size) return;
    this.byJoin.set(join, [...(this.byJoin.get(join) ?? []), text]);
  }

  removed(join: Join, reason: Phrase): void {
    this.removals.set(join.origin, { join, reason });
  }
}

/** The state of one action's optimization. Its subqueries and cached plans share it. */
export interface OptimizerContext {
  readonly planning: Planning;
  readonly notes: JoinNotes;
  readonly budget: CopyBudget;
  readonly hintFates: HintFate[];
  /** The hint at the top of each subquery, which waits for the join that the subquery becomes. */
  readonly subqueryHints: Map<Origin, JoinHint>;
  /** False only where the tree surely lacks the pattern. A rule may use it to skip subtrees, but for nothing else. */
  mayHold(plan: Plan, pattern: Pattern): boolean;
  /** Runs all the batches on a subquery or a cached plan. */
  optimize(plan: Plan): Plan;
}

export interface Rule<Input extends Plan = Plan> {
  /** The name of the Catalyst rule that it models, where there is one. */
  readonly name: string;
  /**
   * The executor calls the rule on each operator of these kinds, from the leaves up, and enters no subquery or cache.
   * A rule without `on` is called once, with the whole plan.
   */
  readonly on?: readonly Input["kind"][];
  /** The rule changes nothing unless the tree that it is given holds all of these. The executor then skips it. */
  readonly needs?: readonly Pattern[];
  /** It must return the very same object where it has nothing to change, or a batch never reaches its fixed point. */
  apply(plan: Input, context: OptimizerContext): Plan;
}

/** A rule for single operators, whose `apply` is typed by the kinds in `on`. */
export const operatorRule = <Kind extends OperatorKind>(
  rule: Omit<Rule<Extract<Plan, { kind: Kind }>>, "on"> & { readonly on: readonly Kind[] },
): Rule => rule;
