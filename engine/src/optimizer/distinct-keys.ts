import {
  type Expr,
  type Filter,
  isCall,
  type Join,
  type NamedExpression,
  outputOf,
  type Plan,
  passed,
  splitAt,
} from "../logical";
import { equiKeys } from "./equi-keys";
import { keyOf } from "./expressions";
import { isSemiOrAnti } from "./join-types";
import { maxRows } from "./max-rows";
import { derived } from "./transform";

/** Sets of columns on which no two rows agree. Each column is given by its `exprKey`. */
type KeySets = readonly (readonly string[])[];

const MAX_KEY_SETS = 64;

/** The sets that survive a select list, under each name that it gives them. */
function throughColumns(sets: KeySets, columns: readonly NamedExpression[]): KeySets {
  if (sets.length === 0) return sets;
  const names = new Map<string, string[]>();
  for (const { attribute, expr } of columns)
    names.set(keyOf(expr), [...(names.get(keyOf(expr)) ?? []), keyOf(attribute)]);
  const renamed = (set: readonly string[]): KeySets =>
    set.reduce<KeySets>(
      (heads, key) =>
        heads.flatMap((head) => (names.get(key) ?? []).map((name) => [...head, name])).slice(0, MAX_KEY_SETS),
      [[]],
    );
  return sets.flatMap(renamed).slice(0, MAX_KEY_SETS);
}

function covers(sets: KeySets, keys: readonly Expr[]): boolean {
  if (sets.length === 0) return false;
  const present = new Set(keys.map(keyOf));
  return sets.some((set) => set.every((key) => present.has(key)));
}

function ofJoin(join: Join, left: KeySets, right: KeySets): KeySets {
  if (isSemiOrAnti(join.type)) return left;
  if (left.length + right.length === 0) return [];
  const keys = equiKeys(join);
  if (keys.left.length === 0) return [];
  const keepsLeft = (join.type === "inner" || join.type === "left_outer") && covers(right, keys.right);
  const keepsRight = (join.type === "inner" || join.type === "right_outer") && covers(left, keys.left);
  return [...(keepsLeft ? left : []), ...(keepsRight ? right : [])].slice(0, MAX_KEY_SETS);
}

function ofGrouping(groupBy: readonly Expr[], below: KeySets): KeySets {
  return covers(below, groupBy) ? below : [...below, groupBy.map(keyOf)];
}

const RANKS = new Set(["row_number", "rank", "dense_rank"]);
/** The default of `spark.sql.optimizer.windowGroupLimitThreshold`. */
const MAX_GROUP_LIMIT = 1000;

/** For a filter such as `row_number() = 1`, Spark adds a `WindowGroupLimit`, through which it traces no keys. */
function limitsGroups({ child, condition }: Filter): boolean {
  if (child.kind !== "window") return false;
  const ranks = child.added
    .filter(({ expr }) => expr.kind === "call" && RANKS.has(expr.name))
    .map(({ attribute }) => keyOf(attribute));
  return splitAt("and", condition).some((part) => {
    const [rank, bound] = isCall(part, "=") || isCall(part, "<=") || isCall(part, "<") ? part.args : [];
    return (
      rank &&
      ranks.includes(keyOf(rank)) &&
      bound?.kind === "literal" &&
      Number(bound.value) < Math.min(MAX_GROUP_LIMIT + 1, maxRows(child))
    );
  });
}

/** Catalyst's `DistinctKeyVisitor`. */
const distinctKeys = derived<KeySets>((plan, of) => {
  switch (plan.kind) {
    case "project":
      return throughColumns(of(plan.child), plan.columns);
    case "aggregate":
      return plan.groupingSets ? [] : throughColumns(ofGrouping(plan.groupBy, of(plan.child)), plan.columns);
    case "distinct":
      // Its other columns become `first(…)`, which Spark does not trace.
      return throughColumns(ofGrouping(plan.keys, of(plan.child)), plan.keys.map(passed));
    case "join":
      return ofJoin(plan, of(plan.left), of(plan.right));
    case "limit":
      return plan.count === 1 ? outputOf(plan).map((column) => [keyOf(column)]) : of(plan.child);
    case "filter":
      return limitsGroups(plan) ? [] : of(plan.child);
    case "repartition":
      return plan.sharesCte ? [] : of(plan.child);
    case "sort":
    case "sample":
    case "eval-python":
    case "window":
      return of(plan.child);
    case "scan":
    case "local":
    case "range":
    case "one-row":
    case "opaque":
    case "expand":
    case "generate":
    case "alias":
    case "hint":
    case "cache":
    case "write":
    case "union":
    case "set-operation":
      return [];
  }
});

/** Whether the plan itself shows that no two rows agree on `keys`. Spark knows nothing of a declared primary key. */
export const isUniqueOn = (plan: Plan, keys: readonly Expr[]): boolean => covers(distinctKeys(plan), keys);
