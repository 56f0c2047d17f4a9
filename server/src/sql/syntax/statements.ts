import type { WriterSpec } from "@joinlens/engine/logical";
import type { Cursor } from "./cursor";
import { parseCache, parseDefinition } from "./definitions";
import { atInsert, atJoin, atQuery, atStatement, atWith } from "./lookahead";
import { parseMerge } from "./merge";
import { parseTableAlias } from "./names";
import type { Command, Query, Relation, Statement, Target } from "./nodes";
import { finishQuery, joinsWithoutFrom, parseCtes, parseQuery, queryOf } from "./queries";
import { passOver, skipUntil } from "./recovery";
import { parseFromFirst, parseSelect, selectReading } from "./select";
import { parseSessionCommand } from "./session-commands";
import { parseTableName, primaryOf } from "./sources";
import { directoryTarget, insertTarget, nameAhead, writerBefore } from "./write-clauses";

type Action = (Command & { kind: "run" })["action"];

interface Destination {
  readonly writer?: WriterSpec;
  readonly target?: Target;
}

const run = (action: Action, query: Query, destination?: Destination): Command => ({
  kind: "run",
  action,
  query,
  ...destination,
});

/** A statement that changes the table whose name comes next, and that has no query. */
function tableCommand(cursor: Cursor, mode: Target["mode"]): Command[] {
  const named = nameAhead(cursor);
  const isOfPartition = named && cursor.key(named.end - cursor.index) === "PARTITION";
  passOver(cursor, () => cursor.at("SELECT") || atStatement(cursor));
  return named ? [{ kind: "table", target: { name: named.name, mode: isOfPartition ? "change" : mode } }] : [];
}

function parseInsertTarget(cursor: Cursor): Destination {
  const overwrites = cursor.key(1) === "OVERWRITE";
  cursor.index += 2;
  cursor.accept("TABLE");
  const start = cursor.index;
  const isDirectory = cursor.at("DIRECTORY") && cursor.peek(1).kind === "string";
  const named = cursor.at("LOCAL", "DIRECTORY") ? undefined : nameAhead(cursor, Number(isDirectory));
  passOver(cursor, () => atQuery(cursor) || atStatement(cursor));
  const target = named && (isDirectory ? directoryTarget(cursor, named) : insertTarget(cursor, named, overwrites));
  return { writer: writerBefore(cursor, start), target };
}

function parseInsert(cursor: Cursor): Command[] {
  const destination = parseInsertTarget(cursor);
  if (!cursor.at("VALUES") && atQuery(cursor)) return [run("write", parseQuery(cursor), destination)];
  if (cursor.at("VALUES")) passOver(cursor, atStatement);
  const { target } = destination;
  return target ? [{ kind: "table", target: { name: target.name, mode: "change" } }] : [];
}

/** Hive's `FROM t INSERT … SELECT … INSERT … SELECT …`. */
function parseMultiInsert(cursor: Cursor, from: Relation): Command[] {
  const commands: Command[] = [];
  while (atInsert(cursor)) {
    const destination = parseInsertTarget(cursor);
    if (cursor.at("SELECT")) commands.push(run("write", finishQuery(cursor, parseSelect(cursor, from)), destination));
  }
  return commands;
}

function parseFromStatement(cursor: Cursor): Command[] {
  const select = parseFromFirst(cursor);
  if (select.from && atInsert(cursor)) return parseMultiInsert(cursor, select.from);
  return [run("collect", finishQuery(cursor, select))];
}

/** `UPDATE` and `DELETE` read the rows that their condition picks, and its subqueries are joins. */
function parseRowChange(cursor: Cursor, deletes: boolean): Command[] {
  const first = cursor.peek();
  const name = parseTableName(cursor);
  const table = primaryOf({ kind: "table", name, streaming: false, model: false, ...cursor.from(first) });
  const alias = cursor.at("SET") ? undefined : parseTableAlias(cursor);
  passOver(cursor, () => cursor.at("WHERE") || atStatement(cursor));
  const target = { name, mode: deletes && !cursor.at("WHERE") ? "empty" : "change" } as const;
  return [run("write", queryOf(selectReading(cursor, { ...table, alias, ...cursor.from(first) })), { target })];
}

function parseCommands(cursor: Cursor): Command[] {
  if (cursor.at("FROM")) return parseFromStatement(cursor);
  if (atQuery(cursor) || cursor.at("WITH")) return [run("collect", parseQuery(cursor))];
  if (atInsert(cursor)) return parseInsert(cursor);
  if (cursor.at("MERGE")) return [parseMerge(cursor)];
  if (cursor.accept("UPDATE")) return parseRowChange(cursor, false);
  if (cursor.accept("DELETE", "FROM")) return parseRowChange(cursor, true);
  if (cursor.accept("DROP", "TABLE", "IF", "EXISTS") || cursor.accept("DROP", "TABLE"))
    return tableCommand(cursor, "empty");
  if (cursor.accept("TRUNCATE", "TABLE")) return tableCommand(cursor, "empty");
  if (cursor.accept("COPY", "INTO")) return tableCommand(cursor, "change");
  if (cursor.acceptAny("CREATE", "REPLACE", "ALTER")) return parseDefinition(cursor);
  if (cursor.at("CACHE")) return parseCache(cursor);
  if (atJoin(cursor)) return [run("collect", joinsWithoutFrom(cursor))];
  const commands = parseSessionCommand(cursor);
  if (commands) return commands;
  // Another kind of statement, or the `BEGIN` or `IF … THEN` before one that matters.
  if (cursor.at("(")) passOver(cursor, () => !cursor.at("("));
  else cursor.next();
  while (cursor.accept(")"));
  passOver(cursor, () => cursor.at("SELECT") || atStatement(cursor) || atJoin(cursor));
  return [];
}

/** The `WITH` clause of a statement that is not a query. */
function parseLeadingCtes(cursor: Cursor): Statement["ctes"] {
  if (!atWith(cursor)) return [];
  let ahead = 0;
  while (cursor.peek(ahead).kind !== "end" && !/^(?:SELECT|FROM|INSERT|MERGE|UPDATE|DELETE)$/.test(cursor.key(ahead)))
    ahead = cursor.key(ahead) === "(" ? cursor.pastBracket(ahead) : ahead + 1;
  return cursor.key(ahead) === "SELECT" || cursor.peek(ahead).kind === "end" ? [] : parseCtes(cursor);
}

/** Reads one statement. Several may stand between two semicolons, where one is missing. */
export function parseStatement(cursor: Cursor): Statement {
  const [first, runsOn] = [cursor.peek(), cursor.index > 0 && cursor.key(-1) !== "BEGIN"];
  cursor.damaged = false;
  cursor.strays = [];
  const explained = cursor.accept("EXPLAIN") || cursor.accept("DESCRIBE", "QUERY");
  if (explained) cursor.acceptAny("LOGICAL", "FORMATTED", "EXTENDED", "CODEGEN", "COST");
  const ctes = parseLeadingCtes(cursor);
  const commands = parseCommands(cursor).map((command) =>
    explained && command.kind === "run" ? run("explain", command.query) : command,
  );
  const isOpenEnded = commands.some(({ kind }) => kind === "run" || kind === "merge" || kind === "view");
  while (isOpenEnded && !cursor.done && !cursor.at("SELECT") && !atStatement(cursor)) {
    if (cursor.accept(")")) cursor.damaged = true;
    skipUntil(cursor, () => cursor.at("SELECT") || atStatement(cursor));
  }
  const strays = cursor.strays.map((query) => run("none", query));
  return { ctes, commands: [...commands, ...strays], damaged: cursor.damaged, runsOn, ...cursor.from(first) };
}
