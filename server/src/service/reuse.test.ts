import { setImmediate } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { operatorsOf } from "@joinlens/engine/logical";
import { expect, test } from "vitest";
import { workspace } from "../testing/workspace";

const CONFIG = { tables: { a: { rows: "1B", bytes: "90GB" }, b: { rows: 100, bytes: "1MB" } } };
const JOB = `
def report(kind):
    return spark.table("a").where(f"kind = {kind}").join(spark.table("b"), "k")
first = spark.sql("SELECT * FROM a JOIN b USING (k) WHERE a.v > 1")
first.count()
report(1).count()
report(2).count()
`;

/** For each action after the change, whether its simulation is the very one from before. */
async function reusedAfter(name, content, job = JOB) {
  const { write, report } = await workspace({ "job.py": job, "joinlens.yaml": CONFIG });
  const before = report("job.py").analysis.simulations;
  write(name, content);
  return report("job.py").analysis.simulations.map((simulation) => before.includes(simulation));
}

test.each([
  ["a comment above", "\ndef", "\n# why\ndef", [true, true, true]],
  ["a constant in the query", "> 1", "> 12", [false, true, true]],
  ["an argument", "report(1)", "report(10)", [true, false, true]],
  ["the function's body", '"b"), "k"', '"b"), "k", "left"', [true, false, false]],
  ["a new step", "first.count()", 'first.select("k").distinct().count()', [false, true, true]],
  ["a setting", "report(2)", 'spark.conf.set("spark.sql.shuffle.partitions", 9)\nreport(2)', [true, true, false]],
])("editing %s simulates only the actions that it reaches", async (_, from, to, reused) => {
  expect(await reusedAfter("job.py", JOB.replace(from, to))).toEqual(reused);
});

const MAIN = `def lookup(name):
    return spark.table(name).where("active")
def main():
    lookup("b").cache().createOrReplaceTempView("small")
    first = spark.table("a").where("v > 1").join(spark.table("small"), "k").cache()
    first.count()
    second = spark.sql("SELECT * FROM c WHERE k IN (SELECT k FROM small WHERE w = c.w)")
    second.write.saveAsTable("second")
    for day in [1, 2]:
        spark.table("c").where(f"day = {day}").join(lookup("d"), "k").count()
main()
`;

test.each([
  ["a line that builds nothing", "    second =", '    print("half way")\n    second =', [true, true, true, true]],
  ["a cached result", "v > 1", "v > 2", [false, true, true, true]],
  ["a query with a subquery", "w = c.w", "w < c.w", [true, false, true, true]],
  ["the view", 'lookup("b")', 'lookup("b").distinct()', [false, false, true, true]],
  ["a column that only one reader names of the view", "WHERE w =", "WHERE x =", [false, false, true, true]],
  ["a value of the loop", "[1, 2]", "[1, 3]", [true, true, true, false]],
])("inside main(), editing %s simulates only the actions that it reaches", async (_, from, to, reused) => {
  expect(await reusedAfter("job.py", MAIN.replace(from, to), MAIN)).toEqual(reused);
});

test("a table that proves to have more columns than are listed is no obstacle", async () => {
  const { write, report } = await workspace({
    "job.py": MAIN,
    "joinlens.yaml": { tables: { ...CONFIG.tables, c: { rows: 5, columns: { k: "int" } } } },
  });
  const before = report("job.py").analysis.simulations;
  write("job.py", MAIN.replace("v > 1", "v > 2"));
  expect(report("job.py").analysis.simulations.map((one) => before.includes(one))).toEqual([false, true, true, true]);
});

test("taking a keystroke back simulates nothing", async () => {
  const { write, report } = await workspace({ "job.py": MAIN, "joinlens.yaml": CONFIG });
  const before = report("job.py").analysis.simulations;
  write("job.py", MAIN.replace("active", "actives"));
  expect(report("job.py").analysis.simulations.filter((one) => before.includes(one))).toEqual([]);
  write("job.py", MAIN);
  expect(report("job.py").analysis.simulations.filter((one) => before.includes(one))).toHaveLength(4);
});

test.each([
  [
    "a table's statistics simulate its readers",
    { tables: { ...CONFIG.tables, a: { rows: 5 } } },
    [false, true, true, true],
  ],
  [
    "a setting simulates everything",
    { ...CONFIG, spark: { conf: { "spark.sql.shuffle.partitions": 9 } } },
    [false, false, false, false],
  ],
])("in the config, %s again", async (_, config, reused) => {
  expect(await reusedAfter("joinlens.yaml", config, MAIN)).toEqual(reused);
});

test("new statistics in a comment simulate the table's readers again", async () => {
  const job = (rows) => `def f(x):  # joinlens: x = { rows: ${rows} }\n    x.join(spark.table("b"), "k").count()\n`;
  expect(await reusedAfter("job.py", job("1B"), job("1B"))).toEqual([true]);
  expect(await reusedAfter("job.py", job("2B"), job("1B"))).toEqual([false]);
});

test("an edited file does not keep its earlier analyses in memory", async () => {
  const { write, report } = await workspace({ "job.py": JOB, "joinlens.yaml": CONFIG });
  const first = new WeakRef(report("job.py").analysis.sites);
  const edited = new WeakRef(report("job.py").analysis.simulations[0]);
  for (const bound of [2, 3, 4]) {
    write("job.py", JOB.replace("> 1", `> ${bound}`));
    report("job.py");
  }
  // A WeakRef holds its target until the current task ends.
  await setImmediate();
  setFlagsFromString("--expose-gc");
  runInNewContext("gc")();
  expect([first.deref() === undefined, edited.deref() === undefined]).toEqual([true, true]);
});

test.each([
  ["a global", 'global NAMES\n    NAMES = ["b"]'],
  ["a list", 'NAMES[0] = "b"'],
  ["a view", 'spark.table("b").createOrReplaceTempView("a2")'],
])("an edit that leaves %s for later code reaches that code", async (_, body) => {
  const job = (text) =>
    `NAMES = ["a2"]\ndef prepare():\n    ${text}\nprepare()\nspark.table("a").join(spark.table(NAMES[0]), "k").count()\n`;
  const { write, predictions } = await workspace({ "job.py": job("pass"), "joinlens.yaml": CONFIG });
  expect(predictions("job.py")[0].right.tables).toEqual(["a2"]);
  write("job.py", job(body));
  expect(predictions("job.py")[0].right.tables).toEqual(["b"]);
});

test("an unchanged line means another column, once a line above it shows which table has the name", async () => {
  const job = (table) =>
    `a, b = spark.table("a"), spark.table("b")\n${table}.select("x")\na.join(b, "k").join(spark.table("c"), "x").count()\n`;
  const { write, report } = await workspace({ "job.py": job("a"), "joinlens.yaml": CONFIG });
  const holders = () =>
    operatorsOf(report("job.py").analysis.program.roots[0].plan).flatMap((plan) =>
      plan.kind === "scan" && plan.columns.some(({ name }) => name === "x") ? plan.table : [],
    );
  expect(holders()).toEqual(["a", "c"]);
  write("job.py", job("b"));
  expect(holders()).toEqual(["b", "c"]);
});

test("where no edit is expected, work is kept from a file's second analysis on", async () => {
  const { write, report } = await workspace({ "job.py": JOB, "joinlens.yaml": CONFIG }, { expectsEdits: false });
  const simulations = ["", "# one", "# two"].map((comment) => {
    write("job.py", `${JOB}${comment}`);
    return report("job.py").analysis.simulations[0];
  });
  expect([simulations[0] === simulations[1], simulations[1] === simulations[2]]).toEqual([false, true]);
});
