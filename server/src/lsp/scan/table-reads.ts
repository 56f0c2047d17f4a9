import { operatorsOf, type Scan } from "@joinlens/engine/logical";
import type { Analysis, FileReport } from "../../service/report";

const scans = new WeakMap<Analysis, Scan[]>();

export function scansOf(analysis: Analysis | undefined): Scan[] {
  if (!analysis) return [];
  const operators = () => new Set(analysis.program.roots.flatMap(({ plan }) => operatorsOf(plan)));
  const found = scans.get(analysis) ?? [...operators()].filter((plan) => plan.kind === "scan");
  scans.set(analysis, found);
  return found;
}

export interface TableRead {
  /** The path of the reading file's config. */
  readonly config: string | undefined;
  /** Its key in the catalog, and its name as the code spells it. */
  readonly table: string;
  readonly name: string;
  readonly columns: readonly string[];
}

export const tableReads = (reports: readonly FileReport[]): TableRead[] =>
  reports.flatMap(({ config, analysis }) =>
    scansOf(analysis).map(({ table, reader, columns }) => ({
      config: config?.path,
      table,
      name: reader?.name ?? table,
      columns: columns.filter(({ type }) => type.kind !== "rest").map(({ name }) => name),
    })),
  );
