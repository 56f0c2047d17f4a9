// The shape of a plan that Spark has printed.
import { groupBy, memoize, postOrder } from "@joinlens/engine/base";
import type { Execution, RunColumn, RunExpr, RunOperator, RunPlan } from "../../../runs";
import { sourceOf } from "../../../runs/walk";
import { type Branch, type NodeKind, RANGE, type Shape, ShapeBuilder, type ShapeNode, spellingOf } from "./shape";
import { nameOfRunTable, type TableName } from "./table-names";

export type RunNode = ShapeNode<RunOperator>;

export interface RunShape extends Shape<RunOperator> {
  /** The node that stands for an operator. Both halves of an aggregate have the same. */
  readonly nodeOf: ReadonlyMap<RunOperator, RunNode>;
  /** The lower halves of aggregates, which only prepare the rows. */
  readonly partials: ReadonlySet<RunOperator>;
  /** The first reader of each node. A later one only reuses its rows. Runtime filters' plans have none. */
  readonly readerOf: ReadonlyMap<RunNode, RunNode>;
  readonly target: TableName | undefined;
  /** It has a part whose operators are not known. */
  readonly isPartial: boolean;
  /** Spark may have left out some of the columns that it reads or computes. */
  readonly isWide: boolean;
  /** Set where it withholds the names of some columns. These are the names of their sources. */
  readonly standIns: ReadonlySet<string> | undefined;
  /** A step's kind, once for each key that shows no column. A plan does not print the new names that an aggregate gives. */
  readonly blankKeys: readonly NodeKind[];
}

/** By default Spark prints only this many of a longer list. */
const PRINTED_COLUMNS = 24;

export const columnsListedBy = (operator: RunOperator): RunColumn[] =>
  (("columns" in operator && operator.columns) || []).map((each) => ("column" in each ? each.column : each));

/** The columns by which it brings rows together. */
export function keyColumnsOf(operator: RunOperator): RunColumn[] {
  const own =
    operator.kind === "join"
      ? [...operator.keys.left, ...operator.keys.right, ...operator.condition]
      : "keys" in operator && operator.keys;
  return (own || []).flatMap(({ columns }) => columns);
}

const isRuntimeFilter = ({ functions }: RunExpr): boolean =>
  functions.some((name) => /^(?:might_?contain|dynamicpruning|bloom)/.test(name));

/** Spark adds these subqueries by itself, from a copy of a join's side. */
function feedsRuntimeFilter(reader: RunOperator, subquery: RunOperator): boolean {
  let top: RunOperator | undefined = subquery;
  while (top && top.kind !== "aggregate" && top.children.length === 1 && !/Broadcast/.test(top.name))
    top = top.children[0];
  const buildsBloom =
    top?.kind === "aggregate" && top.functions.some(({ functions }) => /bloom/.test(functions.join()));
  return reader.kind === "scan" || buildsBloom || /Broadcast/.test(subquery.name);
}

function firstReaders(root: RunNode): Map<RunNode, RunNode> {
  const readers = new Map<RunNode, RunNode>();
  // A node is entered right after the last of its readers to have been entered.
  const latest = new Map<RunNode, RunNode>();
  postOrder(root, (node) => {
    const reader = latest.get(node);
    if (reader) readers.set(node, reader);
    for (const input of node.inputs) latest.set(input, node);
    return node.inputs;
  });
  return readers;
}

export const shapeOfRun = memoize((plan: RunPlan): RunShape => {
  const builder = new ShapeBuilder<RunOperator>();
  let standIns: Set<string> | undefined;
  const withholds = (exprs: readonly Pick<RunExpr, "columns">[]): boolean => {
    const columns = exprs.flatMap((expr) => expr.columns).filter((column) => !spellingOf(column));
    if (columns.length > 0) standIns ??= new Set();
    for (const name of builder.namesOf([{ columns }])) standIns?.add(name);
    return columns.length > 0 || exprs.some((expr) => expr.columns.length === 0);
  };
  const branches = new Map<RunOperator, Branch<RunOperator>>();
  const nodeOf = new Map<RunOperator, RunNode>();
  /** The lower halves of aggregates, as the operators above them see them. */
  const halves = new Set<RunOperator>();
  const partials = new Set<RunOperator>();
  const blankKeys: NodeKind[] = [];
  let target: TableName | undefined;
  let isPartial = false;

  const branchOf = (operator: RunOperator): Branch<RunOperator> => {
    const inputs = operator.children.map((child) => branches.get(child) as Branch<RunOperator>);
    const add = (...[kind, facts]: [RunNode["kind"], Parameters<typeof builder.add>[3]?]) => {
      const added = builder.add(kind, operator, inputs.slice(0, 2), facts);
      nodeOf.set(operator, added.node);
      return added;
    };
    const keyed = (kind: RunNode["kind"], keys: readonly RunExpr[], hints?: string[]) => {
      for (const { columns } of keys) if (columns.length === 0) blankKeys.push(kind);
      return add(kind, { marks: builder.namesOf(keys), hints, isOpen: withholds(keys) });
    };
    if (operator.kind === "scan") {
      const table = operator.table && nameOfRunTable(operator.table);
      builder.read(operator.columns, table);
      const marks = operator.columns.flatMap((column) => spellingOf(column) ?? []);
      if (operator.source === "range") return add("local", { marks: [RANGE] });
      if (operator.source !== "table" && operator.source !== "unknown") return add("local", { hints: marks });
      // A partition column is listed whether or not the query reads it, and its filter has no operator of its own.
      const stored = operator.columns.flatMap(({ name, type }) => (type && name?.toLowerCase()) || []);
      const scan = add("scan", { table, marks: stored, hints: marks.filter((name) => !stored.includes(name)) });
      return builder.filtered(
        scan,
        operator.partitionFilters.filter((filter) => !isRuntimeFilter(filter)),
      );
    }
    if (operator.kind === "write" && operator.table) target = nameOfRunTable(operator.table);
    const [first] = inputs;
    if (!first) {
      isPartial = true;
      return add("local", { isOpen: true });
    }
    const followsHalf = halves.has(operator.children[0] as RunOperator);
    switch (operator.kind) {
      case "join": {
        const { type, keys, condition } = operator;
        const pairs = keys.left.map((key, at) => ({
          left: builder.keyOf(key),
          right: builder.keyOf(keys.right[at] ?? { columns: [] }),
        }));
        const hasLostKeys = pairs.length === 0 && /Hash|Merge/.test(operator.strategy);
        isPartial ||= hasLostKeys;
        const isOpen = withholds([...keys.left, ...keys.right, ...condition]) || hasLostKeys;
        const join = { type, keys: pairs, isKeyless: pairs.length === 0 && !hasLostKeys };
        return add("join", { join, marks: builder.namesOf(condition), isOpen });
      }
      case "filter": {
        const conditions = operator.condition.filter((part) => !isRuntimeFilter(part));
        return builder.filtered(first, conditions, withholds(conditions));
      }
      case "project": {
        const made = operator.columns.filter(({ column, expr }) => column.id !== expr.columns[0]?.id);
        for (const { column, expr } of made) builder.define(column, expr.columns);
        withholds([{ columns: operator.columns.map(({ column }) => column) }]);
        return builder.projected(first, made);
      }
      case "aggregate":
        if (followsHalf) {
          partials.add(first.node.operator);
          nodeOf.set(operator, first.node);
          return first;
        }
        halves.add(operator);
        return keyed("aggregate", operator.keys, builder.aggregatesIn(operator.functions));
      case "window":
        return keyed("window", operator.keys, builder.namesOf(operator.orderBy));
      case "map-groups":
        return keyed("map-groups", operator.keys);
      case "cache":
      case "reuse":
        for (const column of operator.columns) {
          const source = sourceOf(operator, column);
          if (source) builder.define(column, [source.column]);
        }
        if (followsHalf) halves.add(operator);
        return operator.kind === "cache" ? add("cache") : first;
      case "generate":
        return add("generate");
      case "union":
        return builder.chain("union", operator, inputs);
      case "limit":
        if (first.node.kind !== "limit") return add("limit");
        nodeOf.set(operator, first.node);
        return first;
      default:
        if (operator.kind === "sort" && operator.global) return keyed("sort", operator.keys);
        if (operator.kind === "exchange" && operator.cause !== "requirement")
          return keyed("repartition", operator.keys);
        if (followsHalf) halves.add(operator);
        return builder.chain("union", operator, inputs);
    }
  };

  for (const operator of plan.operators) {
    builder.list(columnsListedBy(operator));
    const written = operator.subqueries.filter((subquery) => !feedsRuntimeFilter(operator, subquery));
    const subqueries = written.map((subquery) => branches.get(subquery) as Branch<RunOperator>);
    branches.set(operator, builder.chain("subquery", operator, [branchOf(operator), ...subqueries]));
  }
  const isWide = plan.operators.some(
    (operator) =>
      Math.max(columnsListedBy(operator).length, operator.kind === "aggregate" ? operator.functions.length : 0) >=
      PRINTED_COLUMNS,
  );
  const shape = builder.finish(branches.get(plan.root) as Branch<RunOperator>, () => [target, blankKeys]);
  const readerOf = firstReaders(shape.root);
  return { ...shape, nodeOf, partials, readerOf, target, isPartial, isWide, standIns, blankKeys };
});

/** Equal for one operator in an execution's first plan and in its last, since AQE keeps the ids of columns. */
function identityOf({ kind, operator }: RunNode): string {
  const columns = operator.kind === "scan" || operator.kind === "cache" ? operator.columns : keyColumnsOf(operator);
  const table = operator.kind === "scan" ? operator.table?.name : "";
  return `${kind} ${table} ${[...new Set(columns.map(({ id }) => id))].sort()}`;
}

function byIdentity(shape: RunShape): Map<string, RunNode[]> {
  const groups = groupBy([...new Set(shape.nodeOf.values())], identityOf);
  const isWritten = (node: RunNode): boolean => node === shape.root || shape.readerOf.has(node);
  return new Map(groups.map((all) => [identityOf(all[0]), all.some(isWritten) ? all.filter(isWritten) : all]));
}

/**
 * Leads from the operators of an execution's last plan to the nodes of its first. That is the one to align: AQE has
 * not yet dropped its empty parts or merged its equal ones. An operator that cannot be told from others has them all.
 */
export const initialNodesOf = memoize(
  ({ plan, initialPlan = plan, joins }: Execution): Map<RunOperator, readonly RunNode[]> => {
    if (!plan || !initialPlan) return new Map();
    const [first, last] = [shapeOfRun(initialPlan), shapeOfRun(plan)];
    if (first === last) return new Map([...first.nodeOf].map(([operator, node]) => [operator, [node]]));
    const [before, after] = [byIdentity(first), byIdentity(last)];
    const nodes = new Map<RunOperator, readonly RunNode[]>();
    for (const [operator, node] of last.nodeOf) {
      const [earlier = [], later = []] = [before, after].map((groups) => groups.get(identityOf(node)));
      const inTurn = earlier.length === later.length && earlier[later.indexOf(node)];
      nodes.set(operator, inTurn ? [inTurn] : earlier);
    }
    for (const { operator, initial } of joins) {
      const node = initial && first.nodeOf.get(initial);
      if (node && !nodes.get(operator)?.length) nodes.set(operator, [node]);
    }
    return nodes;
  },
);
