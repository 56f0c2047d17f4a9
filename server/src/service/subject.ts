// A subject is what the inspector shows and a what-if is tried on: a join, or a step that is no join.
import type { JoinPrediction, StepPrediction } from "@joinlens/engine/runtime";
import type { JoinReport, Predicted, PredictedStep, StepReport } from "./report";

export type Subject = JoinPrediction | StepPrediction;
export type SubjectPlan = Predicted | PredictedStep;
export type SubjectReport = JoinReport | StepReport;

export const isStep = (subject: Subject): subject is StepPrediction => "operator" in subject;
export const isStepReport = (report: SubjectReport): report is StepReport => "step" in report.plans[0];
export const subjectOf = (plan: SubjectPlan): Subject => ("step" in plan ? plan.step : plan.prediction);

/** The same subject among those of another simulation. A CTE that is used twice has two of one origin. */
export function counterpart<Same extends Subject>(
  subject: Same,
  before: readonly Same[],
  after: readonly Same[],
): Same | undefined {
  const alike = (subjects: readonly Same[]): Same[] => subjects.filter(({ origin }) => origin === subject.origin);
  const candidates = alike(after);
  return candidates[alike(before).indexOf(subject)] ?? candidates[0];
}
