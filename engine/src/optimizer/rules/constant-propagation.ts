import {
  allOf,
  type Call,
  type Expr,
  type Filter,
  isCall,
  isPulledUp,
  mapSame,
  type Plan,
  type PulledUp,
  splitAt,
  splitValues,
} from "../../logical";
import type { SparkProfile } from "../../spark";
import { type Definitions, keyOf, replaceParts, substitute } from "../expressions";
import { operatorRule } from "../rule";

const EQUALITIES = new Set(["=", "<=>"]);
const COMPARISONS = new Set([...EQUALITIES, "<", "<=", ">", ">="]);

/** Whether a comparison repeats the equality that gave the constant. Spark leaves it alone, as in `k = 1 AND NOT k = 1`. */
function restates({ name, args: [column, value] }: Call, constants: Definitions): boolean {
  const constant = name === "=" && column?.kind === "attribute" ? constants.get(column.id) : undefined;
  return constant !== undefined && value !== undefined && keyOf(constant) === keyOf(value);
}

function withConstants(expr: Expr, constants: Definitions, profile: SparkProfile): Expr {
  const reached = profile.behaviours.propagatesIntoInequalities ? COMPARISONS : EQUALITIES;
  return replaceParts(expr, (part) => {
    if (part.kind === "call" && reached.has(part.name))
      return restates(part, constants) ? part : substitute(part, constants);
    return isPulledUp(part) ? inCorrelation(part, constants, profile) : undefined;
  });
}

function inCorrelation(subquery: PulledUp, constants: Definitions, profile: SparkProfile): Expr {
  const { outer } = splitValues(subquery);
  const pinned = subquery.parameters.flatMap(({ id }, index) => {
    const value = outer[index]?.kind === "attribute" ? constants.get(outer[index].id) : undefined;
    return value ? [[id, value] as const] : [];
  });
  const condition = subquery.condition && withConstants(subquery.condition, new Map(pinned), profile);
  const restated: PulledUp = { ...subquery, condition };
  return condition === subquery.condition ? subquery : restated;
}

function propagateConstants(plan: Filter, profile: SparkProfile): Plan {
  if (!isCall(plan.condition, "and")) return plan;
  const parts = splitAt("and", plan.condition);
  const constants = new Map<number, Expr>();
  const sources = new Set<Expr>();
  for (const part of parts) {
    if (!isCall(part, "=")) continue;
    const column = part.args.find((arg) => arg.kind === "attribute");
    // By the time that Spark has folded a constant, the filter has gone into the join beneath it.
    const value = part.args.find((arg) => arg.kind === "literal" && !(plan.child.kind === "join" && arg.folded));
    if (!column || !value || (constants.has(column.id) && profile.behaviours.propagatesIntoRepeatedEquality)) continue;
    constants.set(column.id, value);
    sources.add(part);
  }
  if (constants.size === 0) return plan;
  const restated = mapSame(parts, (part) => (sources.has(part) ? part : withConstants(part, constants, profile)));
  return restated === parts ? plan : { ...plan, condition: allOf(restated) ?? plan.condition };
}

/**
 * Where a filter equates a column with a constant, the constant takes the column's place in its other comparisons. An
 * equality that would have been a join's key is then none.
 *
 *     Filter ((k = 1) AND (k = v))    =>    Filter ((k = 1) AND (1 = v))
 */
export const constantPropagation = operatorRule({
  name: "ConstantPropagation",
  on: ["filter"],
  needs: ["literal"],
  apply: (filter, { planning }) => propagateConstants(filter, planning.settings.profile),
});
