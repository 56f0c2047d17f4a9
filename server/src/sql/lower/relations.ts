import { build, type Frame } from "@joinlens/engine/analyzer";
import { hasHole, type Origin } from "@joinlens/engine/base";
import { UNKNOWN } from "@joinlens/engine/spark";
import { UNNAMED_SUBQUERY } from "../site";
import type { Alias, Primary, PrimarySource, Relation } from "../syntax/nodes";
import { unaliased } from "../syntax/walk";
import { exprOf } from "./expressions";
import { lowerJoin } from "./joins";
import { lowerPivot } from "./pivot";
import { lowerBody, lowerQuery } from "./queries";
import type { Scope } from "./scope";
import { lowerFunction } from "./table-functions";
import { readTable } from "./tables";
import { filledName } from "./variables";

function lowerValues(scope: Scope, { rows }: PrimarySource & { kind: "values" }, origin: Origin): Frame {
  const [first = []] = rows;
  if (first.length === 0) return build.oneRow(scope.session, origin);
  const fields = first.map((value, index) => ({
    name: value.kind === "aliased" ? value.names.join() : `col${index + 1}`,
    type: UNKNOWN,
  }));
  const exprs = rows.map((row) => row.map((value) => exprOf(scope, unaliased(value))));
  return build.localData(scope.session, { source: "values", fields, rows: exprs }, origin);
}

function lowerSource(scope: Scope, primary: Primary, origin: Origin): Frame {
  const { source } = primary;
  switch (source.kind) {
    case "table":
      return readTable(scope, primary, source);
    case "derived": {
      const frame = lowerQuery(scope, source.query);
      return primary.alias ? frame : build.alias(frame, UNNAMED_SUBQUERY, origin);
    }
    case "values":
      return lowerValues(scope, source, origin);
    case "function":
      return lowerFunction(scope, source.call, origin);
    case "nested":
      return lowerRelation(scope, source.relation);
    case "unknown":
      return build.opaque(scope.session, { label: "unread SQL" }, origin);
  }
}

function aliased(scope: Scope, frame: Frame, alias: Alias | undefined, origin: Origin): Frame {
  if (!alias) return frame;
  return build.alias(
    alias.columns.length > 0 ? build.nameColumns(frame, alias.columns, origin) : frame,
    hasHole(alias.name) ? filledName(scope, alias.name).text : alias.name,
    origin,
  );
}

function sampled(frame: Frame, { sample }: Primary, origin: Origin): Frame {
  if (!sample) return frame;
  return sample.rows === undefined
    ? build.sample(frame, sample.fraction, origin)
    : build.limit(frame, sample.rows, 0, origin);
}

/** A `SELECT` reads each of its tables once, however often it is asked for. */
export function lowerPrimary(scope: Scope, primary: Primary): Frame {
  const known = scope.block?.tables.get(primary);
  if (known) return known;
  const origin = scope.origin(primary);
  const frame = sampled(aliased(scope, lowerSource(scope, primary, origin), primary.alias, origin), primary, origin);
  scope.countColumns(frame);
  scope.block?.tables.set(primary, frame);
  return frame;
}

export function lowerRelation(scope: Scope, relation: Relation): Frame {
  switch (relation.kind) {
    case "primary":
      return lowerPrimary(scope, relation);
    case "piped":
      return lowerBody(scope, relation.body);
    case "join":
      return lowerJoin(scope, lowerRelation(scope, relation.left), relation);
    case "lateral-view": {
      const input = lowerRelation(scope, relation.input);
      return build.lateralView(
        input,
        exprOf(scope, relation.generator),
        relation,
        scope.origin(relation.keyword, relation),
      );
    }
    case "pivot": {
      const frame = lowerPivot(scope, lowerRelation(scope, relation.input), relation);
      return aliased(scope, frame, relation.alias, frame.plan.origin);
    }
  }
}
