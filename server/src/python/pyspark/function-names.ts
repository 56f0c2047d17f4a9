import { words } from "../values/native";
import { once } from "../values/text";

export const FUNCTIONS = "pyspark.sql.functions";

const everyName = once(
  () =>
    new Set(
      words(`abs acos acosh add_months aes_decrypt aes_encrypt aggregate any_value approx_count_distinct approxCountDistinct
      approx_percentile array array_agg array_append array_compact array_contains array_distinct array_except array_insert
      array_intersect array_join array_max array_min array_position array_prepend array_remove array_repeat array_size
      array_sort array_union arrays_overlap arrays_zip asc asc_nulls_first asc_nulls_last ascii asin asinh assert_true atan
      atan2 atanh avg base64 bin bit_and bit_count bit_length bit_or bit_xor bitwise_not bool_and bool_or broadcast bround
      btrim call_function call_udf cardinality cbrt ceil ceiling char_length coalesce col collate collect_list collect_set
      column concat concat_ws contains conv convert_timezone corr cos cosh cot count count_distinct countDistinct count_if
      covar_pop covar_samp crc32 create_map cume_dist curdate current_date current_timestamp current_user date_add date_diff
      date_format date_from_unix_date date_part date_sub date_trunc dateadd datediff day dayname dayofmonth dayofweek
      dayofyear decode degrees dense_rank desc desc_nulls_first desc_nulls_last element_at encode endswith equal_null every
      exists exp explode explode_outer expm1 expr extract factorial filter find_in_set first first_value flatten floor forall
      format_number format_string from_csv from_json from_unixtime from_utc_timestamp get get_json_object greatest grouping
      grouping_id hash hex hour hypot ifnull ilike initcap inline inline_outer input_file_name instr isnan isnotnull isnull
      json_tuple kurtosis lag last last_day last_value lcase lead least left length levenshtein like listagg lit ln locate log
      log10 log1p log2 lower lpad ltrim make_date make_interval make_timestamp map_concat map_contains_key map_entries
      map_filter map_from_arrays map_from_entries map_keys map_values map_zip_with mask max max_by md5 mean median min min_by
      minute mode monotonically_increasing_id month monthname months_between named_struct nanvl negate next_day now nth_value
      ntile nullif nvl nvl2 overlay pandas_udf parse_json parse_url percent_rank percentile percentile_approx pmod posexplode
      posexplode_outer pow power product quarter radians raise_error rand randn rank reduce regexp_count regexp_extract
      regexp_extract_all regexp_like regexp_replace regexp_substr repeat replace reverse right rint rlike round row_number
      rpad rtrim schema_of_json second sentences sequence session_window sha1 sha2 shiftleft shiftright shuffle sign signum
      sin sinh size skewness slice sort_array soundex spark_partition_id split split_part sqrt stack startswith std stddev
      stddev_pop stddev_samp str_to_map string_agg struct substr substring substring_index sum sum_distinct sumDistinct tan
      tanh timestamp_micros timestamp_millis timestamp_seconds to_binary to_char to_csv to_date to_json to_number
      to_timestamp to_unix_timestamp to_utc_timestamp transform transform_keys transform_values translate trim trunc try_add
      try_avg try_divide try_element_at try_sum try_to_number try_to_timestamp typeof ucase udf unbase64 unhex uniform
      unix_date unix_micros unix_millis unix_seconds unix_timestamp upper url_decode url_encode uuid var_pop var_samp variance
      weekday weekofyear when width_bucket window xxhash64 year zip_with`),
    ),
);

/** Whether `from pyspark.sql.functions import *` brings this name. */
export const isSparkFunction = (name: string): boolean => everyName().has(name);
