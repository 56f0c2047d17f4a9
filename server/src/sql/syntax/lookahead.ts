/** Few of Spark's keywords are reserved, so a word is a keyword only if what follows it fits. */
import type { Cursor } from "./cursor";
import type { Token } from "./lexer";

const setOf = (words: string): ReadonlySet<string> => new Set(words.split(" "));

const JOIN_WORDS = setOf("NATURAL INNER CROSS LEFT RIGHT FULL OUTER SEMI ANTI");
const SET_OPERATORS = setOf("UNION INTERSECT EXCEPT MINUS");
const BEFORE_BY = setOf("GROUP ORDER SORT CLUSTER DISTRIBUTE");
const ALWAYS_CLAUSES = setOf("SELECT FROM WHERE HAVING QUALIFY |>");
const CREATED = setOf("OR TABLE VIEW TEMP TEMPORARY GLOBAL MATERIALIZED STREAMING LIVE EXTERNAL FUNCTION WIDGET");
const AFTER_QUERY = setOf(") ORDER SORT CLUSTER DISTRIBUTE LIMIT OFFSET |>");
const INSIDE_CLAUSES = setOf(", ) ] ON USING AS WHEN THEN ELSE AND OR");

export const isName = ({ kind }: Token): boolean => kind === "word" || kind === "quoted" || kind === "hole";

export function atJoin(cursor: Cursor): boolean {
  let ahead = cursor.peek().kind === "hole" && cursor.key(1) === "JOIN" ? 1 : 0;
  while (ahead < 4 && JOIN_WORDS.has(cursor.key(ahead))) ahead++;
  return cursor.key(ahead) === "JOIN";
}

export const atSetOperator = (cursor: Cursor): boolean => SET_OPERATORS.has(cursor.key());

export const atPivot = (cursor: Cursor): boolean =>
  cursor.at("PIVOT", "(") || (cursor.at("UNPIVOT") && ["(", "INCLUDE", "EXCLUDE"].includes(cursor.key(1)));

export function atWith(cursor: Cursor, ahead = 0): boolean {
  if (cursor.key(ahead) !== "WITH" || !isName(cursor.peek(ahead + 1))) return false;
  if (cursor.key(ahead + 1) === "RECURSIVE" || cursor.peek(ahead + 1).kind === "hole") return true;
  // Spark needs no `AS` before a CTE's query.
  if (
    cursor.key(ahead + 1) !== "AS" &&
    cursor.key(ahead + 2) === "(" &&
    /^(?:SELECT|WITH)$/.test(cursor.key(ahead + 3))
  )
    return true;
  // `WITH SERDEPROPERTIES (…)` and `WITH METRICS AS SELECT` describe a table.
  const as = cursor.key(ahead + 2) === "(" ? cursor.pastBracket(ahead + 2) : ahead + 2;
  return cursor.key(as) === "AS" && cursor.key(as + 1) === "(";
}

/** Whether a query starts here, perhaps in brackets. `((SELECT 1) + 2)` and `((SELECT …) a JOIN b)` are not queries. */
export function atQuery(cursor: Cursor, ahead = 0): boolean {
  let first = ahead;
  for (; cursor.key(first) === "("; first++) {
    if (first === ahead) continue;
    const after = cursor.peek(cursor.pastBracket(first));
    if (!AFTER_QUERY.has(after.key) && !SET_OPERATORS.has(after.key) && after.kind !== "end") return false;
  }
  const [key, second] = [cursor.key(first), cursor.peek(first + 1)];
  if (key === "TABLE") return isName(second) && second.key !== "AS";
  if (key === "VALUES") return second.key === "(" || second.kind === "number" || second.kind === "string";
  return key === "SELECT" || key === "FROM" || atWith(cursor, first);
}

export const atInsert = (cursor: Cursor): boolean => cursor.at("INSERT", "INTO") || cursor.at("INSERT", "OVERWRITE");

/** For scripts that lack a semicolon. */
export function atStatement(cursor: Cursor): boolean {
  switch (cursor.key()) {
    case "CREATE":
    case "DROP":
      return CREATED.has(cursor.key(1));
    case "MERGE":
      return cursor.key(1) === "INTO";
    case "DELETE":
      return cursor.key(1) === "FROM";
    case "INSERT":
      return atInsert(cursor);
    default:
      return atWith(cursor);
  }
}

/** Whether the clause being read ends here. */
export function atClause(cursor: Cursor): boolean {
  const key = cursor.key();
  if (cursor.done || key === ")" || ALWAYS_CLAUSES.has(key) || SET_OPERATORS.has(key)) return true;
  if (BEFORE_BY.has(key)) return cursor.key(1) === "BY";
  // Another database's upsert, whose list of columns must not be read as more tables.
  if (key === "ON")
    return (
      cursor.at("ON", "DUPLICATE", "KEY") || (cursor.key(1) === "CONFLICT" && /^(?:\(|DO|ON)$/.test(cursor.key(2)))
    );
  if (key === "WINDOW") return isName(cursor.peek(1)) && cursor.key(2) === "AS";
  if (key !== "LIMIT" && key !== "OFFSET") return atStatement(cursor);
  const { kind, key: next } = cursor.peek(1);
  return kind === "number" || kind === "hole" || ["ALL", ":", "?", "(", "CAST"].includes(next);
}

/** Whether the next part of a `FROM` clause starts here. */
export const atExtension = (cursor: Cursor): boolean =>
  atJoin(cursor) || atPivot(cursor) || cursor.at("LATERAL", "VIEW");

/** Whether what comes next can be neither an operand nor an alias. */
export const atBoundary = (cursor: Cursor): boolean =>
  INSIDE_CLAUSES.has(cursor.key()) || atClause(cursor) || atExtension(cursor);
