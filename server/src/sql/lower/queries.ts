import { build, type Frame, type UnresolvedExpr, unknownExpr, unresolvedAttribute } from "@joinlens/engine/analyzer";
import { hasHole } from "@joinlens/engine/base";
import type { Body, Cte, Expression, KeyClause, Query, SetOperation } from "../syntax/nodes";
import { conditionExpr, exprOf } from "./expressions";
import type { Scope } from "./scope";
import { isAll, lowerSelect, ordinalOf, sortsItself } from "./select";
import { integerOf } from "./table-functions";
import { filledName } from "./variables";

/** Each CTE is built once. Where a recursive one reads itself, nothing is known of the rows. */
export function withCtes(outer: Scope, ctes: readonly Cte[]): Scope {
  if (ctes.length === 0) return outer;
  const frames = new Map<string, Frame>();
  const scope = outer.seeing(frames);
  for (const { name: written, columns, recursive, query } of ctes) {
    const name = hasHole(written) ? filledName(scope, written).text : written;
    const origin = scope.origin(query);
    if (recursive) {
      // With an input it is a step that is not modelled. Without one, it would ask for a table.
      const step = { label: `recursive ${name}`, inputs: [build.oneRow(scope.session, origin)] };
      frames.set(name.toLowerCase(), build.opaque(scope.session, step, origin));
    }
    const frame = lowerQuery(scope, query);
    frames.set(name.toLowerCase(), columns.length > 0 ? build.nameColumns(frame, columns, origin) : frame);
  }
  return scope;
}

function lowerSetOperation(scope: Scope, { operation, all, keyword, operands }: SetOperation): Frame {
  const frames = operands.map((operand) => lowerBody(scope, operand)) as [Frame, Frame];
  const origin = scope.origin(keyword);
  if (operation !== "union") return build.setOperation(frames[0], frames[1], operation, all, origin);
  const united = build.union(frames, {}, origin);
  return all ? united : build.distinct(united, undefined, origin);
}

export function lowerBody(scope: Scope, body: Body): Frame {
  if (body.kind === "select") return lowerSelect(scope, body);
  return body.kind === "query" ? lowerQuery(scope, body) : lowerSetOperation(scope, body);
}

/** Keys that can read only the columns of the result. */
function resultKeys(scope: Scope, frame: Frame, { keys }: KeyClause): UnresolvedExpr[] {
  const names = build.columnNames(frame);
  if (isAll(keys)) return names?.map((name) => unresolvedAttribute(name)) ?? [unknownExpr("ALL")];
  return keys.map((key) => {
    const ordinal = ordinalOf(key);
    if (ordinal === undefined) return conditionExpr(scope, key);
    const name = names?.[ordinal];
    return name === undefined ? unknownExpr(`column ${ordinal + 1}`) : unresolvedAttribute(name);
  });
}

function limited(scope: Scope, frame: Frame, { limit, offset }: Query): Frame {
  const clause = limit ?? offset;
  if (!clause) return frame;
  const origin = scope.origin(clause);
  const countOf = (expression: Expression): number | undefined => {
    const count = integerOf(scope, exprOf(scope, expression), origin);
    return count === undefined ? undefined : Number(count);
  };
  return build.limit(frame, limit && (countOf(limit) ?? "unknown"), (offset && countOf(offset)) ?? 0, origin);
}

export function lowerQuery(outer: Scope, query: Query): Frame {
  const scope = withCtes(outer, query.ctes);
  const { body, orderBy, distributeBy, sortBy } = query;
  let frame = body.kind === "select" ? lowerSelect(scope, body, query) : lowerBody(scope, body);
  if (orderBy && !(body.kind === "select" && sortsItself(body, query)))
    frame = build.sort(frame, resultKeys(scope, frame, orderBy), true, scope.origin(orderBy.keyword));
  if (distributeBy) {
    const origin = scope.origin(distributeBy.keyword, {
      kind: "distribution",
      query,
      clause: distributeBy,
      input: frame,
    });
    frame = build.repartition(frame, "hash", undefined, resultKeys(scope, frame, distributeBy), origin);
  }
  if (sortBy) frame = build.sort(frame, resultKeys(scope, frame, sortBy), false, scope.origin(sortBy.keyword));
  for (const stray of query.strays) lowerQuery(scope, stray);
  return limited(scope, frame, query);
}
