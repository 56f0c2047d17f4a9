import { holeLabel } from "@joinlens/engine/base";
import { parseCall, parseType } from "./calls";
import type { Cursor } from "./cursor";
import { callAt, MAX_OPERATOR_RUN, parseAliased, parseExpression } from "./expressions";
import { parseLiteral } from "./literals";
import { atBoundary, atQuery, isName } from "./lookahead";
import { parseIdentifier, parseIdentifiers, parseName, parseNames } from "./names";
import type { Expression, Range } from "./nodes";
import { parseQuery } from "./queries";
import { bracketed, missing } from "./recovery";

const SIGNS: Readonly<Record<string, string>> = { "-": "negative", "+": "positive", "~": "~" };
const WITHOUT_BRACKETS = new Set(["CURRENT_DATE", "CURRENT_TIMESTAMP", "CURRENT_TIME", "CURRENT_USER"]);

function parseCase(cursor: Cursor): Expression {
  const first = cursor.next();
  const subject = cursor.at("WHEN") ? undefined : parseExpression(cursor);
  const args: Expression[] = [];
  while (cursor.accept("WHEN")) {
    const test = parseExpression(cursor);
    cursor.expect("THEN");
    args.push(subject ? callAt(test, "=", [subject, test]) : test, parseExpression(cursor));
  }
  if (cursor.accept("ELSE")) args.push(parseExpression(cursor));
  cursor.expect("END");
  return args.length < 2 ? { kind: "unknown", ...cursor.from(first) } : callAt(cursor.from(first), "case", args);
}

function parseStar(cursor: Cursor, first: Range, qualifier: readonly string[]): Expression {
  cursor.next();
  const hasList = cursor.at("EXCEPT", "(") && !atQuery(cursor, 1) && cursor.accept("EXCEPT");
  return { kind: "star", qualifier, except: hasList ? parseNames(cursor) : [], ...cursor.from(first) };
}

function parseLambda(cursor: Cursor): Expression {
  const first = cursor.peek();
  const parameters = cursor.at("(") ? parseIdentifiers(cursor) : [parseIdentifier(cursor)];
  cursor.expect("->");
  return { kind: "lambda", parameters, inner: parseExpression(cursor), ...cursor.from(first) };
}

function parseBracket(cursor: Cursor): Expression {
  const first = cursor.peek();
  if (cursor.key(cursor.pastBracket()) === "->") return parseLambda(cursor);
  if (atQuery(cursor)) {
    const keyword = cursor.peek(1);
    const query = bracketed(cursor, parseQuery);
    return { kind: "subquery", form: "scalar", negated: false, keyword, query, ...cursor.from(first) };
  }
  const [inner, ...others] = bracketed(cursor, () => cursor.list(parseAliased)) as [Expression, ...Expression[]];
  const range = cursor.from(first);
  return others.length === 0 ? { kind: "group", inner, ...range } : callAt(range, "struct", [inner, ...others]);
}

function parseNamed(cursor: Cursor): Expression {
  const first = cursor.peek();
  if (cursor.key(1) === "->") return parseLambda(cursor);
  if (cursor.at("EXISTS", "(") && atQuery(cursor, 1)) {
    const keyword = cursor.next();
    const query = bracketed(cursor, parseQuery);
    return { kind: "subquery", form: "exists", negated: false, keyword, query, ...cursor.from(first) };
  }
  const name = parseName(cursor);
  if (cursor.at(".", "*") && cursor.accept(".")) return parseStar(cursor, first, name.parts);
  if (cursor.at("(")) return parseCall(cursor, name);
  if (name.parts.includes("") || name.parts.length > MAX_OPERATOR_RUN)
    return { kind: "unknown", ...cursor.from(first) };
  if (WITHOUT_BRACKETS.has(first.key)) return callAt(name, first.key.toLowerCase(), []);
  return first.kind === "hole" ? { kind: "hole", label: holeLabel(first.value) ?? "", ...cursor.from(first) } : name;
}

function parseAtom(cursor: Cursor): Expression {
  const first = cursor.peek();
  if (first.key === "(") return parseBracket(cursor);
  if (first.key === "*") return parseStar(cursor, first, []);
  if (first.key === "CASE") return parseCase(cursor);
  if (cursor.accept("?")) return { kind: "parameter", key: cursor.markers.count++, ...cursor.from(first) };
  if (cursor.accept(":")) return { kind: "parameter", key: parseIdentifier(cursor), ...cursor.from(first) };
  if (first.kind === "hole" || first.kind === "model" || (isName(first) && (first.key === "" || !atBoundary(cursor))))
    return parseNamed(cursor);
  if (first.kind === "broken") cursor.next();
  return missing(cursor);
}

/** Databricks's `raw:store.items[0]`. */
function parseJsonPath(cursor: Cursor, inner: Expression): Expression {
  const first = cursor.peek();
  if (!cursor.at("[")) parseIdentifier(cursor);
  while (cursor.at(".") || (cursor.at("[") && cursor.key(2) === "]")) cursor.index += cursor.at(".") ? 2 : 3;
  const range = cursor.from(first);
  const path = { kind: "literal", form: "string", text: cursor.text.slice(range.start, range.end), ...range } as const;
  return callAt(cursor.from(inner), "json_path", [inner, path]);
}

function parseSuffix(cursor: Cursor, inner: Expression): Expression | undefined {
  if (cursor.accept("[")) {
    const args = [inner, parseExpression(cursor)];
    cursor.expect("]");
    return callAt(cursor.from(inner), "get", args);
  }
  if (cursor.at(".") && isName(cursor.peek(1)) && cursor.accept("."))
    return { kind: "field", inner, name: cursor.next().value, ...cursor.from(inner) };
  if (cursor.acceptAny("::", "?::")) return { kind: "cast", inner, type: parseType(cursor), ...cursor.from(inner) };
  if (cursor.accept(":")) return parseJsonPath(cursor, inner);
  if (!cursor.at("COLLATE") || !isName(cursor.peek(1)) || !cursor.accept("COLLATE")) return undefined;
  return { kind: "cast", inner, type: `string collate ${parseName(cursor).parts.at(-1)}`, ...cursor.from(inner) };
}

export function parseOperand(cursor: Cursor): Expression {
  const first = cursor.peek();
  const literal = parseLiteral(cursor);
  const sign = literal ? undefined : SIGNS[first.key];
  if (sign) {
    cursor.next();
    const args = [cursor.nested(parseOperand)];
    return callAt(cursor.from(first), sign, args);
  }
  let operand = literal ?? parseAtom(cursor);
  for (let run = 1; ; run++) {
    const longer = parseSuffix(cursor, operand);
    if (!longer) return operand;
    operand = run > MAX_OPERATOR_RUN ? { kind: "unknown", ...cursor.from(first) } : longer;
  }
}
