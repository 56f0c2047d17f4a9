import { build, type Frame, type Term, unknownTerm } from "@joinlens/engine/analyzer";
import type { MappedText } from "../../documents/mapped-text";
import { runSql, type SqlOptions, sqlTerm } from "../../sql";
import { keywordsOf } from "../values/collections";
import type { Evaluation } from "../values/evaluation";
import type { Invocation } from "../values/invocation";
import { type Callers, spansOf } from "../values/place";
import type { Scope } from "../values/scope";
import { isWhollyUnknown, mappedOf } from "../values/text";
import type { Text, Value } from "../values/value";
import { frameValue } from "./as-frame";
import type { Column } from "./columns";
import { DataFrame } from "./dataframe";
import { Driver, driverOf, FROM_SPARK } from "./driver";
import { passed, unfilledText } from "./guessed-sql";
import { column, columnOver, conditionOf, termOf } from "./terms";

export function runSqlCell(
  code: MappedText,
  scope: Scope,
  evaluation: Evaluation,
  callers: Callers | undefined,
): undefined {
  const { context, platforms } = evaluation.stateOf(Driver);
  const widget = (name: string): string | undefined =>
    platforms.map((platform) => platform.sqlVariable?.(name, evaluation)).find((value) => value !== undefined);
  const result = runSql(code, context, { calls: spansOf(callers), widget });
  if (result) scope.variables.set("_sqldf", frameValue(result));
}

/** An expression of Spark SQL, as `expr`, `selectExpr` and `filter` take it. */
export function sqlColumn(code: Value, call: Invocation): Column {
  if (code.kind !== "text") return columnOver([code], () => conditionOf(code));
  if (isWhollyUnknown(code)) return column(unknownTerm(code.text));
  return column(sqlTerm(mappedOf(code), driverOf(call).context, { host: call.origin }), code.guess);
}

function parametersOf(args: Value | undefined): SqlOptions["args"] {
  const term = (value: Value): Term => termOf(value, "literals");
  if (args?.kind === "dict") return new Map(keywordsOf(args).map(([name, value]) => [name, term(value)]));
  return args?.kind === "list" ? args.items.map(term) : undefined;
}

/** `spark.sql`. Where branches made different queries, each is read, and the first is the result. */
export function runQuery(query: Value | undefined, args: Value | undefined, call: Invocation): Value {
  if (query?.kind !== "text" || isWhollyUnknown(query)) return call.unfollowed("sql", FROM_SPARK);
  const { evaluation, origin } = call;
  const driver = driverOf(call);
  const { context, session } = driver;
  const keywords = [...call.keywords].filter(([name]) => name !== "args" && name !== "sqlQuery");
  const formatted = keywords.map(([name, value]): [string, Frame | Term] => [
    name,
    value instanceof DataFrame ? value.frame : termOf(value, "literals"),
  ]);
  const options = {
    host: origin,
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
  for (const other of query.others ?? []) read(other);
  session.state = state;
  return frameValue(read(query) ?? build.opaque(session, { label: "sql" }, origin), query.guess);
}
