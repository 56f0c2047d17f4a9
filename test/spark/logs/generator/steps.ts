// The steps of a generated pipeline. Each keeps the column `cents`, and gives nothing where its input does not suit it.
import { quoted } from "../../run-judge/script";
import type { TableName } from "../shop";
import type { Frame, Pipeline } from "./pipeline";

type Step = (job: Pipeline, input: Frame) => Frame | undefined;

const LOOKUPS: readonly { table: TableName; key: string; own?: string; filter: string }[] = [
  { table: "customers", key: "customer_id", filter: "segment <> 'lapsed'" },
  { table: "products", key: "product_id", filter: "category IN ('toys', 'food')" },
  { table: "stores", key: "store_id", filter: "floor_area > 200" },
  { table: "returns", key: "sale_id", filter: "reason = 'size'" },
  { table: "suppliers", key: "supplier_id", own: "id", filter: "rating >= 1" },
];

const FILTERS = {
  cents: ["cents > 500", "cents > 4000", "cents BETWEEN 200 AND 15000"],
  status: ["status = 'paid'", "status <> 'void'"],
  channel: ["channel = 'web'", "channel IN ('app', 'till')"],
  sold_on: ["sold_on >= '2024-03-02'", "sold_on = '2024-03-01'"],
  customer_id: ["customer_id IS NOT NULL"],
  country: ["country = 'DE'"],
  segment: ["segment = 'loyal' OR segment IS NULL"],
  category: ["category <> 'tools'"],
};

const GROUP_KEYS = ["customer_id", "product_id", "store_id", "channel", "country", "segment", "category", "band"];
export const groupKeys = ({ columns }: Frame) => GROUP_KEYS.filter((key) => columns.includes(key));

export function filter(job: Pipeline, input: Frame): Frame {
  const condition = job.random.pick(input.columns.flatMap((column) => FILTERS[column] ?? []));
  return filtered(job, input, condition);
}

export const filtered = (job: Pipeline, input: Frame, condition: string) =>
  job.step(input, "kept", {
    python: [`.${job.random.pick(["filter", "where"])}("${condition}")`],
    sql: [`SELECT * FROM ${input.name} WHERE ${condition}`],
  });

export const unusedLookups = (job: Pipeline, { columns }: Frame) =>
  LOOKUPS.filter(({ table, key, own = key }) => {
    const theirs = job.columnsOf(table).filter((column) => column !== own);
    return columns.includes(key) && !theirs.some((column) => columns.includes(column));
  });

export const lookup: Step = (job, input) => {
  const { random } = job;
  const choices = unusedLookups(job, input);
  if (choices.length === 0) return undefined;
  const { table, key, own = key, filter } = random.pick(choices);
  const whole = job.table(table);
  const side = random.chance(0.25) ? job.named(filtered(job, whole, filter), table) : whole;
  const type = random.pick(["inner", "inner", "inner", "left", "left", "left", "left", "right", "full"]);
  const hint =
    random.chance(0.2) && type !== "full" && random.pick(["broadcast", "broadcast", "shuffle_hash", "merge"]);
  const right = hint === "broadcast" ? `F.broadcast(${side.name})` : hint ? `${side.name}.hint("${hint}")` : side.name;
  const added = side.columns.filter((column) => column !== own);
  const columns = [...input.columns, ...added];
  const select = `SELECT ${hint ? `/*+ ${hint.toUpperCase()}(d) */ ` : ""}`;
  const from = [`FROM ${input.name} f`, `${type.toUpperCase()} JOIN ${side.name} d`];
  if (own !== key || random.chance(0.3)) {
    const left = job.named(input);
    const python = [`.join(${right}, ${left.name}.${key} == ${side.name}["${own}"], "${type}")`];
    const sql = [
      `${select}f.*, ${added.map((it) => `d.${it}`).join(", ")}`,
      from[0],
      `${from[1]} ON f.${key} = d.${own}`,
    ];
    return job.step(left, `with_${table}`, { python: [...python, `.drop(${side.name}["${own}"])`], sql }, columns);
  }
  const sql = [`${select}*`, from[0], `${from[1]} USING (${key})`];
  const spelling = random.pick(["call", "call", "call", "helper", "transform"]);
  if (spelling === "call" || job.language === "sql")
    return job.step(input, `with_${table}`, { python: [`.join(${right}, "${key}", "${type}")`], sql }, columns);
  if (spelling === "helper") {
    job.helpers.set("enrich", [
      "def enrich(facts, dimension, key, how):",
      "    return facts.join(dimension, on=[key], how=how)",
    ]);
    const call = `enrich(${job.named(input).name}, ${right}, "${key}", "${type}")`;
    const name = job.name(`with_${table}`);
    job.body.push(`${name} = ${call}`);
    return { name, columns };
  }
  const helper = `add_${table}_${type}`;
  job.helpers.set(helper, [`def ${helper}(facts, ${table}):`, `    return facts.join(${table}, "${key}", "${type}")`]);
  return job.step(input, `with_${table}`, { python: [`.transform(${helper}, ${right})`], sql }, columns);
};

const lookupsInLoop: Step = (job, input) => {
  const lookups = unusedLookups(job, input).filter(({ own }) => !own);
  if (job.language === "sql" || lookups.length < 2) return undefined;
  const chosen = job.random.some(lookups, job.random.integer(2, 3));
  const [start, name] = [job.named(input).name, job.name("wide")];
  job.body.push(
    `${name} = ${start}`,
    `for dimension, key in [${chosen.map(({ table, key }) => `(${job.table(table).name}, "${key}")`).join(", ")}]:`,
    `    ${name} = ${name}.join(dimension, key, "left")`,
  );
  return { name, columns: [...new Set([...input.columns, ...chosen.flatMap(({ table }) => job.columnsOf(table))])] };
};

const semiJoin: Step = (job, input) => {
  const choices = LOOKUPS.filter(({ key, own }) => !own && input.columns.includes(key));
  if (choices.length === 0) return undefined;
  const { table, key, filter } = job.random.pick(choices);
  const side = job.table(table).name;
  const isAnti = job.random.chance(0.5);
  const not = isAnti ? "NOT " : "";
  const test = job.random.pick([
    `WHERE ${not}EXISTS (SELECT 1 FROM ${side} d WHERE d.${key} = f.${key} AND ${filter})`,
    `WHERE f.${key} ${not}IN (SELECT ${key} FROM ${side} WHERE ${filter})`,
    `LEFT ${isAnti ? "ANTI" : "SEMI"} JOIN (SELECT * FROM ${side} WHERE ${filter}) d ON f.${key} = d.${key}`,
  ]);
  if (job.language === "sql" && test.includes(" IN (SELECT") && !job.claims("IN")) return undefined;
  const python = [`.join(${side}.filter("${filter}"), "${key}", "${isAnti ? "left_anti" : "left_semi"}")`];
  return job.step(input, "matched", { python, sql: [`SELECT f.* FROM ${input.name} f`, test] });
};

export function aggregated(job: Pipeline, input: Frame, keys: readonly string[], total = "cents"): Frame {
  const list = keys.join(", ");
  const python = [`.groupBy(${quoted(keys)})`, `.agg(F.sum("cents").alias("${total}"))`];
  const sql = [`SELECT ${list}, sum(cents) AS ${total}`, `FROM ${input.name}`, `GROUP BY ${list}`];
  return job.step(input, "totals", { python, sql }, [...keys, total]);
}

const aggregate: Step = (job, input) =>
  groupKeys(input).length > 2 ? aggregated(job, input, job.random.some(groupKeys(input), 3)) : undefined;

const joinOwnTotals: Step = (job, chain) => {
  const [input, key, total] = [job.named(chain), job.random.pick(groupKeys(chain)), job.name("total")];
  const totals = job.named(aggregated(job, input, [key], total), "totals").name;
  const sql = ["SELECT *", `FROM ${input.name}`, `JOIN ${totals} USING (${key})`];
  return job.step(input, "shares", { python: [`.join(${totals}, "${key}")`], sql }, [...input.columns, total]);
};

/** Reads the customers a second time. */
const referrer: Step = (job, input) => {
  if (!input.columns.includes("referrer_id") || input.columns.includes("referrer")) return undefined;
  const customers = job.table("customers").name;
  const python = [
    '.alias("f")',
    `.join(${customers}.alias("r"), F.col("f.referrer_id") == F.col("r.customer_id"), "left")`,
    '.select("f.*", F.col("r.nickname").alias("referrer"))',
  ];
  const join = `LEFT JOIN ${customers} r ON f.referrer_id = r.customer_id`;
  const sql = ["SELECT f.*, r.nickname AS referrer", `FROM ${input.name} f`, join];
  return job.step(input, "referred", { python, sql }, [...input.columns, "referrer"]);
};

const priceBand: Step = (job, input) => {
  if (input.columns.includes("band") || input.columns.includes("low")) return undefined;
  const bands = job.table("bands");
  const python = [`.join(${bands.name}, (F.col("cents") >= F.col("low")) & (F.col("cents") < F.col("high")), "left")`];
  const sql = ["SELECT *", `FROM ${input.name}`, `LEFT JOIN ${bands.name} ON cents >= low AND cents < high`];
  return job.step(input, "banded", { python, sql }, [...input.columns, ...bands.columns]);
};

const grandTotal: Step = (job, input) => {
  if (!job.claims("cross join")) return undefined;
  const returns = job.table("returns").name;
  const python = [`.crossJoin(${returns}.agg(F.sum("refund").alias("refunds")))`];
  const sql = ["SELECT *", `FROM ${input.name}`, `CROSS JOIN (SELECT sum(refund) AS refunds FROM ${returns})`];
  return job.step(input, "compared", { python, sql }, [...input.columns, "refunds"]);
};

const aboveAverage: Step = (job, input) => {
  if (job.language === "python") return undefined;
  const sql = [
    `SELECT * FROM ${input.name}`,
    "WHERE cents > (",
    `  SELECT avg(r.refund) FROM ${job.table("returns").name} r`,
    `  JOIN ${job.table("archive").name} a ON a.sale_id = r.sale_id)`,
  ];
  return job.step(input, "large", { python: [], sql });
};

export const union = (job: Pipeline, first: Frame, second: Frame) => {
  const list = first.columns.join(", ");
  const sql = [`SELECT ${list} FROM ${first.name}`, "UNION ALL", `SELECT ${list} FROM ${second.name}`];
  return job.step(first, "both", { python: [`.unionByName(${job.named(second).name})`], sql });
};

/** Runs the joins before it twice. */
const splitAndUnite: Step = (job, chain) => {
  const input = job.named(chain);
  return union(job, filtered(job, input, "cents < 3000"), filtered(job, input, "cents >= 9000"));
};

const setOperation: Step = (job, input) => {
  const keys = groupKeys(input).filter((key) => job.columnsOf("archive").includes(key));
  if (keys.length === 0) return undefined;
  const [key, archive] = [job.random.pick(keys), job.table("archive").name];
  const [method, operator] = job.random.pick([
    ["intersect", "INTERSECT"],
    ["subtract", "EXCEPT"],
  ]);
  const python = [`.select("${key}", "cents")`, `.${method}(${archive}.select("${key}", "cents"))`];
  const sql = [`SELECT ${key}, cents FROM ${input.name} ${operator} SELECT ${key}, cents FROM ${archive}`];
  return job.step(input, "common", { python, sql }, [key, "cents"]);
};

const window: Step = (job, input) => {
  const [key, rank] = [job.random.pick(groupKeys(input)), job.name("rank")];
  const python = [`.withColumn("${rank}", F.rank().over(Window.partitionBy("${key}").orderBy(F.desc("cents"))))`];
  const sql = [`SELECT *, rank() OVER (PARTITION BY ${key} ORDER BY cents DESC) AS ${rank}`, `FROM ${input.name}`];
  const ranked = job.step(input, "ranked", { python, sql }, [...input.columns, rank]);
  return job.random.chance(0.5) ? filtered(job, ranked, `${rank} <= 50`) : ranked;
};

const derived: Step = (job, input) => {
  const name = job.name("euros");
  const python = [`.withColumn("${name}", F.round(F.col("cents") / 100, 2))`];
  const sql = [`SELECT *, round(cents / 100, 2) AS ${name} FROM ${input.name}`];
  return job.step(input, "priced", { python, sql }, [...input.columns, name]);
};

const repartition: Step = (job, input) => {
  const key = job.random.pick(groupKeys(input));
  const sql = [`SELECT /*+ REPARTITION(4, ${key}) */ * FROM ${input.name}`];
  return job.step(input, "spread", { python: [`.repartition(4, "${key}")`], sql });
};

const STEPS: readonly (readonly [number, Step])[] = [
  [12, lookup],
  [1.5, lookupsInLoop],
  [2.5, semiJoin],
  [1.5, joinOwnTotals],
  [3, referrer],
  [1, priceBand],
  [0.6, grandTotal],
  [1, aboveAverage],
  [0.7, setOperation],
  [0.8, splitAndUnite],
  [3, filter],
  [1.5, aggregate],
  [1.5, window],
  [1.5, derived],
  [0.6, repartition],
];

export function someStep(job: Pipeline, input: Frame): Frame {
  for (;;) {
    const output = job.random.weighted(STEPS)(job, input);
    if (output) return output;
  }
}
