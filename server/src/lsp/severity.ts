import type { RuleId, Severity } from "@joinlens/engine/rules";
import type { JoinPrediction } from "@joinlens/engine/runtime";
import { diagnosticsAt, healthOf } from "../present";
import type { FileReport, JoinReport } from "../service/report";
import type { JoinSeverity } from "./protocol";

/** The most severe comes first. */
export const JOIN_SEVERITIES: readonly JoinSeverity[] = ["error", "warning", "info", "unknown", "healthy"];

type Found = readonly { rule: RuleId; severity: Severity }[];

/** A join has the severity of its worst finding. One with none is never healthy while its figures show trouble. */
export function severityOf(prediction: JoinPrediction, found: Found, unreported: JoinSeverity): JoinSeverity {
  const severities = found.filter(({ rule }) => rule !== "missing-stats").map(({ severity }) => severity);
  if (severities.length > 0)
    return (["error", "warning"] as const).find((severe) => severities.includes(severe)) ?? "info";
  const health = healthOf(prediction, []);
  return health === "trouble" ? unreported : health;
}

/** In the lens and the list of joins, trouble that the user has silenced is only an info. */
export const joinSeverity = (join: JoinReport, report: FileReport): JoinSeverity =>
  severityOf(
    join.plans[0].prediction,
    diagnosticsAt(join, report).map(({ finding: { rule }, severity }) => ({ rule, severity })),
    "info",
  );
