import { parseJoinType } from "@joinlens/engine/analyzer";
import { type Cursor, PastLimit } from "./cursor";
import { parseAliased, parseCondition, parseExpression } from "./expressions";
import { atClause, atExtension, atJoin, atPivot, isName } from "./lookahead";
import { atBareAlias, parseIdentifier, parseNames, parseTableAlias } from "./names";
import type { Criteria, Expression, Join, Pivot, Relation } from "./nodes";
import { parseOperand } from "./operands";
import { bracketed, skipUntil } from "./recovery";
import { parsePrimary } from "./sources";

const MAX_FROM_PARTS = 1000;

const atNextPart = (cursor: Cursor): boolean => cursor.at(",") || atExtension(cursor) || atClause(cursor);

function parseCriteria(cursor: Cursor): Criteria | undefined {
  const first = cursor.peek();
  // A placeholder, or anything else that is left over, may hide the condition.
  if (first.kind === "hole" && !atJoin(cursor)) cursor.next();
  else skipUntil(cursor, () => cursor.at("ON") || cursor.at("USING") || atNextPart(cursor));
  const keyword = cursor.peek();
  if (cursor.accept("ON")) return { kind: "on", condition: parseCondition(cursor), ...cursor.from(keyword) };
  if (cursor.accept("USING")) return { kind: "using", names: parseNames(cursor), ...cursor.from(keyword) };
  return keyword === first ? undefined : { kind: "unknown", ...cursor.from(first) };
}

export function parseJoin(cursor: Cursor, left: Relation): Join {
  const first = cursor.peek();
  let words = "";
  while (!cursor.at("JOIN")) words += cursor.next().key;
  const keyword = cursor.next();
  const operator = cursor.from(first);
  const type = first.kind === "hole" ? undefined : parseJoinType(words.replace("NATURAL", "") || "inner");
  const right = parsePrimary(cursor);
  const natural = words.includes("NATURAL") ? ({ kind: "natural", ...operator } as const) : undefined;
  const criteria = natural ?? (type === "cross" && cursor.peek().kind === "hole" ? undefined : parseCriteria(cursor));
  return { kind: "join", type, comma: false, operator, keyword, left, right, criteria, ...cursor.from(left) };
}

function parseCommaJoin(cursor: Cursor, left: Relation): Relation {
  const operator = cursor.next();
  const right = parsePrimary(cursor);
  const { source } = right;
  if (source.kind === "unknown") return left;
  const keyword = source.kind === "table" ? source : { start: source.start, end: source.start + 1 };
  return { kind: "join", type: "inner", comma: true, operator, keyword, left, right, ...cursor.from(left) };
}

function parseLateralView(cursor: Cursor, input: Relation): Relation {
  const keyword = { start: cursor.next().start, end: cursor.next().end };
  const outer = cursor.accept("OUTER");
  const generator = parseOperand(cursor);
  const qualifier = atBareAlias(cursor) ? parseIdentifier(cursor) : undefined;
  const names = cursor.accept("AS") || atBareAlias(cursor) ? [parseIdentifier(cursor)] : [];
  while (names.length > 0 && cursor.at(",") && isName(cursor.peek(1)) && cursor.key(2) !== "." && cursor.accept(","))
    names.push(parseIdentifier(cursor));
  return { kind: "lateral-view", input, keyword, generator, outer, qualifier, names, ...cursor.from(input) };
}

function parsePivotAggregate(cursor: Cursor): Expression {
  const inner = parseExpression(cursor);
  if (!cursor.accept("AS") && (cursor.at("FOR") || !atBareAlias(cursor))) return inner;
  return { kind: "aliased", inner, names: [parseIdentifier(cursor)], ...cursor.from(inner) };
}

function parsePivotSpec(cursor: Cursor): Pivot["spec"] {
  const aggregates = cursor.list(parsePivotAggregate);
  cursor.expect("FOR");
  const column = parseOperand(cursor);
  cursor.expect("IN");
  return { aggregates, column, values: bracketed(cursor, () => cursor.list(parseAliased)) };
}

export function parsePivot(cursor: Cursor, input: Relation): Pivot {
  const spec = cursor.next().key === "PIVOT" ? bracketed(cursor, parsePivotSpec) : undefined;
  if (!spec && cursor.acceptAny("INCLUDE", "EXCLUDE")) cursor.expect("NULLS");
  if (!spec) cursor.skipBracket();
  return { kind: "pivot", input, spec, alias: parseTableAlias(cursor), ...cursor.from(input) };
}

/** Commas and `JOIN`s bind alike, from left to right, as they do in Spark by default. */
export function extendRelation(cursor: Cursor, first: Relation): Relation {
  for (let relation = first, parts = 1; ; parts++) {
    if (parts > MAX_FROM_PARTS)
      throw new PastLimit(`A FROM clause holds more than the limit of ${MAX_FROM_PARTS} joins.`, cursor.peek());
    const isHole = cursor.peek().kind === "hole";
    if (atJoin(cursor)) relation = parseJoin(cursor, relation);
    else if (cursor.at(",")) relation = parseCommaJoin(cursor, relation);
    else if (cursor.at("LATERAL", "VIEW")) relation = parseLateralView(cursor, relation);
    else if (atPivot(cursor)) relation = parsePivot(cursor, relation);
    else if (atClause(cursor) || isHole) return relation;
    else skipUntil(cursor, atNextPart);
  }
}

export const parseRelations = (cursor: Cursor): Relation => extendRelation(cursor, parsePrimary(cursor));
