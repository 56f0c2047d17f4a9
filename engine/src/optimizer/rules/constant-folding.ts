import { propagatesNull } from "../../analyzer";
import { memoize } from "../../base";
import {
  allOf,
  type Call,
  type Expr,
  evaluate,
  exprText,
  isAggregateCall,
  isCall,
  isDeterministic,
  isGeneratorCall,
  isIntervalLiteral,
  type Literal,
  literal,
  mapOperands,
  mapSame,
  operandsOf,
  predicate,
  someExpr,
  splitAt,
  WITH_EXPRESSIONS,
} from "../../logical";
import { type DataType, isKnown, type Scalar, sameType } from "../../spark";
import { isLiteral, keyOf } from "../expressions";
import { cannotBeNull, testsNull } from "../nullability";
import { mapExpressions } from "../rewriting";
import { operatorRule } from "../rule";
import { simplifyBoolean } from "./boolean-simplification";

/** Whether Spark works it out before the run, although its value may not be known here. */
export const isFoldable = (expr: Expr): boolean =>
  !someExpr(expr, (part) => {
    if (part.kind === "call") return isAggregateCall(part) || isGeneratorCall(part) || !isKnown(part.type);
    return part.kind === "opaque" ? part.cause !== "constant" : part.kind === "attribute" || part.kind === "subquery";
  }) && isDeterministic(expr);

/** It rests on whatever the literals that it was worked out from do. */
function folded(value: Scalar, type: DataType, operands: readonly Expr[]): Literal {
  const sources = operands.filter((operand) => operand.kind === "literal");
  const assumption = sources.find((source) => source.assumption)?.assumption;
  const fromClock = sources.some((source) => source.fromClock) || undefined;
  return { kind: "literal", value, type, folded: true, assumption, fromClock };
}

const isResult = (index: number, { args }: Call): boolean => index % 2 === 1 || index === args.length - 1;
const resultsOf = (call: Call): Expr[] => call.args.filter((_, index) => isResult(index, call));

/** `PushFoldableIntoBranches`: a test of a `CASE` of constants is a `CASE` of the test's results. */
function intoBranches(test: Call): Expr | undefined {
  const subject = test.args.find((arg) => isCall(arg, "case"));
  if (!subject || subject.args.length % 2 === 0 || test.args.some((arg) => arg !== subject && arg.kind !== "literal"))
    return undefined;
  if (
    test.type.kind !== "boolean" ||
    isAggregateCall(test) ||
    !resultsOf(subject).every(({ kind }) => kind === "literal")
  )
    return undefined;
  const tested = (result: Expr): Expr =>
    simplify(mapOperands(test, (operand) => (operand === subject ? result : operand)));
  return simplifyCase({
    ...subject,
    args: subject.args.map((arg, index) => (isResult(index, subject) ? tested(arg) : arg)),
    type: test.type,
  });
}

function simplifyCase(call: Call): Expr {
  const [when, then, ...others] = call.args;
  if (!when || !then) return when ?? literal(null, call.type);
  const results = resultsOf(call);
  if (
    call.args.length % 2 === 1 &&
    results.every((result) => result.kind === "literal" && keyOf(result) === keyOf(then))
  )
    return then;
  if (when.kind !== "literal") return call;
  return when.value === true ? then : simplifyCase({ ...call, args: others });
}

function simplifyCoalesce(call: Call): Expr {
  const args = call.args.filter((arg) => !isLiteral(arg, null));
  const [first = literal(null, call.type)] = args;
  if (args.length < 2 || first.kind === "literal") return first;
  return args.length === call.args.length ? call : { ...call, args };
}

function simplifyField(expr: Expr & { kind: "field" }): Expr {
  const { child } = expr;
  if (child.kind !== "call" || child.type.kind !== "struct") return expr;
  const index = child.type.fields.findIndex(({ name }) => name.toLowerCase() === expr.name.toLowerCase());
  if (child.name === "struct") return child.args[index] ?? expr;
  return (child.name === "named_struct" ? child.args[2 * index + 1] : undefined) ?? expr;
}

const COMPARISONS = new Set(["=", "<", "<=", ">", ">="]);

/** `UnwrapCastInBinaryComparison`: an `int` that is widened to meet a small `bigint` is compared as it is. */
function withoutWidening(call: Call): Expr | undefined {
  const [left, right] = call.args;
  if (!COMPARISONS.has(call.name) || left?.kind !== "cast" || right?.kind !== "literal") return undefined;
  const { child, type } = left;
  const fits = typeof right.value === "bigint" && BigInt.asIntN(32, right.value) === right.value;
  return fits && type.kind === "bigint" && child.type.kind === "int"
    ? { ...call, args: [child, folded(right.value, child.type, [right])] }
    : undefined;
}

const isWritten = (expr: Expr): boolean => expr.kind === "literal" || isIntervalLiteral(expr);

function simplifyPart(expr: Expr): Expr {
  const operands = operandsOf(expr);
  if (operands.some((operand) => isLiteral(operand, null)) && propagatesNull(expr)) return literal(null, expr.type);
  if (operands.length > 0 && operands.every(isWritten) && isKnown(expr.type)) {
    const value = evaluate(expr);
    if (value !== undefined) return folded(value, expr.type, operands);
  }
  if (expr.kind === "cast") return isKnown(expr.type) && sameType(expr.type, expr.child.type) ? expr.child : expr;
  if (expr.kind === "field") return simplifyField(expr);
  if (testsNull(expr) && operands[0] && isCall(operands[0], "not")) return { ...expr, args: operands[0].args };
  if (isCall(expr, "isnotnull") && operands.every(cannotBeNull)) return literal(true);
  if (isCall(expr, "case")) return simplifyCase(expr);
  if (isCall(expr, "coalesce")) return simplifyCoalesce(expr);
  if (isCall(expr, "in") && isLiteral(operands[0], null)) return literal(null, expr.type);
  if (isCall(expr, "in") && operands.length === 2 && operands[1]?.kind === "literal")
    return predicate("=", ...operands);
  return (expr.kind === "call" && (withoutWidening(expr) ?? intoBranches(expr))) || simplifyBoolean(expr);
}

const simplified = memoize((expr: Expr): Expr => simplifyPart(mapOperands(expr, simplify)));

/** The expression as `ConstantFolding` leaves it. */
export const simplify = (expr: Expr): Expr =>
  expr.kind === "attribute" || expr.kind === "literal" ? expr : simplified(expr);

const isAssumed = (expr: Expr): boolean => expr.kind === "literal" && expr.assumption !== undefined;

/** A default that lets no row pass is a switch or a blank to fill in. No join is removed for its sake. */
function openIfAssumedFalse(condition: Expr): Expr {
  const result = someExpr(condition, isAssumed) && simplify(condition);
  return result && result.kind === "literal" && result.value !== true
    ? { kind: "opaque", cause: "constant", label: exprText(condition), args: [], type: condition.type }
    : condition;
}

function simplifyCondition(condition: Expr): Expr {
  if (!someExpr(condition, isAssumed)) return simplify(condition);
  const parts = splitAt("and", condition);
  const opened = mapSame(parts, openIfAssumedFalse);
  return simplify(opened === parts ? condition : (allOf(opened) as Expr));
}

/**
 * Works out the parts of an expression that read no column. It includes Spark's small rules that this feeds, which simplify
 * NULLs, casts, conditionals, structs and booleans.
 *
 *     Filter ((a > (1 + 2)) AND true)    =>    Filter (a > 3)
 */
export const constantFolding = operatorRule({
  name: "ConstantFolding",
  on: WITH_EXPRESSIONS,
  apply: (plan) => mapExpressions(plan, plan.kind === "filter" || plan.kind === "join" ? simplifyCondition : simplify),
});
