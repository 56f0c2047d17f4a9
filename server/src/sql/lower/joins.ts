import { build, type Frame, type JoinOptions } from "@joinlens/engine/analyzer";
import { hasHole } from "@joinlens/engine/base";
import type { Join, Merge, Relation } from "../syntax/nodes";
import { conditionExpr } from "./expressions";
import { hidesKeys, joinOn } from "./join-keys";
import { lowerPrimary } from "./relations";
import type { Scope } from "./scope";
import { isGenerator, lowerFunction } from "./table-functions";

/** An alias as short as `e` only abbreviates its table's name. */
const MAX_ABBREVIATION = 2;

function nameOf(relation: Relation): string | undefined {
  if (relation.kind !== "primary") return undefined;
  const { source, alias } = relation;
  if (alias && alias.name.length > MAX_ABBREVIATION) return alias.name;
  const table = source.kind === "table" && source.name.kind === "name" ? source.name.parts.at(-1) : undefined;
  return table !== undefined && !hasHole(table) && !table.includes("/") ? table : alias?.name;
}

export function lowerJoin(scope: Scope, left: Frame, join: Join): Frame {
  const { right, type } = join;
  const names = { left: nameOf(join.left), right: nameOf(right) };
  const origin = scope.origin(join.keyword, join, names);
  // Spark runs a lateral generator as it runs `LATERAL VIEW`, with no join.
  if (right.lateral && right.source.kind === "function" && isGenerator(right.source.call) && !join.criteria)
    return lowerFunction(scope, right.source.call, origin, {
      input: left,
      alias: right.alias,
      outer: type === "left_outer",
    });
  const options = (): JoinOptions => ({
    type: type ?? "inner",
    typeUnknown: !type,
    on: joinOn(scope, join),
    form: join.comma ? "comma" : "join",
    inSql: true,
    names,
  });
  if (right.lateral) return build.lateralJoin(left, () => lowerPrimary(scope, right), options(), origin);
  return build.join(left, lowerPrimary(scope, right), options(), origin);
}

export function lowerMerge(scope: Scope, merge: Merge): void {
  const { matched, notMatched, notMatchedBySource } = merge;
  const [target, source] = [lowerPrimary(scope, merge.target), lowerPrimary(scope, merge.source)];
  const { condition: written } = merge.criteria;
  const condition = hidesKeys(scope, written) ? undefined : conditionExpr(scope, written);
  build.merge(
    { target, source, condition, matched, notMatched, notMatchedBySource },
    scope.origin(merge.keyword, merge),
  );
}
