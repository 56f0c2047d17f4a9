import { join } from "node:path";
import { Random } from "../../judge/generator/random";
import type { Job } from "../recording";
import { SCALED_CONF } from "../shop";
import { type Frame, indented, Pipeline } from "./pipeline";
import { aggregated, filter, groupKeys, lookup, someStep, union } from "./steps";

/** Jobs take these in turn, so any twelve in a row have them all. */
export const FORMS: readonly Pick<Job, "codec" | "layout">[] = [
  { codec: "plain", layout: "file" },
  { codec: "zstd", layout: "folder" },
  { codec: "lz4", layout: "file" },
  { codec: "snappy", layout: "file" },
  { codec: "lzf", layout: "file" },
  { codec: "plain", layout: "rolled" },
  { codec: "zstd", layout: "zipped folder" },
  { codec: "plain", layout: "databricks" },
  { codec: "zstd", layout: "file" },
  { codec: "lz4", layout: "zipped file" },
  { codec: "plain", layout: "in progress" },
  { codec: "snappy", layout: "folder" },
];

const SETTINGS = [
  [0.2, "spark.sql.adaptive.enabled", ["false"]],
  [0.3, "spark.sql.codegen.wholeStage", ["false"]],
  [0.25, "spark.sql.autoBroadcastJoinThreshold", ["-1", "100KB", "10MB"]],
  [0.15, "spark.sql.adaptive.skewJoin.enabled", ["false"]],
  [0.2, "spark.sql.adaptive.forceOptimizeSkewedJoin", ["true"]],
  [0.15, "spark.sql.shuffle.partitions", ["5", "12"]],
  [0.1, "spark.sql.join.preferSortMergeJoin", ["false"]],
] as const;

function facts(job: Pipeline): Frame {
  const { random } = job;
  const sales = job.table(random.chance(0.8) ? "sales" : "archive");
  const all = random.chance(0.12) ? union(job, sales, job.table("archive")) : sales;
  return random.chance(0.4) ? filter(job, all) : all;
}

function steps(job: Pipeline, start: Frame, count: number): Frame {
  let rows = start;
  for (let step = 0; step < count; step++) rows = someStep(job, rows);
  return rows;
}

const joined = (job: Pipeline, start: Frame) => steps(job, lookup(job, start) ?? start, job.random.integer(0, 2));

/** `suffix` is a part of an f-string that tells the rounds of a loop apart. */
function act(job: Pipeline, input: Frame, suffix = ""): void {
  const { random } = job;
  const action = random.pick(["parquet", "parquet", "table", "table", "count", "collect", "show"]);
  const rows = action === "collect" ? aggregated(job, input, [random.pick(groupKeys(input))]) : input;
  const target = job.name("report") + suffix;
  if (job.language === "sql") {
    const [head, select] = {
      parquet: [`INSERT OVERWRITE DIRECTORY '${job.out}/${target}' USING parquet`, `* FROM ${rows.name}`],
      table: [`CREATE TABLE shop.${target} USING parquet AS`, `* FROM ${rows.name}`],
      count: [`-- ${target}`, `count(*) FROM ${rows.name}`],
      collect: [`-- ${target}`, `* FROM ${rows.name} ORDER BY cents`],
      show: [`-- ${target}`, `* FROM ${rows.name} ORDER BY cents DESC LIMIT 10`],
    }[action] as string[];
    job.body.push(head, ...job.query(`SELECT ${select};`), "");
    return;
  }
  const { name } = job.named(rows, "result");
  const format = suffix ? "f" : "";
  const line = {
    parquet: `${name}.write.mode("overwrite").parquet(f"{OUT}/${target}")`,
    table: `${name}.write.saveAsTable(${format}"shop.${target}")`,
    count: `print(${name}.count())`,
    collect: `print(len(${name}.collect()))`,
    show: `${name}.${random.pick(["", 'orderBy(F.desc("cents")).'])}show(5)`,
  }[action];
  job.body.push(line as string, "");
}

const oneReport = (job: Pipeline) => act(job, joined(job, facts(job)));

function reportsOnOneBase(job: Pipeline): void {
  const base = job.shared(joined(job, facts(job)), job.random.chance(0.6));
  act(job, steps(job, base, job.random.integer(0, 1)));
  act(job, steps(job, base, job.random.integer(1, 2)));
}

/** The same joins twice, as after copy and paste. The filter before them and the action may differ, or may not. */
function lookAlikes(job: Pipeline): void {
  const { random } = job;
  const seed = random.integer(0, 2 ** 30);
  for (let copy = 0; copy < 2; copy++) {
    const start = filter(job, job.table("sales"));
    job.random = new Random(seed);
    const rows = joined(job, start);
    job.random = random;
    act(job, rows);
  }
}

function reportsInLoop(job: Pipeline): void {
  job.within('for channel in ["web", "app"]:', () => {
    const rows = job.step(job.table("sales"), "part", { python: ['.filter(F.col("channel") == channel)'], sql: [] });
    act(job, joined(job, rows), "_{channel}");
  });
}

function sqlInPython(job: Pipeline): void {
  const query = job.inSql();
  const { name: last, columns } = joined(query, facts(query));
  const name = job.name("queried");
  job.body.push(
    `${name} = spark.sql("""`,
    ...indented([`-- ${name}`, ...query.query(`SELECT * FROM ${last}`)]),
    '""")',
  );
  act(job, steps(job, { name, columns }, job.random.integer(0, 1)));
}

function pythonFiles(job: Pipeline, settings: readonly (readonly string[])[]): Job["files"] {
  const { random, helpers } = job;
  const definitions = [...helpers.values()].flatMap((lines) => [...lines, "", ""]);
  const isImported = helpers.size > 0 && random.chance(0.5);
  const work = [
    "spark = SparkSession.builder.getOrCreate()",
    ...settings.map(([key, value]) => `spark.conf.set("${key}", "${value}")`),
    ...job.reads,
    "",
    ...job.body,
  ];
  const lines = [
    "from pyspark.sql import SparkSession, Window",
    "from pyspark.sql import functions as F",
    ...(isImported ? [`from lookups import ${[...helpers.keys()].join(", ")}`] : []),
    "",
    `OUT = "${job.out}"`,
    "",
    ...(isImported ? [] : definitions),
    ...(random.chance(0.5) ? work : ["def main():", ...indented(work), 'if __name__ == "__main__":', "    main()", ""]),
  ];
  return { "job.py": lines.join("\n"), ...(isImported ? { "lookups.py": definitions.join("\n") } : {}) };
}

/** Two to four actions on the shop's tables, which lie under `root`. The same seed always gives the same job. */
export function generateJob(seed: number, root: string): Job {
  const random = new Random(Math.imul(seed, 0x9e3779b1));
  const name = `seed-${seed}`;
  const language = random.chance(0.65) ? "python" : "sql";
  const job = new Pipeline(random, language, join(root, "data"), join(root, name, "out"));
  const inPython = Number(language === "python");
  for (let part = 0; part < 2; part++)
    random.weighted([
      [5, oneReport],
      [2, reportsOnOneBase],
      [1.5, lookAlikes],
      [inPython, reportsInLoop],
      [1.5 * inPython, sqlInPython],
    ])(job);
  const settings = SETTINGS.flatMap(([share, key, values]) =>
    random.chance(share) ? [[key, random.pick(values)]] : [],
  );
  const inCode = random.chance(0.5) ? settings : [];
  const files =
    language === "python"
      ? pythonFiles(job, inCode)
      : { "job.sql": [...inCode.map(([key, value]) => `SET ${key} = ${value};`), ...job.body].join("\n") };
  const conf = { ...SCALED_CONF, ...Object.fromEntries(inCode === settings ? [] : settings) };
  return { name, files, entry: Object.keys(files)[0], conf, ...FORMS[seed % FORMS.length] };
}
