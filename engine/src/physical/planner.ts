// Spark's planner: each operator of an optimized plan becomes one or a few physical operators. AQE calls the same
// functions to plan an operator again, once its inputs have run.
import { type BySide, bySide } from "../cardinality";
import {
  type Aggregate,
  type Alias,
  aggregationOf,
  type Distinct,
  type Hint,
  type Join,
  type Limit,
  type Plan,
  type Repartition,
  type SetOperation,
  subqueriesOf,
  type Window,
} from "../logical";
import { isUniqueOn, type PlannerBytes, type Planning, plannerBytes } from "../optimizer";
import { type Settings, shufflePartitions } from "../spark";
import { ensureRequirements, stepOf } from "./ensure-requirements";
import { type Selection, selectJoin } from "./join-selection";
import type { Choice } from "./join-strategies";
import { asObserved } from "./observed-choice";
import { type Draft, type HashAggregate, type JoinOperator, type PhysicalPlan, physicalOperatorsOf } from "./operators";
import {
  asHash,
  hashPartitioning,
  isClusteredBy,
  type ShufflePartitioning,
  type Step,
  singlePartition,
} from "./partitioning";
import { requirementsOf } from "./properties";

export interface PlannerContext {
  readonly planning: Planning;
  /** The top of the logical plan. */
  readonly root: Plan;
  /** Operators are planned before the run, and again by AQE when their inputs have run. */
  readonly phase: "initial" | "adaptive";
  /** The physical plan of an input or a subquery. */
  planOf(logical: Plan): PhysicalPlan;
}

function aggregateOf(logical: Aggregate | Distinct, { planning, planOf }: PlannerContext): Draft {
  const keys = logical.kind === "aggregate" ? logical.groupBy : logical.keys;
  const over = (child: PhysicalPlan, mode: HashAggregate["mode"], by = keys): Draft<HashAggregate> => ({
    kind: "HashAggregate",
    logical,
    children: [child],
    mode,
    keys: by,
  });
  let input = planOf(logical.child);
  if (logical.kind === "aggregate") {
    const { pandasFunctions, distinctInputs } = aggregationOf(logical);
    if (pandasFunctions.length > 0) return over(input, "complete");
    if (distinctInputs.length > 0 && !isUniqueOn(logical.child, distinctInputs)) {
      const wider = [...keys, ...distinctInputs];
      for (const mode of ["partial", "merge"] as const) input = ensureRequirements(over(input, mode, wider), planning);
    }
  }
  return over(ensureRequirements(over(input, "partial"), planning), "final");
}

/** Spark leaves out the partial limit where no shuffle follows it. */
function windowOf(logical: Window, { planning, planOf }: PlannerContext): Draft {
  let input = planOf(logical.child);
  if (logical.groupLimit !== undefined) {
    const isClustered = isClusteredBy(input.partitioning, logical.partitionBy);
    for (const mode of isClustered ? (["final"] as const) : (["partial", "final"] as const))
      input = ensureRequirements({ kind: "WindowGroupLimit", logical, children: [input], mode }, planning);
  }
  return { kind: "Window", logical, children: [input] };
}

/** A limit that the optimizer has made local is still planned as written: its rows per partition are not modelled. */
function limitOf(logical: Limit, { planning, planOf, root }: PlannerContext): Draft {
  const { child, count } = logical;
  const project = child.kind === "project" && subqueriesOf(child).length === 0 ? child : undefined;
  const sort = project?.child ?? child;
  if (count !== undefined && sort.kind === "sort" && sort.global)
    return { kind: "TakeOrderedAndProject", logical, children: [planOf(sort.child)], keys: sort.by, project };
  const children = [planOf(child)] as const;
  if (logical === root) return { kind: "CollectLimit", logical, children };
  if (count === undefined) return { kind: "GlobalLimit", logical, children };
  return {
    kind: "GlobalLimit",
    logical,
    children: [ensureRequirements({ kind: "LocalLimit", logical, children }, planning)],
  };
}

function targetOf({ how, count: asked, by, origin }: Repartition, settings: Settings): ShufflePartitioning {
  if (asked === 1) return singlePartition(origin);
  const count = typeof asked === "number" ? asked : shufflePartitions(settings);
  if (by.length === 0) return { kind: "round-robin", count };
  return how === "range"
    ? { kind: "range", keys: by, count }
    : hashPartitioning(by, count, { kind: "repartition", origin });
}

function draftOf(logical: Exclude<Plan, Join | Alias | Hint | SetOperation>, context: PlannerContext): Draft {
  const { planning, planOf, phase } = context;
  switch (logical.kind) {
    case "scan":
      return { kind: "Scan", logical, children: [] };
    case "local":
      return { kind: "LocalTableScan", logical, children: [] };
    case "range":
      return { kind: "Range", logical, children: [] };
    case "one-row":
      return { kind: "OneRowRelation", logical, children: [] };
    case "cache": {
      const filled = logical.computed || phase === "adaptive";
      return { kind: "InMemoryTableScan", logical, children: [planOf(logical.child)], filled };
    }
    case "opaque":
      return {
        kind: logical.keepsPlannerBytes ? "MapInPython" : "Opaque",
        logical,
        children: logical.children.map(planOf),
      };
    case "project":
      return { kind: "Project", logical, children: [planOf(logical.child)] };
    case "filter":
      return { kind: "Filter", logical, children: [planOf(logical.child)] };
    case "generate":
      return { kind: "Generate", logical, children: [planOf(logical.child)] };
    case "expand":
      return { kind: "Expand", logical, children: [planOf(logical.child)] };
    case "eval-python":
      return { kind: "BatchEvalPython", logical, children: [planOf(logical.child)] };
    case "sample":
      return { kind: "Sample", logical, children: [planOf(logical.child)] };
    case "aggregate":
    case "distinct":
      return aggregateOf(logical, context);
    case "window":
      return windowOf(logical, context);
    case "sort":
      return { kind: "Sort", logical, children: [planOf(logical.child)], keys: logical.by, global: logical.global };
    case "limit":
      return limitOf(logical, context);
    case "repartition": {
      const children = [planOf(logical.child)] as const;
      if (logical.how === "coalesce") return { kind: "Coalesce", logical, children };
      return { kind: "Exchange", logical, children, target: targetOf(logical, planning.settings) };
    }
    case "write":
      return { kind: "Write", logical, children: [planOf(logical.child)] };
    case "union":
      return { kind: "Union", logical, children: logical.children.map(planOf) };
  }
}

function completed(draft: Draft, { planning, planOf }: PlannerContext): PhysicalPlan {
  const subqueries = subqueriesOf(draft.logical).map(({ plan }) => planOf(plan));
  return ensureRequirements(subqueries.length > 0 ? { ...draft, subqueries } : draft, planning);
}

export function planOperator(logical: Exclude<Plan, Join>, context: PlannerContext): PhysicalPlan {
  // An optimized plan has none of these three. They stand beneath a removed join, whose sides are planned as written.
  if (logical.kind === "alias" || logical.kind === "hint") return context.planOf(logical.child);
  if (logical.kind === "set-operation") return context.planOf(logical.left);
  return completed(draftOf(logical, context), context);
}

/** Without a choice it gives an `UnknownJoin`. AQE passes `inputs` where it reads shuffles that have already run. */
export function planJoin(
  logical: Join,
  choice: Choice | undefined,
  context: PlannerContext,
  inputs: BySide<PhysicalPlan> = bySide((side) => context.planOf(logical[side])),
): JoinOperator {
  const children = [inputs.left, inputs.right] as const;
  const draft = { kind: choice?.strategy ?? "UnknownJoin", logical, children, buildSide: choice?.buildSide };
  return completed(draft as Draft<JoinOperator>, context) as JoinOperator;
}

/** What the planner has decided for one join. */
export interface PlannedJoin {
  readonly operator: JoinOperator;
  readonly bytes: BySide<PlannerBytes>;
  readonly selection: Selection;
}

/** The plan that Spark makes before the run. */
export interface InitialPlan {
  readonly root: PhysicalPlan;
  /** Every operator once, each after its inputs. */
  readonly operators: readonly PhysicalPlan[];
  readonly joins: ReadonlyMap<Join, PlannedJoin>;
  /** For a join, the first later step that relies on its partitioning. */
  readonly reusedBy: ReadonlyMap<Join, Step>;
  planOf(logical: Plan): PhysicalPlan;
}

/** Finds a `repartition` at the top of the plan that was left out as redundant. The result must still honour it. */
function repartitionLeftOut(root: Plan, planOf: InitialPlan["planOf"]): Step | undefined {
  let top = root.kind === "write" ? root.child : root;
  while (top.kind === "project" || top.kind === "filter" || top.kind === "sort") top = top.child;
  const isLeftOut = top.kind === "repartition" && planOf(top) === planOf(top.child);
  return isLeftOut ? { kind: "repartition", origin: top.origin } : undefined;
}

function reuseOf(operators: readonly PhysicalPlan[], root: Plan, planOf: InitialPlan["planOf"]): Map<Join, Step> {
  const reusedBy = new Map<Join, Step>();
  const note = ({ partitioning }: PhysicalPlan, step: Step): void => {
    for (const join of asHash(partitioning)?.joins ?? []) if (!reusedBy.has(join)) reusedBy.set(join, step);
  };
  const hasJoins = ({ partitioning }: PhysicalPlan): boolean => !!asHash(partitioning)?.joins.length;
  for (const operator of operators.filter(({ children }) => children.some(hasJoins)))
    requirementsOf(operator)?.forEach(({ distribution }, at) => {
      if (distribution.kind === "clustered") note(operator.children[at] as PhysicalPlan, stepOf(operator.logical));
    });
  const repartition = repartitionLeftOut(root, planOf);
  if (repartition) note(planOf(root), repartition);
  return reusedBy;
}

/** Plans an optimized plan, given as its operators: each after its inputs, and the root last. */
export function initialPlanOf(logicalOperators: readonly Plan[], planning: Planning): InitialPlan {
  const plans = new Map<Plan, PhysicalPlan>();
  const joins = new Map<Join, PlannedJoin>();
  const planOf = (logical: Plan): PhysicalPlan => plans.get(logical) as PhysicalPlan;
  const context: PlannerContext = { planning, root: logicalOperators.at(-1) as Plan, phase: "initial", planOf };
  for (const logical of logicalOperators) {
    if (logical.kind !== "join") {
      plans.set(logical, planOperator(logical, context));
      continue;
    }
    const bytes = bySide((side) => plannerBytes(logical[side], planning));
    const modelled = selectJoin(
      logical,
      bySide((side) => ({ bytes: bytes[side] })),
      planning.settings,
    );
    const selection = asObserved(modelled, logical, planning);
    const operator = planJoin(logical, selection.choice, context);
    joins.set(logical, { operator, bytes, selection });
    plans.set(logical, operator);
  }
  const root = planOf(context.root);
  const operators = physicalOperatorsOf(root);
  return { root, operators, joins, reusedBy: reuseOf(operators, context.root, planOf), planOf };
}
