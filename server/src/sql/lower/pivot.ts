import {
  build,
  type Frame,
  type UnresolvedExpr,
  unresolvedAlias,
  unresolvedAttribute,
  unresolvedFunction,
} from "@joinlens/engine/analyzer";
import type { Expression, Pivot } from "../syntax/nodes";
import { descendantsOf, unaliased } from "../syntax/walk";
import { exprOf } from "./expressions";
import type { Scope } from "./scope";

function labelOf(scope: Scope, expression: Expression): string {
  if (expression.kind === "aliased") return expression.names.join();
  return expression.kind === "literal" ? expression.text : scope.textOf(expression);
}

/** A pivot groups by every column that it does not read, so over an open schema it is opaque. So is `UNPIVOT`. */
export function lowerPivot(scope: Scope, input: Frame, pivot: Pivot): Frame {
  const { spec } = pivot;
  const origin = scope.origin({ start: Math.min(pivot.input.end + 1, pivot.end), end: pivot.end });
  const columns = build.columnNames(input);
  if (!spec || !columns)
    return build.opaque(scope.session, { label: spec ? "PIVOT" : "UNPIVOT", inputs: [input] }, origin);

  const names = descendantsOf([...spec.aggregates, spec.column]).filter((node) => node.kind === "name");
  const read = new Set(names.map(({ parts }) => parts.at(-1)?.toLowerCase()));
  const keys = columns.filter((name) => !read.has(name.toLowerCase())).map((name) => unresolvedAttribute(name));
  const cells = spec.values.flatMap((value) =>
    spec.aggregates.map((aggregate): UnresolvedExpr => {
      const suffix = spec.aggregates.length > 1 ? `_${labelOf(scope, aggregate)}` : "";
      const chosen = unresolvedFunction(
        "max",
        unresolvedFunction("=", exprOf(scope, spec.column), exprOf(scope, unaliased(value))),
      );
      return unresolvedAlias(
        unresolvedFunction("case", chosen, exprOf(scope, unaliased(aggregate))),
        labelOf(scope, value) + suffix,
      );
    }),
  );
  return build.select(input, { items: [...keys, ...cells], groupBy: keys }, origin);
}
