import { THRESHOLD } from "@joinlens/engine/fixes";
import { isStep, type SubjectPlan, subjectOf } from "./subject";
import { ADAPTIVE, observedOf, partitionsSetting, tablesOf } from "./what-if";
import { showsHotKey } from "./what-if-observations";
import type { Control, Controls } from "./what-if-scenario";

/** The parts of a scenario that can change the subject's action, and their values in the code as it is written. */
export function controlsOf(plan: SubjectPlan): Controls {
  const subject = subjectOf(plan);
  const { settings, joins, stages } = subject.action;
  const partitions = { withAqe: partitionsSetting(plan, true).count, withoutAqe: partitionsSetting(plan, false).count };
  const adaptive = settings.get(ADAPTIVE);
  const shuffleCounts = stages.flatMap(({ reader }) => (reader?.kind === "Exchange" ? reader.target.count : []));
  // Another control can turn any join into a shuffled one.
  const hasJoins = joins.length > 0;
  const applies: Record<Control, boolean> = {
    hint: !isStep(subject),
    saltFactor: !isStep(subject),
    adaptive: hasJoins || shuffleCounts.length > 0,
    partitions: hasJoins || shuffleCounts.includes(adaptive ? partitions.withAqe : partitions.withoutAqe),
    threshold: hasJoins,
    growth: true,
    hotShare:
      (hasJoins || shuffleCounts.some((count) => count > 1)) &&
      (showsHotKey(observedOf(plan)) || tablesOf(plan).some(({ columns }) => columns.some(({ hot }) => hot?.length))),
  };
  return {
    controls: (Object.keys(applies) as Control[]).filter((control) => applies[control]),
    written: { partitions, threshold: Number(settings.get(THRESHOLD)), adaptive },
  };
}
