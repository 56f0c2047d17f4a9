import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { session, VS_CODE } from "../../server/src/lsp/testing/session";
import { fixturePath } from "../../server/src/stats/testing";
import { joinlens, scratchFolder } from "../support/cli";

// These jobs are only analysed. Nothing here runs them, or the cell that is made of them.

const S3 = "s3a://AKIAHUSH:HUSH/a+HUSH@lake/stores";
const SAS = "wasbs://c@acct.example/stores?sv=2024&sig=HUSH";

/** Each reads the stores. It stands on the join's own line, which findings quote. */
const READS = [
  `spark.read.parquet("${S3}")`,
  `spark.read.csv("${SAS}", header=True)`,
  `spark.read.option("basePath", "${S3}").option("fs.s3a.secret.key", "HUSH").load(path="${S3}")`,
  `spark.read.format("mongodb").load("mongodb://u:a@HUSH@db.example/stores")`,
  `spark.read.jdbc("jdbc:sqlserver://db.example;user=u;password=HUSH", "stores", properties={"password": "HUSH"})`,
  `spark.read.format("jdbc").load("jdbc:oracle:thin:scott/HUSH@db.example/stores")`,
  `spark.table("delta.\`${S3}\`")`,
  `spark.table("${S3}")`,
  `spark.sql("SELECT * FROM parquet.\`${S3}\`")`,
  `DeltaTable.forPath(spark, "${S3}").toDF()`,
  `glue.create_dynamic_frame.from_options("s3", {"paths": ["${S3}"], "password": "HUSH"}).toDF()`,
  `lake.load("${S3}")`,
  `lake.frames["${S3}"]`,
  `spark.read.parquet(f"s3a://{key}:{os.getenv('PASSWORD', 'HUSH')}@lake/stores")`,
];

const JOB = `import os, lake
from awsglue.context import GlueContext
from delta.tables import DeltaTable
glue = GlueContext(spark.sparkContext)
spark.conf.set("fs.s3a.secret.key", "HUSH"); spark.conf.set("spark.sql.shuffle.partitions", "many")
orders = spark.table("orders")
${READS.map((read) => `${read}.join(orders, "store_id").write.save("${S3}/out")`).join("\n")}
bound = lake.stores()  # joinlens: bound = ${S3}
orders.where(orders.file == "${SAS}").join(bound, "store_id").show()
`;

const QUERIES = `SET fs.s3a.secret.key=HUSH;
CREATE WIDGET TEXT login DEFAULT 'HUSH';
CREATE TABLE s USING parquet OPTIONS (password 'HUSH') LOCATION '${S3}' AS SELECT * FROM orders JOIN stores USING (store_id);
SELECT * FROM parquet.\`${S3}\` JOIN orders USING (store_id);
SELECT * FROM '${S3}' JOIN orders USING (store_id);
SELECT * FROM read_files('${SAS}', format => 'csv') JOIN orders USING (store_id);
SELECT * FROM parquet.\`s3a://k:\${login}@lake/stores\` JOIN orders USING (store_id);
SELECT * FROM parquet.\`s3a://k:\${fs.s3a.secret.key}@lake/stores\` JOIN orders USING (store_id);
`;

const configWith = (...keys) =>
  `tables:\n  orders: { rows: 2B, bytes: 300GB }\n${keys.map((key) => `  "${key}": { rows: 5000, bytes: 20MB }\n`).join("")}`;

const CONFIGS = [
  ["no statistics", ""],
  ["clean names", configWith("stores", "s3a://lake/stores", "wasbs://c@acct.example/stores")],
  ["names with credentials", `${configWith("stores", S3, SAS, S3.replace("AKIA", "OLD"))}  "${S3}/x": 5\n`],
];

const textOf = (folder, name) => readFileSync(join(folder, name), "utf8");
const printed = ({ stdout, stderr }) => stdout + stderr;
const leaks = (text) => text.match(/.{0,80}HUSH.{0,40}/g) ?? [];

test.each(CONFIGS)("with %s, no command prints a credential", { timeout: 120_000 }, (_, config) => {
  const folder = scratchFolder({ "joinlens.yaml": config, "job.py": JOB, "q.sql": QUERIES });
  const commands = [
    ...["text", "json", "sarif", "github"].map((format) => ["check", ".", "--format", format]),
    ["explain", "."],
    ["stats", "script", "."],
  ];
  for (const args of commands) {
    const output = printed(joinlens(folder, args));
    expect(output).toContain(args[0] === "stats" ? "s3a://lake/stores" : "job.py");
    expect(leaks(output), args.join(" ")).toEqual([]);
  }
  joinlens(folder, ["check", ".", "--write-baseline", "accepted.json"]);
  expect(textOf(folder, "accepted.json")).toContain("s3a://***@lake/stores");
  expect(leaks(textOf(folder, "accepted.json"))).toEqual([]);
});

test.each(CONFIGS)("with %s, the editor shows no credential", { timeout: 120_000 }, async (_, config) => {
  const editor = await session({ "joinlens.yaml": config, "job.py": JOB, "q.sql": QUERIES }, VS_CODE);
  const shown = [];
  for (const name of ["job.py", "q.sql"]) {
    await editor.open(name);
    const textDocument = { uri: editor.uriOf(name) };
    shown.push(await editor.diagnostics(name), await editor.request("textDocument/codeLens", { textDocument }));
    for (const { index } of editor
      .document(name)
      .getText()
      .matchAll(/join\(|JOIN|lake\/stores/g)) {
      const position = editor.document(name).positionAt(index);
      const at = { textDocument, position, range: { start: position, end: position }, context: { diagnostics: [] } };
      const actions = await editor.request("textDocument/codeAction", at);
      shown.push(
        await editor.request("textDocument/hover", at),
        await editor.request("joinlens/inspect", { address: { ...textDocument, position }, scenario: {} }),
        // An edit may rewrite the user's own line.
        actions.map(({ edit, ...action }) => action),
      );
    }
  }
  shown.push(await editor.request("joinlens/joins", { relist: true }));
  expect(JSON.stringify(shown.at(-1))).toContain("q.sql");
  expect(JSON.stringify(shown)).toContain("s3a://lake/stores");
  expect(leaks(JSON.stringify(shown))).toEqual([]);
});

const SMALL_JOB = `spark.table("orders").join(spark.read.parquet("${S3}"), "store_id").write.save("out")\n`;

const cellOutput = (...records) =>
  [{ begin: 1, date: "2024-06-01", spark: "4.1.2" }, ...records, { end: records.length + 1 }]
    .map((record) => `joinlens-stats ${JSON.stringify(record)}\n`)
    .join("");

test("an entry with a credential matches its table after the key is renewed, and takes an import", () => {
  const folder = scratchFolder({ "joinlens.yaml": configWith(S3.replace("AKIA", "OLD")), "job.py": SMALL_JOB });
  const rows = () =>
    JSON.parse(joinlens(folder, ["explain", ".", "--format", "json"]).stdout).files[0].joins[0].right.rows;
  expect(rows()).toBe(5000);
  expect(joinlens(folder, ["check", "."]).stderr).toContain("joinlens.yaml:3:3: This name holds a credential");
  const result = joinlens(folder, ["stats", "import"], { input: cellOutput({ table: "s3a://lake/stores", rows: 7 }) });
  expect(result.stdout).toContain("s3a://lake/stores: updated");
  expect(leaks(printed(result))).toEqual([]);
  expect(textOf(folder, "joinlens.yaml").match(/lake\/stores/g)).toHaveLength(1);
  expect(rows()).toBe(7);
});

const detail = `format\tid\tname\tlocation\tnumFiles\tsizeInBytes\tproperties\ndelta\t1\tnull\t${S3}\t2\t900\t{}\n`;

test.each([
  [
    "an older cell's output",
    ["import"],
    cellOutput({ table: S3, rows: 7 }, { table: `${S3}?token=HUSH`, rows: 7 }, { note: `${SAS}: could not be read.` }),
  ],
  ["DESCRIBE DETAIL", ["import"], detail],
  ["--table", ["import", "--table", S3], detail],
  ["a scan", ["scan", fixturePath("arrow.parquet"), "--table", S3], ""],
])("%s puts one clean name into the config", (_, args, input) => {
  const folder = scratchFolder();
  const result = joinlens(folder, ["stats", ...args], { input });
  expect(textOf(folder, "joinlens.yaml").match(/s3a:\/\/lake\/stores/g)).toHaveLength(1);
  expect(leaks(printed(result) + textOf(folder, "joinlens.yaml"))).toEqual([]);
});

test("a scan's refusal of a remote path does not repeat its credentials", () => {
  expect(joinlens(scratchFolder(), ["stats", "scan", S3]).stderr).toContain("Measure s3a://lake/stores with");
});

test("the cell marks the sources whose credentials it leaves out", () => {
  const folder = scratchFolder({ "job.py": SMALL_JOB.replace('table("orders")', 'read.parquet("s3a://lake/orders")') });
  const marked = joinlens(folder, ["stats", "script", "."]).stdout.match(/^.*"credentials": "left out".*$/gm);
  expect(marked).toEqual([expect.stringContaining('"key": "s3a://lake/stores", "path": "s3a://lake/stores"')]);
});

test("a baseline that holds a credential still accepts its finding, and loses the credential when it is written", () => {
  const folder = scratchFolder({ "joinlens.yaml": configWith("s3a://lake/stores"), "job.py": SMALL_JOB, "b.py": "" });
  const all = ["check", "job.py", "--fail-on", "info"];
  expect(joinlens(folder, all).status).toBe(1);
  const findings = [{ path: "job.py", rule: "missed-broadcast", code: SMALL_JOB.trim() }];
  writeFileSync(join(folder, "old.json"), JSON.stringify({ version: 1, findings }));
  expect(joinlens(folder, [...all, "--baseline", "old.json"]).status).toBe(0);
  joinlens(folder, ["check", "b.py", "--write-baseline", "old.json"]);
  expect(leaks(textOf(folder, "old.json"))).toEqual([]);
  expect(joinlens(folder, [...all, "--baseline", "old.json"]).status).toBe(0);
});

test("a finding's mark stays under its code on a line with a masked secret", () => {
  const job = `spark.read.parquet("${S3}").join(spark.table("orders"), "store_id").show()\n`;
  const folder = scratchFolder({ "joinlens.yaml": configWith("s3a://lake/stores"), "job.py": job });
  const [, line, mark] = joinlens(folder, ["check", "."]).stdout.split("\n");
  expect(line).toMatch(/s3a:\/\/\*+@lake/);
  expect(line.slice(mark.indexOf("^"))).toMatch(/^join/);
});
