import { matrix } from "./matrix";
import { EVERY_CASE, python, sql } from "./program";
import { TABLES } from "./tables";

const { fact, dim } = TABLES;
const without = (columns, ...names) =>
  Object.fromEntries(Object.entries(columns).filter(([name]) => !names.includes(name)));
const retyped = (table, types) => ({
  ...table,
  columns: {
    ...table.columns,
    ...Object.fromEntries(Object.entries(types).map(([name, more]) => [name, { ...table.columns[name], ...more }])),
  },
});

/** A config from before the tables changed: its primary key is gone, `k` was text, and some columns are missing. */
const OUTDATED = {
  fact: {
    ...retyped(
      { ...fact, columns: { row_key: fact.columns.id, ...without(fact.columns, "id", "tags", "salt") } },
      { k: { type: "string" } },
    ),
    primaryKey: ["row_key"],
  },
  dim: retyped(
    { ...dim, columns: { ...without(dim.columns, "notes", "ratio"), gone: "string" } },
    { k: { type: "string" } },
  ),
};

const hot = (value) => [{ value, share: "45%" }];
const ANSI_OFF = { "spark.sql.ansi.enabled": "false" };

/** The real `code` is text such as '007' and '017', `k` a bigint, `ratio` a double, `day` a date and `at` a timestamp. */
const WRONG_TYPES = [
  ["code", "k", { type: "string", hot: hot("7") }],
  ["code", "k", { type: "bigint", hot: hot(7) }],
  ["k", "code", { type: "bigint", hot: hot(17) }],
  ["k", "code", { type: "string", hot: hot("17") }],
  ["k", "ratio", { type: "string", hot: hot("20") }],
  ["s", "s", { type: "bigint", hot: hot(17) }],
  ["k", "k", { type: "string", hot: hot("guest") }],
  ["day", "day", { type: "int", hot: hot(20240118) }],
  ["day", "at", { type: "string", hot: hot("2024-01-18") }],
];

const typeCases = WRONG_TYPES.flatMap(([left, right, declared]) =>
  ["salt-hot-keys", "split-hot-keys"].flatMap((fix) => {
    const name = `${fix}: ${left} against ${right}, both declared ${declared.type}`;
    const tables = {
      fact: retyped(fact, { [left]: declared }),
      dim: retyped(dim, { [right]: { type: declared.type } }),
    };
    const shared = { fix, tables, conf: left === right ? {} : ANSI_OFF };
    return [
      {
        ...shared,
        name: `${name}, in Python`,
        ...python(`result = fact.join(dim, fact.${left} == dim.${right}, "left")`),
      },
      {
        ...shared,
        name: `${name}, in SQL`,
        ...sql(`SELECT f.id, d.label FROM fact f LEFT JOIN dim d ON f.${left} = d.${right}`),
      },
    ];
  }),
);

/**
 * Each real key is an expression of `k`, in a view that the config takes for a table with whole numbers. Spark joins 1 to
 * true, the text '2024' to the first day of that year, and 2^24 + 1 to the float 2^24.
 */
const ACROSS_TYPES = [
  [1, "CAST(k - 16 AS INT)", "k = 17"],
  [2024, "CAST(k + 2007 AS STRING)", "make_date(k + 2007, 1, 1)"],
  [2024, "CAST(k + 2007 AS STRING)", "make_timestamp(k + 2007, 1, 1, 0, 0, 0)"],
  [2 ** 24 + 1, "k + 16777200", "CAST(k + 16777200 AS FLOAT)"],
  [2 ** 24, "CAST(k + 16777200 AS FLOAT)", "k + 16777200"],
];

export const acrossTypes = ACROSS_TYPES.flatMap(([value, left, right]) =>
  ["salt-hot-keys", "split-hot-keys"].flatMap((fix) =>
    [
      python(`result = spark.table("hot_side").join(spark.table("other_side"), "k", "left").select("id", "label")`),
      sql("SELECT f.id, d.label FROM hot_side f LEFT JOIN other_side d ON f.k = d.k"),
    ].map((program) => ({
      fix,
      name: `${fix}: ${left} against ${right}, in ${program.file}`,
      tables: { hot_side: retyped(fact, { k: { hot: hot(value) } }), other_side: dim },
      views: { hot_side: `SELECT id, ${left} AS k FROM fact`, other_side: `SELECT label, ${right} AS k FROM dim` },
      conf: ANSI_OFF,
      ...program,
    })),
  ),
);

const mapAsKey = { fact: { ...retyped(fact, { tags: { type: "string" } }), primaryKey: ["tags"] } };
mapAsKey.fact.columns.tags = "string";
const labelOnTheLeft = {
  fact: retyped(fact, { label: { type: "string" } }),
  dim: { ...dim, columns: without(dim.columns, "label") },
};
const idOnTheRight = {
  fact: { ...fact, primaryKey: undefined, columns: without(fact.columns, "id") },
  dim: retyped(dim, { id: { type: "bigint" } }),
};

const columnCases = [
  {
    fix: "salt",
    name: "a primary key that has become a map",
    tables: mapAsKey,
    ...python(`result = fact.join(dim, "k", "left")`),
  },
  {
    fix: "salt",
    name: "a primary key that has become a map, in SQL",
    tables: mapAsKey,
    ...sql("SELECT f.id, size(f.tags) AS n, d.label FROM fact f LEFT JOIN dim d ON f.k = d.k"),
  },
  {
    fix: "salt",
    name: "a table that the environment chooses",
    tables: { listed: OUTDATED.fact },
    ...python(`
import os
os.environ.update(SOURCE="fact")
result = spark.table(os.environ.get("SOURCE", "listed")).join(dim, "k", "left")`),
  },
  ...[
    python(`
rows = fact.withColumn("number", F.col("s").cast("long"))
result = rows.join(dim.select("k", "label"), "k", "left").select("label")`),
    sql(`
WITH f AS (SELECT k, id, 1 / (id - id) AS ratio FROM fact)
SELECT d.label FROM f LEFT JOIN dim d ON f.k = d.k`),
  ].map((program) => ({
    fix: "salt",
    name: `no known unique column, and an unread one that would fail, in ${program.file}`,
    tables: { fact: { ...fact, primaryKey: undefined, columns: { ...fact.columns, id: "bigint" } } },
    conf: { "spark.sql.ansi.enabled": "true" },
    ...program,
  })),
  ...Object.entries({ "the left": labelOnTheLeft, "the right": idOnTheRight }).map(([side, tables]) => ({
    fix: "split-null-keys",
    name: `a bare column that the config puts on ${side}`,
    tables,
    ...sql("SELECT label, sum(id) AS total FROM fact f LEFT JOIN dim d ON f.n = d.n GROUP BY label"),
  })),
  ...["salt-hot-keys", "split-hot-keys", "split-null-keys"].map((fix) => ({
    fix,
    name: `${fix}: an earlier table has gained the key's name`,
    tables: { small: { ...TABLES.small, columns: { label: "string" } } },
    ...python(`
small = spark.table("small")
both = fact.join(F.broadcast(small), fact.s == small.label, "left")
result = both.join(dim, fact.${fix === "split-null-keys" ? "n == dim.n" : "k == dim.k"}, "left")`),
  })),
];

/** Programs whose config no longer describes their tables. A fix may be chosen by it, and must be right regardless. */
export function staleCases(version: string) {
  const rewrites = matrix(version).filter(({ legal, spreads }) => legal && spreads);
  return [
    ...rewrites
      .filter((_, index) => EVERY_CASE || index % 4 < 2)
      .map((example) => ({ ...example, spreads: undefined, tables: OUTDATED })),
    ...typeCases,
    ...acrossTypes,
    ...columnCases,
  ];
}
