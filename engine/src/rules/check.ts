import type { Origin } from "../base";
import { concatMap, memoize } from "../base";
import type { Catalog } from "../catalog";
import { stepsAtRisk } from "../detectors";
import {
  helpfulFix,
  helpfulStepFix,
  isSimulated,
  type Refusal,
  ranked,
  rewritesStep,
  type SimulatedFix,
} from "../fixes";
import type { JoinPrediction, StepPrediction } from "../runtime";
import type { RuleId } from "./finding";
import { type Finding, lazyFixes, SEVERITIES } from "./finding";
import { oneForEachChain, oneForEachStage } from "./join-chain";
import { ONE_CAUSE_RULES, RULES } from "./registry";
import type { PendingReport, Report, Rule, RuleContext } from "./rule";

function findingOf(rule: Rule, report: Report, context: RuleContext): Finding {
  const { prediction, step, severity = rule.severity, message, related = [], weight = 0, missing } = report;
  const helpful = (): (SimulatedFix | Refusal)[] => {
    const results = rule.fixes.flatMap((id) => {
      if (prediction) return helpfulFix(id, prediction, context.catalog);
      return step && rewritesStep(id, step) ? helpfulStepFix(id, step, context.catalog) : [];
    });
    return [...ranked(results.filter(isSimulated)), ...results.filter((result) => !isSimulated(result))];
  };
  const origin = report.origin ?? ((prediction ?? step)?.origin as Origin);
  return {
    rule: rule.id,
    severity,
    origin,
    message,
    advice: report.advice,
    related,
    weight,
    prediction,
    step,
    missing,
    withholdsWarning: report.withholdsWarning,
    ...lazyFixes(() => report.fixes?.(context) ?? helpful()),
  };
}

const isSevere = ({ severity }: Finding): number =>
  Number(SEVERITIES.indexOf(severity) >= SEVERITIES.indexOf("warning"));
const rank = (rule: RuleId): number => ONE_CAUSE_RULES.indexOf(rule);

/** Of the findings that describe one join's trouble, keeps the first, and gives it the others' fixes. */
function oneForEachCause(findings: readonly Finding[]): Finding[] {
  const causes = new Map<JoinPrediction, Finding[]>();
  const independent = findings.filter((finding) => {
    if (!finding.prediction || rank(finding.rule) < 0) return true;
    causes.set(finding.prediction, [...(causes.get(finding.prediction) ?? []), finding]);
    return false;
  });
  const firsts = [...causes.values()].map((rivals) => {
    const [first] = rivals.sort((a, b) => isSevere(b) - isSevere(a) || rank(a.rule) - rank(b.rule)) as [Finding];
    // While a join gives the wrong rows, a faster way to get them is no fix.
    const merged = first.rule === "broken-salt" ? [first] : rivals;
    function* all(): Generator<SimulatedFix | Refusal> {
      for (const finding of merged) {
        yield* finding.eachFix();
        yield* finding.fixes().refused;
      }
    }
    return merged.length === 1 ? first : { ...first, ...lazyFixes(all) };
  });
  return [...firsts, ...independent];
}

/**
 * What each rule has said of a join or a step. A prediction outlives an edit only while its plan and the statistics
 * stay the same.
 */
const answersOn = memoize((_: JoinPrediction | StepPrediction) => new Map<Rule, PendingReport | undefined>());

const settled = (report: Report | undefined): PendingReport | undefined => report && (() => report);

const askOfJoin = (rule: Rule, prediction: JoinPrediction, catalog: Catalog): PendingReport | undefined =>
  settled(rule.checkJoin?.(prediction, catalog)) ?? rule.checkJoinInProgram?.(prediction, catalog);

/**
 * Runs every rule that is on. A fault in one costs only that rule's finding on that join or step. No fix is simulated
 * until it is asked for.
 */
export function check(
  subject: Omit<RuleContext, "joins">,
  onFault: (error: unknown) => void,
  isOn: (rule: RuleId) => boolean = () => true,
): Finding[] {
  const { simulations, catalog } = subject;
  const joins = simulations.flatMap((simulation) => simulation.joins).filter(({ status }) => status !== "removed");
  const context: RuleContext = { ...subject, joins };
  const asked = joins.map((prediction) => ({ prediction, answers: answersOn(prediction) }));
  const steps = concatMap(simulations, (action) => {
    try {
      return stepsAtRisk(action, catalog);
    } catch (error) {
      onFault(error);
      return [];
    }
  });
  const findings: Finding[] = [];
  for (const rule of RULES.filter(({ id }) => isOn(id))) {
    try {
      for (const report of rule.checkProgram?.(context) ?? []) findings.push(findingOf(rule, report, context));
    } catch (error) {
      onFault(error);
    }
    for (const { prediction, answers } of rule.checkJoin || rule.checkJoinInProgram ? asked : []) {
      try {
        if (!answers.has(rule)) answers.set(rule, askOfJoin(rule, prediction, catalog));
        const report = answers.get(rule)?.(context);
        if (report) findings.push(findingOf(rule, { prediction, ...report }, context));
      } catch (error) {
        onFault(error);
      }
    }
    for (const step of rule.checkStep ? steps : []) {
      try {
        const answers = answersOn(step);
        if (!answers.has(rule)) answers.set(rule, settled(rule.checkStep?.(step, catalog)));
        const report = answers.get(rule)?.(context);
        if (report) findings.push(findingOf(rule, { step, ...report }, context));
      } catch (error) {
        onFault(error);
      }
    }
  }
  return oneForEachChain(oneForEachStage(oneForEachCause(findings)));
}
