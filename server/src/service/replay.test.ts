import { expect, test } from "vitest";
import { ReplayedSite } from "../python/replay/anchors";
import { workspace } from "../testing/workspace";

const CONFIG = {
  tables: {
    a: { rows: "1B", bytes: "90GB", columns: { k: { type: "bigint", hot: [{ value: 1, share: "40%" }] }, v: "int" } },
    b: { rows: "400K", bytes: "40MB", primaryKey: ["k"], columns: { k: "bigint", name: "string" } },
    c: { rows: 100, bytes: "1MB", columns: { k: "bigint", name: "string" } },
  },
};

const JOB = `from pyspark.sql import SparkSession, functions as F
spark = SparkSession.builder.getOrCreate()
SIDE = "b"
def side():
    return spark.table(SIDE)
def first():
    return spark.table("a").join(side(), "k", "left").groupBy("k").count()
def second(kind="left"):
    return spark.sql(f"SELECT * FROM a {kind} JOIN b USING (k)")
def uncalled():
    spark.table("a").join(spark.table("c"), "k").count()
# between
first().collect()
second().count()
`;

/** The workspace after two edits: the first is recorded, and the second can be spared what it did not touch. */
async function edited(before, after) {
  const files = await workspace({ "job.py": `\n${before}`, "joinlens.yaml": CONFIG });
  for (const text of [before, after]) {
    files.report("job.py");
    files.write("job.py", text);
  }
  return files;
}

const replayedJoins = ({ report }) =>
  report("job.py").joins.map(
    ({ plans: [{ prediction, analysis }] }) => analysis.sites.get(prediction.origin) instanceof ReplayedSite,
  );

const said = ({ predictions, diagnostics, fix }) => ({
  choices: predictions("job.py").map(({ planned, tasksAfter }) => [
    planned?.choice?.strategy,
    tasksAfter?.largest.rows,
  ]),
  diagnostics: diagnostics("job.py"),
  fixed: ["broadcast", "salt"].map((id) => fix("job.py", id, { line: diagnostics("job.py")[0]?.line }).text),
});

test.each([
  ["a comment", "# between", "# in between\n", [true, true, true]],
  ["a constant", 'SIDE = "b"', 'SIDE = "c"', [false, true, true]],
  ["a helper", "table(SIDE)", "table(SIDE).limit(5)", [false, true, true]],
  ["a default", 'kind="left"', 'kind="full"', [true, false, true]],
  ["an uncalled function", '"c"), "k"', '"b"), "k"', [true, true, false]],
  ["a call", "second()", 'second("full")', [true, false, true]],
  ["a name that a fix needs", "functions as F", "functions as fn\nF = 1", [true, true, true]],
  ["a setting", "# between", 'spark.conf.set("spark.sql.autoBroadcastJoinThreshold", "1g")', [false, false, false]],
  ["a view over a table", "# between", 'spark.table("c").createOrReplaceTempView("b")', [false, false, false]],
  ["a cached table", "# between", 'spark.sql("CACHE TABLE b")', [false, false, false]],
  ["the database", "# between", 'spark.sql("USE other")', [false, false, false]],
  ["a later definition", "# between", 'def side():\n    return spark.table("c")', [false, true, true]],
])("after an edit of %s, only the code that it reaches is evaluated anew", async (_, from, to, replayed) => {
  const after = JOB.replace(new RegExp(`(?<!def )${from.replace(/[()]/g, "\\$&")}`), to);
  const files = await edited(JOB, after);
  expect(replayedJoins(files)).toEqual(replayed);
  expect(said(files)).toEqual(said(await workspace({ "job.py": after, "joinlens.yaml": CONFIG })));
});

const READER = 'spark.table("a").join(spark.table(NAMES[0]), "k").count()';

test.each([
  ["a global", 'global NAMES\n    NAMES = ["c"]'],
  ["a list", 'NAMES[0] = "c"'],
  ["a view", 'spark.table("c").createOrReplaceTempView("b")'],
  ["a setting", 'spark.conf.set("spark.sql.autoBroadcastJoinThreshold", "1g")'],
])("code that leaves %s for later code takes effect after every edit", async (_, body) => {
  const job = `NAMES = ["b"]\ndef prepare():\n    ${body}\nprepare()\n${READER}\n`;
  const { predictions } = await edited(job, `# moved\n${job}`);
  expect(predictions("job.py").map(({ planned }) => planned.choice.strategy)).toEqual(["BroadcastHashJoin"]);
});

test("code that reads globals() sees a name that an edit adds", async () => {
  const job = 'spark.table("a").join(spark.table(globals().get("SIDE", "b")), "k").count()\n';
  const after = `SIDE = "c"\n${job}`;
  expect(said(await edited(job, after))).toEqual(said(await workspace({ "job.py": after, "joinlens.yaml": CONFIG })));
});

test("a query that two calls run keeps its fixes after an edit elsewhere", async () => {
  const job = `import pyspark
spark = pyspark.sql.SparkSession.builder.getOrCreate()
def totals():
    return spark.sql("SELECT a.k, count(*) FROM a JOIN b ON a.k = b.k GROUP BY a.k")
totals().show()
totals().collect()
`;
  const files = await edited(job, `${job}# done\n`);
  expect(replayedJoins(files)).toEqual([true]);
  expect(files.fix("job.py", "salt")).toMatchObject({ text: expect.stringContaining("_join_salt") });
});
