import type { Cursor } from "./cursor";
import { callAt, parseExpression } from "./expressions";
import { atQuery, atStatement } from "./lookahead";
import { parseIdentifier } from "./names";
import type { Command, Expression, Primary, Query } from "./nodes";
import { parseQuery } from "./queries";
import { bracketed, passOver } from "./recovery";
import { parseTableName, primaryOf } from "./sources";
import { createdTarget, nameAhead, writerBefore } from "./write-clauses";

const OBJECTS = ["TABLE", "VIEW", "WIDGET", "FUNCTION", "PROCEDURE", "FLOW", "SCHEMA", "DATABASE"];

const atBody = (cursor: Cursor): boolean =>
  cursor.at("AS") ||
  cursor.at("RETURN") ||
  cursor.at("SELECT") ||
  atStatement(cursor) ||
  (cursor.at("(") && atQuery(cursor));

/** The query after the clauses that describe a table, a view or a function. */
function parseBody(cursor: Cursor): Query | undefined {
  for (;;) {
    passOver(cursor, atBody);
    if (!cursor.acceptAny("AS", "RETURN")) break;
    if (cursor.peek().kind === "hole") return parseQuery(cursor);
    if (atQuery(cursor)) break;
  }
  return atQuery(cursor) ? parseQuery(cursor) : undefined;
}

function definitionOf(query: Query, columns: readonly string[] = []): Primary {
  const { start, end } = query;
  const derived = primaryOf({ kind: "derived", query, start, end });
  return columns.length === 0 ? derived : { ...derived, alias: { name: "", columns, start, end } };
}

/** A view's `(a COMMENT 'x', b)`. A pipeline's constraints stand there too. */
function parseViewColumns(cursor: Cursor): string[] {
  if (!cursor.at("(") || atQuery(cursor)) return [];
  const names = bracketed(cursor, () =>
    cursor.list(() => {
      const name = cursor.at("CONSTRAINT") ? [] : [parseIdentifier(cursor)];
      passOver(cursor, () => cursor.at(","));
      return name;
    }),
  );
  return names.flat();
}

/** `USING parquet OPTIONS (path '…')`, as the call `read_files('…', format => 'parquet')`. */
function parseDataSource(cursor: Cursor): Primary {
  const first = cursor.next();
  const text = (value: string): Expression => ({ kind: "literal", form: "string", text: value, ...cursor.from(first) });
  let format = parseIdentifier(cursor);
  while (cursor.accept(".")) format = parseIdentifier(cursor);
  let location = "";
  while (!cursor.done && !atStatement(cursor)) {
    if (!/^(?:path|dbtable)$/i.test(cursor.next().value)) continue;
    cursor.accept("=");
    location = cursor.next().value;
  }
  const range = cursor.from(first);
  const args: Expression[] = [text(location), { kind: "aliased", inner: text(format), names: ["format"], ...range }];
  return primaryOf({ kind: "function", call: callAt(range, "read_files", args), ...range });
}

function parseWidget(cursor: Cursor): Command {
  cursor.next();
  const name = parseIdentifier(cursor);
  const value = cursor.accept("DEFAULT") ? parseExpression(cursor) : undefined;
  return { kind: "variable", widget: true, name, value };
}

/** `CREATE`, `REPLACE` and `ALTER`. */
export function parseDefinition(cursor: Cursor): Command[] {
  const alters = cursor.key(-1) === "ALTER";
  const modifiers = new Set<string>();
  while (cursor.peek().kind === "word" && !OBJECTS.includes(cursor.key()) && !cursor.at("SELECT"))
    modifiers.add(cursor.next().key);
  const object = cursor.acceptAny(...OBJECTS);
  if (object === "WIDGET") return [parseWidget(cursor)];
  const mayExist = cursor.accept("IF", "NOT", "EXISTS") || modifiers.has("STREAMING");
  if (object !== "VIEW" || modifiers.has("MATERIALIZED")) {
    const start = cursor.index;
    const named = !alters && (object === "TABLE" || object === "VIEW") ? nameAhead(cursor) : undefined;
    const query = parseBody(cursor);
    if (query && object === "FUNCTION") return [{ kind: "run", action: "none", query }];
    const target = named && createdTarget(cursor, named, mayExist, query?.start);
    const writer = writerBefore(cursor, start, query?.start);
    if (query) return [{ kind: "run", action: "write", query, writer, target }];
    return target ? [{ kind: "table", target, writer }] : [];
  }
  // A pipeline's temporary view is read by its other files.
  const isTemporary = modifiers.has("TEMP") || modifiers.has("TEMPORARY");
  const shared = modifiers.has("LIVE") ? "ephemeral" : isTemporary ? undefined : "view";
  const view = { kind: "view", name: parseTableName(cursor), global: modifiers.has("GLOBAL"), shared } as const;
  const columns = parseViewColumns(cursor);
  if (cursor.at("USING")) return [{ ...view, definition: parseDataSource(cursor) }];
  const query = parseBody(cursor);
  return query ? [{ ...view, definition: definitionOf(query, columns) }] : [];
}

export function parseCache(cursor: Cursor): Command[] {
  cursor.next();
  const lazy = cursor.accept("LAZY");
  if (!cursor.accept("TABLE")) return [];
  const name = parseTableName(cursor);
  const query = parseBody(cursor);
  return [{ kind: "cache", name, lazy, definition: query && definitionOf(query) }];
}
