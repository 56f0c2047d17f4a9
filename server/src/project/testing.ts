import { plainText } from "@joinlens/engine/base";
import { exprText, operatorsOf } from "@joinlens/engine/logical";
import { workspace } from "../testing/workspace";

/** A workspace that tells what each file reads. */
export async function project(initial) {
  const files = await workspace(initial);
  const operators = (name) => {
    const { roots, otherActions } = files.report(name).analysis.program;
    return [...new Set([...roots, ...otherActions].flatMap(({ plan }) => operatorsOf(plan)))];
  };
  const scans = (name) => operators(name).filter(({ kind }) => kind === "scan");
  return {
    ...files,
    scans,
    tables: (name) => [...new Set(scans(name).map(({ table }) => table))].sort(),
    assumptions: (name) => scans(name).flatMap(({ assumption }) => (assumption ? plainText(assumption, String) : [])),
    filters: (name) => operators(name).flatMap((plan) => (plan.kind === "filter" ? exprText(plan.condition) : [])),
  };
}
