// What a stage does with its inputs, in the terms of the code: a read, a join on these keys, a window by those.
import { memoize, postOrder } from "@joinlens/engine/base";
import type { StageStart } from "@joinlens/engine/runtime";
import type { RunExpr, RunOperator } from "./plan";
import type { ExecutedStage, StageInput } from "./run";
import { tablesBeneath } from "./walk";

/** What dealt out the rows of a stage's tasks: the step that needs their shuffle, or else their read. */
export interface ExecutedStart {
  readonly kind: StageStart["kind"];
  readonly operator: RunOperator | undefined;
  /** What the rows are hashed or sorted by. */
  readonly keys: readonly RunExpr[];
}

const UNKNOWN_START: ExecutedStart = { kind: "unknown", operator: undefined, keys: [] };

const endsStage = ({ kind }: RunOperator): boolean => kind === "exchange" || kind === "broadcast" || kind === "cache";

/** The stage's operators that an input's rows pass through, in their order. */
export function readersOf({ operators }: ExecutedStage, input: StageInput): RunOperator[] {
  const last = operators.at(-1);
  if (!last) return [];
  const own = new Set(operators);
  const inputsOf = (operator: RunOperator): readonly RunOperator[] =>
    endsStage(operator) && !own.has(operator) ? [] : operator.children;
  const reached = new Set([input.operator]);
  for (const operator of postOrder(last, inputsOf))
    if (inputsOf(operator).some((child) => reached.has(child))) reached.add(operator);
  return operators.filter((operator) => operator !== input.operator && reached.has(operator));
}

/** The step for which an operator needs its rows dealt out, if it needs that. */
export function stepOf(operator: RunOperator): ExecutedStart | undefined {
  switch (operator.kind) {
    case "join":
      return operator.strategy.startsWith("Broadcast")
        ? undefined
        : { kind: "join", operator, keys: operator.keys.left };
    case "window":
    case "map-groups":
      return { kind: operator.kind, operator, keys: operator.keys };
    case "aggregate":
      return { kind: operator.functions.length > 0 ? "aggregate" : "distinct", operator, keys: operator.keys };
    case "sort":
      return operator.global ? { kind: "sort", operator, keys: operator.keys } : undefined;
    case "limit":
      return { kind: "limit", operator, keys: [] };
    default:
      return undefined;
  }
}

export const readOf = (operator: RunOperator): ExecutedStart | undefined =>
  operator.kind === "scan" || operator.kind === "cache"
    ? { kind: operator.kind === "scan" ? "read" : "cache", operator, keys: [] }
    : undefined;

function startOfInput(stage: ExecutedStage, input: StageInput): ExecutedStart {
  const { operator } = input;
  if (operator.kind !== "exchange") return readOf(operator) ?? UNKNOWN_START;
  if (operator.cause !== "requirement") return { kind: operator.cause, operator, keys: operator.keys };
  // Where AQE has turned a join into a broadcast, the shuffle that was made for it is still read.
  const [step] = readersOf(stage, input).flatMap(
    (reader): ExecutedStart | [] =>
      stepOf(reader) ?? (reader.kind === "join" ? { kind: "join", operator: reader, keys: reader.keys.left } : []),
  );
  return step ?? { ...UNKNOWN_START, keys: operator.keys };
}

/** The input that brings a task most rows. */
export const mainInput = ({ inputs }: ExecutedStage, task: number): StageInput | undefined =>
  inputs.toSorted((a, b) => (b.rows[task] ?? 0) - (a.rows[task] ?? 0))[0];

/** Under a union a stage has several starts, and goes by that of its largest task. */
export const startOf = memoize((stage: ExecutedStage): ExecutedStart => {
  const { rows } = stage.tasks;
  const input = mainInput(stage, rows.indexOf(rows.reduce((most, each) => Math.max(most, each), 0)));
  if (input) return startOfInput(stage, input);
  // No task has ended, so no input is on record.
  return stage.operators.map((operator) => readOf(operator) ?? stepOf(operator)).find(Boolean) ?? UNKNOWN_START;
});

/** The names of the tables beneath an operator, from left to right. */
export const tableNames = memoize((operator: RunOperator): string[] => tablesBeneath(operator).map(({ name }) => name));
