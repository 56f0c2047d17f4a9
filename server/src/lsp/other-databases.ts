// Tells the SQL files of a project's other databases from Spark's. A job that is taken for one loses its warnings, so
// only syntax that Spark and Databricks both reject counts, and any doubt keeps the file.
import { basename } from "node:path";
import type { Service } from "../service/service";
import { mayBeSpark, namesSpark } from "./spark-signs";
import { splitSql } from "./sql-text";

const REJECTED_SYNTAX = [
  // Postgres
  /\bON\s+CONFLICT\s*(\([^;]{0,1000}?\bDO\s+(UPDATE|NOTHING)\b|DO\s+(UPDATE|NOTHING)\b|ON\s+CONSTRAINT\b)/i,
  /\bSELECT\s+DISTINCT\s+ON\s*\(/i,
  /::\s*((text|jsonb?|regclass|timestamptz|int[248]|float[48]|bytea|bpchar|super)\b|\w+\[\])/i,
  /\b(CREATE|ALTER|DROP)\s+(OR\s+REPLACE\s+)?(SEQUENCE|EXTENSION|TRIGGER|(UNLOGGED|TRANSIENT)\s+TABLE)\s+[\w"]/i,
  /\bCREATE\s+((UNIQUE|(NON)?CLUSTERED)\s+)+INDEX\b|\bLANGUAGE\s+plpgsql\b|(^|;)\s*DO\s+\$\$/i,
  /\bDELETE\s+FROM\s+[\w."]+(\s+AS)?(\s+\w+)?\s+USING\s+[\w"(]/i,
  // Redshift, and Trino's arrays
  /\bDISTSTYLE\s+(ALL|EVEN|KEY|AUTO)\b|\bDISTKEY\s*\(\s*[\w"]+\s*\)\s*(AS\s*[(SW]|;|(\w+\s+)?SORTKEY\b)|\bWITH\s+NO\s+SCHEMA\s+BINDING\b/i,
  /\bARRAY\s*\[\s*[\w.']*\s*[,\]](?<!\[\s*[\w.']+\s*\])/i,
  // SQL Server
  /\bSELECT\s+(DISTINCT\s+)?TOP\s+\d|\bWITH\s*\(\s*NOLOCK\s*\)|\b(CROSS|OUTER)\s+APPLY\b|\bDECLARE\s+@\w|\[\w+\]\.\[\w+\]/i,
  // MySQL, Oracle and Snowflake
  /\bON\s+DUPLICATE\s+KEY\s+UPDATE\b|\bENGINE\s*=\s*(InnoDB|MyISAM)\b|\w\s*\(\+\)|\bVARCHAR2\s*\(|\bLATERAL\s+FLATTEN\s*\(\s*input\s*=>/i,
];

const CLAUSES = /[();]|\b(?:DISTINCT\s+FROM|UPDATE|SET|FROM|SELECT|DELETE|MERGE|INSERT|WHERE)\b(?!\.)/gi;

/** Whether its brackets pair up, and whether it has an `UPDATE … SET … FROM`. */
function shapeOf(code: string): { isBalanced: boolean; updatesFrom: boolean } {
  let [depth, clauses, updatesFrom] = [0, "", false];
  for (const [mark] of code.matchAll(CLAUSES)) {
    if (mark === "(") depth++;
    else if (mark === ")" && --depth < 0) break;
    else if (mark === ";") clauses = "";
    else if (depth === 0 && /^\w+$/.test(mark)) {
      const word = mark.toUpperCase();
      updatesFrom ||= word === "FROM" && clauses === "UPDATE SET ";
      clauses = `${clauses}${word} `.slice(0, 20);
    }
  }
  return { isBalanced: depth === 0, updatesFrom };
}

/** A template may choose its dialect when it is rendered, as a dbt model does. */
const CHOOSES_DIALECT = /\{%|\{\{-?\s*(ref|source|config)\s*\(/;
const ENDS_MIDWAY = /([,.=]|\b(SELECT|FROM|JOIN|ON|WHERE|AND|OR|AS|BY|SET))$/i;
const UNCLOSED = /^(['"`])(?![\s\S]*\1$)|^\/\*(?![\s\S]*\*\/$)/;

/** Whether the text is finished, shows no sign of Spark, and has syntax that Spark rejects. */
export function isOtherDialect(path: string, text: string): boolean {
  if (!/\.sql$/i.test(path) || CHOOSES_DIALECT.test(text)) return false;
  if (/spark|databricks|global_temp/i.test(`${basename(path)} ${text}`)) return false;
  // Most files have no such words at all, and are not worth splitting.
  if (!/\bUPDATE\b/i.test(text) && !REJECTED_SYNTAX.some((sign) => sign.test(text))) return false;
  const { code, tail = "" } = splitSql(text);
  const { isBalanced, updatesFrom } = shapeOf(code);
  if (!isBalanced || UNCLOSED.test(tail) || ENDS_MIDWAY.test(code.trimEnd().slice(-10))) return false;
  return (updatesFrom || REJECTED_SYNTAX.some((sign) => sign.test(code))) && !mayBeSpark(path, "", text, () => false);
}

/** Whether a search passes over the file as another database's. One that Spark code names is always read. */
export function isOfOtherDatabase(path: string, service: Service): boolean {
  if (!/\.sql$/i.test(path) || service.isTest(path)) return false;
  return (
    isOtherDialect(path, service.textOf(path)) &&
    !service.importersOf(path).some((importer) => namesSpark(service.textOf(importer)))
  );
}
