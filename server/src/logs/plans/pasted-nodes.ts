// Makes one graph of a pasted plan's trees: it joins what is printed twice or apart, and adds the printed figures.
import { postOrder } from "@joinlens/engine/base";
import type { OperatorMetrics } from "../../runs";
import { columnListIn, MORE_FIELDS, splitColumns } from "./columns";
import type { DrawnNode } from "./drawn-tree";
import { asOneLine } from "./formatted-details";
import type { PastedPlan } from "./pasted-sections";
import { exchangeNodeAt, isSubquery, type PrintedNode, splitName } from "./printed-node";
import { columnsStart } from "./scans";

const NUMBER = String.raw`\d{1,30}(?:\.\d{1,30})?(?:E\+\d{1,3})?`;
const STATISTICS = new RegExp(
  String.raw`^Statistics\(sizeInBytes=(${NUMBER}) ([KMGTPE]?)i?B(?:, rowCount=(${NUMBER}))?[,)]`,
);

function statisticsIn(line: string): { bytes: number; rows: number | undefined } | undefined {
  const printed = line.slice(line.lastIndexOf("Statistics("));
  const [, size, unit = "", rows] = STATISTICS.exec(printed) ?? [];
  const bytes = Math.round(Number(size) * 1024 ** (unit ? "KMGTPE".indexOf(unit) + 1 : 0));
  if (!Number.isFinite(bytes) || printed.includes("isRuntime=false")) return undefined;
  return { bytes, rows: Number.isFinite(Number(rows)) ? Number(rows) : undefined };
}

interface Relation {
  /** Absent where it may not be all of the table's. */
  readonly columns: string | undefined;
  readonly bytes: number | undefined;
}

const RELATION = /^[\s:]*?(?:[+:]- )?(Relation|RelationV2|HiveTableRelation)\b/;

/** The tables of the optimized plan, by the ids of their columns. */
function relationsIn(lines: readonly string[]): Map<number, Relation> {
  const relations = new Map<number, Relation>();
  for (const line of lines) {
    const kind = RELATION.exec(line)?.[1];
    if (!kind) continue;
    const { list } = columnListIn(line, Math.max(0, line.indexOf("Data Cols: ")));
    const columns = kind === "Relation" && !MORE_FIELDS.test(list) ? list : undefined;
    const relation = { columns, bytes: statisticsIn(line)?.bytes };
    for (const { id } of splitColumns(list)) relations.set(id, relation);
  }
  return relations;
}

const PLAN_ID = /, \[(?:plan_id=|id=#)\d+\]$/;

/** A command's and an empty relation's inner plans are logical ones. */
const runsInner = ({ name }: DrawnNode): boolean =>
  name.kind === "cache" || name.base === "InMemoryRelation" || name.base === "CommandResult";

class GraphBuilder {
  private readonly made = new Map<DrawnNode, PrintedNode>();
  /** Spark's own number or id tells that two printed operators are one. */
  private readonly identified = new Map<string, PrintedNode>();
  /** A number for each distinct subtree. */
  private readonly shapes = new Map<string, number>();
  private readonly shapeOf = new Map<DrawnNode, number>();
  private readonly caches = new Map<number | undefined, PrintedNode>();
  private readonly hosted = new Map<string | undefined, DrawnNode[]>();
  private readonly relations: Map<number, Relation>;

  constructor(
    private readonly plan: PastedPlan,
    private readonly isInitial: boolean,
  ) {
    this.relations = relationsIn(plan.logical);
    for (const { host, tree } of plan.apart)
      if (host && !this.hosted.get(host)?.push(tree.root)) this.hosted.set(host, [tree.root]);
  }

  build(): PrintedNode {
    const roots = this.plan.trees.map(({ root }) => root);
    // An exchange that is only reused is printed apart.
    const trees = [...roots, ...this.plan.apart.map(({ tree }) => tree.root)];
    const all: DrawnNode = { ...splitName(""), id: undefined, line: "", children: trees, inner: [] };
    const nodes = postOrder(all, (node) => [...this.childrenOf(node), ...this.subqueriesOf(node)]).slice(0, -1);
    for (const drawn of nodes) this.make(drawn);
    this.linkReuses();
    for (const [drawn, node] of this.made)
      if (/^(?:Shuffle|Broadcast)QueryStage$/.test(node.name.base)) addStatistics(drawn, node);

    // The codegen mode prints a stage by itself, and again beneath each later one.
    const isRoot = new Set(roots);
    const beneath = new Set(nodes.flatMap((node) => (isRoot.has(node) ? [] : this.shapeOf.get(node))));
    const last = roots.filter((root) => roots.length === 1 || !beneath.has(this.shapeOf.get(root)));
    const children = last.flatMap((root) => this.made.get(root) ?? []);
    return (
      (children.length === 1 && children[0]) || { ...splitName(""), fields: {}, children, subqueries: [], metrics: {} }
    );
  }

  private childrenOf(drawn: DrawnNode): DrawnNode[] {
    if (this.isInitial && drawn.initial) return [drawn.initial];
    return runsInner(drawn)
      ? [...drawn.children, ...drawn.inner.filter(({ name }) => !isSubquery(name))]
      : drawn.children;
  }

  private subqueriesOf({ id, inner }: DrawnNode): DrawnNode[] {
    return [...inner.filter(({ name }) => isSubquery(name)), ...(this.hosted.get(id) ?? [])];
  }

  private make(drawn: DrawnNode): void {
    const { name, id, line } = drawn;
    const inputs = this.childrenOf(drawn);
    const shape = [line, ...inputs.map((input) => this.shapeOf.get(input))].join("\n");
    if (!this.shapes.has(shape)) this.shapes.set(shape, this.shapes.size);
    this.shapeOf.set(drawn, this.shapes.get(shape) as number);

    const identity = id === "unknown" ? undefined : (id ?? (PLAN_ID.test(line.slice(-40)) ? line : undefined));
    const earlier = identity === undefined ? undefined : this.identified.get(identity);
    if (earlier?.name.base === name.base) {
      this.made.set(drawn, earlier);
      return;
    }
    const children = inputs.flatMap((input) => {
      const child = this.made.get(input);
      if (!child || name.base !== "InMemoryRelation") return child ?? [];
      // Each reader of a cache prints the plan that fills it.
      const filler = this.caches.get(this.shapeOf.get(input)) ?? child;
      this.caches.set(this.shapeOf.get(input), filler);
      return filler;
    });
    const printed = id ? asOneLine(drawn, this.plan.details.get(id)) : { text: drawn.text, fields: {} };
    const subqueries = this.subqueriesOf(drawn).flatMap((subquery) => this.made.get(subquery) ?? []);
    const node = this.withRelation({ name, ...printed, children, subqueries, metrics: {} });
    this.made.set(drawn, node);
    if (identity !== undefined) this.identified.set(identity, node);
  }

  private withRelation(node: PrintedNode): PrintedNode {
    if (node.name.kind !== "scan" || this.relations.size === 0) return node;
    const [first] = splitColumns(columnListIn(node.text, columnsStart(node.text)).list);
    const relation = first && this.relations.get(first.id);
    const metrics = relation?.bytes === undefined ? {} : { plannerBytes: relation.bytes };
    return { ...node, fields: { ...node.fields, Relation: relation?.columns }, metrics };
  }

  /** A reuse quotes the line of what it reuses, or gives its number. */
  private linkReuses(): void {
    const byLine = new Map<string, Set<PrintedNode>>();
    for (const [{ line, name }, node] of this.made)
      if (name.kind === "exchange" || name.kind === "broadcast" || /^(?:Subquery|ShuffleMapStage)/.test(name.base))
        for (const key of [line, line.replace(PLAN_ID, "")]) byLine.set(key, (byLine.get(key) ?? new Set()).add(node));
    const only = (line: string) => {
      const [node, rival] = byLine.get(line) ?? [];
      return rival ? undefined : node;
    };
    for (const [{ id, name, text }, node] of this.made) {
      if ((name.kind !== "reuse" && name.base !== "ReusedSubquery") || node.children.length > 0) continue;
      const number = /Reuses operator id: (\d+)/.exec(this.plan.details.get(id ?? "")?.heading ?? "")?.[1];
      const quoted = name.kind === "reuse" ? text.slice(columnListIn(text).end + ", ".length) : text;
      const reused = id ? this.identified.get(number ?? "") : only(quoted);
      if (reused && reused !== node) node.children.push(reused);
    }
  }
}

/** A query stage that has run prints the size and the rows of its exchange. */
function addStatistics({ line }: DrawnNode, stage: PrintedNode): void {
  // Databricks prints them among the arguments.
  const statistics = statisticsIn(line) ?? statisticsIn(stage.text);
  const exchange = exchangeNodeAt(stage);
  if (!exchange || statistics?.rows === undefined) return;
  const { bytes: dataBytes, rows } = statistics;
  const metrics: OperatorMetrics =
    exchange.name.kind === "broadcast" ? { dataBytes, outputRows: rows } : { dataBytes, shuffledRows: rows };
  Object.assign(exchange.metrics, metrics);
}

/** The plan as it was last, or else before AQE. */
export const graphOf = (plan: PastedPlan, variant: "last" | "initial"): PrintedNode =>
  new GraphBuilder(plan, variant === "initial").build();
