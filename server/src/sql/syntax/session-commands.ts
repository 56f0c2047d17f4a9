import type { Cursor } from "./cursor";
import { parseExpression } from "./expressions";
import { atStatement } from "./lookahead";
import { parseName } from "./names";
import type { Command, Range } from "./nodes";
import { withHoles } from "./placeholders";
import { passOver } from "./recovery";
import { parseTableName } from "./sources";

/** Spark takes a setting as raw text. It ends with its line, which forgives a missing semicolon. */
function rawText(cursor: Cursor, stop = ""): Range & { text: string } {
  const first = cursor.peek();
  const sameLine = (): boolean => !cursor.text.slice(cursor.from(first).end, cursor.peek().start).includes("\n");
  while (!cursor.done && (!stop || cursor.key() !== stop) && (cursor.peek() === first || sameLine())) cursor.next();
  const range = cursor.from(first);
  const quotedName = first.kind === "quoted" && first.end === range.end;
  return { ...range, text: quotedName ? first.value : withHoles(cursor.text.slice(range.start, range.end)) };
}

function parseVariable(cursor: Cursor): Command[] {
  if (cursor.at("(")) {
    passOver(cursor, atStatement);
    return [];
  }
  const name = parseName(cursor).parts.at(-1) as string;
  passOver(cursor, () => cursor.at("=") || cursor.at("DEFAULT") || atStatement(cursor));
  const value = cursor.acceptAny("=", "DEFAULT") ? parseExpression(cursor) : undefined;
  return [{ kind: "variable", widget: false, name, value }];
}

function parseSet(cursor: Cursor): Command[] {
  if (cursor.key(1) !== "=" && cursor.acceptAny("VAR", "VARIABLE")) return parseVariable(cursor);
  if (cursor.at("CATALOG") && !["=", "."].includes(cursor.key(1)) && cursor.peek(1).kind !== "end")
    return parseUse(cursor);
  const key = rawText(cursor, "=");
  return cursor.accept("=") && !cursor.done ? [{ kind: "set", key, value: rawText(cursor) }] : [];
}

function parseUse(cursor: Cursor): Command[] {
  const word =
    cursor.peek(1).kind === "end" ? undefined : cursor.acceptAny("CATALOG", "DATABASE", "SCHEMA", "NAMESPACE");
  return [{ kind: "use", of: word === "CATALOG" ? "catalog" : "database", name: parseTableName(cursor) }];
}

function parseRemoval(cursor: Cursor, kind: "uncache" | "drop-view"): Command[] {
  cursor.accept("IF", "EXISTS");
  return [{ kind, name: parseTableName(cursor) }];
}

/** The statements that change the session, or nothing if another kind comes next. */
export function parseSessionCommand(cursor: Cursor): Command[] | undefined {
  if (cursor.accept("SET")) return parseSet(cursor);
  if (cursor.accept("RESET")) return [{ kind: "reset", key: cursor.done ? undefined : rawText(cursor).text }];
  if (cursor.accept("USE")) return parseUse(cursor);
  if (cursor.accept("UNCACHE", "TABLE")) return parseRemoval(cursor, "uncache");
  if (cursor.accept("DROP", "VIEW")) return parseRemoval(cursor, "drop-view");
  if (cursor.accept("CLEAR", "CACHE")) return [{ kind: "clear-cache" }];
  if (!cursor.accept("DECLARE")) return undefined;
  cursor.accept("OR", "REPLACE");
  cursor.acceptAny("VAR", "VARIABLE");
  return parseVariable(cursor);
}
