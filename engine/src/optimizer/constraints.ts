// Catalyst's constraints: what is known to hold in every row of an operator's output. Spark keeps a set of expressions for
// each operator. We trace one column down on demand, since only a fact about a single column can cross a join's key.
//
// Above `Filter (a > 5)` and `Join Inner, (a = c)`, the column `c` has the members `c` and `a`, is not NULL, and has the
// fact `MEMBER > 5`.

import { isNullIntolerant } from "../analyzer";
import { memoize } from "../base";
import {
  type Attribute,
  type Expr,
  isAggregateCall,
  isBarrier,
  isCall,
  isDeterministic,
  isPulledUp,
  isUnary,
  type Join,
  type NamedExpression,
  operandsOf,
  outputOf,
  type Plan,
  predicate,
  someExpr,
  splitAt,
  type Union,
} from "../logical";
import { UNKNOWN } from "../spark";
import { columnsRead, keyOf, outputIds, replaceParts, substitute, withoutRepeats } from "./expressions";
import { isInnerLike, passesOn } from "./join-types";

/** What is known of one column. */
export interface Constraints {
  /** The columns that equal it in every row, itself among them. */
  readonly members: readonly Attribute[];
  readonly notNull: boolean;
  /** Conditions that each member meets, with `MEMBER` in its place. */
  readonly facts: readonly Expr[];
}

const MEMBER: Attribute = { kind: "attribute", id: -1, name: "", type: UNKNOWN };

const MAX_FACTS = 50;
/** How many operators down a column is followed. Past that nothing is known, which at worst repeats a filter. */
const MAX_TRACED_DEPTH = 500;

export const factAbout = (fact: Expr, subject: Expr): Expr => substitute(fact, new Map([[MEMBER.id, subject]]));
export const inferredNotNull = (column: Expr): Expr => ({ inferred: true, ...predicate("isnotnull", column) });
export function isAmong(columns: readonly Attribute[], expr: Expr | undefined): boolean {
  if (expr?.kind !== "attribute") return false;
  for (let index = 0; index < columns.length; index++) if (columns[index]?.id === expr.id) return true;
  return false;
}

const nothingAbout = (column: Attribute): Constraints => ({ members: [column], notNull: false, facts: [] });

/** Whether the expression is NULL wherever one of the columns that pass `test` is. */
const isNullWith = (expr: Expr, test: (column: Attribute) => boolean): boolean =>
  expr.kind === "attribute"
    ? test(expr)
    : isNullIntolerant(expr) && operandsOf(expr).some((operand) => isNullWith(operand, test));

/** Whether Spark knows that one of those columns is not NULL where the condition is true. */
export const provesNotNull = (condition: Expr, test: (column: Attribute) => boolean): boolean =>
  isNullWith(isCall(condition, "isnotnull") ? (condition.args[0] ?? condition) : condition, test);

export const isCorrelated = (expr: Expr): boolean =>
  someExpr(expr, (part) => isPulledUp(part) && part.condition !== undefined);

function asFact(condition: Expr, members: readonly Attribute[]): Expr | undefined {
  const read = columnsRead(condition);
  const column = read[0];
  if (!column || read.length > 1 || !isAmong(members, column) || isCorrelated(condition)) return undefined;
  const onlyNotNull = isCall(condition, "isnotnull") && condition.args[0]?.kind === "attribute";
  return onlyNotNull ? undefined : substitute(condition, new Map([[column.id, MEMBER]]));
}

/** If `part` is an equality and one operand passes the test, this gives the other. */
function equated(part: Expr, test: (operand: Expr) => boolean): Expr | undefined {
  if (!isCall(part, "=")) return undefined;
  const { args } = part;
  if (test(args[0] as Expr)) return args[1];
  return test(args[1] as Expr) ? args[0] : undefined;
}

/** The columns, plain or cast, that the condition itself equates with this one. */
export const partnersOf = (condition: Expr | undefined, column: Attribute): Expr[] =>
  splitAt("and", condition).flatMap((part) => {
    const other = equated(part, (operand) => isAmong([column], operand));
    return other?.kind === "attribute" || (other?.kind === "cast" && other.child.kind === "attribute") ? other : [];
  });

/** What is known of a column in the rows that pass `condition`, given what was known of each column before. */
export function assuming(
  column: Attribute,
  condition: Expr,
  before: (column: Attribute) => Constraints,
  throughCasts = true,
): Constraints {
  const parts = splitAt("and", condition).filter(isDeterministic);
  let { members, notNull, facts } = before(column);
  const isMember = (expr: Expr): boolean => isAmong(members, expr);
  for (let index = 0; index < parts.length; index++) {
    const other = equated(parts[index] as Expr, isMember);
    if (other?.kind !== "attribute" || isMember(other)) continue;
    const known = before(other);
    members = members.concat(known.members);
    facts = facts.concat(known.facts);
    index = -1;
  }
  const isCastMember = (expr: Expr): boolean => expr.kind === "cast" && isMember(expr.child);
  for (const part of parts) {
    notNull ||= provesNotNull(part, isMember);
    const fact = asFact(part, members);
    if (fact) facts = [...facts, fact];
    const wider = throughCasts ? equated(part, isCastMember) : undefined;
    if (wider?.kind !== "attribute") continue;
    const cast: Expr = { kind: "cast", child: { ...MEMBER, type: column.type }, type: wider.type, implicit: true };
    facts = facts.concat(assuming(wider, condition, before, false).facts.map((other) => factAbout(other, cast)));
  }
  return { members, notNull, facts: withoutRepeats(facts).slice(0, MAX_FACTS) };
}

/** A computed column such as `a + 1 AS b` inherits the facts that read `a` only as `a + 1`. */
function ofComputed({ attribute, expr }: NamedExpression, below: (column: Attribute) => Constraints): Constraints {
  const read = columnsRead(expr);
  if (!read[0] || read.length > 1 || someExpr(expr, isAggregateCall)) return nothingAbout(attribute);
  const written = keyOf(substitute(expr, new Map([[read[0].id, MEMBER]])));
  const restated = below(read[0]).facts.map((fact) =>
    replaceParts(fact, (part) => (keyOf(part) === written ? attribute : undefined)),
  );
  return { ...nothingAbout(attribute), facts: restated.flatMap((condition) => asFact(condition, [attribute]) ?? []) };
}

function throughColumns(
  column: Attribute,
  columns: readonly NamedExpression[],
  below: (column: Attribute) => Constraints,
): Constraints {
  const named = columns.find(({ attribute }) => attribute.id === column.id);
  if (!named) return nothingAbout(column);
  if (named.expr.kind !== "attribute") return ofComputed(named, below);
  const { members, notNull, facts } = below(named.expr);
  const kept: Attribute[] = [];
  for (const { attribute, expr } of columns) if (isAmong(members, expr)) kept.push(attribute);
  return { members: kept, notNull, facts };
}

function restricted(constraints: Constraints, plan: Plan): Constraints {
  const ids = outputIds(plan);
  return { ...constraints, members: constraints.members.filter(({ id }) => ids.has(id)) };
}

function ofJoin(join: Join, column: Attribute, depth: number): Constraints {
  const before = (other: Attribute): Constraints => {
    const side = outputIds(join.left).has(other.id) ? "left" : "right";
    return passesOn(join.type, side) ? constraintsOn(join[side], other, depth) : nothingAbout(other);
  };
  if (!join.condition || (!isInnerLike(join.type) && join.type !== "left_semi")) return before(column);
  const constraints = assuming(column, join.condition, before);
  return join.type === "left_semi" ? restricted(constraints, join) : constraints;
}

function ofUnion(union: Union, column: Attribute, depth: number): Constraints {
  const index = union.columns.findIndex(({ id }) => id === column.id);
  const branches = union.children.map((child) => constraintsOn(child, outputOf(child)[index] ?? column, depth));
  const shared = (fact: Expr): boolean =>
    branches.every(({ facts }) => facts.some((other) => keyOf(other) === keyOf(fact)));
  return {
    members: [column],
    notNull: branches.every(({ notNull }) => notNull),
    facts: branches[0]?.facts.filter(shared) ?? [],
  };
}

function compute(plan: Plan, column: Attribute, depth: number): Constraints {
  if (plan.kind === "join") return ofJoin(plan, column, depth);
  if (plan.kind === "union") return ofUnion(plan, column, depth);
  if (!isUnary(plan) || isBarrier(plan)) return nothingAbout(column);
  const below = (other: Attribute): Constraints => constraintsOn(plan.child, other, depth);
  switch (plan.kind) {
    case "expand":
      return nothingAbout(column);
    case "filter":
      return plan.addsNoConstraints ? below(column) : assuming(column, plan.condition, below);
    case "project":
      return throughColumns(column, plan.columns, below);
    case "aggregate":
      return plan.groupingSets ? nothingAbout(column) : throughColumns(column, plan.columns, below);
    case "distinct":
      return isAmong(plan.keys, column) ? below(column) : nothingAbout(column);
    case "eval-python":
    case "window":
    case "generate":
    case "limit":
    case "sort":
    case "repartition":
    case "sample":
    case "alias":
    case "hint":
    case "write":
      return outputIds(plan.child).has(column.id) ? restricted(below(column), plan) : nothingAbout(column);
  }
}

const known = memoize((_plan: Plan) => new Map<number, Constraints>());

/** What holds for one column of the operator's output, in every row. */
export function constraintsOn(plan: Plan, column: Attribute, depth = 0): Constraints {
  if (plan.kind === "scan" || isBarrier(plan) || depth > MAX_TRACED_DEPTH) return nothingAbout(column);
  const byColumn = known(plan);
  const constraints = byColumn.get(column.id) ?? compute(plan, column, depth + 1);
  byColumn.set(column.id, constraints);
  return constraints;
}
