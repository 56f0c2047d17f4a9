import { build, type Frame, type UnresolvedExpr, unknownExpr } from "@joinlens/engine/analyzer";
import type { MappedText, Span } from "../../documents/mapped-text";
import { spanOf } from "../../documents/mapping";
import { placeKey } from "../../sites/sites";
import { runSql, type SqlOptions, sqlExpr } from "../../sql";
import { keywordsOf } from "../values/collections";
import type { Evaluation } from "../values/evaluation";
import type { Invocation } from "../values/invocation";
import { MAX_VALUE_DEPTH } from "../values/limits";
import { type Callers, spansOf } from "../values/place";
import type { Scope } from "../values/scope";
import { isWhollyUnknown, mappedOf } from "../values/text";
import type { Binding, Text, Value } from "../values/value";
import { filled } from "../values/variables";
import { frameValue } from "./as-frame";
import type { Column } from "./columns";
import { DataFrame } from "./dataframe";
import { Driver, driverOf, FROM_SPARK } from "./driver";
import { column, columnOver, conditionOf, exprOf } from "./expressions";
import { passed, unfilledText } from "./guessed-sql";

/** A fix's evaluation takes no variable's value, since the fix must hold for any. */
const takesValuesIn = (evaluation: Evaluation) => (): boolean => {
  evaluation.assumes = true;
  return !evaluation.overridesDefaults;
};

export function runSqlCell(
  code: MappedText,
  scope: Scope,
  evaluation: Evaluation,
  callers: Callers | undefined,
): undefined {
  const { context, platforms } = evaluation.stateOf(Driver);
  const widget = (name: string): string | undefined =>
    platforms.map((platform) => platform.sqlVariable?.(name, evaluation)).find((value) => value !== undefined);
  const result = runSql(code, context, { calls: spansOf(callers), widget, takesValues: takesValuesIn(evaluation) });
  if (result) scope.variables.set("_sqldf", frameValue(result));
}

/** An expression of Spark SQL, as `expr`, `selectExpr` and `filter` take it. */
export function sqlColumn(code: Value, call: Invocation): Column {
  if (code.kind !== "text") return columnOver([code], () => conditionOf(code));
  if (isWhollyUnknown(code)) return column(unknownExpr(code.text));
  return column(
    sqlExpr(mappedOf(code), driverOf(call).context, { host: call.origin, takesValues: takesValuesIn(call.evaluation) }),
    code.guess,
  );
}

function parametersOf(args: Value | undefined): SqlOptions["args"] {
  const expr = (value: Value): UnresolvedExpr => exprOf(value, "literals");
  if (args?.kind === "dict") return new Map(keywordsOf(args).map(([name, value]) => [name, expr(value)]));
  return args?.kind === "list" ? args.items.map(expr) : undefined;
}

const CTE_NAME = /(?:\bwith|,)\s*(\w+)\s+as\s*\(/gi;
const READ_NAME = /\b(?:from|join)\s+(\w+)(?![\w.])/gi;

const namesIn = ({ text }: Text, pattern: RegExp): string[] =>
  Array.from(text.matchAll(pattern), ([, name = ""]) => name.toLowerCase());

/**
 * The other forms of a query. They vary one piece at a time, so where one branch sets both a CTE and the join that reads
 * it, a form has the join alone. No run sends that.
 */
function otherForms(query: Text, evaluation: Evaluation): readonly Text[] {
  const { others = [] } = query;
  if (others.length === 0) return others;
  const ctes = new Set([query, ...others].flatMap((form) => namesIn(form, CTE_NAME)));
  const whole = others.filter((form) => {
    const own = namesIn(form, CTE_NAME);
    return namesIn(form, READ_NAME).every((name) => !ctes.has(name) || own.includes(name));
  });
  return whole.length < others.length && takesValuesIn(evaluation)() ? whole : others;
}

/** `spark.sql`. Where branches made different queries, each is read, and the first is the result. */
export function runQuery(written: Value | undefined, args: Value | undefined, call: Invocation): Value {
  const query = filled(written);
  if (query?.kind !== "text" || isWhollyUnknown(query)) return call.unfollowed("sql", FROM_SPARK);
  const { evaluation, origin } = call;
  const driver = driverOf(call);
  const { context, session } = driver;
  const keywords = [...call.keywords].filter(([name]) => name !== "args" && name !== "sqlQuery");
  const formatted = keywords.map(([name, value]): [string, Frame | UnresolvedExpr] => [
    name,
    value instanceof DataFrame ? value.frame : exprOf(value, "literals"),
  ]);
  const options = {
    host: origin,
    assumption: query.presumed,
    takesValues: takesValuesIn(evaluation),
    args: parametersOf(args),
    formatted: formatted.length > 0 ? new Map(formatted) : undefined,
  };
  const read = (form: Text): Frame | undefined => {
    driver.joins += form.text.match(/\bjoin\b/gi)?.length ?? 0;

    evaluation.steps += form.text.length >> 3;
    return runSql(
      mappedOf(passed(evaluation, form, unfilledText(form, Boolean(query.others?.length)))),
      context,
      options,
    );
  };
  driver.noteSent([query]);
  const { state } = session;
  for (const other of otherForms(query, evaluation)) read(other);
  session.state = state;
  return frameValue(read(query) ?? build.opaque(session, { label: "sql" }, origin), query.guess);
}

const QUERY = /^\s*(?:(?:--[^\n]*\n|\/\*[^*]*\*\/|\()\s*)*(?:select|with|create|insert|merge)\s/i;
/** A clause for a query that is put together elsewhere. Prose has neither a join type nor such capitals. */
const LONE_JOIN =
  /^\s*(?:(?:(?:left|right|full|inner|cross|outer|semi|anti|LEFT|RIGHT|FULL|INNER|CROSS|OUTER|SEMI|ANTI)\s+)+(?:join|JOIN)|JOIN)\s[\s\S]*\b(?:on|using|ON|USING)\b/;
const TEMP_VIEW = /\bcreate\s+(?:or\s+replace\s+)?(?:global\s+)?temp(?:orary)?\s+view\b/i;
const JOINS = /\b(?:join|merge(?=\s+into))\b/gi;
const SPARK_WORDS =
  /spark|\blateral view\b|\b(?:anti|semi) join\b|\busing delta\b|\b(?:explode|collect_list|collect_set)\(|\b(?:parquet|delta)\.`/i;
export const OTHER_ENGINES =
  /^[ \t]*(?:import|from) +(?:psycopg|sqlalchemy|sqlite3|duckdb|snowflake|django|pyodbc|pymysql|mysql|trino|presto|clickhouse|airflow|google\.cloud)/m;

function joinsOf(query: Text): Span[] {
  const found = [...query.text.matchAll(JOINS)];
  const mapped = found.length > 0 ? mappedOf(query) : undefined;
  return found.flatMap(({ index }) => (mapped && spanOf(mapped, index, index + 1)) ?? []);
}

function queriesIn(value: Binding, evaluation: Evaluation, depth = 0): Text[] {
  if (value.kind === "text")
    return QUERY.test(value.text) || LONE_JOIN.test(value.text) ? [value, ...otherForms(value, evaluation)] : [];
  if (depth >= MAX_VALUE_DEPTH / 2) return [];
  const store = value.kind === "dict" ? value.entries : value.kind === "class" ? value.members : undefined;
  const parts = value.kind === "list" ? value.items : [...(store?.values() ?? [])];
  return parts.flatMap((part) => queriesIn(part, evaluation, depth + 1));
}

/**
 * Reads the queries that a file of a Spark project only holds or returns, for another file to run. A query that is
 * passed to anything, be it `spark.sql` or another engine's cursor, is not one of them.
 */
export function runUnsentQueries(evaluation: Evaluation, kept: readonly Binding[]): undefined {
  const { context, sentTexts } = evaluation.stateOf(Driver);
  const queries = kept.flatMap((value) => queriesIn(value, evaluation));
  const has = (pattern: RegExp): boolean => evaluation.entry.cells.some(({ code }) => pattern.test(code.text));
  if (queries.length === 0 || !has(SPARK_WORDS) || has(OTHER_ENGINES) || has(/jdbc/i)) return;
  const sent = new Set(sentTexts.flatMap(joinsOf).map(placeKey));
  const seen = new Set(sentTexts.map(({ text }) => text));
  for (const query of queries) {
    const joins = joinsOf(query)
      .filter(({ unit }) => unit.path === evaluation.entry.path)
      .map(placeKey);
    // A view needs no join of its own to matter to the queries after it.
    const isNewView = !seen.has(query.text) && TEMP_VIEW.test(query.text) && joinsOf(query).length === 0;
    if (!isNewView && joins.every((place) => sent.has(place))) continue;
    seen.add(query.text);
    for (const place of joins) sent.add(place);
    runSql(mappedOf(query), context, { unsent: true, takesValues: takesValuesIn(evaluation) });
  }
}
