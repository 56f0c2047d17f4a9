import { type Call, type Expr, someExpr } from "./expr";

export const words = (list: string): string[] => list.trim().split(/\s+/);

const SYNONYMS = new Map(
  Object.entries({
    "==": "=",
    ceiling: "ceil",
    equal_null: "<=>",
    first_value: "first",
    ifnull: "coalesce",
    last_value: "last",
    lcase: "lower",
    mean: "avg",
    mod: "%",
    nvl: "coalesce",
    power: "pow",
    random: "rand",
    substr: "substring",
    ucase: "upper",
    "||": "concat",
  }),
);

const AGGREGATES = new Set(
  words(`any any_value approx_count_distinct approx_percentile array_agg avg bit_and bit_or bit_xor bool_and bool_or
  collect_list collect_set corr count count_if covar_pop covar_samp every first grouping grouping_id histogram_numeric
  hll_sketch_agg kurtosis last listagg max max_by median min min_by mode percentile percentile_approx percentile_cont
  percentile_disc product regr_avgx regr_avgy regr_count regr_intercept regr_r2 regr_slope skewness some std stddev
  stddev_pop stddev_samp string_agg sum try_avg try_sum var_pop var_samp variance`),
);

const GENERATORS = new Set(
  words("explode explode_outer posexplode posexplode_outer inline inline_outer stack json_tuple"),
);

const NONDETERMINISTIC = new Set(
  words("rand randn randstr uniform uuid shuffle monotonically_increasing_id spark_partition_id input_file_name"),
);

/** One name for each function that Spark knows under several. */
export function canonicalName(name: string): string {
  const lower = name.toLowerCase();
  return SYNONYMS.get(lower) ?? lower;
}

export const isAggregate = (name: string): boolean => AGGREGATES.has(canonicalName(name));

export const isAggregateCall = (expr: Expr): boolean => expr.kind === "call" && AGGREGATES.has(expr.name);

export const isGeneratorCall = (expr: Expr): expr is Call & { readonly generates: true } =>
  expr.kind === "call" && GENERATORS.has(expr.name);

/** Whether the top of the expression is nondeterministic, whatever its operands are. */
export const drawsAtRandom = (expr: Expr): boolean =>
  expr.kind === "call" ? NONDETERMINISTIC.has(expr.name) : expr.kind === "opaque" && expr.nondeterministic === true;

export const isDeterministic = (expr: Expr): boolean => !someExpr(expr, drawsAtRandom);
