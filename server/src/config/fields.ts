import { closestTo, variableKey } from "@joinlens/engine/base";
import { dayIn, normalName } from "@joinlens/engine/catalog";
import { RULE_IDS, SEVERITIES, type Severity } from "@joinlens/engine/rules";
import {
  type DataType,
  DEFAULT_PROFILE,
  PROFILES,
  parseDataType,
  SETTING_SPECS,
  SPARK_VERSIONS,
} from "@joinlens/engine/spark";
import { parseCount, parseDecimal, parseFlag, parsePortion, parseShare, parseSize, Unreadable } from "./amounts";
import {
  entriesAs,
  type Fields,
  field,
  foldName,
  listOf,
  mapOf,
  quote,
  type Read,
  record,
  type Shape,
  value,
} from "./shapes";
import { isNull } from "./yaml-node";

export const CONFIG_VERSION = 1;

export const FORMATS = ["parquet", "delta", "iceberg", "orc", "csv", "json", "avro", "hive", "jdbc"];

const NUMERIC = { type: ["number", "string"], minimum: 0 };
const ANY_SCALAR = { type: ["string", "number", "boolean"] };
const TYPE_NAMES = "bigint int string date timestamp boolean double float decimal(12,2) binary smallint tinyint".split(
  " ",
);
const LEVELS = ["off", ...SEVERITIES] as const;

const count = value({ label: "count", json: NUMERIC }, parseCount);
const size = value({ label: "size", json: NUMERIC }, parseSize);
const share = value(
  { label: "share", json: { type: ["string", "number"], pattern: "%\\s*$", maximum: 0 } },
  parseShare,
);
const portion = value({ label: "share or count", json: NUMERIC }, parsePortion);
const length = value({ label: "number", json: NUMERIC }, parseDecimal);
const flag = value(
  { label: "true or false", json: { type: ["boolean", "string"] }, choices: ["true", "false"] },
  parseFlag,
);
const text = (label: string, choices?: readonly string[]): Shape<string> =>
  value({ label, json: { type: ["string", "number"] }, choices }, (written) => written.trim());
/** Left as written, since its meaning depends on a column's type or on a setting's name. */
const literal = (choices?: readonly string[]) =>
  value({ label: "value", json: ANY_SCALAR, choices }, (_, node) => node);

const knownTypes = new Map<string, DataType | undefined>(TYPE_NAMES.map((name) => [name, parseDataType(name)]));

const dataType = value({ label: "Spark type", json: { type: "string" }, choices: TYPE_NAMES }, (written) => {
  const type = knownTypes.get(written) ?? parseDataType(written);
  if (type) return type;
  if (/[(<]/.test(written) && !/[)>]$/.test(written))
    return new Unreadable("is cut off. Between braces, a type with a comma needs quotes");
  const nearest = closestTo(written, TYPE_NAMES);
  return new Unreadable(
    `is not a Spark type${nearest ? `. The nearest is \`${nearest}\`` : ", such as bigint or string"}`,
  );
});

const level = value({ label: LEVELS.join(", "), json: { enum: [...LEVELS, false] }, choices: LEVELS }, (written) => {
  const word = written.trim().toLowerCase();
  const named = LEVELS.find(
    (name) => name === word || (word.length >= 4 && (name.startsWith(word) || word.startsWith(name))),
  );
  const found: Severity | "off" | undefined = parseFlag(word) === false ? "off" : named;
  return found ?? new Unreadable(`is none of ${LEVELS.join(", ")}`);
});

const hash = value({ label: "hash", json: { type: ["integer", "string"] } }, (written) => {
  const number = /^[+-]?\d+$/.test(written.trim()) ? Number(written) : Number.NaN;
  return number === (number | 0) ? number : new Unreadable("is not a result of Spark's `hash()`, which is an int");
});

const day = value({ label: "date", json: { type: "string" } }, (written) => {
  return dayIn(written) ?? new Unreadable("is not a date, such as 2026-06-01");
});

/** A blank one has no value yet, and `""` is the empty text. */
const variableText = value({ label: "text", json: ANY_SCALAR }, (written, node) => (isNull(node) ? null : written));

/** One job splits a list at its commas and another parses JSON, so only the user can tell its text. */
const variable: typeof variableText = {
  ...variableText,
  read(node, name, complain) {
    if (node.kind === "scalar") return variableText.read(node, name, complain);
    const examples = node.kind === "list" ? `\`a,b\` or \`'["a", "b"]'\`` : `\`'{"a": 1}'\``;
    complain(
      node,
      `${quote(name)} takes the text that the job is given, not a ${node.kind}. Write it like ${examples}.`,
    );
    return undefined;
  },
};

const variables = mapOf(variable, { keys: "variable", fold: variableKey });

const HOT_FIELDS = {
  value: field(literal(), "The value itself. It may be left out where only its share is known."),
  hash: field(hash, "Spark's `hash()` of free text, in place of the value."),
  share: field(share, "Its share of the table's rows."),
  rows: field(count, "The rows that hold it, in place of a share."),
};

const PATTERN_FIELDS = {
  hash: field(hash, "Names the pattern, without its text."),
  hot: field(listOf(hash), "The hashes of the hot values that match it."),
  others: field(share, "The share that matches it, of the rows that are neither NULL nor hot."),
};

const COLUMN_FIELDS = {
  type: field(dataType, "The column's type, in Spark's DDL. `day: date` is short for `day: { type: date }`."),
  distinct: field(count, "The number of different values, not counting NULL."),
  nulls: field(portion, "The rows that hold NULL: a share with `%`, or a number of rows."),
  min: field(literal(), "The smallest value."),
  max: field(literal(), "The largest value."),
  hot: field(
    listOf(record(HOT_FIELDS)),
    "The values that hold far more rows than the others, or that a filter names, or all of them where they are few. `[]` states that the column is even.",
  ),
  patterns: field(
    listOf(record(PATTERN_FIELDS)),
    "What the filters `LIKE`, `startswith`, `endswith` and `contains` keep. The measuring cell writes them.",
  ),
  avgLength: field(length, "The mean length of a string or binary value, in bytes."),
};

const BUCKET_FIELDS = {
  value: field(literal(), "The one value of these rows."),
  from: field(literal(), "The first value of a run, in place of `value`."),
  to: field(literal(), "Its last value."),
  distinct: field(count, "The number of values or partitions in the run."),
  rows: field(count, "The rows that hold those values."),
  files: field(count, "The number of their files."),
};

const SIZE_FIELDS = {
  rows: field(count, "The number of rows."),
  bytes: field(size, "The size of the table's files, which Spark's planner starts from."),
  files: field(count, "The number of files."),
};

const portionsByColumn = mapOf(portion, { keys: "column", fold: (name) => name.toLowerCase() });

const FROM_RUN_FIELDS = {
  date: field(day, "The day of the run."),
  ...SIZE_FIELDS,
  hot: field(portionsByColumn, "The first hot key of each column, or 0 for an even one."),
  nulls: field(portionsByColumn, "The NULLs of each column."),
};

const TABLE_FIELDS = {
  rows: SIZE_FIELDS.rows,
  bytes: SIZE_FIELDS.bytes,
  format: field(
    text("name", FORMATS),
    "How the table is stored. By default, what the code reads it as, or else Parquet.",
  ),
  files: SIZE_FIELDS.files,
  atLeast: field(
    record(SIZE_FIELDS),
    "Lower bounds, for the figures that are not known. They can show that the table is large, and never that it is small.",
  ),
  analyzed: field(flag, "`false` where Spark's catalog holds no size for the table, as before `ANALYZE TABLE`."),
  partial: field(flag, "`true` where the table has more columns than are listed."),
  partitionedBy: field(
    listOf(text("column")),
    "The partition columns. Without `histograms` or `hot`, the partitions are taken to be equal.",
  ),
  bucketedBy: field(
    record({
      columns: field(listOf(text("column")), "The columns that are hashed into buckets."),
      buckets: field(count, "The number of buckets."),
    }),
    "The table's buckets.",
  ),
  primaryKey: field(listOf(text("column")), "The columns that are unique together."),
  measured: field(
    record(
      {
        date: field(text("date"), "The day on which the figures were taken. The hover shows it."),
        sample: field(share, "The share of the rows that was read, where the columns' figures come from a sample."),
        filter: field(text("condition"), "The condition that limited which rows were read."),
      },
      "date",
    ),
    "When and how the figures were taken.",
  ),
  fromRun: field(
    record(FROM_RUN_FIELDS),
    "What `stats import` took from a run. A later run replaces a figure only while it still equals the one here.",
  ),
  columns: field(
    mapOf(record(COLUMN_FIELDS, "type"), { keys: "column", fold: (name) => name.toLowerCase() }),
    "The table's columns, in order.",
  ),
  histograms: field(
    mapOf(listOf(record(BUCKET_FIELDS)), { keys: "column", fold: (name) => name.toLowerCase() }),
    "The rows along an ordered column, in ascending order and without its NULLs and hot values. Columns that spell a date together share one, as `year/month/day`.",
  ),
};

export const TABLE = record(TABLE_FIELDS);

const SETTING_FIELDS: Fields = Object.fromEntries(
  Object.entries(SETTING_SPECS).map(([key, spec]) => {
    const choices = spec.default === "true" || spec.default === "false" ? ["true", "false"] : undefined;
    return [key, field(literal(choices), spec.summary)];
  }),
);

const RULE_FIELDS: Fields = Object.fromEntries(RULE_IDS.map((id) => [id, field(level, `The severity of \`${id}\`.`)]));

const VERSION_CHOICES = SPARK_VERSIONS.map((version) =>
  PROFILES[version] === DEFAULT_PROFILE ? `${version} (the default)` : version,
);

const CONFIG_FIELDS = {
  version: field(
    value(
      { label: "number", json: { enum: [CONFIG_VERSION, `${CONFIG_VERSION}`] }, choices: [`${CONFIG_VERSION}`] },
      (written) => {
        if (Number(written) === CONFIG_VERSION) return CONFIG_VERSION;
        const cause =
          Number(written) > CONFIG_VERSION ? "is newer than this JoinLens" : "is no version of this file's format";
        const advice = written.includes(".") ? ". Spark's version goes under `spark:`" : "";
        return new Unreadable(`${cause}, so the file is read as version ${CONFIG_VERSION}${advice}`);
      },
    ),
    "The version of this file's format.",
  ),
  spark: field(
    record({
      version: field(
        value({ label: "version", json: { type: ["string", "number"] }, choices: SPARK_VERSIONS }, (written) =>
          /^v?\d+(?:\.\S*)?$/i.test(written.trim())
            ? written.trim()
            : new Unreadable(`is not a version, such as ${SPARK_VERSIONS[0]}`),
        ),
        `Spark's version: ${VERSION_CHOICES.slice(0, -1).join(", ")} or ${VERSION_CHOICES.at(-1)}. Any other is modelled as the nearest of those.`,
      ),
      conf: field(
        mapOf(literal(), { keys: "setting", fold: (key) => key.toLowerCase(), known: SETTING_FIELDS }),
        "The cluster's settings, under Spark's own keys. What the code sets wins.",
      ),
    }),
    "The Spark that runs the code.",
  ),
  variables: field(
    variables,
    "What the jobs are started with. Each fills the arguments, widgets, environment variables and placeholders of its name.",
  ),
  jobs: field(
    mapOf(record({ variables: field(variables, "They win over those of all jobs.") }), {
      keys: "glob",
      fold: (glob) => glob,
    }),
    "What holds only for some jobs, under a path or a glob that is relative to this file. A later entry wins.",
  ),
  today: field(day, "The day that the clock gives. By default, the day on which the statistics were measured."),
  keepsRows: field(
    listOf(text("function")),
    "Functions and methods that JoinLens cannot read, and that give back the rows of the DataFrame that they take.",
  ),
  tables: field(
    entriesAs(TABLE, { keys: "table", fold: normalName }),
    "Each table, under its catalog name, its JDBC `dbtable`, or its path or glob as the code spells it.",
  ),
  rules: field(
    mapOf(level, { keys: "rule", fold: foldName, known: RULE_FIELDS }),
    "A severity for each rule that you want to change.",
  ),
  exclude: field(listOf(text("glob")), "Files that a search of folders leaves out, relative to this file."),
  tests: field(
    listOf(text("glob")),
    "More files that are tests, which give no findings. With `!` before it, a glob names files that are no tests. The last that matches decides.",
  ),
};

/** The one definition of `joinlens.yaml`, from which it is read, completed, explained and documented. */
export const CONFIG = record(CONFIG_FIELDS);

export type WrittenConfig = Read<typeof CONFIG_FIELDS>;
export type WrittenTable = Read<typeof TABLE_FIELDS>;
export type WrittenColumn = Read<typeof COLUMN_FIELDS>;
export type WrittenBucket = Read<typeof BUCKET_FIELDS>;
export type WrittenHot = Read<typeof HOT_FIELDS>;
