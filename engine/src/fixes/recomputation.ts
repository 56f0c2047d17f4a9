/**
 * Tells which plans and columns are deterministic. A split reads its input once for each part, and a retried task
 * computes its salt a second time. Either loses or repeats rows if the second answer differs from the first.
 */

import { isBuiltIn } from "../analyzer";
import { code, lineOf, type Phrase, phrase } from "../base";
import { tableFormat } from "../catalog";
import {
  type Attribute,
  childrenOf,
  type Expr,
  expressionsOf,
  isAggregateCall,
  isDeterministic,
  type NamedExpression,
  operandsOf,
  operatorsOf,
  outputOf,
  type Plan,
  type Program,
  referencesOf,
  someExpr,
  subqueriesOf,
  words,
} from "../logical";

/** These depend on the order in which rows arrive. */
export const ORDERED = new Set(
  words(`any_value approx_percentile array_agg collect_list collect_set first histogram_numeric lag last
  lead listagg max_by min_by mode nth_value ntile percentile_approx row_number string_agg`),
);
/** Any other aggregate may add up floating-point numbers, whose last digits follow the order too. */
const EXACT_AGGREGATES = new Set(words("count count_if min max"));

/** Names what makes this one call nondeterministic, apart from its arguments. */
function ownNondeterminism(expr: Expr): Phrase | undefined {
  if (expr.kind === "opaque") {
    if (expr.cause === "constant" || (expr.repeatable && !expr.nondeterministic)) return undefined;
    return expr.cause === "python-udf" ? phrase`UDF ${code(expr.label)}` : phrase`unknown expression`;
  }
  if (expr.kind !== "call") return undefined;
  if (ORDERED.has(expr.name)) return phrase`choice among rows`;
  if (!isDeterministic({ ...expr, args: [] })) return phrase`random value`;
  return isBuiltIn(expr.name) ? undefined : phrase`function ${code(expr.name)}`;
}

export function nondeterminismIn(exprs: readonly Expr[]): Phrase | undefined {
  for (const expr of exprs) {
    const cause = ownNondeterminism(expr) ?? nondeterminismIn(operandsOf(expr));
    if (cause) return cause;
  }
  return undefined;
}

function nondeterminismOf(plan: Plan): Phrase | undefined {
  switch (plan.kind) {
    case "limit":
    case "sample":
      return phrase`${code(plan.kind)}`;
    case "distinct":
      return plan.bySubset ? phrase`${code("dropDuplicates")}` : undefined;
    case "opaque":
      return plan.children.length > 0 ? phrase`unknown step` : phrase`unknown source of ${code(plan.label)}`;
    case "local":
      return plan.source === "python" && plan.rowCount === undefined ? phrase`Python data` : undefined;
    case "scan": {
      const formats = [plan.format, plan.reader?.format].flatMap((format) => format?.toLowerCase() ?? []);
      const live = formats.find((format) => !tableFormat(format.split(".").at(-1)).repeatable);
      return live || plan.access === "jdbc" ? phrase`${live ? code(live) : "outside"} source` : undefined;
    }
    case "range":
    case "one-row":
    case "project":
    case "filter":
    case "aggregate":
    case "expand":
    case "eval-python":
    case "window":
    case "generate":
    case "sort":
    case "repartition":
    case "alias":
    case "hint":
    case "cache":
    case "write":
    case "union":
    case "set-operation":
    case "join":
      return nondeterminismIn(expressionsOf(plan));
  }
}

/** Why reading `plan` twice may give different rows. Nothing beneath a checkpoint is read again. */
export function unrepeatable(plan: Plan, reader = "A split"): Phrase | undefined {
  const steps = new Set([plan]);
  for (const step of steps) {
    if (step.kind === "cache" && step.eager) continue;
    const cause = nondeterminismOf(step);
    if (cause) {
      return phrase`${reader} reads its input twice, and the ${cause} on ${lineOf(step.origin)} may give other rows the second time.`;
    }
    for (const input of [...childrenOf(step), ...subqueriesOf(step).map((subquery) => subquery.plan)]) steps.add(input);
  }
  return undefined;
}

/** What stands in place of a part of `input` where the code takes another branch than the one that is followed. */
export function otherInputsOf(input: Plan, { branchings }: Program): Plan[] {
  const beneath = new Set(operatorsOf(input).map(({ origin }) => origin));
  // A later branching may lead back to an earlier one.
  return branchings.toReversed().flatMap(({ taken, others }) => {
    if (!beneath.has(taken.origin)) return [];
    for (const { origin } of others.flatMap(operatorsOf)) beneath.add(origin);
    return others;
  });
}

const isInexact = (expr: Expr): boolean =>
  expr.kind === "subquery" || (expr.kind === "call" && isAggregateCall(expr) && !EXACT_AGGREGATES.has(expr.name));

function stableAfter(plan: Plan, stableIn: (input: Plan) => ReadonlySet<number>): readonly Attribute[] {
  const inputs = childrenOf(plan).map(stableIn);
  const isGiven = ({ id }: Attribute): boolean => inputs.some((stable) => stable.has(id));
  const isStable = (expr: Expr): boolean =>
    referencesOf(expr).every(isGiven) && !nondeterminismIn([expr]) && !someExpr(expr, isInexact);
  const stableOf = (columns: readonly NamedExpression[]): Attribute[] =>
    columns.filter(({ expr }) => isStable(expr)).map(({ attribute }) => attribute);
  const plainOf = (exprs: readonly Expr[]): Attribute[] =>
    exprs.filter((expr) => expr.kind === "attribute").filter(isGiven);
  switch (plan.kind) {
    case "project":
    case "aggregate":
      return stableOf(plan.columns);
    case "distinct":
      return plainOf(plan.bySubset ? plan.keys : outputOf(plan));
    case "window": {
      const keys = [...plan.partitionBy, ...plan.orderBy];
      // A filter on `row_number` keeps one of the rows that tie, and a retry may keep another.
      const picksRows = plan.added.some(({ expr }) =>
        someExpr(expr, (part) => part.kind === "call" && part.name === "row_number"),
      );
      if (picksRows) return plainOf(keys);
      return [...plainOf(outputOf(plan.child)), ...(keys.every(isStable) ? stableOf(plan.added) : [])];
    }
    case "generate":
      return [...plainOf(outputOf(plan.child)), ...(isStable(plan.generator) ? plan.added : [])];
    case "union":
      return plan.columns.filter((_, index) =>
        plan.children.every((child) => stableIn(child).has(outputOf(child)[index]?.id ?? -1)),
      );
    case "scan":
    case "local":
    case "range":
    case "one-row":
    case "opaque":
      return outputOf(plan);
    case "cache":
      return plan.eager ? outputOf(plan) : plainOf(outputOf(plan));
    case "expand":
    case "eval-python":
    case "filter":
    case "limit":
    case "sort":
    case "repartition":
    case "sample":
    case "alias":
    case "hint":
    case "write":
    case "set-operation":
    case "join":
      return plainOf(outputOf(plan));
  }
}

/** The ids of the columns in which a row has the same values when its task is retried. */
export function stableColumns(root: Plan): ReadonlySet<number> {
  const stable = new Map<Plan, ReadonlySet<number>>();
  const stableIn = (plan: Plan): ReadonlySet<number> => stable.get(plan) as ReadonlySet<number>;
  for (const plan of operatorsOf(root)) stable.set(plan, new Set(stableAfter(plan, stableIn).map(({ id }) => id)));
  return stableIn(root);
}
