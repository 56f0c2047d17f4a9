// Tells where in today's code the rows are that an operator of the run gave. An edit since the run may have added a step
// or a filter on top of them, as a cure does, or it may have changed them, so that the run's figures no longer hold.
import { memoize, postOrder } from "@joinlens/engine/base";
import {
  type Attribute,
  childrenOf,
  type Expr,
  exprText,
  isCall,
  isPassed,
  mapOperands,
  type Plan,
  type RowTest,
  referencesOf,
  rowSourceOf,
  someExpr,
  splitAt,
} from "@joinlens/engine/logical";
import { saltCases } from "@joinlens/engine/salting";
import type { ExecutedJoin, RunExpr, RunOperator, ScanOperator } from "../../runs";
import { operatorsBeneath, sourceOf } from "../../runs/walk";

/** The operator that gives the measured rows, but for tests that have been added since. */
export interface SameRows {
  readonly plan: Plan;
  /** The keys of those of its tests that the run made too. */
  readonly tests: readonly string[];
  /** Nothing has been added. */
  readonly isExact: boolean;
}

interface FirstSight {
  readonly tests: ReadonlySet<string>;
  readonly details: ReadonlySet<string>;
}

/** What the code said when the run was opened. A plan shows no literal and no hint, so only this shows an edit to one. */
export class FirstSights {
  readonly rows = new WeakMap<RunOperator, FirstSight>();
  /** The keys of the tests that pruned a scan's partitions. */
  readonly pruning = new WeakMap<ScanOperator, ReadonlySet<string>>();
  readonly keys = new WeakMap<readonly RunExpr[], string>();
  readonly hints = new WeakMap<ExecutedJoin, string>();
}

const beneath = memoize((plan: Plan): Plan[] => postOrder(plan, childrenOf));
const ranBeneath = memoize(operatorsBeneath);

const isSalt = (plan: Plan): boolean => plan.kind === "generate" && saltCases(plan.generator) !== undefined;
const isUnknown = (expr: Expr): boolean => someExpr(expr, ({ kind }) => kind === "opaque" || kind === "subquery");

const COUNTED = ["join", "generate", "sample", "union"] as const;
/** Spark runs each of these as one operator or as several. */
const NOTED = ["aggregate", "limit"] as const;
type StepKind = (typeof COUNTED | typeof NOTED)[number];

const kindOf = ({ kind }: Plan): string => (kind === "distinct" ? "aggregate" : kind);

/** How many more steps of a kind the code has than the run. */
function surplus(kind: StepKind, plan: Plan, ran: RunOperator): number {
  const [own, seen] = [
    beneath(plan).filter((each) => kindOf(each) === kind),
    ranBeneath(ran).filter((each) => each.kind === kind),
  ].map(({ length }) => (kind === "aggregate" || kind === "limit" ? Math.min(1, length) : length));
  return (own as number) - (seen as number);
}

/** Goes down past the steps that have been put on top of the run's rows, such as the copies for a salt. */
function withoutAddedSteps(plan: Plan, ran: RunOperator): Plan {
  const { step } = rowSourceOf(plan);
  const kind = [...COUNTED, ...NOTED].find((each) => each === kindOf(step));
  return kind && "child" in step && surplus(kind, plan, ran) > 0 ? withoutAddedSteps(step.child, ran) : plan;
}

/** The keys of the tests by which a split deals a join's rows out to its parts. */
function splittingTests(plan: Plan, ran: RunOperator): string[] {
  if (surplus("union", plan, ran) <= 0) return [];
  return beneath(plan).flatMap((each) => {
    const parts = each.kind === "union" ? each.children.map(rowSourceOf) : [];
    if (!parts.some(({ step }) => step.kind === "join")) return [];
    return parts.flatMap(({ tests }) => [...tests.keys()].filter((key) => !parts.every((part) => part.tests.has(key))));
  });
}

/** Whether the code has been given a split, or a join in a window's place. Both keep the rows. */
const isRewritten = (plan: Plan, ran: RunOperator): boolean =>
  splittingTests(plan, ran).length > 0 ||
  ranBeneath(ran).filter(({ kind }) => kind === "window").length >
    beneath(plan).filter(({ kind }) => kind === "window").length;

function hasSameSteps(plan: Plan, ran: RunOperator): boolean {
  const operators = beneath(plan);
  const mayHideSteps = operators.some(({ kind }) => kind === "opaque");
  const tables = new Set(operators.flatMap((each) => (each.kind === "scan" ? each.table : [])));
  const ranTables = new Set(
    ranBeneath(ran).flatMap((each) => (each.kind === "scan" ? [each.table?.name ?? each] : [])),
  );
  const mayAdd: Partial<Record<StepKind, number>> = {
    generate: operators.filter(isSalt).length,
    ...(isRewritten(plan, ran) && { join: Infinity, aggregate: 1, union: Infinity }),
  };
  const fits = (kind: StepKind): boolean => {
    const more = surplus(kind, plan, ran);
    return more <= (mayAdd[kind] ?? 0) && (more >= 0 || mayHideSteps);
  };
  return tables.size <= ranTables.size && [...COUNTED, ...NOTED].every(fits);
}

/** A formula is cut to its last characters, since one that reads a column twice doubles at each step. */
const MAX_FORMULA_LENGTH = 300;

/** Gives an expression's text, with each column that is computed beneath the plan spelt out as its formula. */
function formulasIn(plan: Plan): (expr: Expr) => string {
  const formulas = new Map<number, string>();
  const spelt = (expr: Expr): Expr =>
    expr.kind === "attribute" ? { ...expr, name: formulas.get(expr.id) ?? expr.name } : mapOperands(expr, spelt);
  const formulaOf = (expr: Expr): string => exprText(spelt(expr)).slice(-MAX_FORMULA_LENGTH);
  for (const each of beneath(plan))
    for (const column of each.kind === "project" ? each.columns : [])
      if (!isPassed(column)) formulas.set(column.attribute.id, formulaOf(column.expr));
  return formulaOf;
}

/** What decides the rows besides the filters, with its literals. */
function detailsOf(plan: Plan): Set<string> {
  const formulaOf = formulasIn(plan);
  const detailsAt = (each: Plan): string[] => {
    if (each.kind === "scan") return [`scan ${each.table}`];
    if (each.kind === "union") return [`union of ${each.children.length}`];
    if (each.kind === "generate") return [formulaOf(each.generator)];
    if (each.kind === "distinct") return [`distinct ${each.bySubset ? each.keys.map(formulaOf) : ""}`];
    if (each.kind === "join") return splitAt("and", each.condition).map((part) => `${each.type} ${formulaOf(part)}`);
    if (each.kind === "aggregate") return [`by ${each.groupBy.map(formulaOf)}`];
    if (each.kind === "limit") return [`limit ${each.count}`];
    return each.kind === "sample" ? [`sample ${each.fraction}`] : [];
  };
  return new Set(beneath(plan).flatMap(detailsAt));
}

function hasSameDetails(plan: Plan, ran: RunOperator, first: FirstSight): boolean {
  const details = detailsOf(plan);
  const mayAdd = beneath(plan).some(isSalt) || isRewritten(plan, ran);
  return (
    [...first.details].every((detail) => details.has(detail)) &&
    (details.size === first.details.size || (mayAdd && hasSameSteps(plan, ran)))
  );
}

/** A test as a log shows it: by its columns alone. */
interface TestShape {
  readonly names: string;
  readonly isNullTest: boolean;
}

const namesKey = (names: readonly (string | undefined)[]): string =>
  [...new Set(names.map((name) => name?.toLowerCase()))].sort().join();

const shapeOf = ({ expr }: RowTest): TestShape => ({
  names: namesKey(referencesOf(expr).map(({ name }) => name)),
  isNullTest: isCall(expr, "isnotnull"),
});

/** Those that Spark adds for a runtime filter or an `explode` are left out. A scan repeats the filter above it. */
function testsInRun(ran: RunOperator): TestShape[] {
  const conditionsOf = (operator: RunOperator): readonly RunExpr[] => {
    if (operator.kind === "filter") return operator.condition;
    if (operator.kind !== "scan") return [];
    const isRepeated = ranBeneath(ran).some(
      (each) => each.kind === "filter" && each.condition.some(({ columns }) => columns.some(isReadBy(operator))),
    );
    return [...operator.partitionFilters, ...(isRepeated ? [] : operator.dataFilters)];
  };
  return ranBeneath(ran)
    .flatMap(conditionsOf)
    .filter(({ functions }) => !functions.some((name) => /^(might_contain|dynamicpruning|size$)/.test(name)))
    .map(({ columns, functions }) => ({
      names: namesKey(columns.map(({ name }) => name)),
      isNullTest: functions[0] === "isnotnull",
    }));
}

const isReadBy =
  (scan: ScanOperator) =>
  ({ id }: { id: number }): boolean =>
    scan.columns.some((column) => column.id === id);

/** The keys of the tests that the run has no match for. There is no answer where the code has lost one of the run's. */
function addedByShape(plan: Plan, ran: RunOperator): string[] | undefined {
  const tests = [...rowSourceOf(plan).tests].sort(([, a], [, b]) => Number(b.inferred) - Number(a.inferred));
  const unmatched = testsInRun(ran);
  const take = (fits: (seen: TestShape) => boolean): boolean => {
    const at = unmatched.findIndex(fits);
    return at >= 0 && unmatched.splice(at, 1).length > 0;
  };
  const mayRename = beneath(plan).some(({ kind }) => kind === "opaque");
  const added = tests
    .filter(([, test]) => {
      const { names, isNullTest } = shapeOf(test);
      return !take((seen) => seen.names === names && seen.isNullTest === isNullTest);
    })
    .filter(([, { expr, inferred }]) => inferred || !(mayRename || isUnknown(expr)) || !take((it) => !it.isNullTest));
  const isOpen = mayRename || tests.some(([, { expr }]) => isUnknown(expr));
  const named = new Set(tests.map(([, test]) => shapeOf(test)).flatMap((it) => (it.isNullTest ? [] : it.names)));
  const isLost = ({ names, isNullTest }: TestShape): boolean => !isNullTest && !named.has(names);
  return !isOpen && unmatched.some(isLost) ? undefined : added.map(([key]) => key);
}

function addedSince(first: FirstSight, plan: Plan): string[] | undefined {
  const { tests } = rowSourceOf(plan);
  if (![...first.tests].every((key) => tests.has(key))) return undefined;
  return [...tests].flatMap(([key, { inferred }]) => (inferred || first.tests.has(key) ? [] : key));
}

/** `top` stands where `ran` stood. `changed` says that the two plans differ somewhere. */
export function sameRows(
  top: Plan,
  ran: RunOperator,
  changed: boolean,
  { rows: sights }: FirstSights,
): SameRows | undefined {
  const plan = changed ? withoutAddedSteps(top, ran) : top;
  const first = sights.get(ran);
  if (first ? !hasSameDetails(plan, ran, first) : changed && !hasSameSteps(plan, ran)) return undefined;
  const unmatched = first ? addedSince(first, plan) : changed ? addedByShape(plan, ran) : [];
  if (!unmatched) return undefined;
  const splitting = changed ? splittingTests(plan, ran) : [];
  const added = unmatched.filter((key) => !splitting.includes(key));
  const all = rowSourceOf(plan).tests;
  const tests = [...all.keys()].filter((key) => !added.includes(key));
  const isExact = plan === top && added.every((key) => all.get(key)?.inferred);
  if (!first && isExact)
    sights.set(ran, { tests: new Set(tests.filter((key) => !all.get(key)?.inferred)), details: detailsOf(plan) });
  return { plan, tests, isExact };
}

/** Whether the columns of the keys hold what they held in the run. A plan shows only whether they came from a table. */
export function computesKeysAlike(
  plan: Plan,
  columns: readonly Attribute[],
  ran: RunOperator,
  ranKeys: readonly RunExpr[],
  { keys: sights }: FirstSights,
): boolean {
  const formulas = columns.map(formulasIn(plan));
  const wereStored = ranKeys.every((key) => key.columns.every((column) => sourceOf(ran, column)));
  const isComputed = formulas.some((formula) => /^(?!(try_)?cast\()\w*\(/i.test(formula));
  if (!sights.has(ranKeys) && !(wereStored && isComputed)) sights.set(ranKeys, formulas.join());
  return sights.get(ranKeys) === formulas.join();
}
