import { build, type Frame, type JoinOptions } from "@joinlens/engine/analyzer";
import { hasHole } from "@joinlens/engine/base";
import { callAt } from "../syntax/expressions";
import type { Expression, Join, Merge, Primary, Relation } from "../syntax/nodes";
import { conditionExpr, exprOf } from "./expressions";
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

function primariesOf(relation: Relation): Primary[] {
  const primaries: Primary[] = [];
  let rest = relation;
  for (; rest.kind === "join"; rest = rest.left) primaries.push(rest.right);
  return rest.kind === "primary" ? [...primaries, rest] : primaries;
}

const partsOf = ({ source }: Primary): string[] =>
  source.kind === "table" && source.name.kind === "name" ? source.name.parts.map((part) => part.toLowerCase()) : [];

/** `FROM orders o, o.items i`, as Redshift and BigQuery unnest a column. */
function unnestedColumn(scope: Scope, { left, right, criteria }: Join): Expression | undefined {
  const parts = partsOf(right);
  const hasKeys = criteria && !(criteria.kind === "on" && criteria.condition.kind === "literal");
  if (parts.length < 2 || hasKeys || right.source.kind !== "table") return undefined;
  const earlier = primariesOf(left);
  const at = earlier.findIndex(({ alias }) => alias?.name.toLowerCase() === parts[0]);
  if (at < 0) return undefined;
  // An alias may be spelt like a database.
  const isDatabase = earlier.slice(at).some((primary) =>
    partsOf(primary)
      .slice(0, -1)
      .includes(parts[0] as string),
  );
  const { environment, namespace } = scope.session;
  const listed = environment.findTable(parts.join("."), namespace);
  return isDatabase || (listed && !listed.assumption) ? undefined : right.source.name;
}

export function lowerJoin(scope: Scope, left: Frame, join: Join): Frame {
  const { right, type } = join;
  const column = unnestedColumn(scope, join);
  if (column) {
    const options = { names: right.alias && [right.alias.name], outer: type === "left_outer" };
    return build.lateralView(left, exprOf(scope, callAt(right, "explode", [column])), options, scope.origin(right));
  }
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
