// How many tasks run each physical operator. The plan says how rows are partitioned; this takes the real sizes too.

import { distinctAmong, keepsFirstRows, mapped, type Rows, total } from "../cardinality";
import type { Aggregate, Distinct, Plan } from "../logical";
import { asHash, type Exchange, type JoinOperator, type PhysicalPlan } from "../physical";
import { coalescedCount } from "./adaptive/coalescing";
import { type ActionContext, parallelismOf } from "./context";
import type { Layout } from "./loads";

export const UNKNOWN_LAYOUT: Layout = { tasks: undefined };

/** Each mapper aggregates its own rows before the shuffle, so a group is written once by each mapper that holds it. */
function partialRows(groups: Rows, input: Rows, mappers: number | undefined): Rows {
  if (!groups.known || !input.known) return groups;
  return mapped(groups, (count) => Math.max(count, mappers ? distinctAmong(count * mappers, input.likely) : count));
}

/** Its shuffle carries partial aggregates. Any other shuffle carries its input's rows, hot keys included. */
export const aggregatesBeforeShuffle = (plan: Plan): plan is Aggregate | Distinct =>
  plan.kind === "aggregate" || plan.kind === "distinct";

function exchangeLayout(
  { logical, target }: Exchange,
  mappers: number | undefined,
  { data, settings }: ActionContext,
): Layout {
  // A join reads its exchanges together, so AQE's changes to those show in the join's own layout.
  if (logical.kind === "join") return { tasks: target.count };
  const { rows } = data.of(logical);
  if (asHash(target)?.keys.length === 0) return { tasks: 1, shuffledRows: rows };
  if (logical.kind === "repartition" && logical.count !== undefined)
    return { tasks: logical.count === "unknown" ? undefined : target.count, shuffledRows: rows };
  const shuffledRows = aggregatesBeforeShuffle(logical)
    ? partialRows(rows, data.of(logical.child).rows, mappers)
    : rows;
  if (!shuffledRows.known) return { tasks: target.count, shuffledRows };
  const bytes = shuffledRows.likely * data.rowWidth(logical).compressed;
  return { tasks: coalescedCount(bytes, target.count, settings), shuffledRows };
}

/** The layouts of the operators beneath. */
export interface Layouts {
  layoutOf(operator: PhysicalPlan): Layout;
  finalPlanOf(logical: Plan): PhysicalPlan;
}

/** The layout of any operator but a join, whose own comes from `run-join.ts`. */
export function operatorLayout(
  operator: Exclude<PhysicalPlan, JoinOperator>,
  beneath: Layouts,
  context: ActionContext,
): Layout {
  const { settings, data, planning } = context;
  const inputs = operator.children.map((child) => beneath.layoutOf(child));
  const [input = UNKNOWN_LAYOUT] = inputs;
  const hashedCount = asHash(operator.partitioning)?.count;
  switch (operator.kind) {
    case "Scan":
      return planning.catalog.source(operator.logical, settings).splits(parallelismOf(settings));
    case "Range":
      return { tasks: operator.logical.partitions ?? parallelismOf(settings) };
    case "LocalTableScan":
      return { tasks: Math.max(1, Math.min(operator.logical.rowCount ?? Infinity, parallelismOf(settings))) };
    case "OneRowRelation":
    case "GlobalLimit":
    case "TakeOrderedAndProject":
      return { tasks: 1 };
    case "InMemoryTableScan": {
      const isMeasured = operator.logical.how === "cache" && settings.get("spark.sql.adaptive.enabled");
      return {
        tasks: hashedCount ?? input.tasks,
        shuffledRows: isMeasured ? data.of(operator.logical).rows : undefined,
      };
    }
    case "Opaque":
      return operator.logical.keepsPlannerBytes ? { tasks: input.tasks } : UNKNOWN_LAYOUT;
    case "Filter": {
      const { logical } = operator;
      if (logical.child.kind !== "window" || !input.shuffledRows || !keepsFirstRows(logical)) return input;
      // Under a filter on a rank, each mapper keeps only its own first rows of each window before the shuffle.
      const mappers = beneath.layoutOf(beneath.finalPlanOf(logical.child.child)).tasks;
      return { ...input, shuffledRows: partialRows(data.of(logical).rows, input.shuffledRows, mappers) };
    }
    case "HashAggregate":
      return input.afterJoin ? { ...input, afterJoin: undefined } : input;
    case "Coalesce": {
      const { count } = operator.logical;
      const tasks = typeof count === "number" ? Math.min(count, input.tasks ?? count) : undefined;
      return { tasks: hashedCount ?? tasks, shuffledRows: input.shuffledRows };
    }
    case "Union": {
      const isCounted = inputs.every(({ tasks }) => tasks !== undefined);
      return { tasks: hashedCount ?? (isCounted ? total(inputs, ({ tasks = 0 }) => tasks) : undefined) };
    }
    case "Exchange":
      return exchangeLayout(operator, input.tasks, context);
    case "BroadcastExchange":
      return { tasks: 1 };
    case "AQEShuffleRead":
      return { tasks: beneath.layoutOf(operator.children[0].children[0]).tasks };
    case "Project":
    case "Generate":
    case "Sample":
    case "BatchEvalPython":
    case "Expand":
    case "Window":
    case "Sort":
    case "LocalLimit":
    case "CollectLimit":
    case "Write":
      return input;
  }
}
