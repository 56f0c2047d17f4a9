import { runQuery } from "../pyspark/sql";
import { OTHER_ENGINES } from "../pyspark/unsent-queries";
import { entryOf } from "../values/collections";
import type { Invocation } from "../values/invocation";
import { text } from "../values/text";
import { foreign, type Unknown, type Value } from "../values/value";

const CONNECTOR = /^[ \t]*(?:from +databricks +import +sql|(?:import|from) +databricks\.sql)\b/m;

/** The body of a request to the REST API, on its way to `json.dumps` or an HTTP client. */
function requestedStatement({ args, keywords }: Invocation): Value | undefined {
  const body = [...args, ...keywords.values()].find((arg) => arg.kind === "dict" && entryOf(arg, text("warehouse_id")));
  return body?.kind === "dict" ? entryOf(body, text("statement")) : undefined;
}

function statementOf(receiver: Unknown | undefined, name: string, call: Invocation): Value | undefined {
  if (/^(dumps|post|request|do)$/.test(name)) return requestedStatement(call);
  if (
    name === "execute_statement" &&
    (call.keywords.has("warehouse_id") || receiver?.member?.name === "statement_execution")
  )
    return call.args[0] ?? call.keywords.get("statement");
  const has = (pattern: RegExp): boolean => call.at.file.cells.some(({ code }) => pattern.test(code.text));
  if (name !== "execute") return undefined;
  if (!has(CONNECTOR) || has(OTHER_ENGINES)) return undefined;
  return call.args[0] ?? call.keywords.get("operation");
}

/** A Databricks SQL warehouse runs Spark SQL, in a session of its own, and gives rows back. */
export function warehouseQuery(receiver: Unknown | undefined, name: string, call: Invocation): Value | undefined {
  const statement = statementOf(receiver, name, call);
  if (statement?.kind !== "text") return undefined;
  const { state } = call.session;
  runQuery(statement, undefined, call.passing([statement]));
  call.session.state = state;
  return foreign(name);
}
