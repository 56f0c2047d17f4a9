import { type UnresolvedExpr, unknownExpr, unresolvedFunction } from "@joinlens/engine/analyzer";
import { hasHole, type Phrase } from "@joinlens/engine/base";
import { literal, UNKNOWN_FRAME } from "@joinlens/engine/logical";
import { parseDataType, STRING, UNKNOWN } from "@joinlens/engine/spark";
import { allOf } from "../../jinja";
import { nameParts } from "../syntax/name-parts";
import type { Call, Expression, Literal, Name, Subquery } from "../syntax/nodes";
import { parseLoneExpression } from "../syntax/parse";
import { descendantsOf, inlinedWindow, isCallOf, type Node, ungrouped } from "../syntax/walk";
import { constantExpr, literalExpr } from "./literals";
import { lowerQuery } from "./queries";
import type { Scope } from "./scope";
import { argumentFor, assumedIn, filledName, filledValue, withDollarNames } from "./variables";

/** In characters. A longer value is not read as SQL. */
const MAX_VALUE_LENGTH = 100_000;

/** Pairs neighbours, so that ten thousand `OR`s do not make a tree as deep. A short run leans left, as it is read. */
function balanced(name: string, exprs: readonly UnresolvedExpr[]): UnresolvedExpr {
  if (exprs.length <= 16) return exprs.reduce((left, right) => unresolvedFunction(name, left, right));
  const middle = exprs.length >>> 1;
  return unresolvedFunction(name, balanced(name, exprs.slice(0, middle)), balanced(name, exprs.slice(middle)));
}

function callOf(scope: Scope, written: Call): UnresolvedExpr {
  const { name, args, distinct, over } = written;
  const isLogical = name === "and" || name === "or" || name === "not";
  if (name === "getargument" && args[0]?.kind === "literal") return parameterExpr(scope, args[0].text);
  const exprs = args.flatMap((arg, index) => {
    const listed = name === "in" && index > 0 && arg.kind === "hole" ? filledList(scope, arg.label) : undefined;
    return listed ?? (isLogical ? conditionExpr(scope, arg) : exprOf(scope, arg));
  });
  if (isLogical && name !== "not" && exprs.length > 0) return balanced(name, exprs);
  const call: UnresolvedExpr = { kind: "call", name, args: exprs, distinct };
  if (!over) return call;
  const { named, partitionBy, orderBy, frame } = inlinedWindow(over, scope.block?.select);
  return {
    kind: "windowed",
    call,
    partitionBy: named === undefined ? partitionBy.map((key) => conditionExpr(scope, key)) : [unknownExpr(named)],
    orderBy: exprsOf(scope, orderBy),
    frame: named === undefined ? frame : UNKNOWN_FRAME,
    origin: scope.origin(over.callee, written),
  };
}

function subqueryOf(scope: Scope, subquery: Subquery): UnresolvedExpr {
  const { form, value, keyword, query, negated } = subquery;
  const bare = value && ungrouped(value);
  const expr: UnresolvedExpr = {
    kind: "subquery",
    form,
    values: exprsOf(scope, isCallOf(bare, "struct") ? bare.args : bare ? [bare] : []),
    query: () => lowerQuery(scope, query),
    origin: scope.origin(keyword, subquery),
  };
  return negated ? unresolvedFunction("not", expr) : expr;
}

function nameOf(scope: Scope, name: Name): UnresolvedExpr {
  if (!name.parts.some(hasHole)) {
    const isVariable = name.parts.length === 1 && scope.session.declared.variables.has(name.parts.join().toLowerCase());
    return isVariable ? constantExpr(name.parts.join()) : { kind: "name", parts: name.parts };
  }
  const parts = name.parts.flatMap((part, index) => {
    const { text } = index < name.parts.length - 1 ? filledName(scope, part) : filledValue(scope, part);
    return text === part ? part : nameParts(text);
  });
  const label = parts.at(-1) as string;
  if (!hasHole(label)) return { kind: "name", parts };
  return { kind: "opaque", cause: "unknown", label, args: [{ kind: "star", qualifier: parts.slice(0, -1) }] };
}

const assuming = (expr: UnresolvedExpr, assumption: Phrase | undefined): UnresolvedExpr =>
  assumption && expr.kind === "literal" ? { ...expr, assumption } : expr;

function literalOf(scope: Scope, written: Literal): UnresolvedExpr {
  const assumed = assumedIn(scope, written);
  // Braces that are written as escapes make no placeholder.
  if (!written.text.includes("$") || !/[${]/.test(scope.textOf(written)))
    return assuming(literalExpr(written), allOf(assumed));
  const { text, assumption } = filledValue(scope, withDollarNames(scope, written.text));
  if (written.form === "string" && hasHole(text)) return constantExpr(text, STRING);
  return assuming(literalExpr({ ...written, text }), allOf([assumption, ...assumed]));
}

/** A widget's or a job's parameter is a string, whatever it spells. */
function parameterExpr(scope: Scope, name: string): UnresolvedExpr {
  const { text, assumption } = filledValue(scope, `\${${name}}`);
  return hasHole(text) ? constantExpr(text) : assuming(literal(text), assumption);
}

/** The others would need a place in the source, which a value does not have. */
const isPlain = (node: Node): boolean =>
  node.kind === "call" ? !node.over : /^(?:name|literal|group|cast|field|aliased)$/.test(node.kind);

/** The expressions, parted by commas, that a placeholder's value spells. Spark puts the value in as text. */
function filledList(scope: Scope, label: string): UnresolvedExpr[] | undefined {
  const formatted = scope.source.options.formatted?.get(label);
  if (formatted) return "kind" in formatted ? [formatted] : undefined;
  const { text, assumption } = filledValue(scope, `\${${label}}`);
  const list = /[${]/.test(text) || text.length > MAX_VALUE_LENGTH ? undefined : parseLoneExpression(`array(${text})`);
  if (!isCallOf(list, "array") || list.args.length === 0 || !descendantsOf(list.args).every(isPlain)) return undefined;
  return list.args.map((item) => assuming(exprOf(scope, item), assumption));
}

/** What a placeholder is known to stand for. */
export function filledHole(scope: Scope, label: string): UnresolvedExpr | undefined {
  const [only, another] = filledList(scope, label) ?? [];
  return another ? undefined : only;
}

/** As an operand, a placeholder is taken for a value. */
export function exprOf(scope: Scope, expression: Expression): UnresolvedExpr {
  scope.countTerms(1);
  switch (expression.kind) {
    case "name":
      return nameOf(scope, expression);
    case "literal":
      return literalOf(scope, expression);
    case "star": {
      const except = expression.except.flatMap(({ parts }) => parts.slice(-1));
      return { kind: "star", qualifier: expression.qualifier, except };
    }
    case "call":
      return callOf(scope, expression);
    case "subquery":
      return subqueryOf(scope, expression);
    case "parameter":
      return (
        argumentFor(scope, expression.key) ??
        (typeof expression.key === "string" ? parameterExpr(scope, expression.key) : constantExpr("?"))
      );
    case "hole":
      return filledHole(scope, expression.label) ?? constantExpr(`\${${expression.label}}`);
    case "group":
      return exprOf(scope, expression.inner);
    case "cast":
      return { kind: "cast", child: exprOf(scope, expression.inner), type: parseDataType(expression.type) ?? UNKNOWN };
    case "field":
      return { kind: "field", child: exprOf(scope, expression.inner), name: expression.name };
    case "aliased":
      return {
        kind: "alias",
        child: conditionExpr(scope, expression.inner),
        names: expression.names.map((name) => (hasHole(name) ? filledValue(scope, name).text : name)),
      };
    case "lambda":
      return { kind: "lambda", parameters: expression.parameters, body: exprOf(scope, expression.inner) };
    case "unknown":
      return unknownExpr("unread SQL");
  }
}

export const exprsOf = (scope: Scope, expressions: readonly Expression[]): UnresolvedExpr[] =>
  expressions.map((expression) => exprOf(scope, expression));

/** Where it stands alone, as a condition or a key, a placeholder may read any column. */
export function conditionExpr(scope: Scope, expression: Expression): UnresolvedExpr {
  const bare = ungrouped(expression);
  return bare.kind === "hole"
    ? (filledHole(scope, bare.label) ?? unknownExpr(`\${${bare.label}}`))
    : exprOf(scope, bare);
}

/** In a select list, a placeholder or unread text may be any number of columns. */
export function itemExpr(scope: Scope, expression: Expression): UnresolvedExpr {
  if (expression.kind === "hole") return filledHole(scope, expression.label) ?? { kind: "unknown-columns" };
  return expression.kind === "unknown" ? { kind: "unknown-columns" } : exprOf(scope, expression);
}
