// The figures of a plan's joins that follow from the plan alone. A log adds the stages, and leaves out what never ran.
import { groupBy } from "@joinlens/engine/base";
import type { JoinOperator, RunExpr, RunOperator, RunPlan } from "./plan";
import type { ExecutedJoin, ExecutedSide } from "./run";

const PASSES_ROWS_ON = new Set<RunOperator["kind"]>(["wrapper", "reuse", "shuffle-read"]);
const KEEPS_ROW_COUNT = new Set<RunOperator["kind"]>(["project", "sort", "coalesce", "exchange", "broadcast"]);

const keepsRowCount = ({ kind, name }: RunOperator): boolean =>
  PASSES_ROWS_ON.has(kind) || KEEPS_ROW_COUNT.has(kind) || /(Window|EvalPython|WindowInPandas)$/.test(name);

/** The rows that each operator gives. A count from beneath an exchange's reader is preferred, as a reader counts copies. */
export function rowCounts({ operators }: RunPlan): Map<RunOperator, number | undefined> {
  const counts = new Map<RunOperator, number | undefined>();
  for (const operator of operators) {
    const { kind, name, children, metrics } = operator;
    const inputs = children.map((child) => counts.get(child));
    const beneath = inputs.length === 1 && keepsRowCount(operator) ? inputs[0] : undefined;
    if (kind === "empty") counts.set(operator, 0);
    else if (kind === "union" && inputs.every((rows) => rows !== undefined))
      counts.set(operator, metrics.outputRows ?? inputs.reduce((sum, rows) => sum + rows, 0));
    else if (kind === "exchange" || kind === "broadcast")
      counts.set(operator, metrics.shuffledRows ?? metrics.outputRows ?? beneath);
    else counts.set(operator, beneath ?? (name.endsWith("ExchangeSource") ? undefined : metrics.outputRows));
  }
  return counts;
}

/** The exchange or broadcast whose rows reach a join unchanged through this side. */
export function exchangeBeneath(side: RunOperator | undefined): RunOperator | undefined {
  let operator = side;
  while (operator && (PASSES_ROWS_ON.has(operator.kind) || operator.kind === "sort")) operator = operator.children[0];
  return operator?.kind === "exchange" || operator?.kind === "broadcast" ? operator : undefined;
}

const joinsIn = (plan: RunPlan | undefined): JoinOperator[] =>
  plan?.operators.filter((operator) => operator.kind === "join") ?? [];

const idsOf = (expr: RunExpr | undefined): string => expr?.columns.map(({ id }) => id).join() ?? "";

/** AQE keeps the ids of columns, but may put the keys in another order. */
function fingerprint({ type, keys, condition }: JoinOperator): string {
  const pairs = keys.left.map((key, at) => [idsOf(key), idsOf(keys.right[at])].sort().join("="));
  return [type, pairs.sort(), condition.map(idsOf).sort()].join(" ");
}

/** Joins with the same keys pair up in order. If AQE has removed some of them, nothing tells which. */
function initialJoins(plan: RunPlan, initialPlan: RunPlan | undefined): Map<JoinOperator, JoinOperator | undefined> {
  const before = new Map(groupBy(joinsIn(initialPlan), fingerprint).map((alike) => [fingerprint(alike[0]), alike]));
  return new Map(
    groupBy(joinsIn(plan), fingerprint).flatMap((alike) => {
      const initial = before.get(fingerprint(alike[0]));
      return alike.map((join, at) => [join, initial?.length === alike.length ? initial[at] : undefined] as const);
    }),
  );
}

/** Every join of a plan, each after those that it reads, and with no stage. */
export function executedJoins(plan: RunPlan, initialPlan: RunPlan | undefined): ExecutedJoin[] {
  const rows = rowCounts(plan);
  const initial = initialJoins(plan, initialPlan);
  const sideOf = (side: RunOperator | undefined): ExecutedSide => {
    const exchange = exchangeBeneath(side);
    // Databricks may broadcast through a shuffle, whose size is that of the rows.
    const isHashTable = exchange?.kind === "broadcast" && exchange.metrics.shuffledRows === undefined;
    return {
      rows: side && rows.get(side),
      rowBytes: isHashTable ? shuffledBytesBeneath(exchange) : exchange?.metrics.dataBytes,
      broadcastBytes: isHashTable ? exchange.metrics.dataBytes : undefined,
      input: undefined,
    };
  };
  return joinsIn(plan).map((operator) => ({
    operator,
    initial: initial.get(operator),
    outputRows: operator.metrics.outputRows,
    stage: undefined,
    left: sideOf(operator.children[0]),
    right: sideOf(operator.children[1]),
  }));
}

/** A side that AQE broadcasts has been shuffled first. */
const shuffledBytesBeneath = (broadcast: RunOperator | undefined): number | undefined =>
  exchangeBeneath(broadcast?.children[0])?.metrics.dataBytes;
