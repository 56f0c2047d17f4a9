import { firstNeeds, groupBy, type Missing, variableKey } from "@joinlens/engine/base";
import type { JoinPrediction } from "@joinlens/engine/runtime";
import type { JoinReport } from "./report";

/** One thing that would let more joins be predicted. It is plain data, so that it crosses to another process. */
export interface Need {
  /** A variable's value; a table's statistics; a comment that ties a name to a table; `keepsRows`; or nothing that a user can state. */
  readonly kind: "variable" | "table" | "binding" | "helper" | "code";
  readonly name: string;
}

/** One join as written. */
export interface JoinCoverage {
  /** Its strategy and its largest task are both known. */
  readonly predicted: boolean;
  /** Each with the entry file that has it, since a variable can differ between jobs. */
  readonly needs: readonly (Need & { readonly entry: string })[];
}

export interface Coverage {
  readonly joins: number;
  readonly predicted: number;
  /** What most joins wait on comes first. */
  readonly waitsOn: readonly (Need & { readonly joins: number })[];
}

function needOf(missing: Missing): Need {
  switch (missing.kind) {
    case "statistic":
      return { kind: "table", name: missing.table };
    case "binding":
      return { kind: "binding", name: missing.variable };
    case "code":
      return { kind: "code", name: missing.what };
    case "variable":
    case "helper":
      return { kind: missing.kind, name: missing.name };
  }
}

const keyOf = ({ kind, name }: Need): string => `${kind} ${kind === "variable" ? variableKey(name) : name}`;

const isPredicted = ({ status, planned, tasksAfter }: JoinPrediction): boolean =>
  status === "removed" || (planned.choice !== undefined && tasksAfter?.largest.rows.known === true);

export function joinCoverage({ plans }: JoinReport): JoinCoverage {
  const open = plans.filter(({ prediction }) => !isPredicted(prediction));
  const needs = open.flatMap(({ prediction, analysis }) =>
    firstNeeds(prediction.missing).map((missing) => ({ ...needOf(missing), entry: analysis.entry })),
  );
  return { predicted: open.length === 0, needs };
}

export function coverageOf(joins: readonly JoinCoverage[]): Coverage {
  const needs = joins.flatMap((join) => groupBy(join.needs, keyOf).map(([first]) => first));
  const waitsOn = groupBy(needs, keyOf).map((same) => ({ kind: same[0].kind, name: same[0].name, joins: same.length }));
  return {
    joins: joins.length,
    predicted: joins.filter(({ predicted }) => predicted).length,
    waitsOn: waitsOn.sort((a, b) => b.joins - a.joins),
  };
}
