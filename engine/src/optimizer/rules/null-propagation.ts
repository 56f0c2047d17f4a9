import {
  childrenOf,
  type Expr,
  expressionsOf,
  literal,
  type NamedExpression,
  outputOf,
  type Plan,
  SIDES,
} from "../../logical";
import { partsOf, replaceParts } from "../expressions";
import { passesOn } from "../join-types";
import { nullableAsWritten, testsNull } from "../nullable-tests";
import { mapExpressions } from "../rewriting";
import { derived } from "../transform";

const NEVER_NULL = new Set([
  "count",
  "row_number",
  "rank",
  "dense_rank",
  "isnull",
  "isnotnull",
  "<=>",
  "hash",
  "xxhash64",
  "rand",
  "collect_list",
  "collect_set",
  "array",
  "struct",
]);
const NULL_ONLY_FROM_NULL = new Set([
  "+",
  "-",
  "*",
  "and",
  "or",
  "not",
  "=",
  "<",
  "<=",
  ">",
  ">=",
  "in",
  "upper",
  "lower",
  "trim",
  "length",
  "concat",
  "abs",
  "sequence",
  "explode",
]);

/** Whether Spark's schema says that the expression is never NULL. A table's columns always may be. */
function neverNull(expr: Expr, column: (id: number) => boolean): boolean {
  if (expr.kind === "attribute") return column(expr.id);
  if (expr.kind === "subquery") return expr.form === "exists";
  if (expr.kind === "literal") return expr.value !== null;
  if (expr.kind === "cast")
    return (
      (expr.implicit || expr.type.kind === "string") &&
      expr.child.type.kind !== "string" &&
      neverNull(expr.child, column)
    );
  if (expr.kind !== "call") return false;
  if (expr.neverNull) return true;
  const holds = (arg: Expr): boolean => neverNull(arg, column);
  if (expr.name === "coalesce") return expr.args.some(holds);
  if (expr.name === "case")
    return (
      expr.args.length % 2 === 1 &&
      expr.args.every((arg, index, all) => (index % 2 === 0 && index < all.length - 1) || holds(arg))
    );
  return NEVER_NULL.has(expr.name) || (NULL_ONLY_FROM_NULL.has(expr.name) && expr.args.every(holds));
}

/** Whether it is never NULL, whatever its columns hold. */
export const cannotBeNull = (expr: Expr): boolean => neverNull(expr, () => false);

const among = (columns: readonly NamedExpression[], below: ReadonlySet<number>): number[] =>
  columns.flatMap(({ attribute, expr }) => (neverNull(expr, (id) => below.has(id)) ? attribute.id : []));

export const neverNullColumns = derived<ReadonlySet<number>>((plan, of) => {
  switch (plan.kind) {
    case "range":
      return new Set([plan.column.id]);
    case "local":
      return new Set(
        plan.columns.flatMap(({ id }, index) =>
          plan.source === "values" &&
          !plan.nullable?.has(id) &&
          plan.rows?.every((row) => row[index] && cannotBeNull(row[index]))
            ? id
            : [],
        ),
      );
    case "project":
      return new Set(among(plan.columns, of(plan.child)));
    case "aggregate":
      return new Set(among(plan.columns, plan.groupingSets ? new Set() : of(plan.child)));
    case "window":
      return new Set([...of(plan.child), ...among(plan.added, of(plan.child))]);
    case "generate":
      if (plan.outer) return of(plan.child);
      return new Set([
        ...of(plan.child),
        ...among(
          plan.added.map((attribute) => ({ attribute, expr: plan.generator })),
          of(plan.child),
        ),
      ]);
    case "union":
      return new Set(
        plan.columns.flatMap(({ id }, index) =>
          plan.children.every((child) => of(child).has(outputOf(child)[index]?.id ?? 0)) ? id : [],
        ),
      );
    case "join":
      return new Set(SIDES.flatMap((side) => (passesOn(plan.type, side) ? [...of(plan[side])] : [])));
    default:
      return "child" in plan ? of(plan.child) : new Set();
  }
});

const isNeverNullIn = (plan: Plan, expr: Expr): boolean =>
  neverNull(expr, (id) => childrenOf(plan).some((child) => neverNullColumns(child).has(id)));

export function noteNullableTests(plan: Plan): void {
  for (const test of partsOf(expressionsOf(plan), testsNull))
    if (test.args.every((arg) => arg.kind === "attribute" && !isNeverNullIn(plan, arg))) nullableAsWritten.add(test);
}

/** Settles tests for NULL on what cannot be NULL, and counts such a column as `count(*)`, which frees it for pruning. */
export function nullPropagation(plan: Plan): Plan {
  const holds = (expr: Expr): boolean => isNeverNullIn(plan, expr);
  if (plan.kind === "aggregate" && plan.groupingSets) return plan;
  return mapExpressions(plan, (expr) =>
    replaceParts(expr, (part) => {
      if (part.kind !== "call" || part.inferred || part.distinct) return undefined;
      if (part.name === "count")
        return part.args.every(holds) && part.args[0]?.kind !== "literal"
          ? { ...part, args: [literal(1n)] }
          : undefined;
      const { name, args } = part;
      return testsNull(part) && !nullableAsWritten.has(part) && args.every(holds)
        ? literal(name === "isnotnull")
        : undefined;
    }),
  );
}
