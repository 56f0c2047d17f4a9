// Which columns and expressions Spark knows to be never NULL.
import {
  type Attribute,
  type Call,
  childrenOf,
  type Expr,
  isCall,
  keepsColumns,
  mapOperands,
  type NamedExpression,
  outputOf,
  type Plan,
  SIDES,
} from "../logical";
import { passesOn } from "./join-types";
import { derived } from "./transform";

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

/** The ids of the output columns that Spark's schema says are never NULL. */
export const neverNullColumns = derived<ReadonlySet<number>>((plan, of) => {
  if (keepsColumns(plan)) return of(plan.child);
  switch (plan.kind) {
    case "expand":
      return new Set(plan.columns.flatMap(({ id }) => (of(plan.child).has(id) ? id : [])));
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
    case "eval-python":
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
    case "set-operation":
      return of(plan.left);
    case "join":
      return new Set(SIDES.flatMap((side) => (passesOn(plan.type, side) ? [...of(plan[side])] : [])));
    case "scan":
    case "one-row":
    case "opaque":
      return new Set();
  }
});

/** Whether an expression of the operator is never NULL, given its inputs. */
export const isNeverNullIn = (plan: Plan, expr: Expr): boolean =>
  neverNull(expr, (id) => childrenOf(plan).some((child) => neverNullColumns(child).has(id)));

export const testsNull = (expr: Expr): expr is Call => isCall(expr, "isnull") || isCall(expr, "isnotnull");

const columnOf = ({ args: [column] }: Call): Attribute | undefined =>
  column?.kind === "attribute" ? column : undefined;

/** Whether a test for NULL is still of the column that `RecordNullability` found to be nullable. */
export const wasNullable = (test: Call): boolean =>
  test.nullableColumn !== undefined && test.nullableColumn === columnOf(test)?.id;

/**
 * `below` is the condition `above`, restated beneath a projection. A column that only has another id there is the same
 * column to Spark, so it stays nullable.
 */
export function keepNullable(above: Expr, below: Expr): Expr {
  if (above === below || above.kind !== "call" || below.kind !== "call") return below;
  if (wasNullable(above)) {
    const column = columnOf(below);
    return column && column.name === columnOf(above)?.name ? { ...below, nullableColumn: column.id } : below;
  }
  let index = 0;
  return mapOperands(below, (operand) => keepNullable(above.args[index++] as Expr, operand));
}
