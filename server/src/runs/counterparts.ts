// Pairs the executions, stages and joins of two runs of one job. A cure changes ids, keys and the number of stages, so
// they are paired by what they read, write and do.
import { groupBy } from "@joinlens/engine/base";
import { figuresOf } from "./figures";
import type { RunExpr, RunOperator, RunTable } from "./plan";
import type { ExecutedJoin, ExecutedStage, Execution } from "./run";
import { startOf, stepOf, tableNames } from "./stage-steps";
import { scansBeneath } from "./walk";

/** What tells a thing from others, each trait with its weight. */
type Traits = ReadonlyMap<string, number>;

/** Of the weight of all traits, two things must share this much to be one. */
const LEAST_SIMILARITY = 0.3;
/** Past this many comparisons, only things with equal traits are paired. */
const MAX_COMPARISONS = 1e6;

function similarity(a: Traits, b: Traits): number {
  let [shared, all] = [0, 0];
  for (const [trait, weight] of a) {
    all += weight;
    if (b.has(trait)) shared += weight;
  }
  for (const [trait, weight] of b) if (!a.has(trait)) all += weight;
  return shared / all;
}

/** Things with equal traits pair up in order, and then the most alike of the rest. Only those of one class can pair. */
function paired<Item>(
  before: readonly Item[],
  after: readonly Item[],
  traitsOf: (item: Item) => Traits,
  classOf: (item: Item) => string = () => "",
): Map<Item, Item> {
  const groupsOf = (items: readonly Item[]): { key: string; kind: string; traits: Traits; items: Item[] }[] => {
    const described = items.map((item) => {
      const [kind, traits] = [classOf(item), traitsOf(item)];
      return { item, kind, traits, key: JSON.stringify([kind, ...[...traits.keys()].sort()]) };
    });
    return groupBy(described, ({ key }) => key).map((alike) => ({ ...alike[0], items: alike.map(({ item }) => item) }));
  };
  const pairs = new Map<Item, Item>();
  const pairUp = (earlier: Item[], later: Item[]): void => {
    const taken = later.splice(0, earlier.length);
    for (const [at, item] of earlier.splice(0, taken.length).entries()) pairs.set(item, taken[at] as Item);
  };
  const [earlier, later] = [groupsOf(before), groupsOf(after)];
  const byKey = new Map(later.map(({ key, items }) => [key, items]));
  for (const { key, items } of earlier) pairUp(items, byKey.get(key) ?? []);

  const [open, free] = [earlier.filter(({ items }) => items.length > 0), later.filter(({ items }) => items.length > 0)];
  if (open.length * free.length > MAX_COMPARISONS) return pairs;
  const candidates = open.flatMap((a) =>
    free.flatMap((b) => {
      const score = a.kind === b.kind ? similarity(a.traits, b.traits) : 0;
      return score >= LEAST_SIMILARITY ? { a, b, score } : [];
    }),
  );
  for (const { a, b } of candidates.sort((x, y) => y.score - x.score)) pairUp(a.items, b.items);
  return pairs;
}

/** A name often holds the day of the run. */
const withoutDigits = (name: string): string => name.replace(/\d+/g, "0");

const tableTraits = (role: string, table: RunTable | undefined, weight: number): [string, number][] =>
  table
    ? [
        [`${role} ${table.name}`, weight / 4],
        [`${role} like ${withoutDigits(table.name)}`, weight],
      ]
    : [];

const keyTraits = (role: string, keys: readonly RunExpr[], weight: number): [string, number][] =>
  keys.flatMap(({ columns }) => columns.map(({ name = "" }): [string, number] => [`${role} ${name}`, weight]));

function sourceTraits(role: string, operator: RunOperator | undefined): [string, number][] {
  return (operator ? scansBeneath(operator) : []).flatMap(({ table, source }) =>
    table ? tableTraits(role, table, 4) : [[`${role} ${source}`, 4]],
  );
}

function operatorTraits(operator: RunOperator): [string, number][] {
  if (operator.kind === "write") return [["write", 1], ...tableTraits("writes", operator.table, 4)];
  if (operator.kind === "scan") return operator.columns.map(({ name }) => [`column ${name}`, 0.25]);
  if (operator.kind === "join") return [[`join ${operator.type}`, 1], ...keyTraits("key", operator.keys.left, 1)];
  const step = operator.kind === "exchange" ? { kind: "shuffle", keys: operator.keys } : stepOf(operator);
  return step ? [[step.kind, 0.5], ...keyTraits("key", step.keys, 1)] : [];
}

function executionTraits({ initialPlan, call }: Execution): Traits {
  return new Map([
    [`call ${call?.method}`, 1],
    ...sourceTraits("reads", initialPlan?.root),
    ...(initialPlan?.operators.flatMap(operatorTraits) ?? []),
  ]);
}

function stageTraits(stage: ExecutedStage): Traits {
  const { operator, keys } = startOf(stage);
  return new Map([
    ["stage", 0.1],
    ...sourceTraits("reads", operator),
    ...keyTraits("start", keys, 3),
    ...stage.operators.flatMap(operatorTraits).map(([trait, weight]): [string, number] => [trait, weight / 2]),
  ]);
}

/** A rebalance is the cure of a repartition, and stands in its place. */
const stageClass = (stage: ExecutedStage): string => startOf(stage).kind.replace("rebalance", "repartition");

/** Equal for the stages that do the same work, such as those of a loop's turns. */
export function likenessOf(stage: ExecutedStage): string {
  // Of an RDD's stage, only its tasks are known.
  const size = stage.operators.length === 0 ? [stage.taskCount, String(figuresOf(stage)?.rows).length] : [];
  return JSON.stringify([stageClass(stage), ...stageTraits(stage).keys(), ...size]);
}

/** A cure may swap a join's sides, but keeps their tables. */
const joinClass = ({ operator }: ExecutedJoin): string =>
  JSON.stringify(operator.children.map((side) => tableNames(side).map(withoutDigits).sort()).sort());

const joinTraits = ({ operator }: ExecutedJoin): Traits =>
  new Map([
    [`join ${operator.type}`, 1],
    ...keyTraits("key", [...operator.keys.left, ...operator.keys.right], 2),
    ...sourceTraits("reads", operator),
  ]);

/** An execution that only wraps another has nothing to compare. */
const withWork = (executions: readonly Execution[]): Execution[] =>
  executions.filter(({ stages, joins, failure }) => stages.length + joins.length > 0 || failure);

/** Each of these maps the earlier run's to the later one's. */
export const pairedExecutions = (
  before: readonly Execution[],
  after: readonly Execution[],
): Map<Execution, Execution> => paired(withWork(before), withWork(after), executionTraits);

export const pairedStages = (before: Execution, after: Execution): Map<ExecutedStage, ExecutedStage> =>
  paired(before.stages, after.stages, stageTraits, stageClass);

export const pairedJoins = (before: Execution, after: Execution): Map<ExecutedJoin, ExecutedJoin> =>
  paired(before.joins, after.joins, joinTraits, joinClass);
