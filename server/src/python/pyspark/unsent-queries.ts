import type { Span } from "../../documents/mapped-text";
import { spanOf } from "../../documents/mapping";
import { placeKey } from "../../sites/sites";
import { runSql } from "../../sql";
import type { Evaluation } from "../values/evaluation";
import { MAX_VALUE_DEPTH } from "../values/limits";
import { mappedOf } from "../values/text";
import type { Binding, Text } from "../values/value";
import { Driver } from "./driver";

const QUERY = /^\s*(?:(?:--[^\n]*\n|\/\*[^*]*\*\/|\()\s*)*(?:select|with|create|insert|merge)\s/i;
/** A clause for a query that is put together elsewhere. Prose has neither a join type nor such capitals. */
const LONE_JOIN =
  /^\s*(?:(?:(?:left|right|full|inner|cross|outer|semi|anti|LEFT|RIGHT|FULL|INNER|CROSS|OUTER|SEMI|ANTI)\s+)+(?:join|JOIN)|JOIN)\s[\s\S]*\b(?:on|using|ON|USING)\b/;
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

function queriesIn(value: Binding, depth = 0): Text[] {
  if (value.kind === "text")
    return QUERY.test(value.text) || LONE_JOIN.test(value.text) ? [value, ...(value.others ?? [])] : [];
  if (depth >= MAX_VALUE_DEPTH / 2) return [];
  const store = value.kind === "dict" ? value.entries : value.kind === "class" ? value.members : undefined;
  const parts = value.kind === "list" ? value.items : [...(store?.values() ?? [])];
  return parts.flatMap((part) => queriesIn(part, depth + 1));
}

/**
 * Reads the queries that a file of a Spark project only holds or returns, for another file to run. A query that is
 * passed to anything, be it `spark.sql` or another engine's cursor, is not one of them.
 */
export function runUnsentQueries(evaluation: Evaluation, kept: readonly Binding[]): undefined {
  const { context, sentTexts } = evaluation.stateOf(Driver);
  const queries = kept.flatMap((value) => queriesIn(value));
  const has = (pattern: RegExp): boolean => evaluation.entry.cells.some(({ code }) => pattern.test(code.text));
  if (queries.length === 0 || !has(SPARK_WORDS) || has(OTHER_ENGINES) || has(/jdbc/i)) return;
  const sent = new Set(sentTexts.flatMap(joinsOf).map(placeKey));
  for (const query of queries) {
    const joins = joinsOf(query)
      .filter(({ unit }) => unit.path === evaluation.entry.path)
      .map(placeKey);
    if (joins.every((place) => sent.has(place))) continue;
    for (const place of joins) sent.add(place);
    runSql(mappedOf(query), context, { unsent: true });
  }
}
