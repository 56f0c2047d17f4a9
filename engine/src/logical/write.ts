import { UNKNOWN } from "../spark";
import type { Attribute, Expr } from "./expr";
import type { Plan } from "./operators";
import type { Root, WriteColumn } from "./program";
import { outputOf } from "./traverse";

/**
 * Puts a write's `Write` operator over its query, and leaves any other action's as it is. A root holds only the query,
 * since that is what fixes rewrite, and since naming a column in a writer must not add it to an open schema.
 */
export function withWrite(query: Plan, { action, writer, origin }: Root): Plan {
  if (action !== "write") return query;
  const output = outputOf(query);
  const named = ({ name }: WriteColumn): Attribute | undefined =>
    output.find((column) => column.name.toLowerCase() === name?.toLowerCase());
  const resolved = ({ name = "unknown", transform }: WriteColumn, attribute: Attribute | undefined): Expr => {
    const column: Expr = attribute ?? { kind: "opaque", cause: "unknown", label: name, args: [], type: UNKNOWN };
    return transform ? { kind: "call", name: transform, args: [column], type: UNKNOWN } : column;
  };
  const { partitionBy = [], byPosition, bucketBy } = writer ?? {};
  // The unlisted columns of an open schema hide the positions of those before them.
  const last = output.slice(output.findLastIndex(({ type }) => type.kind === "rest") + 1);
  return {
    kind: "write",
    child: query,
    partitionBy: partitionBy.map((column, at) =>
      resolved(column, byPosition ? last.at(at - partitionBy.length) : named(column)),
    ),
    bucketBy: bucketBy && {
      keys: bucketBy.columns.map((column) => resolved(column, named(column))),
      count: bucketBy.count,
    },
    origin,
  };
}
