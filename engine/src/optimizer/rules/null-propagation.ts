import { type Expr, literal, WITH_EXPRESSIONS } from "../../logical";
import { replaceParts } from "../expressions";
import { isNeverNullIn, testsNull, wasNullable } from "../nullability";
import { mapExpressions } from "../rewriting";
import { operatorRule } from "../rule";

/**
 * In Spark a reference to a column keeps the nullability that it was resolved with, even after the outer join that padded
 * the column has become inner. Our columns hold no nullability, so this marks each test of a nullable one, and
 * `NullPropagation` leaves those tests alone.
 *
 *     Filter isnull(id)                 Filter isnull(id), marked as a test of a nullable column
 *     +- Join LeftOuter           =>    +- Join LeftOuter
 *        :- Relation t
 *        +- Range (0, 9), [id]
 */
export const recordNullability = operatorRule({
  name: "RecordNullability",
  on: WITH_EXPRESSIONS,
  needs: ["null-test"],
  apply(plan) {
    const marked = (part: Expr): Expr | undefined => {
      if (!testsNull(part)) return undefined;
      const [column] = part.args;
      return column?.kind === "attribute" && !isNeverNullIn(plan, column)
        ? { ...part, nullableColumn: column.id }
        : part;
    };
    return mapExpressions(plan, (expr) => replaceParts(expr, marked));
  },
});

/**
 * Settles a test for NULL on what cannot be NULL. It also counts such a column as `count(1)`, which frees the column for
 * pruning.
 *
 *     Filter isnotnull(id#1)        Filter true
 *     +- Range (0, 9)         =>    +- Range (0, 9)
 */
export const nullPropagation = operatorRule({
  name: "NullPropagation",
  on: WITH_EXPRESSIONS,
  needs: ["reads-nullability"],
  apply(plan) {
    const neverNull = (expr: Expr): boolean => isNeverNullIn(plan, expr);
    const settled = (part: Expr): Expr | undefined => {
      if (part.kind !== "call" || part.inferred || part.distinct) return undefined;
      const { name, args } = part;
      if (name === "count")
        return args[0]?.kind !== "literal" && args.every(neverNull) ? { ...part, args: [literal(1n)] } : undefined;
      return testsNull(part) && !wasNullable(part) && args.every(neverNull) ? literal(name === "isnotnull") : undefined;
    };
    return mapExpressions(plan, (expr) => replaceParts(expr, settled));
  },
});
