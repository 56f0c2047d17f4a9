import { callTerm, type Term, unknownTerm } from "@joinlens/engine/analyzer";
import { parseDataType, STRING, UNKNOWN } from "@joinlens/engine/spark";
import type { Call, Expression, Literal, Name, Subquery, WindowSpec } from "../syntax/nodes";
import { hasHole } from "../syntax/placeholders";
import { isCallOf, ungrouped } from "../syntax/walk";
import { constantTerm, literalTerm, numberTerm } from "./literals";
import { lowerQuery } from "./queries";
import type { Scope } from "./scope";
import { argumentFor, withSettings } from "./variables";

/** Of named windows that each build on another. */
const MAX_WINDOW_REFERENCES = 20;

/** Pairs neighbours, so that ten thousand `OR`s do not make a tree as deep. A short run leans left, as it is read. */
function balanced(name: string, terms: readonly Term[]): Term {
  if (terms.length <= 16) return terms.reduce((left, right) => callTerm(name, left, right));
  const middle = terms.length >>> 1;
  return callTerm(name, balanced(name, terms.slice(0, middle)), balanced(name, terms.slice(middle)));
}

function windowKeys(scope: Scope, spec: WindowSpec): Pick<WindowSpec, "partitionBy" | "orderBy"> {
  const chain = [spec];
  for (const { named } of chain) {
    const base = named === undefined ? undefined : scope.block?.select.windows?.get(named.toLowerCase());
    if (base && chain.length < MAX_WINDOW_REFERENCES) chain.push(base);
  }
  return { partitionBy: chain.flatMap((link) => link.partitionBy), orderBy: chain.flatMap((link) => link.orderBy) };
}

function callOf(scope: Scope, { name, args, distinct, over }: Call): Term {
  const isLogical = name === "and" || name === "or" || name === "not";
  const terms = args.map((arg) => (isLogical ? conditionTerm(scope, arg) : termOf(scope, arg)));
  if (isLogical && name !== "not" && terms.length > 0) return balanced(name, terms);
  const call: Term = { kind: "call", name, args: terms, distinct };
  if (!over) return call;
  const { partitionBy, orderBy } = windowKeys(scope, over);
  return { kind: "windowed", call, partitionBy: termsOf(scope, partitionBy), orderBy: termsOf(scope, orderBy) };
}

function subqueryOf(scope: Scope, subquery: Subquery): Term {
  const { form, value, keyword, query, negated } = subquery;
  const bare = value && ungrouped(value);
  const term: Term = {
    kind: "subquery",
    form,
    values: termsOf(scope, isCallOf(bare, "struct") ? bare.args : bare ? [bare] : []),
    query: () => lowerQuery(scope, query),
    origin: scope.origin(keyword, subquery),
  };
  return negated ? callTerm("not", term) : term;
}

function nameOf(scope: Scope, name: Name): Term {
  if (!name.parts.some(hasHole)) {
    const isVariable = name.parts.length === 1 && scope.session.declared.variables.has(name.parts.join().toLowerCase());
    return isVariable ? constantTerm(name.parts.join()) : { kind: "name", parts: name.parts };
  }
  const parts = name.parts.map((part) => withSettings(scope, part));
  const label = parts.at(-1) as string;
  if (!hasHole(label)) return { kind: "name", parts };
  return { kind: "opaque", cause: "unknown", label, args: [{ kind: "star", qualifier: parts.slice(0, -1) }] };
}

function literalOf(scope: Scope, written: Literal): Term {
  // Braces that are written as escapes make no placeholder.
  if (!hasHole(written.text) || !scope.textOf(written).includes("{")) return literalTerm(written);
  const text = withSettings(scope, written.text);
  return written.form === "string" && hasHole(text) ? constantTerm(text, STRING) : literalTerm({ ...written, text });
}

/** What a placeholder is known to stand for. */
function filledHole(scope: Scope, label: string): Term | undefined {
  const formatted = scope.source.options.formatted?.get(label);
  if (formatted && "kind" in formatted) return formatted;
  const text = withSettings(scope, `\${${label}}`);
  return /^-?\d+(?:\.\d+)?$/.test(text) ? numberTerm(text) : undefined;
}

/** As an operand, a placeholder is taken for a value. */
export function termOf(scope: Scope, expression: Expression): Term {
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
      return argumentFor(scope, expression.key) ?? constantTerm(scope.textOf(expression));
    case "hole":
      return filledHole(scope, expression.label) ?? constantTerm(expression.label);
    case "group":
      return termOf(scope, expression.inner);
    case "cast":
      return { kind: "cast", child: termOf(scope, expression.inner), type: parseDataType(expression.type) ?? UNKNOWN };
    case "field":
      return { kind: "field", child: termOf(scope, expression.inner), name: expression.name };
    case "aliased":
      return { kind: "alias", child: conditionTerm(scope, expression.inner), names: expression.names };
    case "lambda":
      return { kind: "lambda", parameters: expression.parameters, body: termOf(scope, expression.inner) };
    case "unknown":
      return unknownTerm("unread SQL");
  }
}

export const termsOf = (scope: Scope, expressions: readonly Expression[]): Term[] =>
  expressions.map((expression) => termOf(scope, expression));

/** Where it stands alone, as a condition or a key, a placeholder may read any column. */
export function conditionTerm(scope: Scope, expression: Expression): Term {
  const bare = ungrouped(expression);
  return bare.kind === "hole" ? (filledHole(scope, bare.label) ?? unknownTerm(bare.label)) : termOf(scope, bare);
}

/** In a select list, a placeholder or unread text may be any number of columns. */
export function itemTerm(scope: Scope, expression: Expression): Term {
  if (expression.kind === "hole") return filledHole(scope, expression.label) ?? { kind: "unknown-columns" };
  return expression.kind === "unknown" ? { kind: "unknown-columns" } : termOf(scope, expression);
}
