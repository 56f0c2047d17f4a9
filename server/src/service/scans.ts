import { memoize } from "@joinlens/engine/base";
import { operatorsOf, type Scan } from "@joinlens/engine/logical";
import type { Analysis } from "./report";

const scansIn = memoize(({ program }: Analysis): Scan[] =>
  [...new Set(program.roots.flatMap(({ plan }) => operatorsOf(plan)))].filter((plan) => plan.kind === "scan"),
);

/** The reads of the plans that have a join or a step. */
export const scansOf = (analysis: Analysis | undefined): Scan[] => (analysis ? scansIn(analysis) : []);
