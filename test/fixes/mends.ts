import { type Program, python, sql } from "./program";
import { TABLES } from "./tables";

/** A program with one finding, and the fix that ends it. */
export interface Mend extends Program {
  readonly rule?: string;
  readonly fix: string;
  /** For a fix that changes the result: a program, written apart from the fix, that gives the result which is meant. */
  readonly intended?: Pick<Program, "file" | "source">;
}

const mends = (fix: string, rule: string | undefined, cases: Record<string, object>): Mend[] =>
  Object.entries(cases).map(([name, program]) => ({ name: `${fix}: ${name}`, fix, rule, ...program }) as Mend);

const SMALL = 'small = spark.table("small")\n';
const RANDOM = '(F.rand() * 32).cast("int")';
const HASHED = 'F.pmod(F.xxhash64("id"), F.lit(32)).cast("int")';
const COPIES = "F.explode(F.sequence(F.lit(0), F.lit(31)))";
const SQL_HASHED = "CAST(pmod(xxhash64(id), 32) AS INT)";
const SQL_COPIES = "explode(sequence(0, 31))";

const salted = (left: string, right: string, key = "k") =>
  python(
    `left = fact${left}\nright = dim${right}\nresult = left.join(right, ["${key}", "bucket"], "left").drop("bucket")`,
  );
const withSalt = (salt: string) => `.withColumn("bucket", ${salt})`;
const saltedSql = (left: string, right: string, key = "k") =>
  sql(`
SELECT f.id, d.label
FROM (SELECT *, ${left} AS bucket FROM fact) f
LEFT JOIN (SELECT *, ${right} AS bucket FROM dim) d ON f.${key} = d.${key} AND f.bucket = d.bucket`);

const unsalted = { intended: python(`result = fact.join(dim, "k", "left")`) };
const unsaltedSql = { intended: sql("SELECT f.id, d.label FROM fact f LEFT JOIN dim d ON f.k = d.k") };

const columnsWith = (table, changed) => ({ ...table, columns: { ...table.columns, ...changed } });
export const EVEN = {
  tables: { fact: columnsWith(TABLES.fact, { k: { type: "bigint", distinct: 1e8, nulls: 0, hot: [] } }) },
};
const someNulls = { type: "bigint", distinct: 1e8, nulls: "0.01%", hot: [] };
const NULLS = {
  tables: {
    fact: columnsWith(TABLES.fact, { n: someNulls }),
    dim: columnsWith(TABLES.dim, { n: { ...someNulls, nulls: 4 } }),
  },
};

const JOIN_TYPES = {
  inner: "JOIN",
  left: "LEFT JOIN",
  right: "RIGHT JOIN",
  full: "FULL JOIN",
  semi: "SEMI JOIN",
  anti: "ANTI JOIN",
};
const eachType = (make: (how: string, keyword: string) => Record<string, object>) =>
  Object.assign({}, ...Object.entries(JOIN_TYPES).map(([how, keyword]) => make(how, keyword)));

const HINTS = [
  ...mends("remove-hint", "oversized-broadcast", {
    "broadcast()": { ...python(`result = fact.join(F.broadcast(dim), "k", "left")`), ...EVEN },
    "a step of a chain": {
      ...python(
        `result = fact.join(\n    dim\n    .hint("broadcast")  # small\n    .select("k", "label"),\n    "k",\n)`,
      ),
      ...EVEN,
    },
    "a statement of its own": { ...python(`dim = F.broadcast(dim)\nresult = fact.join(dim, "k")`), ...EVEN },
    SQL: { ...sql("SELECT /*+ BROADCAST(d) */ * FROM fact f JOIN dim d USING (k)"), ...EVEN },
    "SQL under a Python join": {
      ...python(`result = fact.join(spark.sql("SELECT /*+ BROADCAST(dim) */ * FROM dim"), "k")`),
      ...EVEN,
    },
  }),
  ...mends("remove-hint", "ignored-hint", {
    "a full join": { ...python(`result = fact.join(dim.hint("broadcast"), "k", "full")`), ...EVEN },
    "one of two in SQL": {
      ...sql("SELECT /*+ REPARTITION(3), BROADCAST(d) */ * FROM fact f FULL JOIN dim d USING (k)"),
      ...EVEN,
    },
  }),
  ...mends("correct-hint", "ignored-hint", {
    Python: python(`${SMALL}result = fact.join(small.hint("brodcast"), "k", "left")`),
    "a name in SQL": sql("SELECT /*+ BRODCAST(m) */ * FROM fact f LEFT JOIN small m USING (k)"),
    "a table behind its alias": sql("SELECT /*+ BROADCAST(small) */ * FROM fact f LEFT JOIN small s USING (k)"),
  }),
  ...mends("broadcast", "ignored-hint", {
    "in place of a hint on the kept side": python(`${SMALL}result = F.broadcast(fact).join(small, "k", "left")`),
    "in place of one in SQL": sql("SELECT /*+ BROADCAST(f) */ * FROM fact f LEFT JOIN small s USING (k)"),
  }),
  ...mends("prune-columns", "unpruned-broadcast", {
    Python: python(
      `${SMALL}joined = fact.join(F.broadcast(small), "k", "left").cache()\nresult = joined.select("id", "label")`,
    ),
  }),
  // Spark prunes under a select list by itself, so no rule asks for this one.
  ...mends("prune-columns", undefined, {
    SQL: sql("SELECT /*+ BROADCAST(m) */ f.id, m.label FROM fact f LEFT JOIN small m USING (k)"),
  }),
];

const SKEW_OFF = '"spark.sql.adaptive.skewJoin.enabled"';

const SETTINGS = [
  ...mends("set-conf", "skewed-join", {
    "a new setting": python(`result = fact.join(dim, "k", "left")`),
    "one that the code makes": python(`spark.conf.set(${SKEW_OFF}, False)\nresult = fact.join(dim, "k", "left")`),
    "one that SQL makes": python(
      `spark.sql("SET spark.sql.adaptive.skewJoin.enabled=false")\nresult = fact.join(dim, "k", "left")`,
    ),
    "a query in a string": python(`result = spark.sql("SELECT * FROM fact LEFT JOIN dim USING (k)")`),
    "a function with no session": {
      file: "job.py",
      source: `def run(session):\n    enrich(session.table("fact"), session.table("dim")).collect()\n\ndef enrich(a, b):\n    return a.join(b, "k", "left")\n\nrun(spark)\n`,
    },
    "a SQL script": sql("SET spark.sql.ansi.enabled = false;\nSELECT * FROM fact LEFT JOIN dim USING (k);"),
    "a SET in a SQL file": sql(
      "SET spark.sql.adaptive.skewJoin.enabled = false;\nSELECT * FROM fact LEFT JOIN dim USING (k);",
    ),
  }),
  ...mends("set-conf", "invalid-conf", {
    "a misspelt key": {
      ...python(`spark.conf.set("spark.sql.shuffle.partition", 16)\nresult = fact.join(dim, "k")`),
      ...EVEN,
    },
  }),
];

const SALTS = [
  ...mends("repair-salt", "broken-salt", {
    "random on both sides": { ...salted(withSalt(RANDOM), withSalt(RANDOM)), ...unsalted },
    "both sides copied": { ...salted(withSalt(COPIES), withSalt(COPIES)), ...unsalted },
    "the kept side copied": { ...salted(withSalt(COPIES), withSalt(RANDOM)), ...unsalted },
    "negative salts": { ...salted(withSalt('F.hash("id") % 32'), withSalt(COPIES)), ...unsalted },
    "a hash of the key": { ...salted(withSalt('F.pmod(F.hash("k"), F.lit(32))'), withSalt(COPIES)), ...unsalted },
    "too short a range": { ...salted(withSalt(RANDOM), '.crossJoin(spark.range(31).toDF("bucket"))'), ...unsalted },
    "made in a select": {
      ...salted(`.select("*", ${RANDOM}.alias("bucket"))`, '.selectExpr("*", "explode(sequence(1, 32)) AS bucket")'),
      ...unsalted,
    },
    "made by one function": {
      ...python(`
def salted(frame):
    return frame${withSalt(RANDOM)}

result = salted(fact).join(salted(dim), ["k", "bucket"], "left").drop("bucket")`),
      ...unsalted,
    },
    "a range that is named afterwards": {
      ...salted(withSalt(RANDOM), '.crossJoin(spark.range(31)).withColumnRenamed("id", "bucket")'),
      ...unsalted,
    },
    "on one side only": { ...salted(withSalt(RANDOM), ""), ...unsalted },
    "random on both sides in SQL": { ...saltedSql("floor(rand() * 32)", "floor(rand() * 32)"), ...unsaltedSql },
    "values that do not line up in SQL": { ...saltedSql("ceil(rand() * 32)", SQL_COPIES), ...unsaltedSql },
  }),
  ...mends("remove-salt", "needless-salt", {
    withColumn: { ...salted(withSalt(HASHED), withSalt(COPIES)), ...EVEN },
    "a cross join": {
      ...salted(withSalt(HASHED), '.crossJoin(spark.range(32).withColumnRenamed("id", "bucket"))'),
      ...EVEN,
    },
    "a condition": {
      ...python(`
fact = fact${withSalt(HASHED)}
dim = dim.select("*", ${COPIES}.alias("bucket"))
result = (
    fact.join(dim, (fact.k == dim.k) & (fact.bucket == dim.bucket))
    .drop(fact.bucket)
    .drop(dim.bucket, dim.k)
)`),
      ...EVEN,
    },
    SQL: { ...saltedSql(SQL_HASHED, SQL_COPIES), ...EVEN },
  }),
];

/** In the data, -1 is no key, so it can stand for NULL. */
const filled = (side: string, key: string) => `coalesce(${side}.${key}, -1)`;

const RESULTS = [
  ...mends("null-safe-equals", "null-keys-unmatched", {
    ...eachType((how, keyword) => {
      const [left, right] = ["(SELECT id, n FROM fact) f", "(SELECT label, n FROM dim) d"];
      const key = { right: "d.n", full: "coalesce(f.n, d.n)" }[how] ?? "f.n";
      const columns = `${key} AS n, f.id${/semi|anti/.test(how) ? "" : ", d.label"}`;
      const intended = sql(
        `SELECT ${columns} FROM ${left} ${keyword} ${right} ON ${filled("f", "n")} = ${filled("d", "n")}`,
      );
      // These joins are written to keep their unmatched rows, so no rule asks for the fix.
      const common = { intended, ...NULLS, ...(/left|right|anti/.test(how) && { rule: undefined }) };
      return {
        [`a name, ${how}`]: {
          ...python(`result = fact.select("id", "n").join(dim.select("label", "n"), "n", "${how}")`),
          ...common,
        },
        [`USING, ${how}`]: { ...sql(`SELECT * FROM ${left} ${keyword} ${right} USING (n)`), ...common },
      };
    }),
    ...Object.fromEntries(
      Object.entries({
        "a condition": python(`result = fact.join(dim, fact.n == dim.n).select("id", "label")`),
        "a key that comes first": python(`result = fact.select("n", "id").join(dim, ["n"]).select("id", "label")`),
        "a condition in a string": python(
          `result = fact.alias("f").join(dim.alias("d"), F.expr("f.n = d.n")).select("id", "label")`,
        ),
        ON: sql("SELECT id, label FROM fact f JOIN dim d ON f.n = d.n"),
      }).map(([name, program]) => [
        name,
        {
          ...program,
          ...NULLS,
          intended: sql(`SELECT id, label FROM fact f JOIN dim d ON ${filled("f", "n")} = ${filled("d", "n")}`),
        },
      ]),
    ),
  }),
  ...mends(
    "add-key-columns",
    "partial-key",
    Object.fromEntries(
      Object.entries({
        "a name": python(`result = fact.join(spark.table("prices"), "k", "left").select("id", "cost")`),
        "a condition": python(
          `prices = spark.table("prices")\nresult = fact.join(prices, fact.k == prices.k, "left").select("id", "cost")`,
        ),
        "after an earlier step": python(
          `prices = spark.table("prices")\nresult = fact.where("id >= 0").join(prices, fact.k == prices.k, "left").select("id", "cost")`,
        ),
        aliases: python(
          `result = fact.alias("f").join(spark.table("prices").alias("p"), F.col("f.k") == F.col("p.k"), "left").select("id", "cost")`,
        ),
        ON: sql("SELECT id, cost FROM fact f LEFT JOIN prices p ON f.k = p.k"),
        USING: sql("SELECT id, cost FROM fact LEFT JOIN prices USING (k)"),
      }).map(([name, program]) => [
        name,
        {
          ...program,
          ...EVEN,
          intended: sql("SELECT id, cost FROM fact f LEFT JOIN prices p ON p.region = f.region AND p.k = f.k"),
        },
      ]),
    ),
  ),
  ...mends(
    "not-exists",
    "not-in-nulls",
    Object.fromEntries(
      Object.entries({
        SQL: sql("SELECT id FROM fact WHERE n NOT IN (SELECT n FROM dim WHERE label > 'row2' OR n IS NULL)"),
        "a query in a string": python(
          `result = spark.sql("SELECT id FROM fact f WHERE f.n NOT IN (SELECT n FROM dim WHERE label > 'row2' OR n IS NULL)")`,
        ),
      }).map(([name, program]) => [
        name,
        {
          ...program,
          ...NULLS,
          intended: python(`result = fact.join(dim.where("label > 'row2'"), "n", "anti").select("id")`),
        },
      ]),
    ),
  ),
];

export const MENDS: readonly Mend[] = [...HINTS, ...SETTINGS, ...SALTS, ...RESULTS];
