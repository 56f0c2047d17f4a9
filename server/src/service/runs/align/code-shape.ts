// The shape of an action of the code, from the physical plan that JoinLens makes for it.
import { hasHole, memoize } from "@joinlens/engine/base";
import {
  type Expr,
  expressionsOf,
  isPassed,
  type Join,
  operandsOf,
  outputOf,
  type Plan,
  referencesOf,
  type Scan,
  someExpr,
  splitAt,
  UNKNOWN_KEYS,
} from "@joinlens/engine/logical";
import { equiKeys } from "@joinlens/engine/optimizer";
import { isJoinOperator, type PhysicalPlan, physicalOperatorsOf } from "@joinlens/engine/physical";
import type { Simulation } from "@joinlens/engine/runtime";
import {
  type Branch,
  type ExprOutline,
  type NamedColumn,
  RANGE,
  type Shape,
  ShapeBuilder,
  type ShapeNode,
  writtenName,
} from "./shape";
import type { TableName } from "./table-names";

export type CodeNode = ShapeNode<PhysicalPlan>;

export interface CodeShape extends Shape<PhysicalPlan> {
  /** The nodes that fill a cache or a checkpoint, which Spark may do in an execution of its own. */
  readonly stored: readonly CodeNode[];
  /** The run may have any operators above it, since no action is seen, or since a table format's `MERGE` adds its own. */
  readonly isOpenEnded: boolean;
  /** The code leaves some of its operators or conditions unknown. */
  readonly isPartial: boolean;
  /**
   * The columns that it names and that none of its tables is known to have. Absent where more is unknown than their
   * tables or a join's keys, since code that is not followed may make any column.
   */
  readonly strays: ReadonlySet<string> | undefined;
  /** It may read columns that it does not name, as `SELECT *` does. */
  readonly readsUnnamed: boolean;
}

/** The code may leave a column's name open, in whole or in part. */
const isSpelled = (name: string): boolean => name !== "" && name !== UNKNOWN_KEYS && !hasHole(name);

const isUnknown = (expr: Expr): boolean =>
  expr.kind === "attribute" ? hasHole(expr.name) : expr.kind === "opaque" && expr.cause === "unknown";
const hasUnknown = (expr: Expr): boolean => someExpr(expr, isUnknown);

const isMerge = (plan: Plan): boolean => plan.kind === "join" && plan.written?.form === "merge";

/** As a pivot has, whose values the code does not list. */
const hasUnknownResults = (plan: Plan): boolean =>
  plan.kind === "aggregate" && plan.columns.some(({ attribute }) => attribute.type.kind === "rest");

const hasUnknownNames = (plan: Plan): boolean => outputOf(plan).some(isUnknown);

/** A column whose table cannot be told still has its name. */
function outlineOf(expr: Expr): ExprOutline {
  const columns = new Map<string | number, NamedColumn>();
  const functions: string[] = [];
  const pending = [expr];
  for (let part = pending.pop(); part; part = pending.pop()) {
    if (part.kind === "attribute" && part.type.kind !== "rest" && !isUnknown(part)) columns.set(part.id, part);
    if (part.kind === "call") functions.push(part.name);
    if (part.kind !== "opaque" || part.cause !== "unknown") pending.push(...operandsOf(part).toReversed());
    else if (part.repeatable && isSpelled(part.label)) columns.set(part.label, { name: part.label, id: -1 });
  }
  return { columns: [...columns.values()], functions };
}

function callsIn(expr: Expr): ExprOutline[] {
  return [...(expr.kind === "call" ? [outlineOf(expr)] : []), ...operandsOf(expr).flatMap(callsIn)];
}

export const nameOfScan = memoize(
  ({ table, reader, access, assumption }: Scan): TableName => ({
    name: reader?.name ?? table,
    access,
    isDoubtful: assumption !== undefined,
  }),
);

/** The columns that the plan reads at all. A scan lists every column of its table. */
function usedColumns(root: Plan, operators: readonly Plan[]): Set<number> {
  const passesRows = ({ kind }: Plan): boolean => kind === "union" || kind === "cache" || kind === "opaque";
  const wholes = [
    root,
    ...operators
      .filter(passesRows)
      .flatMap((plan) => ("child" in plan ? plan.child : "children" in plan ? plan.children : [])),
  ];
  const read = operators.flatMap((plan) => referencesOf(...expressionsOf(plan)));
  return new Set([...wholes.flatMap(outputOf), ...read].map(({ id }) => id));
}

const isRest = ({ type }: Expr): boolean => type.kind === "rest";

function straysOf(root: Plan, operators: readonly Plan[]): Pick<CodeShape, "strays" | "readsUnnamed"> {
  const strays = new Set<string>();
  let isFollowed = !operators.some(
    (plan) => plan.kind === "opaque" || hasUnknownResults(plan) || hasUnknownNames(plan),
  );
  let readsUnnamed = outputOf(root).some(isRest) || operators.some(({ kind }) => kind === "cache");
  const pending = operators.flatMap((plan) =>
    plan.kind === "project"
      ? plan.columns.flatMap((column) => (isPassed(column) ? [] : column.expr))
      : expressionsOf(plan),
  );
  for (let part = pending.pop(); part; part = pending.pop()) {
    if (part.kind !== "opaque" || part.cause !== "unknown") {
      readsUnnamed ||= isRest(part);
      pending.push(...operandsOf(part));
    } else if (part.repeatable && isSpelled(part.label) && part.args.length > 1 && part.args.every(isRest))
      strays.add(part.label.toLowerCase());
    else if (part.label === UNKNOWN_KEYS) readsUnnamed = true;
    else isFollowed = false;
  }
  return { strays: isFollowed ? strays : undefined, readsUnnamed };
}

export const shapeOfCode = memoize((action: Simulation): CodeShape => {
  const builder = new ShapeBuilder<PhysicalPlan>();
  const operators = physicalOperatorsOf(action.physical);
  const logicals = [...new Set(operators.map(({ logical }) => logical))];
  const used = usedColumns(action.optimized, logicals);
  const branches = new Map<PhysicalPlan, Branch<PhysicalPlan>>();
  const stored: CodeNode[] = [];
  const isOpenEnded = action.root.action === "none" || operators.some(({ logical }) => isMerge(logical));
  // Code that is not seen is taken to read every column, where Spark knew better.
  const hasOpenNames = logicals.some(hasUnknownNames);
  const isPruned =
    !isOpenEnded &&
    !hasOpenNames &&
    !operators.some(({ kind, logical }) => kind === "Opaque" || hasUnknownResults(logical));

  // Spark's window gives a column its name at once, where JoinLens's leaves that to a projection.
  for (const { logical } of operators)
    for (const { attribute, expr } of logical.kind === "project" ? logical.columns : []) {
      const name = writtenName(attribute);
      if (name && expr.kind === "attribute") builder.alias(expr, name);
    }

  const joinFacts = (join: Join) => {
    const { left, right, residual, uncertain } = equiKeys(join);
    const pairs = left.map((key, at) => [key, right[at] as Expr] as const);
    const isUntold = (key: Expr): boolean => hasUnknown(key) && outlineOf(key).columns.length === 0;
    const keys = pairs
      .filter((pair) => !pair.every(isUntold))
      .map(([own, other]) => ({ left: builder.keyOf(outlineOf(own)), right: builder.keyOf(outlineOf(other)) }));
    const type = join.written?.typeUnknown ? undefined : join.type;
    const marks = builder.namesOf(residual.map(outlineOf));
    return {
      join: { type, writtenType: join.written?.type, keys },
      marks,
      isOpen: uncertain || residual.some(hasUnknown) || pairs.flat().some(isUntold),
    };
  };

  const branchOf = (operator: PhysicalPlan): Branch<PhysicalPlan> => {
    const inputs = operator.children.map((child) => branches.get(child) as Branch<PhysicalPlan>);
    const first = inputs[0] as Branch<PhysicalPlan>;
    const keyed = (kind: CodeNode["kind"], keys: readonly Expr[], hints?: string[]) =>
      builder.add(kind, operator, inputs.slice(0, 2), {
        marks: builder.namesOf(keys.map(outlineOf)),
        hints,
        isOpen: hasUnknownResults(operator.logical) || keys.some((key) => hasUnknown(key) || key.type.kind === "rest"),
      });
    if (isJoinOperator(operator)) {
      // Delta may first save a merge's source, as a checkpoint does.
      if (isMerge(operator.logical)) {
        stored.push(builder.close(first));
        inputs[0] = builder.add("checkpoint", first.node.operator, [first]);
      }
      return builder.add("join", operator, inputs, joinFacts(operator.logical));
    }
    switch (operator.kind) {
      case "Scan":
      case "LocalTableScan":
      case "Range":
      case "OneRowRelation": {
        const { logical } = operator;
        const table = logical.kind === "scan" ? nameOfScan(logical) : undefined;
        builder.read(outputOf(logical), table);
        const columns = outputOf(logical).filter(({ id }) => used.has(id));
        const names = columns.flatMap(({ name, type }) =>
          type.kind === "rest" || hasHole(name) ? [] : name.toLowerCase(),
        );
        if (operator.kind === "Range") return builder.add("local", operator, [], { marks: [RANGE] });
        if (!table) return builder.add("local", operator, [], { hints: names });
        const read = isPruned
          ? { marks: names, isOpen: names.length < columns.length }
          : { hints: names, isOpen: true };
        return builder.add("scan", operator, [], { table, ...read });
      }
      case "InMemoryTableScan":
        stored.push(builder.close(first));
        return builder.add(operator.logical.how, operator, inputs);
      case "MapInPython":
        return operator.logical.groupBy ? keyed("map-groups", operator.logical.groupBy[0] ?? []) : first;
      case "Opaque":
        return inputs.length > 2 ? builder.chain("opaque", operator, inputs) : builder.add("opaque", operator, inputs);
      case "Filter": {
        const parts = splitAt("and", operator.logical.condition);
        return builder.filtered(first, parts.map(outlineOf), parts.some(hasUnknown));
      }
      case "Project": {
        const made = operator.logical.columns.filter((column) => !isPassed(column));
        // A column that an unknown step may add is known only by its name.
        for (const { attribute, expr } of made)
          if (!isUnknown(expr)) builder.define(attribute, outlineOf(expr).columns);
        return builder.projected(
          first,
          made.map(({ attribute, expr }) => ({ column: attribute, expr: outlineOf(expr) })),
        );
      }

      case "HashAggregate": {
        const { logical, mode, keys } = operator;
        if (mode === "partial") return first;
        const columns = logical.kind === "aggregate" ? logical.columns : [];

        return keyed("aggregate", keys, builder.aggregatesIn(columns.flatMap(({ expr }) => callsIn(expr))));
      }
      case "Window":
        return keyed("window", operator.logical.partitionBy, builder.namesOf(operator.logical.orderBy.map(outlineOf)));
      case "Sort":
        return operator.global ? keyed("sort", operator.keys) : first;
      case "Exchange":
        return operator.logical.kind === "repartition" ? keyed("repartition", operator.logical.by) : first;
      case "GlobalLimit":
      case "CollectLimit":
      case "TakeOrderedAndProject":
        return first.node.kind === "limit" ? first : builder.add("limit", operator, inputs);
      case "Generate":
        return builder.add("generate", operator, inputs);
      case "Union": {
        const firsts = outputOf(operator.logical.children[0] as Plan);
        for (const [at, column] of operator.logical.columns.entries()) builder.merge(column, firsts[at] ?? column);
        return builder.chain("union", operator, inputs);
      }
      default:
        return first;
    }
  };

  for (const operator of operators) {
    if (operator.children.length > 0 && operator.logical.kind !== "join") builder.list(outputOf(operator.logical));
    // The operators that are planned for one logical operator each list its subqueries.
    const isRepeat = operator.children[0]?.logical === operator.logical && operator.children[0].subqueries;
    const subqueries = isRepeat ? [] : (operator.subqueries ?? []);
    const inputs = [branchOf(operator), ...subqueries.map((plan) => branches.get(plan) as Branch<PhysicalPlan>)];
    branches.set(operator, builder.chain("subquery", operator, inputs));
  }
  const top = branches.get(action.physical) as Branch<PhysicalPlan>;
  const { strays, readsUnnamed } = straysOf(action.optimized, logicals);
  const extra = () => [
    isOpenEnded,
    stored.map(({ index }) => index),
    hasOpenNames,
    strays && [...strays],
    readsUnnamed,
  ];
  const shape = builder.finish(top, extra);
  const isPartial =
    hasOpenNames || shape.nodes.some(({ kind, isOpen }) => kind === "opaque" || (isOpen && kind !== "scan"));
  return { ...shape, stored, isOpenEnded, isPartial, strays, readsUnnamed };
});
