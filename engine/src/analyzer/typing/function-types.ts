import type { Call, Expr } from "../../logical";
import { words } from "../../logical";
import type { Dialect } from "../../spark";
import {
  arrayOf,
  BIGINT,
  BINARY,
  BOOLEAN,
  DATE,
  type DataType,
  DOUBLE,
  decimal,
  type Field,
  INT,
  isInteger,
  isKnown,
  MAX_DECIMAL_PRECISION,
  parseDataType,
  parseSchema,
  STRING,
  TIMESTAMP,
  UNKNOWN,
} from "../../spark";
import { arithmeticType } from "./arithmetic";
import { commonType } from "./coercion";

type Typer = (args: readonly Expr[], dialect: Dialect) => DataType;

const typeAt = (args: readonly Expr[], index: number): DataType => args[index]?.type ?? UNKNOWN;
const textAt = (args: readonly Expr[], index: number): string => {
  const arg = args[index];
  return arg?.kind === "literal" ? String(arg.value) : "";
};
const everyOther = (args: readonly Expr[], parity: number): DataType[] =>
  args.filter((_, index) => index % 2 === parity).map((arg) => arg.type);
const ofFirst =
  (derive: (type: DataType) => DataType): Typer =>
  (args) =>
    derive(typeAt(args, 0));
const widened = (digits: number, scale: number): DataType =>
  decimal(Math.min(digits, MAX_DECIMAL_PRECISION), Math.min(scale, MAX_DECIMAL_PRECISION));
const common: Typer = (args, dialect) =>
  commonType(
    args.map((arg) => arg.type),
    dialect,
  );

function elementOf(type: DataType): DataType {
  if (type.kind === "array") return type.element;
  return type.kind === "map" ? type.value : UNKNOWN;
}

const asElement = (array: Expr): Expr => ({ ...array, type: elementOf(array.type) });

const perFraction = (args: readonly Expr[], type: DataType): DataType =>
  typeAt(args, 1).kind === "array" ? arrayOf(type) : type;

const arithmetic =
  (operator: string): Typer =>
  ([left, right], dialect) =>
    left && right ? arithmeticType(operator, left, right, dialect) : UNKNOWN;

function sumType(type: DataType): DataType {
  if (type.kind === "decimal") return widened(type.precision + 10, type.scale);
  if (!isKnown(type)) return UNKNOWN;
  return isInteger(type) ? BIGINT : DOUBLE;
}

function roundedType(args: readonly Expr[]): DataType {
  const type = typeAt(args, 0);
  if (type.kind !== "decimal") return type.kind === "string" ? DOUBLE : type;
  const scale = Math.max(0, Math.min(type.scale, Number(textAt(args, 1))));
  return widened(type.precision - type.scale + 1 + scale, scale);
}

function parsedType(args: readonly Expr[]): DataType {
  const fields = parseSchema(textAt(args, 1));
  return fields ? { kind: "struct", fields } : (parseDataType(textAt(args, 1)) ?? UNKNOWN);
}

const structOf: Typer = (args) => ({
  kind: "struct",
  fields: args.map((arg, index) => ({
    name: arg.kind === "attribute" || arg.kind === "field" ? arg.name : `col${index + 1}`,
    type: arg.type,
  })),
});

const RESULTS: readonly (readonly [names: string, result: DataType | Typer])[] = [
  [
    `and or not = <=> < <= > >= in isnull isnotnull isnan like ilike rlike regexp regexp_like contains startswith
    endswith array_contains arrays_overlap map_contains_key exists forall any some every bool_and bool_or`,
    BOOLEAN,
  ],
  [
    `hash length len char_length character_length octet_length bit_length size cardinality array_size instr locate
    position ascii levenshtein find_in_set year quarter month day dayofmonth dayofweek dayofyear weekday weekofyear
    hour minute second datediff date_diff unix_date row_number rank dense_rank ntile spark_partition_id bit_count
    regexp_count regexp_instr width_bucket`,
    INT,
  ],
  [
    `count count_if approx_count_distinct xxhash64 crc32 monotonically_increasing_id unix_timestamp to_unix_timestamp
    unix_seconds unix_millis unix_micros array_position grouping_id factorial timestampdiff regr_count`,
    BIGINT,
  ],
  [
    `rand randn sqrt cbrt exp expm1 ln log log10 log2 log1p pow sin cos tan asin acos atan atan2 sinh cosh tanh degrees
    radians hypot pi e rint sign signum std stddev stddev_pop stddev_samp variance var_pop var_samp corr covar_pop
    covar_samp skewness kurtosis percent_rank cume_dist months_between median percentile_cont
    percentile_disc product`,
    DOUBLE,
  ],
  [
    `upper lower initcap trim ltrim rtrim btrim lpad rpad left right repeat replace translate overlay concat_ws
    format_string printf format_number regexp_replace regexp_extract regexp_substr substring_index split_part md5 sha
    sha1 sha2 hex base64 bin conv decode chr char space soundex uuid randstr date_format from_unixtime to_char to_json
    to_csv get_json_object array_join input_file_name current_user typeof parse_url url_encode url_decode mask listagg
    string_agg dayname monthname`,
    STRING,
  ],
  ["unhex unbase64 encode to_binary aes_encrypt aes_decrypt", BINARY],
  [
    "current_date curdate to_date try_to_date date_add dateadd date_sub add_months last_day next_day trunc make_date",
    DATE,
  ],
  [
    `current_timestamp now getdate to_timestamp try_to_timestamp date_trunc from_utc_timestamp to_utc_timestamp make_timestamp
    timestamp_seconds timestamp_millis timestamp_micros timestampadd`,
    TIMESTAMP,
  ],
  ["localtimestamp", { kind: "timestamp_ntz" }],
  ["grouping", { kind: "tinyint" }],
  ["parse_json try_parse_json", { kind: "variant" }],
  ["split regexp_extract_all", arrayOf(STRING)],
  [
    `min max first last any_value min_by max_by mode lag lead nth_value nullif nanvl reverse
    shiftleft shiftright bit_and bit_or bit_xor & | ^ ~ array_distinct array_sort
    sort_array array_remove array_compact array_except array_intersect array_union array_append slice shuffle filter
    map_concat map_filter`,
    ofFirst((type) => type),
  ],
  ["abs negative positive", ofFirst((type) => (type.kind === "string" ? DOUBLE : type))],
  ["approx_percentile percentile_approx", (args) => perFraction(args, typeAt(args, 0))],
  ["percentile", (args) => perFraction(args, DOUBLE)],
  ["extract date_part datepart", (args) => (/^s(ec(ond)?s?)?$/i.test(textAt(args, 0)) ? decimal(8, 6) : INT)],
  ["try_add try_subtract", arithmetic("+")],
  ["try_multiply", arithmetic("*")],
  ["try_divide", arithmetic("/")],
  ["nvl2", (args, dialect) => common(args.slice(1), dialect)],
  ["transform", (args) => arrayOf(typeAt(args, 1))],
  ["aggregate reduce", (args) => typeAt(args, args.length > 3 ? 3 : 1)],
  ["arrays_zip", (args, dialect) => arrayOf(structOf(args.map(asElement), dialect))],
  ["map_from_arrays", (args) => ({ kind: "map", key: elementOf(typeAt(args, 0)), value: elementOf(typeAt(args, 1)) })],
  ["str_to_map", { kind: "map", key: STRING, value: STRING }],
  ["substring concat", ofFirst((type) => (type.kind === "array" || type.kind === "binary" ? type : STRING))],
  ["coalesce greatest least", common],
  ["sum try_sum", ofFirst(sumType)],
  ["avg try_avg", ofFirst((type) => (type.kind === "decimal" ? widened(type.precision + 4, type.scale + 4) : DOUBLE))],
  [
    "floor ceil",
    ofFirst((type) =>
      type.kind === "decimal" ? widened(type.precision - type.scale + Math.sign(type.scale), 0) : BIGINT,
    ),
  ],
  ["round bround", roundedType],
  ["collect_list collect_set array_agg array_repeat", ofFirst(arrayOf)],
  ["array", (args, dialect) => arrayOf(common(args, dialect))],
  ["sequence", (args, dialect) => arrayOf(common(args.slice(0, 2), dialect))],
  ["element_at try_element_at get array_min array_max flatten explode explode_outer", ofFirst(elementOf)],
  ["map_keys", ofFirst((type) => arrayOf(type.kind === "map" ? type.key : UNKNOWN))],
  ["map_values", ofFirst((type) => arrayOf(elementOf(type)))],
  [
    "map",
    (args, dialect) => ({
      kind: "map",
      key: commonType(everyOther(args, 0), dialect),
      value: commonType(everyOther(args, 1), dialect),
    }),
  ],
  ["struct", structOf],
  [
    "named_struct",
    (args) => ({
      kind: "struct",
      fields: everyOther(args, 1).map((type, index) => ({ name: textAt(args, 2 * index), type })),
    }),
  ],
  ["from_json from_csv", parsedType],
];

const RESULT_BY_NAME = new Map(
  RESULTS.flatMap(([names, result]) => words(names).map((name) => [name, result] as const)),
);

export const isKnownFunction = (name: string): boolean => RESULT_BY_NAME.has(name);

/** Spark's own functions whose types are worked out elsewhere, or not at all. */
const UNTYPED = new Set(
  words(`case lambda + - * / % div pmod acosh array_insert array_prepend asinh assert_true atanh collate convert_timezone cot
  date_from_unix_date inline inline_outer json_tuple make_interval map_entries map_from_entries map_zip_with posexplode
  posexplode_outer raise_error schema_of_json sentences stack to_number transform_keys transform_values try_to_number
  window zip_with`),
);

/** Any other name may be that of a user's function. */
export const isBuiltIn = (name: string): boolean => isKnownFunction(name) || UNTYPED.has(name);

export function functionType(name: string, args: readonly Expr[], dialect: Dialect): DataType {
  const result = RESULT_BY_NAME.get(name) ?? UNKNOWN;
  return typeof result === "function" ? result(args, dialect) : result;
}

/** The columns that a generator adds, under Spark's default names. */
export function generatedFields({ name, args }: Call): readonly Field[] {
  const input = typeAt(args, 0);
  if (name === "json_tuple") return args.slice(1).map((_, index) => ({ name: `c${index}`, type: STRING }));
  if (name === "stack") {
    const width = Math.ceil((args.length - 1) / (Number(textAt(args, 0)) || 1));
    return args.slice(1, 1 + width).map((arg, index) => ({ name: `col${index}`, type: arg.type }));
  }
  const element = elementOf(input);
  if (name.startsWith("inline") && element.kind === "struct") return element.fields;
  const values =
    input.kind === "map"
      ? [
          { name: "key", type: input.key },
          { name: "value", type: element },
        ]
      : [{ name: "col", type: element }];
  return name.startsWith("posexplode") ? [{ name: "pos", type: INT }, ...values] : values;
}
