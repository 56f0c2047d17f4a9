import { memoize } from "../../base";
import { type ColumnStats, spanOfColumn } from "../../catalog";
import { type Expr, evaluate, isCall, literal } from "../../logical";
import { isHashedText, type Scalar } from "../../spark";
import { keyOf, readsColumns, replaceParts } from "../expressions";

/** More partitions than this are not tested one by one. */
export const MAX_LISTED_PARTITIONS = 20_000;

/** Every value that the column can have, where its statistics tell: its listed values, or all from `min` to `max`. */
function possibleValues(stats: ColumnStats): Scalar[] | undefined {
  const { distinct, hot = [], min, max } = stats;
  const listed = hot.flatMap(({ value }) => (value === undefined || isHashedText(value) ? [] : value));
  if (listed.length === distinct) return listed;
  const steps = (count: number): number[] | undefined =>
    count > 0 && count <= MAX_LISTED_PARTITIONS ? [...Array(count).keys()] : undefined;
  const span = spanOfColumn(stats);
  if (span) return steps(span.last - span.first + 1)?.map((step) => span.calendar.valueAt(span.first + step));
  if (typeof min !== "bigint" || typeof max !== "bigint") return undefined;
  return steps(Number(max - min) + 1)?.map((step) => min + BigInt(step));
}

/** How many values `column = x` or `column IN (…)` names. */
export function valuesNamed(condition: Expr): number | undefined {
  if (isCall(condition, "or")) {
    const counts = condition.args.map(valuesNamed);
    return counts.includes(undefined) ? undefined : counts.reduce((sum = 0, count = 0) => sum + count);
  }
  if (!isCall(condition, "=") && !isCall(condition, "<=>") && !isCall(condition, "in")) return undefined;
  const [column, ...others] = condition.args.filter(readsColumns).map((arg) => (arg.kind === "cast" ? arg.child : arg));
  return column?.kind === "attribute" && others.length === 0 ? condition.args.length - 1 : undefined;
}

/** How a partition column's values fare under some conditions. */
export interface Tested {
  readonly values: number;
  readonly matching: number;
  /** Nothing hints at newer partitions: each condition is met or asks for NULL, or they contradict each other. */
  readonly plausible: boolean;
}

/** Whether one condition lists the column's values, and the others rule each of them out. */
function contradict(conditions: readonly Expr[]): boolean {
  const fails = (value: Expr): boolean =>
    value.kind === "literal" && conditions.some((condition) => evaluate(condition, () => value.value) === false);
  return conditions.some(
    (list) =>
      (isCall(list, "=") || isCall(list, "in")) &&
      list.args[0]?.kind === "attribute" &&
      list.args.slice(1).every(fails),
  );
}

function test(values: readonly Scalar[], conditions: readonly Expr[]): Tested | undefined {
  const verdicts = conditions.map((condition) => values.map((value) => evaluate(condition, () => value)));
  if (verdicts.some((row) => row.includes(undefined))) return undefined;
  return {
    values: values.length,
    matching: values.filter((_, index) => verdicts.every((row) => row[index])).length,
    plausible:
      conditions.every((condition, index) => isCall(condition, "isnull") || verdicts[index]?.includes(true)) ||
      contradict(conditions),
  };
}

const memoryOf = memoize((stats: ColumnStats) => ({
  values: possibleValues(stats),
  tests: new Map<string, Tested | undefined>(),
}));

/** A job filters the same table in the same way many times, and a table may have years of days. */
export function testedValues(stats: ColumnStats, conditions: readonly Expr[]): Tested | undefined {
  const { values, tests } = memoryOf(stats);
  const key = conditions
    .map((condition) =>
      keyOf(
        replaceParts(condition, (part) => (part.kind === "attribute" ? literal(part.ahead?.steps ?? null) : undefined)),
      ),
    )
    .join();
  if (values && !tests.has(key)) tests.set(key, test(values, conditions));
  return tests.get(key);
}
