import { formatBytes, formatRows, type Origin } from "@joinlens/engine/base";
import type { Catalog } from "@joinlens/engine/catalog";
import { finalChoice } from "@joinlens/engine/detectors";
import {
  childrenOf,
  type Expr,
  exprText,
  isGroupingId,
  matchesRows,
  operatorsOf,
  type Plan,
  type Root,
  type Side,
} from "@joinlens/engine/logical";
import type { JoinPrediction, Simulation } from "@joinlens/engine/runtime";
import { counted } from "./histogram";
import type { PlanOutline, PlanStep } from "./inspector-view";
import { JOIN_TYPE_NAMES, STRATEGY_NAMES } from "./names";
import { estimateOf } from "./sides";
import { boundPrefix } from "./tasks";
import { capitalized, visible } from "./text";
import { joinLabel } from "./verdict";

/** The steps nearest to the join are shown, on each side and after it. */
const MAX_STEPS = 4;
const MAX_DETAIL_LENGTH = 90;

const ACTIONS: Readonly<Record<Root["action"], string | undefined>> = {
  write: "Write",
  collect: "Collect",
  explain: "Explain",
  none: undefined,
};

type Step = PlanStep<Origin>;

interface OutlineContext {
  readonly simulation: Simulation;
  readonly catalog: Catalog;
}

function step(
  kind: Step["kind"],
  name: string,
  place: Origin | undefined,
  ...parts: (string | false | undefined)[]
): Step {
  const cut = (text: string): string =>
    text.length > MAX_DETAIL_LENGTH ? `${text.slice(0, MAX_DETAIL_LENGTH)}…` : text;
  return { kind, name: visible(name), place, details: parts.flatMap((part) => (part ? visible(cut(part)) : [])) };
}

const listed = (exprs: readonly Expr[]): string => exprs.map((expr) => exprText(expr)).join(", ");

function joinStep(prediction: JoinPrediction, detail: string): Step {
  const { outputRows, type, origin } = prediction;
  const strategy = finalChoice(prediction)?.strategy;
  const name = `${capitalized(strategy ? STRATEGY_NAMES[strategy] : "join")} (${JOIN_TYPE_NAMES[type]})`;
  return step(
    "join",
    name,
    origin,
    detail,
    outputRows.known && `${boundPrefix(outputRows)}${formatRows(outputRows.likely)} out`,
  );
}

/** An operator that neither moves nor drops rows is no step. */
function stepOf(plan: Plan, { simulation, catalog }: OutlineContext): Step | undefined {
  const plain = (name: string, detail?: string): Step => step("step", name, plan.origin, detail);
  switch (plan.kind) {
    case "scan": {
      const { rows, bytes } = catalog.stats(plan.table) ?? {};
      const sizes = [rows !== undefined && formatRows(rows), bytes !== undefined && `${formatBytes(bytes)} of files`];
      return step("source", plan.table, plan.origin, sizes.filter(Boolean).join(", ") || "no statistics");
    }
    case "local":
      return step("source", "Local data", plan.origin, plan.rowCount !== undefined && formatRows(plan.rowCount));
    case "range":
    case "one-row":
      return step("source", plan.kind === "range" ? "Range" : "One row", plan.origin);
    case "opaque":
      return plan.children.length > 0
        ? plain(plan.label, "not modelled")
        : step("source", plan.label, plan.origin, "tied to no table");
    case "join": {
      const prediction = simulation.joins.find(({ origin }) => origin === plan.origin);
      return prediction ? joinStep(prediction, joinLabel(prediction)) : plain("Join");
    }
    case "filter":
      return plain("Filter", exprText(plan.condition));
    case "aggregate":
      if (plan.preAggregates) return undefined;
      return plain(
        plan.groupBy.length > 0 ? "Group by" : "Aggregate",
        listed(plan.groupBy.filter((key) => !isGroupingId(key))),
      );
    case "distinct":
      return plain("Distinct", listed(plan.keys));
    case "window":
      return plain("Window", listed(plan.partitionBy));
    case "sort":
      return plain("Sort", listed(plan.by));
    case "repartition":
      return plain(plan.how === "coalesce" ? "Coalesce" : "Repartition", listed(plan.by));
    case "generate":
      return plain("Explode", exprText(plan.generator));
    case "union":
      return plain("Union", counted(plan.children.length, "input"));
    case "set-operation":
      return plain(capitalized(plan.operation));
    case "limit":
    case "sample":
    case "cache":
      return plain(capitalized(plan.kind));
    case "project":
    case "alias":
    case "expand":
    case "eval-python":
    case "hint":
    case "write":
      return undefined;
  }
}

function movement(prediction: JoinPrediction, side: Side): Step {
  const { moves, shuffle, rows, rowBytes, relationBytes } = prediction[side];
  const size =
    rows.known &&
    boundPrefix(rows) + formatRows(rows.likely) + (rowBytes.known ? `, ~${formatBytes(rowBytes.likely)}` : "");
  const believed = `Spark's estimate: ${estimateOf(prediction, side)}`;
  if (moves === "shuffle" && shuffle)
    return step("shuffle", `Shuffle into ${counted(shuffle.partitions, "partition")}`, undefined, size, believed);
  if (moves === "broadcast") {
    const table = relationBytes.known && `hash table of ~${formatBytes(relationBytes.likely)}`;
    return step("broadcast", "Broadcast", undefined, size, table, believed);
  }
  const name = moves === "reuses-partitioning" ? "Already partitioned" : moves ? "Stays in place" : "Reaches the join";
  return step("step", name, undefined, size, believed);
}

const skipped = (count: number): Step[] => (count > 0 ? [step("step", counted(count, "more step"), undefined)] : []);

/** The steps from a side's table, or from the last operator with several inputs, to the join. */
function sideSteps(prediction: JoinPrediction, side: Side, context: OutlineContext): Step[] {
  const chain = [prediction.join[side]];
  for (const plan of chain) if (childrenOf(plan).length === 1) chain.push(...childrenOf(plan));
  const [source, ...steps] = chain.reverse().flatMap((plan) => stepOf(plan, context) ?? []);
  const shown = [...skipped(steps.length - MAX_STEPS), ...steps.slice(-MAX_STEPS)];
  return [...(source ? [source] : []), ...shown, movement(prediction, side)];
}

function stepsAfter({ root, origin }: JoinPrediction, context: OutlineContext): Step[] {
  const path: Plan[] = [];
  for (const plan of operatorsOf(root.plan)) {
    const last = path.at(-1);
    if (last ? childrenOf(plan).includes(last) : matchesRows(plan) && plan.origin === origin) path.push(plan);
  }
  const steps = path.slice(1).flatMap((plan) => stepOf(plan, context) ?? []);
  const action = ACTIONS[root.action];
  const end = action ? [step("action", action, root.origin)] : [];
  return [...steps.slice(0, MAX_STEPS), ...skipped(steps.length - MAX_STEPS), ...end];
}

/** The inputs of a join as Spark optimises them, and what follows it as written. */
export function planOutline(prediction: JoinPrediction, context: OutlineContext): PlanOutline<Origin> {
  const { keys } = prediction.left;
  return {
    left: sideSteps(prediction, "left", context),
    right: sideSteps(prediction, "right", context),
    join: joinStep(prediction, keys.length > 0 ? `on ${keys.join(", ")}` : ""),
    after: stepsAfter(prediction, context),
  };
}
