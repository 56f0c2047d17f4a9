// Catalyst's tree patterns: a few bits for each operator that say what its subtree holds. Most plans hold little, so
// the executor can skip most rules and most subtrees.
import {
  type Call,
  childrenOf,
  drawsAtRandom,
  type Expr,
  expressionsOf,
  type Join,
  mapChildren,
  mapSubqueries,
  type NamedExpression,
  operandsOf,
  type Plan,
  splitAt,
} from "../logical";
import { isPythonUdf, outputIds, readsColumns, readsOnly, withoutRepeats } from "./expressions";
import { isInnerLike, isLeftExistence } from "./join-types";
import { testsNull } from "./nullability";
import { derived } from "./transform";

const BITS = {
  alias: 1 << 0,
  /** An alias of a CTE, or of a view that SQL defined. */
  view: 1 << 1,
  hint: 1 << 2,
  cache: 1 << 3,
  local: 1 << 4,
  union: 1 << 5,
  limit: 1 << 6,
  sort: 1 << 7,
  generate: 1 << 8,
  aggregate: 1 << 9,
  "set-operation": 1 << 10,
  "shared-cte": 1 << 11,
  join: 1 << 12,
  /** A filter that is not over a scan, or a join whose condition is anything but different tests of both its sides. */
  "unplaced-condition": 1 << 26,
  "inner-join": 1 << 13,
  "left-existence-join": 1 << 14,
  "lateral-join": 1 << 15,
  /** A join whose condition is a literal, or local rows. */
  "maybe-empty": 1 << 16,
  /** An output column that reads no other. */
  "constant-column": 1 << 17,
  literal: 1 << 18,
  field: 1 << 19,
  subquery: 1 << 20,
  or: 1 << 21,
  "null-test": 1 << 22,
  /** `count` of something other than a literal, or a test for NULL that the optimizer did not infer. */
  "reads-nullability": 1 << 23,
  nondeterministic: 1 << 24,
  "python-udf": 1 << 25,
} as const;

export type Pattern = keyof typeof BITS;

export const bitsOf = (patterns: readonly Pattern[]): number =>
  patterns.reduce((bits, pattern) => bits | BITS[pattern], 0);

function callBits(call: Call): number {
  if (call.name === "or") return BITS.or;
  if (call.name === "count") return call.args[0]?.kind === "literal" ? 0 : BITS["reads-nullability"];
  return testsNull(call) && !call.inferred ? BITS["null-test"] | BITS["reads-nullability"] : 0;
}

function exprBits(expr: Expr): number {
  if (expr.kind === "attribute") return 0;
  if (expr.kind === "literal") return BITS.literal;
  let bits = drawsAtRandom(expr) ? BITS.nondeterministic : 0;
  if (expr.kind === "call") bits |= callBits(expr);
  else if (expr.kind === "field") bits |= BITS.field;
  else if (expr.kind === "subquery") bits |= BITS.subquery | patternsOf(expr.plan);
  else if (isPythonUdf(expr)) bits |= BITS["python-udf"];
  const operands = operandsOf(expr);
  for (let index = 0; index < operands.length; index++) bits |= exprBits(operands[index] as Expr);
  return bits;
}

function columnBits(columns: readonly NamedExpression[]): number {
  let bits = 0;
  for (let index = 0; index < columns.length; index++) {
    const { expr } = columns[index] as NamedExpression;
    if (expr.kind !== "attribute") bits |= exprBits(expr) | (readsColumns(expr) ? 0 : BITS["constant-column"]);
  }
  return bits;
}

function isPlaced({ type, left, right, condition }: Join): boolean {
  if (!condition) return !isInnerLike(type);
  const parts = splitAt("and", condition);
  const readsBoth = (part: Expr): boolean => !readsOnly(part, outputIds(left)) && !readsOnly(part, outputIds(right));
  return parts.every(readsBoth) && withoutRepeats(parts) === parts;
}

function joinBits(join: Join): number {
  const { type, condition, written } = join;
  let bits = BITS.join | (condition ? exprBits(condition) : 0);
  if (!isPlaced(join)) bits |= BITS["unplaced-condition"];
  if (condition?.kind === "literal") bits |= BITS["maybe-empty"];
  if (written?.form === "lateral") bits |= BITS["lateral-join"];
  if (isInnerLike(type)) return bits | BITS["inner-join"];
  return isLeftExistence(type) ? bits | BITS["left-existence-join"] : bits;
}

const expressionBits = (plan: Plan): number => expressionsOf(plan).reduce((bits, expr) => bits | exprBits(expr), 0);

function operatorBits(plan: Plan): number {
  switch (plan.kind) {
    case "project":
      return columnBits(plan.columns);
    case "filter":
      return exprBits(plan.condition) | (plan.child.kind === "scan" ? 0 : BITS["unplaced-condition"]);
    case "join":
      return joinBits(plan);
    case "aggregate":
      return BITS.aggregate | columnBits(plan.columns) | expressionBits(plan);
    case "alias":
      return plan.of === "cte" || plan.of === "sql-view" ? BITS.alias | BITS.view : BITS.alias;
    case "local":
      return BITS.local | BITS["maybe-empty"];
    case "repartition":
      return (plan.sharesCte ? BITS["shared-cte"] : 0) | expressionBits(plan);
    case "hint":
    case "cache":
    case "union":
    case "limit":
    case "sort":
    case "generate":
    case "set-operation":
      return BITS[plan.kind] | expressionBits(plan);
    case "scan":
    case "range":
    case "one-row":
    case "opaque":
    case "distinct":
    case "window":
    case "sample":
    case "write":
      return expressionBits(plan);
  }
}

/** The bits of all that a plan holds, in its subqueries and under its caches too. */
export const patternsOf: (plan: Plan) => number = derived<number>((plan, of) => {
  let bits = operatorBits(plan);
  const children = childrenOf(plan);
  for (let index = 0; index < children.length; index++) bits |= of(children[index] as Plan);
  return bits;
});

export const holds = (plan: Plan, pattern: Pattern): boolean => (patternsOf(plan) & BITS[pattern]) !== 0;

/** Applies a rule from the leaves up, in subqueries and under caches too, to each operator whose tree holds the pattern. */
export const transformUpWhere = (root: Plan, pattern: Pattern, rule: (plan: Plan) => Plan): Plan =>
  derived<Plan>(
    (plan, of) => {
      if (!holds(plan, pattern)) return plan;
      const rewritten = mapChildren(plan, of);
      return rule(holds(plan, "subquery") ? mapSubqueries(rewritten, of) : rewritten);
    },
    childrenOf,
    new Map(),
  )(root);
