// Reads the `sparkPlanInfo` of an event log: a tree of `{ nodeName, simpleString, children, metadata, metrics }`.
import type { OperatorMetrics, RunOperator, RunPlan } from "../../runs";
import { countOf, isObject, type Json, listOf, objectOf, textOf } from "../json";
import { planOf } from "./operators";
import {
  checkOperatorCount,
  exchangeNodeAt,
  fewestInputs,
  isSubquery,
  type PrintedNode,
  splitName,
} from "./printed-node";

/** What the tasks that read an exchange add to it. */
const READ_METRICS = ["recordsRead", "localBytesRead", "remoteBytesRead"] as const;

export type Metric = Exclude<keyof OperatorMetrics, "plannerBytes"> | (typeof READ_METRICS)[number];

interface Accumulators {
  /** The name that Spark gives the RDDs that the operator makes. It may hold a path, so it is only for comparing. */
  readonly scope: string;
  /** Those of all its metrics, listed or not. A task that updates one has run the operator, or read its exchange. */
  readonly all: readonly number[];
  /** A metric is the sum of its accumulators. Photon's counts of reads are given to the exchange, as Spark's are. */
  readonly byMetric: Readonly<Partial<Record<Metric, readonly number[]>>>;
}

export interface PlanInfo {
  readonly plan: RunPlan;
  /** Has every operator of the plan. */
  readonly accumulators: ReadonlyMap<RunOperator, Accumulators>;
  /** Sets the `metrics` of the plan's own operators. A metric with no total is left out. */
  fillMetrics(totalOf: (accumulatorId: number) => number | undefined): void;
}

/** Each metric under Spark's name, and then under those of older versions, Photon and RAPIDS. */
const METRIC_NAMES: Readonly<Record<Metric, readonly string[]>> = {
  outputRows: ["number of output rows", "output rows"],
  filesRead: ["number of files read", "number of files", "files read"],
  fileBytes: ["size of files read", "size of files read total (min, med, max)"],
  partitionsRead: ["number of partitions read", "partitions read"],
  shuffledRows: ["shuffle records written"],
  dataBytes: ["data size", "data size (bytes)", "data size total (min, med, max)", "num uncompressed bytes written"],
  shuffleBytes: ["shuffle bytes written", "num bytes written"],
  spillBytes: [
    "spill size",
    "spill size total (min, med, max)",
    "num bytes spilled to disk due to memory pressure",
    "num uncompressed bytes spilled from left side",
    "num uncompressed bytes spilled from right side",
  ],
  skewedPartitions: ["number of skewed partitions"],
  skewedSplits: ["number of skewed partition splits"],
  recordsRead: ["records read"],
  localBytesRead: ["local bytes read"],
  remoteBytesRead: ["remote bytes read"],
};

const METRICS = new Map(
  Object.entries(METRIC_NAMES).flatMap(([metric, names]) => names.map((name) => [name, metric as Metric] as const)),
);

/** What Photon's parts of a shuffle mean by their output rows. */
const SHUFFLE_ROWS: Readonly<Record<string, Metric>> = {
  ShuffleExchangeSink: "shuffledRows",
  ShuffleExchangeSource: "recordsRead",
};

type Ids = { scope: string; all: number[]; byMetric: Partial<Record<Metric, number[]>> };

const objectsIn = (value: unknown): Json[] => listOf(value).filter(isObject);

function addId({ byMetric }: Ids, metric: Metric, id: number): void {
  byMetric[metric] ??= [];
  byMetric[metric].push(id);
}

function idsOf(metrics: readonly Json[], base: string, scope: string): Ids {
  const ids: Ids = { scope, all: [], byMetric: {} };
  for (const { name, accumulatorId: id } of metrics) {
    const accumulatorId = countOf(id);
    if (accumulatorId === undefined) continue;
    ids.all.push(accumulatorId);
    const metric = METRICS.get(textOf(name) ?? "");
    if (metric) addId(ids, metric === "outputRows" ? (SHUFFLE_ROWS[base] ?? metric) : metric, accumulatorId);
  }
  return ids;
}

function nodeOf({ nodeName, simpleString, metadata }: Json): PrintedNode {
  const printed = splitName(textOf(simpleString) ?? "");
  // Some operators describe themselves in other words than their name.
  const { name, text } = printed.name.base === "Unknown" ? splitName(textOf(nodeName) ?? "") : printed;
  const fields = Object.entries(objectOf(metadata)).filter(([, value]) => typeof value === "string");
  return {
    name,
    text,
    fields: Object.fromEntries(fields) as PrintedNode["fields"],
    children: [],
    subqueries: [],
    metrics: {},
  };
}

/** These have a fixed number of inputs, so any further child is a subquery, whatever a vendor calls it. */
const HOSTS = new Set<RunOperator["kind"]>(["scan", "filter", "project", "join"]);

function readTree(info: Json): { root: PrintedNode; idsByNode: Map<PrintedNode, Ids> } {
  const idsByNode = new Map<PrintedNode, Ids>();
  // What Spark reuses is printed again in full, with the same accumulators.
  const seen = new Map<unknown, { readonly line: unknown; readonly node: PrintedNode }>();
  const pending: (readonly [Json, PrintedNode])[] = [];
  const enter = (json: Json): PrintedNode => {
    const metrics = objectsIn(json.metrics);
    const key = metrics[0]?.accumulatorId;
    const earlier = seen.get(key);
    if (earlier && earlier.line === json.simpleString) return earlier.node;
    checkOperatorCount(idsByNode.size);
    const node = nodeOf(json);
    if (key !== undefined) seen.set(key, { line: json.simpleString, node });
    idsByNode.set(node, idsOf(metrics, node.name.base, textOf(json.nodeName) ?? ""));
    pending.push([json, node]);
    return node;
  };
  const root = enter(info);
  for (let next = pending.pop(); next; next = pending.pop()) {
    const [json, node] = next;
    const isFull = () => HOSTS.has(node.name.kind) && node.children.length >= fewestInputs(node.name);
    for (const child of objectsIn(json.children).map(enter))
      (isFull() || (isSubquery(child.name) && !isSubquery(node.name)) ? node.subqueries : node.children).push(child);
  }
  return { root, idsByNode };
}

function giveReadsToExchanges(idsByNode: ReadonlyMap<PrintedNode, Ids>): void {
  for (const [node, ids] of idsByNode) {
    const exchange = node.name.base === "ShuffleExchangeSource" ? exchangeNodeAt(node) : undefined;
    const exchangeIds = exchange && idsByNode.get(exchange);
    if (!exchangeIds) continue;
    for (const metric of READ_METRICS) for (const id of ids.byMetric[metric] ?? []) addId(exchangeIds, metric, id);
    ids.byMetric = {};
  }
}

/** Any JSON gives a plan, if only of one unknown operator. */
export function readPlanInfo(info: unknown): PlanInfo {
  const { root, idsByNode } = readTree(objectOf(info));
  const { plan, operatorOf } = planOf(root);
  giveReadsToExchanges(idsByNode);
  const accumulators = new Map([...operatorOf].map(([node, operator]) => [operator, idsByNode.get(node) as Ids]));
  const fillMetrics: PlanInfo["fillMetrics"] = (totalOf) => {
    for (const [operator, { byMetric }] of accumulators)
      for (const [metric, ids] of Object.entries(byMetric)) {
        const totals = READ_METRICS.some((read) => read === metric) ? [] : ids.flatMap((id) => totalOf(id) ?? []);
        if (totals.length > 0) Object.assign(operator.metrics, { [metric]: totals.reduce((a, b) => a + b) });
      }
  };
  return { plan, accumulators, fillMetrics };
}
