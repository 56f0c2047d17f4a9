// Spark's `DecorrelateInnerQuery`. It lifts the conditions that read the outer query out of a subquery, so that they can
// become a join's condition. Each operator on the way up must then pass on the inner columns that they read:
//
//     Aggregate [], [max(d)]                Aggregate [c], [max(d), c]
//     +- Filter (c = outer a)         =>    +- Relation u[c,d]
//        +- Relation u[c,d]                 joined on (c = a)

import type { Origin } from "../../base";
import {
  type Attribute,
  childrenOf,
  type Expr,
  expressionsOf,
  isCall,
  isUnary,
  type Join,
  literal,
  newAttribute,
  outputOf,
  type Plan,
  passed,
  predicate,
  SIDES,
  splitAt,
  traitsOf,
  transformUpWithSubqueries,
  type UnaryPlan,
} from "../../logical";
import { INT } from "../../spark";
import { columnsRead, type Definitions, outputIds, pairedUp, partition, readsOnly, substitute } from "../expressions";
import { isInnerLike, passesOn } from "../join-types";
import { defined, filtered, mapExpressions, projected, withConditions } from "../rewriting";
import { derived, withChildren } from "../transform";
import { simplify } from "./constant-folding";

/** A subquery that no longer reads the query around it, and the conditions on which to join the two instead. */
interface Decorrelated {
  readonly plan: Plan;
  readonly conditions: readonly Expr[];
}

const DOMAIN = "the outer query's distinct values";

/** Where a condition cannot be lifted out, Spark joins the subquery to the distinct values of the outer columns. */
export function withDomain(subquery: Plan, outer: Plan, values: readonly Expr[]): Plan {
  return transformUpWithSubqueries(subquery, (plan) => {
    if (plan.kind !== "opaque" || plan.label !== DOMAIN) return plan;
    const columns = plan.columns.map((attribute, index) => ({ attribute, expr: values[index] ?? attribute }));
    return { kind: "aggregate", child: outer, groupBy: values, groupingSets: undefined, columns, origin: plan.origin };
  });
}

/** The result for a subtree of the subquery. */
interface Lifted extends Decorrelated {
  /** The inner columns that stand for outer ones above this point. */
  readonly standIns: Definitions;
}

function isWidenedColumn(expr: Expr): boolean {
  if (expr.kind !== "cast") return expr.kind === "attribute";
  // Spark takes an integer to a wider decimal by two casts, and looks through only one.
  const takesTwoCasts = expr.type.kind === "decimal" && expr.child.type.kind !== "decimal";
  return expr.implicit && expr.child.kind === "attribute" && !takesTwoCasts;
}

class Decorrelation {
  private readonly outerIds: ReadonlySet<number>;

  constructor(
    private readonly outer: readonly Attribute[],
    private readonly origin: Origin,
  ) {
    this.outerIds = new Set(outer.map(({ id }) => id));
  }

  private readonly readsOuter = (expr: Expr): boolean => columnsRead(expr).some(({ id }) => this.outerIds.has(id));

  private readonly isCorrelated = derived<boolean>(
    (plan, of) => childrenOf(plan).some(of) || expressionsOf(plan).some(this.readsOuter),
  );

  /** `needsDomain`: an operator above reads an outer column. `grouped`: an aggregate lies above. */
  lift(plan: Plan, needsDomain: boolean, grouped: boolean): Lifted {
    if (!this.isCorrelated(plan))
      return needsDomain ? this.joinDomain(plan) : { plan, conditions: [], standIns: new Map() };
    if (plan.kind === "filter")
      return this.liftFilter(plan.child, splitAt("and", simplify(plan.condition)), needsDomain, grouped, plan.origin);
    if (plan.kind === "join") return this.liftJoin(plan, needsDomain, grouped);
    if (!isUnary(plan)) return this.notModelled(plan);
    const groups = grouped || (!traitsOf(plan).rowByRow && plan.kind !== "distinct" && plan.kind !== "sample");
    const below = this.lift(plan.child, needsDomain || expressionsOf(plan).some(this.readsOuter), groups);
    const restated = mapExpressions(withChildren(plan, [below.plan]), (expr) => substitute(expr, below.standIns));
    return { ...below, plan: carrying(restated as UnaryPlan, this.innerColumns(below)) };
  }

  private innerColumns({ conditions }: Decorrelated): Attribute[] {
    const read = conditions.flatMap(columnsRead).filter(({ id }) => !this.outerIds.has(id));
    return [...new Map(read.map((column) => [column.id, column])).values()];
  }

  /** Only `column = something outer` means the same after grouping by that column. */
  private passesGrouping(condition: Expr): boolean {
    const [outer, inner] = partition(isCall(condition, "=") || isCall(condition, "<=>") ? condition.args : [], (arg) =>
      readsOnly(arg, this.outerIds),
    );
    return readsOnly(condition, this.outerIds) || (outer.length === 1 && inner.every(isWidenedColumn));
  }

  private liftFilter(
    child: Plan,
    parts: readonly Expr[],
    needsDomain: boolean,
    grouped: boolean,
    origin: Origin,
  ): Lifted {
    const [liftable, staying] = partition(
      parts,
      (part) => this.readsOuter(part) && (!grouped || this.passesGrouping(part)),
    );
    const below = this.lift(child, needsDomain || staying.some(this.readsOuter), grouped);
    const plan = filtered(
      below.plan,
      staying.map((part) => substitute(part, below.standIns)),
      origin,
    );
    return { ...below, plan, conditions: [...below.conditions, ...liftable] };
  }

  private liftJoin(join: Join, needsDomain: boolean, grouped: boolean): Lifted {
    const [outer, own] = partition(splitAt("and", join.condition), this.readsOuter);
    if (outer.length > 0 && isInnerLike(join.type))
      return this.liftFilter(withConditions(join, own), outer, needsDomain, grouped, join.origin);
    const liftable = SIDES.filter((side) => passesOn(join.type, side));
    if (outer.length > 0 || SIDES.some((side) => !liftable.includes(side) && this.isCorrelated(join[side])))
      return this.notModelled(join);
    const [left, right] = SIDES.map((side) => this.lift(join[side], needsDomain && side === liftable[0], grouped)) as [
      Lifted,
      Lifted,
    ];
    return {
      plan: { ...join, left: left.plan, right: right.plan },
      conditions: [...left.conditions, ...right.conditions],
      standIns: new Map([...right.standIns, ...left.standIns]),
    };
  }

  private joinDomain(right: Plan): Lifted {
    const { origin } = this;
    const columns = this.outer.map(({ name, type }) => newAttribute(name, type));
    const left: Plan = { kind: "opaque", label: DOMAIN, children: [], columns, keepsPlannerBytes: false, origin };
    return {
      plan: { kind: "join", type: "inner", left, right, condition: undefined, origin },
      conditions: columns.map((column, index) => predicate("<=>", column, this.outer[index] ?? column)),
      standIns: pairedUp(this.outer, columns),
    };
  }

  /** Correlation under a union or the padded side of an outer join is not modelled. The joins inside are still planned. */
  private notModelled(subquery: Plan): Lifted {
    const constant = ({ name, type }: Attribute): Expr => ({
      kind: "opaque",
      cause: "constant",
      label: name,
      args: [],
      type,
    });
    const standIns = pairedUp(this.outer, this.outer.map(constant));
    const plan = transformUpWithSubqueries(subquery, (operator) =>
      mapExpressions(operator, (expr) => substitute(expr, standIns)),
    );
    const args = [...this.outer, ...outputOf(plan)];
    return {
      plan,
      standIns,
      conditions: [{ kind: "opaque", cause: "unknown", label: "the correlation", args, type: { kind: "boolean" } }],
    };
  }
}

/** The operator, changed so that it passes `columns` on and keeps rows apart that differ in them. */
function carrying(plan: UnaryPlan, columns: readonly Attribute[]): Plan {
  const absent = columns.filter(({ id }) => !outputIds(plan).has(id)).map(passed);
  switch (plan.kind) {
    case "project":
      return { ...plan, columns: [...plan.columns, ...absent] };
    case "aggregate":
      return {
        ...plan,
        groupBy: [...plan.groupBy, ...columns],
        groupingSets: plan.groupingSets?.map((set) => [...set, ...columns.map((_, at) => plan.groupBy.length + at)]),
        columns: [...plan.columns, ...absent],
      };
    case "distinct":
      return { ...plan, keys: [...new Set([...plan.keys, ...columns])] };
    case "window":
      return { ...plan, partitionBy: [...plan.partitionBy, ...columns] };
    case "limit":
      return columns.length === 0 ? plan : limitWithin(plan, columns);
    case "filter":
    case "expand":
    case "eval-python":
    case "generate":
    case "sort":
    case "repartition":
    case "sample":
    case "alias":
    case "hint":
    case "cache":
    case "write":
      return plan;
  }
}

function limitWithin(limit: Plan & { kind: "limit" }, partitionBy: readonly Attribute[]): Plan {
  const { child, count, origin } = limit;
  const rank = defined("rank", { kind: "call", name: "row_number", args: [], type: INT });
  const window: Plan = {
    kind: "window",
    child: child.kind === "sort" ? child.child : child,
    partitionBy,
    orderBy: child.kind === "sort" ? child.by : [],
    added: [rank],
    origin,
  };
  const kept = predicate("<=", rank.attribute, literal(BigInt(typeof count === "number" ? count : 1)));
  return projected(filtered(window, [kept]), outputOf(limit));
}

/** `outer` are the columns of the enclosing query that `subquery` reads. Its own output comes first in the result. */
export const decorrelate = (subquery: Plan, outer: readonly Attribute[], origin: Origin): Decorrelated =>
  new Decorrelation(outer, origin).lift(subquery, false, false);
