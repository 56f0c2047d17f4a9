// Catalyst's tree patterns: a few bits for each operator that say what its subtree holds. Most plans hold little, so
// the executor can skip most rules and most subtrees.
import {
  type Attribute,
  type Call,
  childrenOf,
  drawsAtRandom,
  type Expr,
  expressionsOf,
  type Filter,
  isBinary,
  isLeaf,
  isUnary,
  type Join,
  mapChildren,
  mapSubqueries,
  type NamedExpression,
  operandsOf,
  type Plan,
  splitAt,
} from "../logical";
import { columnsRead, isPythonUdf, outputIds, readsColumns, withoutRepeats } from "./expressions";
import { isLeftExistence } from "./join-types";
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
  "left-existence-join": 1 << 13,
  "lateral-join": 1 << 14,
  /** A filter that is not over a scan or a cache, or a join with a repeated test or a test of one side alone. */
  "unplaced-condition": 1 << 15,
  /** A filter right over joins, or an inner join that may lack a condition between its sides. */
  "unordered-joins": 1 << 16,
  /** Local rows, or a join whose condition is a literal. */
  "maybe-empty": 1 << 17,
  /** An output column that reads no other. */
  "constant-column": 1 << 18,
  literal: 1 << 19,
  field: 1 << 20,
  subquery: 1 << 21,
  or: 1 << 22,
  /** A test for NULL that the optimizer did not infer. */
  "null-test": 1 << 23,
  /** Such a test, or a `count` of anything but a literal. */
  "reads-nullability": 1 << 24,
  nondeterministic: 1 << 25,
  "python-udf": 1 << 26,
} as const;

/** The patterns that show through a subquery or a cache. The few rules that look inside those need no others. */
const SEEN_FROM_OUTSIDE = BITS.alias | BITS.view | BITS.hint | BITS.join | BITS.nondeterministic;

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
  else if (expr.kind === "subquery") bits |= BITS.subquery | (patternsOf(expr.plan) & SEEN_FROM_OUTSIDE);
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

function readsBothSides(part: Expr, rightIds: ReadonlySet<number>): boolean {
  const columns = columnsRead(part);
  let onRight = 0;
  for (let index = 0; index < columns.length; index++) if (rightIds.has((columns[index] as Attribute).id)) onRight++;
  return onRight > 0 && onRight < columns.length;
}

function conditionBits({ right, condition }: Join): number {
  if (!condition) return BITS["unordered-joins"];
  const parts = splitAt("and", condition);
  const rightIds = outputIds(right);
  const placed = parts.every((part) => readsBothSides(part, rightIds)) && withoutRepeats(parts) === parts;
  if (placed) return exprBits(condition);
  const maybeEmpty = condition.kind === "literal" ? BITS["maybe-empty"] : 0;
  return exprBits(condition) | BITS["unplaced-condition"] | BITS["unordered-joins"] | maybeEmpty;
}

const joinBits = (join: Join): number =>
  BITS.join |
  conditionBits(join) |
  (join.written?.form === "lateral" ? BITS["lateral-join"] : 0) |
  (isLeftExistence(join.type) ? BITS["left-existence-join"] : 0);

function filterBits({ child, condition }: Filter): number {
  if (child.kind === "scan" || child.kind === "cache") return exprBits(condition);
  const overJoins = child.kind === "join" || (child.kind === "project" && holds(child, "join"));
  return exprBits(condition) | BITS["unplaced-condition"] | (overJoins ? BITS["unordered-joins"] : 0);
}

const expressionBits = (plan: Plan): number => expressionsOf(plan).reduce((bits, expr) => bits | exprBits(expr), 0);

function operatorBits(plan: Plan): number {
  switch (plan.kind) {
    case "project":
      return columnBits(plan.columns);
    case "filter":
      return filterBits(plan);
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
    case "union":
    case "limit":
    case "sort":
    case "generate":
    case "set-operation":
      return BITS[plan.kind] | expressionBits(plan);
    case "cache":
      return BITS.cache;
    case "scan":
    case "range":
    case "one-row":
    case "opaque":
      return 0;
    case "distinct":
    case "expand":
    case "eval-python":
    case "window":
    case "sample":
    case "write":
      return expressionBits(plan);
  }
}

/** The bits of all that a plan holds. */
export const patternsOf: (plan: Plan) => number = derived<number>((plan, of) => {
  const own = operatorBits(plan);
  if (isUnary(plan)) return own | (plan.kind === "cache" ? of(plan.child) & SEEN_FROM_OUTSIDE : of(plan.child));
  if (isBinary(plan)) return own | of(plan.left) | of(plan.right);
  return isLeaf(plan) ? own : plan.children.reduce((bits, child) => bits | of(child), own);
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
