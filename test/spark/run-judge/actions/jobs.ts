import type { SparkVersion } from "../../harness";
import type { Random } from "../../judge/generator/random";
import { quoted, Script } from "../script";
import { arranged, type Context, computed, KEYS, pickKey, type Relation } from "./steps";

/** It has one action, which writes the table `result`. */
export interface Job {
  readonly language: "python" | "sql";
  readonly source: string;
  /** The result's columns in which Spark is free to choose the value. */
  readonly arbitrary: readonly string[];
}

const DIMENSIONS = [
  { table: "customers", key: "customer_id", attributes: [] },
  { table: "products", key: "product_id", attributes: ["category"] },
  { table: "stores", key: "store_id", attributes: ["country"] },
];
const FOLDER_KEYS = ["country", "category", "channel", "sold_on"];

/** What the job sets for itself. */
function settings(random: Random): [string, string][] {
  const choices: [number, string, string][] = [
    [0.15, "adaptive.enabled", "false"],
    [0.15, "shuffle.partitions", random.pick(["8", "16", "100"])],
    [0.2, "adaptive.advisoryPartitionSizeInBytes", random.pick(["64KB", "1MB", "4MB", "64MB"])],
    [0.15, "autoBroadcastJoinThreshold", random.pick(["-1", "10MB"])],
    [0.05, "adaptive.coalescePartitions.enabled", "false"],
    [0.05, "adaptive.skewJoin.enabled", "false"],
  ];
  return choices.filter(([chance]) => random.chance(chance)).map(([, key, value]) => [`spark.sql.${key}`, value]);
}

const table = ({ script }: Context, name: string) => script.add(`spark.table("${name}")`, `SELECT * FROM ${name}`);

function sales(context: Context): Relation {
  const { random, script } = context;
  let name = table(context, "sales");
  if (random.chance(0.12)) name = script.union(name, table(context, "archive"));
  for (const chance of [0.5, 0.15]) {
    if (!random.chance(chance)) break;
    const condition = random.pick([
      "product_id > 2",
      "store_id NOT IN (1, 2, 3)",
      "channel = 'channel-top'",
      "customer_id IS NOT NULL",
      `cents > ${random.integer(2000, 12_000)}`,
      `product_id > ${random.pick([40, 500])}`,
      "status = 'paid'",
      "status <> 'paid'",
      "status IN ('returned', 'void')",
      "status NOT IN ('void', 'lost')",
      "sold_on >= '2024-03-04'",
      `sold_on = '2024-03-0${random.integer(3, 6)}'`,
      "sold_on BETWEEN '2024-03-02' AND '2024-03-05'",
    ]);
    name = script.filter(name, condition);
  }
  const keys = KEYS.filter((key) => !DIMENSIONS.some(({ attributes }) => attributes.includes(key)));
  if (random.chance(0.5)) return { name, keys, identity: ["sale_id"] };
  const kept = [...DIMENSIONS.map(({ key }) => key), random.pick(["channel", "sold_on"])];
  const columns = ["sale_id", ...kept, "cents"];
  name = script.add(`${name}.select(${quoted(columns)})`, `SELECT ${columns.join(", ")} FROM ${name}`);
  return { name, keys: kept, identity: ["sale_id"] };
}

function joined(context: Context, input: Relation, { table: name, key, attributes }: (typeof DIMENSIONS)[0]): Relation {
  const type = context.random.pick(["inner", "left"]);
  const right = table(context, name);
  const python = `${input.name}.join(${right}, "${key}", "${type}")`;
  const sql = `SELECT * FROM ${input.name} ${type.toUpperCase()} JOIN ${right} USING (${key})`;
  return { ...input, name: context.script.add(python, sql), keys: [...input.keys, ...attributes] };
}

/** Reads the sales, joins up to two dimensions, computes up to two steps, may arrange the rows, and writes them. */
export function generateJob(random: Random, version: SparkVersion): Job {
  const language = random.pick(["python", "sql"] as const);
  const script = new Script();
  const context = { random, script, language, version };
  let rows = sales(context);
  for (const dimension of random.some(DIMENSIONS, random.pick([0, 0, 1, 1, 1, 2])))
    rows = joined(context, rows, dimension);
  const steps = random.pick([0, 0, 0, 1, 1, 1, 1, 1, 1, 2, 2]);
  for (let step = 0; step < steps && !rows.arbitrary && !rows.fromPython; step++) rows = computed(context, rows);

  const folders = rows.keys.filter((key) => FOLDER_KEYS.includes(key));
  const layout = random.weighted([
    [7, "plain"],
    [folders.length > 0 ? 3 : 0, "partitioned"],
    [1, "bucketed"],
  ]);
  const key = pickKey(random, layout === "partitioned" ? folders : rows.keys);
  const result = steps === 0 || (random.chance(0.25) && !rows.fromPython) ? arranged(context, rows, key) : rows.name;
  const [writer, clause] = {
    plain: ["", ""],
    partitioned: [`.partitionBy("${key}")`, ` PARTITIONED BY (${key})`],
    bucketed: [`.bucketBy(4, "${key}")`, ` CLUSTERED BY (${key}) INTO 4 BUCKETS`],
  }[layout];

  const own = settings(random);
  const lines =
    language === "sql"
      ? [
          ...own.map(([name, value]) => `SET ${name} = ${value};`),
          `CREATE TABLE result USING parquet${clause} AS`,
          script.query(result),
        ]
      : [
          "from pyspark.sql import Window",
          "from pyspark.sql import functions as F",
          "",
          ...own.map(([name, value]) => `spark.conf.set("${name}", "${value}")`),
          ...script.assignments(),
          `${result}.write${writer}.saveAsTable("result")`,
        ];
  return { language, source: `${lines.join("\n")}\n`, arbitrary: rows.arbitrary ?? [] };
}
