import { parseCall } from "./calls";
import type { Cursor } from "./cursor";
import { parseAliased, parseExpression } from "./expressions";
import { atBoundary, atQuery, isName } from "./lookahead";
import { parseName, parseTableAlias } from "./names";
import type { Expression, Primary, PrimarySource } from "./nodes";
import { parseOperand } from "./operands";
import { parseQuery } from "./queries";
import { bracketed, passOver } from "./recovery";
import { parseRelations } from "./relations";

/** A table's name, or the bracket of `IDENTIFIER(…)`. */
export function parseTableName(cursor: Cursor): Expression {
  if (cursor.at(":")) return parseOperand(cursor);
  return cursor.at("IDENTIFIER", "(") && cursor.accept("IDENTIFIER") ? parseOperand(cursor) : parseName(cursor);
}

/** Time travel and read options, which leave it the same table. */
function skipTableOptions(cursor: Cursor): void {
  if (cursor.accept("@")) cursor.next();
  const ahead = cursor.at("FOR") ? 1 : 0;
  if (/^(?:SYSTEM_)?(?:VERSION|TIME|TIMESTAMP)$/.test(cursor.key(ahead)) && cursor.key(ahead + 2) === "OF") {
    cursor.index += ahead + 3;
    parseExpression(cursor);
  }
  if (cursor.at("WITH", "(") && cursor.accept("WITH")) cursor.skipBracket();
}

function parseRow(cursor: Cursor): Expression[] {
  const isList = cursor.at("(") && !atQuery(cursor);
  return isList ? bracketed(cursor, () => cursor.list(parseAliased)) : [parseExpression(cursor)];
}

function parseRows(cursor: Cursor): Expression[][] {
  const rows = [parseRow(cursor)];
  while (cursor.key(1) !== "VALUES" && cursor.accept(",")) rows.push(parseRow(cursor));
  return rows;
}

function atStream(cursor: Cursor): boolean {
  if (!cursor.accept("STREAM")) return false;
  const readsTable = !atBoundary(cursor) && cursor.peek().kind !== "symbol";
  cursor.index--;
  return readsTable || cursor.key(1) === "(";
}

function parseStream(cursor: Cursor): PrimarySource {
  const first = cursor.next();
  const source = cursor.at("(") ? bracketed(cursor, () => cursor.nested(parseSource)) : cursor.nested(parseSource);
  return source.kind === "table" ? { ...source, streaming: true, ...cursor.from(first) } : source;
}

function parseSource(cursor: Cursor): PrimarySource {
  const first = cursor.peek();
  if (cursor.at("(")) {
    if (atQuery(cursor)) return { kind: "derived", query: bracketed(cursor, parseQuery), ...cursor.from(first) };
    return { kind: "nested", relation: bracketed(cursor, () => cursor.nested(parseRelations)), ...cursor.from(first) };
  }
  if (first.key === "VALUES" && atQuery(cursor) && cursor.accept("VALUES"))
    return { kind: "values", rows: parseRows(cursor), ...cursor.from(first) };
  if (atStream(cursor)) return parseStream(cursor);
  const isTable = isName(first) || first.kind === "model" || first.kind === "string" || first.key === ":";
  if (!isTable || (first.key !== "" && atBoundary(cursor))) {
    cursor.damaged = true;
    return { kind: "unknown", ...cursor.from(first) };
  }
  const name = parseTableName(cursor);
  if (name.kind === "name" && cursor.at("(") && !atQuery(cursor)) {
    const call = parseCall(cursor, name);
    return call.kind === "call" ? { kind: "function", call, ...cursor.from(first) } : { ...call, kind: "unknown" };
  }
  skipTableOptions(cursor);
  return { kind: "table", name, streaming: false, model: first.kind === "model", ...cursor.from(first) };
}

export function parseSample(cursor: Cursor): Primary["sample"] {
  if (!cursor.at("TABLESAMPLE", "(")) return undefined;
  cursor.next();
  const [amount, unit] = [Number(cursor.peek(1).value), cursor.key(2)];
  const bucket = cursor.key(1) === "BUCKET" ? Number(cursor.peek(2).value) / Number(cursor.peek(5).value) : Number.NaN;
  cursor.skipBracket();
  if (cursor.accept("REPEATABLE")) cursor.skipBracket();
  if (unit === "ROWS" && Number.isInteger(amount)) return { rows: amount };
  const fraction = unit === "PERCENT" ? amount / 100 : bucket;
  return { fraction: Number.isFinite(fraction) ? fraction : undefined };
}

function skipWatermark(cursor: Cursor): void {
  if (!cursor.at("WATERMARK") || !isName(cursor.peek(1)) || !["DELAY", "(", "AS", "."].includes(cursor.key(2))) return;
  passOver(cursor, () => cursor.at("DELAY", "OF"));
  if (cursor.accept("DELAY", "OF")) parseOperand(cursor);
}

/** One table, subquery or function of a `FROM` clause, with its alias. */
export function parsePrimary(cursor: Cursor): Primary {
  const first = cursor.peek();
  const lateral = cursor.accept("LATERAL");
  const source = parseSource(cursor);
  const sample = parseSample(cursor);
  skipWatermark(cursor);
  const alias = parseTableAlias(cursor);
  skipWatermark(cursor);
  return { kind: "primary", source, lateral, sample: sample ?? parseSample(cursor), alias, ...cursor.from(first) };
}

export const primaryOf = (source: PrimarySource): Primary => ({
  kind: "primary",
  source,
  start: source.start,
  end: source.end,
});
