import { concatMap } from "../../base";
import { keepsFirstRows, total } from "../../cardinality";
import {
  type Attribute,
  type Cache,
  childrenOf,
  type Expr,
  exprKey,
  type Join,
  outputOf,
  type Plan,
  type Scan,
  type Union,
} from "../../logical";
import { hasSetting } from "../../spark";
import type { World } from "../world";
import { clustered, partialRows, readers, repartitioned, single } from "./clustering";
import { hashedOn, type Layout, type Partitioning, renamed } from "./layout";
import { parallelismOf } from "./parallelism";

/** Before the run, or once the stages beneath an operator have run. */
export type Moment = "planned" | "running";

function scanLayout(scan: Scan, { catalog, settings }: World): Layout {
  const source = catalog.source(scan, settings);
  const splits = source.splits(parallelismOf(settings));
  const buckets = source.buckets();
  if (!buckets) return splits;
  return { ...splits, partitioning: hashedOn(buckets.keys, buckets.count, { kind: "buckets", origin: scan.origin }) };
}

/** From Spark 4.1 on, a union of inputs that are partitioned alike stays so. */
function sharedPartitioning(plan: Union, inputs: readonly Layout[]): Partitioning | undefined {
  const all = plan.children.map((child, index) => {
    const own = inputs[index]?.partitioning;
    const columns = outputOf(child).map((expr, at) => ({ attribute: plan.columns[at] as Attribute, expr }));
    return own?.pieces ? undefined : renamed(own, columns);
  });
  const text = (it: Partitioning | undefined) => it && `${it.count} ${it.keys.map(([key]) => exprKey(key as Expr))}`;
  const [first] = all;
  if (!first || all.some((other) => text(other) !== text(first))) return undefined;
  return { ...first, joins: [...new Set(concatMap(all, (it) => it?.joins ?? []))] };
}

function unionLayout(plan: Union, inputs: readonly Layout[], { settings }: World): Layout {
  const keeps =
    hasSetting("spark.sql.unionOutputPartitioning", settings.profile) &&
    settings.get("spark.sql.unionOutputPartitioning");
  const partitioning = keeps ? sharedPartitioning(plan, inputs) : undefined;
  if (partitioning) return { tasks: partitioning.count, partitioning };
  const isCounted = inputs.every(({ tasks }) => tasks !== undefined);
  return { tasks: isCounted ? total(inputs, ({ tasks = 0 }) => tasks) : undefined };
}

/** With AQE on, a cache's partitioning shows only once it is filled. */
function cacheLayout(plan: Cache, { tasks, partitioning }: Layout, { settings, data }: World, moment: Moment): Layout {
  const isAdaptive = settings.get("spark.sql.adaptive.enabled");
  const isFilled = plan.how === "cache" && (plan.computed || moment === "running");
  const keeps = partitioning && (!isAdaptive || isFilled);
  return {
    tasks: keeps ? partitioning.count : tasks,
    partitioning: keeps ? { ...partitioning, joins: [] } : undefined,
    shuffledRows: isAdaptive && plan.how === "cache" ? data.of(plan).rows : undefined,
  };
}

/** The layout of any operator but a join, given those of its inputs. */
export function operatorLayout(
  plan: Exclude<Plan, Join>,
  layoutOf: (plan: Plan) => Layout,
  world: World,
  moment: Moment,
): Layout {
  const { settings, data } = world;
  const inputs = childrenOf(plan).map(layoutOf);
  const [input = { tasks: undefined }] = inputs;
  switch (plan.kind) {
    case "scan":
      return scanLayout(plan, world);
    case "range":
      return plan.partitions === 1 ? single(plan) : { tasks: plan.partitions ?? parallelismOf(settings) };
    case "local":
      return { tasks: Math.max(1, Math.min(plan.rowCount ?? Infinity, parallelismOf(settings))) };
    case "one-row":
      return { tasks: 1 };
    case "project":
      return input.partitioning ? { ...input, partitioning: renamed(input.partitioning, plan.columns) } : input;
    case "aggregate": {
      const layout = clustered(plan, input, world);
      return { ...layout, partitioning: renamed(layout.partitioning, plan.columns) };
    }
    case "distinct":
    case "window":
      return clustered(plan, input, world);
    case "filter": {
      // Each mapper keeps only its own first rows of each window before the shuffle.
      if (plan.child.kind !== "window" || !input.shuffledRows || !keepsFirstRows(plan)) return input;
      const { tasks } = layoutOf(plan.child.child);
      return { ...input, shuffledRows: partialRows(data.of(plan).rows, input.shuffledRows, tasks) };
    }
    case "limit":
      return single(plan);
    case "sort":
      return plan.global
        ? { tasks: readers(plan, data.of(plan).rows, world), shuffledRows: data.of(plan).rows }
        : input;
    case "repartition":
      return repartitioned(plan, input, world);
    case "union":
      return unionLayout(plan, inputs, world);
    case "cache":
      return cacheLayout(plan, input, world, moment);
    case "opaque":
      return { tasks: plan.keepsPlannerBytes ? input.tasks : undefined };
    default:
      return input;
  }
}
