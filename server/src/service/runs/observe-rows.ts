// What a run has measured of one action's data: the rows that reach each join and step, their size, and their hot keys.
import { memoize, sameName } from "@joinlens/engine/base";
import { type BySide, bySide, keepsUnmatched, keyPairs, total } from "@joinlens/engine/cardinality";
import type { ObservedRead, ObservedRows, ObservedSpread } from "@joinlens/engine/catalog";
import { saltOf } from "@joinlens/engine/detectors";
import {
  type Attribute,
  aggregationOf,
  childrenOf,
  type Expr,
  operatorsOfAction,
  outputOf,
  type Plan,
  referencesOf,
  rowSourceOf,
  type Scan,
  SIDES,
  type Side,
} from "@joinlens/engine/logical";
import { isShuffled } from "@joinlens/engine/physical";
import type { StepPrediction } from "@joinlens/engine/runtime";
import type { Settings } from "@joinlens/engine/spark";
import type { ExchangeOperator, ExecutedStage, Execution, RunExpr, RunOperator, StageInput } from "../../runs";
import { sum } from "../../runs/figures";
import { exchangeBeneath, rowCounts } from "../../runs/joins";
import { columnOf, skipWrappers } from "../../runs/walk";
import { isWhole, observedSpread, withAllTasks } from "./observed-tasks";
import { type PlacedAction, type PlacedJoin, type PlacedScan, type PlacedStage, ranSide } from "./placed-action";
import { computesKeysAlike, FirstSights, type SameRows, sameRows } from "./same-rows";

/** A row in memory has a word of NULL bits, and one for each column. */
const WORD_BYTES = 8;

const countsOf = memoize(rowCounts);
const hotRowsOf = (spread: ObservedSpread | undefined): number => total(spread?.hot ?? [], ({ rows }) => rows);

/** The stage in whose tasks an operator gives its rows. */
function stageGiving(operator: RunOperator, { stages }: Execution): ExecutedStage | undefined {
  const inner = skipWrappers(exchangeBeneath(operator) ?? operator);
  const giver = inner.kind === "broadcast" && inner.children[0] ? skipWrappers(inner.children[0]) : inner;
  const giving = stages.filter(({ operators }) => operators.includes(giver));
  return giving.find(({ status }) => status !== "succeeded") ?? giving.at(-1);
}

/** An operator's rows, unless its stage failed or stopped before it had counted them all. */
function countedRows(operator: RunOperator, execution: Execution): number | undefined {
  const stage = stageGiving(operator, execution);
  const isShuffle = exchangeBeneath(operator)?.kind === "exchange";
  const isRead = execution.stages.some(({ inputs }) => inputs.some((it) => it.operator === exchangeBeneath(operator)));
  const hasEnded = execution.status === undefined || execution.status === "succeeded";
  const isCounted = stage ? (isShuffle ? stage.status === "succeeded" : isWhole(stage)) : hasEnded || isRead;
  return isCounted && execution.plan ? countsOf(execution.plan).get(operator) : undefined;
}

function widthOf(columns: readonly Attribute[], operator: RunOperator, rows: number): ObservedRows["width"] {
  const exchange = exchangeBeneath(operator);
  const { dataBytes, shuffleBytes } = (exchange?.kind === "exchange" && exchange.metrics) || {};
  return dataBytes && rows
    ? { columns, bytes: dataBytes / rows, compressed: shuffleBytes && shuffleBytes / rows }
    : undefined;
}

/** For a table that has no name in the code, and so no statistics. Values are taken to be half as large in its files. */
function readWidth({ columns }: Scan, stage: ExecutedStage | undefined, rows: number): ObservedRows["width"] {
  const stored = stage?.inputs.length === 1 ? sum(stage.tasks.bytes) : 0;
  return stored && rows ? { columns, bytes: WORD_BYTES * (columns.length + 1) + (2 * stored) / rows } : undefined;
}

/** The columns of the rows that the run's keys are made of. After an edit, the code's keys may have a salt in them. */
function keyColumns(plan: Plan, keys: readonly Expr[], ran: readonly RunExpr[], changed: boolean): Attribute[] {
  const own = referencesOf(...keys);
  const chain = [plan];
  for (let at = plan; at !== rowSourceOf(plan).step && "child" in at; at = at.child) chain.push(at.child);
  const shown = chain.flatMap(outputOf);
  const isShown = ({ id }: Attribute): boolean => shown.some((column) => column.id === id);
  const names = [...new Set(ran.flatMap(({ columns }) => columns.map(({ name }) => name)))];
  const named = names.flatMap(
    (name) =>
      [...own.filter(isShown), ...shown].find((column) => name !== undefined && sameName(column.name, name)) ?? [],
  );
  if (changed && named.length === names.length) return named;
  return keys.length === ran.length && own.every(isShown) ? own : [];
}

/** The run's rows with the columns of their keys, unless those are computed otherwise now. */
function keyedRows(
  top: Plan,
  keys: readonly Expr[],
  ran: RunOperator,
  ranKeys: readonly RunExpr[],
  changed: boolean,
  sights: FirstSights,
): (SameRows & { readonly columns: Attribute[] }) | undefined {
  const same = sameRows(top, ran, changed, sights);
  if (!same) return undefined;
  const columns = keyColumns(same.plan, keys, ranKeys, changed);
  return computesKeysAlike(same.plan, columns, ran, ranKeys, sights) ? { ...same, columns } : undefined;
}

/** Whether a row with no key goes to the partition of NULLs. */
const landsAsNull = ({ partitioning, keys }: ExchangeOperator): boolean =>
  partitioning === "hash" && keys.every(columnOf);

/** The same input in the stage with all its tasks. */
export function inAllTasks(stage: ExecutedStage | undefined, input: StageInput | undefined) {
  const whole = stage && withAllTasks(stage);
  const same = input && whole?.inputs[stage?.inputs.indexOf(input) ?? -1];
  return whole && same && { stage: whole, input: same };
}

/** A join that reads a shuffle, even if AQE has made it a broadcast since. */
export const startsWithJoin = (operator: RunOperator): boolean =>
  operator.kind === "join" &&
  (isShuffled(operator) || operator.children.some((side) => exchangeBeneath(side)?.kind === "exchange"));

/** The rows that reach a step of a stage, where a shuffle of its own brings them. */
interface StepInput {
  readonly step: StepPrediction;
  readonly input: StageInput;
}

export function stepInputOf({ steps, executed: { inputs } }: PlacedStage): StepInput | undefined {
  const [input, another] = inputs;
  const step = steps.find(({ shuffles }) => shuffles);
  return step && input?.operator.kind === "exchange" && !another ? { step, input } : undefined;
}

/** The values that an aggregate's lists and percentiles carry through its shuffle. */
export const collectedBy = ({ operator: { logical } }: StepPrediction): readonly Expr[] =>
  logical.kind === "aggregate" && aggregationOf(logical).collector ? aggregationOf(logical).listed : [];

/** The first operator beneath an aggregate's shuffle whose rows are not aggregated yet. */
function beneathPartial(exchange: RunOperator): RunOperator | undefined {
  const partial = exchange.children[0] && skipWrappers(exchange.children[0]);
  return partial?.kind === "aggregate" ? partial.children[0] : undefined;
}

/** A log counts a task's lists, and not their values. Those are taken to be in proportion to its bytes. */
export function heldRows({ execution, executed }: PlacedStage, { input }: StepInput): number[] | undefined {
  const source = beneathPartial(input.operator);
  const [rows, bytes] = [source && countedRows(source, execution), sum(executed.tasks.bytes)];
  return rows && bytes && isWhole(executed) ? executed.tasks.bytes.map((own) => (rows * own) / bytes) : undefined;
}

/** With L and R rows and d values in common, a join gives L × R / d pairs. The hot keys' pairs are left out of that. */
function distinctKeys(
  { executed, prediction }: PlacedJoin,
  rows: BySide<number | undefined>,
  spreads: BySide<ObservedSpread | undefined>,
  outputRows: number | undefined,
): number | undefined {
  if (rows.left === undefined || rows.right === undefined) return undefined;
  const [left, right] = [rows.left - hotRowsOf(spreads.left), rows.right - hotRowsOf(spreads.right)];
  // With nothing to go by, the smaller side is taken to have each value once.
  if (outputRows === undefined || left < 1 || right < 1) return Math.max(1, Math.min(rows.left, rows.right));
  const pairs = executed.operator.type === "left_anti" ? rows.left - outputRows : outputRows;
  const twinOf = (label: string): number => spreads.right?.hot.find((key) => key.label === label)?.rows ?? 0;
  const shared = total(spreads.left?.hot ?? [], (key) => key.rows * twinOf(key.label));
  const hotPairs =
    shared || (prediction.type.startsWith("left") ? 0 : hotRowsOf(spreads.right)) + hotRowsOf(spreads.left);
  return Math.max(1, (left * right) / Math.max(1, pairs - (hotPairs < pairs ? hotPairs : 0)));
}

/** Collects the observations of one action's data. */
export class RowsObserver {
  readonly rows: ObservedRows[] = [];
  readonly reads: ObservedRead[] = [];
  /** The joins and stages whose rows are just those of the run. */
  readonly unchanged = new Set<PlacedJoin | PlacedStage>();
  /** The run's shuffles and coalesces whose rows have been found in the code. */
  private readonly found = new Set<RunOperator | undefined>();

  constructor(
    private readonly placed: PlacedAction,
    private readonly settings: Settings,
    private readonly sights: FirstSights,
  ) {
    for (const scan of placed.scans) this.scan(scan);
    for (const join of placed.joins) this.join(join);
    for (const stage of placed.stages) this.stage(stage);
    for (const execution of placed.executions) for (const stage of execution.stages) this.lostStep(stage, execution);
  }

  private add({ plan, tests }: SameRows, rows: number, details: Partial<ObservedRows> = {}): void {
    this.rows.push({ source: rowSourceOf(plan).id, tests, rows, ...details });
  }

  private scan({ scan, executed, execution, action, analysis, changed }: PlacedScan): void {
    const [stage, rows] = [stageGiving(executed, execution), countedRows(executed, execution)];
    if (rows === undefined) return;
    const filter = operatorsOfAction(action.optimized).find((plan) => plan.kind === "filter" && plan.child === scan);
    const tests = [...rowSourceOf(filter ?? scan).tests];
    const prunes = ({ name }: Attribute): boolean =>
      executed.columns.some((column) => column.isPartition && sameName(column.name ?? "", name));
    const pruning = tests.filter(([, { expr, inferred }]) => !inferred && referencesOf(expr).every(prunes));
    const first = this.sights.pruning.get(executed);
    const isSame = first
      ? pruning.length === first.size && pruning.every(([key]) => first.has(key))
      : !changed ||
        pruning.length > 0 === executed.partitionFilters.some(({ functions }) => functions[0] !== "isnotnull");
    if (!isSame) return;
    this.sights.pruning.set(executed, new Set(pruning.map(([key]) => key)));
    // The rows of a scan that skipped some stand in for the table's only here, beneath the filter that skipped them.
    const table = analysis.catalog.stats(scan.table);
    if (table?.rows === undefined)
      this.add({ plan: scan, tests: [], isExact: true }, rows, {
        width: table ? undefined : readWidth(scan, stage, rows),
      });
    const byTask = stage?.inputs.find(({ operator }) => operator === executed)?.rows.filter((own) => own > 0);
    if (!byTask?.length || stage?.operators.some(({ kind }) => kind === "coalesce")) return;
    const largestRows = byTask.reduce((a, b) => Math.max(a, b));
    const read = { rows: sum(byTask), tasks: byTask.length, largestRows };
    this.reads.push({ origin: scan.origin, tests: tests.map(([key]) => key), ...read });
  }

  private spreadAt(placed: PlacedJoin, side: Side): ObservedSpread | undefined {
    const { executed, prediction } = placed;
    const own = ranSide(placed, side);
    const read = inAllTasks(executed.stage, executed[own].input);
    const exchange = exchangeBeneath(executed.operator.children[SIDES.indexOf(own)]);
    const isByKeys = exchange
      ? exchange.kind === "exchange"
      : read?.input.operator.kind === "scan" && isShuffled(executed.operator);
    if (!read || !isByKeys) return undefined;
    const isNullSafe = keyPairs(prediction.join).some(({ nullSafe }) => nullSafe);
    // Spark hashes a null-safe key with a flag, so its NULLs land elsewhere.
    const keepsNulls = keepsUnmatched(prediction.type, side) && !isNullSafe;
    return observedSpread(read.stage, read.input, this.settings, { keepsNulls });
  }

  private join(placed: PlacedJoin): void {
    const { executed, execution, prediction, changed, isBorrowed } = placed;
    const { join } = prediction;
    const { operator } = executed;
    const sights = isBorrowed ? new FirstSights() : this.sights;
    const ran = bySide((side) => operator.children[SIDES.indexOf(ranSide(placed, side))] as RunOperator);
    const same = bySide((side) =>
      keyedRows(join[side], prediction.keys[side], ran[side], operator.keys[ranSide(placed, side)], changed, sights),
    );
    const rows = bySide((side) => countedRows(ran[side], execution));
    const spreads = bySide((side) => this.spreadAt(placed, side));
    const outputRows = countedRows(operator, execution);
    const distinct = distinctKeys(placed, rows, spreads, outputRows);
    const keys = bySide((side) => same[side]?.columns ?? []);
    for (const side of SIDES) {
      const [own, count, columns] = [same[side], rows[side], keys[side]];
      this.found.add(exchangeBeneath(ran[side]));
      if (!own || count === undefined) continue;
      // Even tasks under a salt say nothing of the key beneath it.
      const hidesKeys = own.isExact && saltOf(prediction) && columns.length > 1 && spreads[side]?.hot.length === 0;
      // A salt that has been added since was no part of the measured rows.
      const salts =
        changed && saltOf(prediction) ? prediction.keys[side].filter((key) => key.kind === "attribute") : [];
      const isNew = ({ id }: Attribute): boolean =>
        salts.some((it) => it.id === id) && !columns.some((it) => it.id === id);
      this.add(own, count, {
        tasks: stageGiving(ran[side], execution)?.taskCount,
        width: widthOf(
          outputOf(own.plan).filter((column) => !isNew(column)),
          ran[side],
          count,
        ),
        keys: columns.length > 0 && !hidesKeys ? { columns, distinct, spread: spreads[side] } : undefined,
      });
    }

    const hasSameKeys = prediction.keys.uncertain || prediction.keys.left.length === operator.keys.left.length;
    const hasSameType =
      join.type.replace("cross", "inner") === operator.type.replace("cross", "inner") || placed.swapped;
    const matchesAlike = !changed || (hasSameType && (hasSameKeys || saltOf(prediction)));
    const output = matchesAlike && same.left && same.right ? sameRows(join, operator, changed, sights) : undefined;
    if (output && outputRows !== undefined) {
      // A hot key that has more rows than the whole result has found no match.
      const lost = SIDES.find((side) => (spreads[side]?.hot[0]?.rows ?? 0) > outputRows && keys[side].length > 0);
      const even = lost && { columns: keys[lost], spread: { hot: [], ceiling: spreads[lost]?.ceiling ?? outputRows } };
      this.add(output, outputRows, { keys: even });
    }
    if (output?.isExact && SIDES.every((side) => same[side]?.isExact) && (hasSameKeys || !changed) && !isBorrowed)
      this.unchanged.add(placed);
  }

  private stage(placed: PlacedStage): void {
    const { executed, execution, steps, changed } = placed;
    const isSame = (plan: Plan | undefined, ran: RunOperator | undefined): boolean => {
      const same = plan && ran && sameRows(plan, ran, changed, this.sights);
      const rows = ran && countedRows(ran, execution);
      if (same && rows !== undefined) this.add(same, rows);
      return same?.isExact ?? false;
    };
    const last = (kind: RunOperator["kind"]) => executed.operators.findLast((operator) => operator.kind === kind);
    const grouping = steps.findLast(({ kind }) => kind === "aggregate" || kind === "distinct");
    const groups = executed.operators.filter((operator) => operator.kind === "aggregate" && !operator.isPartial);
    // A stage may go on to aggregate its groups once more, for the next shuffle.
    const final = groups.findLast((it) => it.kind === "aggregate" && it.keys.length === grouping?.keys.length);
    const isLastOfStep = grouping?.operator.kind === "HashAggregate" && grouping.operator.mode !== "merge";
    if (isLastOfStep && final) isSame(grouping.operator.logical, final);

    const coalesce = steps.find(({ kind }) => kind === "coalesce");
    const isCoalescedAlike = coalesce ? isSame(coalesce.operator.logical, last("coalesce")) : !last("coalesce");
    if (coalesce) this.found.add(last("coalesce"));
    const own = stepInputOf(placed);
    const isFedAlike = own ? this.step(placed, own) : !!coalesce || executed.operators.some(startsWithJoin);
    if (isCoalescedAlike && isFedAlike) this.unchanged.add(placed);
  }

  /** It says whether the step gets just the rows that it got in the run. */
  private step(placed: PlacedStage, own: StepInput): boolean {
    const { executed, execution, changed } = placed;
    const { step, input } = own;
    const { logical } = step.operator;
    const exchange = input.operator;
    const [child] = childrenOf(logical);
    const isPartial = logical.kind === "distinct" || (logical.kind === "aggregate" && !!beneathPartial(exchange));
    const ran = isPartial ? beneathPartial(exchange) : exchange;
    this.found.add(exchange);
    if (exchange.kind !== "exchange") return false;
    const same = child && ran && keyedRows(child, step.keys, ran, exchange.keys, changed, this.sights);
    if (!same) return false;
    const { columns } = same;
    const hasSameKeys = !changed || step.keys.length === exchange.keys.length;
    const rows = countedRows(ran, execution);
    // Each task has dropped all but the first rows of each window before the shuffle.
    const isCut = logical.kind === "window" && logical.groupLimit !== undefined;
    if (rows === undefined || isCut) return same.isExact && hasSameKeys;

    const listed = referencesOf(...collectedBy(step));
    const held = listed.length > 0 ? heldRows(placed, own) : undefined;
    const read = isPartial && !held ? undefined : inAllTasks(executed, input);
    const keepsNulls = landsAsNull(exchange);
    const spread = read && observedSpread(read.stage, read.input, this.settings, { keepsNulls, held });
    const shuffled = widthOf(held ? listed : outputOf(same.plan), exchange, rows);
    const width = held && shuffled ? { ...shuffled, bytes: shuffled.bytes + WORD_BYTES } : shuffled;
    this.add(same, rows, {
      tasks: stageGiving(exchange, execution)?.taskCount,
      width: isPartial && !held ? undefined : width,
      keys: spread && columns.length > 0 ? { columns, spread } : undefined,
    });
    return same.isExact && hasSameKeys;
  }

  /** A cure may have taken away the step that some rows reached. They are then found from the read or join beneath. */
  private lostStep(stage: ExecutedStage, execution: Execution): void {
    const [input, another] = stage.inputs;
    const coalesce = stage.operators.find(({ kind }) => kind === "coalesce");
    if (coalesce && !this.found.has(coalesce)) this.fromBeneath(coalesce, execution, []);
    if (input?.operator.kind !== "exchange" || another || this.found.has(input.operator)) return;
    const read = inAllTasks(stage, input);
    const keepsNulls = landsAsNull(input.operator);
    const spread = read && observedSpread(read.stage, read.input, this.settings, { keepsNulls });
    this.fromBeneath(input.operator, execution, input.operator.keys, spread);
  }

  private fromBeneath(ran: RunOperator, execution: Execution, keys: readonly RunExpr[], spread?: ObservedSpread): void {
    const { action, joins, scans } = this.placed;
    let [source] = ran.children;
    while (source && ["wrapper", "project", "filter", "python"].includes(source.kind)) [source] = source.children;
    const step =
      scans.find(({ executed }) => executed === source)?.scan ??
      joins.find(({ executed }) => executed.operator === source)?.prediction.join;
    const rows = countedRows(ran, execution);
    if (!step || rows === undefined) return;

    const { id } = rowSourceOf(step);
    const operators = operatorsOfAction(action.optimized);
    const joined = new Set(operators.flatMap((plan) => (plan.kind === "join" ? childrenOf(plan) : [])));
    for (const plan of operators.filter((each) => rowSourceOf(each).id === id)) {
      const same = sameRows(plan, ran, true, this.sights);
      const columns = keyColumns(plan, [], keys, true);
      if (!same?.isExact || columns.length < keys.length) continue;
      this.add(same, rows, {
        tasks: exchangeBeneath(ran) && stageGiving(ran, execution)?.taskCount,
        // A join that stands in a window's place takes the same columns.
        width: joined.has(plan) ? widthOf(outputOf(plan), ran, rows) : undefined,
        keys: spread && columns.length > 0 ? { columns, spread } : undefined,
      });
    }
  }
}
