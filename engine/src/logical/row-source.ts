// Names the rows that an operator gives, in a way that outlasts a rewrite which keeps them. A fix moves projections,
// filters and shuffles about, and the optimizer then copies every operator. What stays is the last step that decides the
// rows, and the tests that they have passed.
import { postOrder } from "../base";
import { type Expr, exprKey, isPassed, mapOperands, type NamedExpression, splitAt } from "./expr";
import { exprText } from "./expr-text";
import type { Filter, Join, Plan, Union } from "./operators";
import { isUnary, traitsOf } from "./traits";
import { childrenOf, outputOf } from "./traverse";

/** One operand of a filter's `AND`. */
export interface RowTest {
  /** As its filter has it. */
  readonly expr: Expr;
  readonly filter: Filter;
  /** In the columns that have been computed since, as it was before the optimizer pushed it beneath them. */
  readonly lifted: Expr;
  /** Spark has added it. */
  readonly inferred: boolean;
  /** A union has brought back the rows that failed it. */
  readonly undone?: boolean;
}

export interface RowSource {
  /** The nearest operator, down from this one, that does more than to pass rows on or filter them. */
  readonly step: Plan;
  /** The same for each copy of that step. */
  readonly id: string;
  /** All the tests beneath, wherever the optimizer has put them, by `testKey`. */
  readonly tests: ReadonlyMap<string, RowTest>;
}

const INFERRED = "inferred ";

const testKey = ({ expr, inferred }: RowTest): string => (inferred ? INFERRED : "") + exprText(expr);

/** Whether the rows have passed the test with this key. Spark infers no test that the code already makes. */
export const hasPassed = ({ tests }: RowSource, key: string): boolean =>
  tests.has(key) || tests.has(key.startsWith(INFERRED) ? key.slice(INFERRED.length) : INFERRED + key);

/** The tests that the rows have passed besides those with these keys. */
export const testsBeyond = ({ tests }: RowSource, keys: readonly string[]): RowTest[] =>
  [...tests].flatMap(([key, test]) =>
    test.undone || keys.includes(key) || (test.inferred && keys.includes(key.slice(INFERRED.length))) ? [] : test,
  );

/** Equal for operators that give the same rows. */
export function rowsKey(plan: Plan): string {
  const { id, tests } = rowSourceOf(plan);
  return [id, ...[...tests].flatMap(([key, test]) => (test.undone || test.inferred ? [] : key)).sort()].join("\n");
}

/** `aggregate-and-join` puts such a join in a window's place, and each row meets the totals of its own group. */
const joinsTotalsBack = ({ origin, written, type }: Join, { step }: RowSource): boolean =>
  !written && (type === "inner" || type === "cross") && step.kind === "aggregate" && step.origin === origin;

/** A split is a union at its join's own place. Its parts together give the rows of that join. */
function unsplit({ origin }: Union, parts: readonly RowSource[]): RowSource | undefined {
  const [main] = parts;
  if (main?.step.kind !== "join" || main.step.origin !== origin) return undefined;
  const tests = [...main.tests].map(
    ([key, test]) => [key, parts.every((part) => part.tests.has(key)) ? test : { ...test, undone: true }] as const,
  );
  return { ...main, tests: new Map(tests) };
}

/** The columns that an operator makes of its first input's. */
function definitionsAt(plan: Plan): readonly NamedExpression[] {
  if (plan.kind === "project" || plan.kind === "aggregate") return plan.columns.filter((column) => !isPassed(column));
  if (plan.kind !== "union") return [];
  const first = outputOf(plan.children[0] as Plan);
  return plan.columns.map((attribute, at) => ({ attribute, expr: first[at] as Expr }));
}

function liftedOver(plan: Plan, source: RowSource): RowSource {
  const kept = new Set(outputOf(plan).map(({ id }) => id));
  const made = source.tests.size > 0 ? definitionsAt(plan) : [];
  const columns = new Map(
    made.flatMap(({ attribute, expr }) =>
      expr.kind === "literal" || (expr.kind === "attribute" && kept.has(expr.id)) ? [] : [[exprKey(expr), attribute]],
    ),
  );
  if (columns.size === 0) return source;
  const lift = (expr: Expr): Expr => columns.get(exprKey(expr)) ?? mapOperands(expr, lift);
  const tests = [...source.tests].map(([key, test]) => [key, { ...test, lifted: lift(test.lifted) }] as const);
  return { ...source, tests: new Map(tests) };
}

function sourceOver(plan: Plan, inputs: readonly RowSource[]): RowSource {
  const [first, second] = inputs as [RowSource, RowSource];
  if (isUnary(plan) && traitsOf(plan).rows === "same") return first;
  if (plan.kind === "filter") {
    const tests = splitAt("and", plan.condition).map((expr) => ({
      expr,
      filter: plan,
      lifted: expr,
      inferred: expr.kind === "call" && expr.inferred === true,
    }));
    return { ...first, tests: new Map([...first.tests, ...tests.map((test) => [testKey(test), test] as const)]) };
  }
  if (plan.kind === "join" && joinsTotalsBack(plan, second)) return first;
  const whole = plan.kind === "union" ? unsplit(plan, inputs) : undefined;
  if (whole) return whole;
  const isPartial = (plan.kind === "aggregate" && plan.preAggregates) || (plan.kind === "limit" && plan.local);
  return {
    step: plan,
    id: `${isPartial ? "partial " : ""}${plan.kind} ${plan.origin}`,
    // Of equal tests, the first input's is kept.
    tests: inputs.length === 1 ? first.tests : new Map(inputs.toReversed().flatMap(({ tests }) => [...tests])),
  };
}

const sources = new WeakMap<Plan, RowSource>();

/** `plan` is part of an optimized plan. */
export function rowSourceOf(plan: Plan): RowSource {
  for (const next of postOrder(plan, (each) => (sources.has(each) ? [] : childrenOf(each)))) {
    if (sources.has(next)) continue;
    const inputs = childrenOf(next).map((child) => sources.get(child) as RowSource);
    sources.set(next, liftedOver(next, sourceOver(next, inputs)));
  }
  return sources.get(plan) as RowSource;
}
