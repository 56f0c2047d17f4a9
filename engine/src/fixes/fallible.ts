/**
 * Spark computes a column only for the rows that need it, and not at all if nothing reads it. So a job can run with a
 * cast or a UDF that fails on some rows, until a fix hashes or tests that column.
 */

import { isBuiltIn } from "../analyzer";
import { code, lineOf, type Phrase, phrase } from "../base";
import { type Expr, type Join, operatorsOf, outputOf, type Plan, referencesOf, type Side, someExpr } from "../logical";
import type { JoinPrediction } from "../runtime";
import { keyEqualities } from "../salting";
import type { Dialect } from "../spark";

/** In ANSI mode most functions can fail, if only by an implicit cast. These take any text, or any value. */
const NEVER_FAILS = new Set(
  `and coalesce concat concat_ws current_date current_timestamp hash initcap input_file_name isnotnull isnull length lower
  ltrim md5 named_struct not or regexp_replace replace rtrim sha1 sha2 split struct substr substring to_json trim upper
  xxhash64`.split(/\s+/),
);

function mayFail(expr: Expr, { ansi }: Dialect): boolean {
  if (expr.kind === "opaque") return expr.cause === "python-udf" || (expr.cause === "unknown" && !expr.repeatable);
  if (expr.kind === "cast") return ansi && expr.type.kind !== "string" && expr.child.kind !== "literal";
  if (expr.kind !== "call") return false;
  if (!isBuiltIn(expr.name) || /^(raise_error|assert_true)$/.test(expr.name)) return true;
  return ansi && !NEVER_FAILS.has(expr.name);
}

/** The ids of the columns whose computation may fail on some row. */
export function fallibleColumns(root: Plan, dialect: Dialect): ReadonlySet<number> {
  const ids = new Set<number>();
  const isFallible = (expr: Expr): boolean =>
    someExpr(expr, (part) => (part.kind === "attribute" ? ids.has(part.id) : mayFail(part, dialect)));
  for (const plan of operatorsOf(root)) {
    if (plan.kind === "project") {
      for (const { attribute, expr } of plan.columns) if (isFallible(expr)) ids.add(attribute.id);
    } else if (plan.kind === "union") {
      for (const output of plan.children.map(outputOf))
        for (const [index, { id }] of plan.columns.entries()) if (ids.has(output[index]?.id ?? -1)) ids.add(id);
    }
  }
  return ids;
}

/** Spark moves a later filter beneath the join, where it guards the key. A split's own test would come before it. */
export function unguardedKey({ root, settings }: JoinPrediction, join: Join, side: Side): Phrase | undefined {
  const fallible = fallibleColumns(join[side], settings.dialect);
  const key = referencesOf(...keyEqualities(join).map((equality) => equality[side])).find(({ id }) => fallible.has(id));
  if (!key) return undefined;
  const own = new Set(outputOf(join[side]).map(({ id }) => id));
  const readsSide = (condition: Expr): boolean => referencesOf(condition).some(({ id }) => own.has(id));
  const guard = operatorsOf(root.plan).find(
    (plan) => plan.kind === "filter" && readsSide(plan.condition) && operatorsOf(plan).includes(join),
  );
  return (
    guard &&
    phrase`A split would compute ${code(key.name)} for rows that the filter on ${lineOf(guard.origin)} removes, and that may fail. Filter before the join first.`
  );
}
