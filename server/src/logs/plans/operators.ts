// Turns printed operators into a plan of names and numbers. It takes two passes, as a column may show what it is only
// further up: the first defines the columns, and the second reads the expressions.
import { postOrder } from "@joinlens/engine/base";
import type { ExchangeOperator, RunExpr, RunOperator, RunPlan } from "../../runs";
import { defineAliases, PIVOT } from "./aliases";
import { Columns, columnListIn, MORE_FIELDS, splitColumns } from "./columns";
import { exprsIn, Fragment } from "./expressions";
import { broadcastInputOf, defineJoin } from "./joins";
import { exchangeNodeAt, fewestInputs, inputsOfNode, type PrintedNode } from "./printed-node";
import { defineScan } from "./scans";
import { writtenPartitions, writtenTable } from "./writes";

type Details<Operator = RunOperator> = Operator extends unknown
  ? Omit<Operator, "name" | "children" | "subqueries" | "metrics">
  : never;

interface Reading {
  /** It has columns that its line does not define. */
  readonly isOpen?: boolean;
  readonly read: () => Details;
}

interface Context {
  readonly columns: Columns;
  /** Some input has columns that no line defines. */
  readonly isOpen: boolean;
  /** The line of the map stage above each of Photon's exchanges. */
  readonly mapStages: ReadonlyMap<PrintedNode | undefined, string>;
}

const between = (text: string, start: string, end: string): string => {
  const [from, to] = [text.indexOf(start), text.lastIndexOf(end)];
  return from < 0 ? "" : text.slice(from + start.length, to > from ? to : undefined);
};

const PARTITIONINGS: readonly (readonly [RegExp, ExchangeOperator["partitioning"]])[] = [
  [/^(?:gpu)?hashpartitioning/i, "hash"],
  [/^(?:gpu)?rangepartitioning/i, "range"],
  [/^(?:gpu)?roundrobinpartitioning/i, "round-robin"],
  [/^(?:gpu)?singlepartition/i, "single"],
];
/** The end of a partitioning's arguments, which is its count of partitions unless they are too many to print. */
const PARTITIONING_END = /(?:[( ](\d{1,9})| more fields)\)(?=$|, (?:[A-Z]+_[A-Z_]+(?:,|$)|true|false|\[))/g;

/** `stage` is the line of Photon's map stage, which has the exchange's cause. */
function exchangeIn(printed: string, stage: string, columns: Columns): Details {
  const text = printed.replace(/^\(coordinator id: \d+\) /, "").replace(/, coordinator\[.{0,100}$/, "");
  const partitioning = PARTITIONINGS.find(([pattern]) => pattern.test(text))?.[1] ?? "unknown";
  const hasKeys = partitioning === "hash" || partitioning === "range";
  const end = [...text.matchAll(PARTITIONING_END)].at(-1);
  const origin = `${end ? text.slice(end.index + end[0].length) : hasKeys ? "" : text} ${stage}`;
  if (origin.includes("EXECUTOR_BROADCAST")) return { kind: "broadcast" };
  const keys = hasKeys ? text.slice(text.indexOf("(") + 1, end?.index) : "";
  // Before it named its causes, Spark printed whether AQE may change the number of partitions.
  const isRepartition = /REPARTITION|^, false/.test(origin) || partitioning === "round-robin";
  return {
    kind: "exchange",
    partitioning,
    keys: exprsIn(Fragment.of(keys, columns)),
    partitions: partitioning === "single" ? 1 : end?.[1] === undefined ? undefined : Number(end[1]),
    cause: origin.includes("REBALANCE") ? "rebalance" : isRepartition ? "repartition" : "requirement",
  };
}

const AGGREGATE = /^\(keys?=\[(.*?)\], functions=\[(.*)$/s;

function defineAggregate(text: string, { columns, isOpen }: Context): Reading {
  const [, keys = "", rest = ""] = AGGREGATE.exec(text) ?? [];
  const output = rest.lastIndexOf("], output=[");
  const functions = rest.slice(0, output < 0 ? rest.search(/\](?:\), filters=.*|\))?$/s) : output);
  if (PIVOT.test(functions)) columns.noteHiddenValues();
  // The optimizer drops constant keys. Older versions give a computed key its alias here.
  for (const key of Fragment.of(keys, columns).items()) columns.defineKey(key.text);
  if (keys.includes(" AS ")) defineAliases(keys, columns, isOpen);
  const results = output < 0 ? undefined : defineAliases(between(rest.slice(output), "output=[", "]"), columns, true);
  const withoutAlias = (list: string): RunExpr[] =>
    Fragment.of(list, columns)
      .items()
      .map((item) => item.before("AS").expr());
  return {
    isOpen: true,
    read: () => ({
      kind: "aggregate",
      keys: withoutAlias(keys),
      functions: withoutAlias(functions),
      isPartial: functions === "" ? undefined : /^(?:partial|merge)_/.test(functions),
      ...(results && { columns: results() }),
    }),
  };
}

const WINDOW_END = /(?:#\d+L?| more fields)\](?=, |$)/;

/** `Window [functions], [keys], [order]`, of which Spark leaves out the empty lists. */
function defineWindow(text: string, { columns, isOpen }: Context): Reading {
  const found = WINDOW_END.exec(text);
  const end = found ? found.index + found[0].length : text.length;
  const list = text.slice(1, end - 1);
  const defined = defineAliases(list, columns, isOpen);
  const read = (): Details => {
    const lists = Fragment.of(text.slice(end), columns)
      .items()
      .filter((item) => item.text.startsWith("["));
    const isOrder = (item: Fragment) => / NULLS (?:FIRST|LAST)/.test(item.text);
    return {
      kind: "window",
      keys: exprsIn(lists.find((item) => !isOrder(item))?.inside()),
      orderBy: exprsIn(lists.find(isOrder)?.inside()),
      columns: defined().filter(({ expr }) => expr.functions.length > 0),
    };
  };
  return { isOpen: MORE_FIELDS.test(list), read };
}

function defineListed(text: string, columns: Columns, from = 0) {
  const { list } = columnListIn(text, from);
  return {
    isOpen: MORE_FIELDS.test(list),
    listed: splitColumns(list).map((column) => columns.define(column, "unseen")),
  };
}

/** These end in a list of the columns that they make. */
function defineMade(text: string, columns: Columns): void {
  if (/#\d+L?\](?:, \w+)*$/.test(text.slice(-100))) defineListed(text, columns, text.lastIndexOf(", ["));
}

/** These also project, and print only their output. */
const SELECTING_LIMIT = /^(?:TakeOrderedAndProject|TopK|TopN)$/;

/** Comet prints these operators' output before their arguments. */
function withoutCometOutput({ name, text }: PrintedNode): string {
  if (!/^Comet(?:Project|Filter|Sort|Window|WindowExec)$/.test(name.shown) || !text.startsWith("[")) return text;
  const { end } = columnListIn(text);
  return text.startsWith(", ", end) ? text.slice(end + ", ".length) : text;
}

function define(node: PrintedNode, context: Context): Reading {
  const text = withoutCometOutput(node);
  const { kind, base } = node.name;
  const { columns } = context;
  switch (kind) {
    case "scan":
      return defineScan(node, columns);
    case "join":
      return { read: defineJoin(node, columns) ?? (() => ({ kind: "other" })) };
    case "exchange":
      columns.noteKeys(text);
      return { read: () => exchangeIn(text, context.mapStages.get(node) ?? "", columns) };
    case "shuffle-read": {
      const [coalesced, skewed, local] = [/coalesced/.test(text), /skewed/.test(text), /local/.test(text)];
      return { read: () => ({ kind, coalesced, skewed, local }) };
    }
    case "project": {
      // A line that is cut short may end inside a literal.
      const list = /\](?:, \w+)*$/.test(text.slice(-50)) ? between(text, "[", "]") : `${text.slice(1)}...`;
      const defined = defineAliases(list, columns, context.isOpen);
      return { isOpen: MORE_FIELDS.test(list), read: () => ({ kind, columns: defined() }) };
    }
    case "filter":
      // The optimizer would have folded a test of a constant.
      if (context.isOpen)
        for (const [, tested = ""] of text.matchAll(/(?:^\(*|\) AND )isnotnull\(([^\s()]+)\)/g))
          columns.defineKey(tested);
      return { read: () => ({ kind, condition: Fragment.of(text, columns).conjuncts() }) };
    case "aggregate":
      return defineAggregate(text, context);
    case "window":
      return defineWindow(text, context);
    case "sort": {
      const end = [...text.matchAll(/\](?:, (true|false)\b|$)/g)].at(-1);
      const keys = text.slice(1, end?.index);
      return { read: () => ({ kind, keys: exprsIn(Fragment.of(keys, columns)), global: end?.[1] === "true" }) };
    }
    case "map-groups": {
      defineMade(text, columns);
      const keys = text.startsWith("[") ? columnListIn(text).list : "";
      columns.noteKeys(keys);
      return { isOpen: true, read: () => ({ kind, keys: exprsIn(Fragment.of(keys, columns)) }) };
    }
    case "coalesce":
      return { read: () => ({ kind, partitions: /^\d{1,9}$/.test(text) ? Number(text) : undefined }) };
    case "write":
      return { read: () => ({ kind, table: writtenTable(node), partitionBy: writtenPartitions(node, columns) }) };
    case "cache":
    case "reuse": {
      const { isOpen, listed } = defineListed(text, columns);
      return { isOpen, read: () => ({ kind, columns: listed }) };
    }
    case "generate":
    case "expand":
    case "python":
      defineMade(text, columns);
      return { isOpen: true, read: () => ({ kind }) };
    default:
      return {
        isOpen: kind === "other" || kind === "empty" || SELECTING_LIMIT.test(base),
        read: () => ({ kind }) as Details,
      };
  }
}

/** The plan beneath a printed operator, and the operator that each of its nodes became. */
export function planOf(root: PrintedNode): { plan: RunPlan; operatorOf: ReadonlyMap<PrintedNode, RunOperator> } {
  const nodes = postOrder(root, inputsOfNode);
  const columns = new Columns();
  const stages = nodes.filter(({ name }) => name.base === "ShuffleMapStage");
  const mapStages = new Map(stages.map(({ children, text }) => [children[0], text]));
  const open = new Set<PrintedNode>();
  const overRange = new Set<PrintedNode>();
  const readings = nodes.map((node) => {
    const { name, children, text } = node;
    const lacksInput = children.length < fewestInputs(name);
    // The last line may be cut inside its operator's name.
    if (lacksInput || (children.length === 0 && name.kind === "other")) columns.noteHiddenValues();
    const isOpen = lacksInput || children.some((child) => open.has(child));
    if (name.base === "Range" || children.some((child) => overRange.has(child))) overRange.add(node);
    if (overRange.has(node)) columns.findRangeColumns(text);
    if (isOpen) columns.findUnlisted(text);
    const reading = define(node, { columns, isOpen, mapStages });
    if (isOpen || reading.isOpen) open.add(node);
    return reading;
  });
  columns.settleNames();

  // Photon broadcasts through a shuffle to one partition, which only its reader tells from any other.
  const broadcasts = new Set(nodes.map((node) => exchangeNodeAt(broadcastInputOf(node))));
  const operatorOf = new Map<PrintedNode, RunOperator>();
  const operatorsOf = (inputs: readonly PrintedNode[]) => inputs.flatMap((input) => operatorOf.get(input) ?? []);
  for (const [at, node] of nodes.entries()) {
    const details = (readings[at] as Reading).read();
    const isBroadcast = broadcasts.has(node) && details.kind === "exchange" && details.partitioning === "single";
    operatorOf.set(node, {
      ...(isBroadcast ? { kind: "broadcast" } : details),
      name: node.name.shown,
      children: operatorsOf(node.children),
      subqueries: operatorsOf(node.subqueries),
      metrics: { ...node.metrics },
    } as RunOperator);
  }
  return { plan: { operators: [...operatorOf.values()], root: operatorOf.get(root) as RunOperator }, operatorOf };
}
