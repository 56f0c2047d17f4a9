/** Needs escaping in Python, in SQL, in an f-string and in a `%` format. */
export const HOT_TEXT = 'it\'s "50%" \\ {é} $x\n--';

const hot = (value, share = "45%") => [{ value, share }];

/** One column for each kind of key. `n` is the one whose NULLs are the hot key. */
const keyColumns = (stats) => ({
  k: { type: "bigint", ...stats(17) },
  n: { type: "bigint", ...stats(null) },
  s: { type: "string", avgLength: 12, ...stats(HOT_TEXT) },
  code: { type: "string", avgLength: 6, ...stats("007") },
  day: { type: "date", ...stats("2024-01-18") },
  at: { type: "timestamp", ...stats("2024-01-01 17:00:00") },
  price: { type: "decimal(9,2)", ...stats("4.25") },
  ratio: { type: "double", ...stats(0) },
  weight: { type: "float", ...stats(1.7) },
  "odd.name": { type: "int", ...stats(17) },
});

const lookup = (rows: number, bytes: string) => ({
  rows,
  bytes,
  columns: {
    label: { type: "string", avgLength: 60 },
    ...keyColumns(() => ({ distinct: rows * 0.95, nulls: 0, hot: [] })),
    region: { type: "string", distinct: 3, avgLength: 2, nulls: 0 },
    notes: { type: "string", avgLength: 200 },
  },
});

const fact = {
  rows: 2e9,
  bytes: "200GB",
  files: 1600,
  primaryKey: ["id"],
  columns: {
    id: { type: "bigint", distinct: 2e9, nulls: 0 },
    ...keyColumns((value) => ({
      distinct: 1e8,
      ...(value === null ? { nulls: "55%" } : { nulls: "0.01%", hot: hot(value) }),
    })),
    region: { type: "string", distinct: 3, avgLength: 2, nulls: 0 },
    salt: "string",
    tags: "map<string,int>",
  },
};

/** What JoinLens is told. Spark gets small tables with the same columns and hot keys. */
export const TABLES = {
  fact,
  dim: lookup(2e8, "30GB"),
  small: lookup(2e5, "30MB"),
  /** Nothing is known to vary within its hot key, so its salt hashes the whole row. */
  unkeyed: { rows: 2e9, bytes: "200GB", partial: true, columns: { k: fact.columns.k } },
  prices: {
    rows: 6e8,
    bytes: "9GB",
    primaryKey: ["k", "region"],
    columns: { k: { type: "bigint", distinct: 2e8, nulls: 0 }, region: fact.columns.region, cost: "bigint" },
  },
};

/** AQE would cure most skew by itself, and leave no finding to fix. */
export const CONF = { "spark.sql.adaptive.skewJoin.enabled": "false", "spark.driver.memory": "16g" };

export const configFor = (version = "4.1", conf = {}, tables = {}) => ({
  spark: { version, conf: { ...CONF, ...conf } },
  tables: { ...TABLES, ...tables },
});

export const withHot = (name: string, type: string, ...values) => ({
  fact: {
    ...fact,
    measured: "2026-06-01",
    columns: { ...fact.columns, [name]: { type, distinct: 1e8, nulls: 0, hot: values } },
  },
});
