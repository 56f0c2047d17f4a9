// Runs a physical plan stage by stage, as Spark's adaptive execution (AQE) does. When the stages beneath an operator have
// run, their real sizes are known, and the operator is planned again over their final form. For a join AQE may then
// switch to a broadcast (`adaptive/replanning.ts`), split skewed partitions (`adaptive/skew-splitting.ts`) and merge
// small ones (`adaptive/coalescing.ts`). A change may cost a partitioning that a later step relies on, and AQE rejects
// any change that would add a shuffle. Nothing is revised once it has run, and the initial plan is never modified.
//
// Take `events JOIN customers USING (k)` with 200 partitions and AQE's default settings:
//
//   1. The initial plan is a sort-merge join, so two stages scan and shuffle the tables, and a third joins them.
//   2. Once the first two have run, `customers` comes to 1 GB. That is over 10 MB, so the strategy stays.
//   3. The median partition of `events` has 20 MB, and the one with the hot key has 6,400 MB. That is over both 256 MB
//      and five times the median, so it is cut into about 100 pieces of 64 MB, each with a copy of its customers.
//   4. The other 199 partitions have 25 MB with their customers, so they merge in twos: about 200 tasks in all.
//
// With `GROUP BY k` on top, the aggregation runs in the third stage and relies on the join's partitioning. The split
// would need another shuffle, so step 3 does not happen, and one task reads all 6,400 MB.

import { postOrder } from "../base";
import { bySide, RealData } from "../cardinality";
import { childrenOf, type Join, type Plan, SIDES } from "../logical";
import type { Planning } from "../optimizer";
import {
  type InitialPlan,
  initialPlanOf,
  isJoinOperator,
  isShuffledJoin,
  type JoinOperator,
  type PhysicalPlan,
  type PlannedJoin,
  type PlannerContext,
  planJoin,
  planOperator,
  type Stage,
  stagesOf,
} from "../physical";
import type { Settings } from "../spark";
import { beneathExplodingJoins } from "./adaptive/coalescing";
import type { Reliance } from "./adaptive/skew-obstacles";
import type { ActionContext } from "./context";
import { readyJoin } from "./join-inputs";
import { type Layouts, operatorLayout } from "./layout";
import type { Layout } from "./loads";
import { type Provenance, provenancesOf } from "./provenance";
import { type JoinRun, runJoin } from "./run-join";
import { splitsAlike } from "./skew-settings";

/** AQE would have split this join, but for a later step that relies on its partitioning. */
const isHeldBack = ({ operator, skew }: JoinRun): boolean =>
  isShuffledJoin(operator) && skew.some(({ obstacle }) => obstacle?.kind === "partitioning-reused-after");

/** One run of an optimized plan. */
export class Execution implements Layouts {
  readonly context: ActionContext;
  readonly initial: InitialPlan;
  readonly provenanceOf: (logical: Plan) => Provenance;
  private readonly planner: PlannerContext;
  private readonly finalPlans = new Map<Plan, PhysicalPlan>();
  private readonly joinRuns = new Map<Join, JoinRun>();
  private readonly layouts = new Map<PhysicalPlan, Layout>();

  /** `operators` has each after its inputs, and the root last. `twin` is a run of them that differs only in skew settings. */
  constructor(operators: readonly Plan[], planning: Planning, twin?: Execution) {
    const { catalog, settings } = planning;
    this.initial = twin?.initial ?? initialPlanOf(operators, planning);
    const keepsSmall = settings.profile.behaviours.explodingJoinKeepsPartitionsSmall;
    const keptSmall = beneathExplodingJoins(keepsSmall ? this.initial.operators : []);
    const data = twin?.context.data ?? new RealData(operators, catalog, planning.observed?.rows);
    this.context = { settings, planning, keptSmall, data };
    this.provenanceOf = twin?.provenanceOf ?? provenancesOf(operators, catalog);
    const planOf = (logical: Plan): PhysicalPlan => this.finalPlanOf(logical);
    this.planner = { planning, root: operators.at(-1) as Plan, phase: "adaptive", planOf };
    for (const stage of stagesOf(this.initial.operators)) this.runShuffledJoins(stage);
  }

  /** The plan of an operator as it runs in the end. Whatever has not run beneath it runs now. */
  finalPlanOf(logical: Plan): PhysicalPlan {
    const { finalPlans } = this;
    if (!finalPlans.has(logical))
      for (const next of postOrder(logical, (plan) => (finalPlans.has(plan) ? [] : childrenOf(plan))))
        if (!finalPlans.has(next)) this.run(next);
    return finalPlans.get(logical) as PhysicalPlan;
  }

  runOf(join: Join): JoinRun {
    this.finalPlanOf(join);
    return this.joinRuns.get(join) as JoinRun;
  }

  /** Whether each join that has run would be split in the same way under other skew settings. */
  splitsAlikeUnder(settings: Settings): boolean {
    return [...this.joinRuns].every(([join, run]) => splitsAlike(run, this.initial.reusedBy.get(join), settings));
  }

  /** `operator` is of the final plan. */
  layoutOf(operator: PhysicalPlan): Layout {
    const { layouts } = this;
    if (!layouts.has(operator))
      for (const next of postOrder(operator, (plan) => (layouts.has(plan) ? [] : plan.children)))
        if (!layouts.has(next) && !isJoinOperator(next)) layouts.set(next, this.layoutOver(next));
    return layouts.get(operator) as Layout;
  }

  /** A run has counted the tasks even of code that is not understood. */
  private layoutOver(operator: Exclude<PhysicalPlan, JoinOperator>): Layout {
    const { data } = this.context;
    const layout = operatorLayout(operator, this, this.context);
    if (layout.tasks !== undefined || !data.observer) return layout;
    data.of(operator.logical);
    return { ...layout, tasks: data.observer.at(operator.logical)?.tasks };
  }

  /**
   * Runs the joins with which a stage starts. AQE splits all of those that are skewed or none, so one whose partitioning
   * is reused holds back the others, as under a union. The stage's other operators follow from these one by one.
   */
  private runShuffledJoins({ operators }: Stage): void {
    const joins = operators
      .filter(isShuffledJoin)
      .filter(({ coPartitioning }) => SIDES.every((side) => coPartitioning[side].shuffled))
      .map(({ logical }) => logical);
    for (const join of joins) for (const side of SIDES) this.finalPlanOf(join[side]);
    const runs = joins.map((join) => this.joinRuns.get(join) ?? this.proposeRun(join));
    const held = runs.find(isHeldBack)?.ready.join;
    const step = held && this.initial.reusedBy.get(held);
    const reliance: Reliance | undefined = step && { ...step, ofJoin: held.origin };
    for (const run of runs) {
      if (this.joinRuns.has(run.ready.join)) continue;
      this.accept(reliance && run.adaptive?.skewSplit ? runJoin(run.ready, run.planned, reliance, this.planner) : run);
    }
  }

  private run(logical: Plan): void {
    if (logical.kind === "join") this.accept(this.proposeRun(logical));
    else
      this.finalPlans.set(
        logical,
        this.staysAsPlanned(logical) ? this.initial.planOf(logical) : planOperator(logical, this.planner),
      );
  }

  /** An operator needs no new plan unless an input has changed. A cache does, since it is filled by now. */
  private staysAsPlanned(logical: Plan): boolean {
    const { planOf } = this.initial;
    if (logical.kind === "cache" || planOf(logical).subqueries) return false;
    return childrenOf(logical).every((child) => this.finalPlanOf(child) === planOf(child));
  }

  private proposeRun(join: Join): JoinRun {
    const planned = this.initial.joins.get(join) as PlannedJoin;
    const sides = bySide((side) => {
      const plan = this.finalPlanOf(join[side]);
      return { plan, layout: this.layoutOf(plan), provenance: this.provenanceOf(join[side]) };
    });
    // A changed input may have lost the partitioning that the plan relied on, or gained one.
    const operator = this.staysAsPlanned(join)
      ? planned.operator
      : planJoin(join, planned.selection.choice, this.planner);
    return runJoin(readyJoin(operator, sides, this.context), planned, this.initial.reusedBy.get(join), this.planner);
  }

  private accept(run: JoinRun): void {
    this.joinRuns.set(run.ready.join, run);
    this.finalPlans.set(run.ready.join, run.operator);
    this.layouts.set(run.operator, run.layout);
  }
}
