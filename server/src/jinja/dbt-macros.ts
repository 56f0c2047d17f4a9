// The macros of dbt and of `dbt_utils` that shape a query. Their own code asks the warehouse, or is not installed.
import { type Callable, textOf } from "./values";

const MAX_GROUPED_COLUMNS = 1_000;

/** A macro that puts its arguments into SQL. */
const spelling =
  (parameters: readonly string[], write: (...args: string[]) => string): Callable =>
  ({ args, keywords }) =>
    write(...parameters.map((name, index) => textOf(args[index] ?? keywords.get(name))));

const TYPES = {
  string: "string",
  int: "int",
  bigint: "bigint",
  float: "float",
  boolean: "boolean",
  timestamp: "timestamp",
};

/** dbt's macros for what databases spell differently, as Spark would. */
const CROSS_DATABASE = new Map<string, Callable>([
  ["current_timestamp", () => "current_timestamp()"],
  [
    "dateadd",
    spelling(["datepart", "interval", "from_date_or_timestamp"], (...args) => `timestampadd(${args.join(", ")})`),
  ],
  [
    "datediff",
    spelling(["first_date", "second_date", "datepart"], (from, to, unit) => `timestampdiff(${unit}, ${from}, ${to})`),
  ],
  ["date_trunc", spelling(["datepart", "date"], (unit, date) => `date_trunc('${unit}', ${date})`)],
  ["type_numeric", () => "decimal(28, 6)"],
  ...Object.entries(TYPES).map(([name, type]): [string, Callable] => [`type_${name}`, () => type]),
]);

/** Each gives as many rows, or as many values, as the real one does. */
const UTILITIES = new Map<string, Callable>([
  [
    "generate_series",
    spelling(["upper_bound"], (last) => `select cast(id as int) as generated_number from range(1, ${last} + 1)`),
  ],
  [
    "date_spine",
    spelling(["datepart", "start_date", "end_date"], (unit, first, end) => {
      const steps = `sequence(cast(${first} as timestamp), timestampadd(${unit}, -1, ${end}), interval 1 ${unit})`;
      return `select explode(${steps}) as date_${unit}`;
    }),
  ],
  [
    "group_by",
    ({ args, keywords }) => {
      const length = args[0] ?? keywords.get("n");
      if (typeof length !== "number" || length > MAX_GROUPED_COLUMNS) return undefined;
      return `group by ${Array.from({ length }, (_, index) => index + 1).join(", ")}`;
    },
  ],
  [
    "generate_surrogate_key",
    ({ args, keywords }) => {
      const columns = args[0] ?? keywords.get("field_list");
      if (!Array.isArray(columns)) return undefined;
      const parts = columns.map((column) => `coalesce(cast(${textOf(column)} as string), 'null')`);
      return `md5(concat(${parts.join(", '-', ")}))`;
    },
  ],
]);

export const knownMacro = (inPackage: string, name: string): Callable | undefined =>
  inPackage === "dbt" ? CROSS_DATABASE.get(name) : inPackage === "dbt_utils" ? UTILITIES.get(name) : undefined;
