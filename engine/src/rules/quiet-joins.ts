import type { JoinPrediction } from "../runtime";
import type { Report, Rule, RuleContext } from "./rule";

/** A prediction outlives an edit only while its plan and the statistics stay the same. */
const silentRules = new WeakMap<JoinPrediction, Set<Rule>>();

/** Asks a rule about a join once, if it had nothing to say and did not look at the rest of the program. */
export class QuietJoins {
  private lookedAround = false;
  private readonly watched: RuleContext;

  constructor(context: RuleContext) {
    this.watched = new Proxy(context, {
      get: (target, field: keyof RuleContext) => {
        this.lookedAround ||= field !== "catalog";
        return target[field];
      },
    });
  }

  check(rule: Rule, prediction: JoinPrediction): Report | undefined {
    const silent = silentRules.get(prediction) ?? new Set();
    if (silent.has(rule)) return undefined;
    this.lookedAround = false;
    const report = rule.checkJoin?.(prediction, this.watched);
    if (!report && !this.lookedAround) silentRules.set(prediction, silent.add(rule));
    return report;
  }
}
