// Runs batches of rules, as Catalyst's `RuleExecutor` does, with one difference that saves walks: neighbouring operator
// rules of a batch share one walk from the leaves up, in which each operator meets them all in order. That walk
// never goes back down, so a rule that must see what another builds beneath an operator needs a later round or batch.

import { memoize, sameItems } from "../base";
import type { OperatorKind, Plan } from "../logical";
import { bitsOf, holds, patternsOf } from "./patterns";
import type { Planning } from "./planning";
import { JoinNotes, type OptimizerContext, type Rule } from "./rule";
import { CopyBudget, transformUp } from "./transform";

export interface Batch {
  readonly name: string;
  /** `fixed-point` repeats the rules until a round changes nothing. */
  readonly strategy: "once" | "fixed-point";
  readonly rules: readonly Rule[];
}

/** One entry of a trace. For an operator rule, `before` and `after` are the subtree that it changed. */
export interface RuleChange {
  readonly batch: string;
  readonly rule: string;
  readonly before: Plan;
  readonly after: Plan;
}

export interface ExecutorOptions {
  /** It is told of each change, in order. */
  readonly trace?: (change: RuleChange) => void;
  /** Runs each rule whatever it `needs`. That is slower, and must give the same plan. */
  readonly skipNothing?: boolean;
}

/** A round carries each change all the way down the plan, so few plans need more than four. */
const MAX_ROUNDS = 12;

interface Step {
  readonly rule: Rule;
  readonly needs: number;
  /** Its place in its pass. */
  readonly position: number;
}

/** One rule for the whole plan, or the operator rules that share a walk. */
interface Pass {
  readonly steps: readonly Step[];
  readonly byKind: Partial<Record<OperatorKind, readonly Step[]>> | undefined;
  /** Some rule of it needs nothing. */
  readonly alwaysRuns: boolean;
}

function passOf(rules: readonly Rule[]): Pass {
  const steps = rules.map((rule, position) => ({ rule, position, needs: bitsOf(rule.needs ?? []) }));
  const byKind: Pass["byKind"] = {};
  for (const step of steps) for (const kind of step.rule.on ?? []) byKind[kind] = [...(byKind[kind] ?? []), step];
  return { steps, byKind: rules[0]?.on && byKind, alwaysRuns: steps.some(({ needs }) => needs === 0) };
}

function mayChange({ steps, alwaysRuns }: Pass, patterns: number): boolean {
  if (alwaysRuns) return true;
  for (let index = 0; index < steps.length; index++) if (((steps[index] as Step).needs & ~patterns) === 0) return true;
  return false;
}

const ALL_PATTERNS = ~0;

/** Batches that list the same rules get the same pass, so that one does not repeat the other's work. */
const passesOf = memoize((batches: readonly Batch[]) => {
  const known: { rules: readonly Rule[]; pass: Pass }[] = [];
  const shared = (rules: readonly Rule[]): Pass => {
    const pass = known.find((other) => sameItems(other.rules, rules))?.pass ?? passOf(rules);
    known.push({ rules, pass });
    return pass;
  };
  return batches.map((batch) => {
    const groups: Rule[][] = [];
    for (const rule of batch.rules) {
      const last = groups.at(-1);
      if (rule.on && last?.[0]?.on) last.push(rule);
      else groups.push([rule]);
    }
    return { batch, passes: groups.map(shared) };
  });
});

/** Optimizes one action. */
export class RuleExecutor {
  readonly context: OptimizerContext;
  /** What each pass has made of each plan. An operator that a subquery shares with its query stays shared this way. */
  private readonly results = new Map<Pass, Map<Plan, Plan>>();
  private readonly patternsOf: (plan: Plan) => number;

  constructor(
    private readonly batches: readonly Batch[],
    planning: Planning,
    private readonly options: ExecutorOptions = {},
  ) {
    this.patternsOf = options.skipNothing ? () => ALL_PATTERNS : patternsOf;
    this.context = {
      planning,
      notes: new JoinNotes(),
      budget: new CopyBudget(),
      hintFates: [],
      subqueryHints: new Map(),
      mayHold: options.skipNothing ? () => true : holds,
      optimize: (plan) => this.execute(plan),
    };
  }

  execute(start: Plan): Plan {
    let plan = start;
    let patterns = this.patternsOf(plan);
    for (const { batch, passes } of passesOf(this.batches)) {
      for (let round = 1; ; round++) {
        const before = plan;
        for (let index = 0; index < passes.length; index++) {
          const pass = passes[index] as Pass;
          if (!mayChange(pass, patterns)) continue;
          plan = this.runPass(plan, pass, batch);
          patterns = this.patternsOf(plan);
        }
        if (plan === before || batch.strategy === "once" || round === MAX_ROUNDS) break;
        // Past the budget, rules stop short on shared operators, and further rounds would only copy more of them.
        if (this.context.budget.exhausted) break;
      }
    }
    return plan;
  }

  private runPass(root: Plan, pass: Pass, batch: Batch): Plan {
    const done = this.results.get(pass) ?? new Map<Plan, Plan>();
    this.results.set(pass, done);
    const known = done.get(root);
    if (known) return known;
    const { steps, byKind, alwaysRuns } = pass;
    if (byKind) {
      const enters = alwaysRuns ? undefined : (plan: Plan) => mayChange(pass, this.patternsOf(plan));
      return transformUp(root, (plan) => this.applyFrom(0, plan, byKind, batch), enters, done);
    }
    const result = this.apply((steps[0] as Step).rule, root, batch);
    done.set(root, result);
    return result;
  }

  /** A rule may change the operator's kind, so the rules after it are looked up again. */
  private applyFrom(first: number, plan: Plan, byKind: NonNullable<Pass["byKind"]>, batch: Batch): Plan {
    const steps = byKind[plan.kind];
    if (!steps) return plan;
    const absent = ~this.patternsOf(plan);
    for (let index = 0; index < steps.length; index++) {
      const step = steps[index] as Step;
      if ((step.needs & absent) !== 0 || step.position < first) continue;
      const after = this.apply(step.rule, plan, batch);
      if (after !== plan) return this.applyFrom(step.position + 1, after, byKind, batch);
    }
    return plan;
  }

  private apply(rule: Rule, before: Plan, batch: Batch): Plan {
    const after = rule.apply(before, this.context);
    if (after !== before) this.options.trace?.({ batch: batch.name, rule: rule.name, before, after });
    return after;
  }
}
