import { callMethod, isCalled } from "../interpreter";
import { display } from "../pyspark/actions";
import { knownFrame } from "../pyspark/as-frame";
import { driverOf, type Platform, sessionOf } from "../pyspark/driver";
import { SESSION } from "../pyspark/session";
import { OTHER_ENGINES, runQuery } from "../pyspark/sql";
import { entriesOf } from "../stdlib/listings";
import { entryOf } from "../values/collections";
import type { Evaluation } from "../values/evaluation";
import type { Invocation } from "../values/invocation";
import { jobValue, variablesDict } from "../values/job-values";
import { functions } from "../values/native";
import type { Place } from "../values/place";
import { likelyText, text, textOf } from "../values/text";
import { callable, external, foreign, NONE, type Unknown, type Value } from "../values/value";

const runsOnDatabricks = (place: Place): boolean =>
  place.at.file.format === "databricks" ||
  driverOf(place).context.project.isBundle === true ||
  place.at.file.cells.some(({ code }) => /\b(dbutils|dlt)\./.test(code.text));

/** The widgets that the code has declared, with their defaults. */
class Widgets extends Map<string, Value> {}

/** A widget is read whether or not the code declares it, since a job's parameters become widgets. */
function widget(evaluation: Evaluation, name: Value, fallback?: Value): Value {
  const key = textOf(name).text;
  return (
    evaluation.runArguments.get(key) ??
    jobValue(evaluation, "widget", name, evaluation.stateOf(Widgets).get(key) ?? fallback)
  );
}

const DBUTILS = new Map([
  ...functions("dbutils.widgets", {
    "text dropdown combobox multiselect(name, defaultValue)": ({ evaluation }, name = NONE, fallback = NONE) => {
      evaluation.stateOf(Widgets).set(textOf(name).text, fallback);
      return NONE;
    },
    "get getArgument(name, defaultValue)": ({ evaluation }, name = NONE, fallback) =>
      widget(evaluation, name, fallback),
    "getAll()": ({ evaluation }) => {
      const names = [...evaluation.stateOf(Widgets).keys(), ...evaluation.runArguments.keys()];
      return variablesDict(
        evaluation,
        "widget",
        names.map((name) => [name, widget(evaluation, text(name))]),
      );
    },
  }),
  ...functions("dbutils.jobs.taskValues", {
    "get(taskKey, key, default, debugValue)": ({ evaluation }, _, key, fallback, debug) =>
      jobValue(evaluation, "parameter", key, fallback ?? debug),
  }),
  ...functions("dbutils.fs", { "ls(dir)": entriesOf }),
  ...functions("pyspark.dbutils", { "DBUtils()": () => external("dbutils") }),
  ...functions("dbutils", {
    "display(input)": (call, input) => {
      const frame = knownFrame(input);
      return frame ? display(frame, call) : NONE;
    },
  }),
]);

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
function warehouseQuery(receiver: Unknown | undefined, name: string, call: Invocation): Value | undefined {
  const statement = statementOf(receiver, name, call);
  if (statement?.kind !== "text") return undefined;
  const session = sessionOf(call);
  const { state } = session;
  runQuery(statement, undefined, call.passing([statement]));
  session.state = state;
  return foreign(name);
}

export const DATABRICKS: Platform = {
  packages: ["dbutils"],
  modules: /^databricks\.(sdk\.runtime|connect)$/,
  aliases: {
    "databricks.connect.DatabricksSession": "pyspark.sql.SparkSession",
    "databricks.sdk.runtime.dbutils": "dbutils",
    "databricks.sdk.runtime.display": "dbutils.display",
  },
  functions: [DBUTILS],
  members: { "databricks.sdk.runtime.spark": () => SESSION },
  globals: { dbutils: "dbutils", display: "dbutils.display", getArgument: "dbutils.widgets.getArgument" },
  recognizeByName: ({ label }) => (/(^|\.)_*dbutils$/.test(label) ? external("dbutils") : undefined),
  hints: { names: /^(skew|range_join)$/i, areKnownIn: runsOnDatabricks },
  start: () => ({ state: new Widgets() }),
  sqlVariable: (name, evaluation) =>
    likelyText(evaluation.runArguments.get(name) ?? evaluation.stateOf(Widgets).get(name)),
  // A notebook has the session's `table` and `sql` as functions.
  undefinedName: (node, at) =>
    (node.id === "table" || node.id === "sql") && at.file.format === "databricks" && isCalled(node, at, 0)
      ? callable((call) => callMethod(SESSION, node.id, call))
      : undefined,
  callUnlisted: (_, name, call) => warehouseQuery(undefined, name, call),
  callOnUnknown: warehouseQuery,
};
