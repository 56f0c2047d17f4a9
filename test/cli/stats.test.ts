import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { shuffleJoinLog } from "../../server/src/logs/testing/event-log";
import { describeOutput, fixturePath } from "../../server/src/stats/testing";
import { joinlens, scratchFolder } from "../support/cli";

const QUERY = "SELECT * FROM shop.orders o JOIN shop.stores s ON o.shop = s.id";
const configOf = (folder) => readFileSync(join(folder, "joinlens.yaml"), "utf8");

test("script prints only the cell, and says so where nothing is joined", () => {
  const folder = scratchFolder({ "q.sql": QUERY, "none.sql": "SELECT 1" });
  const { status, stdout, stderr } = joinlens(folder, ["stats", "script", ".", "--sample", "5%"]);
  expect([status, stderr]).toEqual([0, ""]);
  expect(stdout).toContain('{"key": "shop.stores", "table": "shop.stores", "keys": [["id"]]}');
  expect(stdout).toContain("SAMPLE: float = 0.05 ");
  expect(joinlens(folder, ["stats", "script", "none.sql"])).toMatchObject({ status: 1, stdout: "" });
  expect(joinlens(folder, ["stats", "script", ".", "--sample", "5"]).stderr).toContain("such as 5%");
});

test("script suggests variables before comments, and each suggestion works", () => {
  const job = `from company import load
catalog = dbutils.widgets.get("catalog")
spark.table(load() + ".orders").join(spark.table(f"{catalog}.shop.stores"), "id").write.parquet("out")
`;
  const { stderr } = joinlens(scratchFolder({ "job.py": job }), ["stats", "script", "."]);
  expect(stderr).toMatch(/`catalog`.*`# joinlens: /s);
  const comment = /`(# joinlens: .*?)`/.exec(stderr)[1];
  const folder = scratchFolder({ "job.py": job.replace("spark.table(load", `${comment}\nspark.table(load`) });
  const mended = joinlens(folder, ["stats", "script", ".", "--var", "catalog=prod"]);
  expect([mended.status, mended.stderr]).toEqual([0, ""]);
  expect(mended.stdout).toContain('"table": "db.table"');
  expect(mended.stdout).toContain('"table": "prod.shop.stores"');
});

test("import creates the config, then finds it from a folder below, and a dry run writes nothing", () => {
  const folder = scratchFolder({ "jobs/column.txt": describeOutput("column-tabs") });
  const input = describeOutput("table");
  expect(joinlens(folder, ["stats", "import", "--dry-run"], { input }).stdout).toContain("Would create joinlens.yaml");
  expect(existsSync(join(folder, "joinlens.yaml"))).toBe(false);
  expect(joinlens(folder, ["stats", "import"], { input }).stdout).toContain("shop.orders: added (100 rows");
  expect(joinlens(folder, ["stats", "import"], { input }).stdout).toContain("Nothing changed");
  expect(joinlens(join(folder, "jobs"), ["stats", "import", "column.txt"]).stdout).toContain("shop.distinct: 7");
  expect(configOf(folder)).toContain("shop: { type: int, distinct: 7, nulls: 10, min: -4, max: 6 }");
  expect(readdirSync(folder).sort()).toEqual(["jobs", "joinlens.yaml"]);
});

test.each([
  ["a cut-off paste", "# mine\n", ["import"], describeOutput("table").slice(0, 900), /cut off/],
  ["a column of no table", "# mine\n", ["import"], describeOutput("column-tabs"), /--table NAME/],
  ["a malformed config", "tables: [\n", ["import"], describeOutput("table"), /Mend the config first on line 1/],
  ["a missing file", "# mine\n", ["import", "out.txt"], "", /out\.txt: there is no such file/],
  ["a missing folder", "# mine\n", ["scan", "data"], "", /data: there is no such file/],
  ["a remote path", "# mine\n", ["scan", "s3://lake/events"], "", /only local paths/],
  ["a misspelt command", "# mine\n", ["improt"], "", /Did you mean import/],
])("%s gets a message, and changes nothing", (_, config, args, input, message) => {
  const folder = scratchFolder({ "joinlens.yaml": config });
  const result = joinlens(folder, ["stats", ...args], { input });
  expect(result).toEqual({ status: 2, stdout: "", stderr: expect.stringMatching(message) });
  expect(configOf(folder)).toBe(config);
});

test("a scanned file is filed under the path that the code reads, and its join is predicted", () => {
  const job = 'a = spark.read.parquet("data/a.parquet")\na.join(spark.range(10**9), a.big == col("id")).show()';
  const folder = scratchFolder({
    "job.py": `from pyspark.sql.functions import col\n${job}`,
    "data/a.parquet": readFileSync(fixturePath("arrow.parquet")),
  });
  expect(joinlens(folder, ["stats", "scan", "./data/a.parquet"]).status).toBe(0);
  const [predicted] = JSON.parse(joinlens(folder, ["explain", "job.py", "--format", "json"]).stdout).files[0].joins;
  expect(predicted).toMatchObject({ planned: { strategy: "BroadcastHashJoin", buildSide: "left" }, left: { rows: 4 } });
});

test("import takes an event log as a file, compressed or in a folder, and twice changes nothing", () => {
  const log = shuffleJoinLog([1000, 41_000, 1000, 1000], { conf: { "spark.executorEnv.KEY": "PLANTED" } }).text();
  const folder = scratchFolder({ "plain/app-1": log, "empty/.keep": "" });
  writeFileSync(join(folder, "app-1.gz"), gzipSync(log));
  const first = joinlens(folder, ["stats", "import", "app-1.gz"]);
  expect(first.stdout).toContain("shop.events: added (44K rows, 2 of its columns, a hot key with 91% in account_id)");
  expect(first.stdout + first.stderr + configOf(folder)).not.toContain("PLANTED");
  expect(joinlens(folder, ["stats", "import", "plain"]).stdout).toContain("Nothing changed");
  expect(joinlens(folder, ["stats", "import"], { input: log }).stderr).toContain("Import its file");
  expect(joinlens(folder, ["stats", "import", "empty"])).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/^.*empty: /),
  });
  expect(joinlens(folder, ["stats", "import", "plain", "--table", "t"]).stderr).toContain("names its own tables");
});
