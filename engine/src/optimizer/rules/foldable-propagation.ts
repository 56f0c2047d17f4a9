import {
  childrenOf,
  type Distinct,
  type Expr,
  type NamedExpression,
  outputOf,
  type Plan,
  SIDES,
  WITH_EXPRESSIONS,
} from "../../logical";
import { isAmong } from "../constraints";
import { type Definitions, substitute } from "../expressions";
import { passesOn } from "../join-types";
import { mapExpressions, onlyChangesIds, projected } from "../rewriting";
import { operatorRule } from "../rule";
import { derived } from "../transform";
import { isFoldable } from "./constant-folding";

const NONE: Definitions = new Map();

/** A constant that Spark has wrapped in `first(…)`, and so no longer sees as one. */
type FirstValue = Expr & { readonly inFirst: true };

function both(a: Definitions, b: Definitions): Definitions {
  if (a.size === 0 || b.size === 0) return a.size === 0 ? b : a;
  return new Map([...a, ...b]);
}

function constantsAmong(columns: readonly NamedExpression[], below: Definitions): Definitions {
  let constants: Map<number, Expr> | undefined;
  for (const { attribute, expr } of columns) {
    const value = expr.kind === "attribute" ? below.get(expr.id) : isFoldable(expr) && !("inFirst" in expr) && expr;
    if (value) constants = (constants ?? new Map()).set(attribute.id, value);
  }
  return constants ?? NONE;
}

/** The output columns that hold one constant. An outer join's padding would put NULLs among them. */
const constantsOf = derived<Definitions>((plan, of) => {
  switch (plan.kind) {
    case "project":
      return constantsAmong(plan.columns, of(plan.child));
    case "aggregate":
      return constantsAmong(plan.columns, of(plan.child));
    case "join":
      return SIDES.map((side) => (passesOn(plan.type, side) ? of(plan[side]) : NONE)).reduce(both);
    case "scan":
    case "local":
    case "range":
    case "one-row":
    case "opaque":
    case "expand":
    case "cache":
    case "union":
    case "set-operation":
      return NONE;
    case "filter":
    case "distinct":
    case "eval-python":
    case "window":
    case "generate":
    case "limit":
    case "sort":
    case "repartition":
    case "sample":
    case "alias":
    case "hint":
    case "write":
      return of(plan.child);
  }
});

/** Computes the constant columns after the deduplication. Those that are no keys become `first(…)`, and rise no further. */
function withoutConstants(plan: Distinct, constants: Definitions): Plan {
  const keys = plan.keys.filter(({ id }) => !constants.has(id));
  if (keys.length === 0 || !outputOf(plan).some(({ id }) => constants.has(id))) return plan;
  const columns = outputOf(plan).map((attribute) => {
    const value = constants.get(attribute.id);
    if (!value || isAmong(plan.keys, attribute)) return { attribute, expr: value ?? attribute };
    const expr: FirstValue = { ...value, inFirst: true };
    return { attribute, expr };
  });
  const child = projected(
    plan.child,
    outputOf(plan).filter(({ id }) => !constants.has(id)),
  );
  return { kind: "project", child: { ...plan, child, keys }, columns, origin: plan.origin };
}

/**
 * Puts a constant in place of the column that holds it. Such a column is then no key, and need not cross a join.
 *
 *     Filter (a = tag)                    Filter (a = 7)
 *     +- Project [a, 7 AS tag]      =>    +- Project [a, 7 AS tag]
 */
export const foldablePropagation = operatorRule({
  name: "FoldablePropagation",
  on: [...WITH_EXPRESSIONS, "distinct"],
  needs: ["constant-column"],
  apply(plan) {
    const constants = childrenOf(plan).map(constantsOf).reduce(both, NONE);
    if (constants.size === 0 || (plan.kind === "project" && !plan.inSparkPlan && onlyChangesIds(plan))) return plan;
    if (plan.kind === "distinct") return withoutConstants(plan, constants);
    return mapExpressions(plan, (expr) => substitute(expr, constants));
  },
});
