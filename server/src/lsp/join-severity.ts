import type { RuleId, Severity } from "@joinlens/engine/rules";
import type { JoinPrediction } from "@joinlens/engine/runtime";
import { diagnosticsAt, healthOf } from "../present";
import type { FileReport, JoinReport } from "../service/report";
import type { JoinSeverity } from "./protocol";

/** The gravest first. */
export const JOIN_SEVERITIES: readonly JoinSeverity[] = ["error", "warning", "info", "unknown", "healthy"];

type Found = readonly { rule: RuleId; severity: Severity }[];

/** By the gravest finding. A join with none is never healthy while its figures show trouble. */
export function severityOf(prediction: JoinPrediction, found: Found, unreported: JoinSeverity): JoinSeverity {
  const severities = found.filter(({ rule }) => rule !== "missing-stats").map(({ severity }) => severity);
  if (severities.length > 0)
    return (["error", "warning"] as const).find((grave) => severities.includes(grave)) ?? "info";
  const health = healthOf(prediction, []);
  return health === "trouble" ? unreported : health;
}

/** For the lens and the list of joins, where trouble that the user has silenced is only a note. */
export const joinSeverity = (join: JoinReport, report: FileReport): JoinSeverity =>
  severityOf(
    join.plans[0].prediction,
    diagnosticsAt(join, report).map(({ finding: { rule }, severity }) => ({ rule, severity })),
    "info",
  );
