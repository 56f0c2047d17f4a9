import { type Attribute, type Call, type Expr, evaluate, followsRows, type Join, literal, type Plan } from "../logical";
import { arrayOf, BIGINT } from "../spark";

const call = (name: string, type: Call["type"], args: readonly Expr[]): Call => ({ kind: "call", name, type, args });

export const isProduct = ({ type, condition }: Join): boolean =>
  (type === "cross" || type === "inner") && (!condition || evaluate(condition) === true);

/** What a column of `range` or of literal rows is, once every row of another side is paired with it. */
export function enumeration(source: Plan | undefined, column: Attribute): Expr | undefined {
  const exploded = (name: string, args: readonly Expr[]): Expr =>
    call("explode", column.type, [call(name, arrayOf(column.type), args)]);
  if (source?.kind === "range") {
    const { bounds } = source;
    const unknown: Expr = { kind: "opaque", cause: "constant", label: "range", args: [], type: BIGINT };
    if (!bounds || bounds.step < 0n || bounds.end <= bounds.start) return exploded("sequence", [unknown, unknown]);
    return exploded("sequence", [literal(bounds.start), literal(bounds.end - 1n), literal(bounds.step)]);
  }
  if (source?.kind !== "local" || !source.rows || source.columns.length !== 1) return undefined;
  return exploded("array", source.rows.flat());
}

/** A `range`, one column of literal rows, or a `SELECT` with no `FROM`, under steps that only name or compute. */
export function isNumberList(plan: Plan): boolean {
  let below = plan;
  while (followsRows(below)) below = below.child;
  return below.kind === "range" || below.kind === "one-row" || (below.kind === "local" && below.columns.length === 1);
}
