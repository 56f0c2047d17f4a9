import { type UnresolvedExpr, unknownExpr, unresolvedAttribute } from "@joinlens/engine/analyzer";
import { spread } from "../values/collections";
import type { Invocation } from "../values/invocation";
import { apply, methods, words } from "../values/native";
import { likelyText, textOf } from "../values/text";
import { type Closure, NONE, type Value } from "../values/value";
import { Column, caseColumn } from "./columns";
import {
  column,
  columnOver,
  constantExpr,
  exprOf,
  guessIn,
  isColumn,
  namedExpr,
  readsColumns,
  type Strings,
} from "./expressions";
import { broadcast } from "./joins";
import { sqlColumn } from "./sql";
import { defineUdf } from "./udfs";

const SQL_NAMES: ReadonlyMap<string, string> = new Map([
  ["approxCountDistinct", "approx_count_distinct"],
  ["countDistinct", "count"],
  ["count_distinct", "count"],
  ["sumDistinct", "sum"],
  ["sum_distinct", "sum"],
  ["create_map", "map"],
  ["negate", "negative"],
  ["timestamp_add", "timestampadd"],
  ["timestamp_diff", "timestampdiff"],
]);

/** In these, a string is a literal as the first argument, or as any later one. Elsewhere it names a column. */
const LITERAL_FIRST = new Set(
  words("concat_ws format_string date_trunc locate raise_error schema_of_json rand randn timestamp_add timestamp_diff"),
);
const LITERAL_LATER = new Set(
  words(`array_append array_contains array_join array_position array_prepend array_remove date_format decode element_at encode
  from_csv from_json from_unixtime from_utc_timestamp get_json_object instr json_tuple lag lead lpad map_contains_key next_day
  regexp_extract regexp_replace rpad split substring_index to_date to_timestamp to_utc_timestamp translate trunc
  unix_timestamp window`),
);
const TAKES_MANY_COLUMNS = /^(concat|concat_ws|coalesce|hash|xxhash64|struct|array|greatest|least)$/;

function stringsAt(name: string, index: number, operand: Value): Strings {
  // Past the first argument, an unknown value is more likely a number than a name.
  if (operand.kind === "unknown" && index > 0 && !TAKES_MANY_COLUMNS.test(name)) return "literals";
  return (index === 0 ? LITERAL_FIRST : LITERAL_LATER).has(name) ? "literals" : "names";
}

/** A Python function that a higher-order function applies to each element. */
function lambdaColumn(body: Closure, call: Invocation): Value {
  const parameters = body.node.parameters.filter(({ fallback }) => !fallback).map(({ name }) => `${name} of lambda`);
  const result = call.invoke(body, ...parameters.map((name) => column(unresolvedAttribute(name))));
  return columnOver([result], () => ({ kind: "lambda", parameters, body: exprOf(result, "literals") }));
}

/** The items that stand for a list of unknown length, such as `[lit(i) for i in range(n)]`, read no column. */
const areLiterals = (items: readonly Value[]): boolean =>
  items.length > 0 && items.every((item) => item instanceof Column && !readsColumns(item.expr()));

function builtIn(name: string, call: Invocation, passed: readonly Value[] = call.args): Value {
  const { items, open } = spread([...passed, ...call.keywords.values()], call.open === "*");
  const operands = items.map((item) => (item.kind === "function" ? lambdaColumn(item, call) : item));
  if (open) return column(name === "array" && areLiterals(items) ? constantExpr("list") : unknownExpr(name));
  return columnOver(
    operands,
    (): UnresolvedExpr => {
      const args = operands.map((operand, index) => exprOf(operand, stringsAt(name, index, operand)));
      return { kind: "call", name: SQL_NAMES.get(name) ?? name, args, distinct: /^(count|sum)_?distinct$/i.test(name) };
    },
    "names",
  );
}

const SPECIAL = methods<undefined>({
  "col column asc desc asc_nulls_first asc_nulls_last desc_nulls_first desc_nulls_last(col)": (_, __, name = NONE) =>
    isColumn(name) ? name : column(namedExpr(textOf(name).text), guessIn(name)),
  "lit(col)": (_, __, value = NONE) => columnOver([value], () => exprOf(value, "literals")),
  "expr(str)": (_, call, code = NONE) => sqlColumn(code, call),
  "when(condition, value)": (_, __, condition = NONE, value = NONE) => caseColumn([condition, value]),
  "broadcast(df)": (_, call, frame) => broadcast(frame, call),
  "udf pandas_udf arrow_udf(f, returnType)": (_, call, body, type) => defineUdf(body, type, call),
  "call_function call_udf(name)": (_, call, name) => {
    const written = likelyText(name);
    return written ? builtIn(written, call, call.args.slice(1)) : column(unknownExpr("function"));
  },
});

export function callSparkFunction(name: string, call: Invocation): Value {
  const special = SPECIAL.get(name);
  return special ? apply(special, undefined, call) : builtIn(name, call);
}
